"""What must reach a chat before a card's buttons do: the text that the card had to cut, and attachments."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pydantic_core import from_json

from yourcall.bot import Bot
from yourcall.card import Card, File, Line, Note, Role
from yourcall.errors import NotFound
from yourcall.model.attachments import TEXT, Attachment
from yourcall.model.buttons import Button
from yourcall.model.state import Ask
from yourcall.store.attachments import Attachments
from yourcall.store.deliveries import Delivery
from yourcall.store.messages import MessageKind, MessageRecord
from yourcall.store.store import Store
from yourcall.util.text import one_line, sanitize
from yourcall.util.translations import translate
from yourcall.views.cards import card_of
from yourcall.views.excerpts import MAX_ROWS, Excerpt, Part, fits
from yourcall.views.pages import file_name, file_of, pages_of, whole_text

_MAX_PAGED_BYTES = 64 * 1024  # about twenty pages
_NOTICE_ROOM = 100  # for the line that stands in for the buttons

SentFiles = dict[str, str | None]
"""By a part's key or an attachment's position: its file's name, "" for pages, or None if it was left out."""


class DueFile(NamedTuple):
    """A file that has yet to be sent. A chat that takes no files gets it as pages."""

    title: str
    holds: SentFiles
    load: Callable[[Attachments], Awaitable[File | str]]  # a file as it is, or a text that is safe to show


