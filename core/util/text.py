"""Handling of text that comes from an agent or a person and must stay text."""

import json
import re
import unicodedata
from functools import lru_cache

from yourcall.util.masking import Masker

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNUSUAL = re.compile(r"[^\n\t -~]")
# Letters, marks and symbols that draw nothing, though `isprintable` says that they do.
_BLANKS = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)

# Colours, with the "erase to the end of the line" and "plain character set" that programs send beside them.
_COLOURS = re.compile(r"\x1b(?:\[[0-9;:]*+m|\[0?K|\(B)")

# Few texts need the patterns below, so they are compiled on first use.

# What may be one emoji: a keycap, a flag spelt in tags, or pictures with their modifiers and joiners.
_PICTURE = r"[©®\u203c-\u3299\U0001f000-\U0001faff][\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]?"
_EMOJI = rf"[0-9#*]\ufe0f\u20e3|\U0001f3f4[\U000e0020-\U000e007f]++|{_PICTURE}(?:\u200d{_PICTURE})*+"

# Where a backslash is likely to be meant: inline code, a fenced block, a Windows path, a character class.
_LITERAL = r"""(?<!`)(?P<ticks>``?)[^`\n]++(?P=ticks)(?!`) | ```[^\n`]*+\n(?s:.*?)(?:```|\Z)
    | (?<![\w\\])(?:[A-Za-z]:|\.\.?)\\\S*+ | \[(?=[^\s\[\]]*?(?:\w-\\u|\^\\))[^\s\[\]]*+\]"""
_CODE_POINTS = r"(?:\\u[0-9a-fA-F]{4})++"
_ESCAPED_LETTERS = rf"(?x) {_LITERAL} | \\\\ | (?P<escape>{_CODE_POINTS})"
_ESCAPED_LAYOUT = rf"""(?x) {_LITERAL} | (?<!\w)'[^']*+'(?!\w) | (?P<escape>\\[nrt"\\])"""
_STRING_BODY = rf'(?:[^\\"\n]++|\\[nrt"\\]|{_CODE_POINTS})*+'
# An escaped line break before a paragraph, an item of a list or a sentence.
_NEXT_LINE = r"(?<=[^\s\\])(?:\\n\\n[A-Z0-9#*`]|(?:\\n){1,3}(?:(?:[-*]|\d+\.|[A-Z][a-z]*+:?) |[^\x00-\x7f]))"


def fold(text: str) -> str:
    """Normalise text for comparing, so that case, width, spacing and a byte order mark do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can carry and nothing can store."""
    return text.encode(errors="replace").decode()


def width(text: str) -> int:
    """Length in UTF-16 units, the strictest way in which a platform may count."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def columns(text: str) -> int:
    """Width in fixed-width columns, of which a Chinese character takes two."""
    return (
        len(text)
        if text.isascii()
        else sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
    )


def shorten(text: str, limit: int) -> str:
    """At most `limit` UTF-16 units, ending in an ellipsis if anything was cut."""
    if 2 * len(text) <= limit or width(text[: limit + 1]) <= limit:
        return text
    return text[:limit].encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def readable(text: str) -> str:
    """Drop colour codes from prose, and undo a second round of JSON escaping where that plainly happened.

    This changes characters, so it is never for an action's arguments. Sanitize the result before showing it.
    """
    text = _COLOURS.sub("", text)
    if "\\" not in text:
        return text
    if any(map(_is_part_of_word, re.finditer(_ESCAPED_LETTERS, text))):
        text = re.sub(_ESCAPED_LETTERS, lambda found: _letters(found) or found[0], text)
    if re.fullmatch(_STRING_BODY, text):
        escapes = (found for found in re.finditer(_ESCAPED_LAYOUT, text) if found["escape"])
        if any(re.compile(_NEXT_LINE).match(text, found.start()) for found in escapes):
            text = re.sub(
                _ESCAPED_LAYOUT, lambda found: _unescape(found[0]) if found["escape"] else found[0], text
            )
    return text


def _unescape(escapes: str) -> str:
    return str(json.loads(f'"{escapes}"'))


def _letters(found: re.Match[str]) -> str:
    """What a run of escapes stands for. ASCII and invisible characters are escaped on purpose."""
    letters = _unescape(found["escape"] or "")
    return letters if not letters.isascii() and re.sub("[\u200d\u3000]", "", letters).isprintable() else ""


def _is_part_of_word(found: re.Match[str]) -> bool:
    """Whether escapes stand within text. One that stands alone may be what the text is about."""
    text, (start, end) = found.string, found.span()
    neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
    is_joined = end - start > len(r"\u0000") or not neighbours or any(map(str.isalpha, neighbours))
    return is_joined and bool(_letters(found).strip("\u200d"))


def sanitize(text: str) -> str:
    """Make prose safe to show: mask secrets, and spell out terminal escapes and direction overrides."""
    return _CONTROLS.sub(_spell_out, Masker(text).text(text.replace("\r\n", "\n")))


def one_line(text: str, limit: int) -> str:
    """Sanitize text and shorten it to one line, for a label or a title."""
    return _one_line(text[: limit + 1000], limit)


@lru_cache(maxsize=256)
def _one_line(text: str, limit: int) -> str:
    """The same names and labels come up on card after card."""
    return shorten(" ".join(sanitize(text).split()), limit)


def reveal_invisible(text: str) -> str:
    """Make part of an action safe to show: mask secrets, and spell out every invisible character."""
    return escape_invisible(Masker(text).text(text))


def escape_invisible(text: str, *, keep_emoji: bool = True) -> str:
    """Write every invisible character as its code, such as ‹U+202E›, unless it is part of an emoji."""
    if keep_emoji and not text.isascii():
        return re.sub(f"{_EMOJI}|{_UNUSUAL.pattern}", _reveal_unless_emoji, text)
    return _UNUSUAL.sub(_reveal, text)


def mark_blanks(text: str) -> str:
    """Draw spaces, tabs and line breaks as ␣, ⇥ and ↵, for the places where they would go unseen."""
    return text.replace(" ", "␣").replace("\t", "⇥").replace("\n", "↵\n")


def _reveal_unless_emoji(found: re.Match[str]) -> str:
    revealed = _UNUSUAL.sub(_reveal, found[0])
    return found[0] if revealed == found[0] or _is_emoji(found[0]) else revealed


def _is_emoji(text: str) -> bool:
    """Whether Unicode lists this very sequence, so that no message can be hidden in its joiners or tags."""
    if not re.match(rf"{_PICTURE}|[0-9#*]", text):
        return False
    from emoji import is_emoji

    # Keyboards add a variation selector even to a picture that needs none.
    return is_emoji(text) or (text[1:] in ("\ufe0e", "\ufe0f") and is_emoji(text[0]))


def _reveal(found: re.Match[str]) -> str:
    return found[0] if found[0].isprintable() and not _BLANKS.match(found[0]) else _spell_out(found)


def _spell_out(found: re.Match[str]) -> str:
    return f"‹U+{ord(found[0]):04X}›"
