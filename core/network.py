"""The HTTP session through which a bot calls its platform, and the core anything else."""

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic_core import to_json


def proxy_for(url: str) -> str | None:
    """By HTTPS_PROXY and NO_PROXY. aiohttp's `trust_env` would look it up in a thread, for every request."""
    address = urlsplit(url)
    return None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)


def session_for(url: str, *, seconds: float) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # No cap: the core paces calls, and a poll or a form must not queue behind stalled posts.
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(total=seconds),
        proxy=proxy_for(url),
        json_serialize=lambda body: to_json(body).decode(),
    )
