"""The columns of `asks` that are derived from an ask, so that lists need not read its request."""

from collections.abc import Iterable

from yourcall.model.questions import Question
from yourcall.model.state import Ask
from yourcall.util.masking import mask_json
from yourcall.util.text import fold, one_line
from yourcall.views.headings import action_line, shown_question, wanted
from yourcall.views.results import outcome_of

Columns = dict[str, object]

_MAX_SEARCH_BYTES = 1000  # which bounds the time that a search of the history takes


def listing_columns(ask: Ask) -> Columns:
    """Return all of the columns."""
    request = ask.request
    fixed: Columns = {
        "destinations": join_names(request.to or ()),
        "allowed": join_names(request.allow),
        "requester": join_names(request.requester),
    }
    return fixed | _searched_columns(ask) | _progress_columns(ask)


def changed_columns(ask: Ask) -> Columns:
    """Return the columns that a transition can have changed."""
    first, *others = ask.request.questions
    # An answer counts as a revision too, so any further one is an edit.
    is_edited = first.action and ask.state.revision > len(ask.state.answers)
    if is_edited:
        return _progress_columns(ask) | _searched_columns(ask)
    return _progress_columns(ask) | (_texts(ask, shown_question(ask)) if others else {})


def join_names(names: Iterable[str] | None) -> str | None:
    """Put each name between two line breaks, which no name holds, so that LIKE can find a whole one."""
    return None if names is None else "".join(f"\n{name}" for name in names) + "\n"


def split_names(column: str | None) -> list[str]:
    """Undo `join_names`."""
    return column.split("\n")[1:-1] if column else []


def containing(text: str) -> str:
    """Return the pattern with which `LIKE ? ESCAPE '!'` finds a text anywhere in a column."""
    return "%" + text.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%"


def _progress_columns(ask: Ask) -> Columns:
    state = ask.state
    was_shown = ask.is_open or ask.version > 1
    reached = map(fold, ask.destinations)
    voters = [person.id for person in (*state.draft.votes, *state.draft.abstained)]
    return {
        "deadline": state.deadline if ask.is_open else None,
        "outcome": outcome_of(ask).value,
        "reached": join_names(reached if was_shown else None),
        "voted": join_names(voters or None),
    }


def _texts(ask: Ask, question: Question) -> dict[str, str]:
    return {"question": wanted(ask, question), "action": action_line(ask, question)}


def _searched_columns(ask: Ask) -> Columns:
    """A list shows the open question, and a search looks through all of them from the first."""
    first, *others = ask.request.questions
    texts, agent = _texts(ask, first), mask_json(ask.request.agent)
    words = " ".join((*texts.values(), agent or ""))
    for other in others:
        if len(words) < _MAX_SEARCH_BYTES:
            words += f" {one_line(other.question, 100)}"
    search = fold(words).encode()[:_MAX_SEARCH_BYTES].decode(errors="ignore")
    shown = shown_question(ask)
    return {"agent": agent, "search": search, **(texts if shown is first else _texts(ask, shown))}
