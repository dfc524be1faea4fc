"""Lays a card out for a page, where labels have room and prompts stand open beside their buttons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from yourcall.bots.web.highlighting import Runs
from yourcall.bots.web.inbound import FormResult, fingerprint, other_text
from yourcall.card import Control, Line, Role, Style
from yourcall.desk import InboxItem
from yourcall.model import values
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.questions import Question
from yourcall.model.result import Status
from yourcall.model.state import Ask
from yourcall.model.values.bounds import needs_zone
from yourcall.model.values.dates import read_date
from yourcall.util.text import one_line, sanitize
from yourcall.util.translations import translate
from yourcall.views.answers import labels_of
from yourcall.views.cards import option_lines, prompt_of, reminder_of

# Answers go in text boxes: a browser's own number and date boxes refuse, or silently blank, what the
# core can read. A date's picker stands beside its box, and fills it.
_KEYBOARDS = {"email": "email", "uri": "url", "phone": "tel"}
_PICKERS = {"date": "date", "date-time": "datetime-local", "time": "time"}
_MAX_ONE_LINE_CHARS = 120
_MAX_UNFOLDED_CHARS = 1500


class Choice(NamedTuple):
    """An option, with its full label, its description and its preview."""

    control: Control
    label: str
    description: Line | None = None  # on the control itself
    below: tuple[Line, ...] = ()  # what a tap must not choose: links, and code to be read or copied


class Picker(NamedTuple):
    """The browser's own calendar for a date."""

    type: str
    earliest: str | None
    latest: str | None
    zoned: bool


@dataclass(frozen=True, slots=True)
class Box:
    """A text field for one of the card's prompts."""

    prompt: Button
    label: str
    initial: str
    kept: str | None  # typed before, and not taken
    hint: str = ""
    lines: int = 1
    keyboard: str = "text"
    picker: Picker | None = None

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.initial)


@dataclass(slots=True)
class View:
    """Everything that the template of one card needs."""

    item: InboxItem
    notice: str | None
    refused: Box | None = None  # the argument that the notice is about
    heading: Line | None = None
    body: list[Line] = field(default_factory=list)
    statuses: list[Line] = field(default_factory=list)
    hints: list[Line] = field(default_factory=list)
    colours: Mapping[Line, Runs] = field(default_factory=dict)
    choices: list[Choice] = field(default_factory=list)
    answer: Box | None = None
    arguments: list[Box] = field(default_factory=list)
    reason: Box | None = None
    reason_label: str = ""
    actions: list[Control] = field(default_factory=list)
    exits: list[Control] = field(default_factory=list)
    decline: Control | None = None
    unsent: list[str] = field(default_factory=list)  # typed into boxes that are no longer there

    @property
    def is_open(self) -> bool:
        return self.item.card.status is Status.PENDING

    @property
    def look(self) -> str:
        return look_of(self.item)

    @property
    def is_long(self) -> bool:
        """Whether a list of settled asks should fold its text away."""
        return sum(len(line.text) + 40 * line.text.count("\n") for line in self.body) > _MAX_UNFOLDED_CHARS

    @property
    def done(self) -> Control | None:
        return next((control for control in self.actions if control.button.verb is ButtonAction.DONE), None)

    @property
    def css_class(self) -> str:
        """The class that colours the card by its outcome."""
        ask = self.item.ask
        if ask.state.status is not Status.ANSWERED:
            return "open" if self.is_open else "closed"
        decisions = (
            ask.state.answers[asked.id].value for asked in ask.request.questions if asked.is_approval
        )
        return "rejected" if "reject" in decisions else "answered"


def look_of(item: InboxItem) -> str:
    """Hash what a card shows. An ask's version will not do, since every lease renewal raises it."""
    return fingerprint(repr((item.card, _more_time(item.ask))))


