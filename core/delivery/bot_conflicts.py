"""Deals with another installation, with a database of its own, that uses the same bot."""

import asyncio
import time
from contextlib import suppress

from yourcall.bot import Bot, BotInUse
from yourcall.errors import NotFound, Unavailable
from yourcall.model.events import Failed
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock
from yourcall.util.exclusive_use import LINGER_S

_CLOSED_LINGER_S = 5.0  # how long a platform may go on counting a connection that was closed
_UNCONFIRMED_LINGER_S = 15.0  # the same, if its process died while connecting
_SAVE_EVERY_S = 30.0
_MIN_PAUSE_S = 4.0  # between two tries, so that the other one can recover from each


class ConflictPolicy:
    """Leaves a bot to the installation that listened first.

    It stores the bot's `ExclusiveUse` for this installation's next process. If the other came first, this
    one backs off.
    """

    def __init__(self, bot: Bot, store: Store, updater: AskUpdater, clock: Clock) -> None:
        self.unsure_since = 0.0
        """The time from which another installation may have been taking the taps."""
        self._bot = bot
        self._store = store
        self._updater = updater
        self._clock = clock
        self._next_save_at = 0.0
        self._next_try_at = 0.0
        self._try_requested = asyncio.Event()

    async def load_exclusive_use(self) -> None:
        """Take over from whichever process listened last, and note that a connection is about to open."""
        until = await self._store.listeners.lingers_until(self._bot.identity)
        self._bot.exclusive_use.reset(min(until - self._clock.now(), LINGER_S))
        self._next_save_at = 0
        if not self._bot.exclusive_use.came_first:
            await self._save(_UNCONFIRMED_LINGER_S)

    async def renew_exclusive_use(self) -> None:
        """Note that the bot is still alone. However often this is called, it writes twice a minute."""
        if self._bot.exclusive_use.alone and time.monotonic() >= self._next_save_at:
            self._next_save_at = time.monotonic() + _SAVE_EVERY_S
            await self._save(LINGER_S)

    async def end_exclusive_use(self) -> None:
        """Note that the connection is about to be closed in good order."""
        if self._bot.exclusive_use.alone:
            await self._save(_CLOSED_LINGER_S)
        elif not self._bot.exclusive_use.came_first:
            await self._forfeit_exclusive_use()

    async def back_off(self, error: BotInUse) -> None:
        """Leave the bot to the other one, until there is a card to post or the error's pause is over."""
        self._next_try_at = time.monotonic() + _MIN_PAUSE_S
        self._try_requested.clear()
        with suppress(Unavailable):
            await self._forfeit_exclusive_use()
            await self._fail_recent_asks(str(error))
        await asyncio.sleep(_MIN_PAUSE_S)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._try_requested.wait(), error.pause_s)

    def expire_last_try(self) -> None:
        """Let the next card ask for a new try, however recent the last one was."""
        self._next_try_at = 0

    def request_try(self) -> None:
        """End `back_off` early and make cards wait for the new try, unless the last one is recent."""
        if time.monotonic() > self._next_try_at:
            self._bot.exclusive_use.checked.clear()
            self._try_requested.set()

    async def _fail_recent_asks(self, reason: str) -> None:
        """Fail the cards that went out before the other one showed itself, since it would get their taps."""
        after = ""
        while deliveries := await self._store.deliveries.open(self._bot.identity, after):
            after = deliveries[-1].ask_id
            for delivery in deliveries:
                with suppress(NotFound):
                    ask = await self._updater.get(delivery.ask_id)
                    if ask.created_at >= self.unsure_since and delivery.destination not in ask.state.failures:
                        await self._updater.apply(ask.id, Failed(delivery.destination, reason))

    async def _forfeit_exclusive_use(self) -> None:
        self._bot.exclusive_use.reset()
        await self._save(0)

    async def _save(self, linger_s: float) -> None:
        await self._store.listeners.save(self._bot.identity, self._clock.now() + linger_s)
