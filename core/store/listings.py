"""Finds asks by what they are about and how they ended, without reading their requests."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from functools import reduce
from operator import and_

from yourcall.model.filters import AskFilter
from yourcall.model.result import Listed, Outcome, Status
from yourcall.model.state import Ask
from yourcall.store.asks import NOTICE, Asks, parse_state, placeholders
from yourcall.store.columns import containing, listing_columns, split_names
from yourcall.store.database import Condition, Database, Row, Statement
from yourcall.util.masking import mask_json
from yourcall.views.results import result_from, to_datetime

_BATCH_SIZE = 100
_MAX_PAGE_CHARS = 4 * 1024 * 1024
_MAX_SCANNED = 5000  # by one query, since SQLite's reads hold up the event loop
_UNLISTED = "(destinations IS NULL OR (outcome = 'pending' AND settled_at IS NOT NULL))"
_LISTED = (
    "id, state, outcome, owner, agent, requester, destinations, question, action, created_at, settled_at"
)
_AFTER_ALL_IDS = "~"


class Listings:
    """Queries on the columns that `columns.py` derives. Notices are in no list."""

    def __init__(self, database: Database, asks: Asks) -> None:
        self._database = database
        self._asks = asks

    async def fill_in(self) -> None:
        """Derive the columns of the asks that an earlier release stored. Call it before reading them."""
        sql = f"SELECT id FROM asks WHERE {_UNLISTED} ORDER BY id LIMIT {_BATCH_SIZE}"
        while rows := await self._database.read(sql):
            async for asks in self._asks.in_batches([row[0] for row in rows]):
                await self._database.write(*map(_set_columns, asks), durable=False)

    async def listed(self, ask_ids: Sequence[str]) -> list[Listed]:
        """Return these asks as items of a list, oldest first."""
        await self.fill_in()
        return [_listed(row) async for row in self._select(_LISTED, ask_ids)]

    async def page_of(self, ask_ids: list[str]) -> list[str]:
        """Return as many of these ids as fit on a page. An edited approval's result has all its arguments."""
        room = _MAX_PAGE_CHARS
        async for ask_id, size in self._select("id, length(state)", ask_ids):
            if (room := room - size) < 0:
                return ask_ids[: ask_ids.index(ask_id) + 1]
        return ask_ids

    async def matching(self, wanted: AskFilter, after: str, limit: int) -> list[str]:
        """Return the ids of up to `limit` matching asks after the id `after`, oldest first."""
        if wanted.outcome or wanted.agent or wanted.requester:
            await self.fill_in()
        ranges, conditions = await self._ranges(wanted), _conditions(wanted)
        found: set[str] = set()
        scanned = min(limit, _MAX_SCANNED)
        while len(found) < limit and after != _AFTER_ALL_IDS:
            end = await self._end_of_scan(ranges, after, scanned) if conditions else _AFTER_ALL_IDS
            for one in ranges:
                where = reduce(and_, conditions, one & Condition("id > ? AND id <= ?", (after, end)))
                sql = f"SELECT id FROM asks WHERE {where.sql} ORDER BY id LIMIT ?"
                found.update(row[0] for row in await self._database.read(sql, *where.params, limit))
            after, scanned = end, min(4 * scanned, _MAX_SCANNED)
            await asyncio.sleep(0)
        return sorted(found)[:limit]

    async def _select(self, columns: str, ask_ids: Sequence[str]) -> AsyncIterator[Row]:
        for start in range(0, len(ask_ids), _BATCH_SIZE):
            batch = ask_ids[start : start + _BATCH_SIZE]
            sql = f"SELECT {columns} FROM asks WHERE id IN ({placeholders(batch)}) ORDER BY id"
            for row in await self._database.read(sql, *batch):
                yield row

    async def _ranges(self, wanted: AskFilter) -> list[Condition]:
        """The ranges of an index, each in the order of ids, that together hold every matching ask."""
        status = wanted.status or (wanted.outcome and wanted.outcome.status)
        if not (wanted.token or status):
            return [Condition(f"status NOT LIKE '{NOTICE}%'")]
        return [
            Condition("owner = ? AND status = ?", (owner, one.value))
            for owner in ([wanted.token] if wanted.token else await self._asks.owners())
            for one in ([status] if status else Status)
        ]

    async def _end_of_scan(self, ranges: list[Condition], after: str, scanned: int) -> str:
        """The id up to which no range has more than `scanned` asks."""
        end = _AFTER_ALL_IDS
        for one in ranges:
            sql = f"SELECT id FROM asks WHERE {one.sql} AND id > ? ORDER BY id LIMIT 1 OFFSET ?"
            for (last,) in await self._database.read(sql, *one.params, after, scanned - 1):
                end = min(end, last)
        return end


def _set_columns(ask: Ask) -> Statement:
    columns = listing_columns(ask)
    sql = f"UPDATE asks SET {' = ?, '.join(columns)} = ? WHERE id = ? AND version = ?"
    return Statement(sql, (*columns.values(), ask.id, ask.version))


def _conditions(wanted: AskFilter) -> list[Condition]:
    # An audit record is stored as [type, by, data].
    acted = "EXISTS (SELECT 1 FROM events WHERE ask_id = asks.id AND lower(records) LIKE ? ESCAPE '!')"
    params = {
        "outcome = ?": wanted.outcome and wanted.outcome.value,
        "lower(agent) = ?": wanted.agent and _lower(mask_json(wanted.agent)),
        "lower(requester) LIKE ? ESCAPE '!'": wanted.requester and containing(f"\n{wanted.requester}\n"),
        "created_at >= ?": wanted.since and wanted.since.timestamp(),
        "created_at < ?": wanted.until and wanted.until.timestamp(),
        acted: wanted.person and containing(f'", {json.dumps(wanted.person)}, {{'),
    }
    return [Condition(sql, (param,)) for sql, param in params.items() if param not in (None, "")]


def _lower(text: str) -> str:
    """Do what `lower` does in both databases, which changes only ASCII letters."""
    return text.encode().lower().decode()


def _listed(row: Row) -> Listed:
    ask_id, text, outcome, owner, agent, requester, to, question, action, created_at, settled_at = row
    state = parse_state(text)
    return Listed(
        **dict(result_from(ask_id, state, state.answers, approved=outcome == Outcome.APPROVED)),
        outcome=outcome,
        question=question,
        action=action or None,
        token=owner,
        agent=agent,
        requester=split_names(requester),
        to=split_names(to),
        created_at=to_datetime(created_at),
        deadline=to_datetime(state.deadline) if state.deadline and settled_at is None else None,
        settled_at=settled_at and to_datetime(settled_at),
    )
