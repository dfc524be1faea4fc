"""The asks of one MCP connection. Each outlives the call that made it."""

import asyncio
from dataclasses import dataclass

from yourcall.errors import NotFound
from yourcall.handlers.tools import Call
from yourcall.result import Status
from yourcall.service import Service

_MOST_REMEMBERED = 5000


@dataclass(slots=True)
class _Made:
    call: Call
    submitting: asyncio.Task[str]


class Asks:
    """Knows which calls are repeats, and which asks the model has not heard the end of.

    That is kept in this process alone: two agents that happen to ask the same thing get a card each.
    """

    def __init__(self, service: Service) -> None:
        self._service = service
        self._by_content: dict[str, _Made] = {}
        self.unreported: dict[str, Call] = {}
        """By id, oldest first."""

    async def start(self, call: Call) -> str:
        """The id of the open ask that says the same, or else of a new one. A finished one is never reused."""
        content = _content(call)
        while made := self._by_content.get(content):
            if not made.submitting.done():
                return await asyncio.shield(made.submitting)
            if await self._is_open(made.submitting.result()):
                return made.submitting.result()
            if self._by_content.get(content) is made:  # else another repeat has just asked afresh
                break
        made = self._by_content[content] = _Made(call, asyncio.create_task(self._submit(call, content)))
        # Shielded: a client that gives up at once will call again, and must find this ask.
        return await asyncio.shield(made.submitting)

    def forget(self, ask_id: str) -> None:
        if call := self.unreported.pop(ask_id, None):
            content = _content(call)
            if (made := self._by_content.get(content)) and made.call is call:
                del self._by_content[content]

    async def _submit(self, call: Call, content: str) -> str:
        try:
            ask_id = (await self._service.submit(call.request)).id
        except Exception:
            del self._by_content[content]
            raise
        self.unreported[ask_id] = call
        if len(self.unreported) > _MOST_REMEMBERED:
            self.forget(next(iter(self.unreported)))
        return ask_id

    async def _is_open(self, ask_id: str) -> bool:
        try:
            return (await self._service.wait(ask_id, 0)).status is Status.PENDING
        except NotFound:  # pruned
            return False


def _content(call: Call) -> str:
    # Not the timeout: a model whose call was cut off tends to try again with a longer one.
    return call.request.model_dump_json(include={"questions", "context"})
