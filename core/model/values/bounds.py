"""A question's bounds: whether they make sense, whether a value keeps to them, and how to tell a person."""

import math
from datetime import date, datetime, time
from fractions import Fraction
from typing import Any

from yourcall.errors import BadInput, in_field
from yourcall.model.values.base import BadReply, as_text, bad, phrase
from yourcall.model.values.dates import read_date, read_datetime
from yourcall.model.values.numbers import read_number
from yourcall.model.values.patterns import check_pattern, example_of, takes_ordinary
from yourcall.model.values.rules import AnswerRules
from yourcall.model.values.times import read_time, time_text
from yourcall.util.translations import Phrase

Ordered = int | float | date | time

_NUMBERS = ("integer", "number")
_DATES = ("date", "date-time", "time")
_TEXTS = ("string", "email", "uri", "phone")


def check_bounds(question: AnswerRules) -> None:
    """Raise ValueError, naming the field, where bounds contradict each other or the type."""
    if question.multiple_of and question.type not in _NUMBERS:
        raise BadInput("set type to integer or number", field="multipleOf")
    if question.minimum is not None or question.maximum is not None:
        _check_range(question)
    if question.min_length is not None or question.max_length is not None:
        if question.type not in _TEXTS:
            raise ValueError(f"minLength, maxLength: for text only; a {question.type} takes minimum, maximum")
        if question.max_length is not None and question.max_length < max(question.min_length or 0, 1):
            raise BadInput("must be at least 1, and no less than minLength", field="maxLength")
    if question.pattern:
        with in_field("pattern"):
            if question.type not in (*_TEXTS, "date", "date-time"):
                raise ValueError(f"for text and dates only, not for the type {question.type}")
            check_pattern(question.pattern)
    if not question.multi_select and max(question.min_items or 0, question.max_items or 0) > 1:
        raise ValueError("minItems, maxItems: for several picks, set multiSelect and give options")
    if question.max_items is not None and question.max_items < (question.min_items or 0):
        raise BadInput("must be no less than minItems", field="maxItems")


def _check_range(question: AnswerRules) -> None:
    if question.type not in _NUMBERS + _DATES:
        raise ValueError("minimum, maximum: set type to integer, number, date, date-time or time")
    low, high = _range(question)
    if low is None or high is None:
        return
    if _before(high, low):
        raise BadInput("must be no less than minimum", field="maximum")
    if question.type == "integer" and math.ceil(low) > high:
        raise ValueError("minimum, maximum: no whole number lies between them")
    if (step := question.multiple_of) and math.ceil(_steps(low, step)) > _steps(high, step):
        raise BadInput("no multiple of it lies between minimum and maximum", field="multipleOf")


def inclusive_bound(side: str, closed: Any, excluded: Any, kind: str) -> Any:
    """Merge JSON Schema's two bounds of one side. An exclusive one becomes the next value inside it."""
    if isinstance(excluded, bool):  # draft 4
        excluded = closed if excluded else None
    if excluded is None:
        return closed
    limit, inwards = read_number(as_text(excluded)), 1 if side == "minimum" else -1
    if kind == "integer":
        inside: float = (math.floor(limit) if inwards > 0 else math.ceil(limit)) + inwards
    else:
        inside = math.nextafter(limit, inwards * math.inf)
    return inside if closed is None else (max if inwards > 0 else min)(inside, read_number(as_text(closed)))


def _steps(value: Ordered, step: float) -> Fraction:
    """Divide numbers as they are written, since in floats 0.3 is no multiple of 0.1."""
    return Fraction(str(value)) / Fraction(str(step))


def _range(question: AnswerRules) -> tuple[Any, Any]:
    with in_field("minimum"):
        low = _bound(question, question.minimum)
    with in_field("maximum"):
        return low, _bound(question, question.maximum)


def _bound(question: AnswerRules, given: int | float | str | None) -> Ordered | None:
    if given is None:
        return None
    text = as_text(given)
    if question.type in _NUMBERS:
        return read_number(text)
    if question.type == "time":
        return read_time(text)
    if question.type == "date-time" and ":" in text:
        return read_datetime(text)
    return read_date(text)


