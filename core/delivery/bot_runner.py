"""Runs the bots of this process: starts and stops their listening and sending, and reconnects them."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from cachetools import TTLCache

from yourcall.bot import Bot, BotError, BotInUse, Permanent, Transient
from yourcall.delivery.bot_conflicts import ConflictPolicy
from yourcall.delivery.leadership import HANDOVER_S, Leadership
from yourcall.delivery.rate_limiter import RateLimiter
from yourcall.delivery.sender import Sender
from yourcall.errors import Unavailable
from yourcall.model.chat import scheme_of
from yourcall.model.events import Transition
from yourcall.settings import Section, Settings
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock
from yourcall.util.tasks import Tasks, backoff, log

_CONNECT_WAIT_S = 10.0  # how long cards wait to learn whether the bot can listen
_CONFIRM_TIMEOUT_S = 3.0
_MAX_FLUSHES = 4
_JUST_ANSWERED_S = 60
_MAX_JUST_ANSWERED = 1000
_LINGER_POLL_S = 0.25

BotState = Literal["hearing", "deaf", "standby"]


class _DeliveryTiming(Section):
    """The YOURCALL_TIMING_ variables that delivery reads."""

    flush_s: float = 3.5  # the slowest chats take a call every three seconds
    in_flight_s: float = 2.0  # how long a call may take to end when the sender stops
    stuck_s: float = 60.0  # how long a process with nothing to ask keeps trying while no call succeeds
    linger_s: float = 600.0  # how long it keeps listening for the other processes


class BotRunner:
    """Runs one bot in this process.

    Several processes may configure the same bot. `Leadership` makes one of them the leader, and only the
    leader listens and sends. `ConflictPolicy` deals with another installation that uses the bot.
    """

    def __init__(self, bot: Bot, store: Store, updater: AskUpdater, clock: Clock, settings: Settings) -> None:
        timing = settings.timing(_DeliveryTiming)
        self.bot = bot
        self.fault: BotError | None = None
        """Why the bot last stopped listening, until it connects again."""
        self.unheard_until = 0.0
        """The latest time at which the bot is known not to have been receiving taps."""
        bot.hearing.on_start = self.note_unheard
        self._store = store
        self._clock = clock
        self._timing = timing
        self._tasks = Tasks()
        # The next ask of an agent that has just had its answer goes ahead of that token's backlog.
        self._just_answered: TTLCache[object, bool] = TTLCache(_MAX_JUST_ANSWERED, _JUST_ANSWERED_S)
        self._claiming = asyncio.Lock()
        self._confirming: asyncio.Task[bool] | None = None
        self._leadership = Leadership(bot, store.database, self._stop_work)
        self._conflicts = ConflictPolicy(bot, store, updater, clock)
        self.sender = Sender(
            bot,
            store,
            updater,
            clock,
            RateLimiter(paced=settings.pacing),
            before_first_post=self._check_listening,
            on_rejection=self._leadership.give_way,
            in_flight_s=timing.in_flight_s,
        )

    @property
    def is_leader(self) -> bool:
        return self._leadership.is_leader

    @property
    def deaf(self) -> bool:
        """Whether this process is the leader, and yet no tap could reach it."""
        return self.is_leader and not self.bot.hearing.is_set()

    @property
    def state(self) -> BotState:
        """The bot's state, as /readyz reports it."""
        return "deaf" if self.deaf else "hearing" if self.is_leader else "standby"

    def note_unheard(self) -> None:
        """Record that no tap could arrive until now."""
        self.unheard_until = self._clock.now()

    async def hears_now(self) -> bool:
        """Have the bot confirm that taps arrive. Deadlines that fall together share one check."""
        if not self._confirming or self._confirming.done():
            self._confirming = asyncio.create_task(self._confirm_hearing())
        return await asyncio.shield(self._confirming)

    async def claim(self) -> None:
        """Become the leader if there is none, or step down if the lock is lost. Call it at every poll."""
        async with self._claiming:
            try:
                await self.sender.calls.save_unsaved()
                held = await self._leadership.hold()
            except Unavailable:
                held = False
            if held and not self.is_leader:
                await self._start_work()
            elif self.is_leader and not held:
                await self._leadership.step_down()
            elif self.bot.exclusive_use.alone:
                self._conflicts.unsure_since = self._clock.now()
                self._tasks.spawn(self._conflicts.renew_exclusive_use())

    def wake(self, transition: Transition, destination: str) -> None:
        """Bring a destination up to date with a change to its ask."""
        ask = transition.ask
        asker = destination, ask.owner, ask.request.agent
        if ask.is_open:
            self._conflicts.expire_last_try()  # another installation may have gone since
        elif ask.state.settled_by:
            self._just_answered[asker] = True
        is_awaited = ask.version == 1 and not ask.request.together and self._just_answered.pop(asker, False)
        self.sender.wake(ask.id, destination, ask.owner, settled=not ask.is_open, is_awaited=is_awaited)

    async def reconnect(self) -> None:
        """Listen on a new connection, since after the machine has slept a dead socket may look alive."""
        async with self._claiming:
            if self.is_leader and not self.bot.local:
                await self._tasks.cancel()
                self.bot.hearing.clear()
                self._tasks.spawn(self._listen())

    async def linger(self) -> None:
        """Go on leading while cards are going out, and for a while if other processes wait for taps.

        A successor would hear nothing until it had connected, and would not know how much of the chat's
        rate has been spent.
        """
        timing, now = self._timing, asyncio.get_running_loop().time
        began = sent_at = standby_seen_at = now()
        with suppress(Unavailable):
            await self._take_on_dirty()
            while self.is_leader:
                before = self.sender.calls.successes
                await self.sender.flush(_LINGER_POLL_S)
                if self.sender.calls.successes > before or not self.sender.backlog:
                    sent_at = now()
                if await self._leadership.has_standby():
                    standby_seen_at = now()
                    # The other process may have the settings, or the network, that this one lacks.
                    is_failing = self.fault or now() - sent_at > 2 * timing.flush_s
                    if is_failing or now() - began > timing.linger_s:
                        return
                if self.sender.backlog:
                    if now() - sent_at > timing.stuck_s:
                        return
                elif now() - standby_seen_at < HANDOVER_S and await self._has_open_cards():
                    await asyncio.sleep(_LINGER_POLL_S)
                else:
                    return

    async def close(self) -> None:
        """Send what is left, for a bounded time, unless another process is there to do it. Stop the bot."""
        before = self.sender.calls.successes
        unfinished = await self._drain(max_flushes=1)
        if not unfinished or self.sender.calls.successes > before:
            await asyncio.sleep(HANDOVER_S if unfinished else 0)
            # Nobody may have taken over; or a process left meanwhile, trusting this one with its last change.
            await self._drain(_MAX_FLUSHES)
        await self.bot.stop()

    async def _confirm_hearing(self) -> bool:
        with suppress(BotError, TimeoutError):
            async with asyncio.timeout(_CONFIRM_TIMEOUT_S):
                return not self.deaf and await self.bot.confirm_hearing()
        return False

    async def _start_work(self) -> None:
        self._leadership.is_leader = True
        self._conflicts.unsure_since = self._clock.now()
        self._tasks.spawn(self._listen())
        if not self.bot.local:
            self._clock.note_outage()
        await self.sender.wake_dirty()

    async def _stop_work(self) -> None:
        await self.sender.halt()
        await self._tasks.cancel()
        self.bot.hearing.clear()
        self.bot.exclusive_use.checked.clear()

    async def _has_open_cards(self) -> bool:
        return bool(await self._store.deliveries.open(self.bot.identity, ""))

    async def _take_on_dirty(self) -> None:
        """Start on the cards that are out of date, unless another process leads."""
        if await self._store.deliveries.dirty(self.bot.identity):
            await self.claim()
            if self.is_leader:
                await self.sender.wake_dirty()

    async def _drain(self, max_flushes: int) -> bool:
        """Send while calls keep succeeding, and then release the bot. Return whether work was left."""
        with suppress(Unavailable):
            await self._take_on_dirty()
        for _ in range(max_flushes):
            before = self.sender.calls.successes
            await self.sender.flush(self._timing.flush_s)
            if self.sender.calls.successes == before:
                break
        unfinished = self.sender.backlog > 0
        if self.is_leader and not self.bot.local:
            with suppress(Unavailable):
                await self._conflicts.end_exclusive_use()
        await self._leadership.release()
        return unfinished

    async def _listen(self) -> None:
        """Keep the bot listening for as long as this process leads, with a pause after each failure."""
        failures, exclusive_use_loaded = 0, self.bot.local
        while self.sender.may_send:
            watcher = asyncio.create_task(self._note_when_connected())
            try:
                if not exclusive_use_loaded:
                    await self._conflicts.load_exclusive_use()
                    exclusive_use_loaded = True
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
            self.bot.exclusive_use.checked.set()
            if isinstance(fault, BotInUse):
                await self._conflicts.back_off(fault)
                continue
            if isinstance(fault, Permanent):
                with suppress(Transient, Unavailable):
                    await self._leadership.give_way()
            await asyncio.sleep(getattr(fault, "retry_after", None) or backoff(failures, 5))

    async def _note_when_connected(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.bot.hearing.wait(), _CONNECT_WAIT_S)
        self.bot.exclusive_use.checked.set()
        await self.bot.hearing.wait()
        self.fault = None
        self._leadership.misconfigured = False
        with suppress(Unavailable):
            await self._conflicts.renew_exclusive_use()

    async def _check_listening(self) -> None:
        """Wait until the bot has tried to connect. Raise if no tap on a new card could ever arrive here."""
        if isinstance(self.fault, BotInUse):
            self._conflicts.request_try()
        await self.bot.exclusive_use.checked.wait()
        if isinstance(fault := self.fault, Permanent) and not self.bot.hearing.is_set():
            if not isinstance(fault, BotInUse):
                await self._leadership.give_way()
            raise Permanent(str(fault))


class BotRunners:
    """The runners of all the bots in this process."""

    def __init__(self) -> None:
        self.by_scheme: dict[str, BotRunner] = {}

    def __iter__(self) -> Iterator[BotRunner]:
        return iter(list(self.by_scheme.values()))

    def of(self, bot: Bot) -> BotRunner:
        """Return the bot's runner."""
        return self.by_scheme[bot.scheme]

    @property
    def leads_none(self) -> bool:
        """Whether there are bots, and this process leads none of them."""
        return bool(self.by_scheme) and not any(runner.is_leader for runner in self)

    def on_change(self, transition: Transition) -> None:
        """Update each of the ask's cards whose bot this process leads."""
        ask = transition.ask
        for destination, stage in ask.request.stages.items():
            runner = self.by_scheme.get(scheme_of(destination))
            if runner and runner.is_leader and stage <= ask.state.escalations:
                runner.wake(transition, destination)
