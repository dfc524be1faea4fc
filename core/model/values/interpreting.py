"""From what a person said to a value. The whole text must be understood, and nothing is guessed."""

import re
from datetime import date, time
from decimal import Decimal

from pydantic import JsonValue

from yourcall.model.values.amounts import read_amount
from yourcall.model.values.base import Ambiguous, BadReply, bad, phrase, trim
from yourcall.model.values.bounds import needs_zone
from yourcall.model.values.choices import described_choice, short_names
from yourcall.model.values.days import spell_out
from yourcall.model.values.hours import UNCLEAR_HOUR, read_hour
from yourcall.model.values.moments import days_and_hours, read_days, read_moment
from yourcall.model.values.numbers import read_boolean, truth
from yourcall.model.values.parsing import parse
from yourcall.model.values.phones import read_said_phone
from yourcall.model.values.rules import AnswerRules
from yourcall.model.values.small_talk import is_small_talk
from yourcall.model.values.speech import (
    MAX_SAID_CHARS,
    Readings,
    Situation,
    correction_in,
    tidy,
    without_courtesy,
    without_filler,
    without_hedges,
)
from yourcall.model.values.yes_no import read_yes_or_no

MAX_READINGS = 8

_MAX_ASKED_CHARS = 300
_PART_OF_DAY = " ?(?:morning|afternoon|evening|night|[上中下]午|[早晚]上)$"
_DIGITS = r"-?\d+(?:\.(?!\d{3}$)\d+)?"
# What a program or a picker would write. Types that are not listed are only ever read strictly.
_CLEAN = {
    "integer": _DIGITS,
    "number": _DIGITS,
    "date": r"\d{4}-\d\d-\d\d",
    "time": r"\d\d:\d\d(?::\d\d)?",
    "date-time": r"\d{4}-\d\d-\d\d[T ]\d\d?:\d\d(?::[\d.]+)?(?:Z| ?[-+]\d\d:\d\d)?",
    "phone": r"\+\d+",
}


def is_clean(question: AnswerRules, text: str) -> bool:
    """Whether a reply stands for itself, so that reading it takes no inference."""
    clean = _CLEAN.get(question.type)
    return not clean or len(text) > MAX_SAID_CHARS or re.fullmatch(clean, trim(text)) is not None


def is_bare(text: str) -> bool:
    """Whether a reply that took inference is a value alone, unlike "we have 3" or "sounds good"."""
    text = without_courtesy(tidy(text))
    return truth(text) is not None or (without_filler(text) == text and not read_yes_or_no(text, ""))


def interpret(question: AnswerRules, text: str, situation: Situation) -> JsonValue:
    """Read a person's reply as a value of the question's type, bounds and pattern.

    Raises Ambiguous with the readings if only the person can tell which is meant, and otherwise BadReply.
    """
    if len(text) > MAX_SAID_CHARS or (is_clean(question, text) and not _is_open(question, text, situation)):
        return parse(question, text)
    said = spell_out(tidy(text))
    if is_small_talk(said, _asked(question)) or is_small_talk(without_courtesy(said), _asked(question)):
        return parse(question, text)
    found = _read(question, said, situation)
    # The correction of a date-time may hold just one of its halves.
    sides = () if found or question.type == "date-time" else correction_in(said)
    if sides and _read(question, sides[0], situation):
        found = Readings(_read(question, sides[1], situation).values, sure=False)
    return only_reading(question, found, situation) if found else parse(question, text)


def _is_open(question: AnswerRules, text: str, situation: Situation) -> bool:
    """Whether even a clean reply leaves something open: its country, its zone or its half of the day."""
    if question.type == "time":
        return not situation.has_picker and re.fullmatch(UNCLEAR_HOUR, trim(text)) is not None
    return question.type == "phone" or needs_zone(question)


def _read(question: AnswerRules, said: str, situation: Situation) -> Readings[str]:
    exact = without_hedges(said)
    value = without_filler(exact)
    found = readings_of(question, value, situation) or _part_of_moment(question, value, situation)
    return Readings(found.values, found.sure and exact == said)


