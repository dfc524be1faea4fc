"""Finds the answers to several questions in one plain sentence, with no model.

A sentence is plain if each of its words is part of a value or adds nothing, and if there is just one way to
give each value a question of its own.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from pydantic import JsonValue

from yourcall.model.values.base import BadReply
from yourcall.model.values.choices import short_names
from yourcall.model.values.days import spell_out
from yourcall.model.values.interpreting import only_reading, readings_of
from yourcall.model.values.moments import WORD
from yourcall.model.values.numbers import truth
from yourcall.model.values.rules import AnswerRules
from yourcall.model.values.speech import (
    CLOSING,
    COURTESY,
    MAX_SAID_CHARS,
    OPENING,
    Readings,
    Situation,
    tidy,
    without_hedges,
)

_MAX_VALUE_WORDS = 10
_MAX_VALUES = 8
_MAX_READS = 1000  # a plain sentence takes a few hundred
_LINKS = r"\b(?:and|with|on|at|in|an?|us|you|dinner|lunch)\b|[,.!?;:、和吗]"
_TABLE = "[一个张]*(?:位子|位置|座位|桌子?)|吃饭|用餐"
_BETWEEN = f" ?(?:{COURTESY}|{OPENING}|{CLOSING}|{_LINKS}|{_TABLE}) ?"

Fits = dict[int, Readings[str]]
"""The readings of one value, by the index of each question that it could answer."""


def find_fields(
    questions: Sequence[AnswerRules], text: str, situation: Situation
) -> dict[str, JsonValue | BadReply]:
    """Return each value of a plain sentence by question id, or what `interpret` would raise for it."""
    if len(text) > MAX_SAID_CHARS:
        return {}
    values = _Splitter(questions, spell_out(tidy(text)), situation).split(0)
    if not values or len(values) > _MAX_VALUES:
        return {}
    found: dict[str, JsonValue | BadReply] = {}
    # A value that fits one question takes it, which may leave another value with only one.
    remaining = [dict(fits) for fits in values]
    while remaining:
        remaining.sort(key=len)
        if len(fits := remaining.pop(0)) != 1:
            return {}
        index, readings = fits.popitem()
        remaining = [{other: fit for other, fit in rest.items() if other != index} for rest in remaining]
        question = questions[index]
        try:
            is_option = question.type == "string"
            found[question.id] = (
                readings.values[0] if is_option else only_reading(question, readings, situation)
            )
        except BadReply as problem:
            found[question.id] = problem
    return found


class _Splitter:
    """Cuts a sentence into values, trying the longest first."""

    def __init__(self, questions: Sequence[AnswerRules], text: str, situation: Situation) -> None:
        self._questions = questions
        self._text = text
        self._situation = situation
        self._ends = [word.end() for word in re.finditer(WORD, text)]
        self._names = [[short_names(option.label) for option in question.options] for question in questions]
        self._reads_left = _MAX_READS
        self.split = cache(self._split)

    def _split(self, start: int) -> tuple[Fits, ...] | None:
        """The values from this offset on, or None if some word is not understood."""
        if not self._text[start:].strip():
            return ()
        for end in reversed([end for end in self._ends if end > start][:_MAX_VALUE_WORDS]):
            if (fits := self._fits(self._text[start:end].strip())) and (rest := self.split(end)) is not None:
                return (fits, *rest)
        between = re.compile(_BETWEEN).match(self._text, start)
        return self.split(between.end()) if between and self._reads_left > 0 else None

    def _fits(self, words: str) -> Fits:
        fits = {}
        for index, question in enumerate(self._questions):
            with suppress(BadReply):
                if readings := self._read(question, self._names[index], words):
                    fits[index] = readings
        return fits

    def _read(self, question: AnswerRules, names: list[set[str]], words: str) -> Readings[str]:
        if question.type == "string":
            named = [choice for choice, known in zip(question.choices, names, strict=True) if words in known]
            # "Yes" or "2" says nothing of which question it answers.
            is_distinct = len(named) == 1 and truth(words) is None and not words.isdecimal()
            return Readings(named if is_distinct and not question.multi_select else ())
        self._reads_left -= 1
        if self._reads_left < 0 or "?" in words or "吗" in words:
            return Readings()
        if question.type in ("integer", "number"):
            words = words.removeprefix("for ").removeprefix("party of ")
        exact = without_hedges(words)
        found = readings_of(question, exact, self._situation, in_sentence=True)
        return Readings(found.values, found.sure and exact == words)
