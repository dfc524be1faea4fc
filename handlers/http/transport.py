"""The thin client's connections. They are httpcore's, because aiohttp takes twice as long to import."""

import asyncio
import os
import socket
import ssl
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import unquote_to_bytes, urlsplit

import httpcore2 as httpcore
from anyio import ClosedResourceError

from yourcall.handlers.http.descriptors import allow_many_sockets
from yourcall.util.forking import close_in_children

_CONNECT_TIMEOUT_S = 5.0
_KEEP_ALIVE_S = 15.0
_FEW_CONNECTIONS = 100


class NotConnected(Exception):
    """No connection could be made, for the reason given."""


class NotHttp(Exception):
    """Whatever answered speaks another protocol."""


class Disconnected(Exception):
    """The connection ended before the response was whole."""


class Transport:
    """Sends any number of requests at once to one server."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._tls: ssl.SSLContext | None = None
        self._proxy: httpcore.Proxy | None = None
        # A proxy could read the token in a plain HTTP request.
        if urlsplit(url).scheme == "https":
            from yourcall.util.network import proxy_for, tls_context

            self._tls = tls_context()
            if proxy := proxy_for(url):
                self._proxy = _read_proxy(proxy, self._tls)
        self._backend = _Backend(via_proxy=self._proxy is not None)
        # A pool looks through all its connections for every request, so each pool here has just one.
        self._idle: list[httpcore.AsyncConnectionPool] = []

    async def send(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes, timeout: float
    ) -> tuple[int, bytes]:
        """Return the status and the body. Raises NotConnected, NotHttp, Disconnected or TimeoutError."""
        pool = self._idle.pop() if self._idle else self._new_pool()
        try:
            async with asyncio.timeout(timeout):
                response = await pool.request(
                    method,
                    self._url + target,
                    headers=list(headers.items()),
                    content=body if method == "POST" else None,
                    extensions={"timeout": {"connect": _CONNECT_TIMEOUT_S}},
                )
        except httpcore.ConnectTimeout:
            raise NotConnected("the connection timed out") from None
        except httpcore.ProxyError as refusal:
            raise NotConnected(f"HTTPS_PROXY answered '{str(refusal)[:3]}'") from None
        except (httpcore.NetworkError, httpcore.RemoteProtocolError, ClosedResourceError):
            raise Disconnected from None
        if len(self._idle) < _FEW_CONNECTIONS:
            self._idle.append(pool)
        else:
            await pool.aclose()
        return response.status, response.content

    async def close(self) -> None:
        """Close every connection. The requests that are under way fail."""
        await self._backend.close()

    def _new_pool(self) -> httpcore.AsyncConnectionPool:
        return httpcore.AsyncConnectionPool(
            self._tls, self._proxy, keepalive_expiry=_KEEP_ALIVE_S, network_backend=self._backend
        )


class _Backend(httpcore.AnyIOBackend):
    """Opens the streams, and knows which are still open."""

    def __init__(self, via_proxy: bool) -> None:
        self.via_proxy = via_proxy
        self.streams: set[_Stream] = set()
        self._connecting = 0
        self._closed = False

    async def connect_tcp(self, *args: Any, **options: Any) -> "_Stream":
        self._connecting += 1
        if self._connecting + len(self.streams) > _FEW_CONNECTIONS:
            allow_many_sockets()
        try:
            stream = _Stream(await super().connect_tcp(*args, **options), self)
        except httpcore.ConnectError as error:
            raise _not_connected(error, at_proxy=self.via_proxy) from None
        finally:
            self._connecting -= 1
        self.streams.add(close_in_children(stream))
        if self._closed:
            await stream.aclose()
        return stream

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*[stream.aclose() for stream in self.streams])


class _Stream(httpcore.AsyncNetworkStream):
    """Tells a proxy's failure from the server's, and another protocol from a response that was cut short."""

    def __init__(self, inner: httpcore.AsyncNetworkStream, backend: _Backend) -> None:
        self._inner = inner
        self._backend = backend
        self._has_read = False

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = await self._inner.read(max_bytes, timeout)
        if not self._has_read and not b"HTTP/".startswith(data[:5]):
            raise NotHttp
        self._has_read = True
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await self._inner.write(buffer, timeout)

    async def start_tls(self, *args: Any, **options: Any) -> Self:
        # The handshake with the server comes after a proxy has answered.
        at_proxy = self._backend.via_proxy and not self._has_read
        try:
            self._inner, self._has_read = await self._inner.start_tls(*args, **options), False
        except BaseException as error:
            self._backend.streams.discard(self)  # a handshake that fails closes the socket
            if isinstance(error, httpcore.ConnectError):
                raise _not_connected(error, at_proxy=at_proxy) from None
            raise
        return self

    async def aclose(self) -> None:
        self._backend.streams.discard(self)
        await self._inner.aclose()

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)

    def fileno(self) -> int:
        return int(self.get_extra_info("socket").fileno()) if self in self._backend.streams else -1


def _read_proxy(url: str, tls: ssl.SSLContext) -> httpcore.Proxy:
    parts = urlsplit(url)
    login, _, address = parts.netloc.rpartition("@")
    user, _, password = (unquote_to_bytes(part) for part in login.partition(":"))
    return httpcore.Proxy(
        f"{parts.scheme}://{address}",
        auth=(user, password) if login else None,
        ssl_context=tls if parts.scheme == "https" else None,
    )


def _not_connected(error: httpcore.ConnectError, *, at_proxy: bool) -> NotConnected:
    return NotConnected(("HTTPS_PROXY: " if at_proxy else "") + _describe(error.args[0]))


def _describe(error: BaseException) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted ({error.verify_message}); SSL_CERT_FILE names your own CA"
        case ssl.SSLError():
            return "it does not speak TLS"
        case socket.gaierror():
            return "no host has that name"
        case OSError(errno=int(number)):
            return os.strerror(number).lower()
        case ExceptionGroup(exceptions=[cause, *_]) | Exception(__cause__=Exception() as cause):
            return _describe(cause)  # a host may have several addresses, each with its own failure
    return "the connection failed"
