"""Asks, their requests and their audit trails."""

import json
from collections.abc import AsyncIterator, Sequence, Sized
from typing import Any, NamedTuple

from cachetools import LRUCache
from pydantic import TypeAdapter

from yourcall.model.events import AuditRecord
from yourcall.model.request import Request
from yourcall.model.result import Entry, Status
from yourcall.model.state import Ask, State
from yourcall.store.columns import Columns, changed_columns, listing_columns
from yourcall.store.database import Database, Row, Statement
from yourcall.util.ids import serial
from yourcall.views.results import to_datetime

KEY_LIFETIME_S = 24 * 3600
NOTICE = "notice "
"""What the status of a notice begins with."""

_STATE = TypeAdapter(State)
parse_state = _STATE.validate_json

_COLUMNS = "id, owner, created_at, state, version"
_BATCH_SIZE = 500
_MAX_BATCH_CHARS = 1024 * 1024
_MAX_CACHED_CHARS = 8 * 1024 * 1024
_MIN_ENTRY_CHARS = _MAX_CACHED_CHARS // 200  # so that at most 200 asks are cached


class KeyedAsk(NamedTuple):
    """The ask that has an idempotency key."""

    ask_id: str
    fingerprint: str
    reusable: bool  # the key may be given to a new ask


class Asks:
    """The `asks`, `requests` and `events` tables."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # Asks, with their requests' lengths. This spares only the parsing: the stored version is always read.
        self._parsed: LRUCache[str, tuple[Ask, int]] = LRUCache(_MAX_CACHED_CHARS, _entry_chars)

    async def get(self, ask_id: str) -> Ask | None:
        """Return the ask as it is stored now, or None if there is none."""
        if not ask_id.isalnum():
            return None
        rows = await self._database.read(f"SELECT {_COLUMNS} FROM asks WHERE id = ?", ask_id)
        return await self._parse(rows[0]) if rows else None

    def cached(self, ask_id: str, version: int) -> Ask | None:
        """Return that version of an ask, if it is at hand without a query."""
        known = self._parsed.get(ask_id)
        return known[0] if known and known[0].version == version else None

    async def in_batches(self, ask_ids: Sequence[str]) -> AsyncIterator[list[Ask]]:
        """Yield these asks, oldest first, as many at a time as take little memory. None is cached."""
        if not ask_ids:
            return
        stored = "FROM asks JOIN requests ON ask_id = id WHERE id IN ({}) ORDER BY id"
        sizes = f"SELECT id, length(request) + length(state) {stored.format(placeholders(ask_ids))}"
        batches: list[list[str]] = []
        room = 0
        for ask_id, size in await self._database.read(sizes, *ask_ids):
            if size > room:
                batches.append([])
                room = _MAX_BATCH_CHARS
            batches[-1].append(ask_id)
            room -= size
        for batch in batches:
            sql = f"SELECT {_COLUMNS}, request {stored.format(placeholders(batch))}"
            yield [
                Ask(id, owner, Request.model_validate_json(request), created_at, parse_state(state), version)
                for id, owner, created_at, state, version, request in await self._database.read(sql, *batch)
            ]

    async def owners(self) -> list[str]:
        """Return the names of the tokens that have asks."""
        owners = [""]
        while following := await self._scalar("SELECT min(owner) FROM asks WHERE owner > ?", owners[-1]):
            owners.append(following)
        return owners[1:]

    async def count_open(self) -> int:
        """Count the open asks of all owners."""
        sql = "SELECT count(*) FROM asks WHERE owner = ? AND status = 'pending'"
        return sum([await self._scalar(sql, owner) for owner in await self.owners()])

    async def find_by_key(self, owner: str, key: str, now: float) -> KeyedAsk | None:
        """Find the owner's ask that has this idempotency key."""
        sql = "SELECT id, fingerprint, status, settled_at FROM asks WHERE owner = ? AND key = ?"
        for ask_id, fingerprint, status, settled_at in await self._database.read(sql, owner, key):
            expired = settled_at is not None and settled_at + KEY_LIFETIME_S <= now
            failed = status.removeprefix(NOTICE) in (Status.UNDELIVERED, Status.CANCELLED)
            return KeyedAsk(ask_id, fingerprint, expired or failed)
        return None

    async def next_due(self) -> float | None:
        """Return the earliest time at which any ask has a reminder, escalation or deadline."""
        due_at: float | None = await self._scalar("SELECT min(due_at) FROM asks WHERE due_at IS NOT NULL")
        return due_at

    async def due(self, now: float) -> list[str]:
        """Return the ids of up to a hundred asks whose time has come, the most overdue first."""
        sql = "SELECT id FROM asks WHERE due_at <= ? ORDER BY due_at LIMIT 100"
        return [row[0] for row in await self._database.read(sql, now)]

    async def settled_among(self, ask_ids: Sequence[str]) -> list[str]:
        """Return those of the ids whose asks have settled."""
        settled: list[str] = []
        for start in range(0, len(ask_ids), _BATCH_SIZE):
            batch = ask_ids[start : start + _BATCH_SIZE]
            sql = f"SELECT id FROM asks WHERE id IN ({placeholders(batch)}) AND settled_at IS NOT NULL"
            settled += (row[0] for row in await self._database.read(sql, *batch))
        return settled

    async def trail(self, ask_id: str) -> list[Entry]:
        """Return an ask's audit trail, oldest first."""
        return (await self.trails([ask_id]))[ask_id]

    async def trails(self, ask_ids: Sequence[str]) -> dict[str, list[Entry]]:
        """Return the audit trails of some asks, by id."""
        sql = f"""SELECT ask_id, at, records FROM events WHERE ask_id IN ({placeholders(ask_ids)})
            ORDER BY ask_id, version, serial"""
        trails: dict[str, list[Entry]] = {ask_id: [] for ask_id in ask_ids}
        for ask_id, at, records in await self._database.read(sql, *ask_ids):
            trails[ask_id] += (
                Entry(at=to_datetime(at), type=type, by=by, data=data)
                for type, by, data in json.loads(records)
            )
        return trails

    async def prune(self, settled_before: float) -> int:
        """Delete settled asks with all their rows, but not one that has a callback owed or a live rule."""
        sql = f"""SELECT id FROM asks WHERE id > ? AND settled_at < ?
            AND NOT EXISTS (SELECT 1 FROM callbacks WHERE ask_id = asks.id)
            AND NOT EXISTS (SELECT 1 FROM rules WHERE ask_id = asks.id AND until > ?)
            ORDER BY id LIMIT {_BATCH_SIZE}"""
        pruned, batch = 0, [""]
        while rows := await self._database.read(sql, batch[-1], settled_before, settled_before):
            batch = [row[0] for row in rows]
            await self._database.write(
                Statement(f"DELETE FROM asks WHERE id IN ({placeholders(batch)})", batch),
                *(
                    Statement(f"DELETE FROM {table} WHERE ask_id IN ({placeholders(batch)})", batch)
                    for table in (
                        "requests",
                        "events",
                        "slots",
                        "links",
                        "held_texts",
                        "attachments",
                        "rules",
                    )
                ),
            )
            pruned += len(batch)
        return pruned

    def insert(self, ask: Ask, fingerprint: str | None, max_open: int) -> list[Statement]:
        """Add an ask. It fails if the key is taken, or the owner has `max_open` asks open (0 for no cap)."""
        # Every default is written out, so that a later release's cannot change what the ask means.
        request = ask.request.model_dump_json()
        self._parsed[ask.id] = ask, len(request)
        columns = {
            "id": ask.id,
            "owner": ask.owner,
            "key": ask.request.key,
            "fingerprint": fingerprint,
            "created_at": ask.created_at,
            **_state_columns(ask),
            **listing_columns(ask),
        }
        capped = max_open and ask.is_open
        room = "(SELECT count(*) FROM asks WHERE owner = ? AND status = ?) < ?" if capped else "TRUE"
        return [
            # The cap is tested here, because SQLite is slow to insert into a table that it also reads.
            Statement(
                f"INSERT INTO requests SELECT ?, ? WHERE {room} ON CONFLICT DO NOTHING",
                (ask.id, request, ask.owner, _status(ask), max_open) if capped else (ask.id, request),
                guard=True,
                exclusive=f"asks of {ask.owner}" if capped else "",
            ),
            Statement(
                f"""INSERT INTO asks ({", ".join(columns)})
                    VALUES ({placeholders(columns)}) ON CONFLICT DO NOTHING""",
                tuple(columns.values()),
                guard=ask.request.key is not None,  # only a key can conflict, and this guard is not free
            ),
        ]

    @staticmethod
    def update(ask: Ask) -> Statement:
        """Replace an ask's state. It fails unless the version before is stored, so the first writer wins."""
        columns = _state_columns(ask) | changed_columns(ask)
        return Statement(
            f"UPDATE asks SET {' = ?, '.join(columns)} = ? WHERE id = ? AND version = ?",
            (*columns.values(), ask.id, ask.version - 1),
            guard=True,
        )

    def cache_committed(self, ask: Ask) -> None:
        """Cache a version that has just been committed, so that the next read need not parse it."""
        if known := self._parsed.get(ask.id):
            self._parsed[ask.id] = ask, known[1]

    @staticmethod
    def free_key(ask_id: str) -> Statement:
        """Take the idempotency key from an ask, so that a new one can have it."""
        return Statement("UPDATE asks SET key = NULL WHERE id = ?", (ask_id,))

    @staticmethod
    def audit(ask: Ask, now: float, *records: AuditRecord) -> Statement:
        """Add records to an ask's audit trail."""
        text = json.dumps([(record.type, record.by, record.data) for record in records])
        sql = "INSERT INTO events VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        return Statement(sql, (ask.id, ask.version, serial(), now, text))

    async def _scalar(self, sql: str, *params: object) -> Any:
        rows = await self._database.read(sql, *params)
        return rows[0][0] if rows else None

    async def _parse(self, row: Row) -> Ask | None:
        ask_id, owner, created_at, state, version = row
        if ask := self.cached(ask_id, version):
            return ask
        if known := self._parsed.get(ask_id):
            request, size = known[0].request, known[1]
        elif text := await self._scalar("SELECT request FROM requests WHERE ask_id = ?", ask_id):
            request, size = Request.model_validate_json(text), len(text)
        else:
            return None
        ask = Ask(ask_id, owner, request, created_at, parse_state(state), version)
        self._parsed[ask.id] = ask, size
        return ask


def _entry_chars(entry: tuple[Ask, int]) -> int:
    return min(max(entry[1], _MIN_ENTRY_CHARS), _MAX_CACHED_CHARS)


def _state_columns(ask: Ask) -> Columns:
    return {
        "status": _status(ask),
        "version": ask.version,
        "due_at": ask.due_at,
        "settled_at": None if ask.is_open else ask.state.changed_at,
        "state": _STATE.dump_json(ask.state, exclude_defaults=True).decode(),
    }


def _status(ask: Ask) -> str:
    """Notices have statuses of their own, which keeps them out of every list and count of asks."""
    return (NOTICE if ask.request.notice else "") + ask.state.status


def placeholders(items: Sized) -> str:
    """Return a `?` for each item, separated by commas."""
    return ", ".join("?" * len(items))
