"""A question's options, in whatever form they came. None is ever dropped."""

import json
import re
from typing import Any

from yourcall.errors import BadInput
from yourcall.model.questions import MAX_OPTIONS, Option, Question
from yourcall.model.values.base import trim
from yourcall.reader.jsontext import decoded, load_json
from yourcall.reader.spelling import Vocabulary, first, name_key, text_in, unwrapped
from yourcall.util.text import fold

_CLEAN = frozenset(("label", "description", "value"))
_FIELDS = Vocabulary(sorted(_CLEAN), value="const", description="desc")
_WRAPPERS = ("options", "option", "choices", "choice", "values", "list", "suggest")
_NOTES = ("title", "subtitle", "text", "hint", "detail", "details", "explanation", "reason")
_PREVIEWS = ("markdown", "html", "code", "snippet", "codesnippet", "diff", "mockup", "example", "sample")
_SHORT_CODE = r"[\w.-]{1,12}"  # such as a country's, which previews nothing
_MARKER = r"(?:[-*•]\s|\(?(?:\d{1,2}|[A-Za-z])(?:[)）、．]|[.:]\s))\s*"
_OTHER = r"""(?x) (?:other|others|something\ else|其他|其它)
    (?:[\s.:_]* | \ ?[-(:,–—]\ ?(?:please\ )?(?:specify|describe|explain|type|enter|write|free.?text|custom
        |i['’]ll\ |let\ me\ |请|自定义|手动|自行).{0,40})"""
_FIX = 'pass a list such as ["A", "B"] or [{"label": "A", "description": "…"}]'


def read_options(given: Any, path: str) -> list[Any]:
    """Return the options in a list, an object or lines of text, each in a form that `Option` takes."""
    items = _items(given, path)
    if len(items) > MAX_OPTIONS:
        raise BadInput(f"{len(items)} is over the limit of {MAX_OPTIONS} options; offer fewer", field=path)
    return [_option(item, f"{path}[{index}]") for index, item in enumerate(items)]


def _items(given: Any, path: str) -> list[Any]:
    if isinstance(given, str):
        given = decoded(given, path)
    if isinstance(given, str):
        return _lines(trim(given), path)
    if isinstance(given, dict):
        inner = unwrapped(given, _WRAPPERS)
        return _items(inner, path) if isinstance(inner, list | dict) and inner is not given else [inner]
    if not isinstance(given, list | tuple):
        raise BadInput(_FIX, field=path)
    if len(given) == 1 and isinstance(only := decoded(given[0], path), list):
        return _items(only, path)
    items = []
    for item in given:
        if isinstance(item, str) and ('"label":' in item or "'label':" in item):  # other JSON may be meant
            item = decoded(item, path)
        if isinstance(item, dict) and "label" not in item:
            items += _items(item, path)
        else:
            items.append(item)
    return items


def _lines(text: str, path: str) -> list[Any]:
    """One option a line. A comma may be part of an option, so nothing is split there."""
    if re.fullmatch(r"\[[-\d\s.,]+\]", text):
        return list(load_json(text))
    lines = [line for line in map(trim, text.splitlines()) if line]
    markers = [re.match(_MARKER, line) for line in lines]
    is_markup = text.startswith(("[", "{", "<", "```"))
    if lines and (len(lines) == 1 or any(markers) != all(markers) or is_markup or lines[0][-1] in ":："):
        raise BadInput(f"cannot tell where each option in this text ends; {_FIX}", field=path)
    return [line[marker.end() :] if marker else line for line, marker in zip(lines, markers, strict=True)]


def _option(given: Any, path: str) -> Any:
    if isinstance(given, str | Option):
        return given
    if isinstance(given, bool | int | float):
        return {"label": given}
    if not isinstance(given, dict):
        raise BadInput(f"an option is a string or an object with a label; {_FIX}", field=path)
    if type(given.get("label")) is str and given.keys() <= _CLEAN and given.get("value", "") is not None:
        return given
    fields, rest = _FIELDS.split(given, path)
    _FIELDS.refuse_near_misses(rest, path)
    if first(rest, ("options", "choices", "items", "children")):
        raise BadInput("options cannot hold further options; pass one flat list", field=path)
    option = {name: text_in(value) for name, value in fields.items() if value is not None}
    if "value" not in option and (name := first(rest, ("id", "key"))) is not None:
        option["value"] = name
    if "label" not in option:
        label = first(rest, ("text", "title", "name", "option", "choice", "content", "answer", "$text"))
        if "item" in rest or (label is None and not option):
            raise BadInput(f"missing; {_FIX}", field=f"{path}.label")
        option["label"] = (
            text_in(label) if label is not None else option.get("value", option.get("description"))
        )
    notes = [note for name, note in rest.items() if name_key(name) in _NOTES and isinstance(note, str)]
    if notes and isinstance(description := option.get("description", ""), str):
        lines = [description, *(note for note in notes if note not in (option["label"], description))]
        option["description"] = "\n".join(filter(None, lines)) or None
    previews = [_preview(value) for name, value in rest.items() if value and _is_preview(name, value)]
    if previews := [text for text in dict.fromkeys(previews) if text != option["label"]]:
        option["preview"] = "\n\n".join(previews)
    return option


def _is_preview(name: str, value: Any) -> bool:
    """Known by its name or, under any other, by having several lines."""
    spelt = name_key(name)
    if spelt.startswith("preview") or spelt.endswith("preview"):
        return isinstance(value, str | list | dict) and not spelt.endswith(("format", "type", "language"))
    if not isinstance(value, str) or spelt in _NOTES:
        return False
    return not re.fullmatch(_SHORT_CODE, value) if spelt in _PREVIEWS else "\n" in value.strip()


def _preview(given: Any) -> str:
    if isinstance(given, dict):
        given = first(given, ("text", "content", *_PREVIEWS)) or given
    if isinstance(given, list) and all(isinstance(line, str) for line in given):
        return "\n".join(given)
    return given if isinstance(given, str) else json.dumps(given, indent=2, ensure_ascii=False, default=str)


def with_one_other(question: Question) -> Question:
    """Remove the asker's own "Other" option, since the card has one that collects the text."""
    if not question.takes_other or question.type != "string":
        return question
    own = [option for option in question.options if len(option.label) < 60 and _is_other(option)]
    defaults = question.default if isinstance(question.default, list) else [question.default]
    if len(own) != 1 or len(question.options) == 1 or own[0].value in defaults:
        return question
    options = [option for option in question.options if option is not own[0]]
    if question.fewest_picks > len(options) + 1:
        return question
    return question.model_copy(
        update={"options": options, "placeholder": question.placeholder or own[0].description}
    )


def _is_other(option: Option) -> bool:
    if option.label.isascii() and option.label.lstrip()[0] not in "OoSs":
        return False
    plain_value = option.value == option.label or fold(option.value).strip("_") in ("other", "custom")
    return plain_value and re.fullmatch(_OTHER, fold(option.label)) is not None
