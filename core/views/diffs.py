"""Shows a change to a text as a unified diff, in which every change can be seen."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, groupby, islice
from typing import NamedTuple

from yourcall.util.line_diff import Change, changes, common_ends
from yourcall.util.text import escape_invisible, mark_blanks, shorten
from yourcall.util.translations import Locale, translate
from yourcall.views.patches import Patch

Mask = Callable[[str], str]
"""Masks the secrets in a text, and keeps its line breaks."""

_CONTEXT_ROWS = 3
_LONG_ROW_CHARS = 160
_MAX_CLOSE_UPS = 5
_CLOSE_UP_MARGIN_CHARS = 15
_WORD = re.compile(r"[A-Za-z0-9]+|.")


class Diff(NamedTuple):
    """A diff that is safe to show, and what must be said beside it."""

    text: str
    notes: tuple[str, ...]  # its size, and then what its rows cannot show
    close_ups: str  # the changed parts of long rows; empty if there are none


class _Row(NamedTuple):
    sign: str  # "+", "-", " " for context, or "" for a header
    raw: str
    masked: str


def counts_text(added: int, removed: int) -> str:
    """Return the size of a change, as in `+3 −1`."""
    return f"+{added} −{removed}"


@lru_cache(maxsize=32)
def count_changes(old: str, new: str) -> tuple[int, int]:
    """Return how many lines are added and how many removed."""
    found = changes(*_comparable_lines(old, new))
    return sum(len(change.new) for change in found), sum(len(change.old) for change in found)


def diff_of_texts(old: str, new: str, mask: Mask, locale: Locale) -> Diff:
    """Compare two texts. They are masked only afterwards, so that a change within a secret counts."""
    old_lines, new_lines = _comparable_lines(old, new)
    old_masked, new_masked = mask(old).split("\n"), mask(new).split("\n")
    no_newline = f"\\ {translate('action.no_newline', locale)}"
    rows: list[_Row] = []

    def add(sign: str, line: str, masked: str) -> None:
        rows.append(_Row(sign, line.removesuffix("\n"), masked))
        if not line.endswith("\n"):
            rows.append(_Row("", no_newline, no_newline))

    def add_context(indices: range, shift: int) -> None:
        for index in indices:
            line = old_lines[index]
            add(
                " ", line, _more_masked(line.removesuffix("\n"), old_masked[index], new_masked[index + shift])
            )

    folded = len(old_lines)
    for hunk in _hunks(changes(old_lines, new_lines)):
        first, last = hunk[0], hunk[-1]
        start, stop = (
            max(first.old.start - _CONTEXT_ROWS, 0),
            min(last.old.stop + _CONTEXT_ROWS, len(old_lines)),
        )
        first_shift, last_shift = first.new.start - first.old.start, last.new.stop - last.old.stop
        header = f"@@ -{_extent(start, stop)} +{_extent(start + first_shift, stop + last_shift)} @@"
        rows.append(_Row("", header, header))
        folded -= stop - start
        for change in hunk:
            add_context(range(start, change.old.start), change.new.start - change.old.start)
            for index in change.old:
                add("-", old_lines[index], old_masked[index])
            for index in change.new:
                add("+", new_lines[index], new_masked[index])
            start = change.old.stop
        add_context(range(start, stop), last_shift)
    return _diff(rows, folded, locale)


def diff_of_patch(patch: Patch, mask: Mask, locale: Locale) -> Diff:
    """Show a patch with every row that it has. Each side is masked as the text that it is, without signs."""
    bodies = [row[len(sign) :] for sign, row in zip(patch.signs, patch.rows, strict=True)]

    def side(without: str) -> dict[int, str]:
        indices = [index for index, sign in enumerate(patch.signs) if sign != without]
        masked = mask("\n".join(bodies[index] for index in indices)).split("\n")
        return dict(zip(indices, masked, strict=False))

    old, new = side("+"), side("-")
    rows = [
        _Row(sign, body, _more_masked(body, old.get(index, body), new.get(index, body)))
        for index, (sign, body) in enumerate(zip(patch.signs, bodies, strict=True))
    ]
    return _diff(rows if patch.rows[-1] else rows[:-1], 0, locale)


def _comparable_lines(old: str, new: str) -> tuple[list[str], list[str]]:
    """The lines of both texts with their line breaks. A final one that both lack is no difference."""
    end = "\n" if old and new and not old.endswith("\n") and not new.endswith("\n") else ""
    return _lines(old + end), _lines(new + end)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _more_masked(raw: str, one: str, other: str) -> str:
    return other if one == raw else one


def _hunks(found: list[Change]) -> list[list[Change]]:
    """Group the changes whose context would touch."""
    hunks: list[list[Change]] = []
    for change in found:
        if not hunks or change.old.start - hunks[-1][-1].old.stop > 2 * _CONTEXT_ROWS:
            hunks.append([])
        hunks[-1].append(change)
    return hunks


def _extent(start: int, stop: int) -> str:
    return f"{start + 1 if stop > start else start},{stop - start}"


def _diff(rows: list[_Row], folded: int, locale: Locale) -> Diff:
    shown: list[str] = []
    long_pairs: list[tuple[str, str]] = []
    secret_changes = False
    for _, group in groupby(rows, lambda row: row.sign in ("+", "-") or row.raw.startswith("\\ ")):
        run = list(group)
        removed, added = ([row for row in run if row.sign == sign] for sign in "-+")
        shown += _shown_rows(run, removed, added)
        long_pairs += _long_pairs(removed, added)
        hidden = {row.masked: row.raw for row in removed}
        secret_changes |= any(hidden.get(row.masked, row.raw) != row.raw for row in added)
    signs = [row.sign for row in rows]
    notes = [counts_text(signs.count("+"), signs.count("-"))]
    if secret_changes:
        notes.append(translate("action.secret_changes", locale))
    if folded:
        notes.append(translate("action.folded", locale, count=folded))
    close_ups = list(islice(_close_ups(long_pairs, locale), _MAX_CLOSE_UPS + 1))
    if len(close_ups) > _MAX_CLOSE_UPS:
        close_ups[-1] = translate("action.more_changes", locale)
    return Diff("\n".join(shown), tuple(notes), "\n".join(close_ups))


def _shown_rows(run: list[_Row], removed: list[_Row], added: list[_Row]) -> Iterator[str]:
    old, new = ({_looks(row.masked): row.masked for row in side} for side in (removed, added))
    for row in run:
        twins = new if row.sign == "-" else old if row.sign == "+" else {}
        twin = twins.get(_looks(row.masked), row.masked)
        yield row.sign + (escape_invisible(twin) if twin == row.masked else _told_apart(row.masked, twin))


def _told_apart(row: str, twin: str) -> str:
    """Mark what sets a row apart from one that looks like it. A deeper indent needs no mark."""
    text = escape_invisible(row, keep_emoji="".join(row.split()) == "".join(twin.split()))
    body = text.rstrip(" \t")
    end = mark_blanks(text[len(body) :])
    only_tabs_differ = row.count(" ") == twin.count(" ") and len(row) != len(twin)
    return (body if only_tabs_differ else body.replace("\t", mark_blanks("\t"))) + end


def _looks(text: str) -> str:
    """A row without its blanks, and without the invisible characters that an emoji may keep."""
    return re.sub("[ \t\u200d\ufe0e\ufe0f]", "", text)


def _long_pairs(removed: list[_Row], added: list[_Row]) -> list[tuple[str, str]]:
    """Pair the long rows that are removed with those that take their place."""
    old, new = (
        [row.masked for row in side if len(row.masked) > _LONG_ROW_CHARS] for side in (removed, added)
    )
    return list(zip(old, new, strict=False))


def _close_ups(pairs: Iterable[tuple[str, str]], locale: Locale) -> Iterator[str]:
    """Each change within a long row, with a little of the text around it. A rewritten row has none."""
    for old, new in pairs:
        found = _changed_characters(old, new)
        if 2 * sum(len(change.old) + len(change.new) for change in found) > len(old) + len(new):
            continue
        for change in found:
            place = translate("action.column", locale, number=f"{change.new.start + 1:,}")
            yield f"{place}\n-{_excerpt(old, change.old)}\n+{_excerpt(new, change.new)}"


def _changed_characters(old: str, new: str) -> list[Change]:
    """Compare word by word what lies between the common ends, and join the changes that are close."""
    start, end = common_ends(old, new)
    old_words, new_words = (_WORD.findall(row, start, len(row) - end) for row in (old, new))
    old_at, new_at = (list(accumulate(map(len, words), initial=start)) for words in (old_words, new_words))
    found: list[Change] = []
    for left, right in changes(old_words, new_words):
        old_start, new_start = old_at[left.start], new_at[right.start]
        if found and old_start - found[-1].old.stop < _CLOSE_UP_MARGIN_CHARS:
            old_start, new_start = (side.start for side in found.pop())
        found.append(Change(range(old_start, old_at[left.stop]), range(new_start, new_at[right.stop])))
    return found


def _excerpt(row: str, part: range) -> str:
    start, stop = max(part.start - _CLOSE_UP_MARGIN_CHARS, 0), part.stop + _CLOSE_UP_MARGIN_CHARS
    changed = shorten(row[part.start : part.stop], 60)
    text = f"{row[start : part.start]}⟦{changed}⟧{row[part.stop : stop]}"
    return "…" * (start > 0) + escape_invisible(text) + "…" * (stop < len(row))
