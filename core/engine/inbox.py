"""Lists the asks that one person may see: those that wait for them, and their history."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic_core import to_json

from yourcall.bot import Bot
from yourcall.delivery.large_actions import prepare_card
from yourcall.desk import History, HistoryFilter, InboxItem, IsMember, Queue, SettledRow, Waiting, WaitingRow
from yourcall.engine.rosters import GroupReader
from yourcall.model.audience import is_awaited, may_answer
from yourcall.model.chat import Message, Person, address_of
from yourcall.model.events import Transition
from yourcall.model.record import Record
from yourcall.model.state import Ask
from yourcall.store.columns import split_names
from yourcall.store.inboxes import OpenDelivery, Reader
from yourcall.store.messages import MessageKind
from yourcall.store.store import Store
from yourcall.util.masking import mask_json
from yourcall.views.answers import outcome_text
from yourcall.views.cards import card_of, deadline_of
from yourcall.views.headings import summary_of
from yourcall.views.records import record_of

_PAGE_SIZE = 20
_LATEST = 5
_MAX_LISTED_BYTES = 50_000
_ANSWERABLE = (MessageKind.CARD, MessageKind.STACKED)


async def _in_no_chat(chat: str) -> bool:
    return False


class _Viewer:
    """Decides what one person may see of one bot. It asks the platform about each chat and group once."""

    def __init__(self, bot: Bot, person: Person, is_member: IsMember) -> None:
        self._bot = bot
        self._person = person
        self._is_member = is_member
        self._memberships: dict[str, bool] = {}
        self._groups = GroupReader()

    async def can_open(self, destination: str, chat: str) -> bool:
        """An allow-list lets a person answer a card, not read a chat that they are not in."""
        owner = self._bot.chat(address_of(destination)).owner
        if owner or self._bot.hosted:
            return owner in (None, self._person.id)
        if chat not in self._memberships:
            self._memberships[chat] = await self._is_member(chat)
        return self._memberships[chat]

    async def may_answer(self, ask: Ask) -> bool:
        request, person = ask.request, self._person
        return may_answer(request, person) or may_answer(
            request, person, await self._groups.roster(request.named, [self._bot])
        )


class Inbox:
    """Implements `yourcall.desk.Inbox`, where its methods are documented."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.watchers: set[asyncio.Event] = set()

    def on_change(self, transition: Transition) -> None:
        """Wake everybody who is watching."""
        for changed in self.watchers:
            changed.set()

    async def waiting_for(
        self, bot: Bot, person: Person, is_member: IsMember = _in_no_chat, limit: int = _PAGE_SIZE
    ) -> Waiting:
        await self._store.listings.fill_in()
        viewer = _Viewer(bot, person, is_member)
        waiting: dict[str, OpenDelivery] = {}
        verdicts: dict[object, bool] = {}
        for delivery in await self._store.inboxes.open_deliveries(bot.identity):
            if (key := _visibility_key(delivery, person)) not in verdicts:
                verdicts[key] = await self._awaits(viewer, person, delivery)
            if verdicts[key]:
                waiting.setdefault(delivery.ask_id, delivery)
        rows = []
        for delivery in list(waiting.values())[:limit]:
            if (ask := await self._store.asks.get(delivery.ask_id)) and await viewer.may_answer(ask):
                message = await self._card(ask, delivery.destination)
                rows.append(WaitingRow(ask.id, summary_of(ask), deadline_of(ask), message))
        return Waiting(rows, len(waiting))

    async def count_in(self, person: Person, chats: Sequence[str]) -> int:
        return await self._store.inboxes.count(await self._reader(person, chats))

    async def open_in(self, person: Person, chats: Sequence[str], after: str, agent: str) -> Queue:
        inboxes, reader = self._store.inboxes, await self._reader(person, chats)
        counts = await inboxes.count_by_agent(reader)
        if not counts or (agent and agent not in counts):
            return Queue([], None, True, [], counts)
        rows, following = await inboxes.soonest(reader, agent, after, _PAGE_SIZE)
        is_first = not (after and rows)
        if after and not rows:
            rows, following = await inboxes.soonest(reader, agent, "", _PAGE_SIZE)
        return Queue(rows, following, is_first, await inboxes.latest(reader, agent, _LATEST), counts)

    async def settled_in(
        self, person: Person, chats: Sequence[str], wanted: HistoryFilter, before: str
    ) -> History:
        inboxes, reader = self._store.inboxes, await self._reader(person, chats)
        ids, following = await inboxes.settled(reader, wanted, before, _PAGE_SIZE)
        agents = set(await inboxes.recent_agents(reader))
        shown: dict[str, InboxItem | SettledRow] = {}
        async for batch in self._store.asks.in_batches(ids):
            for ask in batch:
                if may_answer(ask.request, person):
                    agents.add(mask_json(ask.request.agent) or ask.owner)
                    shown[ask.id] = await _settled(ask, person, chats[0])
        return History([shown[id] for id in ids if id in shown], following, agents)

    async def find(
        self, bot: Bot, person: Person, ask_id: str, is_member: IsMember = _in_no_chat
    ) -> InboxItem | None:
        viewer = _Viewer(bot, person, is_member)
        for delivery in await self._store.deliveries.of(ask_id) if ask_id.isalnum() else ():
            if delivery.bot == bot.identity and await viewer.can_open(delivery.destination, delivery.chat):
                ask = await self._store.asks.get(ask_id)
                if ask and await viewer.may_answer(ask):
                    return await _item(
                        ask, person, delivery.chat, await self._card(ask, delivery.destination)
                    )
        return None

    async def record(self, item: InboxItem) -> Record:
        return await asyncio.to_thread(record_of, item.ask, await self._store.asks.trail(item.ask.id))

    @contextmanager
    def watching(self) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()
        self.watchers.add(changed)
        try:
            yield changed
        finally:
            self.watchers.remove(changed)

    async def _reader(self, person: Person, chats: Sequence[str]) -> Reader:
        await self._store.listings.fill_in()
        return Reader(person.id, chats)

    async def _awaits(self, viewer: _Viewer, person: Person, delivery: OpenDelivery) -> bool:
        if not await viewer.can_open(delivery.destination, delivery.chat):
            return False
        ask = await self._store.asks.get(delivery.ask_id)
        return ask is not None and is_awaited(ask, person.id) and await viewer.may_answer(ask)

    async def _card(self, ask: Ask, destination: str) -> Message | None:
        records = await self._store.messages.of(ask.id)
        cards = (one for one in records if one.kind in _ANSWERABLE and one.destination == destination)
        return next((record.message for record in cards), None)


def _visibility_key(delivery: OpenDelivery, person: Person) -> object:
    """Deliveries with one key all wait for the person, or none does, so only one of their asks is read."""
    if person.id in (*split_names(delivery.requester), *split_names(delivery.voted)):
        return delivery
    return delivery.destination, delivery.chat, delivery.owner, delivery.allowed


async def _item(ask: Ask, person: Person, chat: str, message: Message | None) -> InboxItem:
    await prepare_card(ask)
    holder = ask.state.holder
    return InboxItem(ask, card_of(ask, alone=holder is not None and holder.id == person.id), chat, message)


async def _settled(ask: Ask, person: Person, chat: str) -> InboxItem | SettledRow:
    if len(to_json((ask.request, ask.state))) <= _MAX_LISTED_BYTES:
        return await _item(ask, person, chat, None)
    return SettledRow(ask.id, summary_of(ask), outcome_text(ask), ask.state.changed_at)
