"""Builds one transition: the steps that every kind of event is made of, and the ways to refuse one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from operator import attrgetter

from pydantic import JsonValue

from yourcall.model.audience import NO_ROSTER
from yourcall.model.buttons import Button
from yourcall.model.chat import Person
from yourcall.model.events import (
    AuditRecord,
    Transition,
)
from yourcall.model.questions import Question
from yourcall.model.result import Source, Status
from yourcall.model.state import Answer, Ask, Draft, State
from yourcall.model.values import Ambiguous, BadReply
from yourcall.util.translations import Phrase

# `copy` takes several times as long as building the object again from these.
_STATE_FIELDS, _DRAFT_FIELDS = (attrgetter(*(field.name for field in fields(of))) for of in (State, Draft))


def audit(type: str, person: Person | None, /, **data: JsonValue) -> AuditRecord:
    """Return an audit record, with the name under which its person acted."""
    return (
        AuditRecord(type, person.id, {**data, "name": person.name})
        if person
        else AuditRecord(type, None, data)
    )


class Refusal(Exception):
    """Abandons a transition, leaving the ask as it was."""

    def __init__(self, reason: str, **blanks: str | int) -> None:
        self.phrase = Phrase(f"notice.{reason}", dict(blanks))

    def transition(self, ask: Ask) -> Transition:
        return Transition(ask, notice=self.phrase)


class Denial(Refusal):
    """A refusal for want of the right to act, which goes into the audit trail of an open ask."""

    def __init__(self, person: Person, reason: str, **blanks: str) -> None:
        super().__init__(reason, **blanks)
        self.record = audit("refused", person, reason=reason, **blanks)

    def transition(self, ask: Ask) -> Transition:
        return Transition(ask, (self.record,) if ask.is_open else (), self.phrase)


def refuse_stale_unless(condition: object) -> None:
    """Refuse an event that was meant for the card as it was before."""
    if not condition:
        raise Refusal("stale")


class TransitionBuilder:
    """One transition, made on a private copy of the state. Its containers are replaced, never mutated."""

    def __init__(self, ask: Ask, now: float) -> None:
        self.state = State(*_STATE_FIELDS(ask.state))
        self.state.draft = Draft(*_DRAFT_FIELDS(ask.state.draft))
        self.ask = Ask(ask.id, ask.owner, ask.request, ask.created_at, self.state, ask.version + 1)
        self.request = ask.request
        self.questions = ask.request.questions
        self.now = now
        self.person: Person | None = None
        self.roster = NO_ROSTER
        self.records: list[AuditRecord] = []
        self.notice: Phrase | None = None
        self.prompt: Button | None = None

    def build(self) -> Transition:
        self.state.changed_at = self.now
        return Transition(self.ask, tuple(self.records), self.notice, self.prompt)

    def record(self, type: str, **data: JsonValue) -> None:
        self.records.append(audit(type, self.person, **data))

    # Moving through the questions

    def claim(self, person: Person, *, holds: bool = True) -> None:
        """Make this person the one who is answering, unless somebody else is. A quorum has no holder."""
        holder = self.state.holder
        if holder and holder.id != person.id:
            raise Refusal("held", name=holder.name)
        self.person = person
        if holds and self.request.quorum == 1:
            self.state.holder = person

    def store_answer(self, question: Question, answer: Answer) -> None:
        self.state.readings = {id: each for id, each in self.state.readings.items() if id != question.id}
        self.state.answers = {**self.state.answers, question.id: answer}
        self.state.revision += 1
        extras: dict[str, JsonValue] = {
            "reason": answer.reason,
            "args": answer.args,
            "always": answer.always,
            "rule": answer.rule,
            "votes": [voter.id for voter in answer.votes],
            "editor": answer.editor.id if answer.editor else None,
        }
        self.record(
            "answer",
            question=question.id,
            value=answer.value,
            source=answer.source.value,
            **{name: extra for name, extra in extras.items() if extra},
        )

    def answer(self, question: Question, value: JsonValue, source: Source, *, inferred: bool = False) -> None:
        self.store_answer(question, Answer(value, source, self.now, self.person, inferred=inferred))
        self.advance()

    def drop_answers(self, *ids: str) -> None:
        self.state.answers = {id: answer for id, answer in self.state.answers.items() if id not in ids}

    def unanswered(self) -> list[tuple[int, Question]]:
        return [pair for pair in enumerate(self.questions) if pair[1].id not in self.state.answers]

    def advance(self) -> None:
        """Go to the first unanswered question, or else to the summary, or else complete the ask."""
        if missing := self.unanswered():
            self.go_to(missing[0][0])
        elif self.state.needs_summary:
            self.go_to(len(self.questions))
        else:
            self.complete()

    def go_to(self, step: int) -> None:
        self.state.step = step
        self.state.draft = Draft()
        if step not in self.state.reached:
            self.state.reached += (step,)

    def complete(self) -> None:
        defaulted = any(answer.source is Source.DEFAULT for answer in self.state.answers.values())
        self.settle(Status.DEFAULTED if defaulted else Status.ANSWERED)

    def settle(self, status: Status, error: str | None = None) -> None:
        if status not in (Status.ANSWERED, Status.DEFAULTED):
            self.drop_extracted()
        self.state.status = status
        self.state.error = error
        self.state.settled_by = self.person
        # An edit that nobody approved stays on the card, so that the work is not lost.
        draft = self.state.draft
        kept = Draft(args=draft.args, editor=draft.editor, abstained=draft.abstained)
        self.state.draft = Draft() if status is Status.ANSWERED else kept
        self.record(status.value, **({"error": error} if error else {}))

    # Values that no person gave

    def fill_known(self) -> None:
        for _, question in self.unanswered():
            if question.id in self.request.known:
                self.store_answer(question, Answer(self.request.known[question.id], Source.KNOWN, self.now))

    def fill_extracted(self, found: Mapping[str, JsonValue | BadReply]) -> None:
        for _, question in self.unanswered():
            if isinstance(ambiguous := found.get(question.id), Ambiguous):
                self.keep_readings(question, ambiguous)
        for question, value in self.valid_extracted(found):
            self.store_answer(question, Answer(value, Source.EXTRACTED, self.now, self.person, inferred=True))
            self.state.needs_summary = True

    def valid_extracted(self, found: Mapping[str, JsonValue | BadReply]) -> list[tuple[Question, JsonValue]]:
        usable = []
        for _, question in self.unanswered():
            value = found.get(question.id)
            if not (question.is_approval or isinstance(value, BadReply) or value in (None, [])):
                with suppress(ValueError):
                    usable.append((question, question.accept(value, labels=True)))
        return usable

    def keep_readings(self, question: Question, ambiguous: Ambiguous) -> None:
        if not question.multi_select and (question.takes_other or not question.choices):
            self.state.readings = {**self.state.readings, question.id: ambiguous.readings}

    def drop_extracted(self) -> None:
        self.drop_answers(
            *(id for id, answer in self.state.answers.items() if answer.source is Source.EXTRACTED)
        )

    def fill_default(self, step: int, question: Question) -> None:
        self.store_answer(
            question, Answer(question.default, Source.DEFAULT, self.now, shown=step in self.state.reached)
        )