def _asked(question: AnswerRules) -> str:
    words = f"{question.id.replace('_', ' ')} {question.header or ''} {question.question}"
    return tidy(words[:_MAX_ASKED_CHARS])


def interpret_choice(question: AnswerRules, text: str, situation: Situation) -> int | None:
    """The choice that a reply means without naming it, as "sure" means Yes and "4 people" means 4."""
    if len(text) > MAX_SAID_CHARS or question.multi_select:
        return None
    meanings: list[JsonValue]
    if question.type in _CLEAN:
        meanings = [parse(question, choice) for choice in question.choices]
        try:
            value = interpret(question, text, situation)
        except Ambiguous as ambiguous:
            if not question.takes_other and any(reading in meanings for reading in ambiguous.readings):
                raise Ambiguous(phrase("which_option")) from None
            return None
        except BadReply:
            return None
        return meanings.index(value) if value in meanings else None
    if (described := described_choice(question, text)) is not None:
        return described
    if question.type == "boolean":
        meanings = [read_boolean(choice) for choice in question.choices]
    else:
        meanings = [truth(min(short_names(option.label), key=len, default="")) for option in question.options]
    if not (meanings.count(True) == meanings.count(False) == 1):
        return None
    said = read_yes_or_no(tidy(text), question.question)
    if not said.sure:
        raise Ambiguous(phrase("which_option"))
    return meanings.index(said.values[0]) if said else None


def readings_of(
    question: AnswerRules, text: str, situation: Situation, *, in_sentence: bool = False
) -> Readings[str]:
    """What tidy text may mean for a question, each written as `parse` reads it. Raises BadReply."""
    found: Readings[object]
    match question.type:
        case "integer" | "number":
            whole = question.type == "integer"
            found = read_amount(text, _asked(question), whole=whole, in_sentence=in_sentence)
        case "date":
            found = read_days(text, situation)
        case "time":
            found = read_hour(text)
        case "date-time":
            found = read_moment(text, situation, zoned=needs_zone(question))
        case "phone":
            found = read_said_phone(text, situation.zone)
        case _:
            found = Readings()
    return Readings([*dict.fromkeys(map(_written, found.values))], found.sure)


def only_reading(question: AnswerRules, found: Readings[str], situation: Situation) -> JsonValue:
    """Return the one sure reading. Raises Ambiguous with those that are within bounds, or BadReply."""
    valid, problems = [], []
    for text in found.values:
        try:
            valid.append(parse(question, text))
        except BadReply as problem:
            problems.append(problem)
    if not valid:
        raise problems[-1]
    if len(valid) > MAX_READINGS:
        raise bad("many_readings")
    # A reading that is out of bounds may still be the one that was meant.
    if found.sure and len(found.values) == 1:
        return valid[0]
    lacks_zone = needs_zone(question) and not situation.zone
    entry = "which_zone" if lacks_zone else "which_reading" if len(valid) > 1 else "is_reading"
    raise Ambiguous(phrase(entry), tuple(valid))


def _part_of_moment(question: AnswerRules, text: str, situation: Situation) -> Readings[str]:
    """Read the day or the time of a reply that says more. Raises BadReply if a wanted time is missing."""
    if question.type not in ("date", "time", "date-time"):
        return Readings()
    if question.type != "time" and (day := read_days(re.sub(_PART_OF_DAY, "", text), situation)):
        if question.type == "date-time":
            raise bad("no_time")
        return Readings([*map(_written, day.values)], day.sure)
    if question.type == "date-time":
        return Readings()
    parts = [days if question.type == "date" else hours for days, hours in days_and_hours(text, situation)]
    return Readings([*dict.fromkeys(_written(value) for part in parts for value in part.values)], sure=False)


def _written(value: object) -> str:
    if isinstance(value, Decimal):
        digits = f"{value:f}"
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return value.isoformat() if isinstance(value, date | time) else str(value)
