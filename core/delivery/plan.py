"""Works out which calls would bring one chat up to date with one ask."""

import hashlib
import json
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum, IntEnum, auto
from functools import cached_property, partial
from typing import NamedTuple

from pydantic_core import to_json

from yourcall.bot import Bot, Call, Gone, Permanent
from yourcall.card import Control, Deadline, Line, Note
from yourcall.delivery.card_files import CardFiles, DueFile, SentFiles
from yourcall.delivery.mentions import mentions_of
from yourcall.delivery.retry import Retry
from yourcall.model.chat import Message
from yourcall.model.events import AuditRecord
from yourcall.model.result import Status
from yourcall.model.state import Ask, Draft
from yourcall.store.asks import Asks
from yourcall.store.attachments import Attachments
from yourcall.store.database import Statement
from yourcall.store.deliveries import Deliveries, Delivery
from yourcall.store.messages import MessageKind, MessageRecord, MessageRecords
from yourcall.util.clock import Clock
from yourcall.views.cards import continued_card, reminder_of
from yourcall.views.stacks import item_of, room_in_stack


class Priority(IntEnum):
    """How urgent a call is. The lowest goes first."""

    RESPONSE = 0  # somebody has just acted, and is looking
    QUESTION = 1
    REFRESH = 2  # an outcome or a new deadline
    REMINDER = 3
    CLEANUP = 4


class Work(Enum):
    """What a call posts, where one message could do that for several asks."""

    CARD = auto()
    REMINDER = auto()


class Step(NamedTuple):
    """One call to a platform."""

    call: Call
    priority: Priority
    send: Callable[[], Awaitable[list[Statement]]]  # makes the call, and returns what to store
    work: Work | None = None
    edits: tuple[Message, ...] = ()


def item_digest(ask: Ask, place: int) -> str:
    """Return a digest of what a stack is to show of one ask."""
    item = item_of(ask, place)
    return _digest(item.lines, (control for row in item.rows for control in row), item.deadline)


def _digest(lines: Iterable[Line], controls: Iterable[Control], deadline: Deadline | None) -> str:
    texts = [line.plain for line in lines]
    texts += (control.caption + control.button.pack() for control in controls)
    when = deadline and (deadline.at, deadline.before, deadline.after)
    return hashlib.blake2b(to_json((texts, when)), digest_size=12).hexdigest()


