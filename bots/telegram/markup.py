"""Writes text as Telegram's HTML, so that Telegram neither alters it nor finds links and mentions in it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from html import escape
from itertools import groupby, pairwise
from typing import NamedTuple

from yourcall.util.text import shorten

TAB = "⇥   "
"""What stands for a tab in code. Telegram turns a tab into one space, even there."""

_MAX_ENTITIES = 100  # Telegram ignores the rest
_REMOVED = re.compile(r"[\u030a\u0333\u033f\u2028\u2029]")  # by Telegram, from any message

# Telegram makes these tappable whatever the markup, unless some of the word is code or a link.
_DETECTED = re.compile(
    r"""(?=[@/\#$:.]) (?:  # how any of them begins, for speed
    (?<![A-Za-z0-9_]) (?: @\w | (?<!/)/[A-Za-z0-9_] | \#(?=\d*+[^\d\s!-/:-@]) | \$(?:[A-Z]|1INCH) )
    | :// | (?<=[^\s.]) \.[A-Za-z]{2} | (?<=[^\s.0-9]) \.(?=[^\W\d_]{2})  # addresses, main.py among them
    | (?<=\d) \.\d{1,3}\.\d{1,3}\.\d
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"[!-~]+")
_HOST_WITH_DOT = re.compile(r"https?://[^/?#]+\.", re.IGNORECASE)

# The tags in which Telegram detects nothing, by how much is lost when one is merged with its neighbour.
_OPAQUE = {"code": 0, "a": 1, "pre": 2, "tg-time": 3}


class Span(NamedTuple):
    """Text with at most one entity. Nothing nests, so entities can be counted."""

    text: str
    tag: str = ""
    attributes: str = ""
    language: str = ""  # of a `pre`
    essential: bool = False  # its entity is kept however many there are

    @property
    def html(self) -> str:
        text = escape(as_shown(self.text, TAB if self.tag in _OPAQUE else " " * len(TAB)), quote=False)
        if self.language:
            text = f'<code class="language-{escape(self.language)}">{text}</code>'
        return f"<{self.tag}{self.attributes}>{text}</{self.tag}>" if self.tag else text


def as_shown(text: str, tab: str = TAB) -> str:
    """Return the text with stand-ins for the characters that Telegram would change or remove."""
    text = text.replace("\t", tab)
    return text if text.isascii() else _REMOVED.sub(lambda found: f"‹U+{ord(found[0]):04X}›", text)


def link(text: str, url: str) -> Span:
    """Return text that opens the URL. Telegram links to no host such as `localhost`, so that is code."""
    return Span(text, "a", f' href="{escape(url)}"') if _HOST_WITH_DOT.match(url) else Span(text, "code")


def mention(user: str, name: str) -> Span:
    """Return a name that notifies the user with this id."""
    return Span(shorten(name, 64), "a", f' href="tg://user?id={user}"', essential=True)


def html(spans: Iterable[Span]) -> str:
    """Return one message's text, in which only the spans that are links can be tapped."""
    guarded: list[Span] = []
    for is_opaque, group in groupby(spans, lambda span: span.tag in _OPAQUE):
        run = list(group)
        guarded += run if is_opaque else _without_blank_entities(_guard(run))
    return "".join([span.html for span in _within_limit(guarded)])


def _guard(run: list[Span]) -> list[Span]:
    """Set as code the words that Telegram would detect, even where bold or italics divide them."""
    text = "".join([span.text for span in run])
    if not _DETECTED.search(text):
        return run
    guarded: list[Span] = []
    words = _detected_words(text)
    word, done, end = next(words, None), 0, 0
    for span in run:
        end += len(span.text)
        while word and word[0] < end:
            guarded += Span(text[done : word[0]], span.tag), Span(text[word[0] : word[1]], "code")
            done, word = word[1], next(words, None)
        guarded.append(Span(text[done:end], span.tag))
        done = max(done, end)
    return guarded


def _detected_words(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each begins and ends, without the punctuation of the sentence around it."""
    marks = (found.start() for found in _DETECTED.finditer(text))
    mark = next(marks, None)
    for word in _WORD.finditer(text):
        if mark is None:
            return
        if mark < word.end():
            start = word.end() - len(word[0].lstrip("([\"'"))
            end = word.start() + len(word[0].rstrip(".,;:!?)]\"'"))
            while mark is not None and mark < word.end():
                end, mark = max(end, mark + 1), next(marks, None)
            yield start, end


def _without_blank_entities(spans: list[Span]) -> list[Span]:
    return [Span(span.text) if span.tag and span.text.isspace() else span for span in spans if span.text]


def _within_limit(spans: list[Span]) -> list[Span]:
    """Give up the last bold and italics, and then merge code: ignored, it would let a mention through."""
    excess = sum(1 for span in spans if span.tag) - _MAX_ENTITIES
    if excess <= 0:
        return spans
    decorated = [index for index, span in enumerate(spans) if span.tag and span.tag not in _OPAQUE]
    for index in decorated[-excess:]:
        spans[index] = Span(spans[index].text)
    return _merge_closest(spans, excess - len(decorated))


def _merge_closest(spans: list[Span], count: int) -> list[Span]:
    """Save `count` entities by joining neighbours, and the text between them, into one piece of code."""

    def loss(pair: tuple[int, int]) -> tuple[bool, int, int]:
        left, right = spans[pair[0]], spans[pair[1]]
        between = sum(len(span.text) for span in spans[pair[0] + 1 : pair[1]])
        return left.essential or right.essential, max(_OPAQUE[left.tag], _OPAQUE[right.tag]), between

    neighbours = pairwise(index for index, span in enumerate(spans) if span.tag in _OPAQUE)
    joined = {index for left, right in nsmallest(count, neighbours, loss) for index in range(left, right)}
    groups: list[list[Span]] = []
    for index, span in enumerate(spans):
        if index - 1 not in joined:
            groups.append([])
        groups[-1].append(span)
    return [group[0] if len(group) == 1 else _as_code(group) for group in groups]


def _as_code(spans: Sequence[Span]) -> Span:
    tag = "pre" if any(span.tag == "pre" for span in spans) else "code"
    return Span("".join(span.text for span in spans), tag)
