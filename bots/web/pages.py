"""The inbox's HTML pages. Only a POST changes anything."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qsl

from aiohttp import web

from yourcall.bots.web import highlighting, live
from yourcall.bots.web.access import COOKIE, HEADERS, Session, Site, form_token
from yourcall.bots.web.attachments import file_response
from yourcall.bots.web.inbound import Fields, Form, submit_form
from yourcall.bots.web.inbox import WebInbox
from yourcall.bots.web.listing import Listing, Place
from yourcall.bots.web.record import record_view
from yourcall.bots.web.render import Renderer, assets, page_locale
from yourcall.bots.web.view import View, view_of
from yourcall.desk import HistoryFilter, InboxItem
from yourcall.errors import NotFound, Unavailable
from yourcall.model.request import MAX_REQUEST_BYTES
from yourcall.model.result import Outcome
from yourcall.settings import Settings
from yourcall.util.clock import Clock
from yourcall.util.text import fold
from yourcall.util.translations import Locale, translate

Handler = Callable[[web.Request], Awaitable[web.Response]]

# The form for editing holds every argument of an action, percent-encoded.
_MAX_FORM_BYTES = 4 * MAX_REQUEST_BYTES
_MAX_FIELDS = 200
_MAX_SEARCH_CHARS = 200
_OUTCOMES = [outcome for outcome in Outcome if outcome is not Outcome.PENDING]
_FIELDS = web.RequestKey[Fields]("fields")


class _PageError(Exception):
    """Ends a request with an error page, whose text is the catalogue's `web.<entry>`."""

    def __init__(self, status: HTTPStatus, entry: str) -> None:
        self.status = status
        self.entry = entry


