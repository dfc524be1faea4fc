"""Days as people say them, counted from today.

dateparser reads "tomorrow" and "in 3 days". It is given nothing else, because it guesses: to it "the 9th" is
in September, "tomorrow at 7" is at the present hour, and "after Jan 9" is on that day.
"""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

from yourcall.model.values.base import BadReply, bad
from yourcall.model.values.dates import MONTHS, read_date, split_weekday
from yourcall.model.values.numerals import to_digits
from yourcall.model.values.speech import Readings, alternatives

_RECENT = timedelta(days=60)  # a day without a year that has passed so lately may be the one that is meant
_NAMED_DAY = "today|tomorrow|yesterday|day after tomorrow|day before yesterday|[今明昨]天|大?[前后]天"
_DAYS = "days?|weeks?|months?|years?|天|周|个?星期|个月|年"
_WEEKS = {
    "": None,
    "coming": None,
    "this": 0,
    "next": 1,
    "last": -1,
    "这": 0,
    "本": 0,
    "下": 1,
    "下下": 2,
    "上": -1,
}
_YEARS = {"this year": 0, "next year": 1, "last year": -1, "今年": 0, "明年": 1, "去年": -1}
_MONTHS_AHEAD = {
    "this month": 0,
    "next month": 1,
    "这个月": 0,
    "本月": 0,
    "下个月": 1,
    "下月": 1,
    "上个月": -1,
}
_SPELLINGS = {
    r"\b(?:tmrw?|tmw|tomorow|tommorr?ow|2moro)\b": "tomorrow",
    r"(?<=day|row)'s (?=fine|good|great|ok)": " is ",
    r"\btonight\b": "today evening",
    r"\bthis (?=morning|afternoon|evening)": "today ",
    r"(\d|[ap]m|clock) (\w+day|tomorrow) (morning|afternoon|evening|night)": r"\1 \3 \2",
    "([今明昨])(?:日|儿)": r"\1天",
    "([今明昨])晚上?": r"\1天晚上",
    "([今明])早上?": r"\1天早上",
    "禮拜": "礼拜",
    "後": "后",
    "週": "周",
    "點": "点",
    "號": "号",
    "兩": "两",
    "個": "个",
    **{
        rf"(?<!\d)(周|星期|礼拜){n}(?![\d点:位个人天])": rf"\1{name}"
        for n, name in enumerate("一二三四五六日", 1)
    },
    r"(\d{4}\D.*(?<![\d:-])\d\d:\d\d)$": r"\1:00",  # whoever writes the year uses the 24-hour clock
}


def spell_out(text: str) -> str:
    """Rewrite short forms, so that the day and the time of "tonight at 8" and 明早九点 can be told apart."""
    for pattern, replacement in _SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    return text


def read_day(text: str, today: date) -> Readings[date]:
    """Read tidy text as a day. Raises BadReply if there is no such day, or it is on another weekday."""
    return _read(text, today) or alternatives(text, lambda side, other: _read_beside(side, other, today))


def _read_beside(side: str, other: str, today: date) -> Readings[date]:
    """Read the 10 of "Jan 9-10" in the same month as the 9."""
    if side.isdecimal() and not other.isdecimal():
        side = re.sub(r"\d+(?=\D*$)", side, other)
    return _read(side, today)


def read_offset(text: str, units: str, start: datetime) -> datetime | None:
    """Read "in 3 days", "2 hours ago" or 三天后, where `units` is a pattern for the units to allow."""
    text = re.sub(r"\ban? ", "1 ", re.sub("half an hour|半个?(?:小时|钟头)", "30 minutes", to_digits(text)))
    span = rf"(?:\d{{1,3}}(?:\.5(?= ?h))? ?(?:{units})(?: and | )?){{1,2}}"
    found = re.fullmatch(
        rf"in ({span})|({span})(?:from now|from today|later|[以之]?后)|({span})(?:ago|前)", text
    )
    if not found:
        return None
    length = (
        (found[1] or found[2] or found[3])
        .replace("个星期", "周")
        .replace("星期", "周")
        .replace("个小时", "小时")
    )
    if length.isascii():
        return _relative(f"{length} ago" if found[3] else f"in {length}", start)
    return _relative(length + ("前" if found[3] else "后"), start)


def _relative(text: str, start: datetime) -> datetime | None:
    from dateparser.date import DateDataParser

    # The zone is named so that the machine's own plays no part.
    settings = {"RELATIVE_BASE": start, "PARSERS": ["relative-time"], "TIMEZONE": "UTC"}
    parser = DateDataParser(languages=["en" if text.isascii() else "zh"], settings=settings)
    found: datetime | None = parser.get_date_data(text).date_obj
    return found


