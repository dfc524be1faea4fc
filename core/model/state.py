"""An ask as it stands. Only the state machine makes one from another.

These classes are the stored format: a new field needs a default, and any other change a migration.
"""

from dataclasses import dataclass, field

from pydantic import JsonValue

from yourcall.model.buttons import Button
from yourcall.model.chat import Person
from yourcall.model.questions import Question
from yourcall.model.request import Request
from yourcall.model.result import Source, Status
from yourcall.util.translations import Locale, Phrase

DEFAULT_OWNER = "default"
"""The owner of embedded asks, and of those made with YOURCALL_API_TOKEN."""


@dataclass(frozen=True, slots=True)
class Answer:
    """The stored answer to one question, with who gave it and when."""

    value: JsonValue  # None where an optional question was skipped
    source: Source
    at: float
    by: Person | None = None
    shown: bool | None = None
    reason: str | None = None
    args: dict[str, JsonValue] | None = None
    votes: tuple[Person, ...] = ()
    editor: Person | None = None  # who last changed `args`
    always: bool = False  # given with Always allow
    inferred: bool = False  # it was read from words such as "tomorrow", so cards show it in full
    rule: str | None = None  # if remembered: the ask on which Always allow was tapped

    @property
    def deciders(self) -> tuple[Person, ...]:
        """Those who gave it: the voters, or else the one person, if any."""
        return self.votes or ((self.by,) if self.by else ())


@dataclass(frozen=True, slots=True)
class Typing:
    """A prompt that somebody has opened, which says what their next words are for."""

    person: str
    button: Button


@dataclass(frozen=True, slots=True)
class Reading:
    """A reply that is safely stored while the extractor reads it."""

    person: Person
    text: str
    until: float


@dataclass(slots=True)
class Draft:
    """Work in progress on the present question. It is dropped whenever the card moves on."""

    ticked: tuple[int, ...] = ()
    other: JsonValue = None
    attempts: int = 0
    problem: Phrase | None = None
    typing: Typing | None = None
    reading: Reading | None = None
    editing: bool = False
    opened: bool = False  # somebody has asked for its own card, in a stack
    args: dict[str, JsonValue] | None = None  # None while they are as the agent gave them
    editor: Person | None = None  # who last changed them
    votes: tuple[Person, ...] = ()
    abstained: tuple[Person, ...] = ()


@dataclass(slots=True)
class State:
    """Everything about an ask that changes. Times are in seconds since 1970."""

    status: Status = Status.PENDING
    step: int = 0  # the question on the card, or one past the last for the summary
    revision: int = 0  # goes up with each change to what Approve or Confirm would agree to
    answers: dict[str, Answer] = field(default_factory=dict)
    withdrawn: dict[str, JsonValue] = field(default_factory=dict)  # what was typed before going Back
    # By question, what a reply may have meant. They are buttons until the question is answered.
    readings: dict[str, tuple[JsonValue, ...]] = field(default_factory=dict)
    draft: Draft = field(default_factory=Draft)
    reached: tuple[int, ...] = ()  # the steps that the card has shown
    after_text: bool = False  # a typed text moved it on last, so its card belongs below that text
    needs_summary: bool = False
    holder: Person | None = None  # who has started answering; others must take over first
    settled_by: Person | None = None
    revoked: bool = False  # the standing approvals that were given on it have been ended
    revoked_by: Person | None = None

    changed_at: float = 0
    deadline: float | None = None
    grace: float = 0  # the seconds by which outages have put the deadline off
    heard_for: float = 0  # the seconds for which the card has been shown while taps were received
    heard_until: float = 0  # when `heard_for` was last updated
    next_reminder: float | None = None
    reminders: int = 0
    extended_at_reminder: int = 0
    escalations: int = 0
    leased_until: float | None = None
    caller: str | None = None  # the process that last renewed the lease

    delivered: tuple[str, ...] = ()  # the destinations that have the whole of a notice
    failures: dict[str, str] = field(default_factory=dict)  # by destination
    error: str | None = None
    cancel_reason: str | None = None


@dataclass(frozen=True, slots=True)
class Ask:
    """A request together with its present state. `version` goes up by one with each change."""

    id: str
    owner: str  # the name of the token that asked
    request: Request
    created_at: float
    state: State
    version: int = 1

    @property
    def is_open(self) -> bool:
        return self.state.status is Status.PENDING

    @property
    def is_untouched(self) -> bool:
        """Whether it is open and as it was asked, votes aside."""
        state, draft = self.state, self.state.draft
        is_begun = state.holder or state.revision or draft.opened or draft.editing or draft.typing
        return self.is_open and not is_begun

    @property
    def locale(self) -> Locale:
        return self.request.locale or "en"

    @property
    def question(self) -> Question | None:
        """The question on the card; None at the summary."""
        questions = self.request.questions
        return questions[self.state.step] if self.state.step < len(questions) else None

    @property
    def args(self) -> dict[str, JsonValue]:
        """The arguments on the card, edits included."""
        action = self.question and self.question.action
        return self.state.draft.args or (action.args if action else {})

    @property
    def earlier_text(self) -> JsonValue:
        """What the person has typed before for the question on the card, if anything."""
        state, question = self.state, self.question
        if question is None or question.is_approval:
            return None
        if question.multi_select and state.draft.other is not None:
            return state.draft.other
        answer = state.answers.get(question.id)
        return question.picks_in(answer.value)[1] if answer else state.withdrawn.get(question.id)

    @property
    def correcting(self) -> bool:
        """Whether the person has left the summary to change an answer."""
        return self.question is not None and len(self.request.questions) in self.state.reached

    @property
    def previous_step(self) -> int | None:
        """The step that Back leads to, or None if the card has no Back."""
        if self.correcting:
            return len(self.request.questions)
        earlier = [step for step in self.state.reached if step < self.state.step]
        return max(earlier) if earlier and self.question and self.request.quorum == 1 else None

    @property
    def can_extend(self) -> bool:
        """Whether a reminder may offer More time."""
        request = self.request
        return request.extendable and request.on_timeout == "default" and self.state.deadline is not None

    @property
    def destinations(self) -> list[str]:
        """Where it has been sent so far: to its `to`, and to wherever it has escalated."""
        return [name for name, stage in self.request.stages.items() if stage <= self.state.escalations]

    @property
    def next_escalation(self) -> float | None:
        """When the next escalation is due, if one is left."""
        steps = self.request.escalate[self.state.escalations :]
        return self.created_at + steps[0].after if steps else None

    @property
    def due_at(self) -> float | None:
        """The time of the next deadline, reminder, escalation or other timer, if there is one."""
        if not self.is_open:
            return None
        state, reading = self.state, self.state.draft.reading
        times = (
            state.deadline,
            state.next_reminder,
            state.leased_until,
            self.next_escalation,
            reading.until if reading else None,
        )
        return min((time for time in times if time is not None), default=None)
