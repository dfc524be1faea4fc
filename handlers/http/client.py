"""The thin client: an `AskService` whose asks live on the server at YOURCALL_URL."""

import asyncio
import math
import random
import re
import secrets
from time import monotonic
from typing import Self, TypeVar
from urllib.parse import urlencode, urlsplit

from cachetools import FIFOCache
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from yourcall.errors import BadInput, NotFound, TooLarge, Unavailable, YourcallError
from yourcall.handlers.http.transport import Disconnected, NotConnected, NotHttp, Transport
from yourcall.handlers.http.wire import KINDS, Problem, RuleList, Trail, Unauthorized
from yourcall.model.filters import AskFilter
from yourcall.model.record import Record, RecordPage
from yourcall.model.request import Request
from yourcall.model.result import Entry, ListedRule, Page, Result, Status
from yourcall.reader import notices
from yourcall.reader.attachments import as_json
from yourcall.settings import Section, Settings
from yourcall.util.tasks import backoff

Reply = TypeVar("Reply", bound=BaseModel)

_RESPONSE_TIMEOUT_S = 30.0  # before it stores an ask, the server may consult the extractor
_SLOWEST_UPLOAD_BYTES_PER_S = 100_000
_MAX_DEADLINES = 10_000


class ClientTiming(Section):
    """The thin client's `YOURCALL_TIMING_` variables."""

    client_poll_s: float = 55  # under the minute after which most proxies drop a quiet connection
    client_overdue_s: float = 10
    # How long a call is retried. The less that has been seen of a server, the likelier a wrong URL.
    client_restart_s: float = 30  # it has answered before
    client_unanswered_s: float = 10  # something took the request and gave no answer, or a proxy answered
    client_refused_s: float = 1  # nothing is listening, or the server says that its database is down


class _Outage(Unavailable):
    """A failure that is worth retrying for `retry_s` seconds."""

    def __init__(self, message: str, retry_s: float) -> None:
        super().__init__(message)
        self.retry_s = retry_s