def _before(one: Any, other: Any) -> bool:
    """A date stands for its whole day, and a time without a zone for that time on any clock."""
    if isinstance(one, datetime | time) and isinstance(other, datetime | time):
        if not (one.tzinfo and other.tzinfo):
            one, other = one.replace(tzinfo=None), other.replace(tzinfo=None)
    elif isinstance(one, date):
        one, other = one.toordinal(), other.toordinal()
    return bool(one < other)


def needs_zone(question: AnswerRules) -> bool:
    """Whether an answer must have a time zone, because the question asks for one or a bound has one."""
    return question.type == "date-time" and (
        question.needs_zone or any(isinstance(bound, datetime) and bound.tzinfo for bound in _range(question))
    )


def check_value(question: AnswerRules, value: Ordered) -> None:
    """Raise BadReply unless a number or a date is within the question's bounds."""
    if isinstance(value, datetime) and not value.tzinfo and needs_zone(question):
        raise bad("no_zone")
    low, high = _range(question)
    if low is not None and _before(value, low):
        raise BadReply(_bound_phrase(low, "low", "too_"))
    if high is not None and _before(high, value):
        raise BadReply(_bound_phrase(high, "high", "too_"))
    if question.multiple_of and _steps(value, question.multiple_of) % 1:
        raise bad("not_multiple", step=as_text(question.multiple_of))


def check_length(question: AnswerRules, text: str) -> None:
    """Raise BadReply if the text is shorter or longer than the question allows."""
    if question.min_length is not None and len(text) < question.min_length:
        raise bad("too_short", length=len(text), limit=question.min_length)
    if question.max_length is not None and len(text) > question.max_length:
        raise bad("too_long", length=len(text), limit=question.max_length)


def check_count(question: AnswerRules, picked: int) -> None:
    """Raise BadReply unless so many picks make an answer."""
    if picked < question.fewest_picks:
        raise bad("too_few", limit=question.fewest_picks)
    if question.max_items is not None and picked > question.max_items:
        raise bad("too_many", limit=question.max_items)


def hint(question: AnswerRules) -> list[Phrase]:
    """Describe the format and the bounds of an answer, to show beside the question."""
    hints = []
    if question.multi_select:
        hints += _count_hint("picks", question.min_items, question.max_items)
    if question.type == "approval" or (question.choices and not question.takes_other):
        return hints
    if question.type != "string":
        hints.append(phrase("zoned" if needs_zone(question) else question.type.replace("-", "")))
    # The asker's own hint says it better, and so may the type's.
    if question.pattern and not (question.placeholder or takes_ordinary(question.pattern, question.type)):
        example = example_of(question.pattern)
        hints.append(phrase("like" if example else "pattern", form=example or question.pattern))
    low, high = _range(question)
    hints += [
        _bound_phrase(bound, side) for bound, side in ((low, "low"), (high, "high")) if bound is not None
    ]
    if question.multiple_of:
        hints.append(phrase("multiple", step=as_text(question.multiple_of)))
    return hints + _count_hint("length", question.min_length, question.max_length)


def _count_hint(what: str, low: int | None, high: int | None) -> list[Phrase]:
    if low and high:
        return [phrase(f"{what}_exactly" if low == high else f"{what}_between", low=low, high=high)]
    if high:
        return [phrase(f"{what}_high", high=high)]
    return [phrase(f"{what}_low", low=low)] if low and low > 1 else []


def _bound_phrase(bound: Ordered, side: str, prefix: str = "") -> Phrase:
    if isinstance(bound, date | time):
        return phrase(
            f"{prefix}{side}_date", limit=time_text(bound) if isinstance(bound, time) else str(bound)
        )
    if isinstance(bound, float):
        # An exclusive bound is kept as the next float. "More than 0" reads better than "at least 5e-324".
        beyond = math.nextafter(bound, -math.inf if side == "low" else math.inf)
        if bound and len(repr(beyond)) < len(repr(bound)):
            return phrase(f"{prefix}{side}_open", limit=repr(beyond + 0.0).removesuffix(".0"))
    return phrase(f"{prefix}{side}", limit=repr(bound).removesuffix(".0"))