def _read(text: str, today: date) -> Readings[date]:
    text = re.sub(r"^(?:on )?(?:the )?", "", text)
    if found := re.fullmatch(r"(this |next |[这本下]个?)?(?:weekend|周末)", text):
        week = found[1] or "this "
        return Readings([day for end in ("sat", "sun") for day in _read(week + " " + end, today).values])
    rest, weekday = split_weekday(text)
    rest = rest.strip(", ").removeprefix("the ")
    if weekday is not None and (days := _weekdays(rest, weekday, today)):
        return Readings(days)
    days = _days(to_digits(rest), today)
    if weekday is None or not days:
        return Readings(days)
    if matching := [day for day in days if day.weekday() == weekday]:
        return Readings(matching)
    raise bad("wrong_weekday", date=days[-1].isoformat())


def _weekdays(which: str, weekday: int, today: date) -> list[date]:
    """The days that a weekday may be, where `which` is the rest of the text, such as "next"."""
    word = re.sub("^this (?=coming)|^of |个$| week$", "", which)
    if word not in _WEEKS:
        return []
    coming = today + timedelta((weekday - today.weekday()) % 7)
    if (weeks := _WEEKS[word]) is None:
        return [coming, coming + timedelta(7)] if coming == today else [coming]
    in_that_week = today + timedelta(7 * weeks + weekday - today.weekday())
    # In English, "next Friday" is also the first Friday to come, and "last Friday" the latest to have passed.
    nearest = {
        "this": coming,
        "next": coming if coming > today else in_that_week,
        "last": coming - timedelta(7),
    }
    days = {in_that_week, nearest.get(which, in_that_week)}
    if today.weekday() == 6 and weeks == 1 and which.isascii():  # for some, the week has already begun
        days.add(in_that_week + timedelta(7))
    return sorted(days)


def _days(text: str, today: date) -> list[date]:
    start = datetime(today.year, today.month, today.day)
    moment = _relative(text, start) if re.fullmatch(_NAMED_DAY, text) else read_offset(text, _DAYS, start)
    if moment:
        return [moment.date()]
    if found := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)(?:\2(\d\d|\d{4}))?", text):
        first, second, year = int(found[1]), int(found[3]), found[4]
        orders = [(first, second), (second, first)]
        if not year:
            return sorted(day for order in orders for day in _without_year(*order, today))
        if len(year) == 4:
            return _existing(*((int(year), *order) for order in orders))
        return _existing(
            *((_full_year(int(year), today), *order) for order in orders), (2000 + first, second, int(year))
        )
    if days := _day_of_month(text, today):
        return days
    return _month_and_day(text, today)


def _day_of_month(text: str, today: date) -> list[date]:
    months = "|".join(_MONTHS_AHEAD)
    if not (
        found := re.fullmatch(rf"({months})? ?(\d\d?)(?:st|nd|rd|th|[号日])(?: (?:of )?({months}))?", text)
    ):
        return []
    day, month = int(found[2]), found[1] or found[3]
    ahead = [_MONTHS_AHEAD[month]] if month else [0] if day >= today.day else [0, 1]
    counted = (divmod(today.year * 12 + today.month - 1 + months, 12) for months in ahead)
    return _existing(*((year, month + 1, day) for year, month in counted))


def _month_and_day(text: str, today: date) -> list[date]:
    name, day = rf"({'|'.join(MONTHS)})\.?", r"(?:the )?(\d\d?)(?:st|nd|rd|th)?"
    years = "|".join(_YEARS)
    pattern = (
        rf"({years})? ?(?:{name} ?{day}|{day}[ -]?(?:of )?{name}|(\d\d?) ?月 ?(\d\d?) ?[号日]?),? ?({years})?"
    )
    if not (found := re.fullmatch(pattern, text)):
        with suppress(BadReply):
            return [read_date(text)]
        return []
    month = int(found[6]) if found[6] else MONTHS[found[2] or found[5]]
    number, year = int(found[3] or found[4] or found[7]), found[1] or found[8]
    days = (
        _existing((today.year + _YEARS[year], month, number)) if year else _without_year(month, number, today)
    )
    if not days:
        raise bad("no_such_day")
    return days


def _without_year(month: int, day: int, today: date) -> list[date]:
    """The next such day, and also the last one if that was not long ago."""
    days = _existing(*((today.year + years, month, day) for years in (-1, 0, 1)))
    return [day for day in days if today - _RECENT <= day < today] + [day for day in days if day >= today][:1]


def _full_year(short: int, today: date) -> int:
    return 2000 + short if 2000 + short <= today.year + 20 else 1900 + short


def _existing(*candidates: tuple[int, int, int]) -> list[date]:
    days = set()
    for candidate in candidates:
        with suppress(ValueError):
            days.add(date(*candidate))
    return sorted(days)
