"""Receives the robot's messages and taps on its cards over Stream, DingTalk's WebSocket protocol.

The SDK's own client cannot be stopped, retries for ever without reporting it, and logs its ticket. This one
raises an error, and the core decides when to try again.
"""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress

import aiohttp
from dingtalk_stream import AckMessage, CallbackHandler, CallbackMessage, ChatbotMessage, SystemMessage

from yourcall.bot import Transient
from yourcall.bots.dingtalk.api import Api, Json
from yourcall.bots.dingtalk.listener_lock import sole_listener
from yourcall.util.tasks import Tasks
from yourcall.util.websocket import WebSocket

log = logging.getLogger(__name__)

_CLOSE_TIMEOUT_S = 2  # for the last acknowledgements, and for the closing handshake

Handler = Callable[[ChatbotMessage], Awaitable[None]]
CardHandler = Callable[[Json], AbstractAsyncContextManager[bool]]
"""Takes a card's callback. Its context says whether that succeeded, and lasts until the acknowledgement."""


class Socket:
    """Keeps one connection to DingTalk open, and keeps the `hearing` event set while it is."""

    def __init__(
        self, api: Api, hearing: asyncio.Event, handle: Handler, handle_card: CardHandler | None = None
    ) -> None:
        self._api = api
        self._hearing = hearing
        self._handle = handle
        self._handle_card = handle_card
        self._handlers = Tasks()
        self.latest: WebSocket | None = None

    async def run(self) -> None:
        """Pass messages to the handler until cancelled. Raises a BotError when they cannot arrive."""
        async with sole_listener(self._api.config):
            while True:
                self.latest = socket = await self._open()
                opened = time.monotonic()
                try:
                    self._hearing.set()
                    reason = await self._read(socket)
                finally:
                    self._hearing.clear()
                    # DingTalk sends nothing twice, so what has arrived must reach the store.
                    await self._handlers.wait(_CLOSE_TIMEOUT_S)
                    await socket.close()
                if time.monotonic() - opened < self._api.config.min_uptime_seconds:
                    raise Transient(f"the socket to DingTalk closed ({reason})")
                log.info("The socket to DingTalk closed (%s); opening another", reason)

    async def _open(self) -> WebSocket:
        cards = [CallbackHandler.TOPIC_CARD_CALLBACK] if self._handle_card else []
        url = await self._api.socket_url(ChatbotMessage.TOPIC, *cards)
        try:
            return await WebSocket.open(
                self._api.session, url, ping_s=self._api.config.ping_seconds, close_s=_CLOSE_TIMEOUT_S
            )
        except (aiohttp.ClientError, OSError) as error:
            # The error's text would include the ticket.
            raise Transient(f"the socket to DingTalk did not open ({type(error).__name__})") from None

    async def _read(self, socket: WebSocket) -> str:
        """Handle frames until the socket must be replaced, and return the reason."""
        async for received in socket:
            try:
                fields = json.loads(received.data)
                frame = CallbackMessage.from_dict(fields)  # system frames have the same form
            except (ValueError, TypeError, AttributeError):
                log.debug("Ignored a frame from DingTalk that is not of the protocol")
                continue
            if fields.get("type") == SystemMessage.TYPE and frame.headers.topic == "disconnect":
                return "DingTalk is replacing it"
            self._handlers.spawn(self._acknowledge(socket, frame))
        return "no answer to a ping" if socket.exception() else "connection lost"

    async def _acknowledge(self, socket: WebSocket, frame: CallbackMessage) -> None:
        ack = AckMessage()
        ack.headers.message_id, ack.headers.content_type = frame.headers.message_id, "application/json"
        async with AsyncExitStack() as until_sent:
            if frame.headers.topic == ChatbotMessage.TOPIC:
                await self._handle(ChatbotMessage.from_dict(frame.data))
                ack.data = {"response": None}
            elif frame.headers.topic == CallbackHandler.TOPIC_CARD_CALLBACK and self._handle_card:
                succeeded = await until_sent.enter_async_context(self._handle_card(frame.data))
                ack.code = AckMessage.STATUS_OK if succeeded else AckMessage.STATUS_SYSTEM_EXCEPTION
                ack.data = {"response": {}}  # it changes nothing: the core edits the card afterwards
            elif frame.headers.topic == "ping":
                ack.data = frame.data
            else:
                ack.code = AckMessage.STATUS_NOT_IMPLEMENT
            with suppress(ConnectionError):
                await socket.send_json(ack.to_dict())