class CardFiles:
    """An ask's `card` as one chat shows it, and the files that are still `due` there."""

    def __init__(self, bot: Bot, ask: Ask, delivery: Delivery, *, as_files: bool, shrink: int = 1) -> None:
        """Without `as_files`, text goes as pages. `shrink` divides the bot's capacity."""
        self._as_files = as_files
        self._bot = bot
        self._ask = ask
        self._may_send = ask.is_open and delivery.destination not in ask.state.failures
        self._capacity = bot.capacity and bot.capacity // shrink
        self.sent: SentFiles = from_json(delivery.enclosed)
        # The web inbox and the console read attachments from the store when somebody looks.
        self._attachments = () if bot.hosted or bot.local else ask.request.attachments
        self.due = list(self._due_attachments())
        self.left_out = [
            file.name for key, file in enumerate(self._attachments) if self.sent.get(str(key), "") is None
        ]
        alone = bot.chat(delivery.address).owner is not None and len(ask.request.stages) == 1
        self.card = card_of(ask, alone=alone)
        if self._attachments:
            self.card = replace(self.card, lines=(*self.card.lines, *self._attachment_lines()))
        if self._capacity:
            self._fit(self._capacity)

    @property
    def blocks_approval(self) -> bool:
        """Whether an attachment that the chat cannot show may be the very thing to be approved."""
        # An action is all that its approval lets run, and is always shown.
        return bool(self.left_out) and any(
            question.is_approval and not question.action for question in self._ask.request.questions
        )

    def without_buttons(self, notice: str) -> Card:
        """Return the card with one of the entries of files.toml in place of its buttons."""
        lines = (*self.card.lines, Line(Role.STATUS, self._text(notice)))
        return replace(self.card, lines=lines, choices=(), actions=(), exits=(), deadline=None)

    async def file(self, due: DueFile, attachments: Attachments) -> File:
        """Load a file as it is."""
        content = await due.load(attachments)
        return content if isinstance(content, File) else file_of(due.title, content)

    async def pages(self, due: DueFile, attachments: Attachments) -> list[Note]:
        """Load a file as pages."""
        content = await due.load(attachments)
        if isinstance(content, File):
            content = sanitize(content.content.decode("utf-8-sig", "replace"))
        capacity = self._capacity or 2 * _MAX_PAGED_BYTES
        return pages_of(content, due.title, self._ask.locale, capacity, self._bot.measure)

    def _due_attachments(self) -> Iterator[DueFile]:
        for position, file in enumerate(self._attachments):
            key = str(position)
            if key in self.sent or not file.size:
                continue
            if self._as_files or _can_be_paged(file):
                holds: SentFiles = {key: file.name if self._as_files else ""}
                yield DueFile(file.name, holds, partial(_load_attachment, self._ask.id, position))
            else:
                self.sent[key] = None

    def _attachment_lines(self) -> Iterator[Line]:
        here = [
            file.name
            for key, file in enumerate(self._attachments)
            if self.sent.get(str(key), "" if self._may_send else None) is not None
        ]
        if here:
            yield Line(Role.HINT, self._placed(f"📎 {_listed(here)}"))
        if self.left_out:
            yield Line(Role.STATUS, self._text("not_shown", names=_listed(self.left_out)))

    def _fit(self, capacity: int) -> None:
        bot = self._bot
        room = capacity - _NOTICE_ROOM
        # Pages are no easier to read than a tall card, so rows count only where there are files.
        max_rows = MAX_ROWS if bot.sends_files else None
        if fits(self.card, room if self._attachments else capacity, bot.measure, max_rows):
            return
        excerpt = Excerpt(self.card, room, bot.measure)
        places = self.sent
        if unread := [part for part in excerpt.cut if part.key not in self.sent]:
            parts = [part for part in excerpt.parts if part in unread or part not in excerpt.cut]
            self.due.insert(0, due := self._whole_text_file(parts, max(unread, key=lambda part: part.length)))
            if self._may_send:
                places = places | due.holds
        self.card = excerpt.card(partial(self._pointer, places))

    def _whole_text_file(self, parts: list[Part], longest: Part) -> DueFile:
        async def load(_: Attachments) -> str:
            return whole_text(parts)

        taken = {*filter(None, self.sent.values()), *(file.name for file in self._attachments)}
        # Rendered as Markdown, a text that is to be approved would lose `<T>` and `__init__`.
        literal = any(question.is_approval for question in self._ask.request.questions)
        name = file_name(longest, taken, literal=literal) if self._as_files else ""
        return DueFile(name or self.card.summary, {part.key: name for part in parts}, load)

    def _pointer(self, places: SentFiles, part: Part, gap: str) -> str:
        if (name := places.get(part.key)) is None:
            return gap
        return self._placed(self._text("in_file" if name else "in_pages", gap=gap, name=name))

    def _placed(self, text: str) -> str:
        return self._text("in_thread", text=text) if self._bot.threaded else text

    def _text(self, entry: str, **blanks: object) -> str:
        return translate(f"files.{entry}", self._ask.locale, **blanks)


async def is_premature(
    store: Store, bot: Bot, record: MessageRecord, button: Button, *, typed: bool = False
) -> bool:
    """Whether a button would approve what has not reached the chat of `record` in full.

    A command can be `typed` at any time. A tap needs checking only on a card that should have no buttons.
    """
    is_waiting = record.kind is MessageKind.WAITING
    if not (button.verb.agrees and (typed or is_waiting)):
        return False
    ask = await store.asks.get(record.ask_id)
    delivery = await store.deliveries.get(record.ask_id, record.destination, record.bot)
    if not (ask and ask.is_open and delivery):
        return False
    # A delivery that has caught up, and has not failed, has sent all there is.
    if not (is_waiting or delivery.dirty or delivery.destination in ask.state.failures):
        return False
    files = CardFiles(bot, ask, delivery, as_files=bot.sends_files)
    return bool(files.due) or files.blocks_approval or (is_waiting and not files.sent)


def _listed(names: list[str]) -> str:
    return ", ".join(one_line(name, 60) for name in names)


def _can_be_paged(file: Attachment) -> bool:
    return file.media_type == TEXT and file.size <= _MAX_PAGED_BYTES


async def _load_attachment(ask_id: str, position: int, attachments: Attachments) -> File:
    if file := await attachments.file(ask_id, position):
        return file
    raise NotFound.of(ask_id)
