"""The places where asks are to be shown, and how far each lags behind."""

from enum import StrEnum
from typing import NamedTuple

from yourcall.model.chat import address_of
from yourcall.model.state import Ask
from yourcall.store.database import Database, Statement
from yourcall.store.messages import RECORD_COLUMNS, MessageRecord, read_record
from yourcall.util.ids import serial


class Phase(StrEnum):
    """Whether a delivery's ask has yet to reach it, is open there, or has settled."""

    LATER = "later"  # until the ask escalates that far
    OPEN = "open"
    CLOSED = "closed"


class Delivery(NamedTuple):
    """One destination of one ask, and how much of the ask has been sent there."""

    ask_id: str
    destination: str
    bot: str  # its identity
    chat: str
    stage: int = 0
    phase: str = Phase.OPEN.value
    dirty: int = 1  # 0 once the chat has caught up; else a mark, which is new with every change
    reminders: int = 0
    pages: str = ""  # a digest of the pages that are being sent
    pages_sent: int = 0
    trouble: str | None = None
    enclosed: str = "{}"  # the long texts and attachments that have been sent, as JSON

    @property
    def is_open(self) -> bool:
        return self.phase == Phase.OPEN

    @property
    def address(self) -> str:
        return address_of(self.destination)


_COLUMNS = ", ".join(Delivery._fields)
_SELECT = f"SELECT {_COLUMNS} FROM slots"
_INSERT = f"INSERT INTO slots VALUES ({', '.join('?' * len(Delivery._fields))}) ON CONFLICT DO NOTHING"
_BY_KEY = "ask_id = ? AND destination = ? AND bot = ?"
_OUTDATED = f"""SELECT {", ".join(f"slots.{name}" for name in Delivery._fields)}, version, {RECORD_COLUMNS}
    FROM slots JOIN asks ON id = slots.ask_id LEFT JOIN links ON links.ask_id = slots.ask_id
    WHERE slots.ask_id = ? AND slots.destination = ? AND slots.bot = ? AND dirty > 0"""


class Outdated(NamedTuple):
    """A delivery that may lag behind its ask, with the ask's version and messages at the same moment."""

    delivery: Delivery
    version: int
    records: list[MessageRecord]


class Deliveries:
    """The `slots` table, which has a row for each `Delivery`. A `bot` is given by its identity."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, ask_id: str, destination: str, bot: str) -> Delivery | None:
        """Return one delivery, or None."""
        return next(iter(await self._where(_BY_KEY, ask_id, destination, bot)), None)

    async def outdated(self, ask_id: str, destination: str, bot: str) -> Outdated | None:
        """Return what it takes to update one delivery, in one query, or None if it is up to date."""
        if not (rows := await self._database.read(_OUTDATED, ask_id, destination, bot)):
            return None
        end = len(Delivery._fields)
        records = [read_record(row[end + 1 :]) for row in rows if row[end + 1] is not None]
        return Outdated(Delivery(*rows[0][:end]), rows[0][end], records)

    async def of(self, ask_id: str) -> list[Delivery]:
        """Return an ask's deliveries, but for those that it has not yet escalated to."""
        return await self._where("ask_id = ? AND phase <> 'later'", ask_id)

    async def dirty(self, bot: str) -> list[Delivery]:
        """Return the bot's deliveries that may be out of date, oldest first."""
        return await self._where("bot = ? AND dirty > 0 ORDER BY ask_id", bot)

    async def dirty_with_owners(self, bot: str) -> list[tuple[Delivery, str]]:
        """Do `dirty`, and give each delivery the name of the token that asked."""
        sql = f"""SELECT (SELECT owner FROM asks WHERE id = ask_id), {_COLUMNS} FROM slots
            WHERE bot = ? AND dirty > 0 ORDER BY ask_id"""
        return [(Delivery(*row[1:]), row[0]) for row in await self._database.read(sql, bot)]

    async def open(self, bot: str, after: str) -> list[Delivery]:
        """Return up to a hundred open deliveries whose asks come after the id `after`, oldest first."""
        return await self._where(
            "bot = ? AND phase = 'open' AND ask_id > ? ORDER BY ask_id LIMIT 100", bot, after
        )

    @staticmethod
    def insert(delivery: Delivery) -> Statement:
        """Add a delivery, unless it exists."""
        return Statement(_INSERT, delivery)

    @staticmethod
    def mark_dirty(ask: Ask) -> Statement:
        """Note that every place that shows the ask may lag behind it."""
        return Statement(
            """UPDATE slots SET dirty = ?, phase = CASE phase WHEN 'closed' THEN phase ELSE ? END
                WHERE ask_id = ? AND stage <= ?""",
            (serial(), (Phase.OPEN if ask.is_open else Phase.CLOSED).value, ask.id, ask.state.escalations),
        )

    @staticmethod
    def sent(delivery: Delivery, *, last: bool) -> Statement:
        """Note a call. A plan's `last` one cleans the delivery, unless that changed after it was read."""
        return Statement(
            f"UPDATE slots SET dirty = CASE dirty WHEN ? THEN ? ELSE ? END WHERE {_BY_KEY}",
            (delivery.dirty, 0 if last else delivery.dirty, serial(), *delivery[:3]),
        )

    @staticmethod
    def clean(delivery: Delivery) -> Statement:
        """Mark a delivery as up to date, unless its ask has changed since it was read."""
        return Statement(
            f"UPDATE slots SET dirty = 0 WHERE {_BY_KEY} AND dirty = ?", (*delivery[:3], delivery.dirty)
        )

    @staticmethod
    def set(delivery: Delivery, **columns: object) -> Statement:
        """Change some columns of a delivery."""
        assignments = ", ".join(f"{column} = ?" for column in columns)
        return Statement(
            f"UPDATE slots SET {assignments} WHERE {_BY_KEY}", (*columns.values(), *delivery[:3])
        )

    @staticmethod
    def move(bot: str, chat: str, new_chat: str) -> Statement:
        """Point a chat's open deliveries at its new id, and mark them dirty."""
        return Statement(
            """UPDATE slots SET chat = ?, dirty = ?, pages = '', enclosed = '{}'
                WHERE bot = ? AND chat = ? AND phase = 'open'""",
            (new_chat, serial(), bot, chat),
        )

    async def _where(self, condition: str, *params: object) -> list[Delivery]:
        return [Delivery(*row) for row in await self._database.read(f"{_SELECT} WHERE {condition}", *params)]
