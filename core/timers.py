"""Fires reminders, escalations and timeouts. One alarm is set, for the earliest of them in the store."""

import asyncio
import math

from yourcall.clock import Clock
from yourcall.errors import Unavailable
from yourcall.events import Outcome, Tick
from yourcall.ledger import Ledger
from yourcall.stations import Stations
from yourcall.store import Store
from yourcall.tasks import log

# A process that holds no connection cannot tell whether taps are being heard, so it lets the holder go first.
_DEFERENCE = 1.0


class Timers:
    def __init__(self, store: Store, ledger: Ledger, stations: Stations, clock: Clock) -> None:
        self._store = store
        self._ledger = ledger
        self._stations = stations
        self._clock = clock
        self._alarm = clock.alarm(self._fire)
        self._set_for = math.inf
        self._firing = asyncio.Lock()
        self._closed = False

    def on_change(self, outcome: Outcome) -> None:
        self._set(outcome.ask.due_at)

    async def check(self) -> None:
        """Look for what other processes have scheduled, and for an alarm that slept with the machine."""
        if self._set_for < self._clock.now():
            self._set_for = math.inf
        self._set(await self._store.asks.next_due())

    async def close(self) -> None:
        self._closed = True
        async with self._firing:
            self._alarm.close()

    def _lag(self) -> float:
        return _DEFERENCE if self._stations.all_elsewhere else 0

    def _set(self, due_at: float | None) -> None:
        if due_at is None or self._closed or self._firing.locked():
            return
        if (at := due_at + self._lag()) < self._set_for:
            self._set_for = at
            self._alarm.set(at)

    async def _fire(self) -> None:
        try:
            async with self._firing:
                self._set_for = math.inf
                while not self._closed and (
                    due := await self._store.asks.due(self._clock.now() - self._lag())
                ):
                    for error in await asyncio.gather(*map(self._tick, due), return_exceptions=True):
                        if error:
                            raise error
            if not self._closed:
                await self.check()
        except Unavailable as error:
            # The next poll sets the alarm again.
            self._clock.note_outage()
            log.warning("timers are held up: %s", error)

    async def _tick(self, ask_id: str) -> None:
        slots, links = await self._store.slots.of(ask_id), await self._store.links.of(ask_id)
        tick = Tick(
            awake_since=self._clock.awake_since(),
            deaf=any(self._stations.is_deaf(slot.bot) for slot in slots),
            shown=any(link.was_card for link in links),
            trouble="; ".join(f"{slot.destination}: {slot.trouble}" for slot in slots if slot.trouble)
            or None,
        )
        await self._ledger.apply(ask_id, tick)
