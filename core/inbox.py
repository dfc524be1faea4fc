"""What one person may see of the asks: for lists of open questions, and for history."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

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


@dataclass(frozen=True, slots=True)
class Waiting:
    ask: Ask
    card: Card
    message: Message | None  # None until the card has been posted


async def _nowhere(chat: str) -> bool:
    return False


class Inbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.watchers: set[Callable[[str], None]] = set()
        """Each is called with the id of every ask that changes, in any process."""

    async def waiting_for(
        self, bot: Bot, person: Person, is_member: IsMember = _nowhere, limit: int = 20
    ) -> list[Waiting]:
        """The open asks that the person may answer, oldest first."""
        slots = _paged(lambda after: self._store.slots.open(bot.identity, after), start="")
        return await self._visible(bot, person, is_member, slots, limit)

    async def history(
        self, bot: Bot, person: Person, before: str | None = None, limit: int = 20
    ) -> list[Waiting]:
        """The settled asks that the person could have answered, newest first."""
        slots = _paged(lambda after: self._store.slots.closed(bot.identity, after), start=before or "z")
        return await self._visible(bot, person, _nowhere, slots, limit)

    async def find(self, bot: Bot, person: Person, ask_id: str) -> Waiting | None:
        for slot in await self._store.slots.of(ask_id) if ask_id.isalnum() else ():
            if slot.bot == bot.identity and (found := await self._view(bot, person, _nowhere, slot)):
                return found
        return None

    async def _visible(
        self, bot: Bot, person: Person, is_member: IsMember, slots: AsyncIterator[Slot], limit: int
    ) -> list[Waiting]:
        memberships: dict[str, bool] = {}

        async def is_known_member(chat: str) -> bool:
            if chat not in memberships:
                memberships[chat] = await is_member(chat)
            return memberships[chat]

        found: dict[str, Waiting] = {}
        async for slot in slots:
            if len(found) == limit:
                break
            if waiting := await self._view(bot, person, is_known_member, slot):
                found.setdefault(slot.ask_id, waiting)
        return list(found.values())

    async def _view(self, bot: Bot, person: Person, is_member: IsMember, slot: Slot) -> Waiting | None:
        chat = bot.chat(slot.address)
        if chat.owner not in (None, person.id):
            return None
        # An allow-list lets a person answer a card, not read a chat that they are not in.
        if not (chat.owner or bot.hosted or await is_member(slot.chat)):
            return None
        ask = await self._store.asks.get(slot.ask_id)
        if ask is None or not may_answer(ask.request, person):
            return None
        links = await self._store.links.of(ask.id)
        cards = (link for link in links if link.kind is Kind.CARD and link.destination == slot.destination)
        return Waiting(ask, card_of(ask), next((link.message for link in cards), None))


async def _paged(page: Callable[[str], Awaitable[list[Slot]]], start: str) -> AsyncIterator[Slot]:
    while slots := await page(start):
        for slot in slots:
            yield slot
        start = slots[-1].ask_id
