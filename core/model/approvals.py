"""What may be decided about an action."""

import json
from enum import StrEnum
from functools import lru_cache

from pydantic import JsonValue

from yourcall.errors import in_field
from yourcall.model import values
from yourcall.model.questions import MAX_OPTIONS, MAX_TEXT_CHARS, Question
from yourcall.model.values.base import check_depth
from yourcall.util.masking import mask
from yourcall.util.text import fold

APPROVAL_ID = "approval"
"""The id of an approval that is asked on its own."""

# No card shows these, since its title names the action. They are stored, and told by their wording from
# a question of the caller's, so they are not among the texts that can be replaced.
STOCK_QUESTIONS = {"en": "Allow {name}?", "zh": "允许执行 {name} 吗？"}
"""The question that an action gets if it has none."""

_JSON_TYPES = {
    bool: "true or false",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class Decision(StrEnum):
    """The answer to an approval. `EDIT` approves the action with changed arguments."""

    APPROVE = "approve"
    EDIT = "edit"
    REJECT = "reject"


def can_edit(question: Question) -> bool:
    """Whether the action may be edited. One with a secret may not: that would reveal or overwrite it."""
    if not (question.editable and question.action and 0 < len(question.action.args) <= MAX_OPTIONS):
        return False
    return _has_no_secret(
        tuple(f"{name} {values.as_text(value)}" for name, value in question.action.args.items())
    )


@lru_cache(maxsize=32)
def _has_no_secret(texts: tuple[str, ...]) -> bool:
    """Every card of an approval asks this again, and its arguments may come to a megabyte."""
    return all(mask(text) == text for text in texts)


def same_value(one: JsonValue, other: JsonValue) -> bool:
    """Whether two values are equal and of the same types. To a tool, 1, 1.0 and True differ."""
    return repr(one) == repr(other)


def read_decision(question: Question, given: JsonValue) -> tuple[Decision, str | None, dict[str, JsonValue]]:
    """Read `"approve"` or `{"decision", "reason", "args"}` as a decision, its reason and all arguments."""
    fields = given if isinstance(given, dict) else {"decision": given}
    word, reason, changes = fold(str(fields.get("decision"))), fields.get("reason"), fields.get("args") or {}
    if word not in tuple(Decision) or fields.keys() - {"decision", "reason", "args"}:
        raise ValueError("must be 'approve', 'reject', or an object of decision, reason and args")
    if not isinstance(reason, str | None) or len(reason or "") > MAX_TEXT_CHARS:
        raise ValueError(f"reason must be a text of at most {MAX_TEXT_CHARS:,} characters")
    if not isinstance(changes, dict) or bool(changes) != (word == Decision.EDIT):
        raise ValueError("args go with the decision 'edit', which needs them")
    if changes and not can_edit(question):
        raise ValueError("this action cannot be edited")
    args = dict(question.action.args) if question.action else {}
    for name, value in changes.items():
        with in_field(f"args.{name[:80]}"):
            if name not in args:
                raise ValueError("the action has no such argument")
            _check_edit(args[name], value)
            args[name] = value
    return Decision(word), reason, args


def _check_edit(original: JsonValue, edited: JsonValue) -> None:
    """An edit in JSON is never converted. It keeps its argument's type, unless either of them is null."""
    expected = _JSON_TYPES.get(type(original))
    if expected and edited is not None and _JSON_TYPES.get(type(edited)) != expected:
        raise ValueError(f"must be {expected}, as it was before, or null")
    check_depth(edited)
    # Nothing can store NaN, or half of a character.
    json.dumps(edited, allow_nan=False, ensure_ascii=False).encode()
    if len(values.as_text(edited)) > MAX_TEXT_CHARS:
        raise ValueError(f"is over the limit of {MAX_TEXT_CHARS:,} characters")
