"""Every transition of an ask: `(ask, event, now) -> Transition`. No I/O, and no clock.

Invariants:
- A settled ask's outcome never changes. Only a standing approval that was given on it can be revoked.
- `approve` and `edit` come only from allowed people who agreed to the very arguments returned, or who gave a
  standing approval that is still in force.
- The requester's approval never counts, nor the vote of somebody who is no longer allowed at the last vote.
- Time fills in nothing but the caller's own defaults, and only after a fair chance to answer.
- Outside a quorum, all of a result's human answers come from one person.
- Nothing that was read out of a sentence, by the extractor or without it, is returned unconfirmed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import assert_never

from pydantic import JsonValue

from yourcall.errors import BadInput
from yourcall.model import values
from yourcall.model.approvals import Decision, can_edit, read_decision
from yourcall.model.audience import NO_ROSTER, Roster, may_answer
from yourcall.model.builder import Denial, Refusal, TransitionBuilder, audit, refuse_stale_unless
from yourcall.model.buttons import Button, ButtonAction, checksum
from yourcall.model.chat import Person
from yourcall.model.decisions import Decisions
from yourcall.model.delivery_outcomes import DeliveryOutcomes
from yourcall.model.events import (
    Act,
    Cancelled,
    Delivered,
    Event,
    Extracted,
    Failed,
    Remembered,
    Renewed,
    Revoked,
    Submitted,
    Tapped,
    Tick,
    Transition,
    Typed,
)
from yourcall.model.questions import MAX_TEXT_CHARS, Question
from yourcall.model.request import Request
from yourcall.model.result import Source, Status
from yourcall.model.standing_approvals import Rule, rules_of
from yourcall.model.state import Answer, Ask, State, Typing
from yourcall.model.timeouts import Timeouts
from yourcall.model.typed_answers import TypedAnswers
from yourcall.model.values import BadReply
from yourcall.model.values.interpreting import is_clean
from yourcall.util.translations import Phrase

SUSPENDED_LEASE_S = 24 * 3600.0
"""The lease of a remote caller that has gone quiet without closing its connection."""

# Opening or closing the editor holds up nobody. Changing an argument is what starts an answer.
_EDITING = (ButtonAction.EDIT, ButtonAction.EDIT_ARG, ButtonAction.UNDO)


def begin(
    id: str,
    owner: str,
    request: Request,
    found: Mapping[str, JsonValue | BadReply],
    now: float,
    rules: Sequence[Rule] = (),
    roster: Roster = NO_ROSTER,
) -> Transition:
    """Create an ask. `found` is what was read in the request's `extract_from`."""

    def after(seconds: float | None) -> float | None:
        return None if seconds is None else now + seconds

    state = State(
        deadline=after(request.timeout),
        next_reminder=after(request.remind_every),
        leased_until=after(request.lease),
        needs_summary=request.confirm,
    )
    builder = _Machine(Ask(id, owner, request, now, state, version=0), now)
    builder.record("created", to=list(request.to or ()))
    builder.fill_known()
    builder.fill_extracted(found)
    builder.advance()
    Decisions(builder).apply_rules(rules, roster)
    return builder.build()


def apply(ask: Ask, event: Event, now: float) -> Transition:
    """Return what an event does to an ask, which is itself left unchanged.

    A `Submitted` that does not fit raises BadInput. Any other refusal is the transition's `notice`.
    """
    if isinstance(event, Act) and (refused := refusal_of(ask, event.person, event.roster)):
        return refused
    if isinstance(event, Act) and ask.request.notice:
        return Transition(ask, notice=Phrase("notice.no_answer"))
    if not ask.is_open:
        return _apply_to_settled(ask, event)
    builder = _Machine(ask, now)
    try:
        builder.dispatch(event)
    except Refusal as refusal:
        return refusal.transition(ask)
    if builder.state == ask.state:
        return Transition(ask, notice=builder.notice, prompt=builder.prompt)
    if isinstance(event, Act):
        builder.state.after_text = isinstance(event, Typed) and _must_be_seen(builder.ask, ask.question)
    return builder.build()


def _must_be_seen(ask: Ask, question: Question | None) -> bool:
    """Whether a reply to this question has led to a new step, readings to tap, or an inferred value."""
    id = question.id if question else ""
    if ask.is_open:
        return not ask.state.draft.problem or bool(ask.question and ask.state.readings.get(ask.question.id))
    return id in ask.state.answers and ask.state.answers[id].inferred


def _apply_to_settled(ask: Ask, event: Event) -> Transition:
    person = event.person if isinstance(event, Tapped) and event.button.verb is ButtonAction.REVOKE else None
    if not ((person or isinstance(event, Revoked)) and rules_of(ask)):
        return Transition(ask, notice=Phrase("notice.closed"))
    revoked = replace(ask, state=replace(ask.state, revoked=True, revoked_by=person), version=ask.version + 1)
    reason = event.reason if isinstance(event, Revoked) else None
    record = audit("revoked", person, **({"reason": reason} if reason else {}))
    return Transition(revoked, (record,), Phrase("standing.ended"))


