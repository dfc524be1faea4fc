"""Finds the one value among words that are not understood, as in "keep them for 14 days".

Those words could mean anything, so the value is never taken. It is offered, for the person to tap.
"""

import re
from collections.abc import Iterator

from yourcall.model.values.base import Ambiguous, BadReply, phrase
from yourcall.model.values.days import spell_out
from yourcall.model.values.interpreting import only_reading, readings_of
from yourcall.model.values.moments import WORD
from yourcall.model.values.rules import AnswerRules
from yourcall.model.values.small_talk import is_small_talk
from yourcall.model.values.speech import MAX_SAID_CHARS, Readings, Situation, tidy, without_hedges

_MAX_WORDS = 14
_NOT_UNDERSTOOD = {f"values.not_{kind}" for kind in ("integer", "number", "date", "time", "datetime")}
_TOO_COMMON = ("one", "me", "一", "一点")
_VERB = r"[\W_]*(?:$|(?:is|are|would|should|will)\b)"
# Beside one of these, the value is most likely not the answer, or is only a part of it.
_OTHERWISE = r"""(?x) \b(?:no|not|never|cannot|but|except|without|than|least|most|over|under|up\ to|max|min
      |before|after|until|till|by|from|since|last|past|ago|every|each|per|plus|minus|times|half|twice|and|or
      |in|week|month|work|tell)\b
    | n't | [<>+×/%\d] | [不没别除非前后每加减倍半和或多少再有均]|以[上下内外]|[一二两三四五六七八九十]"""


def offer_within(question: AnswerRules, text: str, situation: Situation, refusal: BadReply) -> BadReply:
    """Return an Ambiguous with the value that a refused reply holds, or else the refusal as it is."""
    if refusal.phrase.key not in _NOT_UNDERSTOOD or len(text) > MAX_SAID_CHARS:
        return refusal
    said = without_hedges(spell_out(tidy(text)))
    try:
        for before, value, after in () if is_small_talk(said, question.question) else _cuts(said):
            if found := readings_of(question, value, situation):
                # A word after a number may change what it counts, as in "2 more" and "50 off".
                is_counted = question.type in ("integer", "number") and not re.match(_VERB, after)
                if not (is_counted or value in _TOO_COMMON or re.search(_OTHERWISE, f"{before} {after}")):
                    only_reading(question, Readings(found.values, sure=False), situation)
                break
    except Ambiguous as ambiguous:
        return Ambiguous(phrase("is_within"), ambiguous.readings)
    except BadReply:
        pass
    return refusal


def _cuts(text: str) -> Iterator[tuple[str, str, str]]:
    """Yield each run of words, longest first, between the texts before and after it."""
    words = [word.span() for word in re.finditer(WORD, text)]
    for length in range(len(words) - 1, 0, -1) if len(words) <= _MAX_WORDS else ():
        for (start, _), (_, end) in zip(words, words[length - 1 :], strict=False):
            yield text[:start], text[start:end].strip(), text[end:]
