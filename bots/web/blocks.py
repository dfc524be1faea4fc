"""Lays a fixed-width block out: as numbered rows, which together are exactly its text, or as a table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from yourcall.bots.web.highlighting import Runs
from yourcall.card import DIFF, Line, Role
from yourcall.util.line_diff import common_ends
from yourcall.views.patches import read_patch

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@")
_ROW = re.compile(r"[^\n]*\n|[^\n]+")
_TABLE = re.compile(r"[^\n]*\n-++(?:\|-++)++(?:\n|$)")
_CHANGES = {"+": "added", "-": "removed"}
_MAX_SHORT_CHARS = 30


class Piece(NamedTuple):
    """A run of a row's text, and its CSS class."""

    text: str
    kind: str = ""


@dataclass(slots=True)
class Row:
    """One line of a block, with its line break."""

    pieces: list[Piece]
    number: int | None = None
    kind: str = ""  # in a diff: "added", "removed" or "heading"


class Block(NamedTuple):
    """A block's rows, and the room that their numbers need."""

    rows: list[Row]
    digits: int


def is_short(line: Line) -> bool:
    """Whether a block fits on one row of a phone, and so needs no numbers."""
    return len(line.text) <= _MAX_SHORT_CHARS and "\n" not in line.text and line.language != DIFF


def table_of(line: Line) -> list[list[str]]:
    """Return the cells of a block that is a table in prose, or nothing. Aligned columns cannot wrap."""
    if line.role is Role.CODE or line.language or not _TABLE.match(line.text):
        return []
    header, _, *body = line.text.split("\n")
    return [[cell.strip() for cell in re.split(r" \|(?: |$)", row)] for row in (header, *body)]


def block_of(line: Line, colours: Runs) -> Block:
    """Return a block's rows: a diff's by what changed, and any other's with these syntax colours."""
    rows = _diff_rows(line.text) if line.language == DIFF else _code_rows(line.text, colours)
    return Block(rows, len(str(max((row.number or 0 for row in rows), default=0))))


def _code_rows(text: str, colours: Runs) -> list[Row]:
    rows: list[Row] = []
    start, is_row_ended = 0, True
    for length, kind in (*colours, (len(text), "")):
        for piece in _ROW.findall(text[start : start + length]):
            if is_row_ended:
                rows.append(Row([], len(rows) + 1))
            rows[-1].pieces.append(Piece(piece, kind))
            is_row_ended = piece.endswith("\n")
        start += length
    return rows


def _diff_rows(text: str) -> list[Row]:
    rows = list(_numbered(text))
    runs = [list(run) for _, run in groupby(rows, lambda row: row.kind)]
    for before, after in pairwise(runs):
        if (before[0].kind, after[0].kind) == ("removed", "added") and len(before) == len(after):
            for removed, added in zip(before, after, strict=True):
                _mark_change(removed, added)
    return rows


def _numbered(diff: str) -> Iterator[Row]:
    """Number a removed row as in the old file, and any other as in the new one, where a header tells."""
    old = new = 0
    for text, sign in zip(_ROW.findall(diff), read_patch(diff).signs, strict=False):
        if sign or text == "\n":  # editors strip the space from a blank row of context
            yield Row([Piece(text)], (old if sign == "-" else new) or None, _CHANGES.get(sign, ""))
            old, new = old and old + (sign != "+"), new and new + (sign != "-")
            continue
        if not text.startswith("\\"):  # "\ No newline" stands within a hunk
            old, new = map(int, hunk.groups()) if (hunk := _HUNK.match(text)) else (0, 0)
        yield Row([Piece(text)], kind="heading")


def _mark_change(removed: Row, added: Row) -> None:
    """Mark what differs between two rows that are mostly alike, so that one changed digit stands out."""
    old, new = (row.pieces[0].text[1:].removesuffix("\n") for row in (removed, added))
    head, tail = common_ends(old, new)
    if 3 * (head + tail) < max(len(old), len(new)):
        return
    for row, body in ((removed, old), (added, new)):
        text, start, end = row.pieces[0].text, 1 + head, 1 + len(body) - tail
        row.pieces = [Piece(text[:start]), Piece(text[start:end], "changed"), Piece(text[end:])]