def refusal_of(ask: Ask, person: Person, roster: Roster) -> Transition | None:
    """Return what comes of anything that this person does, if they may not answer the ask at all."""
    if may_answer(ask.request, person, roster):
        return None
    if why := roster.doubt_about(person.id):
        return Denial(person, "group_unreadable", why=why).transition(ask)
    return Denial(person, "not_allowed").transition(ask)


def prompt_for(ask: Ask, typed: Typed) -> Button | None:
    """The prompt that a text answers: the one that it names, or the one that its writer has open."""
    typing = ask.state.draft.typing
    if typed.prompt or typing is None or typing.person != typed.person.id:
        return typed.prompt
    # A modal can be closed unseen, and later chatter must not become a reason or an argument.
    return None if typed.modal and typing.button.verb is not ButtonAction.TYPE else typing.button


def takes_interpreting(ask: Ask, text: str) -> bool:
    """Whether a reply may go to the readers of everyday speech, which import libraries at first use."""
    if (question := ask.question) is None:
        return False
    may_be_sentence = bool(question.options) and len(ask.request.questions) > 1
    return may_be_sentence or question.type == "phone" or not is_clean(question, text)


class _Machine(TransitionBuilder):
    """Checks that an event fits the card as it is now, and makes its transition."""

    def dispatch(self, event: Event) -> None:
        if isinstance(event, Act):
            self.roster = event.roster
        match event:
            case Tapped():
                self.tap(event.person, event.button)
            case Typed():
                self.reply(event)
            case Submitted():
                self.submit(event)
            case Extracted():
                if (reading := self.state.draft.reading) and reading.text == event.text:
                    TypedAnswers(self).finish_extraction(reading, event.found)
            case Tick():
                Timeouts(self).tick(event)
            case Delivered():
                self.state.delivered = tuple(sorted({*self.state.delivered, event.destination}))
                DeliveryOutcomes(self).finish_notice()
            case Failed():
                DeliveryOutcomes(self).fail_delivery(event.destination, event.error)
            case Renewed():
                if self.request.lease:
                    self.state.leased_until = self.now + (event.seconds or self.request.lease)
                    self.state.caller = event.caller
            case Cancelled():
                self.state.cancel_reason = event.reason
                self.settle(Status.CANCELLED, event.error)
            case Remembered():
                Decisions(self).apply_rules(event.rules, event.roster)
            case Revoked():
                pass  # an open ask has given no rule
            case _:
                assert_never(event)

    # Taps

    def tap(self, person: Person, button: Button) -> None:
        if button.verb is ButtonAction.MORE_TIME:
            return self.extend_deadline(person, reminder=button.arg)
        refuse_stale_unless(button.step == self.state.step)
        if button.verb is ButtonAction.OPEN:
            return self.open_card()
        if button.verb is ButtonAction.TAKE_OVER:
            return self.take_over(person)
        self.claim(person, holds=button.verb not in _EDITING)
        question = self.ask.question
        if button.verb is ButtonAction.DECLINE and question and self.request.quorum > 1:
            Decisions(self).abstain(question, person)
        elif button.verb is ButtonAction.DECLINE:
            self.settle(Status.DECLINED)
        elif button.verb is ButtonAction.BACK:
            self.go_back()
        elif question is None:
            self.tap_summary(button)
        elif button.verb.prompts:
            self.check_prompt(question, button)
            self.state.draft.typing = Typing(person.id, button)
            self.prompt = button
        elif question.is_approval:
            Decisions(self).tap(question, person, button)
        else:
            self.tap_question(question, button)
        return None

    def open_card(self) -> None:
        if not self.ask.is_untouched:
            raise Refusal("opened")
        self.state.draft.opened = True

    def tap_question(self, question: Question, button: Button) -> None:
        draft, pick = self.state.draft, button.arg
        is_choice = pick < len(question.choices)
        match button.verb:
            case ButtonAction.PICK if is_choice and not question.multi_select:
                self.answer(question, question.value_of([pick]), Source.OPTION)
            case ButtonAction.MEANT:
                readings = self.state.readings.get(question.id, ())
                meant = [value for value in readings if checksum(values.as_text(value)) == button.arg]
                refuse_stale_unless(meant)
                self.answer(question, meant[0], Source.TEXT, inferred=True)
            case ButtonAction.TICK if is_choice and question.multi_select:
                draft.ticked = tuple(sorted({*draft.ticked, pick}))
            case ButtonAction.UNTICK if is_choice:
                draft.ticked = tuple(other for other in draft.ticked if other != pick)
            case ButtonAction.UNTICK:
                draft.other = None
            case ButtonAction.DONE if question.multi_select:
                try:
                    value = question.value_of(draft.ticked, draft.other)
                except BadReply as bad:
                    self.notice = bad.phrase
                else:
                    self.answer(question, value, Source.OPTION if draft.other is None else Source.TEXT)
            case ButtonAction.SKIP if not question.required:
                self.answer(question, None, Source.OPTION)
            case _:
                raise Refusal("stale")

    def tap_summary(self, button: Button) -> None:
        if button.verb is ButtonAction.CORRECT and button.arg < len(self.questions):
            self.reopen_question(button.arg)
        else:
            refuse_stale_unless(button.verb is ButtonAction.CONFIRM and button.arg == self.state.revision)
            self.complete()

    def go_back(self) -> None:
        step = self.ask.previous_step
        if step is None:
            raise Refusal("stale")
        if self.ask.correcting:
            self.go_to(step)
        else:
            self.reopen_question(step)
            if (typed := self.ask.earlier_text) is not None:
                self.state.withdrawn = {**self.state.withdrawn, self.questions[step].id: typed}
            # The person is reconsidering this answer, so it must not count if time runs out.
            self.drop_answers(self.questions[step].id)
            self.record("withdrawn", question=self.questions[step].id)

    def reopen_question(self, step: int) -> None:
        self.go_to(step)
        question = self.questions[step]
        earlier = self.state.answers[question.id]
        self.state.draft.args, self.state.draft.editor = earlier.args, earlier.editor
        if isinstance(earlier.value, list):
            self.state.draft.ticked, self.state.draft.other = question.picks_in(earlier.value)

    def take_over(self, person: Person) -> None:
        """Start again for a new person, so that no result mixes the answers of two people."""
        holder = self.state.holder
        if holder is None or holder.id == person.id:
            raise Refusal("yours")
        self.state.holder = self.person = person
        self.record("taken_over", previous=holder.id)
        answers = self.state.answers.items()
        self.drop_answers(*(id for id, answer in answers if answer.by or answer.source is Source.DEFAULT))
        self.state.reached, self.state.withdrawn, self.state.readings = (), {}, {}
        self.state.revision += 1
        self.fill_known()
        self.advance()

    def extend_deadline(self, person: Person, reminder: int) -> None:
        state = self.state
        refuse_stale_unless(self.ask.can_extend and state.extended_at_reminder < reminder <= state.reminders)
        assert state.deadline is not None and self.request.timeout is not None
        self.person = person
        state.extended_at_reminder = state.reminders
        state.deadline += self.request.timeout
        self.record("extended", seconds=self.request.timeout)
        self.notice = Phrase("notice.extended")

    # Typed text

    def check_prompt(self, question: Question, prompt: Button) -> None:
        refuse_stale_unless(prompt.step == self.state.step)
        match prompt.verb:
            case ButtonAction.TYPE:
                refuse_stale_unless(
                    not question.is_approval and (question.takes_other or not question.choices)
                )
            case ButtonAction.EXPLAIN:
                refuse_stale_unless(question.is_approval)
            case _:
                refuse_stale_unless(
                    prompt.verb is ButtonAction.EDIT_ARG
                    and can_edit(question)
                    and prompt.arg < len(self.ask.args)
                )

    def reply(self, typed: Typed) -> None:
        refuse_stale_unless(typed.step in (None, self.state.step))
        draft, question, prompt = self.state.draft, self.ask.question, prompt_for(self.ask, typed)
        if question is None or (question.is_approval and prompt is None):
            raise Refusal("stale" if prompt else "use_buttons")
        if len(typed.text) > MAX_TEXT_CHARS:
            raise Refusal("too_long", limit=MAX_TEXT_CHARS)
        if prompt:
            self.check_prompt(question, prompt)
        if draft.reading:
            raise Refusal("reading")
        self.claim(typed.person, holds=not (prompt and prompt.verb in _EDITING))
        if prompt and question.is_approval:
            Decisions(self).reply(question, prompt, typed.text)
            return
        TypedAnswers(self).reply(question, typed, prompted=prompt is not None)

    def submit(self, submitted: Submitted) -> None:
        self.claim(submitted.person)
        for id in submitted.answers.keys() - {question.id for question in self.questions}:
            raise BadInput("no question has this id", field=f"answers.{id[:80]}")
        for step, question in enumerate(self.questions):
            if question.id in submitted.answers:
                try:
                    self.submit_one(step, question, submitted.person, submitted.answers[question.id])
                except ValueError as error:
                    raise BadInput.within(f"answers.{question.id}", error) from None
        # Moving on would drop the votes for a question that is still short of its quorum.
        if self.ask.question is None or self.ask.question.id in self.state.answers:
            self.advance()
        if submitted.confirm and self.ask.is_open and not self.unanswered():
            self.complete()

    def submit_one(self, step: int, question: Question, person: Person, given: JsonValue) -> None:
        if self.request.quorum > 1 and step != self.state.step:
            raise ValueError("under a quorum, only the approval now on the card can be answered")
        if question.is_approval:
            decision, reason, args = read_decision(question, given)
            if step != self.state.step:
                self.go_to(step)
            if decision is Decision.REJECT:
                Decisions(self).reject(question, reason)
            else:
                Decisions(self).edit(question, args)
                Decisions(self).vote(question, person)
        elif given is None and not question.required:
            self.store_answer(question, Answer(None, Source.OPTION, self.now, person))
        else:
            value = question.accept(given, other=True, labels=True)
            is_typed = question.picks_in(value)[1] is not None
            self.store_answer(
                question, Answer(value, Source.TEXT if is_typed else Source.OPTION, self.now, person)
            )
