"""A question's `pattern`: matching it in bounded time, and telling a person what it wants."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle, islice

from pydantic_core import SchemaError, SchemaValidator, core_schema

from yourcall.model.values.base import bad, to_half_width

MAX_PATTERN_CHARS = 1000

# The engine never backtracks: its time grows with the pattern's size, repeats written out, times the text's.
_MAX_SIZE = 5000
_MAX_STEPS = 10_000_000
_MAX_EXAMPLE_CHARS = 60
_PIECE = r"""(?xs)
    (?P<atom> \\[pPx]\{[^}]*\} | \\. | \[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*+\]
      | \((?:\?(?:<?[=!]|P?<\w+>|[a-z-]*:?))? | . )
    (?P<repeat> (?:[?*+] | \{[\d\s,]+\})*+ )"""
_LOOK_AHEAD = r"(?s)\(\?(?P<sign>[=!])(?P<inner>.*)\)"
_LOOK_BEHIND = r"(?s)\(\?<(?P<sign>[=!])(?P<inner>.*)\)"
_ORDINARY_VALUES = {
    "email": "name@example.com",
    "uri": "https://example.com/page",
    "date": "2024-01-31",
    "date-time": "2024-01-31T09:30:00+01:00",
}
_NARROW_DIGITS = str.maketrans("０１２３４５６７８９", string.digits)


def check_pattern(pattern: str) -> None:
    """Raise ValueError unless this can be matched in bounded time."""
    if len(pattern) > MAX_PATTERN_CHARS or _size(pattern) > _MAX_SIZE:
        raise ValueError(
            f"is over the limit of {MAX_PATTERN_CHARS:,} characters, or {_MAX_SIZE:,} with its repeats "
            "written out; limit an answer's length with maxLength"
        )
    _conditions(pattern)


def match_pattern(pattern: str, text: str, example: str | None = None) -> str:
    """Return the text, with full-width characters as ASCII if it then matches, or raise BadReply."""
    if len(text) > (limit := _MAX_STEPS // max(_size(pattern), 1)):
        raise bad("too_long", length=len(text), limit=limit)
    for reading in dict.fromkeys((text.translate(_NARROW_DIGITS), text, to_half_width(text))):
        if _matches(pattern, reading):
            return reading
    if example := example or example_of(pattern):
        raise bad("unlike", example=example[:200], pattern=pattern)
    raise bad("no_match", pattern=pattern)


def takes_ordinary(pattern: str, type: str) -> bool:
    """Whether an ordinary value of the type matches, as it does when a schema's pattern restates a format."""
    return type in _ORDINARY_VALUES and _matches(pattern, _ORDINARY_VALUES[type])


def _matches(pattern: str, text: str) -> bool:
    return all(part.isinstance_python(text) == wanted for part, wanted in _conditions(pattern))


@lru_cache(maxsize=32)
def _conditions(pattern: str) -> list[tuple[SchemaValidator, bool]]:
    """The pattern as several that the engine takes, each with whether it must match or must not."""
    rest, apart = _take_look_around(pattern)
    if apart:  # the engine's limit on memory must hold for all of them together
        _compiled(rest + "".join(part for part, _ in apart))
    return [(_compiled(part), wanted) for part, wanted in [(rest, True), *apart]]


def _take_look_around(pattern: str) -> tuple[str, list[tuple[str, bool]]]:
    """Take out each look-ahead at the ^ and look-behind at the $, which are conditions on the whole text."""
    parts, apart = _outermost_parts(pattern), []
    if any(re.fullmatch(r"\||\(\?[a-z-]+\)", part) for part in parts):  # a branch, or flags for what follows
        return pattern, []
    while parts[:1] == ["^"] and (look := re.fullmatch(_LOOK_AHEAD, "".join(parts[1:2]))):
        apart.append((f"^(?:{look['inner']})", look["sign"] == "="))
        del parts[1]
    while parts[-1:] == ["$"] and (look := re.fullmatch(_LOOK_BEHIND, "".join(parts[-2:-1]))):
        apart.append((f"(?:{look['inner']})$", look["sign"] == "="))
        del parts[-2]
    return "".join(parts), apart


def _outermost_parts(pattern: str) -> list[str]:
    parts: list[str] = []
    depth = 0
    for atom, repeat in _pieces(pattern):
        parts.append((parts.pop() if depth else "") + atom + repeat)
        depth += atom.startswith("(") - (atom == ")")
    return parts


def _compiled(pattern: str) -> SchemaValidator:
    # JavaScript reads the hyphen of [\w-.] as itself, whereas this engine would take it for a range.
    pattern = re.sub(r"(\\[dswDSW])-|\\.", lambda found: rf"{found[1]}\-" if found[1] else found[0], pattern)
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError as error:
        cause = str(error).splitlines()[-1].rpartition("rror: ")[2]
        # A few hundred of Unicode's \w are too large for the engine. JavaScript's \w is ASCII, and small.
        narrow = re.sub(r"(\\w)|\\.", lambda found: "[[:word:]]" if found[1] else found[0], pattern)
        if "size limit" in cause and narrow != pattern:
            return _compiled(narrow)
        if "look-around" in cause:
            cause = "look-around works only straight after an opening ^, or before a closing $"
        raise ValueError(f"is not a regular expression that can be used: {cause}") from None


def _pieces(pattern: str) -> Iterator[tuple[str, str]]:
    return ((piece["atom"], piece["repeat"]) for piece in re.finditer(_PIECE, pattern))


def _size(pattern: str) -> int:
    """How many characters and classes the pattern has once its counted repeats are written out."""
    groups = [0]
    for atom, repeat in _pieces(pattern):
        if atom.startswith("("):
            groups.append(0)
            continue
        size = max(groups.pop(), 1) if atom == ")" and len(groups) > 1 else 1
        for counts in re.findall(r"\{(.*?)\}", repeat, re.DOTALL):
            size *= max([1, *map(int, re.findall(r"\d+", counts))])
        groups[-1] += size
    return sum(groups)


@lru_cache(maxsize=256)
def example_of(pattern: str) -> str | None:
    """Make a short text that matches, such as ABC-123, if the pattern is anchored at both ends."""
    if not (re.match(r"(?:\(\?[a-z]+\))?\^", pattern) and pattern.endswith("$")):
        return None
    groups = [""]
    for atom, repeat in _pieces(_take_look_around(pattern)[0]):
        count = re.search(r"\d+", repeat)
        times = int(count[0]) if count else {"": 1, "?": 0}.get(repeat[:1], 3)
        if atom.startswith("("):
            groups.append("")
        elif atom == ")" and len(groups) > 1:
            first_branch = groups.pop().partition("\0")[0]
            groups[-1] += first_branch * (times if count else int(repeat[:1] in ("", "+")))
        elif atom not in "^$":
            groups[-1] += "\0" if atom == "|" else "".join(islice(cycle(_members(atom)), times))
        if len(groups[-1]) > MAX_PATTERN_CHARS:
            return None
    example = groups[0].partition("\0")[0]
    fits = 0 < len(example) <= _MAX_EXAMPLE_CHARS and _matches(pattern, example)
    return example if fits else None


def _members(atom: str) -> str:
    """Characters of one familiar kind that a class or an escape stands for."""
    if len(atom) == 1 and atom != ".":
        return atom
    try:
        single = _compiled(f"^{atom}$")
    except ValueError:
        return ""
    kinds = (string.ascii_lowercase, string.ascii_uppercase, "1234567890", *"-. ", *string.punctuation)
    return next(filter(None, ("".join(filter(single.isinstance_python, kind)) for kind in kinds)), "")
