"""Puts the core's parts together, and keeps them in step with the other processes that share the store."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple, Self

from yourcall.bot import Bot
from yourcall.delivery.bot_runner import BotRunner, BotRunners, BotState
from yourcall.delivery.leadership import VACANCY
from yourcall.engine.callbacks import Callbacks
from yourcall.engine.deadlines import DeadlineTimer
from yourcall.engine.extractor import Extractor, extractor_from, guarded
from yourcall.engine.local_service import LocalAskService
from yourcall.engine.receiver import Receiver
from yourcall.engine.rosters import Rosters
from yourcall.engine.standing_approvals import StandingApprovals
from yourcall.engine.ticks import TickBuilder
from yourcall.engine.timing import Timing
from yourcall.engine.waiters import Waiters
from yourcall.errors import BadInput, Unavailable
from yourcall.model.chat import scheme_of
from yourcall.model.events import Transition
from yourcall.model.state import DEFAULT_OWNER
from yourcall.settings import Settings
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util import plugins
from yourcall.util.clock import Clock
from yourcall.util.tasks import Tasks, log
from yourcall.util.terminal import in_terminal

_POLLS_PER_SWEEP = 4
_SERVING_LOCK = "serving"


class BotReport(NamedTuple):
    """A bot's state in this process, and how many cards it has yet to post or update."""

    state: BotState
    backlog: int


