"""Shows an action's arguments. Each has a line of its own, so that none can pose as another."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

from pydantic import JsonValue

from yourcall.card import DIFF, Line, Role
from yourcall.model.approvals import same_value
from yourcall.util.masking import Masker
from yourcall.util.text import escape_invisible, mark_blanks, sanitize, shorten
from yourcall.util.translations import Locale, translate
from yourcall.views.argument_kinds import is_command, is_content, language_of, path_name, text_pairs
from yourcall.views.diffs import Diff, diff_of_patch, diff_of_texts
from yourcall.views.markdown import prose_lines
from yourcall.views.patches import is_patch, read_patch

_MAX_SEPARATE_LINES = 30
_MAX_SHORT_CHARS = 60
_MAX_PREFIX_CHARS = 80
_MAX_NAMED_FILES = 3

_PLAIN_NAME = re.compile(r"[\w$@/-]+")
_PLAIN_PATH = re.compile(r"(?:[A-Za-z]:)?[\w./\\@~+\[\]-]{1,150}")
_SCALAR = re.compile(r"true|false|null|-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?")


class _Place(NamedTuple):
    """Where a value stands among the arguments, and what that says about it."""

    label: str = ""  # such as edits[0].old_string, safe to show
    name: str = ""  # its own key, which may say that it is a secret
    file: str = ""  # the path of the file that the arguments around it are about
    show: str | None = None  # what `Action.show` says


@dataclass(frozen=True)
class ArgumentsView:
    """Draws the lines of one action."""

    masker: Masker
    show: Mapping[str, str]
    locale: Locale

    def lines(self, name: str, original: dict[str, JsonValue], args: dict[str, JsonValue]) -> Iterator[Line]:
        """Yield the action's name, what was changed in the `original` arguments, and then the arguments."""
        yield Line(Role.CODE, self._one_row(name))
        complete = set()
        for key, value in args.items():
            if not same_value(original[key], value):
                place = self._member_place(_Place(), key)
                change = self._short_change(place, original[key], value)
                yield from [change] if change else self._long_change(place, original[key], value)
                if change:
                    complete.add(key)
        yield from _merge_if_many(list(self._members(_Place(), args, complete)))

    def _short_change(self, place: _Place, old: JsonValue, new: JsonValue) -> Line | None:
        """`old → new`, if both are short and neither could be taken for the other's end."""
        sides = [self._json(place, v) if not isinstance(v, str) else self._text(place, v) for v in (old, new)]
        if any(len(side) > _MAX_SHORT_CHARS or "\n" in side or "→" in side for side in sides):
            return None
        if sides[0].split() == sides[1].split():
            return None
        return Line(Role.CODE, " → ".join(sides), self._lead(place.label, [self._translate("edited")]))

    def _long_change(self, place: _Place, old: JsonValue, new: JsonValue) -> Iterator[Line]:
        both_text = isinstance(old, str) and isinstance(new, str)
        texts = [str(v) if both_text else json.dumps(v, ensure_ascii=False, indent=2) for v in (old, new)]
        diff = diff_of_texts(texts[0], texts[1], partial(self.masker.argument, place.name), self.locale)
        yield from self._diff(self._lead(place.label, [self._translate("edited")]), diff)

    def _members(
        self, parent: _Place, args: dict[str, JsonValue], skip: Iterable[str] = ()
    ) -> Iterator[Line]:
        pairs = text_pairs(args)
        left_out = {*skip, *pairs.values()}
        path = path_name(args)
        if path is not None:
            parent = parent._replace(file=str(args[path]))
        # The only diff is headed by its file's path, which then needs no line of its own.
        is_headed = path is not None and len(pairs) == 1 and not parent.label and self._is_plain(parent.file)
        for key, value in args.items():
            place = self._member_place(parent, key)
            if key in pairs:
                label = f"{place.label} → {self._member_place(_Place(), pairs[key]).label}"
                if self._is_plain(parent.file):
                    label = parent.file if is_headed else f"{parent.file} · {parent.label or label}"
                mask = partial(self.masker.argument, key)
                yield from self._diff(
                    label, diff_of_texts(str(value), str(args[pairs[key]]), mask, self.locale)
                )
            elif key not in left_out and not (is_headed and key == path):
                yield from self._value(place, value)

    def _member_place(self, parent: _Place, key: str) -> _Place:
        label = self._one_row(key)
        if not _PLAIN_NAME.fullmatch(key):
            label = json.dumps(label, ensure_ascii=False)
        if parent.label:
            return parent._replace(label=f"{parent.label}.{label}", name=key)
        return parent._replace(label=label, name=key, show=self.show.get(key))

    def _value(self, place: _Place, value: JsonValue) -> Iterator[Line]:
        if isinstance(value, str):
            yield from self._string(place, value)
        elif isinstance(value, dict | list) and _holds_text(value):
            yield from self._parts(place, value)
        else:
            text = self._json(place, value)
            yield Line(Role.CODE, text, place.label, language="json" if "\n" in text else None)

    def _parts(self, place: _Place, value: dict[str, JsonValue] | list[JsonValue]) -> Iterator[Line]:
        """A list or an object that JSON would garble is shown part by part."""
        if len(place.label) > _MAX_PREFIX_CHARS:
            yield Line(Role.CODE, "…", place.label)
            place = place._replace(label=shorten(place.label, _MAX_PREFIX_CHARS // 2))
        if isinstance(value, dict):
            yield from self._members(place, value)
            return
        if all(isinstance(word, str) for word in value):  # a command's words are masked together
            value = list(json.loads(self.masker.text(json.dumps(value))))
        for index, (before, item) in enumerate(zip([None, *value], value, strict=False)):
            # In ["--password", "…"], the option names the value.
            name = before if isinstance(before, str) and before.startswith("--") else place.name
            yield from self._value(place._replace(label=f"{place.label}[{index}]", name=name), item)

    def _string(self, place: _Place, value: str) -> Iterator[Line]:
        language = self._language(place, value)
        if language == DIFF and value.strip():
            patch = read_patch(value)
            paths = patch.paths[:_MAX_NAMED_FILES]
            named = ", ".join(path for path in paths if self._is_plain(path))
            more = ", …" if named and len(patch.paths) > len(paths) else ""
            diff = diff_of_patch(patch, partial(self.masker.argument, place.name), self.locale)
            yield from self._diff(f"{place.label} · {named}{more}" if named else place.label, diff)
            return
        if language == "markdown" and (place.show or place.label == "plan"):
            text = escape_invisible(self.masker.argument(place.name, value).replace("\r\n", "\n"))
            # Prose is masked again on its own, which must not hide what another argument runs.
            is_prose = sanitize(text) == text and not _could_pose(text) and not _SCALAR.fullmatch(text)
            if is_prose and (lines := prose_lines(text, Role.CONTEXT, place.label)):
                yield from lines
                return
        lead = self._lead(place.label, [self._translate("text")] if _could_pose(value) else [])
        yield Line(Role.CODE, self._text(place, value), lead, language=language)

    def _language(self, place: _Place, value: str) -> str | None:
        if place.show:
            return place.show.lower()
        if is_patch(value):
            return DIFF
        if is_command(place.name):
            return "shell"
        if place.label == "plan" and re.search(r"\S\s+\S", value):
            return "markdown"
        return language_of(place.file) if is_content(place.name) or "\n" in value else None

    def _diff(self, label: str, diff: Diff) -> Iterator[Line]:
        # The close-ups go first, since a card that is too long keeps its beginning.
        if diff.close_ups:
            yield Line(
                Role.CODE, diff.close_ups, self._lead(label, [self._translate("close_up")]), language=""
            )
        yield Line(Role.CODE, diff.text, self._lead(label, diff.notes), language=DIFF)

    def _text(self, place: _Place, value: str) -> str:
        """Text stands as it is. Quotes tell it from a number or show its blank edges; so do marks."""
        text = escape_invisible(self.masker.argument(place.name, value))
        if "\n" not in text:
            return f'"{text}"' if not text or text != text.strip() or _SCALAR.fullmatch(text) else text
        body = text.strip()
        if not body:
            return mark_blanks(text).removesuffix("\n")
        head, tail = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
        blank_rows, newline, indent = head.rpartition("\n")
        # Nearly every file ends in one line break.
        if tail != "\n" or "\n" not in body:
            tail = mark_blanks(tail).removesuffix("\n")
        return mark_blanks(blank_rows + newline) + indent + body + tail

    def _json(self, place: _Place, value: JsonValue) -> str:
        text = json.dumps(value, ensure_ascii=False)
        if len(text) > _MAX_SHORT_CHARS:
            text = json.dumps(value, ensure_ascii=False, indent=2)
        return escape_invisible(self.masker.argument(place.name, text))

    def _one_row(self, name: str) -> str:
        return escape_invisible(self.masker.text(name)).replace("\n", "↵")

    def _is_plain(self, path: str) -> bool:
        """Whether a path may stand in a lead, where it must not pass for the card's own words."""
        return bool(_PLAIN_PATH.fullmatch(path)) and self._one_row(path) == path

    def _lead(self, label: str, notes: Sequence[str]) -> str:
        return (
            self._translate("noted", name=label, notes=self._translate("separator").join(notes))
            if notes
            else label
        )

    def _translate(self, entry: str, **blanks: object) -> str:
        return translate(f"action.{entry}", self.locale, **blanks)


def _holds_text(value: JsonValue) -> bool:
    """Whether a value holds old and new text, or a string that JSON would have to escape."""
    if isinstance(value, dict):
        return any(map(_holds_text, value.values())) or bool(text_pairs(value))
    if isinstance(value, list):
        return any(map(_holds_text, value))
    return isinstance(value, str) and re.search(r'["\\\x00-\x1f]', value) is not None


def _could_pose(text: str) -> bool:
    """Whether a text could be taken for a list, an object, or another text in quotes."""
    text = text.strip()
    ends = text[:1] + text[-1:]
    return ends in ("[]", "{}") or (ends == '""' and "\n" not in text)


def _merge_if_many(lines: list[Line]) -> Iterator[Line]:
    """Hundreds of values read better as one block. There, a bar marks the rows that belong to one value."""
    if len(lines) <= _MAX_SEPARATE_LINES:
        yield from lines
        return
    for is_value, group in groupby(lines, lambda line: line.role is Role.CODE and line.language != DIFF):
        run = list(group)
        if is_value and len(run) > 1:
            yield Line(Role.CODE, "\n".join(map(_barred, run)), language="")
        else:
            yield from run


def _barred(line: Line) -> str:
    if "\n" not in line.text:
        return line.plain
    return "\n│ ".join([f"{line.lead}:", *line.text.removesuffix("\n").split("\n")])
