"""Renders cards and notes as the arguments of sendMessage and editMessageText."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from time import gmtime, strftime
from typing import Any

from yourcall.bots.telegram.markup import Span, as_shown, html, link, mention
from yourcall.card import DIFF, Card, Control, Deadline, Line, Note, Prompt, Role, Stack, Style, Tone
from yourcall.util.text import columns, reveal_invisible, shorten, width
from yourcall.util.translations import translate

Json = dict[str, Any]

_MAX_MESSAGE_CHARS = 4096
CAPACITY_CHARS = _MAX_MESSAGE_CHARS - 300
"""Telegram's limit, less room for a card's deadline and for mentions."""

_MAX_BREAK_CHARS = 2  # between two lines, or between a lead and its text
_MAX_INLINE_CODE_CHARS = 60
_ROW_COLUMNS = 32  # of a phone's keyboard, in characters of any Latin label
_ACTION_ROW_COLUMNS = 40  # of the same keyboard in our own labels, which have few wide letters
_MIN_BUTTON_COLUMNS = 8  # the least that a thumb can hit
_TAGS = {Role.META: "i", Role.HINT: "i"}
_STYLES = {Tone.PRIMARY: "success", Tone.DANGER: "danger"}


def measure(text: str) -> int:
    """Return the most that a line's lead or text adds to a message, with the break beside it."""
    return width(as_shown(text)) + _MAX_BREAK_CHARS if text else 0


