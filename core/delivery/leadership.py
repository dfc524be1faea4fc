"""Decides which of the processes that share a store listens and sends for a bot."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from yourcall.attached import AttachedBot
from yourcall.bot import Bot, Transient
from yourcall.errors import Unavailable
from yourcall.store.database import Database

HANDOVER_S = 0.75  # longer than the time between another process's tries for a lock

VACANCY = "vacancy"
"""Announced in place of an ask's id when a leader has released its lock."""


class Leadership:
    """This process's part in choosing a bot's leader, which is whoever holds the bot's lock.

    One of the other processes holds a second lock, the standby lock, to show that it could take over. A
    process whose settings the platform has rejected never does that, and it leads only if no other can.
    The same goes for an attached bot while its host is not listening.
    """

    def __init__(self, bot: Bot, database: Database, stop_work: Callable[[], Awaitable[None]]) -> None:
        self.is_leader = False
        self.misconfigured = False
        """Whether the platform has rejected this process's settings since the bot last connected."""
        self._bot = bot
        self._database = database
        self._stop_work = stop_work
        self._giving_way = False  # the next `hold` is to release the bot's lock
        self._standby_lock = f"standby for {bot.identity}"
        self._is_standby = False
        self._standby_vacant_until = 0.0
        self._probing = asyncio.Lock()

    async def hold(self) -> bool:
        """Take or keep the bot's lock, unless it is better left to another. Return whether it is held."""
        if self._bot.local:
            return True
        is_idle = isinstance(self._bot, AttachedBot) and not await self._bot.host_is_listening()
        if not await self._database.hold(self._bot.identity):
            if is_idle:
                await self._release_standby_lock()
            elif not (self.misconfigured or self.is_leader):
                self._is_standby = await self._database.hold(self._standby_lock)
            return False
        await self._release_standby_lock()
        is_unfit = is_idle or (self.misconfigured and not self.is_leader)
        if self._giving_way or (is_unfit and await self.has_standby()):
            await self.release()
            return False
        return True

    async def give_way(self) -> None:
        """Note that this process's settings were rejected. Raise Transient if another is to take over."""
        self.misconfigured = True
        if not self._bot.local and await self.has_standby():
            self._giving_way = True
            raise Transient("another process is taking over the bot")

    async def step_down(self) -> None:
        """Stop the work that only a leader may do."""
        self.is_leader = self._giving_way = False
        await self._stop_work()

    async def release(self) -> None:
        """Step down, and then release both locks."""
        was_leader = self.is_leader and not self._bot.local
        await self.step_down()
        with suppress(Unavailable):
            await self._release_standby_lock()
            await self._database.release(self._bot.identity)
            if was_leader:
                await self._database.announce(VACANCY)

    async def _release_standby_lock(self) -> None:
        if self._is_standby:
            self._is_standby = False
            self._standby_vacant_until = time.monotonic() + HANDOVER_S
            await self._database.release(self._standby_lock)

    async def has_standby(self) -> bool:
        """Whether another process is there to take over."""
        # If this process has just released the lock, the others need time to take it.
        await asyncio.sleep(self._standby_vacant_until - time.monotonic())
        async with self._probing:
            return await self._database.is_taken(self._standby_lock)
