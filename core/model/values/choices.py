"""Typed text that names a question's options."""

import re
import unicodedata
from collections.abc import Sequence

from yourcall.model.values.base import Ambiguous, BadReply, phrase, to_half_width, trim
from yourcall.model.values.numbers import read_boolean, read_number, truth
from yourcall.model.values.numerals import to_digits
from yourcall.model.values.rules import AnswerRules
from yourcall.model.values.speech import tidy, without_courtesy
from yourcall.util.text import fold
from yourcall.util.translations import Locale, bare_word, current_texts

_SEPARATOR = re.compile("[,，、;；\n]")
_MAX_PARTS = 500
_MAX_LOOSE_CHARS = 200
_BADGE = r"""(?x) \([^()]*\)$ | \[[^\[\]]*\]$ | 【[^【】]*】$ | [-–—]\ recommended$
    | ^[(\[【](?:recommended|default|推荐|默认)[)\]】]"""
# Signs that can be part of a name stay, as in C++, 1.5 and -5. So does the tilde that strikes a word out.
_PUNCTUATION = r"""[*_`"“”「」!…。、()\[\]【】]|[.,:;–—-](?!\d)"""
_ARTICLE = r"^(?:(?:on|in|at) )?the "
_WISH = r"""(?x) ^(?:i|we|let)(?:d|ll|s|\ would|\ will)?\ (?:like|prefer|take|want|have|do|use|go\ with)[ ]
    | ^(?:just\ )?(?:use|pick|choose|go\ with)[ ]
    | ^(?:我们?)?(?:想?要(?!不)|就?[选用]|就)
    | \ (?:it|is\ (?:fine|good|ok)|works(?:\ for\ (?:me|us))?)$ | 的?(?:吧|就[好行])$ | 的$"""
_THE_RECOMMENDED = r"(?:the )?recommended(?: one| option)?|推荐"
_PLACE = r"(?:option|number) (\d\d?)|the (\d\d?)(?:st|nd|rd|th) option|第(\d\d?)[个项]"


def named_choices(
    question: AnswerRules, text: str, *, by_number: bool, locale: Locale = "en"
) -> set[int] | None:
    """The indexes into `question.choices` that the whole text names; None if it says anything else.

    Without `by_number`, as after Other, only a whole label counts. Raises Ambiguous where several fit.
    """
    text = trim(text)
    labels = [trim(option.label) for option in question.options]
    count = len(question.choices)
    if not text or not count:
        return None
    if (named := _find_label(labels, text)) is not None:
        return {named}
    if question.type == "boolean" and (said := _truth_in(locale, text)) is not None:
        return _at_most_one(
            [index for index, value in enumerate(question.choices) if read_boolean(value) is said]
        )
    # Among the labels 2, 4 and 8, "2" cannot also mean the second.
    numbers = range(1, count + 1) if by_number and not any(map(_is_number, labels)) else range(0)
    if question.multi_select and (several := _split_into_choices(labels, numbers, text)):
        return several
    positions = [_position(word) for word in to_half_width(text).split(" ", count)]
    if all(position in numbers for position in positions) and (question.multi_select or len(positions) == 1):
        return {position - 1 for position in positions}
    return _find_loosely(labels, text, question.multi_select) if by_number else None


def described_choice(question: AnswerRules, text: str) -> int | None:
    """The one option that a wish such as "I'd like the terrace" or "the second one" is for, if any."""
    text = re.sub(r"^我?选项? ?(?=\d+$)", "option ", without_courtesy(tidy(text)))
    if copied := re.fullmatch(r"(\d\d?)[.)、] ?(\D.*)", text):  # a line of the numbered list
        index = described_choice(question, copied[2])
        return index if index == int(copied[1]) - 1 else None
    said = re.sub(_WISH, "", _words(text))
    names = [{re.sub(_ARTICLE, "", name) for name in short_names(one.label)} for one in question.options]
    named = [index for index, known in enumerate(names) if re.sub(_ARTICLE, "", said) in known]
    if not named and re.fullmatch(_THE_RECOMMENDED, said):
        labels = (fold(option.label) for option in question.options)
        named = [index for index, label in enumerate(labels) if re.search(r"\((?:recommended|推荐)\)", label)]
    if named:
        return named[0] if len(named) == 1 else None
    found = re.fullmatch(_PLACE, to_digits(re.sub(r"^(the \w+) one$", r"\1 option", said)))
    # Beside the label "Second class", "the second one" need not be a place in the list.
    if not found or any(re.search(r"\d", to_digits(name)) for known in names for name in known):
        return None
    place = int(found[1] or found[2] or found[3])
    return place - 1 if 1 <= place <= len(names) else None


