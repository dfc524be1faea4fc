"""Lengths of time."""

import re

from yourcall.errors import BadInput
from yourcall.model.values.base import to_half_width
from yourcall.model.values.numbers import read_number

_UNITS = {
    spelling: size
    for size, spellings in {
        0.001: "ms",
        1: "s sec secs second seconds 秒 秒钟",
        60: "m min mins minute minutes 分 分钟",
        3600: "h hr hrs hour hours 小时",
        86400: "d day days 天",
        7 * 86400: "w week weeks 周",
    }.items()
    for spelling in spellings.split()
}
_PART = r"(\d[\d,.]*) ?([^\W\d]+) ?"


def seconds(given: object) -> float:
    """Return the seconds in a duration such as 90, "90", "10m", "1h 30m" or "2 小时". Raises BadInput."""
    try:
        if isinstance(given, int | float) and not isinstance(given, bool):
            return float(given)
        if isinstance(given, str) and len(text := to_half_width(given).lower()) < 50:
            if re.fullmatch(f"(?:{_PART})+", text):
                return float(
                    sum(read_number(count) * _UNITS[unit] for count, unit in re.findall(_PART, text))
                )
            return float(read_number(text))
    except (ValueError, KeyError, OverflowError):
        pass
    raise BadInput('must be a number of seconds, or a time such as "10m" or "2h"')
