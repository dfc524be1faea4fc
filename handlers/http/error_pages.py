"""Gives a browser a page where a program gets an error in JSON."""

import json
from collections.abc import Iterable
from http import HTTPStatus
from typing import Protocol, runtime_checkable

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from yourcall.bot import Bot

_KEPT_HEADERS = (hdrs.ALLOW, hdrs.RETRY_AFTER, hdrs.WWW_AUTHENTICATE)


@runtime_checkable
class HasPages(Protocol):
    """A bot that people use in a browser."""

    async def error_page(self, request: web.Request, status: int, detail: str) -> web.Response:
        """Return a page for an error on any path of the server."""


def error_pages(bots: Iterable[Bot]) -> Middleware:
    """Have the first bot that has pages draw each error that a browser would otherwise be shown as text."""
    site = next((bot for bot in bots if isinstance(bot, HasPages)), None)

    async def as_page(request: web.Request, error: web.StreamResponse) -> web.Response | None:
        is_error = error.status >= HTTPStatus.BAD_REQUEST and error.content_type != "text/html"
        if not (site and is_error and isinstance(error, web.Response) and _is_browser(request)):
            return None
        page = await site.error_page(request, error.status, _detail(error))
        page.headers.update({name: error.headers[name] for name in _KEPT_HEADERS if name in error.headers})
        return page

    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            response = await handler(request)
        except web.HTTPException as error:
            if (page := await as_page(request, error)) is None:
                raise
            return page
        page = await as_page(request, response)
        return response if page is None else page

    return answer


def _is_browser(request: web.Request) -> bool:
    """Some HTTP libraries ask for HTML by default too, but they send a token or a JSON body."""
    is_program = request.headers.get(hdrs.AUTHORIZATION, "").lower().startswith("bearer ")
    is_program |= request.content_type == "application/json"
    return "text/html" in request.headers.get(hdrs.ACCEPT, "") and not is_program


def _detail(error: web.Response) -> str:
    text = error.text or ""
    said = json.loads(text).get("error") if error.content_type == "application/json" else None
    return said if isinstance(said, str) else text