def _truth_in(locale: Locale, text: str) -> bool | None:
    """The ask's own language comes first, since in Czech or Polish "no" can mean yes."""
    word, texts = bare_word(text), current_texts()
    return next((said for said in (True, False) if word in texts.words_for(said, locale)), truth(text))


def _find_loosely(labels: Sequence[str], text: str, several: bool) -> set[int] | None:
    """Find labels that were written without their badge, emoji or punctuation, or with chat formatting."""
    if len(text) > _MAX_LOOSE_CHARS:
        return None
    names = [short_names(label) for label in labels]

    def find(part: str) -> set[int] | None:
        said = {_words(part), _words(without_courtesy(tidy(part)))}
        return _at_most_one([index for index, known in enumerate(names) if said & known])

    if (whole := find(text)) or not several:
        return whole
    picks = [find(part) for part in _parts(re.sub(r"(?i) and | & |和", ",", text))]
    return {index for pick in picks for index in pick or ()} if picks and all(picks) else None


def short_names(label: str) -> set[str]:
    """The words of a label, with and without its badge and its emoji."""
    if len(label) > _MAX_LOOSE_CHARS:
        return set()
    label = fold(label)
    plain = "".join(char for char in label if unicodedata.category(char) != "So").strip("\ufe0f\u200d? ")
    return {_words(label), _words(plain), _words(re.sub(_BADGE, "", plain))} - {""}


def _words(text: str) -> str:
    return " ".join(re.sub(_PUNCTUATION, " ", re.sub("['‘’]", "", fold(text))).split())


def _find_label(labels: Sequence[str], text: str) -> int | None:
    if text in labels:
        return labels.index(text)
    folded = fold(text)
    alike = _at_most_one([index for index, label in enumerate(labels) if fold(label) == folded])
    return alike.pop() if alike else None


def _at_most_one(indexes: Sequence[int]) -> set[int] | None:
    if len(indexes) > 1:
        raise Ambiguous(phrase("which_option"))
    return set(indexes) or None


def _is_number(label: str) -> bool:
    if not any(map(str.isdecimal, label)):
        return False
    try:
        read_number(label)
    except BadReply:
        return False
    return True


def _position(word: str) -> int:
    """The number in 2, 2., #2 or (2); 0 where there is none."""
    found = re.fullmatch(r"[#(]?(\d{1,3})[.)]?", word)
    return int(found[1]) if found else 0


def _parts(text: str) -> list[str]:
    return [part for part in map(trim, _SEPARATOR.split(text)) if part]


def _split_into_choices(labels: Sequence[str], numbers: range, text: str) -> set[int] | None:
    """Cut the text into labels and numbers. A label may hold commas, so every cut is tried."""
    parts = _parts(text)
    if len(parts) > _MAX_PARTS:
        return None
    folded = list(map(fold, parts))
    label_parts = [_parts(label) for label in labels]
    alike = [list(map(fold, label)) for label in label_parts]
    # What the first so many parts can mean. Two meanings are enough to know that it is ambiguous.
    meanings: dict[int, set[frozenset[int]]] = {0: {frozenset()}}
    for start, part in enumerate(parts):
        so_far = list(meanings.get(start, ()))[:2]
        fitting = [
            i for i, label in enumerate(alike) if label and folded[start : start + len(label)] == label
        ]
        exact = [i for i in fitting if parts[start : start + len(label_parts[i])] == label_parts[i]]
        steps = [
            (i, len(alike[i])) for i in fitting if i in exact or all(alike[j] != alike[i] for j in exact)
        ]
        if (position := _position(to_half_width(part))) in numbers:
            steps.append((position - 1, 1))
        for index, length in steps:
            meanings.setdefault(start + length, set()).update(picks | {index} for picks in so_far)
    complete = meanings.get(len(parts), set())
    if len(complete) > 1:
        raise Ambiguous(phrase("which_option"))
    return set(complete.pop()) if complete else None
