"""Pure functions that render cards and notes in DingTalk's markdown, with or without buttons as links.

DingTalk documents no escape for its markdown, and lets HTML through. Character references are safe whatever
an app makes of them: at worst they are shown as they are. It has no fixed-width text, so a block of code is a
quotation, and code within a sentence is in italics.
"""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from yourcall.bots.dingtalk.codes import ButtonSigner, short_code
from yourcall.bots.dingtalk.commands import how_to_type
from yourcall.card import Card, Control, Deadline, Line, Note, Role, Span, Style
from yourcall.util.text import one_line, shorten
from yourcall.util.translations import translate

MAX_MESSAGE_BYTES = 15_000
CAPACITY_BYTES = 4500  # leaves room for every button that a card can have, at over 100 bytes each

_CHINA = timezone(timedelta(hours=8))
_SEND = "dtmd://dingtalkclient/sendMessage?content="
_MAX_NAMED_BUTTONS = 16  # with more buttons than this, a tap's text goes without its label
_BREAK = "  \n"
_INVISIBLE = "\N{WORD JOINER}"

_SYNTAX = re.compile(
    r"""[\\`*_\[\]<>&~|$\t]
      | ^[#+=-] | (?<=[0-9])[.)](?=\s|$)    # a heading, a rule or a list
      | ^\s | \s$ | (?<=\ )\                # spaces that would be dropped
      | (?:(?<=dtmd)|(?<=dingtalk)):(?=//)  # an address that, as a link, would act in the reader's name
    """,
    re.VERBOSE | re.IGNORECASE,
)
_KEPT_SPACES = {" ": "\u00a0", "\t": "\u2003"}


class Content(NamedTuple):
    """A message's title for notifications, its markdown, and its buttons in groups."""

    title: str
    text: str
    controls: Sequence[Sequence[Control]] = ()


def card_content(card: Card, zone: tzinfo | None) -> Content:
    """Render a card for the template, with its deadline in `zone` or else in China's time."""
    text = "\n\n".join([*_body(card), *_deadline(card.deadline, zone)])
    return Content(_title(card.summary), text, (card.choices, card.actions, card.exits))


def note_content(note: Note, *, direct: bool) -> Content:
    """Render a note for the template. With a prompt, add how to answer in a direct chat or a group."""
    lines = list(note.lines)
    if prompt := note.prompt:
        entry = "dingtalk.type_here" if direct else "dingtalk.type_in_group"
        lines.append(Line(Role.HINT, translate(entry, prompt.locale, code=short_code(prompt.button.ask_id))))
    return Content(_title(lines[0].plain), "\n\n".join(map(_line, lines)), (note.controls,))


def card(card: Card, signer: ButtonSigner, zone: tzinfo | None) -> str:
    """Render a card as a message's `msgParam`. Its links may not work, so it says what to type instead."""
    blocks = _body(card)
    named = len(card.controls) <= _MAX_NAMED_BUTTONS
    rows = [*([choice] for choice in card.choices), card.actions, card.exits]
    blocks += (_buttons(row, signer, named=named) for row in rows if row)
    if card.controls:
        blocks.append(_line(Line(Role.HINT, how_to_type(card))))
    return _message(_title(card.summary), [*blocks, *_deadline(card.deadline, zone)])


def note(note: Note, signer: ButtonSigner, *, direct: bool) -> str:
    """Render a note as a message's `msgParam`."""
    content = note_content(note, direct=direct)
    buttons = [_buttons(note.controls, signer, named=True)] if note.controls else []
    return _message(content.title, [content.text, *buttons])


def size(text: str) -> int:
    """Return the number of bytes that a text adds to a message, at most."""
    return len(json.dumps(f"{_BREAK}> ".join(_escaped(text)), ensure_ascii=False).encode())


def _body(card: Card) -> list[str]:
    blocks = list(map(_line, card.lines))
    code = short_code(card.ask_id)
    if card.lines[0].is_code or "\n" in card.lines[0].text:  # at its end, it would pass for the agent's text
        blocks.insert(0, _line(Line(Role.META, code)))
    else:
        blocks[0] += f" · {code}"
    return blocks


def _title(text: str) -> str:
    return one_line(text, 60)


