"""Says who wants what: a card's first lines, and the one line that stands for an ask elsewhere. Pure."""

from collections.abc import Iterable
from functools import lru_cache

from yourcall.card import Line, Role, Span, Style
from yourcall.model.approvals import STOCK_QUESTIONS
from yourcall.model.questions import Question
from yourcall.model.state import DEFAULT_OWNER, Ask
from yourcall.util.text import one_line, readable, shorten
from yourcall.views.action_summaries import action_summary
from yourcall.views.markdown import plain_lines, prose_lines

_MAX_SUMMARY_CHARS = 150
_MAX_READ_CHARS = 2000  # to make a summary


def lines_of(ask: Ask, text: str, role: Role, lead: str = "") -> tuple[Line, ...]:
    """Return the lines that show one of an ask's texts, in the ask's format."""
    return _lines_in(ask.request.format, text, role, lead)


def asker_lead(ask: Ask) -> str:
    """Return the name of the agent, or else of its token, to go before what it wants. It may be empty."""
    name = one_line(ask.request.agent or ("" if ask.owner == DEFAULT_OWNER else ask.owner), 200)
    return name and f"{name} ·"


def heading_of(ask: Ask, question: Question) -> tuple[Line, ...]:
    """Return the lines that put a question. An approval's begin with its action."""
    if question.action is None:
        return lines_of(ask, question.question, Role.QUESTION, asker_lead(ask))
    spans = _action_spans(ask, question)
    title = Line(Role.TITLE, "".join(span.text for span in spans), asker_lead(ask), spans)
    return (title,) if _is_stock(question) else (title, *lines_of(ask, question.question, Role.QUESTION))


def shown_question(ask: Ask) -> Question:
    """Return the open question, or else the first."""
    return (ask.question if ask.is_open else None) or ask.request.questions[0]


def wanted(ask: Ask, question: Question) -> str:
    """Return a question as one short line. If it says no more than "Allow Bash?", return its action."""
    if _is_stock(question):
        return _flat(_action_spans(ask, question))
    # The rest would be cut anyway. A secret that begins before the cut is still long enough to be masked.
    return _flat_question(question.question[:_MAX_READ_CHARS], ask.request.format)


def action_line(ask: Ask, question: Question) -> str:
    """Return a question's action as one short line. It is empty if there is none, or `wanted` returns it."""
    return _flat(_action_spans(ask, question)) if question.action and not _is_stock(question) else ""


def summary_of(ask: Ask) -> str:
    """Return who wants what, as one short line."""
    question = shown_question(ask)
    action = action_line(ask, question)
    parts = (asker_lead(ask), action and f"{action} ·", wanted(ask, question))
    return shorten(" ".join(filter(None, parts)), 2 * _MAX_SUMMARY_CHARS)


def _lines_in(format: str, text: str, role: Role, lead: str = "") -> tuple[Line, ...]:
    return (prose_lines if format == "markdown" else plain_lines)(readable(text), role, lead)


@lru_cache(maxsize=1024)
def _flat_question(text: str, format: str) -> str:
    """A form's last card shows every one of its questions in this way, so many are kept."""
    flat = " ".join(_flat(line.styled) for line in _lines_in(format, text, Role.QUESTION))
    return shorten(" ".join(flat.split()), _MAX_SUMMARY_CHARS)


def _flat(spans: Iterable[Span]) -> str:
    """Return text for a place that has no styles, where only backticks can set code apart."""
    return "".join([f"`{text}`" if Style.CODE in style else text for text, style in spans])


def _action_spans(ask: Ask, question: Question) -> tuple[Span, ...]:
    assert question.action
    answer = ask.state.answers.get(question.id)
    edited = (ask.state.draft.args if question is ask.question else None) or (answer and answer.args)
    action = question.action.model_copy(update={"args": edited}) if edited else question.action
    return action_summary(action, ask.locale)


def _is_stock(question: Question) -> bool:
    """Whether it only names its action, as the question does that an action gets if it has none."""
    return question.action is not None and question.question in _stock_questions(question.action.name)


@lru_cache(maxsize=256)
def _stock_questions(name: str) -> set[str]:
    return {f"Run {name}?", *(text.format(name=name) for text in STOCK_QUESTIONS.values())}
