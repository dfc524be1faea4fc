"""Says on a card what Always allow would cover, or does cover. Pure."""

import math

from yourcall.card import MAX_LABEL_CHARS, Line, Role
from yourcall.model.questions import Remember
from yourcall.model.result import Status
from yourcall.model.state import Ask
from yourcall.util.text import one_line, reveal_invisible
from yourcall.util.translations import Locale, translate


def always_label(remember: Remember, locale: Locale) -> str:
    """Return the label of the button that makes a standing approval."""
    return one_line(remember.button or "", MAX_LABEL_CHARS) or translate("standing.always", locale)


def offer_line(remember: Remember, locale: Locale) -> Line:
    """Return the line that says what the button would cover."""
    blanks = {"button": always_label(remember, locale), "time": _duration(remember.seconds, locale)}
    return _line("offer_external" if remember.external else "offer", remember, locale, **blanks)


def granted_lines(ask: Ask) -> list[Line]:
    """Return a line for each standing approval that was given on a settled ask."""
    state, lines = ask.state, []
    for question in ask.request.questions if state.status is Status.ANSWERED else ():
        if (remember := question.remember) and (answer := state.answers.get(question.id)) and answer.always:
            if remember.external:
                entry = "granted_external"
            elif state.revoked:
                entry = "revoked_by" if state.revoked_by else "revoked"
            else:
                entry = "granted"
            name = one_line(state.revoked_by.name, 80) if state.revoked_by else ""
            lines.append(_line(entry, remember, ask.locale, name=name))
    return lines


def _line(entry: str, remember: Remember, locale: Locale, **blanks: str) -> Line:
    label = reveal_invisible(remember.scope)
    return Line(Role.STATUS, translate(f"standing.{entry}", locale, label=label, **blanks))


def _duration(seconds: float, locale: Locale) -> str:
    """It rounds up, so that a rule never outlasts what the card said."""
    if seconds >= 2 * 86400:
        unit, size = "days", 86400
    elif seconds >= 3600:
        unit, size = "hours", 3600
    else:
        unit, size = "minutes", 60
    return translate(f"standing.{unit}", locale, count=math.ceil(seconds / size * 10) / 10)
