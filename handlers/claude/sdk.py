"""Sends the Claude Agent SDK's questions and permission requests to a person."""

from typing import Any, Unpack

from claude_agent_sdk import (
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)
from claude_agent_sdk.types import HookEvent

from yourcall.handler import QuestionHandler
from yourcall.handlers.claude import permission
from yourcall.handlers.claude.calls import AFTER_TOOL, edit_notice
from yourcall.options import AskOptions, refuse_key

_UNCHECKED = "Auto mode's safety check did not run on this call."


def can_use_tool(human: QuestionHandler, **options: Unpack[AskOptions]) -> "Permissions":
    """Return a callback for `ClaudeAgentOptions(can_use_tool=...)` that asks a person.

    `options` go on every ask. Pass the callback's `hooks` to the SDK too, so that Claude hears of edits.
    """
    refuse_key(options)
    return Permissions(human, {"agent": "Claude", **options})


class Permissions:
    """The callback that `can_use_tool` returns."""

    def __init__(self, human: QuestionHandler, options: AskOptions) -> None:
        self._human = human
        self._options = options
        self._edited: set[str | None] = set()
        self.hooks: dict[HookEvent, list[HookMatcher]] = {
            event: [HookMatcher(hooks=[self._after_tool])] for event in AFTER_TOOL
        }
        """For `ClaudeAgentOptions(hooks=...)`. Without them Claude does not hear that a call was edited."""

    async def __call__(
        self, name: str, tool_input: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        options = self._options | {"context": self._why(context)}
        verdict, edited = await permission.ask_for_verdict(self._human, name, tool_input, **options)
        if verdict["behavior"] == "deny":
            return PermissionResultDeny(message=verdict["message"])
        if edited:
            self._edited.add(context.tool_use_id)
        return PermissionResultAllow(updated_input=verdict["updatedInput"])

    def _why(self, context: ToolPermissionContext) -> str | None:
        # Older SDKs lack some of these fields.
        reasons = (getattr(context, field, None) for field in ("title", "decision_reason"))
        warning = _UNCHECKED if getattr(context, "auto_mode_unchecked", False) else None
        return "\n".join(filter(None, [self._options.get("context"), *reasons, warning])) or None

    async def _after_tool(self, event: Any, call_id: str | None, context: object) -> Any:
        if call_id not in self._edited:
            return {}
        self._edited.remove(call_id)
        return {"hookSpecificOutput": edit_notice(event["hook_event_name"], event["tool_input"])}
