"""A Slack bot that is attached to a program's own Bolt app."""

import asyncio
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress

from pydantic import SecretStr
from slack_bolt import App, BoltRequest, BoltResponse
from slack_bolt.adapter.socket_mode.async_base_handler import AsyncBaseSocketModeHandler
from slack_bolt.adapter.socket_mode.base_handler import BaseSocketModeHandler
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest

from yourcall.attached import AttachedBot
from yourcall.bot import Bot, Reply, Tap
from yourcall.bots.slack import payloads, render
from yourcall.bots.slack.base import BaseSlackBot
from yourcall.bots.slack.config import SlackConfig
from yourcall.bots.slack.listener_pool import ListenerPool
from yourcall.bots.slack.payloads import Json
from yourcall.desk import Desk
from yourcall.errors import BadInput, Unavailable
from yourcall.model.buttons import Button

log = logging.getLogger(__name__)

SocketHandler = BaseSocketModeHandler | AsyncBaseSocketModeHandler
Host = App | AsyncApp | SocketHandler

_SOCKET_TRUSTED_S = 40  # after its last request; the SDK takes as long to give up on a silent socket


class _HostConfig(SlackConfig):
    """The host's client has decided on a proxy already."""

    host_proxy: str | None

    @property
    def proxy(self) -> str | None:
        return self.host_proxy


class AttachedSlackBot(AttachedBot, BaseSlackBot):
    """Sees each request before the app's listeners do, as a middleware. `SlackBot.attach` makes one."""

    def __init__(self, host: Host) -> None:
        self._socket = host.client if isinstance(host, SocketHandler) else None
        app = host.app if isinstance(host, SocketHandler) else host
        client = app.client
        if not client.token:
            raise BadInput(
                "it has no bot token of its own, as when it is installed in many workspaces",
                field="app",
                fix="attach to an app that was made with token=",
            )
        super().__init__(
            _HostConfig.model_construct(
                bot_token=SecretStr(client.token),
                api_url=client.base_url.rstrip("/"),
                host_proxy=client.proxy,
            )
        )
        self._pool = ListenerPool(app) if isinstance(app, App) else None
        self._last_request: tuple[str, float] | None = None  # its mode and its time
        # Bolt cannot remove a middleware, so this one passes everything on while no handler is open.
        app.use(self._blocking_middleware if self._pool else self._middleware)

    async def start(self, desk: Desk[Bot, Tap | Reply]) -> None:
        await super().start(desk)
        if self._pool:
            self._pool.install()

    async def stop(self) -> None:
        if self._pool:
            self._pool.uninstall()
        await super().stop()

    async def host_is_listening(self) -> bool:
        if not self._socket:
            return self._last_request is not None
        connected = self._socket.is_connected()
        return await connected if inspect.isawaitable(connected) else connected

    async def confirm_host_hears(self) -> bool:
        """A Bolt app does not know its socket. Without that, only a recent request shows that it is open."""
        if not self._socket and self._last_request:
            mode, at = self._last_request
            if mode == "socket_mode" and self.desk.clock.now() - at > _SOCKET_TRUSTED_S:
                log.warning("No default applies: give SlackBot.attach the app's Socket Mode handler")
                return False
        await self.api.look_up("auth.test")
        return True

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        async with super().waiting():
            with self._pool.waiting() if self._pool else nullcontext():
                yield

    async def _middleware(
        self, request: AsyncBoltRequest, next: Callable[[], Awaitable[BoltResponse]]
    ) -> BoltResponse:
        return (self._note_request(request) and await self._take_request(request.body)) or await next()

    def _blocking_middleware(self, request: BoltRequest, next: Callable[[], BoltResponse]) -> BoltResponse:
        assert self._pool
        self._pool.note_dispatch()
        if not ((loop := self.loop) and self._note_request(request)):
            return next()
        with suppress(RuntimeError):
            if asyncio.get_running_loop() is loop:
                log.error("A sync App blocks the QuestionHandler's loop: use a BlockingHandler with it")
                return next()
        return asyncio.run_coroutine_threadsafe(self._take_request(request.body), loop).result() or next()

    def _note_request(self, request: BoltRequest | AsyncBoltRequest) -> bool:
        """Note that Slack gets through. Return whether the request is of a kind that may concern an ask."""
        if not self.loop:
            return False
        self._last_request = request.mode, self.desk.clock.now()
        return _is_move(request.body) or _act_in(request.body) is not None

    async def _take_request(self, body: Json) -> BoltResponse | None:
        """Return the response to a request that is meant for an ask, and None for any other."""
        if body.get("event", {}).get("type") == "app_mention":
            # A mention comes as a message too. Whichever is first counts.
            body = {**body, "event": {**body["event"], "type": "message"}}

        async def handle() -> BoltResponse:
            return await self.inbound.handle(AsyncBoltRequest(body=body, mode="socket_mode"))

        if not (act := _act_in(body)):
            await handle()
            return None  # the host needs to know of a channel's new id as well
        try:
            return await self.take(act, handle)
        except Unavailable as error:
            log.warning("An update from Slack was left unacknowledged: %s", error)
            return BoltResponse(status=503)


def _is_move(body: Json) -> bool:
    return bool(body.get("event", {}).get("type") == "channel_id_changed")


def _act_in(body: Json) -> Tap | Reply | None:
    """Read as much of a request as tells whose it is, with no call to Slack."""
    match body:
        case {"type": "block_actions", "container": {"type": "message"}, "actions": [{"value": str(data)}]}:
            if Button.is_packed(data):
                return Tap(payloads.actor(body), payloads.tapped_message(body), data)
        case {"type": "view_submission", "view": {"callback_id": render.FORM_ID} as view}:
            origin = payloads.Origin.unpack(view["private_metadata"])
            return Reply(payloads.actor(body), origin.card, "", prompt=origin.button)
        case {"event": {"type": "message" | "app_mention"}}:
            reply = payloads.reply(body)
            return reply if reply and (reply.direct or reply.to) else None
    return None
