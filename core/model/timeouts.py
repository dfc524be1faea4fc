"""What the passing of time does to an ask: leases, deadlines, reminders and escalations."""

from yourcall.model.builder import TransitionBuilder
from yourcall.model.delivery_outcomes import DeliveryOutcomes
from yourcall.model.events import Tick
from yourcall.model.result import Source, Status
from yourcall.model.state import Ask
from yourcall.model.typed_answers import TypedAnswers

MAX_REMINDERS = 5
MAX_GRACE_S = 60.0
FAIR_CHANCE_S = 60.0
"""A card is answerable for this long, or for half of its timeout, before it can time out."""


def would_expire(ask: Ask) -> bool:
    """Whether a timeout now would leave the ask incomplete, defaults and all."""
    questions = ask.request.questions
    given = {id: answer for id, answer in ask.state.answers.items() if answer.source is not Source.EXTRACTED}
    missing = [question for question in questions if question.id not in given]
    at_summary = len(questions) in ask.state.reached
    lacks_required = any(question.required and question.default is None for question in missing)
    any_default = any(question.default is not None for question in missing)
    any_decision = any(question.is_approval and question.id in given for question in questions)
    any_answer = any(one.value is not None and one.source is not Source.KNOWN for one in given.values())
    needs_confirming = ask.request.confirm and (any_decision or not any_default)
    return at_summary or lacks_required or needs_confirming or not (any_default or any_answer)


class Timeouts:
    """Acts on whatever has come due. A default needs a fair chance to answer, and never approves."""

    def __init__(self, builder: TransitionBuilder) -> None:
        self.builder = builder
        self.ask = builder.ask
        self.state = builder.state
        self.now = builder.now
        self.deliveries = DeliveryOutcomes(builder)

    def is_due(self, time: float | None) -> bool:
        return time is not None and time <= self.now

    def tick(self, tick: Tick) -> None:
        state, reading = self.state, self.state.draft.reading
        # Count the time for which the card could be answered: a default needs enough of it.
        if tick.shown and not tick.deaf and self.is_due(self.ask.due_at):
            since = max(tick.heard_since, tick.awake_since, state.heard_until, self.ask.created_at)
            state.heard_for, state.heard_until = (state.heard_for + max(self.now - since, 0), self.now)
        if self.is_due(state.leased_until):
            self.check_lease(tick)
        if self.ask.is_open and reading and (self.is_due(reading.until) or self.is_due(state.deadline)):
            TypedAnswers(self.builder).finish_extraction(reading, {})
            self.builder.person = None
        if self.ask.is_open and self.is_due(state.deadline) and not tick.before_deadline:
            self.reach_deadline(tick)
        if self.ask.is_open and self.is_due(state.next_reminder):
            self.remind()
        while self.ask.is_open and self.is_due(self.ask.next_escalation):
            self.deliveries.escalate()

    def check_lease(self, tick: Tick) -> None:
        # A suspended caller cannot renew its lease, and no caller could during an outage.
        lease_start = self.now if tick.caller_alive else tick.awake_since
        self.state.leased_until = lease_start + (self.ask.request.lease or 0)
        if self.is_due(self.state.leased_until):
            self.builder.settle(Status.CANCELLED, "the process that asked has gone")

    def reach_deadline(self, tick: Tick) -> None:
        """Time out only if a person had a fair chance to answer. Otherwise wait, or end without defaults."""
        state = self.state
        assert state.deadline is not None and self.ask.request.timeout is not None
        time_owed = round(min(self.ask.request.timeout / 2, FAIR_CHANCE_S) - state.heard_for, 3)
        if self.ask.request.notice:
            for destination in self.deliveries.unreached():
                self.deliveries.fail_delivery(destination, tick.trouble or "it was not sent in time")
        elif self.ask.request.on_timeout == "remind":
            state.deadline, state.next_reminder = None, self.now
        elif state.deadline <= tick.awake_since:
            self.postpone_for_outage(MAX_GRACE_S)
        elif not tick.shown:
            reasons = [*state.failures.values(), tick.trouble or "its turn to be sent had not come"]
            self.builder.settle(
                Status.UNDELIVERED, "the card was not sent before the timeout: " + "; ".join(reasons)
            )
        elif tick.deaf and state.grace < MAX_GRACE_S:
            self.postpone_for_outage(MAX_GRACE_S - state.grace)
        elif tick.deaf:
            self.builder.settle(
                Status.EXPIRED, "taps were not being received, so an answer may have been missed"
            )
        elif tick.nobody_allowed:
            self.builder.settle(Status.EXPIRED, f"nobody could answer: {tick.nobody_allowed}")
        elif time_owed > 0:
            self.postpone(time_owed)
        else:
            self.time_out()

    def postpone_for_outage(self, max_s: float) -> None:
        # The outage began no earlier than the last change, so this gives back no less than it took.
        seconds = max(min(self.now - self.state.changed_at, max_s), 1)
        self.state.grace += seconds
        self.postpone(seconds)

    def postpone(self, seconds: float) -> None:
        self.state.deadline = self.now + seconds
        self.builder.record("postponed", seconds=round(seconds, 3))

    def time_out(self) -> None:
        if would_expire(self.ask):
            self.builder.settle(Status.EXPIRED)
            return
        self.builder.drop_extracted()
        for step, question in self.builder.unanswered():
            if question.default is not None:
                self.builder.fill_default(step, question)
        self.builder.complete()

    def remind(self) -> None:
        state, every = self.state, self.ask.request.remind_every
        if state.reminders < MAX_REMINDERS:
            state.reminders += 1
            self.builder.record("reminded")
        state.next_reminder = self.now + every if every and state.reminders < MAX_REMINDERS else None
