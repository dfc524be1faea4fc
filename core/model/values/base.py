"""What every kind of value shares: its form as text, and the way it is refused."""

import json

from pydantic import JsonValue

from yourcall.util.translations import Phrase

MAX_TEXT_CHARS = 100_000
MAX_DEPTH = 64  # well within what pydantic can store and read back

_PADDING = "".join(filter(str.isspace, map(chr, range(0x100)))) + (
    "\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
_NARROW = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)} | str.maketrans("。−–‐‑’", ".----'")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_PLAIN = _NARROW | _INVISIBLE
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class BadReply(ValueError):
    """Text that is no answer. `phrase` tells the person what is wrong and how to write it."""

    def __init__(self, phrase: Phrase) -> None:
        super().__init__(phrase)
        self.phrase = phrase

    def __str__(self) -> str:
        return self.phrase.text()


class Ambiguous(BadReply):
    """Text that the person must explain with a tap: on one of its `readings`, or else on an option."""

    def __init__(self, phrase: Phrase, readings: tuple[JsonValue, ...] = ()) -> None:
        super().__init__(phrase)
        self.readings = readings


def phrase(entry: str, **blanks: str | int | float) -> Phrase:
    """Return the phrase for an entry of values.toml."""
    return Phrase(f"values.{entry}", blanks)


def bad(entry: str, **blanks: str | int | float) -> BadReply:
    """Return the BadReply whose message is this entry of values.toml."""
    return BadReply(phrase(entry, **blanks))


def as_text(value: JsonValue) -> str:
    """Return a string as it is, and any other value as compact JSON."""
    return value if isinstance(value, str) else _ENCODER.encode(value)


def check_depth(value: object) -> None:
    """Raise ValueError where lists and objects nest too deep."""
    level = [value]
    for _ in range(MAX_DEPTH):
        nests = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        level = [item for nest in nests for item in nest]
        if not level:
            return
    raise ValueError(f"nested more than {MAX_DEPTH} levels deep")


def trim(text: str) -> str:
    """Strip white space, zero-width spaces and byte order marks from both ends."""
    return text.strip(_PADDING)


def to_half_width(text: str) -> str:
    """Turn full-width characters into ASCII, and collapse spaces. NFKC would also turn 10² into 102."""
    return " ".join(text.translate(_PLAIN).split())
