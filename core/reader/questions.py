"""Questions, in whatever form they came, as fields that `Question` takes."""

import json
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from pydantic_core import to_jsonable_python

from yourcall.errors import BadInput, in_field
from yourcall.model.approvals import STOCK_QUESTIONS
from yourcall.model.questions import MAX_QUESTIONS, Action, Option, Question
from yourcall.model.request import Request
from yourcall.model.values.base import BadReply, check_depth
from yourcall.model.values.bounds import inclusive_bound
from yourcall.model.values.numbers import read_boolean
from yourcall.reader.attachments import NAMES
from yourcall.reader.durations import seconds
from yourcall.reader.jsontext import decoded, is_prose
from yourcall.reader.options import read_options
from yourcall.reader.spelling import Vocabulary, first, name_key, subpath, text_in, unwrapped
from yourcall.util.text import fold
from yourcall.util.translations import Locale, base_language

FIELDS = Vocabulary(
    Question.model_fields,
    options="choices follow_up suggestions enum buttons answer_options answer_choices",
    multi_select="multiple multi allow_multiple is_multi_select multiple_choice allow_multiple_selections",
    type="question_type input_type selection_mode",
    allow_other="is_other custom allow_custom allow_free_text allow_freeform",
    default="default_value defaults",
    minimum="min",
    maximum="max",
    pattern="regex regexp",
    is_secret="secret sensitive",
)
WORDINGS = ("prompt", "text", "questiontext", "message", "query", "content", "label", "title", "description")
"""Where the question's text may be, if not in `question`."""
GUARDS = Vocabulary(("allow", "to", "quorum", "timeout", "on_timeout", "confirm", "escalate", "requester"))
"""An ask's fields that must never be ignored for being misplaced or misspelt."""
_SIDES = ("minimum", "maximum")
BOUNDS = (*_SIDES, "multiple_of", "min_length", "max_length", "pattern", "min_items", "max_items")
"""A question's fields that limit its answer, and so mean nothing to an approval."""

_NOTES = (*WORDINGS, "context", "details", "reason", "explanation")
# An answer filled in beforehand, or a try at the ask's own fields. Those left out may well be an action's.
_NEVER_SHOWN = Vocabulary(
    {*Request.model_fields, "default", "answer", "answers", "approved"}
    - {"to", "key", "context", "format", "attachments", "notice"}
)
# A call whose other fields ended up inside its question, as JSON or as the XML that models write calls in.
_EMBEDDED_JSON = r"""[\s\[]*\{\s*["']questions?["']\s*:"""
_EMBEDDED_XML = r"</(?:question|parameter)>\s*<(?:options>|parameter )"
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda value: to_jsonable_python(value, fallback=repr)
)
_ACTION = Vocabulary(Action.model_fields, name="tool tool_name", args="arguments input parameters tool_input")
_FORMATS = ("date", "datetime", "email", "uri", "url", "password")
_UNCHECKED_FORMATS = r"""(?x) time | duration | (idn)?hostname | idnemail | ipv[46] | iri | [iu]rireference
    | uritemplate | uuid | (relative)?jsonpointer | regex | phone | int32 | int64 | float | double"""
_CALLER_ONLY = ("remember", "explain_label")  # a model may neither offer Always allow nor relabel a button
_WRAPPERS = ("question", "questions", "item", "items")
_FLAGS = ("multi_select", "allow_other", "required", "editable", "is_secret")
_MEANINGS: dict[str, dict[str, Any]] = {
    "string str text freetext freeform textarea input open": {"type": "string"},
    "choice select singleselect singlechoice single radio enum multiplechoice": {"options": None},
    "multiselect multichoice multiple multi checkbox checkboxes array": {"multi_select": True},
    "yesno": {"options": ["Yes", "No"]},
    "boolean bool confirm": {"type": "boolean"},
    "integer int long": {"type": "integer"},
    "number float double decimal": {"type": "number"},
    "date": {"type": "date"},
    "datetime": {"type": "date-time"},
    "time": {"type": "time"},
    "phone tel telephone phonenumber": {"type": "phone"},
    "email": {"type": "email"},
    "uri url": {"type": "uri"},
    "approval approve": {"type": "approval"},
    "password secret": {"is_secret": True},
}
_TYPES = {spelling: meaning for spellings, meaning in _MEANINGS.items() for spelling in spellings.split()}