class Pages:
    """Handles the requests of browsers."""

    def __init__(self, inbox: WebInbox, settings: Settings, clock: Clock) -> None:
        self._inbox = inbox
        self._settings = settings
        self._clock = clock
        self._poll_s = settings.timing(live.Timing).web_poll_s
        self._highlighter = highlighting.Highlighter(settings.timing(highlighting.Timing).web_highlight_s)
        self._site = Site(settings.public_url)
        self._renderer = Renderer(self._site.base)

    def routes(self) -> list[web.RouteDef]:
        """Return the routes for the server to add."""
        return [
            web.get("/", self._guarded(self._index)),
            web.get("/history", self._guarded(self._history)),
            web.get("/live", self._guarded(self._live), allow_head=False),
            web.get("/asks/{id}", self._guarded(self._ask)),
            web.post("/asks/{id}", self._guarded(self._answer)),
            web.get("/asks/{id}/attachments/{position}", self._guarded(self._attachment)),
            web.get("/sign-in/{secret}", self._guarded(self._sign_in)),
            web.post("/sign-in/{secret}", self._guarded(self._sign_in)),
            web.post("/sign-out", self._guarded(self._sign_out)),
            web.get("/static/{name}", _static),
        ]

    async def error_page(self, request: web.Request, status: int, detail: str) -> web.Response:
        """Return a page for an error on any path of the server."""
        if status == HTTPStatus.NOT_FOUND:
            entry, detail = "no_page", ""
        else:
            entry = "failed" if status >= HTTPStatus.INTERNAL_SERVER_ERROR else "for_programs"
        response = await self._problem(request, status, entry, detail)
        response.headers.update(HEADERS)
        return response

    async def _index(self, request: web.Request) -> web.Response:
        session, place = await self._session(request), Place.read(request.query)
        listing = Listing(await self._inbox.queue(session.person, *place), place)
        # Without JavaScript, `last` is how the person sees what came of their tap.
        shown = dict.fromkeys([request.query.get("last", ""), *listing.unfolded])
        views = {item.ask.id: view_of(item) for item in await self._inbox.find_all(session.person, shown)}
        await self._colour(*views.values())
        return await self._page(request, session, "inbox", listing.total, listing=listing, views=views)

    async def _history(self, request: web.Request) -> web.Response:
        session, query = await self._session(request), request.query
        outcome = next((one for one in _OUTCOMES if one == fold(query.get("outcome", ""))), None)
        wanted = HistoryFilter(
            query.get("q", "")[:_MAX_SEARCH_CHARS].strip(), outcome, query.get("agent", "")
        )
        history = await self._inbox.history(session.person, wanted, query.get("before", ""))
        return await self._page(
            request,
            session,
            "history",
            views=[view_of(one) if isinstance(one, InboxItem) else one for one in history.asks],
            next=history.next,
            wanted=wanted,
            outcomes=_OUTCOMES,
            agents=sorted({*history.agents, wanted.agent} - {""}, key=fold),
        )

    async def _ask(self, request: web.Request) -> web.Response:
        session = await self._session(request)
        view = view_of(await self._inbox.find(session.person, request.match_info["id"]))
        await self._colour(view)
        return await self._ask_page(request, session, view)

    async def _ask_page(self, request: web.Request, session: Session, view: View) -> web.Response:
        record = record_view(await self._inbox.record(view.item), self._locale(request))
        return await self._page(request, session, "ask", view=view, record=record)

    async def _attachment(self, request: web.Request) -> web.Response:
        person, path = (await self._session(request)).person, request.match_info
        return file_response(await self._inbox.attachment(person, path["id"], path["position"]))

    async def _live(self, request: web.Request) -> web.Response:
        session, shown = await self._session(request), live.Shown.read(request.query)
        # Cards carry the form token, so a page that was drawn under another sign-in must get none.
        if request.query.get("session") != session.mark:
            raise _PageError(HTTPStatus.FORBIDDEN, "foreign")
        timeout_s = 0 if "glance" in request.query else self._poll_s
        changed, gone, listing = await live.wait_for_changes(self._inbox, session.person, shown, timeout_s)
        views = list(map(view_of, changed))
        await self._colour(*views)
        await self._session(request)  # the link may have been revoked meanwhile
        locale, is_redrawn = self._locale(request), shown.has_list and listing.look != shown.look
        news = {
            "cards": [await self._card(session, view) for view in views],
            "gone": gone,
            "list": self._renderer.render("list", listing=listing, views={}, locale=locale)
            if is_redrawn
            else None,
            "look": listing.look,
            "count": listing.total,
            "latest": next(({"id": row.id, "summary": row.summary} for row in listing.queue.latest), None),
            "now": self._clock.now(),
        }
        return web.json_response(news)

    async def _answer(self, request: web.Request) -> web.Response:
        session, ask_id = await self._session(request), request.match_info["id"]
        form = _form(request)
        if form is None or form.button.ask_id != ask_id:
            raise _PageError(HTTPStatus.BAD_REQUEST, "bad_form")
        person = session.person
        result = await submit_form(self._inbox, person, await self._inbox.find(person, ask_id), form)
        view = view_of(await self._inbox.find(person, ask_id), result)
        await self._colour(view)
        if _from_script(request):
            return web.json_response({"card": await self._card(session, view)})
        if result.notice or result.unsent:
            return await self._ask_page(request, session, view)
        # A new question is read from its beginning. Anything else has happened beside the buttons.
        has_moved_on = view.item.ask.is_open and view.item.ask.state.step != form.button.step
        return self._redirect(f"/?last={ask_id}#{'ask' if has_moved_on else 'state'}-{ask_id}")

    async def _sign_in(self, request: web.Request) -> web.Response:
        secret = request.match_info["secret"]
        person = await self._inbox.identify(secret)
        if person is None:
            raise _PageError(HTTPStatus.NOT_FOUND, "dead_link")
        if request.method != "POST":
            return await self._page(request, None, "sign_in", name=person.name)
        response = self._redirect("/")
        self._site.sign_in(request, response, secret)
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        await self._session(request)
        response = self._redirect("/")
        self._site.sign_out(response)
        return response

    async def _signed_in(self, request: web.Request) -> Session:
        secret = request.cookies.get(COOKIE, "")
        person = await self._inbox.identify(secret)
        if person is None:
            raise _PageError(HTTPStatus.UNAUTHORIZED, "signed_out")
        return Session(person, form_token(secret))

    async def _session(self, request: web.Request) -> Session:
        session = await self._signed_in(request)
        if request.method == "POST" and not session.accepts(dict(request[_FIELDS]).get("token", "")):
            raise _PageError(HTTPStatus.FORBIDDEN, "foreign")
        return session

    async def _colour(self, *views: View) -> None:
        colours = await self._highlighter.colours(line for view in views for line in view.item.card.lines)
        for view in views:
            view.colours = colours

    def _guarded(self, handler: Handler) -> Handler:
        async def guarded(request: web.Request) -> web.Response:
            try:
                if request.method == "POST":
                    if not self._site.is_own(request):
                        raise _PageError(HTTPStatus.FORBIDDEN, "foreign")
                    request[_FIELDS] = await _fields(request)
                response = await handler(request)
            except _PageError as problem:
                response = await self._problem(request, problem.status, problem.entry)
            except NotFound:
                response = await self._problem(request, HTTPStatus.NOT_FOUND, "missing")
            except Unavailable:
                response = await self._problem(request, HTTPStatus.SERVICE_UNAVAILABLE, "unavailable")
            for name, value in HEADERS.items():
                response.headers.setdefault(name, value)
            return response

        return guarded

    async def _problem(self, request: web.Request, status: int, entry: str, detail: str = "") -> web.Response:
        if _from_script(request):
            return web.json_response(
                {"problem": translate(f"web.{entry}", self._locale(request))}, status=status
            )
        session, count, form = None, 0, _form(request)
        if status < HTTPStatus.INTERNAL_SERVER_ERROR:
            with suppress(_PageError, Unavailable):
                session = await self._signed_in(request)
                count = await self._inbox.count(session.person)
        unsent = form.typed.values() if form else ()
        response = await self._page(
            request, session, "problem", count, entry=entry, detail=detail, unsent=unsent
        )
        response.set_status(status)
        return response

    async def _page(
        self,
        request: web.Request,
        session: Session | None,
        page: str,
        count: int | None = None,
        **names: object,
    ) -> web.Response:
        if session and count is None:
            count = await self._inbox.count(session.person)
        names |= {"page": page, "session": session, "count": count, "now": self._clock.now()}
        html = await self._render(page, locale=self._locale(request), **names)
        return web.Response(text=html, content_type="text/html")

    async def _card(self, session: Session, view: View) -> str:
        return await self._render("card", session=session, view=view)

    async def _render(self, template: str, **names: object) -> str:
        """In a thread, since nothing is cut from a card, and a megabyte takes half a second."""
        return await asyncio.to_thread(self._renderer.render, template, **names)

    def _locale(self, request: web.Request) -> Locale:
        return page_locale(self._settings, request.headers.get("Accept-Language", ""))

    def _redirect(self, path: str) -> web.Response:
        return web.Response(status=HTTPStatus.SEE_OTHER, headers={"Location": self._site.base + path})


def _from_script(request: web.Request) -> bool:
    return request.headers.get("Accept") == "application/json"


async def _fields(request: web.Request) -> Fields:
    try:
        body = await request.clone(client_max_size=_MAX_FORM_BYTES).read()
        return parse_qsl(body.decode(), keep_blank_values=True, max_num_fields=_MAX_FIELDS)
    except web.HTTPRequestEntityTooLarge:
        raise _PageError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "bad_form") from None
    except ValueError:
        raise _PageError(HTTPStatus.BAD_REQUEST, "bad_form") from None


def _form(request: web.Request) -> Form | None:
    try:
        return Form.read(request.get(_FIELDS, ()))
    except ValueError:
        return None


async def _static(request: web.Request) -> web.Response:
    asset = assets().get(request.match_info["name"])
    if asset is None:
        raise web.HTTPNotFound
    # During an upgrade, an old replica may be asked for the new version.
    caching = "max-age=31536000, immutable" if request.query_string == asset.version else "no-store"
    headers = HEADERS | {"Cache-Control": caching}
    return web.Response(body=asset.body, content_type=asset.content_type, charset="utf-8", headers=headers)
