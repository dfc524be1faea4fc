"""Which ask each message on a platform belongs to."""

from enum import StrEnum
from typing import NamedTuple

from yourcall.model.chat import Message
from yourcall.store.database import Database, Row, Statement


class MessageKind(StrEnum):
    """What a message is to its ask."""

    CARD = "card"
    WAITING = "waiting"  # a card that gets its buttons once its files have been sent
    STACKED = "stacked"  # a stack, which has a record for each of its asks
    RETIRED = "retired"  # a card that has been deleted or replaced
    NOTE = "note"  # a reminder, a file, a page or a prompt
    OFFER = "offer"  # a reminder whose button is to be taken off when the ask settles
    REPLY = "reply"  # a person's, kept so that it counts once


class MessageRecord(NamedTuple):
    """A message on a platform, and the ask and destination that it belongs to."""

    bot: str
    message: Message
    ask_id: str
    destination: str
    kind: MessageKind
    shows: str = ""  # for a card or a reply, a digest of what it shows; for a prompt, its packed button
    place: int = 0  # in a stack, counted from 1

    @property
    def is_card(self) -> bool:
        """Whether it is kept up to date with its ask."""
        return self.kind in (MessageKind.CARD, MessageKind.WAITING)

    @property
    def was_card(self) -> bool:
        """Whether it has given people the chance to answer."""
        return self.kind in (MessageKind.CARD, MessageKind.STACKED, MessageKind.RETIRED)


RECORD_COLUMNS = """links.bot, links.chat, message, thread, position, links.ask_id, links.destination,
    kind, shows, place"""
_INSERT = "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (bot, chat, message, place) DO"
# Where this is used, `|| ''` keeps SQLite from going through a chat's whole history by the primary key.
_OPEN_CARDS = """links.ask_id = slots.ask_id AND links.bot = slots.bot
    AND kind IN ('card', 'waiting', 'stacked') AND phase = 'open'"""


class MessageRecords:
    """The `links` table, which has a row for each `MessageRecord`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, bot: str, chat: str, message_id: str) -> MessageRecord | None:
        """Return the record of one message, or None. For a stack it is that of the first ask."""
        return next(iter(await self.all(bot, chat, message_id)), None)

    async def all(self, bot: str, chat: str, message_id: str) -> list[MessageRecord]:
        """Return the records of one message. Only a stack has several."""
        source = "links WHERE bot = ? AND chat = ? AND message = ? ORDER BY place"
        return await self._from(source, bot, chat, message_id)

    async def of(self, ask_id: str) -> list[MessageRecord]:
        """Return the records of all of an ask's messages."""
        return await self._from("links WHERE ask_id = ?", ask_id)

    async def open_cards(self, bot: str, chat: str) -> list[MessageRecord]:
        """Return enough of a chat's open cards to tell whether they are all of one ask."""
        source = f"""slots CROSS JOIN links WHERE slots.bot = ? AND slots.chat = ? AND {_OPEN_CARDS}
            AND links.chat || '' = slots.chat LIMIT 50"""
        return await self._from(source, bot, chat)

    async def open_cards_in_thread(self, bot: str, chat: str, thread: str) -> list[MessageRecord]:
        """Return the open cards in one thread of a chat."""
        source = f"""links CROSS JOIN slots WHERE links.bot || '' = ? AND links.chat = ? AND thread = ?
            AND {_OPEN_CARDS}"""
        return await self._from(source, bot, chat, thread)

    @staticmethod
    def add(record: MessageRecord) -> Statement:
        """Record a message, unless it is already known."""
        return Statement(f"{_INSERT} NOTHING", _row(record))

    @staticmethod
    def put(record: MessageRecord) -> Statement:
        """Record a message, or update its record."""
        changes = "ask_id = excluded.ask_id, kind = excluded.kind, shows = excluded.shows"
        return Statement(f"{_INSERT} UPDATE SET {changes}", _row(record))

    @staticmethod
    def retire_chat(bot: str, chat: str) -> Statement:
        """Mark every card in a chat as gone."""
        sql = """UPDATE links SET kind = CASE kind WHEN 'waiting' THEN 'note' ELSE 'retired' END, shows = ''
            WHERE bot = ? AND chat = ? AND kind IN ('card', 'waiting', 'stacked')"""
        return Statement(sql, (bot, chat))

    async def _from(self, source: str, *params: object) -> list[MessageRecord]:
        return list(
            map(read_record, await self._database.read(f"SELECT {RECORD_COLUMNS} FROM {source}", *params))
        )


def _row(record: MessageRecord) -> Row:
    message = record.message
    where = (message.chat, message.id, message.thread, float(message.position))
    return (
        record.bot,
        *where,
        record.ask_id,
        record.destination,
        record.kind.value,
        record.shows,
        record.place,
    )


def read_record(row: Row) -> MessageRecord:
    """Return the record that a row of `RECORD_COLUMNS` holds."""
    return MessageRecord(row[0], Message(*row[1:5]), row[5], row[6], MessageKind(row[7]), *row[8:])
