"""Keeps updates coming, over Socket Mode.

The SDK's own client retries for ever and in silence, so that a revoked token or a deaf socket would go
unnoticed. This one says when it cannot hear, and leaves the pauses to the core.
"""

import asyncio
import json
import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import aiohttp

from yourcall.bot import Permanent, Transient
from yourcall.bots.slack.payloads import Json
from yourcall.tasks import Tasks

if TYPE_CHECKING:
    from yourcall.bots.slack.bot import SlackBot

log = logging.getLogger(__name__)

_STEADY = 5  # seconds between two losses, below which reconnecting at once would be a busy loop
_PARTING = 2  # seconds for the last acknowledgements, and for the closing handshake
_GREETING = 15


class Socket:
    """Keeps one socket open; two, for a moment, while Slack replaces one."""

    def __init__(self, bot: "SlackBot") -> None:
        self._bot, self._api, self._hearing = bot, bot.api, bot.hearing

    async def run(self) -> None:
        links: list[_Link] = []
        last_loss = -float("inf")
        try:
            while True:
                links.append(link := _Link(await self._open(expected=len(links) + 1), self._bot))
                self._hearing.set()
                if len(links) > 1:
                    await links[0].close()
                    del links[0]
                reason = await link.ending
                if reason == "link_disabled":
                    raise Permanent("Socket Mode is off: turn it on, on the Slack app's Socket Mode page")
                if reason in ("warning", "refresh_requested"):
                    continue  # it still carries taps until its successor is up
                self._hearing.clear()
                await link.close()
                links.clear()
                if time.monotonic() - last_loss < _STEADY:
                    raise Transient(f"the socket to Slack keeps closing ({reason})")
                last_loss = time.monotonic()
                log.info("The socket to Slack closed (%s); opening another", reason)
        finally:
            self._hearing.clear()
            await asyncio.gather(*(link.close() for link in links))

    async def _open(self, expected: int) -> aiohttp.ClientWebSocketResponse:
        url, socket = await self._api.socket_url(), None
        try:
            socket = await self._api.session.ws_connect(
                url,
                heartbeat=self._api.config.ping_seconds,
                timeout=aiohttp.ClientWSTimeout(ws_close=_PARTING),
            )
            async with asyncio.timeout(_GREETING):
                hello = await socket.receive_json()
            if hello.get("type") != "hello":
                raise Transient(f"Slack turned the socket away ({hello.get('reason')})")
        except BaseException as error:
            if socket is not None:
                await socket.close()
            if isinstance(error, aiohttp.ClientError | OSError | TypeError | ValueError):
                # Its own words would include the socket's address, which is a credential.
                raise Transient(f"the socket to Slack did not open ({type(error).__name__})") from None
            raise
        if hello.get("num_connections", 0) > expected:
            log.warning(
                "Slack counts other sockets for this app, and gives each tap to any one of them. If they "
                "are another deployment's, give it an app of its own, or use it through YOURCALL_URL."
            )
        return socket


class _Link:
    """One socket, and the envelopes that it has yet to acknowledge."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, bot: "SlackBot") -> None:
        self._socket = socket
        self._bot = bot
        self._busy, self._reader = Tasks(), Tasks()
        self.ending: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._reader.spawn(self._read())

    async def close(self) -> None:
        # An agent may exit the moment that its answer is stored; the person's tap still needs its ack.
        await self._busy.wait(_PARTING)
        await self._reader.cancel()
        await self._busy.cancel()
        await self._socket.close()

    async def _read(self) -> None:
        try:
            async for frame in self._socket:
                if frame.type is aiohttp.WSMsgType.TEXT and frame.data.startswith("{"):
                    self._take(json.loads(frame.data))
        finally:
            self._end("no answer to a ping" if self._socket.exception() else "connection lost")

    def _take(self, frame: Json) -> None:
        if frame.get("type") == "disconnect":
            self._end(str(frame.get("reason")))
        elif "envelope_id" in frame:
            self._busy.spawn(self._answer(frame))

    def _end(self, reason: str) -> None:
        if not self.ending.done():
            self.ending.set_result(reason)

    async def _answer(self, envelope: Json) -> None:
        body = await self._bot.inbound.take_envelope(envelope)
        if body is not None:
            payload = {"payload": json.loads(body)} if body else {}
            # If the socket has gone, Slack or the person sends it again, and the core knows a repeat.
            with suppress(ConnectionError):
                await self._socket.send_json({"envelope_id": envelope["envelope_id"], **payload})
