"""The tools for one HTTP request. What must outlive the request is in the store, so any replica will do.

An ask's idempotency key is made from its content, and is taken from it once the model has the outcome.
A repeated call therefore joins the ask until then, and an approval is never given to a later call.
"""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from yourcall.engine.local_service import LocalAskService
from yourcall.errors import BadInput, KeyConflict, Unavailable, YourcallError
from yourcall.handlers.mcp.asks import serves_repeat
from yourcall.handlers.mcp.tools import Context, McpConfig, ToolHandlers
from yourcall.handlers.tools import ToolCall
from yourcall.model.result import Result, Status
from yourcall.model.state import DEFAULT_OWNER
from yourcall.options import AskOptions

_KEY_PREFIX = "mcp-call:"
_TOKEN_CHECK_S = 2.0


@dataclass(frozen=True, slots=True)
class Caller:
    """The agent that sent a request."""

    service: LocalAskService
    session: str | None
    """Tells its request ids from those of the token's other clients. Revision 2026-07-28 has none."""
    authenticate: Callable[[], Awaitable[object]]
    """Raises BadInput if its token has been revoked since."""


class RemoteTools(ToolHandlers):
    """The tools, as the holder of one token may use them. Setting `stopping` ends a wait as `pending`."""

    _service: LocalAskService

    def __init__(self, caller: Caller, config: McpConfig, stopping: asyncio.Event) -> None:
        super().__init__(caller.service, config)
        self._caller = caller
        self._stopping = stopping
        self._owner = caller.service.owner or DEFAULT_OWNER
        self._store = caller.service.store
        self._now = caller.service.clock.now
        self._calls: dict[str, ToolCall] = {}

    async def note_cancelled(self, request_id: object) -> None:
        """Record that the client will ignore a call's response, though it may keep the connection open."""
        if self._caller.session:
            await asyncio.shield(self._store.tool_calls.cancel(self._call_id(request_id), self._now()))

    def _options(self, context: Context) -> AskOptions:
        return {"agent": self._agent(context, "" if self._owner == DEFAULT_OWNER else self._owner)}

    async def _start(self, call: ToolCall) -> str:
        call.request.key = _KEY_PREFIX + call.digest
        # Shielded: a client that gives up at once will call again, and must find this ask.
        ask_id = await asyncio.shield(self._join_or_submit(call, call.request.key))
        call.request.release_uploads()
        self._calls[ask_id] = call
        return ask_id

    async def _join_or_submit(self, call: ToolCall, key: str) -> str:
        asks = self._store.asks
        while True:
            if keyed := await asks.find_by_key(self._owner, key, self._now()):
                result = await self._service.wait(keyed.ask_id, 0)
                is_repeat = not keyed.reusable and serves_repeat(result, call, self._now())
                if is_repeat and await self._service.goes_to_same_people(result.id, call.request):
                    return result.id
                await self._store.write(asks.free_key(result.id))
            # A conflict means that a repeat with another timeout has just been stored.
            with suppress(KeyConflict):
                return (await self._service.submit(call.request)).id

    async def _call_of(self, ask_id: str) -> ToolCall:
        if ask_id not in self._calls:
            self._calls[ask_id] = ToolCall(await self._service.request(ask_id))
        return self._calls[ask_id]

    async def _result(self, ask_id: str) -> Result:
        waiting = asyncio.create_task(super()._result(ask_id))
        stopping = asyncio.create_task(self._stopping.wait())
        try:
            # The ask is stored, so the model must learn its id even if the database has gone away.
            with suppress(Unavailable):
                while not (waiting.done() or stopping.done()):
                    await asyncio.wait(
                        (waiting, stopping), timeout=_TOKEN_CHECK_S, return_when=asyncio.FIRST_COMPLETED
                    )
                    await self._check_token()
                if waiting.done():
                    return waiting.result()
            return Result(id=ask_id, status=Status.PENDING)
        finally:
            waiting.cancel()
            stopping.cancel()

    async def _check_token(self) -> None:
        try:
            await self._caller.authenticate()
        except BadInput as error:
            # As BadInput, it would tell the model that nobody has seen the question.
            raise YourcallError(str(error)) from None

    async def _mark_reported(self, context: Context, ask_id: str) -> None:
        key = (await self._call_of(ask_id)).request.key
        if not (key and key.startswith(_KEY_PREFIX)):
            return  # it was asked through the HTTP API, and any key is its caller's own
        if self._caller.session and await self._store.tool_calls.is_cancelled(
            self._call_id(context.request_id)
        ):
            return
        await asyncio.shield(self._store.write(self._store.asks.free_key(ask_id)))

    async def _unreported(self, limit: int) -> list[str]:
        return await self._store.tool_calls.unreported(self._owner, _KEY_PREFIX, self._now(), limit)

    def _call_id(self, request_id: object) -> str:
        return _digest(json.dumps([self._owner, self._caller.session, str(request_id)]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
