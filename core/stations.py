"""The bots of this process, and whether it is the one that listens and sends for each."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress

from yourcall.bot import Bot, BotError, Permanent
from yourcall.clock import Clock
from yourcall.delivery.courier import Courier
from yourcall.delivery.pacing import Pacer
from yourcall.errors import Unavailable
from yourcall.events import Outcome
from yourcall.ledger import Ledger
from yourcall.store import Store
from yourcall.tasks import Tasks, backoff, log

_CONNECTING = 10.0
_FLUSHING = 3.5  # the slowest chats take a call every three seconds
_MOST_FLUSHES = 4
_HANDOVER = 0.75  # longer than another process's poll


class Station:
    """One bot. Of all the processes that have it, the one that holds its lock is on duty."""

    def __init__(self, bot: Bot, store: Store, ledger: Ledger, clock: Clock, *, paced: bool) -> None:
        self.bot = bot
        self.courier = Courier(bot, store, ledger, clock, Pacer(paced=paced), self._hearing)
        self.on_duty = False
        self.fault: BotError | None = None
        """Why the bot last stopped listening, until it hears again."""
        self._store = store
        self._clock = clock
        self._tasks = Tasks()
        self._tried = asyncio.Event()
        self._claiming = asyncio.Lock()

    @property
    def deaf(self) -> bool:
        return self.on_duty and not self.bot.hearing.is_set()

    async def claim(self) -> None:
        """Go on duty if nobody is, and off duty if the lock has been lost."""
        async with self._claiming:
            try:
                await self.courier.recall()
                held = self.bot.local or await self._store.database.hold(self.bot.identity)
            except Unavailable:
                held = False
            if held and not self.on_duty:
                self.on_duty = True
                self._tasks.spawn(self._listen())
                if not self.bot.local:
                    self._clock.note_outage()
                await self.courier.sweep()
            elif self.on_duty and not held:
                await self._stand_down()

    async def reconnect(self) -> None:
        """After a sleep a socket may look alive and be dead."""
        async with self._claiming:
            if self.on_duty and not self.bot.local:
                await self._tasks.cancel()
                self.bot.hearing.clear()
                self._tasks.spawn(self._listen())

    async def close(self) -> None:
        """Send what is owed, for a bounded time, unless another process is there to do it."""
        sent = self.courier.calls["ok"]
        unfinished = await self._last_shift(patient=False)
        if not unfinished or self.courier.calls["ok"] > sent:
            await asyncio.sleep(_HANDOVER if unfinished else 0)
            # Nobody may have taken over; or a process left meanwhile, trusting this one with its last change.
            await self._last_shift(patient=True)
        await self.bot.stop()

    async def _last_shift(self, *, patient: bool) -> bool:
        """Whether work was left. With `patient` it goes on for longer, while calls keep succeeding."""
        with suppress(Unavailable):
            if await self._store.slots.dirty(self.bot.identity):
                await self.claim()
                if self.on_duty:
                    await self.courier.sweep()
        for _ in range(_MOST_FLUSHES if patient else 1):
            sent = self.courier.calls["ok"]
            await self.courier.flush(_FLUSHING)
            if self.courier.calls["ok"] == sent:
                break
        unfinished = self.courier.backlog > 0
        await self._stand_down()
        with suppress(Unavailable):
            await self._store.database.release(self.bot.identity)
        return unfinished

    async def _stand_down(self) -> None:
        self.on_duty = False
        await self.courier.halt()
        await self._tasks.cancel()
        self.bot.hearing.clear()
        self._tried.clear()

    async def _listen(self) -> None:
        failures = 0
        while self.courier.entitled:
            watcher = asyncio.create_task(self._watch())
            try:
                await self.bot.listen()
            except (BotError, Unavailable) as error:
                if str(error) != str(self.fault):
                    log.warning("%s is not listening: %s", self.bot.scheme, error)
                fault = error if isinstance(error, BotError) else BotError(str(error))
            except Exception as error:
                log.exception("%s is not listening", self.bot.scheme)
                fault = BotError(f"the bot failed with {type(error).__name__}; see the log")
            else:
                fault = BotError("the connection ended")
            finally:
                watcher.cancel()
            failures = 1 if self.fault is None else failures + 1
            self.fault = fault
            self.bot.hearing.clear()
            self._tried.set()
            await asyncio.sleep(getattr(fault, "retry_after", None) or backoff(failures, most=5))

    async def _watch(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.bot.hearing.wait(), _CONNECTING)
        self._tried.set()
        await self.bot.hearing.wait()
        self.fault = None

    async def _hearing(self) -> None:
        await self._tried.wait()
        if isinstance(self.fault, Permanent) and not self.bot.hearing.is_set():
            raise Permanent(str(self.fault))


class Stations:
    def __init__(self) -> None:
        self.by_scheme: dict[str, Station] = {}

    def __iter__(self) -> Iterator[Station]:
        return iter(list(self.by_scheme.values()))

    def of(self, bot: Bot) -> Station:
        return self.by_scheme[bot.scheme]

    @property
    def all_elsewhere(self) -> bool:
        return bool(self.by_scheme) and not any(station.on_duty for station in self)

    def on_change(self, outcome: Outcome) -> None:
        ask = outcome.ask
        for destination, stage in ask.request.stages.items():
            station = self.by_scheme.get(destination.partition(":")[0])
            if station and station.on_duty and stage <= ask.state.escalations:
                station.courier.wake(ask.id, destination, settled=not ask.is_open)
