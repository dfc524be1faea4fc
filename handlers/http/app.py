"""Puts the API, MCP, the bots' own routes and the monitoring endpoints into one aiohttp application."""

import asyncio
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from yourcall.engine.engine import Engine
from yourcall.handlers.http import health, logs, openapi
from yourcall.handlers.http.api import Api, respond
from yourcall.handlers.http.error_pages import error_pages
from yourcall.handlers.http.mcp import McpEndpoint
from yourcall.handlers.http.metrics import Metrics
from yourcall.handlers.http.stalls import STALL_TIMEOUT_S, AnonymousUploads, drop_stalled_bodies
from yourcall.handlers.http.tokens import Tokens
from yourcall.handlers.http.wire import KINDS, KNOWN_ERRORS, Problem
from yourcall.model.request import MAX_REQUEST_BYTES
from yourcall.util.tasks import log

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "1"}}
_PAGE_SHUTDOWN_TIMEOUT_S = 0.2


def build_app(engine: Engine, stall_timeout_s: float = STALL_TIMEOUT_S) -> web.Application:
    """Build a running engine's app. Serve it with `handler_cancellation`, so that dropped polls end."""
    tokens, bot_routes = Tokens(engine), _BotRoutes()
    api, mcp = Api(engine, tokens), McpEndpoint(engine.settings, tokens)
    metrics = Metrics(engine, tokens, api)
    engine.subscribe(metrics.on_change)
    engine.subscribe(logs.on_change)
    routes = [
        *api.routes(),
        *mcp.routes(),
        *health.routes(engine),
        *metrics.routes(),
        *openapi.routes(engine.settings),
        *(bot_routes.wrap(route) for bot in engine.bots for route in bot.routes()),
    ]
    middlewares = [drop_stalled_bodies(stall_timeout_s), error_pages(engine.bots), _error_middleware(metrics)]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_REQUEST_BYTES)
    # Some proxies strip PUBLIC_URL's path and some pass it on.
    for prefix in dict.fromkeys(["", unquote(urlsplit(engine.settings.public_url or "").path)]):
        app.add_routes(web.route(one.method, prefix + one.path, one.handler, **one.kwargs) for one in routes)
        if prefix:
            app.add_routes([web.get(prefix, _add_slash)])
    app.on_shutdown.extend([mcp.release, api.release, bot_routes.release])
    return app


class _BotRoutes:
    """Runs the bots' handlers, which need not know that connections drop or that the server stops."""

    def __init__(self) -> None:
        self._reading: set[asyncio.Task[object]] = set()
        self._uploads = AnonymousUploads()

    def wrap(self, route: web.RouteDef) -> web.RouteDef:
        """Return the route with its writes shielded from cancellation and its reads tracked."""

        async def handle(request: web.Request) -> web.StreamResponse:
            if request.method not in (hdrs.METH_GET, hdrs.METH_HEAD):
                # A tap that has arrived is seen through, even if the platform has hung up.
                return await asyncio.shield(self._uploads.handle(request, route.handler))
            task = asyncio.current_task()
            assert task
            self._reading.add(task)
            try:
                return await route.handler(request)
            finally:
                self._reading.remove(task)

        return web.route(route.method, route.path, handle, **route.kwargs)

    async def release(self, app: web.Application) -> None:
        """Cancel the GETs that are still running, such as a page's long poll. They change nothing."""
        if self._reading:
            await asyncio.wait(set(self._reading), timeout=_PAGE_SHUTDOWN_TIMEOUT_S)
        for task in self._reading:
            task.cancel()


async def _add_slash(request: web.Request) -> web.Response:
    raise web.HTTPPermanentRedirect(f"{request.rel_url.raw_path}/")


def _error_middleware(metrics: Metrics) -> Middleware:
    """Turns errors into JSON, and counts and logs each request by its route: a path may hold a secret."""

    def record(request: web.Request, status: int) -> None:
        method = request.method if request.method in hdrs.METH_ALL else "other"
        resource = request.match_info.route.resource
        route = resource.canonical if resource else "other"
        metrics.requests.labels(method, route, status).inc()
        log.debug("request", extra={"method": method, "route": route, "status": status})

    @web.middleware
    async def answer(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            response = await handler(request)
        except KNOWN_ERRORS as error:
            problem = Problem.of(error)
            response = respond(problem, KINDS[problem.code][1])
            response.headers.update(_HEADERS.get(response.status, {}))
        except web.HTTPException as error:
            if error is not request.match_info.http_exception:
                record(request, error.status)
                raise
            response = _routing_error(error)
        except (web.RequestPayloadError, ConnectionError):
            response = respond(Problem(error="the body could not be read", code="malformed"), 400)
        except Exception:
            log.exception("a request failed")
            response = respond(Problem(error="the server failed; see its log", code="internal_error"), 500)
        record(request, response.status)
        return response

    return answer


def _routing_error(error: web.HTTPException) -> web.Response:
    if allowed := error.headers.get(hdrs.ALLOW):
        problem = Problem(error=f"this path takes {allowed}", code="method_not_allowed")
        response = respond(problem, HTTPStatus.METHOD_NOT_ALLOWED)
        response.headers[hdrs.ALLOW] = allowed
        return response
    return respond(Problem(error="there is no such path; see /openapi.json", code="no_such_path"), 404)
