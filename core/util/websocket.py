"""A WebSocket client that can find out whether its peer is still there."""

import asyncio
from functools import cached_property
from typing import cast

import aiohttp
from aiohttp.typedefs import StrOrURL


class WebSocket(aiohttp.ClientWebSocketResponse):
    """Handles pings and pongs itself, since aiohttp's own handling would hide the pongs."""

    @staticmethod
    async def open(
        session: aiohttp.ClientSession, url: StrOrURL, *, ping_s: float, close_s: float
    ) -> "WebSocket":
        """Connect, on a session from `session_for`. `close_s` bounds the closing handshake."""
        timeout = aiohttp.ClientWSTimeout(ws_close=close_s)
        return cast(
            WebSocket, await session.ws_connect(url, autoping=False, heartbeat=ping_s, timeout=timeout)
        )

    @cached_property
    def _pong_received(self) -> asyncio.Event:
        return asyncio.Event()

    async def receive(self, timeout: float | None = None) -> aiohttp.WSMessage:
        while True:
            frame = await super().receive(timeout)
            if frame.type is aiohttp.WSMsgType.PING:
                await self.pong(frame.data)
            elif frame.type is aiohttp.WSMsgType.PONG:
                self._pong_received.set()
            else:
                return frame

    async def answers_ping(self) -> bool:
        """Ping, and wait for the pong, which another task must receive. It never returns if half-open."""
        self._pong_received.clear()
        try:
            await self.ping()
        except ConnectionError:
            return False
        return await self._pong_received.wait()
