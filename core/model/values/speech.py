"""What every reader of everyday replies shares: the words around a value, and its readings."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Generic, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from yourcall.model.values.base import to_half_width

T = TypeVar("T", covariant=True)

MAX_SAID_CHARS = 200
"""A longer reply is read only strictly."""

# Words that add nothing to a value: anywhere, before it and after it. `re` compiles them at first use.
COURTESY = r"""(?x: \b(?:please|pls|plz|(?:thanks|thank\ you)(?:\ a\ lot|\ (?:so|very)\ much)?|thx|cheers)\b
    | 谢谢你?|谢了|多谢|麻烦了?|请|[🙂😊😀😃😄😁🥰😍☺❤🎉🙏][\ufe0f\U0001f3fb-\U0001f3ff]? )"""
OPENING = r"""(?x: \b(?:
        (?:i|we|it|that|there|let)(?:'(?:d|ll|m|re|s|ve))? | hi|hello|hey|ok|okay|yes|sure|um|uh|well|so|oh
      | (?:like|want|need)(?:\ to)? | actually|will|would|can|could|be|is|are|am|have|take|make|do|say|get
      | come|coming|go\ with|prefer|book|booking|reserve|reservation
      | use|try|(?:set|change|move|scale)(?:\ it)?\ to
      | (?:a\ )?(?:table|party|group|total)(?:\ of)?
      | exactly|for|just|only|my|our|the|phone|mobile|number|budget
      | (?:you\ can\ )?(?:call|text|reach)\ me(?:\ on|\ at)? )\b(?!')
    | 你好|您好|好的|我们|咱们|我的|我|一共|总共|共|就|那|想|需要|要|预[订定约算]|订|定|约|帮|给|嗯
    | [改设调][成为到]|先|开|用(?!餐)
    | 是|有(?!预?约)|在|来|一下|手机号?码?|电话(?:号码)?|号码 )"""
CLOSING = r"""(?x: \b(?: (?:is\ |(?:would|will|should)\ be\ )?(?:fine|good|great|ok|okay|enough) | works
      | for\ (?:me|us) | including\ (?:me|myself)
      | (?:in\ )?total|altogether|exactly|only|then|if\ possible )\b
    | 就[行好够]|就?可以|行|吧|啊|呀|哦|哈|啦|了|的|见|微信同号 | [👍👌][\U0001f3fb-\U0001f3ff]? )"""
_HEDGE = r"""(?x: \b(?:about|around|roughly|approx(?:imately)?|maybe|perhaps|probably|i\ think|i\ guess|or\ so
    | how\ about|what\ about|(?:can|could)\ you\ do|do\ you\ have)\b
    | (?<![a-z])-?ish\b | ^~ | \?
    | 大概|大约|差不多|可能|也许|应该|估计|左右|怎么样|吗|^约 )"""
_CORRECTION = r"""(?x) (?:not\ |不是)?(.+?) [ ,.]*
    (?: \b(?:no\ wait|wait\ no|no|sorry|i\ meant?|actually|make\ (?:it|that))\b[ ,]*
      | 不对,?|改成|,\ ?是 )+ (.+)"""
_OR = r",? or |或者|或是|还是|或"
_RANGE = r" to | ?[-~—到至] ?"
_EDGE = " ,.!:;、…"


class Situation(NamedTuple):
    """When a reply is read, and the IANA zone of its writer if that is known."""

    now: float
    zone: str | None = None
    has_picker: bool = False  # the reply came from a form, whose picker writes the 24-hour clock

    @property
    def local_times(self) -> list[datetime]:
        """The time where the person is. Without a zone, that is in any from Samoa to Kiribati."""
        if self.zone:
            return [datetime.fromtimestamp(self.now, ZoneInfo(self.zone))]
        zones = (timezone(timedelta(hours=-11)), UTC, timezone(timedelta(hours=14)))
        return [datetime.fromtimestamp(self.now, zone) for zone in zones]


@dataclass(frozen=True, slots=True)
class Readings(Generic[T]):
    """What a text may mean. It is false if there is nothing."""

    values: Sequence[T] = ()
    sure: bool = True  # if not, even a single reading needs the person's tap

    def __bool__(self) -> bool:
        return bool(self.values)


def tidy(text: str) -> str:
    """Return the text in lower case and half width, without quotation marks or chat formatting."""
    text = to_half_width(text).lower()
    if re.search(r":(?:\+1|-1|[a-z]\w+):", text):  # the name of an emoji, in which :+1: is no number
        from emoji import emojize

        text = emojize(re.sub(r":skin-tone-\d:", "", text), language="alias")
    return to_half_width(re.sub(r"""(?<!\d)[*_]|[*_](?!\d)|[`"“”「」]|\ufe0f?\u20e3""", "", text))


def without_courtesy(text: str) -> str:
    """Strip please, thanks and punctuation from both ends of lower-case text."""
    return _strip(text, COURTESY, COURTESY)


def without_filler(text: str) -> str:
    """Strip the words that add nothing to a value, such as "we are" and 吧, from both ends of tidy text."""
    return _strip(text, f"{COURTESY}|{OPENING}", f"{COURTESY}|{CLOSING}")


def without_hedges(text: str) -> str:
    """Drop the words that say that a value is only roughly meant."""
    return to_half_width(re.sub(_HEDGE, " ", text))


def correction_in(text: str) -> tuple[str, ...]:
    """Return what tidy text such as "3, no 4" takes back and what it says instead, or else nothing."""
    found = re.fullmatch(_CORRECTION, text)
    return found.groups() if found else ()


def _strip(text: str, opening: str, closing: str) -> str:
    # A point before a digit is a decimal point.
    text = re.sub(rf"^(?:{opening}|(?!\.\d)[{_EDGE}])+", "", text)
    while (shorter := re.sub(f"(?:{closing})$", "", text.rstrip(_EDGE))) != text:
        text = shorter
    return text


def alternatives(text: str, read: Callable[[str, str], Readings[T]]) -> Readings[T]:
    """Read "2 or 3" and "2-3". `read` gets each side together with the other, which may hold its unit."""
    for separator in (_OR, _RANGE):
        sides = [side.strip() for side in re.split(separator, text.removeprefix("either "))]
        if len(sides) == 2 and (first := read(*sides)) and (second := read(*reversed(sides))):
            return Readings([*first.values, *second.values], sure=False)
    return Readings()
