"""Derives a stack, the one message that shows several short asks. Pure.

No button may move under a finger. So while any ask of a stack can be answered there, the others keep their
lines and the shape of their rows, and their buttons become placeholders.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from yourcall.card import Card, Control, Line, Role, Stack, StackItem, Tone
from yourcall.desk import Reaction
from yourcall.model.approvals import Decision
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.events import Transition
from yourcall.model.result import Source, Status
from yourcall.model.state import Ask, State
from yourcall.util.text import columns, one_line, shorten
from yourcall.util.translations import Locale, translate
from yourcall.views.answers import answer_text, outcome_text
from yourcall.views.cards import card_of, reaction_of
from yourcall.views.headings import asker_lead, summary_of
from yourcall.views.people import vote_lines
from yourcall.views.standing_approvals import granted_lines, offer_line

_MAX_ITEM_CHARS = 600
_MAX_ITEM_ROWS = 12
_MAX_ITEM_CONTROLS = 9
_MAX_STATUS_CHARS = 90
_MAX_OUTCOME_CHARS = 50  # of a status that says more
_MAX_VOTES_CHARS = 60
_TIME_CHARS = 20
_MARGIN_CHARS = 10  # for an item's number and line breaks
_ROW_COLUMNS = 45  # of a phone's keyboard
_BUTTON_MARGIN_COLUMNS = 5  # for its number, and the space around its label
_IN_STACK = (ButtonAction.APPROVE, ButtonAction.REJECT, ButtonAction.ALWAYS, ButtonAction.TYPE)


def room_in_stack(ask: Ask, card: Card, measure: Callable[[str], int]) -> int | None:
    """Return the most text that an ask would add to a stack, or None if it needs a card of its own."""
    request, state = ask.request, ask.state
    has_steps = len(request.questions) > 1 or request.confirm
    if has_steps or request.notice or request.attachments or not ask.is_untouched:
        return None
    if state.answers or state.readings or state.draft.problem:  # its card shows what was read from a text
        return None
    lines, controls = _lines(ask, card), _controls(ask, card)
    size = sum(measure(line.lead) + measure(line.text) for line in lines)
    labels = sum(len(control.caption) for control in controls)
    rows = sum(line.text.count("\n") + 1 for line in lines)
    if size + labels > _MAX_ITEM_CHARS or rows > _MAX_ITEM_ROWS or len(controls) > _MAX_ITEM_CONTROLS:
        return None
    deadline = measure(card.deadline.before + card.deadline.after) + _TIME_CHARS if card.deadline else 0
    votes = _MAX_VOTES_CHARS if request.quorum > 1 else 0
    return size + votes + max(deadline, _MAX_STATUS_CHARS) + _MARGIN_CHARS


def likeness(ask: Ask) -> tuple[str, str] | None:
    """Return what approvals must share for one Approve all to cover them: their token and their action."""
    action = ask.request.questions[0].action
    return (ask.owner, action.name) if action else None


def stack_of(members: Mapping[int, Ask]) -> Stack:
    """Return the stack that shows these asks, each at its place, counted from 1."""
    asks, (place, first) = members.values(), min(members.items())
    waiting = sum(ask.is_untouched for ask in asks)
    has_one_asker = len(set(map(asker_lead, asks))) == 1
    items = tuple(
        item_of(members[place], place, keep_shape=waiting > 0, signed=not has_one_asker)
        for place in sorted(members)
    )
    are_alike = likeness(first) is not None and len(set(map(likeness, asks))) == 1
    kind = "stack.approvals" if all(ask.request.has_approval for ask in asks) else "card.questions"
    title = translate(kind, first.locale, count=len(asks))
    heading = Line(Role.TITLE, title, asker_lead(first) if has_one_asker else "")
    approve_all = Control(
        translate("stack.approve_all", first.locale, count=waiting),
        Button(first.id, 0, ButtonAction.APPROVE_ALL, len(asks), place),
        Tone.PRIMARY,
    )
    summary = translate("stack.summary", first.locale, summary=summary_of(first), count=len(asks) - 1)
    return Stack(summary, heading, items, (approve_all,) if are_alike and waiting else ())


def item_of(ask: Ask, place: int, *, keep_shape: bool = True, signed: bool = True) -> StackItem:
    """Return one ask of a stack. `keep_shape` gives it placeholders, and `signed` its asker's name."""
    card = card_of(ask if ask.is_untouched else replace(ask, state=State()), alone=True, stacked=True)
    controls, lines = _controls(ask, card), _lines(ask, card, signed=signed)
    widest = max(columns(control.caption) for control in controls)
    per_row = max(_ROW_COLUMNS // (widest + _BUTTON_MARGIN_COLUMNS), 1)
    if ask.request.quorum > 1 and keep_shape:
        lines = (*lines, Line(Role.STATUS, _votes(ask)))
    if not ask.is_untouched:
        lines = tuple(line for line in lines if keep_shape or line.role is not Role.HINT)
        lines = (*lines, Line(Role.STATUS, _status(ask)), *(() if keep_shape else granted_lines(ask)))
        revoke = () if ask.is_open else card_of(ask).actions
        placeholders = _placeholders(ask, len(controls) - len(revoke)) if keep_shape else ()
        controls = [*placeholders, *revoke]
    elif card.deadline is None:  # it keeps a row for the outcome
        lines = (*lines, Line(Role.HINT, translate("stack.waiting", ask.locale)))
    numbered = [
        replace(control, label=f"{place}. {control.label}", button=replace(control.button, place=place))
        for control in controls
    ]
    rows = (tuple(numbered[start : start + per_row]) for start in range(0, len(numbered), per_row))
    first = replace(lines[0], lead=f"{place}. {lines[0].lead}".rstrip())
    return StackItem((first, *lines[1:]), tuple(rows), card.deadline)


def approved_all(transitions: Sequence[Transition], locale: Locale) -> Reaction:
    """Return what to tell the person who tapped Approve all."""
    refusals = [reaction_of(transition).notice for transition in transitions if transition.notice]
    count = len(transitions) - len(refusals)
    if not refusals:
        are_votes = any(transition.ask.is_open for transition in transitions)
        return Reaction(
            receipt=translate("stack.voted" if are_votes else "stack.approved", locale, count=count)
        )
    text = translate("stack.approved_some", locale, count=count, total=len(transitions), reason=refusals[0])
    return Reaction(shorten(text, 200))


def reminder_line(asks: Sequence[Ask]) -> Line:
    """Return the line that reminds people of several asks at once."""
    first = asks[0]
    return Line(
        Role.STATUS, translate("stack.reminder", first.locale, count=len(asks), summary=summary_of(first))
    )


def _lines(ask: Ask, card: Card, *, signed: bool = True) -> tuple[Line, ...]:
    """Return the lines that never change. An action is shown in full, so its summary is left out."""
    lines = [line for line in card.lines if line.role is not Role.STATUS]
    question = ask.request.questions[0]
    if question.multi_select:  # its hints are about Done, which only its own card has
        lines = [line for line in lines if line.role is not Role.HINT]
        lines.append(Line(Role.HINT, translate("stack.pick_many", ask.locale)))
    if question.remember and any(control.button.verb is ButtonAction.ALWAYS for control in card.actions):
        lines.append(replace(offer_line(question.remember, ask.locale), role=Role.HINT))
    first, *rest = lines[1:] if question.action else lines
    asker = asker_lead(ask)
    own_lead = first.lead.removeprefix(asker) if first is lines[0] else first.lead
    return replace(first, lead=f"{asker if signed else ''} {own_lead}".strip()), *rest


def _votes(ask: Ask) -> str:
    if not ask.is_untouched:
        return translate("stack.quorum", ask.locale, quorum=ask.request.quorum)
    return shorten(" · ".join(line.text for line in vote_lines(ask)), _MAX_VOTES_CHARS)


def _controls(ask: Ask, card: Card) -> list[Control]:
    """Return the buttons that an ask has in a stack. More leads to its own card, which has the others."""
    more = Control(translate("stack.more", ask.locale), Button(ask.id, 0, ButtonAction.OPEN))
    actions = () if card.choices else card.actions
    return [*card.choices, *(control for control in actions if control.button.verb in _IN_STACK), more]


def _placeholders(ask: Ask, count: int) -> Iterator[Control]:
    for number in range(count):
        label = "·" if number else _symbol(ask)
        yield Control(label, Button(ask.id, 0, ButtonAction.OPEN, number + 1))


def _symbol(ask: Ask) -> str:
    if ask.state.status is not Status.ANSWERED:
        return "⬇️" if ask.is_open else "–"
    question = ask.request.questions[0]
    return "⛔" if question.is_approval and ask.state.answers[question.id].value == Decision.REJECT else "✅"


def _status(ask: Ask) -> str:
    if ask.is_open:
        return translate("stack.opened", ask.locale)
    if not (detail := one_line(_detail(ask), _MAX_STATUS_CHARS)):
        return shorten(outcome_text(ask), _MAX_STATUS_CHARS)
    return shorten(f"{shorten(outcome_text(ask), _MAX_OUTCOME_CHARS)} → {detail}", _MAX_STATUS_CHARS)


def _detail(ask: Ask) -> str:
    """Return what a settled ask's outcome leaves unsaid."""
    question = ask.request.questions[0]
    if not (answer := ask.state.answers.get(question.id)):
        return ""
    if not question.is_approval or answer.source is Source.DEFAULT:
        return answer_text(question, answer, ask.locale)
    # A stack has room only for the action as it was asked.
    return translate("stack.edited", ask.locale) if answer.value == Decision.EDIT else answer.reason or ""
