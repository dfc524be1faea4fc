"""The proxy and the certificates for every outgoing call, and the HTTP session for a bot's and the core's."""

import os
import socket
import ssl
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from pydantic_core import to_json

from yourcall.errors import BadInput
from yourcall.util.forking import close_in_children

if TYPE_CHECKING:
    import aiohttp


def proxy_for(url: str) -> str | None:
    """The proxy that HTTPS_PROXY and NO_PROXY name for this URL. Raises BadInput if it is unusable.

    aiohttp's `trust_env` would look it up in a thread, for every request.
    """
    address = urlsplit(url)
    if proxy_bypass(address.netloc) or not (proxy := getproxies().get(address.scheme)):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not _is_http_url(proxy):
        # aiohttp would quote the password in its error, or send it as plain HTTP whatever the scheme.
        raise BadInput(
            "it must be http://host:port or https://host:port, with any password percent-encoded",
            field=f"{address.scheme.upper()}_PROXY",
        )
    return proxy


def session_for(url: str, *, seconds: float) -> "aiohttp.ClientSession":
    """A session for calls to this URL's host, each of which may take `seconds`.

    Give credentials with each request: aiohttp sends a session's own headers to the proxy too.
    """
    import aiohttp

    from yourcall.util.websocket import WebSocket

    proxy = proxy_for(url)
    # aiohttp makes its context when it is imported, which may be before the program has set the variable.
    has_own_ca = url.lower().startswith("https:") and os.environ.get("SSL_CERT_FILE")
    return aiohttp.ClientSession(
        # No cap: the core paces calls, and a poll or a form must not queue behind stalled posts.
        connector=aiohttp.TCPConnector(
            limit=0,
            ssl=tls_context() if has_own_ca else True,
            socket_factory=lambda address: close_in_children(socket.socket(*address[:3])),
        ),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=seconds),
        proxy=proxy,
        ws_response_class=WebSocket,
        json_serialize=lambda body: to_json(body).decode(),
    )


def tls_context() -> ssl.SSLContext:
    """The context that trusts the system's certificates, or those that SSL_CERT_FILE names now."""
    return _tls_context(os.environ.get("SSL_CERT_FILE"))


def _is_http_url(text: str) -> bool:
    from yarl import URL

    try:
        url = URL(text)
    except ValueError:
        return False
    # An unescaped / ? or # in a password ends the host early, and leaves the @ after it.
    return url.scheme in ("http", "https") and bool(url.host) and "@" not in str(url.relative())


@cache
def _tls_context(cert_file: str | None) -> ssl.SSLContext:
    """One context for each value of SSL_CERT_FILE, which OpenSSL reads for itself."""
    return ssl.create_default_context()