class Client:
    """Calls the server's API. Use it with `async with`; it connects on the first call."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._timing = settings.timing(ClientTiming)
        self._url = settings.url or ""
        self._headers = {
            "authorization": f"Bearer {_token(settings)}",
            "content-type": "application/json",
            "user-agent": "yourcall",
        }
        self._base = _encoded_url(self._url)
        self._reached = False
        self._closed = False
        self._down_since: float | None = None
        self._deadlines: FIFOCache[str, float] = FIFOCache(_MAX_DEADLINES)

    async def __aenter__(self) -> Self:
        self._transport = Transport(self._base)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closed = True
        await self._transport.close()

    async def submit(self, request: Request) -> Result:
        result = await self._post(self._with_defaults(request))
        if result.status is Status.PENDING and request.timeout and request.on_timeout == "default":
            self._deadlines.setdefault(result.id, monotonic() + request.timeout)
        return result

    async def wait(self, ask_id: str, timeout: float | None = None) -> Result:
        """Wait for the outcome, through outages too. Returns `pending` if `timeout` comes first."""
        if timeout is not None and timeout <= 0:
            return self._read(Result, await self._call("GET", _path(ask_id)))
        return await self._wait(ask_id, timeout, lease=None)

    async def attend(self, ask_id: str, lease: float | None) -> Result:
        """Wait until the ask settles. The server keeps its lease for as long as this process is connected."""
        return await self._wait(ask_id, None, lease)

    async def cancel(self, ask_id: str, reason: str | None = None) -> Result:
        query = urlencode({"reason": (reason or "")[:500]})
        return self._read(Result, await self._call("DELETE", f"{_path(ask_id)}?{query}"))

    async def asks(self, wanted: AskFilter | None = None, after: str | None = None, limit: int = 100) -> Page:
        query = _list_query(wanted or AskFilter(), after, limit)
        return self._read(Page, await self._call("GET", f"/v1/asks?{query}"))

    async def record(self, ask_id: str) -> Record:
        return self._read(Record, await self._call("GET", f"{_path(ask_id)}/record"))

    async def records(self, wanted: AskFilter, after: str | None = None, limit: int = 100) -> RecordPage:
        query = _list_query(wanted, after, limit)
        return self._read(RecordPage, await self._call("GET", f"/v1/records?{query}"))

    async def events(self, ask_id: str) -> list[Entry]:
        return self._read(Trail, await self._call("GET", f"{_path(ask_id)}/events")).events

    async def rules(self) -> list[ListedRule]:
        return self._read(RuleList, await self._call("GET", "/v1/rules")).rules

    async def revoke(self, ask_id: str) -> None:
        await self._call("DELETE", _path(ask_id, "rules"))

    async def _post(self, request: Request) -> Result:
        target, fields = "/v1/asks?strict=true", request.model_dump(mode="json", exclude_unset=True)
        if request.notice:
            target, fields = "/v1/notices", {name: fields[name] for name in notices.FIELDS if name in fields}
            fields["text"] = request.questions[0].question
        if request.attachments:
            fields["attachments"] = [as_json(upload) for upload in request.uploads]
        body = to_json(fields)
        timeout = _RESPONSE_TIMEOUT_S + len(body) // _SLOWEST_UPLOAD_BYTES_PER_S
        return self._read(Result, await self._call("POST", target, body, timeout))

    async def _wait(self, ask_id: str, timeout: float | None, lease: float | None) -> Result:
        result, failures = Result(id=ask_id, status=Status.PENDING), 0
        end = math.inf if timeout is None else monotonic() + timeout
        while result.status is Status.PENDING and (left := end - monotonic()) > 0:
            try:
                result, failures = await self._poll(ask_id, min(left, self._timing.client_poll_s), lease), 0
            except _Outage as outage:
                if self._should_give_up(ask_id):
                    raise Unavailable(f"{outage}; the outcome of the ask {ask_id} is unknown") from None
                failures += 1
                await asyncio.sleep(min(_retry_delay_s(failures), end - monotonic()))
        if result.status is not Status.PENDING:
            self._deadlines.pop(ask_id, None)
        return result

    async def _poll(self, ask_id: str, seconds: float, lease: float | None) -> Result:
        send, path = self._attempt if self._reached else self._call, _path(ask_id)
        overdue_s = self._timing.client_overdue_s
        if lease:
            if body := await send("POST", f"{path}/lease?wait={seconds}", b"", seconds + overdue_s):
                return self._read(Result, body)
            seconds = min(seconds, lease / 4)  # a 0.1.0 server renews the lease, and does not wait
        target = f"{path}?wait={seconds + 0.001:.3f}"
        return self._read(Result, await send("GET", target, b"", seconds + overdue_s))

    def _with_defaults(self, request: Request) -> Request:
        """Add a key, and this side's defaults, which come before the server's."""
        settings = self._settings
        defaults: dict[str, object] = {
            # It makes a retry find the ask whose response was lost. The caller's own request stays
            # unkeyed, so an interrupted caller still withdraws the ask, and its lease still runs out.
            "key": f"retry:{secrets.token_hex(16)}",
            "locale": settings.locale if "locale" in settings.model_fields_set else None,
        }
        if request.to or not request.follows:
            defaults |= {"to": settings.to, "allow": settings.allow}
        missing = {name: value for name, value in defaults.items() if value and not getattr(request, name)}
        return request.model_copy(update=missing)

    def _should_give_up(self, ask_id: str) -> bool:
        """Whether the ask's own time is up, and the server has been away for longer than a restart."""
        now = monotonic()
        is_gone = now - (self._down_since or now) > self._timing.client_restart_s
        return is_gone and now > self._deadlines.get(ask_id, math.inf)

    async def _call(
        self, method: str, target: str, body: bytes = b"", timeout: float = _RESPONSE_TIMEOUT_S
    ) -> bytes:
        """Send a request, and retry it during an outage. Every call of the API is safe to repeat."""
        began, failures, retry_s = monotonic(), 0, 0.0
        while True:
            try:
                return await self._attempt(method, target, body, timeout)
            except _Outage as outage:
                failures, retry_s = failures + 1, max(retry_s, outage.retry_s)
                if monotonic() - began >= retry_s:
                    raise Unavailable(str(outage)) from None
            await asyncio.sleep(_retry_delay_s(failures))

    async def _attempt(self, method: str, target: str, body: bytes, timeout: float) -> bytes:
        if self._closed:
            raise Unavailable("yourcall is shutting down; the ask stays open")
        try:
            answer = self._check_response(*await self._send(method, target, body, timeout))
        except _Outage:
            self._down_since = self._down_since or monotonic()
            raise
        self._reached, self._down_since = True, None
        return answer

    async def _send(self, method: str, target: str, body: bytes, timeout: float) -> tuple[int, bytes]:
        unanswered_s = self._timing.client_unanswered_s
        try:
            return await self._transport.send(method, target, self._headers, body, timeout)
        except NotConnected as why:
            raise self._unreachable(str(why), self._timing.client_refused_s) from None
        except NotHttp:
            raise self._wrong_url("it does not speak HTTP") from None
        except TimeoutError:
            raise self._unreachable(f"it did not answer within {timeout:.0f} s", unanswered_s) from None
        except (Disconnected, OSError):
            raise self._unreachable("the connection was closed", unanswered_s) from None

    def _check_response(self, status: int, body: bytes) -> bytes:
        if 200 <= status < 300:
            return body
        try:
            problem = Problem.model_validate_json(body)
        except ValidationError:
            raise self._from_proxy(status) from None
        if problem.code == "unauthorized":
            raise Unauthorized(f"the server at {self._url} does not accept it", field="YOURCALL_API_TOKEN")
        if problem.code == "unavailable":
            raise _Outage(problem.error, self._timing.client_refused_s)
        if problem.code in KINDS:
            raise problem.to_error()
        if status >= 500:
            raise Unavailable(problem.error)
        raise self._wrong_url(f"HTTP {status}")

    def _from_proxy(self, status: int) -> YourcallError:
        if status == 413:
            return TooLarge(f"the request is over the size limit of the proxy at {self._url}")
        # Some proxies say 404 while the server behind them restarts.
        if status >= 500 or status in (408, 429) or (self._reached and status == 404):
            return self._unreachable(f"HTTP {status}", self._timing.client_unanswered_s)
        return self._wrong_url(f"HTTP {status}")

    def _read(self, model: type[Reply], body: bytes) -> Reply:
        try:
            return model.model_validate_json(body)
        except ValidationError:
            raise self._wrong_url("its answer is something else") from None

    def _unreachable(self, why: str, retry_s: float) -> _Outage:
        advice = "" if self._reached else ". Check YOURCALL_URL, and that `yourcall serve` is running"
        retry_s = self._timing.client_restart_s if self._reached else retry_s
        return _Outage(f"cannot reach the server at {self._url}: {why}{advice}", retry_s)

    def _wrong_url(self, why: str) -> BadInput:
        return BadInput(f"{self._url} is not the address of a yourcall server ({why})", field="YOURCALL_URL")