def card(card: Card, now: float, names: Mapping[str, str] | None = None) -> Json:
    """Render a card with its deadline and buttons. `names` are of those whom it mentions, by id."""
    spans = list(_lines(card.lines))
    if card.deadline:
        spans += [Span("\n\n"), *_deadline(card.deadline, now)]
    spans += _mentions(names, spans) if names else ()
    # In pairs, so that Approve and Reject have the first row to themselves.
    actions = _rows(card.actions, _ACTION_ROW_COLUMNS, _ACTION_ROW_COLUMNS // 2)
    rows = [*_rows(card.choices), *actions, *_rows(card.exits)]
    return message(spans, {"inline_keyboard": rows}, silent=card.silent)


def stack(stack: Stack, now: float, names: Mapping[str, str] | None = None) -> Json:
    """Render a stack. Its buttons are all below its text, and their numbers tell whose they are."""
    heading, spans = list(_lines([stack.heading])), []
    for item in stack.items:
        spans += [Span("\n\n"), *_lines(item.lines, gap="\n")]
        spans += [Span("\n"), *_deadline(item.deadline, now)] if item.deadline else ()
    # Mentions go at the first edit. Beside the heading they take no row with them, so no button moves.
    heading += _mentions(names, [*heading, *spans], gap=" ") if names else ()
    rows = [*(row for item in stack.items for row in item.rows), *filter(None, [stack.actions])]
    keyboard = {"inline_keyboard": [list(map(_button, row)) for row in rows]}
    return message([*heading, *spans], keyboard, silent=stack.silent)


def note(note: Note, reader: Span | None = None, names: Mapping[str, str] | None = None) -> Json:
    """Render a note. In a group, `reader` is the mention of the person that the note is for."""
    lines = (*note.lines, *_initial(note.prompt, note.lines)) if note.prompt else note.lines
    spans = [*((reader, Span("\n")) if reader else ()), *_lines(lines)]
    spans += _mentions(names, spans) if names else ()
    if not note.prompt:
        keyboard = {"inline_keyboard": _rows(note.controls)} if note.controls else None
        return message(spans, keyboard, silent=note.silent)
    placeholder = shorten(" ".join((note.prompt.hint or note.prompt.title).split()), 64)
    # Unless it is selective, it opens the reply box of everyone in a group.
    markup = {"force_reply": True, "selective": bool(reader), "input_field_placeholder": placeholder}
    return message(spans, markup)


def message(spans: Iterable[Span], markup: Json | None = None, *, silent: bool = False) -> Json:
    """Render spans as one message, with the keyboard or reply box in `markup`."""
    return {
        "text": html(spans),
        "parse_mode": "HTML",
        "link_preview_options": {"is_disabled": True},
        "reply_markup": markup,
        "disable_notification": silent or None,
    }


def _mentions(names: Mapping[str, str], others: Sequence[Span], gap: str = "\n") -> list[Span]:
    """The names share whatever room the message has left."""
    lead = Span(f"{gap}🔔 ")
    room = _MAX_MESSAGE_CHARS - sum(width(as_shown(span.text)) for span in (*others, lead))
    each = max(room // len(names) - len(", "), 1)
    spans = [
        part for user, name in names.items() for part in (Span(", "), mention(user, shorten(name, each)))
    ]
    return [lead, *spans[1:]]


def _initial(prompt: Prompt, above: Sequence[Line]) -> Iterator[Line]:
    """A bot cannot fill the reply box, so the present value is shown as code, which a tap copies.

    A value that would have to be masked, spelled out or cut is left out, since its copy would be wrong.
    """
    value = prompt.initial
    line = Line(Role.CODE, value, translate("telegram.copy", prompt.locale))
    fits = sum(measure(each.lead) + measure(each.text) for each in (*above, line)) <= CAPACITY_CHARS
    if value.strip() and fits and reveal_invisible(value) == value == as_shown(value, "\t"):
        yield line


def _lines(lines: Sequence[Line], gap: str = "\n\n") -> Iterator[Span]:
    previous: Role | None = None
    for line in lines:
        if previous:
            together = line.continued or line.role in (previous, Role.META)
            yield Span("\n" if together else gap)
        previous = line.role
        is_block = _is_block(line)
        if line.lead:
            yield from (Span(line.lead, "b"), Span("\n" if is_block else line.joint))
        if is_block:
            yield Span(line.text, "pre", language=line.language or "")
        elif line.is_code:
            yield Span(line.text, "code")
        else:
            yield from _prose(line)


def _is_block(line: Line) -> bool:
    """Whether it is code that needs a box of its own. One short row stands beside its lead."""
    if not line.is_code:
        return False
    is_short = len(line.text) <= _MAX_INLINE_CODE_CHARS and "\n" not in line.text
    return not is_short or line.language == DIFF or (line.language is not None and not line.lead)


def _prose(line: Line) -> Iterator[Span]:
    usual = "b" if line.is_heading else "" if line.lead else _TAGS.get(line.role, "")
    for text, style in line.styled:
        if not style:
            yield Span(text, usual)
        elif Style.LINK in style:
            yield link(text, text)
        else:
            yield Span(text, "code" if Style.CODE in style else "b" if Style.BOLD in style else "i")


def _deadline(deadline: Deadline, now: float) -> Iterator[Span]:
    soon = deadline.at - now < 12 * 3600
    fallback = strftime("%H:%M UTC" if soon else "%Y-%m-%d %H:%M UTC", gmtime(deadline.at))
    yield Span(deadline.before, "i")
    form = "t" if soon else "Dt"
    yield Span(fallback, "tg-time", f' unix="{int(deadline.at)}" format="{form}"')
    yield Span(deadline.after, "i")


def _rows(
    controls: Sequence[Control], room: int = _ROW_COLUMNS, narrowest: int = _MIN_BUTTON_COLUMNS
) -> list[list[Json]]:
    """A row's buttons are equally wide and Telegram cuts their labels, so its widest label decides."""
    rows: list[list[Json]] = []
    widest = room
    for control in controls:
        needed = max(columns(control.caption) + 2, narrowest)
        widest = max(widest, needed)
        if not rows or widest * (len(rows[-1]) + 1) > room:
            rows.append([])
            widest = needed
        rows[-1].append(_button(control))
    return rows


def _button(control: Control) -> Json:
    button = {"text": control.caption, "callback_data": control.button.pack()}
    return button | {"style": _STYLES[control.tone]} if control.tone in _STYLES else button
