"""For the Claude Agent SDK."""

from typing import Any, Unpack

from claude_agent_sdk import (
    CanUseTool,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)

from yourcall.errors import BadInput, YourcallError
from yourcall.handler import AskOptions, QuestionHandler
from yourcall.handlers.claude import permission
from yourcall.handlers.outcomes import describe_error

_UNCHECKED = "Auto mode's safety check did not run on this call."


def can_use_tool(human: QuestionHandler, **options: Unpack[AskOptions]) -> CanUseTool:
    """For `ClaudeAgentOptions(can_use_tool=...)`: a person answers questions and permits tools."""
    if options.get("key"):
        raise BadInput("key: one approval would let every later call through")

    async def decide(
        name: str, tool_input: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        given: AskOptions = {"agent": "Claude", "lease": permission.LEASE, **options}
        # Older SDKs lack some of these.
        why = (getattr(context, field, None) for field in ("title", "decision_reason", "blocked_path"))
        warning = _UNCHECKED if getattr(context, "auto_mode_unchecked", False) else None
        given["context"] = "\n".join(filter(None, [options.get("context"), *why, warning])) or None
        try:
            request = permission.read(name, tool_input, **given)
            verdict = permission.verdict(name, tool_input, request, await human.ask(request))
        except YourcallError as error:
            verdict = permission.denial(describe_error(error))
        if verdict["behavior"] == "allow":
            return PermissionResultAllow(updated_input=verdict["updatedInput"])
        return PermissionResultDeny(message=verdict["message"])

    return decide
