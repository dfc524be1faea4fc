"""Times of day as people say them."""

import re
from datetime import time

from yourcall.model.values.base import BadReply
from yourcall.model.values.numerals import to_digits
from yourcall.model.values.speech import Readings, alternatives
from yourcall.model.values.times import CLOCK, time_in

UNCLEAR_HOUR = r"1[01]:\d\d"
"""A pattern for the times that are written alike on the 12-hour and the 24-hour clock."""

_PARTS = {"morning": "上午", "afternoon": "下午", "evening": "晚上", "night": "晚上"}
_PART = rf"(?:in the |at )?({'|'.join(_PARTS)})"
# These rewrite a time, in order, into the form that `CLOCK` matches.
_SPELLINGS = {
    r"^(?:at |@ ?)| sharp$|(?<=点)钟": "",
    r"(?:12 )?(?:noon|midday)|^(?:中午|正午)$": "12pm",
    r"(?:12 )?midnight|^(?:午夜|半夜|晚上|夜里)(?:12|0)点$|^午夜$": "12am",
    r"^half (?:past )?(\d\d?)": r"\1点30",
    r"^(?:a )?quarter (?:past|after) (\d\d?)": r"\1点15",
    r"^(\d\d?) (?:minutes )?past (\d\d?)": r"\2点\1",
    r"^(\d\d?) ?o'? ?clock": r"\1点",
    r"^(\d\d?) (\d\d)(?!\d)": r"\1点\2",
    r"^(\d\d?)[.h](\d\d)(?!\d)": r"\1:\2",
    r"(?<=\d)([ap])$": r"\1m",
    r"^(\d\d?)(\d\d)(?= ?[ap]m)|^([01]\d|2[0-3])([03]0|[14]5)$": r"\1\3:\2\4",
    r"^(\d\d?)h?$": r"\1点",
    "点1刻": "点15",
    "点3刻": "点45",
    r"^晚(?=\d)|^夜里": "晚上",
    r"^早(?=\d)": "早上",
    r"^(\D\D) ?(\d\d?)$": r"\1\2点",
}
_TO_THE_HOUR = r"(?:at )?(?:(?:a )?quarter|(5|10|20|25)(?: minutes)?) to (\d.*)"


def read_hour(text: str) -> Readings[time]:
    """Read tidy text as a time of day. An hour that could be before or after noon has both readings."""
    text = re.sub(r"^(\D*)差1刻(.+)", r"quarter to \1\2", to_digits(text))
    if found := re.fullmatch(_TO_THE_HOUR, text):
        hours = [hour for hour in _read(found[2]).values if not hour.minute]
        before = [hour.replace(hour=(hour.hour - 1) % 24, minute=60 - int(found[1] or 15)) for hour in hours]
        return Readings(before, sure=not found[1])  # "5 to 7" is also two hours
    return _read(text) or alternatives(text, _read_beside)


def _read_beside(side: str, other: str) -> Readings[time]:
    """Read the 7 of "7 or 8pm" in the same half of the day as the 8."""
    own, others = _read(side).values, _read(other).values
    if len(own) == 2 and len(others) == 1:
        return Readings([min(own, key=lambda moment: abs(moment.hour - others[0].hour))])
    return Readings(own)


def _read(text: str) -> Readings[time]:
    part = ""
    if said := re.search(rf"^{_PART} | {_PART}$", text):
        part, text = _PARTS[said[1] or said[2]], text.replace(said[0], "")
    for pattern, replacement in _SPELLINGS.items():
        text = re.sub(pattern, replacement, text)
    if not (found := re.fullmatch(f"(?x){CLOCK}", part + text)):
        return Readings()
    try:
        moment = time_in(found)
    except BadReply:
        return Readings()
    if (found["part"], found["meridiem"]) in (("上午", "p"), ("早上", "p"), ("下午", "a")):
        return Readings()
    if moment.tzinfo and found["zone"].startswith("-") and not found["second"]:  # 7pm-9 is a span
        return Readings()
    is_unclear = len(found["hour"]) == 1 or not found["minute"] or re.fullmatch(UNCLEAR_HOUR, text)
    is_24_hour = found["hour"][0] == "0" or moment.hour > 12 or not is_unclear
    if found["part"] or found["meridiem"] or is_24_hour:
        return Readings([moment])
    return Readings([moment, moment.replace(hour=(moment.hour + 12) % 24)])
