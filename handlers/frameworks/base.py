"""What every framework's `Human` has in common."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Unpack

from pydantic_core import to_jsonable_python

from yourcall.errors import YourcallError
from yourcall.handler import QuestionHandler
from yourcall.handlers.tools import ASK, run_tool
from yourcall.model.approvals import APPROVAL_ID, Decision
from yourcall.model.questions import RememberSpec
from yourcall.model.standing_approvals import RememberCalls, remember_call
from yourcall.model.values import as_text
from yourcall.options import AskOptions, refuse_key
from yourcall.sharing import SharedHandler
from yourcall.views.model_text import describe_decision, describe_error


def format_fields(fields: Mapping[str, Any]) -> str:
    """Format every field on a line of its own, for a person to read."""
    shown = to_jsonable_python(dict(fields), fallback=repr, bytes_mode="base64")
    return "\n".join(f"{name}: {as_text(value)}" for name, value in shown.items())


@dataclass(frozen=True, slots=True)
class Verdict:
    """What came of a tool call that needed approval."""

    may_run: bool
    message: str
    """For the model, in place of the result of a tool that may not run."""
    edited_args: Mapping[str, Any] | None = None
    by: str | None = None


class BaseHuman:
    """Puts an agent framework's questions and tool approvals to a person.

    Without a `handler`, it uses the process's shared engine, which runs while there is something to ask.
    `options`, such as `to`, `allow`, `agent` and `timeout`, hold for every ask.
    `remember` offers Always allow: True for a tool with the same arguments, a key for that tool with any
    arguments, or a function that chooses from the tool's name and arguments.
    """

    def __init__(
        self,
        handler: QuestionHandler | None = None,
        /,
        *,
        remember: RememberCalls = None,
        **options: Unpack[AskOptions],
    ) -> None:
        refuse_key(options, "one answer would stand for every later question and approval")
        self._handler = handler
        self._remember = remember
        self._options = options

    def _running(self) -> AbstractAsyncContextManager[QuestionHandler]:
        return nullcontext(self._handler) if self._handler else SharedHandler()

    def _with_context(self, more: str) -> AskOptions:
        context = "\n".join(filter(None, (self._options.get("context"), more)))
        return self._options | {"context": context or None}

    def _offer(self, name: str, args: Mapping[str, Any]) -> RememberSpec:
        offer = remember_call(self._remember, name, args, self._options.get("agent") or "")
        if offer is None or self._remember is True or callable(self._remember):
            return offer
        # One key is given for all tools, and allowing one of them must not allow the others.
        fields = {"key": offer} if isinstance(offer, str) else dict(offer)
        return fields | {"key": f"{fields.get('key')}/{name}", "label": f"{name}, with any arguments"}

    async def _ask(self, arguments: object, key: str | None = None) -> str:
        async with self._running() as handler:
            return await self._run_ask_tool(handler, arguments, key)

    async def _run_ask_tool(self, handler: QuestionHandler, arguments: object, key: str | None) -> str:
        return await run_tool(handler, ASK.name, arguments, **(self._options | {"key": key}))

    async def _review(
        self,
        handler: QuestionHandler,
        name: str,
        args: Mapping[str, Any],
        *,
        editable: bool,
        together: bool,
        context: str = "",
    ) -> Verdict:
        # No key: some providers number tool calls from 0 in every run, so a key could replay an approval.
        approval: dict[str, object] = {
            "id": APPROVAL_ID,
            "action": {"name": name, "args": args},
            "editable": editable,
        }
        try:
            approval["remember"] = self._offer(name, args)
            options = self._with_context(context)
            result = await handler.ask([approval], **(options | {"together": True} if together else options))
        except YourcallError as error:
            return Verdict(False, f"The tool was not run. {describe_error(error)}")
        message, detail = describe_decision(result), result.details.get(APPROVAL_ID)
        if detail is None or not result.complete:
            return Verdict(False, message)
        may_run = result.values[APPROVAL_ID] in (Decision.APPROVE, Decision.EDIT)
        return Verdict(may_run, message, detail.args if may_run else None, detail.by)