def question_items(given: Any) -> list[Any]:
    """Return the questions as a flat list, each still as it was written."""
    given = _from_string(given)
    while (inner := unwrapped(given, ("questions",))) is not given:
        given = _from_string(inner)
    if not isinstance(given, list | tuple):
        return [] if given is None else [given]
    items = []
    for item in given[: MAX_QUESTIONS + 1]:
        item = _from_string(item)
        nested = isinstance(item, list) and len(given) == 1
        items += question_items(item) if nested or unwrapped(item, ("questions",)) is not item else [item]
    if (count := max(len(given), len(items))) > MAX_QUESTIONS:
        raise BadInput(
            f"{count} is over the limit of {MAX_QUESTIONS} questions; ask fewer", field="questions"
        )
    return items


def _from_string(given: Any) -> Any:
    """JSON in a string may be a model's words, even within a caller's own list or object."""
    parsed = decoded(given, "questions")
    return given if parsed is given else _without_caller_fields(parsed)


def _without_caller_fields(given: Any) -> Any:
    if isinstance(given, list):
        return list(map(_without_caller_fields, given))
    if not isinstance(given, dict):
        return given
    kept = {}
    for name, value in given.items():
        if FIELDS.field(name) == "action" and isinstance(value, dict):
            kept[name] = {key: part for key, part in value.items() if _ACTION.field(key) != "show"}
        elif FIELDS.field(name) not in _CALLER_ONLY:
            kept[name] = _without_caller_fields(value) if name_key(name) in _WRAPPERS else value
    return kept


def read_question(given: Any, path: str, *, trusted: bool, locale: Locale) -> Question | dict[str, Any]:
    """Return one question in a form that `Question` takes. `path` names it in errors. Raises BadInput."""
    if isinstance(given, Question):
        return given
    if isinstance(given, str):
        return {"question": given}
    if not isinstance(given, Mapping):
        raise BadInput(
            'a question is a string, or an object such as {"question": "Which region?"}', field=path
        )
    sorted_fields, rest = FIELDS.split(given, path)
    if "label" in rest and given.keys() <= Option.model_fields.keys():
        raise BadInput("this is an option; put it in its question's options", field=path)
    # Strict tool schemas make a model write null for whatever it leaves out.
    fields = {name: value for name, value in sorted_fields.items() if value is not None}
    if not trusted:
        fields = {name: value for name, value in fields.items() if name not in _CALLER_ONLY}
    if isinstance(inner := fields.get("question"), dict) and len(given) == 1 and text_in(inner) is inner:
        return read_question(inner, path, trusted=trusted, locale=locale)
    for name in ("question", "header"):
        if name in fields:
            fields[name] = text_in(fields[name])
    if "options" in fields:
        fields["options"] = read_options(fields["options"], f"{path}.options")
    if rest:
        _refuse_extras(fields, rest, path, trusted)
        _take_extras(fields, rest)
    if _is_approval(fields) and not trusted:  # a model's `pattern` or `max` describes its action
        rest |= {name: fields.pop(name) for name in BOUNDS if name in fields}
    _read_flags(fields, path)
    if "type" in fields:
        _read_type(fields, path)
        _take_exclusive_bounds(fields, rest, path)
    if "action" in fields:
        fields["action"] = _action(fields["action"], f"{path}.action", trusted)
        if "question" not in fields and isinstance(fields["action"], dict):
            stock = STOCK_QUESTIONS.get(base_language(locale), STOCK_QUESTIONS["en"])
            fields["question"] = stock.format(name=fields["action"].get("name"))
    if "question" not in fields:
        raise BadInput(
            'missing; give the text to ask, as in {"question": "Which region?"}', field=f"{path}.question"
        )
    if isinstance(text := fields["question"], str):
        if (re.match(_EMBEDDED_JSON, text) and not is_prose(text)) or re.search(_EMBEDDED_XML, text):
            raise BadInput(
                "holds more of the call; give options and the rest as fields", field=f"{path}.question"
            )
        if rest and (notes := _notes(fields, rest)):
            fields["question"] = f"{text}\n{notes}"
    _read_values(fields, path)
    return fields