def _message(title: str, blocks: Sequence[str]) -> str:
    return json.dumps({"title": title, "text": "\n\n".join(blocks)}, ensure_ascii=False)


def _escaped(text: str) -> Iterator[str]:
    return (_SYNTAX.sub(_reference, row or " ") for row in text.split("\n"))


def _reference(found: re.Match[str]) -> str:
    return f":{_INVISIBLE}" if found[0] == ":" else f"&#{ord(_KEPT_SPACES.get(found[0], found[0]))};"


def _line(line: Line) -> str:
    lead = line.lead + line.joint
    is_short_value = line.role is Role.CODE and lead and "\n" not in line.text
    if is_short_value or not (line.is_code or line.role is Role.CONTEXT):
        if not (lead or line.spans):
            stars = "**" * line.is_heading
            return _BREAK.join(f"{stars}{row}{stars}" for row in _escaped(line.text))
        base = Style.BOLD if line.is_heading else Style.PLAIN
        spans = [Span(lead, Style.BOLD), *(Span(text, style | base) for text, style in line.styled)]
        return _BREAK.join(_rows(spans))
    # A quotation keeps a value's lines, or bold words in the context, from posing as other arguments.
    above = _BREAK.join(_rows([Span(lead.rstrip(), Style.BOLD)])) + "\n\n" if lead else ""
    rows = _escaped(line.text) if line.is_code else _rows(line.styled)
    return above + _BREAK.join(f"> {row}" for row in rows)


def _rows(spans: Sequence[Span]) -> Iterator[str]:
    """Render spans row by row, since emphasis cannot cross a line break."""
    rows: list[list[Span]] = [[]]
    for text, style in spans:
        first, *others = text.split("\n")
        rows[-1].append(Span(first, style))
        rows += ([Span(other, style)] for other in others)
    return map(_row, rows)


def _row(spans: Sequence[Span]) -> str:
    text = "".join(span.text for span in spans) or " "
    # One cell for each character. The row is escaped whole, as what counts as syntax depends on its place.
    cells = list(text)
    for found in _SYNTAX.finditer(text):
        cells[found.start()] = _reference(found)
    end = 0
    for style, run in groupby(spans, lambda span: span.style):
        part = "".join(span.text for span in run)
        start, end = end, end + len(part)
        if Style.LINK in style and part:
            _link(cells, start, end, part)
        elif style and part.strip():
            _emphasize(cells, end - len(part.lstrip()), start + len(part.rstrip()), style)
    return "".join(cells)


def _link(cells: list[str], start: int, end: int, url: str) -> None:
    if start and cells[start - 1] == "!":  # it would make the link an image
        cells[start - 1] = "&#33;"
    cells[start] = f"[{cells[start]}"
    cells[end - 1] += f"]({quote(url, safe=':/?#@!$&+,;=%')})"


def _emphasize(cells: list[str], start: int, end: int, style: Style) -> None:
    """Put stars around cells. Markdown ignores stars between punctuation and a word, or beside others."""
    stars = "**" * (Style.BOLD in style) + "*" * bool(style & (Style.ITALIC | Style.CODE))
    before, after = cells[start - 1] if start else " ", cells[end] if end < len(cells) else " "
    opening = stars if before == " " or cells[start].isalnum() else stars + _INVISIBLE
    closing = stars if after == " " or cells[end - 1].isalnum() else _INVISIBLE + stars
    cells[start] = _INVISIBLE * before.endswith("*") + opening + cells[start]
    cells[end - 1] += closing


def _deadline(deadline: Deadline | None, zone: tzinfo | None) -> list[str]:
    if deadline is None:
        return []
    moment = datetime.fromtimestamp(deadline.at, zone or _CHINA)
    when = f"{moment:%Y-%m-%d %H:%M} UTC{moment.isoformat()[-6:]}"
    return [_line(Line(Role.HINT, f"{deadline.before}{when}{deadline.after}"))]


def _buttons(controls: Sequence[Control], signer: ButtonSigner, *, named: bool) -> str:
    links = []
    for control in controls:
        sent = f"{shorten(control.label, 20) if named else ''} {signer.sign(control.button)}".lstrip()
        links.append(f"[{''.join(_escaped(control.caption))}]({_SEND}{quote(sent, safe=':')})")
    return "\u3000·\u3000".join(links)
