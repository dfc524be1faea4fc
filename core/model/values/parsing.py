"""From text that has one reading, whenever and wherever it is read, to a value of a question's type."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, time

from pydantic import JsonValue
from pydantic_core import from_json

from yourcall.model.values.addresses import read_email, read_uri
from yourcall.model.values.base import MAX_TEXT_CHARS, BadReply, bad, check_depth, to_half_width, trim
from yourcall.model.values.bounds import Ordered, check_length, check_value
from yourcall.model.values.dates import read_date, read_datetime
from yourcall.model.values.numbers import read_boolean, read_integer, read_number
from yourcall.model.values.patterns import match_pattern
from yourcall.model.values.phones import read_phone
from yourcall.model.values.rules import AnswerRules
from yourcall.model.values.times import read_time, time_text

_ORDERED: dict[str, Callable[[str], Ordered]] = {
    "integer": read_integer,
    "number": read_number,
    "date": read_date,
    "date-time": read_datetime,
    "time": read_time,
}
_TEXTS: dict[str, Callable[[str], str]] = {"email": read_email, "uri": read_uri, "phone": read_phone}
MAYBE_THOUSANDS = re.compile(r"[-+]? ?[1-9]\d{0,2}\.\d\d0")  # as a decimal, 1.500 would be written 1.5


def parse(question: AnswerRules, text: str) -> JsonValue:
    """Read a value of the question's type, bounds and pattern, or raise BadReply. Dates become ISO text."""
    text = trim(text)
    _check_text(text)
    if not text:
        raise bad("blank")
    if question.type == "boolean":
        return read_boolean(text)
    if read := _ORDERED.get(question.type):
        value = read(text)
        check_value(question, value)
        if isinstance(value, time):
            return time_text(value)
        if not isinstance(value, date):
            return value
        text = value.isoformat()
    else:
        text = _TEXTS.get(question.type, str)(text)
        check_length(question, text)
    return match_pattern(question.pattern, text, question.placeholder) if question.pattern else text


def parse_like(original: JsonValue, text: str) -> JsonValue:
    """Read an edit as a value of the original's JSON type. Over a null, read any JSON, or else text."""
    _check_text(text)
    match original:
        case str():
            return text
        case bool():
            return read_boolean(text)
        case int():
            return _read_edited_integer(text)
        case float():
            return float(read_number(text))
    try:
        value = _read_json(trim(text))
    except ValueError:
        value = text
    if original is not None and type(value) is not type(original):
        raise bad("not_list" if isinstance(original, list) else "not_object")
    return value


def _read_edited_integer(text: str) -> int | float:
    """Whole if it can be. JSON has one type of number, so an argument of 740 may well take 499.50."""
    try:
        return read_integer(text)
    except BadReply:
        if not MAYBE_THOUSANDS.fullmatch(to_half_width(text)):
            with suppress(BadReply):
                return read_number(text)
        raise


def _check_text(text: str) -> None:
    if len(text) > MAX_TEXT_CHARS:
        raise bad("too_long", length=len(text), limit=MAX_TEXT_CHARS)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise bad("not_unicode") from None


def _read_json(text: str) -> JsonValue:
    if '"' not in text:  # phones curl quotation marks
        text = text.replace("“", '"').replace("”", '"')
    value: JsonValue = from_json(text)
    json.dumps(value, allow_nan=False)
    check_depth(value)
    return value