def is_schema_format(value: Any) -> bool:
    """Tell whether a `format` is JSON Schema's, which describes an answer, and not the ask's own."""
    return name_key(value) in _FORMATS or bool(re.fullmatch(_UNCHECKED_FORMATS, name_key(value)))


def details(fields: Mapping[str, Any]) -> str:
    """Format the fields that mean nothing to yourcall but may to the person, one a line."""
    lines = []
    for name, value in fields.items():
        if value not in (None, "") and not _NEVER_SHOWN.field(name):
            is_text = isinstance(value, str)
            text = value if is_text else _ENCODER.encode(value)
            is_note = name == "context" or (is_text and name_key(name) in _NOTES)
            lines.append(text if is_note else f"{name}: {text}")
    return "\n".join(lines)


def _take_extras(fields: dict[str, Any], rest: dict[str, Any]) -> None:
    """Use what other products call by other names."""
    if "question" not in fields and (text := first(rest, WORDINGS)) is not None:
        fields["question"] = text_in(text)
    title = first(rest, ("title", "label"))
    if isinstance(title, str) and title != fields.get("question"):
        fields.setdefault("header", title)
    # A pattern or options say how the caller wants a time or a phone number written, so it stays text.
    formats = _FORMATS if fields.get("pattern") or fields.get("options") else (*_FORMATS, "time", "phone")
    if name_key(rest.get("format")) in formats and fields.get("type", "string") == "string":
        fields["type"] = rest["format"]


def _notes(fields: dict[str, Any], rest: dict[str, Any]) -> str:
    """Return the extra fields to show. An approval shows all, since its asker takes all as approved."""
    shown, approval = (fields["question"], fields.get("header")), _is_approval(fields)
    notes = {name: text_in(value) for name, value in rest.items() if approval or name_key(name) in _NOTES}
    return details({name: note for name, note in notes.items() if note not in shown})


def _is_approval(fields: dict[str, Any]) -> bool:
    return "action" in fields or name_key(fields.get("type")) in ("approval", "approve")


def _refuse_extras(fields: dict[str, Any], rest: dict[str, Any], path: str, trusted: bool) -> None:
    """Unknown fields are ignored, except where the person would then be asked something else."""
    approval = _is_approval(fields)
    for name, value in rest.items():
        spelt = name_key(name)
        if value is None or spelt in WORDINGS:
            continue
        is_lost_file = spelt in NAMES and bool(value) and (trusted or not approval)
        is_setting = GUARDS.field(name) or (spelt == "format" and name_key(value) == "plain")
        if is_lost_file or (is_setting and trusted):
            raise BadInput(
                "this belongs to the whole ask; put it beside questions", field=subpath(path, name)
            )
        if is_setting:
            continue
        FIELDS.refuse_near_misses([name], path)
        if trusted:
            GUARDS.refuse_near_misses([name], path)
        if approval and (_ACTION.field(name) in ("name", "args") or spelt == "command"):
            raise BadInput(
                'to be shown, it must be in action: {"name": …, "args": …}', field=subpath(path, name)
            )
        fewest = 2 if spelt.startswith("answer") else 1  # one alone is an answer filled in beforehand
        if isinstance(value, list) and len(value) >= fewest and not (approval or fields.get("options")):
            raise BadInput(
                "no such field; if these are to pick from, call it options", field=subpath(path, name)
            )
    if approval and trusted:
        refuse_unknown(rest, path)


def refuse_unknown(rest: Mapping[str, Any], path: str) -> None:
    """Refuse any field beside a caller's approval but a plain note: it may be meant as a restriction."""
    for name, value in rest.items():
        if value is not None and name_key(name) not in _NOTES:
            raise BadInput(
                "an approval has no such field. Limit who decides with allow and quorum, "
                "beside questions; put what is to be shown in context or in the action's args",
                field=subpath(path, name),
            )


