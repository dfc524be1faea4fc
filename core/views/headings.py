"""Says who wants what: a card's first lines, and the one line that stands for an ask elsewhere. Pure."""

from yourcall.card import Line, Role, Style
from yourcall.model.approvals import STOCK_QUESTIONS
from yourcall.model.questions import Question
from yourcall.model.state import DEFAULT_OWNER, Ask
from yourcall.util.text import one_line, readable, shorten
from yourcall.views.action_summaries import action_summary
from yourcall.views.markdown import plain_lines, prose_lines

_MAX_SUMMARY_CHARS = 150


def lines_of(ask: Ask, text: str, role: Role, lead: str = "") -> tuple[Line, ...]:
    """Return the lines that show one of an ask's texts, in the ask's format."""
    return (prose_lines if ask.request.format == "markdown" else plain_lines)(readable(text), role, lead)


def asker_lead(ask: Ask) -> str:
    """Return the name of the agent, or else of its token, to go before what it wants. It may be empty."""
    name = one_line(ask.request.agent or ("" if ask.owner == DEFAULT_OWNER else ask.owner), 200)
    return name and f"{name} ·"


def heading_of(ask: Ask, question: Question) -> tuple[Line, ...]:
    """Return the lines that put a question. An approval's begin with its action."""
    if question.action is None:
        return lines_of(ask, question.question, Role.QUESTION, asker_lead(ask))
    title = _title(ask, question, asker_lead(ask))
    return (title,) if _is_stock(question) else (title, *lines_of(ask, question.question, Role.QUESTION))


def shown_question(ask: Ask) -> Question:
    """Return the open question, or else the first."""
    return (ask.question if ask.is_open else None) or ask.request.questions[0]


def wanted(ask: Ask, question: Question) -> str:
    """Return a question as one short line. If it says no more than "Allow Bash?", return its action."""
    if _is_stock(question):
        return _flat(_title(ask, question))
    # The rest would be cut anyway. A secret that begins before the cut is still long enough to be masked.
    lines = lines_of(ask, question.question[: _MAX_SUMMARY_CHARS + 1000], Role.QUESTION)
    return shorten(" ".join(word for line in lines for word in _flat(line).split()), _MAX_SUMMARY_CHARS)


def action_line(ask: Ask, question: Question) -> str:
    """Return a question's action as one short line. It is empty if there is none, or `wanted` returns it."""
    return _flat(_title(ask, question)) if question.action and not _is_stock(question) else ""


def summary_of(ask: Ask) -> str:
    """Return who wants what, as one short line."""
    question = shown_question(ask)
    action = action_line(ask, question)
    parts = (asker_lead(ask), action and f"{action} ·", wanted(ask, question))
    return shorten(" ".join(filter(None, parts)), 2 * _MAX_SUMMARY_CHARS)


def _flat(line: Line) -> str:
    """Return a line's text for a place that has no styles, where only backticks can set code apart."""
    return "".join(f"`{text}`" if Style.CODE in style else text for text, style in line.styled)


def _title(ask: Ask, question: Question, lead: str = "") -> Line:
    assert question.action
    answer = ask.state.answers.get(question.id)
    edited = (ask.state.draft.args if question is ask.question else None) or (answer and answer.args)
    action = question.action.model_copy(update={"args": edited}) if edited else question.action
    spans = action_summary(action, ask.locale)
    return Line(Role.TITLE, "".join(span.text for span in spans), lead, spans)


def _is_stock(question: Question) -> bool:
    """Whether it only names its action, as the question does that an action gets if it has none."""
    if question.action is None:
        return False
    name = question.action.name
    stock = (text.format(name=name) for text in STOCK_QUESTIONS.values())
    return question.question in (f"Run {name}?", *stock)
