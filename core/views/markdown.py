"""Turns Markdown into a card's lines, without dropping a character that could be meant.

markdown-it finds the blocks, and the text is then taken from the source itself. Within a line only code,
bold and links are read, by stricter rules than CommonMark's: agents write `__init__.py`, `src/**/a` and
`rm *tmp*` far more often than they write italics.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

from yourcall.card import DIFF, Line, Role, Span, Style
from yourcall.util.caching import cached_by_text
from yourcall.util.text import columns, sanitize

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAX_COLUMN_WIDTH = 40

_URL = r"https?://[A-Za-z0-9][!#-&(-;=?-_a-~]*+(?!‹)"
_CODE = r"(?<!`)(?P<ticks>`{1,3})(?P<code>[^`\n]++)(?P=ticks)(?!`)"
_BOLD = r"(?<![A-Za-z0-9_*/\\.)\]])\*\*(?![\s/.,)])(?P<bold>[^*\n]++)(?<![\s/(])\*\*(?![A-Za-z0-9_*/{]|\.\w)"
_LINK = r"\[(?P<label>[^\[\]\n]++)\]\((?P<target>https?://[A-Za-z0-9][!#-&*-;=?-_a-~]*+)\)"
_INLINE = re.compile(rf"{_CODE}|{_BOLD}|{_LINK}|(?P<url>{_URL})")
_BARE_URL = re.compile(rf"(?P<url>{_URL})")

_BLOCK_MARK = re.compile(r"^(?:[ \t]*+(?:[-*] |```|~~~)|#| {4}|\t|[ |:]*+-+[ :]*+\|)", re.MULTILINE)
_WHOLE_DIFF = re.compile(r"(?:diff --git .*\n|--- .*\n\+\+\+ .*\n@@ |@@ -\d)")
# A lone # before a small letter is more likely a comment in a script, or "# of seats".
_HEADING = re.compile(r"(?:#{2,6} +|# +(?![a-z]))(?=\S)")
# A row with several lone stars is a crontab's.
_BULLET = re.compile(r"^([ \t]*)(?:-|\*(?!.* \*[ /]))(?= )")
_CHANGED_ROW = re.compile(r"^[ \t]*[+~] ", re.MULTILINE)


def prose_lines(text: str, role: Role, lead: str = "") -> tuple[Line, ...]:
    """Return the lines that show a Markdown text, made safe. The first of them gets the `lead`."""
    lines = _lines(text, role)
    return (replace(lines[0], lead=lead), *lines[1:]) if lead and lines else lines


@cached_by_text
def _lines(text: str, role: Role) -> tuple[Line, ...]:
    text = sanitize(text)
    if _WHOLE_DIFF.match(text) or text.startswith("#!/"):
        lines = [Line(role, text, language="" if text.startswith("#") else DIFF)]
    elif "\n" in text.strip() and _BLOCK_MARK.search(text):
        lines = list(_blocks(text, role))
    else:
        lines = [_prose(_inline(text), role)]
    shown = (line for line in lines if line.text.strip())
    return tuple(
        replace(line, continued=True, source="") if index else replace(line, source=text)
        for index, line in enumerate(shown)
    )


def plain_lines(text: str, role: Role, lead: str = "") -> tuple[Line, ...]:
    """Return the line that shows a text as it is written, made safe, with its addresses as links."""
    line = _prose(_inline(sanitize(text), pattern=_BARE_URL), role)
    return (replace(line, lead=lead),) if line.text.strip() else ()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])


def _blocks(text: str, role: Role) -> Iterator[Line]:
    rows = text.split("\n")
    styled: dict[int, list[Span]] = {}
    boxes: dict[int, tuple[int, Line]] = {}  # by first row: where each ends, and what stands for it
    # Beside rows that begin with + or ~, a leading - means "removed".
    has_bullets, is_indented = not _CHANGED_ROW.search(text), False
    for token in _parser().parse(text):
        start, end = token.map or (0, 0)
        if token.type == "fence" and rows[start].lstrip().startswith(token.markup):
            if re.fullmatch(r"[\w+#.-]{0,30}", language := token.info.strip().lower()):
                boxes[start] = end, Line(role, token.content.removesuffix("\n"), language=language)
        elif token.type == "code_block":
            boxes[start] = end, Line(role, "\n".join(rows[start:end]), language="")
        elif token.type == "table_open":
            boxes[start] = end, Line(role, _table(rows[start:end]), language="")
        elif token.type == "heading_open" and (mark := _HEADING.match(rows[start])):
            styled[start] = list(_inline(rows[start][mark.end() :], Style.BOLD))
        elif token.type == "list_item_open":
            if token.level == 1:  # a list that is indented under no other may be code, or a Terraform plan
                is_indented = rows[start].startswith(" ")
            if has_bullets and not is_indented:
                rows[start] = _BULLET.sub(r"\1•", rows[start])
    spans: list[Span] = []
    number = 0
    while number < len(rows):
        if number in boxes:
            number, box = boxes[number]
            yield from (_prose(spans, role), box)
            spans = []
        else:
            spans += [*(styled.get(number) or _inline(rows[number])), Span("\n")]
            number += 1
    yield _prose(spans, role)


def _inline(text: str, style: Style = Style.PLAIN, pattern: re.Pattern[str] = _INLINE) -> Iterator[Span]:
    done = 0
    may_match = "`" in text or "**" in text or "://" in text  # the pattern is slow to find nothing
    for found in pattern.finditer(text) if may_match else ():
        yield Span(text[done : found.start()], style)
        done = found.end()
        match found.lastgroup:
            case "code":
                yield Span(found["code"], Style.CODE)
            case "bold":
                yield from _inline(found["bold"], style | Style.BOLD)
            case "target":
                yield from _inline(f"{found['label']} (", style, _INLINE)
                yield from (Span(found["target"], Style.LINK), Span(")", style))
            case _:
                url = _without_punctuation(found["url"])
                yield Span(url, Style.LINK)
                done = found.start() + len(url)
    yield Span(text[done:], style)


def _without_punctuation(url: str) -> str:
    """An address without the end of the sentence around it. A bracket that it opened itself stays."""
    bare = url.rstrip(".,;:!?*)]")
    return url[: len(bare) + 1] if bare.count("(") > bare.count(")") and url[len(bare) :][:1] == ")" else bare


def _prose(spans: Iterable[Span], role: Role) -> Line:
    """Join spans into one line, without line breaks at its ends."""
    spans = [span for span in spans if span.text]
    if not any(span.style for span in spans):
        return Line(role, "".join(span.text for span in spans).strip("\n"))
    runs = groupby(spans, lambda span: span.style)
    merged = [Span("".join(span.text for span in run), style) for style, run in runs]
    merged[0] = merged[0]._replace(text=merged[0].text.lstrip("\n"))
    merged[-1] = merged[-1]._replace(text=merged[-1].text.rstrip("\n"))
    kept = tuple(span for span in merged if span.text)
    return Line(role, "".join(span.text for span in kept), spans=kept)


def _table(rows: list[str]) -> str:
    """Align a table's columns, for a fixed-width block."""
    header, _, *body = (_cells(row) for row in rows)
    by_column = zip_longest(header, *body, fillvalue="")
    widths = [min(max(map(columns, column)), _MAX_COLUMN_WIDTH) for column in by_column]

    def aligned(cells: list[str]) -> str:
        padded = (cell + " " * (size - columns(cell)) for cell, size in zip(cells, widths, strict=False))
        return " | ".join(padded).rstrip()

    return "\n".join([aligned(header), "-|-".join("-" * size for size in widths), *map(aligned, body)])


def _cells(row: str) -> list[str]:
    text = "".join(span.text for span in _inline(row.strip().removeprefix("|").removesuffix("|")))
    return [cell.strip() for cell in re.split(r"(?<![\\|])\|(?!\|)", text)]
