"""`export`: the record of every matching ask, as JSON Lines or CSV, written as it is read."""

import csv
import json
import os
import re
import sys
import unicodedata
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from datetime import datetime

from yourcall.engine.service import all_records
from yourcall.handlers.cli.output import Exit
from yourcall.handlers.cli.records import read_flags
from yourcall.handlers.cli.running import with_settings
from yourcall.handlers.cli.services import read_only_service
from yourcall.model.approvals import Decision
from yourcall.model.record import Approval, Record
from yourcall.settings import Settings
from yourcall.util.text import escape_invisible

# JSON may hold these as they are, but a terminal acts on them, or a reader takes them for a line's end.
_UNSAFE_IN_A_LINE = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@−\t\r]")


@with_settings
async def export(settings: Settings, filters: Mapping[str, object], format: str) -> Exit:
    """Print the records, oldest first."""
    wanted = read_flags(filters)
    write = _write_csv if format == "csv" else _write_json_lines
    async with read_only_service(settings) as service:
        try:
            await write(all_records(service, wanted))
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader has all that it wants, as `head` does. Python flushes once more when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return Exit.OK


async def _write_json_lines(records: AsyncIterator[Record]) -> None:
    async for record in records:
        print(_UNSAFE_IN_A_LINE.sub(lambda found: f"\\u{ord(found[0]):04x}", record.model_dump_json()))


async def _write_csv(records: AsyncIterator[Record]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    async for record in records:
        writer.writerow(as_cell(column(record) or "") for column in _COLUMNS.values())


def as_cell(text: str) -> str:
    """Spell out invisible characters, and put a ' before what a spreadsheet could take for a formula."""
    is_formula = _FORMULA.match(unicodedata.normalize("NFKC", text))
    return "'" * bool(is_formula) + escape_invisible(text)


def _json(value: object) -> str:
    """Return JSON that `as_cell` leaves as it is, or nothing for an empty value."""
    text = json.dumps(value, ensure_ascii=False) if value else ""
    return text if escape_invisible(text) == text else json.dumps(value)


def _time(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else None


def _names(record: Record, people: Iterable[str | None]) -> str:
    return ", ".join(record.name_of(person) for person in dict.fromkeys(people) if person)


def _each(describe: Callable[[Record, Approval], str | None]) -> Callable[[Record], str]:
    """Make a column with a line for each approval, which begins with its id if there are several."""

    def column(record: Record) -> str:
        described = ((one.question, describe(record, one)) for one in record.approvals)
        several = len(record.approvals) > 1
        return "\n".join(f"{id}: {text}" if several else text for id, text in described if text)

    return column


def _arguments(record: Record, approval: Approval) -> str:
    question = next(one for one in record.request["questions"] if one["id"] == approval.question)
    return _json(question["action"] and question["action"]["args"])


def _approvers(record: Record, approval: Approval) -> str:
    """An approval counts for nothing in an ask that then expired or was withdrawn."""
    counts = record.result.complete and approval.decision is not Decision.REJECT
    return _names(record, approval.by if counts else ())


def _events(record: Record) -> str:
    return _json([entry.model_dump(mode="json") for entry in record.events])


_COLUMNS: dict[str, Callable[[Record], str | None]] = {
    "id": lambda record: record.id,
    "asked_at": lambda record: _time(record.created_at),
    "token": lambda record: record.token,
    "agent": lambda record: record.agent,
    "requester": lambda record: _names(record, record.requester),
    "question": lambda record: "\n".join(one["question"] for one in record.request["questions"]),
    "action": _each(lambda _, approval: approval.action),
    "arguments": _each(_arguments),
    "outcome": lambda record: record.outcome,
    "settled_at": lambda record: _time(record.settled_at),
    "approved_by": _each(_approvers),
    "rejected_by": _each(
        lambda record, one: _names(record, one.by if one.decision is Decision.REJECT else ())
    ),
    "reason": _each(lambda _, approval: approval.reason),
    "edited_by": _each(lambda record, approval: _names(record, approval.edited_by)),
    "changes": _each(lambda _, one: _json({name: dict(change) for name, change in one.changes.items()})),
    "standing_approval": _each(lambda _, approval: approval.rule),
    "answers": lambda record: _json(record.result.values),
    "answered_by": lambda record: _names(record, (one.by for one in record.result.details.values())),
    "refused": lambda record: _names(record, (one.by for one in record.events if one.type == "refused")),
    "error": lambda record: record.result.error,
    "to": lambda record: ", ".join(record.request["to"] or ()),
    "allow": lambda record: ", ".join(record.request["allow"] or ()),
    "quorum": lambda record: str(record.request["quorum"]),
    "context": lambda record: record.request["context"],
    "attachments": lambda record: _json(record.request.get("attachments")),
    "metadata": lambda record: _json(record.metadata),
    "events": _events,
}
