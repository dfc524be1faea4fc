"""Keeps calls within a platform's limits, in order, and without one chat holding up another."""

import asyncio
import heapq
import itertools
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from yourcall.bot import Rate

Rank = tuple[int, str]
"""Lower goes first: a priority, then the ask's id."""

_UNPACED_WIDTH = 64


class Lane:
    """One chat's queue."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._inside = 0
        self._queue: list[tuple[Rank, int, asyncio.Future[bool]]] = []
        self._arrivals = itertools.count()
        self._pause: asyncio.TimerHandle | None = None

    @property
    def idle(self) -> bool:
        return not (self._inside or self._queue or self._pause)

    @asynccontextmanager
    async def turn(self, rank: Rank, ticket: asyncio.Future[bool] | None = None) -> AsyncIterator[bool]:
        """Gives True, unless the `ticket` is set to False in order to leave the queue."""
        ticket = ticket or asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (rank, next(self._arrivals), ticket))
        self._admit()
        try:
            yield await ticket
        finally:
            if not ticket.cancelled() and ticket.result():
                self._inside -= 1
                self._admit()

    def pause(self, seconds: float, *, narrow: bool) -> None:
        """Let nobody in for a while, and with `narrow` only one at a time from then on."""
        loop = asyncio.get_running_loop()
        until = max(loop.time() + seconds, self._pause.when() if self._pause else 0)
        if self._pause:
            self._pause.cancel()
        self._pause = loop.call_at(until, self._resume)
        if narrow:
            self._width = 1

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        while self._queue and self._inside < self._width and not self._pause:
            _, _, ticket = heapq.heappop(self._queue)
            if not ticket.done():
                self._inside += 1
                ticket.set_result(True)


class Pacer:
    def __init__(self, *, paced: bool) -> None:
        self._paced = paced
        self._lanes: dict[tuple[str, str], Lane] = {}
        self._booked_until: dict[str, float] = {}

    def lane(self, chat: str, rates: Sequence[Rate]) -> Lane:
        key = chat, rates[0].bucket if rates else ""
        if key not in self._lanes:
            self._lanes[key] = Lane(1 if self._paced else _UNPACED_WIDTH)
        return self._lanes[key]

    async def spend(self, rates: Sequence[Rate]) -> None:
        """Wait until each limit has room for one call.

        They are booked one after the other, so that a call that waits for its own chat takes nothing from
        a limit that all chats share.
        """
        loop = asyncio.get_running_loop()
        for rate in rates if self._paced else ():
            now, interval = loop.time(), 1 / rate.per_second
            booked = max(self._booked_until.get(rate.bucket, now), now)
            self._booked_until[rate.bucket] = booked + interval
            if (wait := booked - (rate.burst - 1) * interval - now) > 0:
                await asyncio.sleep(wait)

    def tidy(self) -> None:
        now = asyncio.get_running_loop().time()
        self._lanes = {key: lane for key, lane in self._lanes.items() if not lane.idle}
        self._booked_until = {bucket: until for bucket, until in self._booked_until.items() if until > now}
