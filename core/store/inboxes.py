"""The queries behind a person's lists. They read the columns of `columns.py`, and no request."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from yourcall.desk import HistoryFilter, InboxRow
from yourcall.model.request import ANYONE
from yourcall.store.asks import placeholders
from yourcall.store.columns import containing, join_names
from yourcall.store.database import Condition, Database, Row
from yourcall.util.text import fold

_DUE = "coalesce(deadline, 1e15)"  # an index is on this very expression
_ASKER = "coalesce(agent, owner)"
_ROW = f"id, {_ASKER}, action, question, deadline"
_WAITING_COLUMNS = "id, status, deadline, agent, owner, reached, allowed, voted"
_SETTLED_COLUMNS = "id, settled_at, outcome, agent, owner, reached, allowed, search"

_NEAR = 1000  # how many of everybody's asks a quick look takes in
_MAX_WORDS = 8
_CURSOR = re.compile(r"([0-9]{1,16}\.[0-9]{1,20})_([0-9a-z]{1,40})")


class Reader(NamedTuple):
    """A person, and the destinations of a hosted bot that they can open."""

    person: str
    destinations: Sequence[str]


class OpenDelivery(NamedTuple):
    """A place where an ask is open, with all that decides for whom it waits."""

    ask_id: str
    destination: str
    chat: str
    owner: str
    allowed: str | None
    requester: str | None
    voted: str | None


_OPEN = Condition("status = 'pending'")
_SETTLED = Condition("settled_at IS NOT NULL")


class Inboxes:
    """Counts and pages asks for one person. A cursor that cannot be read stands for the first page."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def count(self, reader: Reader) -> int:
        """Count the asks that wait for the person."""
        count: int = (await self._read("count(*)", "asks", _OPEN & _waiting(reader)))[0][0]
        return count

    async def count_by_agent(self, reader: Reader) -> dict[str, int]:
        """Count them for each agent. One that has no name goes by its token's."""
        rows = await self._read(f"{_ASKER}, count(*)", "asks", _OPEN & _waiting(reader), "GROUP BY 1")
        return {row[0]: row[1] for row in rows}

    async def soonest(
        self, reader: Reader, agent: str, after: str, limit: int
    ) -> tuple[list[InboxRow], str | None]:
        """Return a page of them, soonest deadline first, and the cursor of the next."""
        scope = _OPEN
        if cursor := _CURSOR.fullmatch(after):
            due = float(cursor[1])
            scope &= Condition(f"{_DUE} >= ? AND ({_DUE} > ? OR id > ?)", (due, due, cursor[2]))
        wanted = _asked_by(agent) & _waiting(reader)
        ids, following = await self._page(scope, wanted, _WAITING_COLUMNS, _DUE, "ASC", limit)
        return await self._rows(ids), following

    async def latest(self, reader: Reader, agent: str, limit: int) -> list[InboxRow]:
        """Return those of them that were asked last, newest first."""
        recent = f"(SELECT {_WAITING_COLUMNS} FROM asks ORDER BY id DESC LIMIT {_NEAR}) AS recent"
        wanted = _OPEN & _asked_by(agent) & _waiting(reader)
        ids = await self._read("id", recent, wanted, f"ORDER BY id DESC LIMIT {limit}")
        return await self._rows([row[0] for row in ids])

    async def settled(
        self, reader: Reader, filter: HistoryFilter, before: str, limit: int
    ) -> tuple[list[str], str | None]:
        """Return the ids on a page of the person's history, last decided first, and the next's cursor."""
        scope, wanted = _SETTLED, _asked_by(filter.agent)
        if cursor := _CURSOR.fullmatch(before):
            scope &= Condition("(settled_at, id) < (?, ?)", (float(cursor[1]), cursor[2]))
        if filter.outcome:
            wanted &= Condition("outcome = ?", (filter.outcome.value,))
        # SQLite would end a pattern at a NUL.
        for word in fold(filter.text).replace("\0", "\ufffd").split()[:_MAX_WORDS]:
            wanted &= Condition("search LIKE ? ESCAPE '!' OR id = ?", (containing(word), word))
        return await self._page(
            scope, wanted & _visible(reader), _SETTLED_COLUMNS, "settled_at", "DESC", limit
        )

    async def recent_agents(self, reader: Reader) -> list[str]:
        """Return the agents of the person's asks, among those that were decided last."""
        recent = f"""(SELECT {_SETTLED_COLUMNS} FROM asks
            WHERE {_SETTLED.sql} ORDER BY settled_at DESC LIMIT {_NEAR}) AS recent"""
        return [row[0] for row in await self._read(f"DISTINCT {_ASKER}", recent, _visible(reader))]

    async def open_deliveries(self, bot: str) -> list[OpenDelivery]:
        """Return all of a bot's open deliveries, soonest deadline first."""
        sql = f"""SELECT ask_id, destination, chat, owner, allowed, requester, voted
            FROM slots JOIN asks ON id = ask_id WHERE bot = ? AND phase = 'open' ORDER BY {_DUE}, id"""
        return [OpenDelivery(*row) for row in await self._database.read(sql, bot)]

    async def _page(
        self, scope: Condition, wanted: Condition, columns: str, time: str, direction: str, limit: int
    ) -> tuple[list[str], str | None]:
        """Return the first ids in the order of a time, and a cursor. `scope` is a range of that time's index.

        Matches that are rare are found by one pass over everything: on PostgreSQL, following the index to its
        end takes several times as long. Adding 0 is what keeps the index's order from being used.
        """
        order = f"ORDER BY {time}{{}} {direction}, id {direction} LIMIT {{}}".format
        near = f"(SELECT {columns} FROM asks WHERE {scope.sql} {order('', _NEAR)}) AS near"
        within = Condition(wanted.sql, (*scope.params, *wanted.params))
        rows = await self._read(f"{time}, id", near, within, order("", limit + 1))
        if len(rows) <= limit:
            rows = await self._read(f"{time}, id", "asks", scope & wanted, order(" + 0", limit + 1))
        following = "{!r}_{}".format(*rows[limit - 1]) if len(rows) > limit else None
        return [row[1] for row in rows[:limit]], following

    async def _read(self, columns: str, source: str, where: Condition, rest: str = "") -> Sequence[Row]:
        return await self._database.read(
            f"SELECT {columns} FROM {source} WHERE {where.sql} {rest}", *where.params
        )

    async def _rows(self, ids: list[str]) -> list[InboxRow]:
        if not ids:
            return []
        sql = f"SELECT {_ROW} FROM asks WHERE id IN ({placeholders(ids)})"
        rows = {row[0]: InboxRow(*row) for row in await self._database.read(sql, *ids)}
        return [rows[ask_id] for ask_id in ids if ask_id in rows]


def _asked_by(agent: str) -> Condition:
    return Condition(f"{_ASKER} = ?", (agent,)) if agent else Condition("TRUE")


def _visible(reader: Reader) -> Condition:
    """The asks that have reached the person, and that they may answer."""
    places = reader.destinations
    reached = Condition(" OR ".join(["reached LIKE ? ESCAPE '!'"] * len(places)), tuple(map(_naming, places)))
    allowed = "allowed IS NULL OR allowed = ? OR allowed LIKE ? ESCAPE '!'"
    return reached & Condition(allowed, (join_names([ANYONE]), _naming(reader.person)))


def _waiting(reader: Reader) -> Condition:
    return _visible(reader) & Condition(
        "voted IS NULL OR voted NOT LIKE ? ESCAPE '!'", (_naming(reader.person),)
    )


def _naming(name: str) -> str:
    return containing(f"\n{name}\n")
