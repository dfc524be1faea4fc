"""Dates that are written in full, in English and Chinese. A time without a zone stays without one."""

import re
from datetime import date, datetime

from yourcall.model.values.base import bad, to_half_width
from yourcall.model.values.numerals import to_digits
from yourcall.model.values.times import CLOCK, time_in

_MAX_DATE_CHARS = 100
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3])
} | {"sept": 9}
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CHINESE_WEEKDAYS = {day: number for number, day in enumerate("一二三四五六日")} | {"天": 6}

# Patterns are left for `re` to compile at first use: most processes never read a date.
_WEEKDAY = (
    r"\(?(?:\b(mon|tue|wed|thu|fri|sat|sun)(?:day|s|sday|nesday|r|rs|rsday|urday)?\b\.?"
    r"|(?:星期|周|礼拜)([一二三四五六日天]))\)?"
)
_TIME = rf"(?x) (?:(?<=\d)t|[\s,]+(?:at\ )?|(?<=[日号])) {CLOCK}"


def read_date(text: str) -> date:
    """Read a date with its year, or raise BadReply if it is invalid or ambiguous."""
    text, weekday = _prepare(text, "not_date")
    return _day(text, weekday, "not_date")


def read_datetime(text: str) -> datetime:
    """Read a date, a time and any zone, or raise BadReply if they are invalid or ambiguous."""
    text, weekday = _prepare(text, "not_datetime")
    found = re.search(_TIME, text.replace("noon", "12pm"))
    day = _day(text[: found.start()] if found else text, weekday, "not_datetime")
    if not found:
        raise bad("no_time")
    return datetime.combine(day, time_in(found))


def split_weekday(text: str) -> tuple[str, int | None]:
    """Return lower-case text without its weekday, and that weekday, where Monday is 0."""
    found = re.search(_WEEKDAY, text)
    if not found:
        return text, None
    weekday = _WEEKDAYS.index(found[1]) if found[1] else _CHINESE_WEEKDAYS[found[2]]
    return to_half_width(text.replace(found[0], " ", 1)), weekday


def _prepare(text: str, error_key: str) -> tuple[str, int | None]:
    """The text in one spelling and without its weekday; and that weekday."""
    text = to_half_width(text).lower()
    if len(text) > _MAX_DATE_CHARS:
        raise bad(error_key)
    text, weekday = split_weekday(text)
    return to_digits(text), weekday


def _day(text: str, weekday: int | None, error_key: str) -> date:
    year, month, day = _year_month_day(text, error_key)
    try:
        named = date(year, month, day)
    except ValueError:
        raise bad("no_such_day") from None
    if weekday not in (None, named.weekday()):
        raise bad("wrong_weekday", date=named.isoformat())
    return named


def _year_month_day(text: str, error_key: str) -> tuple[int, int, int]:
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\b(?:the|of|on)\b|[年月日号]", " ", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    parts = re.findall(r"\d+|[a-z]+|[^-/.,\s]", text)
    months = [MONTHS[part] for part in parts if part in MONTHS]
    years = [int(part) for part in parts if part.isdecimal() and len(part) == 4]
    small = [int(part) for part in parts if part.isdecimal() and len(part) <= 2]
    if len(months) + len(years) + len(small) != len(parts):
        raise bad(error_key)
    match years, months, small:
        case [year], [month], [day]:
            return year, month, day
        case [year], [], [month, day] if len(parts[0]) == 4:
            return year, month, day
        case [year], [], [first, second] if len(parts[2]) == 4:
            month, day = sorted(small)
            if 0 < month < day <= 12:
                one, other = f"{year}-{first:02}-{second:02}", f"{year}-{second:02}-{first:02}"
                raise bad("day_or_month", one=one, other=other)
            return year, month, day
        case [], _, _ if len(parts) in (2, 3):
            raise bad("no_year")
    raise bad(error_key)
