"""Numbers as people say them: with units, currencies, words and multipliers."""

import re
from decimal import Decimal

from yourcall.model.values.base import BadReply, bad
from yourcall.model.values.numbers import read_number
from yourcall.model.values.numerals import decimals_to_digits, to_digits
from yourcall.model.values.speech import Readings, alternatives
from yourcall.model.values.units import Fit, fit_of

_MULTIPLIERS = {
    "dozen": 12,
    **dict.fromkeys(("hundred", "百"), 100),
    **dict.fromkeys(("k", "thousand", "grand", "千"), 10**3),
    **dict.fromkeys(("w", "万"), 10**4),
    **dict.fromkeys(("million", "mil", "m", "百万"), 10**6),
    "千万": 10**7,
    "亿": 10**8,
    **dict.fromkeys(("billion", "bn"), 10**9),
}
_AMOUNT = rf"""(?x) (?P<sign>[-+]?) (?P<currency>[a-z]{{0,2}}[$€£¥￥₹]|[a-z]{{3}}|人民币)?\ ?
    (?P<digits>\.?\d(?:[\d.,'\ ]{{0,22}}\d)?) \ ?
    (?:(?P<multiplier>{"|".join(sorted(_MULTIPLIERS, key=len, reverse=True))})(?![a-z米克]))? \ ?
    (?P<unit>\D*)"""
_BEFORE_DIGITS = {
    r"^(?:me|myself)$": "1 person",
    r"^half an? (?=million|billion|dozen)": "0.5 ",
    r"^an? (?=hundred|thousand|million|billion|dozen|grand)": "one ",
    r"^([一二两三四五六七八九])([到至或-])(?=[一二两三四五六七八九]([十百千万]+))": r"\1\3\2",
    r"^(\w+) (or|to) (?=\w+ (hundred|thousand|million))": r"\1 \3 \2 ",
    "俩": "两个",
    "仨": "三个",
    "^(?:minus |negative |负|零下)": "-",
    "^百分之(.+)": r"\1%",
}
_AFTER_DIGITS = {
    r"^(\d\d?) and a half": r"\1.5",
    r"^(\d+)个半(?=小时|月)": r"\1.5个",
    r"^(\d+)块(\d)毛?$": r"\1.\2块",
    r"^between (.+) and ": r"\1 to ",
}


def read_amount(text: str, question: str, *, whole: bool, in_sentence: bool = False) -> Readings[Decimal]:
    """Read tidy text as an amount. Raises BadReply if it is in another unit than the question's.

    `whole` says that an integer is wanted. In a sentence, the next word is a unit only if it surely is one.
    """
    if found := re.fullmatch(r"a couple(?: of)?( \w+)?", text):
        return Readings(read_amount(f"2{found[1] or ''}", question, whole=whole).values, sure=False)
    for pattern, replacement in _BEFORE_DIGITS.items():
        text = re.sub(pattern, replacement, text)
    text = to_digits(decimals_to_digits(text))
    for pattern, replacement in _AFTER_DIGITS.items():
        text = re.sub(pattern, replacement, text)

    def read(side: str, other: str = "") -> Readings[Decimal]:
        if not (found := re.fullmatch(_AMOUNT, side)):
            return Readings()
        fits = {fit_of(found[name] or "", question) for name in ("currency", "unit")}
        if Fit.NONE in fits or (in_sentence and fits != {Fit.RIGHT}):
            return Readings()
        if found["currency"] and fit_of(found["currency"], "") is not Fit.RIGHT:  # the "not" of "not 3"
            return Readings()
        if Fit.OTHER in fits:
            raise bad("other_unit")
        return Readings(_values(found, re.fullmatch(_AMOUNT, other), question, whole), fits == {Fit.RIGHT})

    return read(text) or alternatives(text, read)


def _values(found: re.Match[str], other: re.Match[str] | None, question: str, whole: bool) -> list[Decimal]:
    numbers = _numbers(found["sign"] + found["digits"], whole and not found["multiplier"])
    multiplier = found["multiplier"]
    if other and not multiplier and len(found["digits"]) <= len(other["digits"]):  # 1-2k
        multiplier = other["multiplier"]
    factors = [Decimal(_MULTIPLIERS.get(multiplier, 1))]
    if multiplier == "m" and not (found["currency"] or found["unit"]):  # metres or minutes
        factors.insert(0, Decimal(1))
    if found["unit"] in ("%", "percent") and not (whole or re.search("%|percent|百分", question)):
        factors.append(factors[0] / 100)
    return [number * factor for number in numbers for factor in factors]


def _numbers(digits: str, whole: bool) -> list[Decimal]:
    """Much of the world writes 1.500 for 1,500, and 1,5 for 1.5."""
    swapped = digits.translate(str.maketrans(".,", ",."))
    # As a decimal, 1.500 would be written 1.5, whereas 3.142 is surely one.
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d\d" + (r"\d" if whole else "0"), digits):
        return [Decimal(digits), Decimal(digits.replace(".", ""))]
    if re.fullmatch(r"[-+]?\d+,\d\d?", digits):  # it may also be a list of two
        return [Decimal(swapped), Decimal(digits.replace(",", ""))]
    for spelling in (digits, swapped):
        try:
            return [Decimal(str(read_number(spelling)))]
        except BadReply:
            continue
    return []
