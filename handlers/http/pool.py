"""Kept-alive HTTP/1.1 connections to one server.

h11 speaks the protocol. A full client such as aiohttp or httpx takes 150 ms to import, which every hook
and command would pay before its card is posted; h11 takes 10.
"""

import asyncio
import base64
import os
import ssl
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urlsplit

import h11

from yourcall.handlers.http.descriptors import allow_many_sockets

_CONNECTING = 5.0
_MOST_IDLE = 100


class Response(NamedTuple):
    status: int
    body: bytes


class NotSent(Exception):
    """No connection was made, so the request cannot have taken effect. `__cause__` says why."""


class Lost(Exception):
    """There was no whole response, so the request may or may not have taken effect."""


class NotHttp(Exception):
    """Whatever answered speaks another protocol."""


class _Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._state = h11.Connection(h11.CLIENT)

    @property
    def reusable(self) -> bool:
        return self._state.our_state is h11.IDLE and not (self._reader.at_eof() or self._writer.is_closing())

    @property
    def hung_up(self) -> bool:
        return self._state.trailing_data[1]

    def close(self) -> None:
        self._writer.transport.abort()

    async def exchange(self, request: h11.Request, body: bytes) -> Response:
        state = self._state
        events = (request, h11.Data(body), h11.EndOfMessage())
        self._writer.write(b"".join(state.send(event) or b"" for event in events))
        status, chunks = 0, []
        while not isinstance(event := state.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                state.receive_data(await self._reader.read(65536))
            elif isinstance(event, h11.Response):
                status = event.status_code
            elif isinstance(event, h11.Data):
                chunks.append(event.data)
        if state.our_state is state.their_state is h11.DONE:
            state.start_next_cycle()
        return Response(status, b"".join(chunks))


class Pool:
    def __init__(self, url: str, headers: Sequence[tuple[str, str]]) -> None:
        """Raises ValueError for a URL that names no server."""
        parts = urlsplit(url)
        if not parts.hostname or "@" in parts.netloc or parts.query or parts.fragment or " " in parts.netloc:
            raise ValueError("it must be a plain address, such as https://ask.example.com")
        self._secure = parts.scheme == "https"
        self._address = parts.hostname, parts.port or (443 if self._secure else 80)
        self._proxy = _https_proxy(parts.netloc) if self._secure else None
        self._prefix = quote(parts.path, safe="/%")
        self._headers = [("host", parts.netloc.encode("idna").decode()), *headers]
        self._idle: list[_Connection] = []
        self._busy: set[_Connection] = set()
        self._opened = 0

    def close(self) -> None:
        for connection in (*self._idle, *self._busy):
            connection.close()
        self._idle.clear()

    async def request(self, method: str, target: str, body: bytes, timeout: float) -> Response:
        """One attempt. Raises NotSent, Lost or NotHttp."""
        headers = [*self._headers, ("content-length", str(len(body)))]
        request = h11.Request(method=method, target=self._prefix + target, headers=headers)
        connection = self._reuse() or await self._connect()
        self._busy.add(connection)
        try:
            async with asyncio.timeout(timeout):
                return await connection.exchange(request, body)
        except TimeoutError:
            raise Lost(f"it did not answer within {timeout:.0f} s") from None
        except (OSError, h11.RemoteProtocolError) as error:
            if isinstance(error, OSError) or connection.hung_up:
                raise Lost("the connection was closed") from None
            raise NotHttp from None
        finally:
            self._busy.remove(connection)
            if connection.reusable and len(self._idle) < _MOST_IDLE:
                self._idle.append(connection)
            else:
                connection.close()

    def _reuse(self) -> _Connection | None:
        while self._idle:
            if (connection := self._idle.pop()).reusable:
                return connection
            connection.close()
        return None

    async def _connect(self) -> _Connection:
        self._opened += 1
        if self._opened > _MOST_IDLE:
            allow_many_sockets()
        try:
            async with asyncio.timeout(_CONNECTING):
                if self._proxy and self._tls:
                    return await _tunnel(self._proxy, *self._address, self._tls)
                return _Connection(*await asyncio.open_connection(*self._address, ssl=self._tls))
        except (OSError, EOFError) as error:
            raise NotSent from error

    @cached_property
    def _tls(self) -> ssl.SSLContext | None:
        return ssl.create_default_context() if self._secure else None


def _https_proxy(netloc: str) -> SplitResult | None:
    if not (url := os.environ.get("https_proxy") or os.environ.get("HTTPS_PROXY")):
        return None
    from urllib.request import proxy_bypass

    return None if proxy_bypass(netloc) else urlsplit(url if "://" in url else f"http://{url}")


async def _tunnel(proxy: SplitResult, host: str, port: int, tls: ssl.SSLContext) -> _Connection:
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}".encode("idna").decode()
    headers = [("host", target)]
    if proxy.username:
        login = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode())
        headers.append(("proxy-authorization", f"Basic {login.decode()}"))
    request = h11.Connection(h11.CLIENT).send(h11.Request(method="CONNECT", target=target, headers=headers))
    reader, writer = await asyncio.open_connection(proxy.hostname, proxy.port or 80)
    try:
        writer.write(request)
        if (status := (await reader.readuntil(b"\r\n\r\n"))[9:12].decode("latin-1")) != "200":
            raise ConnectionError(f"HTTPS_PROXY answered {status!r}")
        await writer.start_tls(tls, server_hostname=host)
    except BaseException:
        writer.close()
        raise
    return _Connection(reader, writer)
