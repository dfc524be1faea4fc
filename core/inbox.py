"""What one person may see of the asks: for lists of open questions, and for history."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from yourcall.bot import Bot, Message, Person
from yourcall.card import Card
from yourcall.machine import may_answer
from yourcall.present import card_of
from yourcall.state import Ask
from yourcall.store import Store
from yourcall.store.links import Kind
from yourcall.store.slots import Slot

IsMember = Callable[[str], Awaitable[bool]]
"""Whether the person is in the shared chat with this id."""

_BATCH = 100
_HISTORY_REACH = 1000  # asks looked at for one page, however few of them are the person's
_MOST_BARRED = 100_000


@dataclass(frozen=True, slots=True)
class Waiting:
    ask: Ask
    card: Card
    chat: str
    message: Message | None  # None until the card has been posted


class Listing(NamedTuple):
    asks: list[Waiting]
    next: str | None  # where the following page begins


async def _nowhere(chat: str) -> bool:
    return False


async def _across(
    read: Callable[[str, str, str], Awaitable[list[Slot]]],
    bot: Bot,
    chats: Sequence[str],
    start: str,
    *,
    newest_first: bool = False,
) -> list[Slot]:
    """The next batch of several chats' slots, as if they were one chat's."""
    slots = [slot for chat in chats for slot in await read(bot.identity, start, chat)]
    return sorted(slots, reverse=newest_first)[:_BATCH]


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        # An allow-list never changes, so other people's asks are read once however often a list is.
        self._barred: set[tuple[Person, str]] = set()
        self.watchers: set[Callable[[str], None]] = set()
        """Each is called with the id of every ask that changes, in any process."""

    async def waiting_for(
        self, bot: Bot, person: Person, is_member: IsMember = _nowhere, limit: int = 20
    ) -> list[Waiting]:
        """The open asks that the person may answer in any of the bot's chats, oldest first."""
        memberships: dict[str, bool] = {}

        async def is_known_member(chat: str) -> bool:
            if chat not in memberships:
                memberships[chat] = await is_member(chat)
            return memberships[chat]

        slots = self._paged(bot, partial(self._store.slots.open, bot.identity), start="")
        return (await self._visible(bot, person, is_known_member, slots, limit)).asks

    async def open_in(
        self, bot: Bot, person: Person, chats: Sequence[str], after: str = "", limit: int = 20
    ) -> Listing:
        """The open asks that the person may answer in these chats of a hosted bot, oldest first."""
        batch = partial(_across, self._store.slots.open, bot, chats)
        return await self._visible(bot, person, _nowhere, self._paged(bot, batch, after), limit)

    async def settled_in(
        self, bot: Bot, person: Person, chats: Sequence[str], before: str = "", limit: int = 20
    ) -> Listing:
        """The settled asks that the person could have answered there, newest first."""
        batch = partial(_across, self._store.slots.closed, bot, chats, newest_first=True)
        slots = self._paged(bot, batch, before or "z")
        return await self._visible(bot, person, _nowhere, slots, limit, reach=_HISTORY_REACH)

    async def find(self, bot: Bot, person: Person, ask_id: str) -> Waiting | None:
        for slot in await self._store.slots.of(ask_id) if ask_id.isalnum() else ():
            if slot.bot == bot.identity and (found := await self._view(bot, person, _nowhere, slot)):
                return found
        return None

    @contextmanager
    def watching(self) -> Iterator[asyncio.Event]:
        """An event that is set when any ask changes."""
        changed = asyncio.Event()

        def watcher(ask_id: str) -> None:
            changed.set()

        self.watchers.add(watcher)
        try:
            yield changed
        finally:
            self.watchers.remove(watcher)

    async def _paged(
        self, bot: Bot, batch: Callable[[str], Awaitable[list[Slot]]], start: str
    ) -> AsyncIterator[Slot]:
        while slots := await batch(start):
            start = slots[-1].ask_id
            # A batch may end among the slots of one ask.
            last = [slot for slot in await self._store.slots.of(start) if slot.bot == bot.identity]
            for slot in [slot for slot in slots if slot.ask_id != start] + last:
                yield slot
            await asyncio.sleep(0)  # SQLite's reads never give way

    async def _visible(
        self,
        bot: Bot,
        person: Person,
        is_member: IsMember,
        slots: AsyncIterator[Slot],
        limit: int,
        reach: int | None = None,
    ) -> Listing:
        found: dict[str, Waiting] = {}
        passed, latest = 0, ""
        async for slot in slots:
            if slot.ask_id != latest:
                if passed == reach:
                    return Listing(list(found.values()), latest)
                passed, latest = passed + 1, slot.ask_id
            if latest not in found and (waiting := await self._view(bot, person, is_member, slot)):
                if len(found) == limit:
                    return Listing(list(found.values()), next(reversed(found)))
                found[latest] = waiting
        return Listing(list(found.values()), None)

    async def _view(self, bot: Bot, person: Person, is_member: IsMember, slot: Slot) -> Waiting | None:
        if (person, slot.ask_id) in self._barred:
            return None
        chat = bot.chat(slot.address)
        if chat.owner not in (None, person.id):
            return None
        # An allow-list lets a person answer a card, not read a chat that they are not in.
        if not (chat.owner or bot.hosted or await is_member(slot.chat)):
            return None
        ask = await self._store.asks.get(slot.ask_id)
        if ask is None or not may_answer(ask.request, person):
            if len(self._barred) == _MOST_BARRED:
                self._barred.clear()
            self._barred.add((person, slot.ask_id))
            return None
        links = await self._store.links.of(ask.id)
        cards = (link for link in links if link.kind is Kind.CARD and link.destination == slot.destination)
        holder = ask.state.holder
        card = card_of(ask, alone=holder is not None and holder.id == person.id)
        return Waiting(ask, card, slot.chat, next((link.message for link in cards), None))
