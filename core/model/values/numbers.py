"""Numbers, and yes or no."""

import math
import re

from yourcall.model.values.base import bad, to_half_width
from yourcall.model.values.numerals import to_digits

_MAX_NUMBER_CHARS = 100
_MAX_EXACT_FLOAT = 2**53

_NUMBER = re.compile(
    r"""(?P<sign>[-+]?)\ ?
    (?P<whole>
        (?!0)\d{1,3}(?P<mark>[,\ '_])\d{3}(?:(?P=mark)\d{3})*   # 1,000,000
      | (?!0)\d{1,2}(?:,\d\d)+,\d{3}                            # 10,00,000
      | \d*
    )
    (?:\.(?P<fraction>\d*))?
    (?P<exponent>e[-+]?\d+)?""",
    re.VERBOSE,
)
_YES = "yes y true t ok okay yeah yep yup sure on 是 是的 对 对的 好 好的 可以 行 要 同意 👍 ✅"
_NO = "no n false f nope nah off 否 不 不是 不对 不好 不可以 不行 不要 不用 不同意 👎 ❌"
_TRUTH = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def read_number(text: str) -> int | float:
    """Read a number written in digits or as a small number's word, or raise BadReply."""
    return _read(text, "not_number")[0]


def read_integer(text: str) -> int:
    """Read a whole number, or raise BadReply."""
    number, fraction = _read(text, "not_integer")
    if isinstance(number, int):
        return number
    if len(fraction) == 3:  # in much of the world, 1.000 is a thousand
        raise bad("point_or_thousands")
    if fraction.strip("0") or not number.is_integer() or abs(number) >= _MAX_EXACT_FLOAT:
        raise bad("not_integer")
    return int(number)


def _read(text: str, error_key: str) -> tuple[int | float, str]:
    """The number, and its digits after the point."""
    text = to_half_width(text).lower()
    if len(text) > _MAX_NUMBER_CHARS:
        raise bad("number_too_long" if text[:_MAX_NUMBER_CHARS].isdecimal() else error_key)
    if text.isalpha() and re.fullmatch(r"\d\d?", digits := to_digits(text)):
        text = digits
    found = _NUMBER.fullmatch(text)
    if not found or not (found["whole"] or found["fraction"]):
        raise bad("decimal_comma" if re.fullmatch(r"[-+]?[\d.]+,\d+", text) else error_key)
    whole, fraction = re.sub(r"\D", "", found["whole"]), found["fraction"] or ""
    if not fraction and not found["exponent"]:
        return int(found["sign"] + whole), ""
    number = float(f"{found['sign']}{whole}.{fraction}{found['exponent'] or ''}")
    if not math.isfinite(number) or (number == 0 and int(whole + fraction)):
        raise bad("number_too_long")
    return number, fraction


def truth(text: str) -> bool | None:
    """What a word for yes or no says; None for any other text."""
    return _TRUTH.get(to_half_width(text).lower().rstrip(".! \ufe0f"))


def read_boolean(text: str) -> bool:
    """Read a word for yes or no, or 1 or 0, or raise BadReply."""
    said = {"1": True, "0": False}.get(to_half_width(text), truth(text))
    if said is None:
        raise bad("not_boolean")
    return said