def view_of(item: InboxItem, result: FormResult | None = None) -> View:
    """Lay out an ask's card, with what came of a form. Unsent text goes back into its boxes."""
    ask, card = item.ask, item.card
    notice, unsent, refused = result or FormResult(None, {})
    kept, problem = dict(unsent), ask.state.draft.problem
    view = View(item, notice or (sanitize(problem.text(ask.locale)) if problem else None))
    for control in (*_more_time(ask), *card.controls):
        match control.button.verb:
            case ButtonAction.TYPE:
                view.answer = _answer_box(ask, control, kept.pop(control.button, None))
            case ButtonAction.EXPLAIN:
                view.reason = _box(ask, control.button, kept.pop(control.button, None), min_lines=2)
                view.reason_label = control.label
            case ButtonAction.EDIT_ARG:
                view.arguments.append(_box(ask, control.button, kept.pop(control.button, None)))
            case ButtonAction.DECLINE:
                view.decline = control
            case _ if control in card.choices:
                view.choices += _choice(ask, control)
            case _:
                (view.actions if control in card.actions else view.exits).append(control)
    view.refused = next((box for box in view.arguments if box.prompt == refused), None)
    view.unsent = [text for text in kept.values() if text.strip()]
    _place_lines(view)
    return view


def _place_lines(view: View) -> None:
    lines = [line for line in view.item.card.lines if not _is_shown_elsewhere(line, view)]
    view.hints = [line for line in lines if line.role is Role.HINT]
    view.body = [line for line in lines if line.role is not Role.HINT]
    while view.body and view.body[-1].role is Role.STATUS:
        view.statuses.insert(0, view.body.pop())
    if view.body and not view.body[0].is_code:
        view.heading = view.body.pop(0)


def _is_shown_elsewhere(line: Line, view: View) -> bool:
    ask = view.item.ask
    if line.role is Role.ITEM:  # options stand in full on their own controls
        return bool(ask.is_open and ask.question and ask.question.options)
    if line.role is Role.HINT:
        if view.answer is None:
            return line.text == translate("card.pick_argument", ask.locale)
        earlier = translate("card.earlier", ask.locale, answer=one_line(view.answer.initial, 200))
        return line.text in (view.answer.hint, earlier)
    return line.role is Role.STATUS and bool(view.notice) and line.text.endswith(f" {view.notice}")


def _choice(ask: Ask, control: Control) -> Iterator[Choice]:
    index, question = control.button.arg, ask.question
    if question is None or control.button.verb is ButtonAction.MEANT:
        yield Choice(control, control.label)
    # The choice after the last option is what was typed under Other, which stands in its box instead.
    elif index < len(labels := labels_of(question, ask.locale)):
        lines = tuple(option_lines(ask, question.options[index])) if question.options else ()
        if lines and not (lines[0].is_code or any(Style.LINK in span.style for span in lines[0].spans)):
            yield Choice(control, labels[index], lines[0], lines[1:])
        else:
            yield Choice(control, labels[index], None, lines)


def _box(ask: Ask, button: Button, kept: str | None, min_lines: int = 1) -> Box:
    prompt = prompt_of(ask, button)
    text = kept or prompt.initial
    lines = min(max(text.count("\n") + 1 + len(text) // 60, min_lines), 12)
    return Box(button, prompt.label, prompt.initial, kept, prompt.hint, lines)


def _answer_box(ask: Ask, control: Control, kept: str | None) -> Box:
    question, box = ask.request.questions[control.button.step], _box(ask, control.button, kept)
    initial = other_text(ask) if question.multi_select else box.initial
    is_prose = question.type == "string" and not question.options
    has_room = (question.max_length or values.MAX_TEXT_CHARS) > _MAX_ONE_LINE_CHARS
    return replace(
        box,
        label=control.label if question.options else translate("web.your_answer", ask.locale),
        initial=initial,
        lines=3 if (is_prose and has_room) or "\n" in initial else 1,
        keyboard=_KEYBOARDS.get(question.type, "text"),
        picker=_picker(question),
    )


def _picker(question: Question) -> Picker | None:
    if question.type not in _PICKERS:
        return None
    # A bound on a time may be in another zone than the browser's, so only the core checks that.
    earliest, latest = (
        read_date(str(bound)).isoformat() if bound is not None and question.type == "date" else None
        for bound in (question.minimum, question.maximum)
    )
    return Picker(_PICKERS[question.type], earliest, latest, needs_zone(question))


def _more_time(ask: Ask) -> tuple[Control, ...]:
    is_on_offer = ask.is_open and ask.state.reminders > ask.state.extended_at_reminder
    return reminder_of(ask).controls if is_on_offer else ()
