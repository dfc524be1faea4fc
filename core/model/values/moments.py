"""Days with a time, as people say them, and the zone that they are in."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

from yourcall.model.values.base import BadReply
from yourcall.model.values.days import read_day, read_offset
from yourcall.model.values.hours import read_hour
from yourcall.model.values.numerals import CHINESE_NUMERALS
from yourcall.model.values.speech import Readings, Situation

WORD = rf"""(?x) (?:星期|周|礼拜)[一二三四五六日天末] | [{CHINESE_NUMERALS}]+
    | (?: [a-z\d+] | (?<=\w)[.:/'-](?=[a-z\d]) | (?<=\d),(?=\d{{3}}) )+ | \S"""
"""A pattern for the pieces of a text between which one value may end and the next begin."""

_HOURS = "hours?|hrs?|h|minutes?|mins?|个?小时|分钟"
_ZONE_NAMES = {
    "et est edt eastern": ["America/New_York"],
    "ct cdt central": ["America/Chicago"],
    "cst": ["America/Chicago", "Asia/Shanghai"],
    "mt mst mdt": ["America/Denver"],
    "pt pst pdt pacific": ["America/Los_Angeles"],
    "bst london": ["Europe/London"],
    "cet cest": ["Europe/Paris"],
    "ist": ["Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"],
    "jst tokyo": ["Asia/Tokyo"],
    "sgt": ["Asia/Singapore"],
    "hkt": ["Asia/Hong_Kong"],
    "beijing 北京": ["Asia/Shanghai"],
    "aest aedt": ["Australia/Sydney"],
}
_ZONES = {name: zones for names, zones in _ZONE_NAMES.items() for name in names.split()}
_ZONE = rf"\(?(?<![a-z])({'|'.join(_ZONES)})(?![a-z])(?: time|时间)?\)?"


def read_days(text: str, situation: Situation) -> Readings[date]:
    """Read tidy text as a day, wherever the person may be."""
    each = [read_day(text, today) for today in sorted({now.date() for now in situation.local_times})]
    return Readings(sorted({day for days in each for day in days.values}), all(days.sure for days in each))


def read_moment(text: str, situation: Situation, *, zoned: bool) -> Readings[datetime]:
    """Read tidy text as a day and a time. They have a zone if the text names one, or if `zoned` is set."""
    if text in ("now", "right now", "现在"):
        text = "in 0 minutes"
    this_minute = datetime.fromtimestamp(situation.now // 60 * 60, UTC).replace(tzinfo=None)
    if later := read_offset(text, _HOURS, this_minute):
        later = later.replace(tzinfo=UTC).astimezone(ZoneInfo(situation.zone) if situation.zone else UTC)
        return Readings([_fixed(later) if zoned or not situation.zone else later.replace(tzinfo=None)])
    if named := re.search(_ZONE, text):
        return _in_named_zone(text.replace(named[0], " ").strip(), named[1], situation)
    local = _read_local(text, situation)
    if not zoned or all(moment.tzinfo for moment in local.values):
        return local
    if situation.zone:
        return Readings(_in_zone(local, situation.zone), local.sure)
    likely = "UTC" if text.isascii() else "Asia/Shanghai"
    return Readings(_in_zone(_read_local(text, Situation(situation.now, likely)), likely), sure=False)


def _in_named_zone(text: str, name: str, situation: Situation) -> Readings[datetime]:
    moments, sure = [], True
    for zone in _ZONES[name]:
        local = _read_local(text, Situation(situation.now, zone))
        moments += _in_zone(local, zone)
        if situation.zone:  # "tomorrow" may be another day for the person than it is there
            moments += _in_zone(_read_local(text, situation), zone)
        # People write EST all the year round, but some do mean it.
        names = {(moment.replace(tzinfo=ZoneInfo(zone)).tzname() or "").lower() for moment in local.values}
        sure &= local.sure and (names == {name} or not re.fullmatch("..?[sd]t|cet", name))
    return Readings(moments, sure)


def _in_zone(local: Readings[datetime], zone: str) -> list[datetime]:
    """When the clocks change, a time has two offsets."""
    return [
        _fixed(moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone), fold=fold))
        for moment in local.values
        for fold in (0, 1)
    ]


def _fixed(moment: datetime) -> datetime:
    return moment.replace(tzinfo=timezone(moment.utcoffset() or timedelta()))


def _read_local(text: str, situation: Situation) -> Readings[datetime]:
    if hours := read_hour(text):
        first_days = sorted({now.date() for now in situation.local_times})
        days = first_days if len(first_days) > 1 else [first_days[0], first_days[0] + timedelta(1)]
        if not read_days(text, situation):
            return Readings(
                [datetime.combine(day, hour) for day in days for hour in hours.values], sure=False
            )
    moments, sure = [], True
    for days_found, hours in days_and_hours(text, situation):
        sure &= days_found.sure and hours.sure
        moments += [datetime.combine(day, hour) for day in days_found.values for hour in hours.values]
    # A day's midnight may be at either end of it, and so may the small hours of its night.
    is_night = re.search("evening|night|晚|夜", text)
    until = time(6) if is_night else time()
    if not re.search(r"(?<!\d)0?0[:点]|零点", text) or is_night:
        moments += [
            moment + timedelta(1) for moment in moments if moment.time() <= until and moment.date() < date.max
        ]
    return Readings(moments, sure)


def days_and_hours(text: str, situation: Situation) -> Iterator[tuple[Readings[date], Readings[time]]]:
    """Yield each way in which the whole text is a day and a time, in either order."""
    problem = None
    found = False
    for word in re.finditer(WORD, text):
        head, tail = text[: word.start()].strip(" ,"), text[word.start() :].strip(" ,")
        for day, hour in ((head, tail), (tail, head)):
            try:
                if head and (hours := read_hour(hour)) and (days := read_days(day, situation)):
                    found = True
                    yield days, hours
            except BadReply as bad:
                problem = bad
    if problem and not found:
        raise problem
