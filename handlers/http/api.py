"""The agents' API. Writes are shielded, because a handler is cancelled when its connection drops."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

from aiohttp import web
from pydantic import BaseModel, Field, JsonValue

from yourcall.engine.engine import Engine
from yourcall.engine.local_service import LocalAskService
from yourcall.errors import BadInput, TooLarge, Unavailable
from yourcall.handlers.dialects import AUTO, translator
from yourcall.handlers.http.queries import AskQuery, CancelQuery, ListQuery, PollQuery, WaitQuery
from yourcall.handlers.http.tokens import Tokens
from yourcall.handlers.http.wire import Malformed, RuleList, Trail
from yourcall.model.machine import SUSPENDED_LEASE_S
from yourcall.model.request import Request
from yourcall.model.result import NotAnswered, Result, Status
from yourcall.reader import load_json, read_notice, read_request
from yourcall.reader.jsontext import MAX_JSON_BYTES, TOO_LARGE
from yourcall.util.validation import as_bad_input

Translate = Callable[[Result], JsonValue]

_RETRY_S = 0.5


class Translated(Result):
    """A result that was asked for with `dialect`."""

    reply: JsonValue = Field(description="Null while pending, or if the dialect cannot say what happened.")


def respond(body: BaseModel, status: int = 200) -> web.Response:
    """Return a model as a JSON response."""
    return web.Response(body=body.model_dump_json().encode(), status=status, content_type="application/json")


class Api:
    """Handles the `/v1/asks` routes, each as the agent whose token the request carries."""

    def __init__(self, engine: Engine, tokens: Tokens) -> None:
        self._engine = engine
        self._tokens = tokens
        self._closing = False
        self.long_polls = 0

    def routes(self) -> list[web.RouteDef]:
        """Return the routes for the server to add."""
        return [
            web.post("/v1/asks", self._ask),
            web.get("/v1/asks", self._list),
            web.get("/v1/asks/{id}", self._wait),
            web.delete("/v1/asks/{id}", self._cancel),
            web.get("/v1/asks/{id}/events", self._events),
            web.get("/v1/asks/{id}/record", self._record),
            web.post("/v1/asks/{id}/lease", self._renew),
            web.get("/v1/records", self._records),
            web.post("/v1/notices", self._notify),
            web.get("/v1/rules", self._rules),
            web.delete("/v1/rules/{id}", self._revoke),
        ]

    async def release(self, app: web.Application) -> None:
        """Answer every long poll with `pending`, those that are only just beginning included."""
        self._closing = True
        while self.long_polls:
            self._engine.release_waiters()
            await asyncio.sleep(0.01)

    async def _ask(self, request: web.Request) -> web.Response:
        service, query = await self._tokens.service(request), AskQuery.of(request)
        asked, translate = _read(await read_body(request), query, request.headers.get("Idempotency-Key"))
        result, is_new = await asyncio.shield(service.submit_or_join(asked))
        asked.release_uploads()  # `translate` may keep the request
        wait = query.wait
        del asked, query  # up to a megabyte, for each of thousands of waiting requests
        result = await self._first_wait(request, service, result, wait)
        return respond(_translated(result, translate), 201 if is_new else 200)

    async def _notify(self, request: web.Request) -> web.Response:
        service, query = await self._tokens.service(request), PollQuery.of(request)
        notice = read_notice(
            _parse(await read_body(request)), key=request.headers.get("Idempotency-Key") or None
        )
        result, is_new = await asyncio.shield(service.submit_or_join(notice))
        del notice
        return respond(await self._first_wait(request, service, result, query.wait), 201 if is_new else 200)

    async def _first_wait(
        self, request: web.Request, service: LocalAskService, stored: Result, wait: float
    ) -> Result:
        # The ask is stored, so whatever happens now the caller must learn its id.
        with suppress(Unavailable):
            if wait and stored.status is Status.PENDING:
                return await self._long_poll(request, service, stored.id, wait)
        return stored

    async def _wait(self, request: web.Request) -> web.Response:
        service, query = await self._tokens.service(request), WaitQuery.of(request)
        ask_id, translate = request.match_info["id"], None
        if query.dialect == AUTO:
            raise BadInput("name it; only the request that asks can be answered with 'auto'", field="dialect")
        if query.dialect:
            asked = await service.request(ask_id)
            questions = [
                question.model_dump(by_alias=True, exclude_defaults=True) for question in asked.questions
            ]
            translate = translator({"questions": questions}, asked, query.dialect)
        return respond(_translated(await self._long_poll(request, service, ask_id, query.wait), translate))

    async def _long_poll(
        self, request: web.Request, service: LocalAskService, ask_id: str, wait: float
    ) -> Result:
        if not wait or self._closing:
            return await service.wait(ask_id, 0)
        self.long_polls += 1
        try:
            result = await service.wait(ask_id, wait)
        except Unavailable:
            if not self._closing:
                raise
            result = await service.wait(ask_id, 0)
        finally:
            self.long_polls -= 1
        await self._tokens.service(request)  # it may have been revoked meanwhile
        return result

    async def _cancel(self, request: web.Request) -> web.Response:
        service, query = await self._tokens.service(request), CancelQuery.of(request)
        return respond(await asyncio.shield(service.cancel(request.match_info["id"], query.reason)))

    async def _renew(self, request: web.Request) -> web.Response:
        service, query = await self._tokens.service(request), PollQuery.of(request)
        if query.wait:
            return respond(await self._wait_with_lease(request, service, query.wait))
        await asyncio.shield(service.renew(request.match_info["id"]))
        return web.Response(status=204)

    async def _wait_with_lease(self, request: web.Request, service: LocalAskService, wait: float) -> Result:
        """Wait for the outcome, and keep the ask's lease for as long as the caller is connected.

        When a process dies, its kernel closes the connection. That cancels this handler, and the lease runs
        out. The connection of a process that sleeps stays open, so a caller that is still connected at the
        end of the wait gets a long lease, which its next call replaces.
        """
        ask_id, end = request.match_info["id"], monotonic() + wait
        if not (lease := (await service.request(ask_id)).lease):
            return await self._long_poll(request, service, ask_id, wait)
        result = await service.wait(ask_id, 0)
        while result.status is Status.PENDING and not self._closing:
            # A caller that sleeps cannot retry, so its request must outlast an outage of the database.
            try:
                await asyncio.shield(service.renew(ask_id))
                result = await self._long_poll(
                    request, service, ask_id, min(lease / 4, max(end - monotonic(), 0))
                )
                if result.status is Status.PENDING and monotonic() >= end:
                    await asyncio.shield(service.renew(ask_id, SUSPENDED_LEASE_S))
                    break
            except Unavailable:
                await asyncio.sleep(_RETRY_S)
        return result

    async def _list(self, request: web.Request) -> web.Response:
        service, query = await self._tokens.service(request), ListQuery.of(request)
        return respond(await service.asks(query, query.after, query.limit))

    async def _record(self, request: web.Request) -> web.Response:
        service = await self._tokens.service(request)
        return respond(await service.record(request.match_info["id"]))

    async def _records(self, request: web.Request) -> web.Response:
        service, query = await self._tokens.service(request), ListQuery.of(request)
        return respond(await service.records(query, query.after, query.limit))

    async def _events(self, request: web.Request) -> web.Response:
        service = await self._tokens.service(request)
        return respond(Trail(events=await service.events(request.match_info["id"])))

    async def _rules(self, request: web.Request) -> web.Response:
        service = await self._tokens.service(request)
        return respond(RuleList(rules=await service.rules()))

    async def _revoke(self, request: web.Request) -> web.Response:
        service = await self._tokens.service(request)
        await asyncio.shield(service.revoke(request.match_info["id"]))
        return web.Response(status=204)


async def read_body(request: web.Request) -> bytes:
    """Read the body. One whose stated length is over the limit is refused unread."""
    if (request.content_length or 0) <= MAX_JSON_BYTES:
        with suppress(web.HTTPRequestEntityTooLarge):
            # A clone, because a request keeps what it has read, and other routes keep the lower limit.
            return await request.clone(client_max_size=MAX_JSON_BYTES).read()
    raise TooLarge(TOO_LARGE)


def _parse(body: bytes) -> Any:
    try:
        return load_json(body)
    except TooLarge:
        raise
    except BadInput as error:
        raise Malformed(str(error)) from None


def _read(body: bytes, query: AskQuery, key: str | None) -> tuple[Request, Translate | None]:
    data = _parse(body)
    if query.strict:
        attachments = data.pop("attachments", None) if isinstance(data, dict) else None
        with as_bad_input():
            asked = read_request(Request.model_validate(data), key=key or None, attachments=attachments)
    else:
        asked = read_request(data, key=key or None)
    return asked, translator(data, asked, query.dialect) if query.dialect else None


def _translated(result: Result, translate: Translate | None) -> Result:
    if translate is None:
        return result
    try:
        return Translated(**dict(result), reply=translate(result))
    except (NotAnswered, BadInput):
        return Translated(**dict(result), reply=None)
