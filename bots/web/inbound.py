"""Turns a card's submitted form into the taps and replies that the desk takes.

A card is one form, so whichever button is pressed, everything that was typed comes with it.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from yourcall.bot import Person
from yourcall.bots.web.bot import WebBot
from yourcall.buttons import Button, Verb
from yourcall.inbox import Waiting
from yourcall.words import say

Fields = Sequence[tuple[str, str]]


def fingerprint(text: str) -> str:
    """Of a field's first value, as a browser would send it back untouched."""
    return hashlib.blake2b(_lines(text).replace("\0", "\ufffd").encode(), digest_size=8).hexdigest()


def _lines(text: str) -> str:
    return re.sub("\r\n?", "\n", text)


@dataclass(frozen=True, slots=True)
class Form:
    button: Button
    picks: frozenset[int]
    typed: dict[Button, str]  # by prompt; only the fields that the person changed

    @classmethod
    def read(cls, fields: Fields) -> Self:
        """Raises ValueError."""
        named = dict(fields)
        typed = {
            Button.unpack(name.removeprefix("text:")): _lines(text)
            for name, text in named.items()
            if name.startswith("text:")
            and fingerprint(text) != named.get(name.replace("text:", "was:"), fingerprint(""))
        }
        picks = frozenset(int(value) for name, value in fields if name == "pick")
        button = Button.unpack(named.get("button", ""))
        if any(prompt.ask_id != button.ask_id for prompt in typed):
            raise ValueError("fields of another ask")
        return cls(button, picks, typed)

    def typed_for(self, verb: Verb) -> list["_Act"]:
        return [_Act(prompt, text) for prompt, text in self.typed.items() if prompt.verb is verb]


class _Act(NamedTuple):
    button: Button
    text: str | None = None


class Receipt(NamedTuple):
    notice: str | None
    unsent: dict[Button, str]  # typed, but not taken


async def hand_in(bot: WebBot, person: Person, waiting: Waiting, form: Form) -> Receipt:
    verb, locale = form.button.verb, waiting.card.locale
    unsent = {} if verb is Verb.UNDO else dict(form.typed)
    acts = list(_acts(form, waiting))
    # Refused here, a slip of the Enter key costs none of the person's attempts.
    if not acts and verb is Verb.TYPE:
        return Receipt(say("values.blank", locale), {})
    for button, text in acts:
        if notice := (await bot.press(person, waiting, button, text)).notice:
            return Receipt(notice, dict(form.typed) if verb is Verb.UNDO else unsent)
        unsent.pop(button, None)
    edited_instead = verb is Verb.APPROVE and form.typed_for(Verb.EDIT_ARG)
    return Receipt(say("web.review", locale) if edited_instead else None, unsent)


def _acts(form: Form, waiting: Waiting) -> Iterator[_Act]:
    answer = [act for act in form.typed_for(Verb.TYPE) if act.text and act.text.strip()]
    match form.button.verb:
        case Verb.TYPE:
            yield from answer
        case Verb.DONE:
            yield from _toggles(form, waiting)
            yield from answer
            yield _Act(form.button)
        case Verb.REJECT | Verb.EXPLAIN:
            yield from form.typed_for(Verb.EXPLAIN) or [_Act(replace(form.button, verb=Verb.REJECT))]
        case Verb.EDIT_ARG:
            yield from form.typed_for(Verb.EDIT_ARG)
        case Verb.APPROVE:
            # Neither the action as it was nor an edit that has not been read back is approved.
            yield from form.typed_for(Verb.EDIT_ARG) or [_Act(form.button)]
        case _:
            yield _Act(form.button)


def _toggles(form: Form, waiting: Waiting) -> Iterator[_Act]:
    """The taps that make the card's ticks the form's."""
    for control in waiting.card.choices:
        button = control.button
        if button.step == form.button.step and control.ticked not in (None, button.arg in form.picks):
            yield _Act(button)
