"""Keeps typed text that is no answer yet, because it awaits its writer's tap or its remaining parts."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from yourcall.bot import Bot, Reply
from yourcall.model.buttons import Button
from yourcall.model.chat import Person
from yourcall.model.questions import MAX_TEXT_CHARS
from yourcall.store.database import Statement
from yourcall.store.held_texts import HeldTextRecords
from yourcall.util.text import well_formed, width

# How long after one part, by the platform's clock, the next may come. The wait is shorter once the beginning
# is handled, since the person may by then be answering another question.
_MAX_GAP_S = 60
_MAX_GAP_AFTER_HANDLING_S = 10
_NEARLY_FULL_SHARE = 0.8
_PASTE = "paste"


@dataclass(frozen=True, slots=True)
class HeldText:
    """A person's text, and the question or prompt that it was written for."""

    person: Person
    text: str
    ask_id: str
    step: int
    prompt: Button | None = None

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        """Rebuild a held text from what `to_fields` returned."""
        prompt = fields["prompt"] and Button.unpack(fields["prompt"])
        return cls(**{**fields, "person": Person(**fields["person"]), "prompt": prompt})

    def to_fields(self) -> dict[str, Any]:
        """Return the fields as values that JSON can hold."""
        return {**asdict(self), "prompt": self.prompt and self.prompt.pack()}


@dataclass(frozen=True, slots=True)
class Paste:
    """A long text that a person's app may be sending in several messages."""

    held: HeldText | None  # None if its beginning is handled, so that the rest has nothing to join
    to: str | None  # what its first part replied to
    sent_at: float  # of its latest part
    separator: str  # what the app most likely dropped after its latest part
    parts: int = 1

    @classmethod
    def starting_with(cls, bot: Bot, reply: Reply, held: HeldText | None) -> Self:
        """Make a paste whose first part is this reply."""
        return cls(held, reply.to, reply.sent_at, _separator_after(bot, reply.text))

    def joined(self, bot: Bot, reply: Reply) -> Self:
        """Add a reply as the next part. The text stops just over the limit, so that it is refused."""
        held = self.held and replace(
            self.held, text=(self.held.text + self.separator + well_formed(reply.text))[: MAX_TEXT_CHARS + 1]
        )
        return replace(
            self,
            held=held,
            sent_at=reply.sent_at,
            separator=_separator_after(bot, reply.text),
            parts=self.parts + 1,
        )

    def is_continued_by(self, reply: Reply) -> bool:
        """Whether a reply is the next part: it follows at once, and replies to nothing else."""
        gap = _MAX_GAP_S if self.held else _MAX_GAP_AFTER_HANDLING_S
        return reply.to in (None, self.to) and abs(reply.sent_at - self.sent_at) <= gap


def may_be_cut(bot: Bot, text: str) -> bool:
    """Whether more may follow. Telegram Desktop cuts at the best break anywhere past half the limit."""
    return bot.splits_at is not None and width(text) > bot.splits_at // 2


def is_likely_cut(bot: Bot, text: str) -> bool:
    """Whether a message is so near the limit that it is more likely a part than the whole."""
    return bot.splits_at is not None and width(text) > bot.splits_at * _NEARLY_FULL_SHARE


def _separator_after(bot: Bot, part: str) -> str:
    """A part of full length was cut anywhere, and a shorter one at a line break or else at a space."""
    if width(part) >= (bot.splits_at or 0):
        return ""
    return "\n" if "\n" in part else " "


class HeldTexts:
    """Reads and writes a person's pastes, the texts behind their Send buttons, and the notices they had."""

    def __init__(self, records: HeldTextRecords) -> None:
        self._records = records

    async def paste(self, bot: Bot, reply: Reply) -> Paste | None:
        """Return the unfinished paste that the reply's writer has in its chat."""
        pastes = await self._records.by_chat(bot.identity, reply.person.id, _PASTE)
        if reply.message.chat not in pastes:
            return None
        fields = json.loads(pastes[reply.message.chat])
        return Paste(**{**fields, "held": fields["held"] and HeldText.from_fields(fields["held"])})

    def keep_paste(self, bot: Bot, chat: str, person: Person, paste: Paste | None) -> Statement:
        """Replace a person's paste in a chat; None ends it."""
        if paste is None:
            return self._records.delete(bot.identity, person.id, _PASTE, chat)
        held = paste.held
        content = json.dumps({**asdict(paste), "held": held and held.to_fields()})
        return self._records.put(bot.identity, person.id, _PASTE, chat, held.ask_id if held else "", content)

    async def offered(self, bot: Bot, person: Person, button: Button) -> tuple[str, HeldText] | None:
        """Return the chat and the text that a Send button stands for, if it is this person's."""
        for chat, content in (await self._records.by_chat(bot.identity, person.id, button.pack())).items():
            return chat, HeldText.from_fields(json.loads(content))
        return None

    def keep_offer(self, bot: Bot, chat: str, held: HeldText, button: Button) -> Statement:
        """Store the text that a Send button stands for."""
        content = json.dumps(held.to_fields())
        return self._records.put(bot.identity, held.person.id, button.pack(), chat, held.ask_id, content)

    async def mark_told(self, bot: Bot, chat: str, held: HeldText, notice: str) -> Statement | None:
        """Record that a text's writer gets a notice at its question. Return None if they have had it."""
        key = (bot.identity, held.person.id, f"{held.ask_id} {held.step} {notice}")
        told = chat in await self._records.by_chat(*key)
        return None if told else self._records.put(*key, chat, held.ask_id, "")
