"""Receives updates over Socket Mode.

The SDK's own client retries for ever without reporting it, so a revoked token or a dead socket would go
unnoticed. This one raises an error, and the core decides when to try again.
"""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import aiohttp

from yourcall.bot import Bot, BotInUse, Permanent, Transient
from yourcall.bots.slack.api import Api
from yourcall.bots.slack.payloads import Json
from yourcall.util.tasks import Tasks, backoff
from yourcall.util.websocket import WebSocket

log = logging.getLogger(__name__)

_MIN_UPTIME_S = 5  # two losses within this time are an error, since reconnecting would be a busy loop
_CLOSE_TIMEOUT_S = 2  # for the last acknowledgements, and for the closing handshake
_HELLO_TIMEOUT_S = 15
_MAX_RECOUNT_PAUSE_S = 20.0
_IN_USE_PAUSE_S = 60.0
_TURN_ON = "turn it on, on the Slack app's Socket Mode page"

# Takes an envelope, and returns the body of its acknowledgement, or None to withhold that.
Handler = Callable[[Json], Awaitable[str | None]]


class Socket:
    """Keeps one connection to Slack open, and briefly two while one replaces the other.

    Slack gives each tap to any one of an app's sockets, and tells only a new socket how many there are.
    """

    def __init__(self, bot: Bot, api: Api, handle: Handler) -> None:
        self._bot = bot
        self._api = api
        self._handle = handle
        self._recounts = 0  # how many connections in a row have found other sockets
        self.latest: WebSocket | None = None

    async def run(self) -> None:
        """Receive updates until cancelled. Raises a BotError when they can no longer arrive."""
        connections: list[_Connection] = []
        last_loss = -float("inf")
        try:
            while True:
                self.latest = await self._open(expected=len(connections) + 1)
                connection = _Connection(self.latest, self._handle)
                connections.append(connection)
                if len(connections) > 1:
                    await connections[0].close()
                    del connections[0]
                pause = backoff(self._recounts + 2, _MAX_RECOUNT_PAUSE_S) if self._recounts else None
                if not (await asyncio.wait([connection.ended], timeout=pause))[0]:
                    continue  # a new connection is the only way to count the sockets again
                reason = connection.ended.result()
                if reason == "link_disabled":
                    raise Permanent("Socket Mode is off", fix=_TURN_ON)
                if reason in ("warning", "refresh_requested"):
                    continue  # the old connection still carries taps until the new one is open
                self._mark_unreliable()
                await connection.close()
                connections.clear()
                if time.monotonic() - last_loss < _MIN_UPTIME_S:
                    raise Transient(f"the socket to Slack keeps closing ({reason})")
                last_loss = time.monotonic()
                log.info("The socket to Slack closed (%s); opening another", reason)
        finally:
            self._mark_unreliable()
            await asyncio.gather(*(connection.close() for connection in connections))

    async def _open(self, expected: int) -> WebSocket:
        url, socket = await self._api.socket_url(), None
        try:
            socket = await WebSocket.open(
                self._api.session, url, ping_s=self._api.config.ping_seconds, close_s=_CLOSE_TIMEOUT_S
            )
            async with asyncio.timeout(_HELLO_TIMEOUT_S):
                hello = await socket.receive_json()
            if hello.get("type") != "hello":
                raise Transient(f"Slack turned the socket away ({hello.get('reason')})")
            self._check_alone(others=hello.get("num_connections", 0) - expected)
        except BaseException as error:
            if socket is not None:
                await socket.close()
            if isinstance(error, aiohttp.ClientError | OSError | TypeError | ValueError):
                # The error's text would include the socket's address, which is a credential.
                raise Transient(f"the socket to Slack did not open ({type(error).__name__})") from None
            raise
        return socket

    def _check_alone(self, others: int) -> None:
        if others <= 0:
            self._recounts = 0
            self._bot.exclusive_use.confirm()
            self._bot.hearing.set()
            return
        self._mark_unreliable()
        if not self._bot.exclusive_use.came_first:
            raise BotInUse("Slack app", _IN_USE_PAUSE_S)
        if not self._recounts:
            log.warning("Slack counts other sockets for this app; no default applies until they have gone")
        self._recounts += 1
        self._bot.exclusive_use.checked.set()

    def _mark_unreliable(self) -> None:
        self._bot.hearing.clear()
        self._bot.exclusive_use.mark_uncertain()


class _Connection:
    """One socket and its unacknowledged envelopes. `ended` gives the reason why it must be replaced."""

    def __init__(self, socket: WebSocket, handle: Handler) -> None:
        self._socket = socket
        self._handle = handle
        self._handlers, self._reader = Tasks(), Tasks()
        self.ended: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._reader.spawn(self._read())

    async def close(self) -> None:
        """Close the socket, but first acknowledge the taps that are being handled."""
        await self._handlers.wait(_CLOSE_TIMEOUT_S)
        await self._reader.cancel()
        await self._handlers.cancel()
        await self._socket.close()

    async def _read(self) -> None:
        try:
            async for frame in self._socket:
                if frame.type is aiohttp.WSMsgType.TEXT and frame.data.startswith("{"):
                    self._on_frame(json.loads(frame.data))
        finally:
            self._end("no answer to a ping" if self._socket.exception() else "connection lost")

    def _on_frame(self, frame: Json) -> None:
        if frame.get("type") == "disconnect":
            self._end(str(frame.get("reason")))
        elif "envelope_id" in frame:
            self._handlers.spawn(self._acknowledge(frame))

    def _end(self, reason: str) -> None:
        if not self.ended.done():
            self.ended.set_result(reason)

    async def _acknowledge(self, envelope: Json) -> None:
        body = await self._handle(envelope)
        if body is not None:
            payload = {"payload": json.loads(body)} if body else {}
            # If the socket has gone, Slack or the person sends it again, and the core ignores repeats.
            with suppress(ConnectionError):
                await self._socket.send_json({"envelope_id": envelope["envelope_id"], **payload})