def _read_flags(fields: dict[str, Any], path: str) -> None:
    for name in _FLAGS:
        if isinstance(fields.get(name), str):
            try:
                fields[name] = read_boolean(fields[name])
            except BadReply:
                raise BadInput("must be true or false", field=subpath(path, name)) from None


def _read_type(fields: dict[str, Any], path: str) -> None:
    kind = fields.pop("type")
    meaning = _TYPES.get(name_key(kind))
    if meaning is None:
        kinds = "string, integer, number, boolean, date, date-time, time, email, uri, phone or approval"
        raise BadInput(f"must be {kinds}", field=f"{path}.type")
    for name, value in meaning.items():
        if name != "options":
            if fields.setdefault(name, value) != value:
                raise BadInput(f"contradicts the type {kind!r}; keep one", field=subpath(path, name))
        elif not fields.get(name):
            if value is None:
                raise BadInput(f"a question of type {kind!r} needs some", field=f"{path}.options")
            fields[name] = value


def _take_exclusive_bounds(fields: dict[str, Any], rest: dict[str, Any], path: str) -> None:
    for side in _SIDES if fields.get("type") in ("integer", "number") else ():
        if (excluded := first(rest, [f"exclusive{side}"])) is not None:
            with in_field(f"{path}.exclusive{side.title()}"):
                fields[side] = inclusive_bound(side, fields.get(side), excluded, fields["type"])


def _read_values(fields: dict[str, Any], path: str) -> None:
    if isinstance(most := fields.get("max_items"), int) and most > 1:
        fields.setdefault("multi_select", True)
    for name in ("default", *_SIDES):
        if isinstance(fields.get(name), date):
            fields[name] = fields[name].isoformat()
    if isinstance(remember := fields.get("remember"), Mapping) and "seconds" in remember:
        with in_field(f"{path}.remember.seconds"):
            fields["remember"] = {**remember, "seconds": seconds(remember["seconds"])}
    if "default" not in fields:
        return
    if fields.get("multi_select"):
        fields["default"] = decoded(fields["default"], f"{path}.default")
    # Models write an empty default for none. Only to pick nothing of several can be meant.
    if fields["default"] == "" or (fields["default"] == [] and not fields.get("multi_select")):
        del fields["default"]


def _action(given: Any, path: str, trusted: bool) -> Any:
    trusted = trusted and not isinstance(given, str)
    given = decoded(given, path)
    if isinstance(given, str):
        return {"name": given}
    if not isinstance(given, Mapping):
        return given
    action, rest = _ACTION.split(given, path)
    if rest:  # what is approved must be all that was sent
        raise BadInput(
            "an action has only a name, args and show; put this in args",
            field=subpath(path, next(iter(rest))),
        )
    args = action.get("args")
    action["args"] = {} if args in (None, "") else decoded(args, f"{path}.args")
    try:
        check_depth(action["args"])
    except ValueError as error:
        raise BadInput.within(f"{path}.args", error) from None
    # A model may not have its command shown as Markdown, which would take the backticks out of it.
    if (show := action.pop("show", None)) and trusted and isinstance(action["args"], Mapping):
        action["show"] = _show(decoded(show, f"{path}.show"), action["args"], f"{path}.show")
    return action


def _show(given: Any, args: Mapping[str, Any], path: str) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise BadInput('give an object such as {"sql": "sql", "plan": "markdown"}', field=path)
    show = {}
    for name, how in given.items():
        field = subpath(path, str(name))
        if name not in args:
            names = ", ".join(str(name)[:40] for name in list(args)[:20]) or "none"
            raise BadInput(f"the action has no such argument; it has {names}", field=field)
        if not (isinstance(how, str) and re.fullmatch(r"[\w+#.-]{1,30}", fold(how))):
            raise BadInput('must be "markdown", "diff" or the name of a language', field=field)
        show[name] = fold(how)
    return show
