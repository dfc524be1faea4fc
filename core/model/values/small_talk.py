"""Small talk that happens to hold a number, which is no answer."""

import re

from yourcall.model.values.numerals import to_digits
from yourcall.model.values.units import asks_for_duration

_SAYING = r"(?:好的,?)?一(?:会儿?|样|般|定|直|切|言为定)|十分(?!钟).+|thanks a million|3q|[:;]\d"
_ASIDE = r"(?:one|two|1|2) (question|thing)s?|[一两]个(问题)"
_WAIT = r"(?:one|two|1|2) ?(?:moment|mo|sec|second|min|minute)s?|[一两](?:分钟|秒钟?)"
# These words may stand before a value, but a bare number after one is a greeting, a name or an hour.
_BEFORE_NO_AMOUNT = (
    r"(?<![a-z])(?:hi|hello|hey|that|the|my|our|[你您]好|(table|phone|mobile|number)"
    r"|(call|text|reach) me (?:at|on)) ?\d{1,4}$"
)


def is_small_talk(text: str, question: str) -> bool:
    """Whether tidy text is such as "one moment" or "hello 3". The question may show that it is meant."""
    if re.fullmatch(_SAYING, text) or (re.fullmatch(_WAIT, text) and not asks_for_duration(question)):
        return True
    found = re.search(f"(?:{_ASIDE})$", text) or re.search(_BEFORE_NO_AMOUNT, to_digits(text))
    return found is not None and not (found.lastindex and found[found.lastindex] in question)
