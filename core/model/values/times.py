"""Times of day and their zones, as written in English and Chinese."""

import re
from datetime import UTC, time, timedelta, timezone

from yourcall.model.values.base import bad, to_half_width
from yourcall.model.values.numerals import to_digits

_MAX_TIME_CHARS = 50
CLOCK = r"""
    (?:(?P<part>凌晨|早上|早晨|上午|中午|下午|傍晚|晚上)\ ?)?
    (?P<hour>\d{1,2})
    (?: :(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?
      | \ ?[点时](?:(?P<half>半)|整|(?P<fen>\d{1,2})分?)?
      | (?=\ ?[ap]\.?m) )
    (?:\ ?(?P<meridiem>[ap])\.?m\b\.?)?
    \ ?(?P<zone>.*)"""
"""A verbose pattern for a time, in which `zone` is whatever follows."""
_OFFSET = r"(?:utc|gmt)? ?([-+])(1[0-4]|0?\d)(?::?([0-5]\d))?"
_ZONES = {"z": UTC, "utc": UTC, "gmt": UTC, "北京时间": timezone(timedelta(hours=8))}
# The hours of the day that each word can go with. 晚上12点 is left out: it may mean either midnight.
_HOURS = {
    "a": range(12),
    "p": range(12, 24),
    "凌晨": range(7),
    "早上": range(3, 12),
    "早晨": range(3, 12),
    "上午": range(1, 12),
    "中午": range(11, 15),
    "下午": range(12, 20),
    "傍晚": range(16, 21),
    "晚上": range(17, 24),
}


def read_time(text: str) -> time:
    """Read a time of day and any zone, or raise BadReply. Without am or pm it is on the 24-hour clock."""
    text = to_half_width(text).lower()
    if len(text) > _MAX_TIME_CHARS or not (found := re.fullmatch(f"(?x){CLOCK}", to_digits(text))):
        raise bad("not_time")
    return time_in(found)


def time_text(moment: time) -> str:
    """Write a time as 19:00, with seconds only if it has any."""
    return moment.isoformat("auto" if moment.second or moment.microsecond else "minutes")


def time_in(found: re.Match[str]) -> time:
    """Return the time and the zone that a match of `CLOCK` holds, or raise BadReply."""
    moment = _time(found)
    if _may_be_a_span(found, moment):
        raise bad("unknown_zone")
    return moment.replace(tzinfo=_zone(found["zone"].strip("(). ")))


def _time(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if part := found["meridiem"] or found["part"]:
        readings = (hour,) if hour > 12 or hour == 0 else (hour % 12, hour % 12 + 12)
        hour = next((reading for reading in readings if reading in _HOURS[part]), -1)
    minute = 30 if found["half"] else int(found["minute"] or found["fen"] or 0)
    microsecond = int((found["fraction"] or "")[:6].ljust(6, "0"))
    try:
        return time(hour, minute, int(found["second"] or 0), microsecond)
    except ValueError:
        raise bad("no_such_time") from None


def _may_be_a_span(found: re.Match[str], start: time) -> bool:
    """9:00-10:00 is more likely an hour's meeting than nine o'clock in Hawaii, unless written as ISO."""
    end = re.match(r"-(\d\d?)", found["zone"])
    if not end or found["second"] or found[0].startswith("t"):
        return False
    return len(end[1]) == 1 or int(end[1]) >= start.hour


def _zone(text: str) -> timezone | None:
    if not text or text in _ZONES:
        return _ZONES.get(text)
    found = re.fullmatch(_OFFSET, text)
    if not found:  # CST alone is Chicago, Beijing or Havana
        raise bad("unknown_zone")
    offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
    return timezone(-offset if found[1] == "-" else offset)
