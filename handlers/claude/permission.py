"""Claude's questions and tool calls as asks, and their outcomes as its `allow` or `deny`.

The SDK's callback and the permission-prompt tool differ only in how they wrap these two steps.
"""

import asyncio
from typing import Any, Unpack

from yourcall.errors import YourcallError
from yourcall.handler import QuestionHandler
from yourcall.handlers.agents.events import checked_call
from yourcall.handlers.agents.marks import MAX_HOOK_START_S
from yourcall.handlers.agents.requests import LEASE_S
from yourcall.handlers.claude.calls import QUESTION_TOOL, hosted_mark
from yourcall.handlers.dialects import answer_in_dialect
from yourcall.handlers.stopping import lease_for
from yourcall.handlers.tools import Tool
from yourcall.model.request import Request
from yourcall.model.result import Result, Status
from yourcall.options import AskOptions
from yourcall.reader import read_model_call
from yourcall.views.model_text import describe, describe_error

Verdict = dict[str, Any]

PROMPT = Tool(
    "permission_prompt",
    "For Claude Code's --permission-prompt-tool only. Never call this yourself.",
    {
        "type": "object",
        "properties": {
            "tool_name": {"type": "string"},
            "input": {"type": "object"},
            "tool_use_id": {"type": "string"},
        },
        "required": ["tool_name", "input"],
    },
)


def read(tool_name: object, tool_input: object, **options: Unpack[AskOptions]) -> Request:
    """Build the ask for AskUserQuestion's questions, or to approve any other call. Raises BadInput."""
    checked_call(tool_name, tool_input)
    return read_model_call({"tool_name": tool_name, "tool_input": tool_input}, **options)


async def ask_for_verdict(
    human: QuestionHandler, tool_name: Any, tool_input: Any, **options: Unpack[AskOptions]
) -> tuple[Verdict, bool]:
    """Ask, and return the verdict and whether the call was edited. With no terminal, errors deny."""
    options.setdefault("lease", lease_for(human.settings, LEASE_S))
    try:
        request = read(tool_name, tool_input, **options)
        # The mark outlasts even a quick answer, since the hook may still be starting.
        (mark := hosted_mark(tool_input)).leave()
        asyncio.get_running_loop().call_later(MAX_HOOK_START_S, mark.release)
        result = await human.ask(request)
        return verdict(tool_name, tool_input, request, result), _was_edited(result)
    except YourcallError as error:
        return denial(describe_error(error)), False


def verdict(tool_name: str, tool_input: dict[str, Any], request: Request, result: Result) -> Verdict:
    """Return `allow` only for a person's own answer, since Claude would take a default for their choice."""
    if result.status is Status.ANSWERED:
        call = {"tool_name": tool_name, "tool_input": tool_input}
        if tool_name == QUESTION_TOOL:
            return {"behavior": "allow", "updatedInput": answer_in_dialect(call, request, result, "claude")}
        decided = answer_in_dialect(call, request, result, "claude-permission")
        if isinstance(decided, dict) and decided["behavior"] == "allow":
            return decided
    return denial(describe(result, request.questions))


def _was_edited(result: Result) -> bool:
    """Whether the person approved the call with changed arguments."""
    return result.complete and any(detail.args for detail in result.details.values())


def denial(message: str) -> Verdict:
    """Return the verdict that refuses a call, with a message for Claude."""
    return {"behavior": "deny", "message": message}
