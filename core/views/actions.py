"""Shows an action in full, with its arguments."""

import json

from pydantic import JsonValue
from pydantic_core import to_json

from yourcall.card import Line
from yourcall.model.questions import Question
from yourcall.util.caching import cached_by_text
from yourcall.util.masking import Masker
from yourcall.util.translations import Locale, Texts, current_texts
from yourcall.views.arguments import ArgumentsView


def action_lines(question: Question, edited: dict[str, JsonValue] | None, locale: Locale) -> list[Line]:
    """Return the whole action as it will run, and what a person changed if `edited` holds its arguments."""
    action = question.action
    if action is None:
        return []
    described = to_json([action.name, action.args, edited, action.show]).decode()
    return list(_lines(described, locale, current_texts()))


@cached_by_text
def _lines(action: str, locale: Locale, _: Texts) -> tuple[Line, ...]:
    """A card is rebuilt at every tap. The action comes as JSON, which can be a cache's key."""
    name, original, edited, show = json.loads(action)
    # One argument may run what another holds.
    masker = Masker(to_json([name, edited or original]).decode())
    return tuple(ArgumentsView(masker, show, locale).lines(name, original, edited or original))
