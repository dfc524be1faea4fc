"""Says in one short line what an action would do."""

import json
import re
import shlex
from collections.abc import Iterator

from pydantic import JsonValue
from pydantic_core import to_json

from yourcall.card import Span, Style
from yourcall.model.questions import Action
from yourcall.util.caching import cached_by_text
from yourcall.util.masking import Masker
from yourcall.util.text import escape_invisible, shorten, width
from yourcall.util.translations import Locale, Texts, current_texts, translate
from yourcall.views.argument_kinds import bare_name, is_command, is_content, path_name, text_pairs
from yourcall.views.diffs import count_changes, counts_text
from yourcall.views.patches import is_patch, read_patch

_MAX_CHARS = 100
_MAX_SUBJECT_CHARS = 70
_MAX_VALUE_CHARS = 40
# A secret can be masked only in the whole of a value, so a longer value is left out and not cut.
_MAX_MASKED_CHARS = 2000

# Only a well-known tool gives way to a verb. The name of any other says something that its arguments do not.
_TOOLS = {
    "run": "bash sh shell powershell terminal run exec execute localshell shellcommand execcommand"
    " executecommand runcommand runshellcommand runterminalcmd runinterminal",
    "edit": "edit multiedit editfile replace strreplace searchreplace replaceinfile"
    " applypatch applydiff patch",
    "write": "write writefile writetofile createfile",
    "read": "read readfile",
    "fetch": "fetch webfetch fetchurl",
    "plan": "exitplanmode",
}
_VERBS = {tool: verb for verb, tools in _TOOLS.items() for tool in tools.split()}
_PLAN_MARK = re.compile(r"^[#\s]*(?:Plan: *(?=\S))?")
# Beside a verb, these say nothing about what will happen.
_REMARKS = {"description", "justification", "explanation", "instruction", "prompt", "timeout", "planfilepath"}


def action_summary(action: Action, locale: Locale) -> tuple[Span, ...]:
    """Return what is wanted in about 100 characters, masked. An ellipsis stands wherever there is more."""
    return _spans(to_json([action.name, action.args]).decode(), locale, current_texts())


@cached_by_text
def _spans(action: str, locale: Locale, _: Texts) -> tuple[Span, ...]:
    name, args = json.loads(action)
    return _Summary(name, args, Masker(action), locale).spans()