class Engine:
    """Runs the bots, deadlines and callbacks of one process, for the length of an `async with`.

    Agents reach it through `service`, and bots through `desk`.
    """

    def __init__(
        self,
        settings: Settings,
        *,
        bots: Sequence[Bot] | None = None,
        extractor: Extractor | None = None,
        clock: Clock | None = None,
        serving: bool = False,
    ) -> None:
        """Without `bots`, those in the settings are run. `serving` swaps the console for the web inbox."""
        self.settings = settings
        self._timing = settings.timing(Timing)
        self.clock = clock or Clock()
        extractor = extractor or extractor_from(settings)
        self._extractor = guarded(extractor, self._timing.extractor_timeout_s) if extractor else None
        self.store = Store(settings.database)
        self.credentials = self.store.credentials
        rosters = Rosters(self.credentials, self.bot)
        self.updater = AskUpdater(self.store, self.clock, rosters.for_act)
        self.standing = StandingApprovals(self.store, self.updater, rosters, self.clock)
        self.waiters = Waiters()
        self.runners = BotRunners()
        self.callbacks = Callbacks(settings, self.store, self.clock, self._timing.callbacks_close_timeout_s)
        self._tasks = Tasks()
        self.desk = Receiver(
            settings,
            self.store,
            self.updater,
            rosters,
            self.standing,
            self.runners,
            self.clock,
            self._extractor,
            self._tasks,
        )
        self._ticks = TickBuilder(self.store, self.runners, self.clock, self._is_served)
        self._given_bots = bots
        self._serving = serving
        self._adding = asyncio.Lock()
        self.default_to = self._default_to()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.enter_context(self.settings.texts.in_use())
            await stack.enter_async_context(self.store)
            self.clock.correct(self.store.database.clock_offset)
            self._deadlines = DeadlineTimer(self.store, self.updater, self.runners, self._ticks, self.clock)
            stack.push_async_callback(self._stop)
            # Waiters first: the agent goes on before any card is edited.
            parts = (self.waiters, self.runners, self._deadlines, self.callbacks, self.desk.inbox)
            self.updater.listeners += (part.on_change for part in parts)
            self.store.database.on_change = self._on_remote_change
            for bot in self._configured_bots() if self._given_bots is None else self._given_bots:
                await self._add(bot)
            self._tasks.spawn(self._poll())
            self._exit = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit.aclose()

    @classmethod
    @asynccontextmanager
    async def read_only(cls, settings: Settings) -> AsyncIterator[LocalAskService]:
        """A service for looking at every token's asks. It connects no bot and fires no deadline."""
        engine = cls(settings, bots=())
        async with engine.store:
            yield engine.service(None)

    def service(
        self, owner: str | None = DEFAULT_OWNER, kind: type[LocalAskService] = LocalAskService
    ) -> LocalAskService:
        """Make a service for one owner's asks, or with None for everybody's. `kind` may be a subclass."""
        return kind(
            owner=owner,
            settings=self.settings,
            store=self.store,
            updater=self.updater,
            clock=self.clock,
            waiters=self.waiters,
            runners=self.runners,
            callbacks=self.callbacks,
            standing=self.standing,
            extractor=self._extractor,
            default_to=self.default_to,
            bot_for=self.bot,
            is_served=self._is_served,
        )

    async def bot(self, scheme: str) -> Bot:
        """The running bot for a scheme. One that needs no settings is started when it is first wanted."""
        if scheme not in self.runners.by_scheme:
            async with self._adding:
                if scheme not in self.runners.by_scheme:
                    await self._add(self._load_bot(scheme))
        return self.runners.by_scheme[scheme].bot

    @property
    def bots(self) -> list[Bot]:
        """The bots that this process has started."""
        return [runner.bot for runner in self.runners]

    @property
    def has_local_bot(self) -> bool:
        """Whether a bot uses this process's terminal."""
        return any(bot.local for bot in self.bots)

    def bot_reports(self) -> dict[str, BotReport]:
        """How each bot is doing, by its scheme."""
        return {runner.bot.scheme: BotReport(runner.state, runner.sender.backlog) for runner in self.runners}

    async def count_open(self) -> int:
        """Count the open asks in the store."""
        return await self.store.asks.count_open()

    async def count_callbacks_owed(self) -> int:
        """Count the result webhooks that have yet to be accepted."""
        return await self.callbacks.count_owed()

    async def check_store(self) -> None:
        """Raise Unavailable unless the store can be read."""
        await self.store.asks.next_due()

    def subscribe(self, listener: Callable[[Transition], None]) -> None:
        """Call `listener` after each change to an ask that this process makes or learns of."""
        self.updater.listeners.append(listener)

    def release_waiters(self) -> None:
        """End every wait in this process with Unavailable. The asks stay open."""
        self.waiters.release()

    async def flush(self, timeout: float) -> None:
        """Wait until this process has no cards to send, for at most `timeout` seconds."""
        await asyncio.gather(*(runner.sender.flush(timeout) for runner in self.runners))

    async def linger(self) -> None:
        """Return once closing would hold up no card and miss no tap."""
        await asyncio.gather(*(runner.linger() for runner in self.runners if not runner.bot.local))

    async def close_local_bots(self) -> None:
        """Give up the terminal, and leave the other bots running."""
        for runner in self.runners:
            if runner.bot.local:
                await runner.close()

    def _default_to(self) -> list[str]:
        if self._given_bots is None:
            if self._serving:
                return self.settings.to or ["web"]
            return self.settings.to or (["console"] if in_terminal() else [])
        schemes = {bot.scheme for bot in self._given_bots}
        usable = [name for name in self.settings.to or () if scheme_of(name) in schemes]
        return usable or [bot.scheme for bot in self._given_bots if bot.local or bot.hosted]

    def _configured_bots(self) -> list[Bot]:
        schemes = [name for name in plugins.installed("bots") if self.settings.mentions(name)]
        schemes += ["web"] if self._serving and "web" not in schemes else []
        bots = (plugins.load("bots", scheme).from_settings(self.settings) for scheme in schemes)
        return [bot for bot in bots if bot]

    def _load_bot(self, scheme: str) -> Bot:
        if self._given_bots is not None:
            raise BadInput(f"this handler's bots are: {', '.join(self.runners.by_scheme) or 'none'}")
        if scheme not in plugins.installed("bots"):
            raise BadInput(
                f"unknown kind of destination; the kinds are {', '.join(sorted(plugins.installed('bots')))}"
            )
        bot: Bot | None = plugins.load("bots", scheme).from_settings(self.settings)
        if bot is None:
            raise BadInput(
                f"{scheme} is not set up: run `yourcall setup`, or set YOURCALL_{scheme.upper()}_…"
            )
        if bot.local and self._serving:
            raise BadInput("a server has no terminal to ask in")
        return bot

    async def _add(self, bot: Bot) -> None:
        if bot.scheme in self.runners.by_scheme:
            raise BadInput(f"there can be only one for {bot.scheme}", field="bots")
        await bot.start(self.desk)
        runner = BotRunner(bot, self.store, self.updater, self.clock, self.settings)
        self.runners.by_scheme[bot.scheme] = runner
        await runner.claim()

    async def _is_served(self) -> bool:
        """Whether some `yourcall serve` is running on this database."""
        return self._serving or await self.store.database.is_taken(_SERVING_LOCK)

    async def _stop(self) -> None:
        self.waiters.closed = True
        self.waiters.release()
        self.store.database.on_change = lambda ask_id: None
        await self._deadlines.close()
        await self._tasks.cancel()
        await asyncio.gather(self.callbacks.close(), *(runner.close() for runner in self.runners))

    def _on_remote_change(self, ask_id: str) -> None:
        if ask_id == VACANCY:
            for runner in self.runners:
                self._tasks.spawn(runner.claim())
        elif ask_id in self.waiters or self.desk.inbox.watchers or not self.runners.leads_none:
            self._tasks.spawn(self.updater.catch_up(ask_id))

    async def _poll(self) -> None:
        """Renew locks and look for other processes' changes, since their notifications can be lost."""
        sleeps, failing = self.clock.sleeps, False
        for count in itertools.count():
            self.clock.correct(self.store.database.clock_offset)
            self.clock.pulse()
            try:
                if self._serving:
                    await self.store.database.hold(_SERVING_LOCK)
                for runner in self.runners:
                    await runner.claim()
                    if self.clock.sleeps != sleeps:
                        await runner.reconnect()
                sleeps = self.clock.sleeps
                if failing:
                    self.clock.note_outage()
                await self._ticks.sample()
                await self._deadlines.check()
                await self.callbacks.send_due()
                if failing or (
                    count % _POLLS_PER_SWEEP == 0 and await self.store.database.changed_elsewhere()
                ):
                    await self._sweep()
                failing = False
            except Unavailable as error:
                if not failing:
                    log.warning("%s", error)
                failing = True
                self.clock.note_outage()
            except Exception:
                log.exception("the poll failed")
            await asyncio.sleep(self._timing.poll_s)

    async def _sweep(self) -> None:
        for ask_id in await self.store.asks.settled_among(self.waiters.ask_ids()):
            await self.updater.catch_up(ask_id)
        for runner in self.runners:
            if runner.is_leader:
                await runner.sender.wake_dirty()
