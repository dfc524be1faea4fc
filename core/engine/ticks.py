"""Tells the state machine whether, and since when, a person could have answered an ask."""

import asyncio
from collections.abc import Awaitable, Callable

from cachetools import TTLCache

from yourcall.delivery.bot_runner import BotRunner, BotRunners
from yourcall.engine.rosters import why_nobody_is_in
from yourcall.engine.routing import answerers
from yourcall.model.chat import scheme_of
from yourcall.model.events import Tick
from yourcall.model.state import Ask
from yourcall.model.timeouts import would_expire
from yourcall.store.credentials import CredentialKind
from yourcall.store.deliveries import Delivery
from yourcall.store.store import Store
from yourcall.util.clock import Clock

_POST_WAIT_S = 1.0
_GROUPS_KNOWN_S = 10  # a burst's deadlines share one look-up, of the twenty a minute that Slack allows
_NO_SIGN_IN = "nobody who may answer can sign in: run `yourcall person add NAME`"


class TickBuilder:
    """Builds the `Tick` event for an ask that is due.

    Only a bot's leader knows whether its taps arrive, so any other process reports that they do not.
    """

    def __init__(
        self, store: Store, runners: BotRunners, clock: Clock, is_served: Callable[[], Awaitable[bool]]
    ) -> None:
        self._store = store
        self._runners = runners
        self._clock = clock
        self._is_served = is_served
        self._look_ups: TTLCache[tuple[str, ...], asyncio.Task[str | None]] = TTLCache(
            100, _GROUPS_KNOWN_S, clock.now
        )

    async def sample(self) -> None:
        """Note which bots lack their server at this moment."""
        for runner in self._runners:
            await self._has_server(runner)

    async def prepare(self, ask: Ask, deliveries: list[Delivery]) -> Callable[[], Tick]:
        """Gather what this process knows of an ask's cards, its bots and its caller.

        A connection can be lost while the store is slow, so the function that is returned looks at them last.
        """
        if not (posted := await self._destinations_shown(ask)):
            # A card that is being posted just now is late, not undelivered.
            for runner in self._runners:
                await runner.sender.calls.wait(_POST_WAIT_S)
            posted = await self._destinations_shown(ask)
        unreachable = {
            delivery.destination: _NO_SIGN_IN
            for delivery in deliveries
            if await self._nobody_can_open(ask, delivery)
        }
        troubles = {delivery.destination: delivery.trouble for delivery in deliveries} | unreachable
        shown = [delivery for delivery in deliveries if delivery.destination in posted - unreachable.keys()]
        runners = [self._runners.by_scheme.get(scheme_of(delivery.destination)) for delivery in shown]
        led = [runner for runner in runners if runner and runner.is_leader]
        trail = await self._store.asks.trail(ask.id)
        posted_at = next((entry.at.timestamp() for entry in trail if entry.type == "delivered"), 0)
        timed_out = ask.state.deadline is not None and ask.state.deadline <= self._clock.now()
        # If another process led one of the ask's bots and was offline, it would have ticked first.
        reachable = led and all(runners) and all([await self._is_reachable(one, timed_out) for one in led])
        caller = ask.state.caller
        caller_alive = caller is not None and await self._store.database.is_alive(caller)
        nobody_allowed = await self._why_nobody_is_allowed(ask) if timed_out else None
        return lambda: Tick(
            awake_since=self._clock.awake_since(),
            deaf=not (reachable and all(map(_is_up_to_date, led))),
            shown=bool(shown),
            heard_since=max([posted_at, *(runner.unheard_until for runner in led)]),
            trouble="; ".join(f"{name}: {trouble}" for name, trouble in troubles.items() if trouble) or None,
            caller_alive=caller_alive,
            nobody_allowed=nobody_allowed,
            before_deadline=not timed_out,
        )

    async def _destinations_shown(self, ask: Ask) -> set[str]:
        return {record.destination for record in await self._store.messages.of(ask.id) if record.was_card}

    async def _is_reachable(self, runner: BotRunner, timed_out: bool) -> bool:
        return await self._has_server(runner) and (not timed_out or await runner.hears_now())

    async def _has_server(self, runner: BotRunner) -> bool:
        if runner.bot.needs_server and not await self._is_served():
            runner.note_unheard()
            return False
        return True

    async def _why_nobody_is_allowed(self, ask: Ask) -> str | None:
        """Groups are looked up only when a default is about to apply."""
        if not (names := tuple(ask.request.allow or ())) or would_expire(ask):
            return None
        if not (look_up := self._look_ups.get(names)):
            bots = [runner.bot for runner in self._runners]
            look_up = self._look_ups[names] = asyncio.create_task(why_nobody_is_in(names, bots))
        return await look_up

    async def _nobody_can_open(self, ask: Ask, delivery: Delivery) -> bool:
        runner = self._runners.by_scheme.get(scheme_of(delivery.destination))
        if not (runner and runner.bot.hosted):
            return False
        names = await self._store.credentials.issued(CredentialKind.PERSON)
        return not answerers(ask.request, runner.bot, runner.bot.chat(delivery.address), names)


def _is_up_to_date(runner: BotRunner) -> bool:
    return runner.is_leader and not runner.deaf and not runner.bot.hearing.is_behind