class Plan:
    """The `steps` that would make one delivery's messages show its ask as it is now.

    No button may approve what cannot be read yet. So while a file is due, a plan shows the card without
    buttons and sends that one file, and the next plan goes on from there.
    """

    def __init__(
        self,
        bot: Bot,
        clock: Clock,
        attachments: Attachments,
        ask: Ask,
        delivery: Delivery,
        records: list[MessageRecord],
        after: Message | None,
        retry: Retry,
        update_stack: Callable[["Plan", MessageRecord], Awaitable[list[Statement]]],
        *,
        as_files: bool,
    ) -> None:
        """`after` is the card that this one follows up. Without `as_files`, files go as pages."""
        self.ask = ask
        self.delivery = delivery
        self.as_files = as_files
        self.is_outdated = False  # a step has been made that calls for a new plan
        self.silent = False  # its next post is to notify nobody
        self.also_served: list[str] = []  # the asks whose plans its calls have outdated
        self._update_stack = update_stack
        self._bot = bot
        self._clock = clock
        self._attachments = attachments
        self._after = after
        self.retry = retry
        self.chat = replace(bot.chat(delivery.address), id=delivery.chat)
        self._reply = _latest_reply(delivery, records) if bot.editable else None
        records = [
            record
            for record in records
            if (record.bot, record.destination) == (delivery.bot, delivery.destination)
        ]
        self._copies = [record for record in records if record.is_card]
        self._stacks = [record for record in records if record.kind is MessageKind.STACKED]
        self._offers = [record for record in records if record.kind is MessageKind.OFFER]
        self.ever_shown = any(record.was_card for record in records)
        self._files = files = CardFiles(bot, ask, delivery, as_files=as_files, shrink=retry.shrink)
        self._has_failed = delivery.destination in ask.state.failures
        is_incomplete = bool(files.due) or files.blocks_approval
        self.withholds_buttons = is_incomplete and ask.is_open
        if self.withholds_buttons:
            self.card = files.without_buttons("not_sent" if self._has_failed else "sending")
        elif is_incomplete and ask.state.status is Status.UNDELIVERED:
            self.card = files.without_buttons("not_sent")
        else:
            self.card = files.card
        if mentions := mentions_of(ask, bot, self.chat):
            self.card = replace(self.card, mentions=mentions)
        self._kind = MessageKind.WAITING if self.withholds_buttons else MessageKind.CARD
        self._shows = _digest(self.card.lines, self.card.controls, self.card.deadline)
        self._left_above = self._cards_to_leave()
        self._copies = [copy for copy in self._copies if copy not in self._left_above]
        self.steps = [*self._steps(), *self._stack_edits(), *self._withdrawals()]

    @cached_property
    def room_in_stack(self) -> int | None:
        """The most text that the ask would add to a stack, or None if it cannot join one."""
        if self._bot.max_stack == 1 or self.withholds_buttons or self._after or self.retry.shrink > 1:
            return None
        return room_in_stack(self.ask, self.card, self._bot.measure)

    @property
    def is_one_of_several(self) -> bool:
        """Whether the ask came with others, however much room its chat has."""
        return self.ask.request.together or bool(self._stacks)

    @property
    def owes_notice(self) -> bool:
        """Whether the ask is a notice that has yet to be marked as delivered to this destination."""
        return self.ask.request.notice and self.ask.is_open and not self._has_failed

    @property
    def message(self) -> Message | None:
        """The message that a note about the ask replies to."""
        return next((record.message for record in (*self._copies, *self._stacks)), self._after)

    def _cards_to_leave(self) -> list[MessageRecord]:
        """Return the cards above a typed reply, if the ask goes on below it. An edit up there goes unseen."""
        state = self.ask.state
        is_due_below = state.after_text and (self.ask.is_open or state.status is Status.ANSWERED)
        if self._reply is None or not (self.ask.is_open or is_due_below):
            return []
        above = [copy for copy in self._copies if copy.message.position < self._reply.position]
        has_moved = len(above) < len(self._copies)
        is_outdated = any(copy.shows != self._shows for copy in above)
        return above if has_moved or (is_due_below and is_outdated) else []

    def _steps(self) -> Iterator[Step]:
        ask, delivery = self.ask, self.delivery
        is_shown = bool(self._copies or (self._stacks and ask.is_untouched))
        if not is_shown and (not (ask.is_open or self._left_above) or self._has_failed):
            return
        is_watched = ask.is_open and (ask.state.holder or ask.state.draft != Draft())
        edit = Priority.RESPONSE if is_watched else Priority.REFRESH
        is_answerable = any(copy.kind is MessageKind.CARD for copy in self._copies)
        priority = edit if is_answerable or not ask.is_open else min(edit, Priority.QUESTION)
        if self.withholds_buttons:
            yield from self._steps_before_buttons(priority)
            return
        if self._copies or not is_shown:
            yield from self._showing(priority)
        if is_shown and ask.is_open and delivery.reminders < ask.state.reminders:
            yield Step(Call.POST, Priority.REMINDER, self._remind, Work.REMINDER)
            # Only an edit shows whether the card that it points at has been deleted.
            for copy in self._copies if self._bot.editable else ():
                yield _edit(copy, Priority.CLEANUP, self._update)
            if not self._copies:
                yield _edit(self._stacks[0], Priority.CLEANUP, partial(self._update_stack, self))

    def _showing(self, priority: Priority) -> Iterator[Step]:
        if not self._copies and (self._stacks or self._left_above):
            yield Step(Call.POST, Priority.RESPONSE, self._continue)
        elif not self._copies:
            yield Step(Call.POST, Priority.QUESTION, self._post, Work.CARD)
        for copy in self._copies:
            if copy.shows != self._shows:
                yield _edit(copy, priority, self._update)

    def _steps_before_buttons(self, priority: Priority) -> Iterator[Step]:
        files = self._files
        if self._has_failed:
            yield from self._showing(priority)
        elif files.blocks_approval:
            yield Step(Call.POST, priority, self._refuse)
        elif self.as_files:
            yield from self._showing(priority)
            if self._copies:
                yield Step(Call.UPLOAD, priority, partial(self._send_file, files.due[0]))
        else:
            # Where an edit is a new message, the card is sent once, after its pages.
            yield from self._showing(priority) if self._bot.editable else ()
            if self._copies or not self._bot.editable:
                yield Step(Call.POST, priority, partial(self._begin_pages, files.due[0], priority))

    def _stack_edits(self) -> Iterator[Step]:
        for record in self._stacks:
            if record.shows != item_digest(self.ask, record.place):
                yield _edit(record, Priority.REFRESH, partial(self._update_stack, self))

    def _withdrawals(self) -> Iterator[Step]:
        for copy in self._left_above:
            yield _edit(copy, Priority.REFRESH, self._leave)
        for offer in () if self.ask.is_open else self._offers:
            yield _edit(offer, Priority.CLEANUP, self._withdraw)

    def _put(self, message: Message, kind: MessageKind, shows: str = "", place: int = 0) -> Statement:
        bot, destination = self.delivery.bot, self.delivery.destination
        return MessageRecords.put(MessageRecord(bot, message, self.ask.id, destination, kind, shows, place))

    # The card

    async def _post(self) -> list[Statement]:
        card = replace(self.card, silent=True, mentions=()) if self.silent else self.card
        message = await self._bot.post(self.chat, self.retry.formatted(card), self._after)
        shown = self._put(message, self._kind, self._shows)
        if self.withholds_buttons:
            self.is_outdated = True
            return [shown, Deliveries.set(self.delivery, chat=message.chat)]
        return [shown, *self._delivered(message)]

    def stacked(self, message: Message, place: int) -> list[Statement]:
        """Return what to store once a stack shows the ask."""
        shown = self._put(message, MessageKind.STACKED, item_digest(self.ask, place), place)
        return [shown, *self._delivered(message)]

    async def _continue(self) -> list[Statement]:
        """Post the card of an ask that the person has already seen, where they are looking now."""
        chat = (
            replace(self.chat, thread=self._reply.thread) if self._reply and self._left_above else self.chat
        )
        card = replace(self.card, silent=True, mentions=())
        message = await self._bot.post(chat, self.retry.formatted(card), None)
        self.is_outdated = True
        return [self._put(message, self._kind, self._shows)]

    async def _leave(self, copy: MessageRecord) -> list[Statement]:
        with suppress(Gone):
            await self._bot.update(copy.message, self.retry.formatted(continued_card(self.ask)))
        return [self._retire(copy)]

    async def _update(self, copy: MessageRecord) -> list[Statement]:
        try:
            successor = await self._bot.update(copy.message, self.retry.formatted(self.card))
        except Gone:
            return self._lose(copy)
        statements = [self._retire(copy)] if successor else []
        message = successor or copy.message
        statements.append(self._put(message, self._kind, self._shows))
        if copy.kind is MessageKind.WAITING and self.ask.is_open and not self.withholds_buttons:
            statements += self._delivered(message)
        return statements

    def _delivered(self, message: Message) -> list[Statement]:
        delivered = AuditRecord("delivered", data={"to": self.delivery.destination, "message": message.id})
        progress: dict[str, object] = {"reminders": self.ask.state.reminders, "trouble": None}
        if self._files.left_out:
            progress["enclosed"] = json.dumps(self._files.sent)
        return [
            Deliveries.set(self.delivery, chat=message.chat, **progress),
            Asks.audit(self.ask, self._clock.now(), delivered),
        ]

    def _retire(self, copy: MessageRecord) -> Statement:
        # A card that had no buttons must not count as having been shown.
        return self._put(copy.message, MessageKind.RETIRED if copy.was_card else MessageKind.NOTE)

    def _lose(self, copy: MessageRecord) -> list[Statement]:
        """Forget a deleted card, and what was sent with it: the next card needs its own."""
        self.is_outdated = True
        self.steps.clear()
        return [self._retire(copy), self._record_sent({})]

    # Files

    async def _refuse(self) -> list[Statement]:
        names = ", ".join(self._files.left_out)
        fix = "send the ask to a chat that takes files, or to the web inbox"
        raise Permanent(f"this chat cannot show {names}, which is to be approved", fix=fix)

    async def _send_file(self, due: DueFile) -> list[Statement]:
        file, card = await self._files.file(due, self._attachments), self._copies[0]
        try:
            messages = await self._bot.send_files(self.chat, [file], card.message)
        except Gone:
            return self._lose(card)
        return [*(self._put(message, MessageKind.NOTE) for message in messages), self._finish(due)]

    async def _begin_pages(self, due: DueFile, priority: Priority) -> list[Statement]:
        pages = await self._files.pages(due, self._attachments)
        # A restart goes on from the last page that was sent, if the text is divided as it was.
        digest = hashlib.blake2b(repr(pages).encode(), digest_size=12).hexdigest()

        async def send(number: int) -> list[Statement]:
            statements = await self._notify(pages[number - 1]) if pages else []
            if number >= len(pages):
                return [*statements, self._finish(due)]
            self.steps.append(Step(Call.POST, priority, partial(send, number + 1)))
            return [*statements, Deliveries.set(self.delivery, pages=digest, pages_sent=number)]

        return await send(self.delivery.pages_sent + 1 if self.delivery.pages == digest else 1)

    def _finish(self, due: DueFile) -> Statement:
        self.is_outdated = True
        return self._record_sent(due.holds | self._files.sent)

    def _record_sent(self, sent: SentFiles) -> Statement:
        return Deliveries.set(self.delivery, enclosed=json.dumps(sent), pages="")

    # Notes

    def reminded(self) -> Statement:
        """Return what to store once the chat has had the ask's reminder."""
        return Deliveries.set(self.delivery, reminders=self.ask.state.reminders)

    async def _remind(self) -> list[Statement]:
        mentions = () if self.silent else self.card.mentions
        note = replace(reminder_of(self.ask), silent=self.silent, mentions=mentions)
        return [*await self._notify(note), self.reminded()]

    async def _notify(self, note: Note) -> list[Statement]:
        message = await self._bot.notify(self.chat, self.retry.formatted(note), self.message)
        kind = MessageKind.OFFER if note.controls and self._bot.editable else MessageKind.NOTE
        return [self._put(message, kind)] if message else []

    async def _withdraw(self, offer: MessageRecord) -> list[Statement]:
        reminder = replace(self.card, lines=reminder_of(self.ask).lines, actions=(), deadline=None)
        with suppress(Gone):
            await self._bot.update(offer.message, self.retry.formatted(reminder))
        return [self._put(offer.message, MessageKind.NOTE)]


def _edit(
    record: MessageRecord, priority: Priority, send: Callable[[MessageRecord], Awaitable[list[Statement]]]
) -> Step:
    return Step(Call.UPDATE, priority, partial(send, record), edits=(record.message,))


def _latest_reply(delivery: Delivery, records: Iterable[MessageRecord]) -> Message | None:
    here = (delivery.bot, delivery.chat, MessageKind.REPLY)
    replies = (record.message for record in records if (record.bot, record.message.chat, record.kind) == here)
    return max(replies, key=lambda message: message.position, default=None)
