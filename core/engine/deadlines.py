"""Fires deadlines: the reminders, escalations and timeouts of every ask in the store."""

import asyncio
import math

from yourcall.delivery.bot_runner import BotRunners
from yourcall.engine.ticks import TickBuilder
from yourcall.errors import Unavailable
from yourcall.model.events import Transition
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock
from yourcall.util.tasks import log

# Only the process that holds a bot's connection can tell whether taps are being heard, so it goes first.
# Next comes a process that has all of the ask's bots and holds some of them, and last any other.
_LEADER_HEAD_START_S = 1.0


class DeadlineTimer:
    """Keeps one alarm set for the earliest deadline, and then applies a `Tick` to each ask that is due."""

    def __init__(
        self, store: Store, updater: AskUpdater, runners: BotRunners, ticks: TickBuilder, clock: Clock
    ) -> None:
        self._ticks = ticks
        self._store = store
        self._updater = updater
        self._runners = runners
        self._clock = clock
        self._alarm = clock.alarm(self._fire)
        self._set_for = math.inf
        self._deferring_until = 0.0
        self._firing = asyncio.Lock()
        self._closed = False

    def on_change(self, transition: Transition) -> None:
        """Bring the alarm forward if this ask is now the first that is due."""
        self._set(transition.ask.due_at)

    async def check(self) -> None:
        """Set the alarm from the store: another process may have added a deadline, or the machine slept."""
        if self._set_for < self._clock.now():
            self._set_for = math.inf
        self._set(await self._store.asks.next_due())

    async def close(self) -> None:
        """Let the deadlines that are firing finish, and fire no more."""
        self._closed = True
        async with self._firing:
            self._alarm.close()

    def _set(self, due_at: float | None) -> None:
        if due_at is None or self._closed or self._firing.locked():
            return
        if (at := max(due_at, self._deferring_until)) < self._set_for:
            self._set_for = at
            self._alarm.set(at)

    async def _fire(self) -> None:
        try:
            async with self._firing:
                self._set_for = math.inf
                while not self._closed and (due := await self._store.asks.due(self._clock.now())):
                    if not await self._tick_all(due):
                        self._deferring_until = self._clock.now() + _LEADER_HEAD_START_S / 4
                        break
            if not self._closed:
                await self.check()
        except Unavailable as error:
            # The next poll sets the alarm again.
            self._clock.note_outage()
            log.warning("timers are held up: %s", error)

    async def _tick_all(self, ask_ids: list[str]) -> bool:
        ticked = await asyncio.gather(*map(self._tick, ask_ids), return_exceptions=True)
        for error in ticked:
            if isinstance(error, BaseException):
                raise error
        return any(ticked)

    async def _tick(self, ask_id: str) -> bool:
        """Fire an ask's deadline. Return False if it is left for now to the leader of its bots."""
        ours = {runner.bot.identity: runner for runner in self._runners}
        deliveries = await self._store.deliveries.of(ask_id)
        runners = [ours.get(delivery.bot) for delivery in deliveries]
        leads_all = all(runner and runner.is_leader for runner in runners)
        ask = await self._updater.get(ask_id)
        if ask.due_at and not (leads_all or any(runner and runner.deaf for runner in runners)):
            leads_some = all(runners) and any(runner and runner.is_leader for runner in runners)
            if self._clock.now() < ask.due_at + _LEADER_HEAD_START_S * (1 if leads_some else 3):
                return False
        await self._updater.apply(ask_id, await self._ticks.prepare(ask, deliveries))
        return True