class _Summary:
    """Names an action's subject, and then lists the arguments that are left while there is room."""

    def __init__(self, name: str, args: dict[str, JsonValue], masker: Masker, locale: Locale) -> None:
        self.name = name
        self.left = args
        self.masker = masker
        self.locale = locale

    def spans(self) -> tuple[Span, ...]:
        verb = _VERBS.get(bare_name(self.name), "")
        if subject := self.subject(verb):
            spans = [Span(translate(f"action.{verb}", self.locale) + " "), *subject]
            self.left = {
                name: value
                for name, value in self.left.items()
                if bare_name(name) not in _REMARKS and (bare_name(name), value) != ("replaceall", False)
            }
        else:
            spans = [Span(shorten(self.flat(self.name), _MAX_SUBJECT_CHARS), Style.CODE)]
            if patch := self.patch():
                spans += [Span(" "), *patch]
        rest = self.listing(_MAX_CHARS - sum(width(span.text) for span in spans))
        return (*spans, Span(f" {rest}")) if rest else tuple(spans)

    def subject(self, verb: str) -> list[Span]:
        path = path_name(self.left)
        for name, value in self.left.items():
            if verb == "run" and is_command(name) and (command := _command_text(value)):
                return self.opening(name, command)
            if not isinstance(value, str) or not value.strip():
                continue
            if (verb, name) in (("fetch", "url"), ("plan", "plan")):
                return self.opening(name, _PLAN_MARK.sub("", value) if verb == "plan" else value)
        if verb == "edit" and (spans := self.patch()):
            return spans
        if verb not in ("edit", "write", "read") or path is None or not self.left[path]:
            return []
        spans = [self.path(str(self.left.pop(path)))]
        if verb == "write":
            self.left = {name: value for name, value in self.left.items() if not is_content(name)}
        elif verb == "edit" and (counts := list(self.take_edits())):
            spans.append(Span(f" ({counts_text(*map(sum, zip(*counts, strict=True)))})"))
        return spans

    def opening(self, name: str, text: str) -> list[Span]:
        """The first line of an argument, and how many it has if there are more."""
        del self.left[name]
        first, *others = text.strip(" \t\n").split("\n")
        shown = shorten(self.flat(first) + (" …" if others else ""), _MAX_SUBJECT_CHARS)
        count = translate("action.more_lines", self.locale, count=len(others) + 1)
        return [Span(shown or "…", Style.CODE), *([Span(f" {count}")] if others else [])]

    def path(self, path: str) -> Span:
        """A long path loses its middle, since both ends say where the file is."""
        shown = self.flat(path)
        return Span(shown if len(shown) <= 60 else f"{shown[:20]}…{shown[-39:]}", Style.CODE)

    def patch(self) -> list[Span]:
        """The files and counts of the first argument that is a patch, if one is."""
        patches = (
            (name, value) for name, value in self.left.items() if isinstance(value, str) and is_patch(value)
        )
        name, text = next(patches, ("", ""))
        if not (text and (patch := read_patch(text)).paths):
            return []
        self.left = {
            key: value for key, value in self.left.items() if key != name and value != patch.paths[0]
        }
        notes = counts_text(patch.signs.count("+"), patch.signs.count("-"))
        if patch.deleted:
            notes += ", " + translate("action.deleted", self.locale, count=len(patch.deleted))
        others = len(patch.paths) - 1
        more = " " + translate("action.more_files", self.locale, count=others) if others else ""
        return [self.path(patch.paths[0]), Span(f"{more} ({notes})")]

    def take_edits(self) -> Iterator[tuple[int, int]]:
        """Count the lines that each pair of old and new text changes, also in a list of edits."""
        edits = self.left.get("edits")
        listed = [edit for edit in edits if isinstance(edit, dict)] if isinstance(edits, list) else []
        if listed and listed == edits and all(text_pairs(edit) and not path_name(edit) for edit in listed):
            del self.left["edits"]
        else:
            listed = []
        for args in (self.left, *map(dict, listed)):
            for old, new in text_pairs(args).items():
                yield count_changes(str(args.pop(old)), str(args.pop(new)))
            self.left |= {name: value for name, value in args.items() if value is not False}

    def listing(self, room: int) -> str:
        """The arguments that are left. One that does not fit is left out whole, so that no number is cut."""
        items: list[str] = []
        for name, value in self.left.items():
            item = f"{self.value('', name)}={self.value(name, value)}"
            room -= width(item) + 2
            if room < 0:
                return ", ".join([*items, "…"])
            items.append(item)
        return ", ".join(items)

    def value(self, name: str, value: JsonValue) -> str:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) > _MAX_MASKED_CHARS:
            return "…"
        shown = shorten(self.flat(text, name), _MAX_VALUE_CHARS)
        could_pose = isinstance(value, str) and re.search(r'^$|^ | $|[,="]', shown)
        return '"{}"'.format(shown.replace('"', '\\"')) if could_pose else shown

    def flat(self, text: str, name: str = "") -> str:
        masked = self.masker.argument(name, text)
        if len(masked) > 4 * _MAX_CHARS:
            masked = f"{masked[: 2 * _MAX_CHARS]}…{masked[-2 * _MAX_CHARS :]}"
        return escape_invisible(masked).replace("\n", "↵").replace("\t", "⇥")


def _command_text(command: JsonValue) -> str:
    """A command, which may be given as a list of words. Empty if it is neither."""
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        return shlex.join(map(str, command))
    return command if isinstance(command, str) and command.strip() else ""