def _encoded_url(text: str) -> str:
    """Check the server's address, and return it as it is sent."""
    try:
        url = urlsplit(text)
        if not url.hostname or any(sign in url.netloc for sign in "@ ") or url.query or url.fragment:
            raise ValueError("it must be a plain address, such as https://ask.example.com")
        if url.port == 0 or not all(url.hostname.rstrip(".").split(".")):
            raise ValueError("no server can have that address")
        if re.fullmatch("[!-~]+", text):
            return text
        from yarl import URL

        return str(URL(text))
    except ValueError as error:
        raise BadInput.within("YOURCALL_URL", error) from None


def _token(settings: Settings) -> str:
    if settings.api_token is None:
        raise Unauthorized(
            "the server at YOURCALL_URL needs one. Make one there with `yourcall token`",
            field="YOURCALL_API_TOKEN",
        )
    token = settings.api_token.get_secret_value().strip()
    if not (token and token.isascii() and token.isprintable()):
        raise Unauthorized("it has characters that no token has; copy it again", field="YOURCALL_API_TOKEN")
    return token


def _path(ask_id: str, collection: str = "asks") -> str:
    if not (ask_id.isascii() and ask_id.isalnum() and len(ask_id) < 200):
        raise NotFound.of(ask_id)
    return f"/v1/{collection}/{ask_id}"


def _list_query(wanted: AskFilter, after: str | None, limit: int) -> str:
    filters = wanted.model_dump(mode="json", exclude_none=True)
    return urlencode({**filters, "after": after or "", "limit": limit})


def _retry_delay_s(failures: int) -> float:
    # Uneven, so that a thousand waiters do not all return in the same instant.
    return backoff(failures, max_s=2) * random.uniform(0.25, 0.5)
