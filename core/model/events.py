"""Everything that can happen to an ask, and what comes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import JsonValue

from yourcall.model.audience import NO_ROSTER, Roster
from yourcall.model.buttons import Button
from yourcall.model.chat import Person
from yourcall.model.standing_approvals import Rule
from yourcall.model.state import Ask
from yourcall.util.translations import Phrase


@dataclass(frozen=True, slots=True)
class Tapped:
    """A person tapped a button."""

    person: Person
    button: Button
    roster: Roster = NO_ROSTER


@dataclass(frozen=True, slots=True)
class Typed:
    """A person sent text that was matched to this ask."""

    person: Person
    text: str
    prompt: Button | None = None  # the prompt that it answers
    loose: bool = False  # not a reply to anything, but sent in a direct chat with only this ask open
    can_extract: bool = False
    modal: bool = False  # on a platform whose prompts are modals
    step: int | None = None  # the question that it was written for, if it has been held since
    roster: Roster = NO_ROSTER
    from_form: bool = False  # it was not a message, so a picker may have written it


@dataclass(frozen=True, slots=True)
class Submitted:
    """Answers by question id, from a team's own front end: all of them are taken, or none."""

    person: Person
    answers: Mapping[str, JsonValue]
    confirm: bool = False
    roster: Roster = NO_ROSTER


Act = Tapped | Typed | Submitted
"""What a person does. Its `roster` is looked up just before it is applied."""


@dataclass(frozen=True, slots=True)
class Extracted:
    """What the extractor found in a reply; nothing, if it failed."""

    text: str
    found: Mapping[str, JsonValue]


@dataclass(frozen=True, slots=True)
class Tick:
    """Time has passed. The fields say whether a person could have answered in that time."""

    awake_since: float = 0  # the end of the latest outage
    deaf: bool = False  # a tap could not reach us just now
    shown: bool = True  # some destination has shown the card
    trouble: str | None = None  # if not, why
    heard_since: float = 0  # since when the card has been shown and taps have been received
    caller_alive: bool = False  # the process that holds the lease still exists, though it may be suspended
    nobody_allowed: str | None = None  # why every tap would be refused, if it would
    before_deadline: bool = False  # it lacks a deadline's checks, so one that has come since needs another


@dataclass(frozen=True, slots=True)
class Delivered:
    """A destination has the whole of a notice, its files included."""

    destination: str


@dataclass(frozen=True, slots=True)
class Failed:
    """A destination never showed the card, and never will."""

    destination: str
    error: str


@dataclass(frozen=True, slots=True)
class Renewed:
    """The caller renewed its lease, so it is still waiting."""

    seconds: float | None = None  # for how long, if not for the ask's own lease
    caller: str | None = None  # its process, where the database can tell whether that is alive


@dataclass(frozen=True, slots=True)
class Cancelled:
    """The ask was withdrawn before it was answered."""

    error: str | None = None  # why, unless the caller itself withdrew the ask
    reason: str | None = None  # what the caller wants the card to say


@dataclass(frozen=True, slots=True)
class Remembered:
    """Standing approvals that may cover the ask, whose people would see its card."""

    rules: tuple[Rule, ...]
    roster: Roster = NO_ROSTER


@dataclass(frozen=True, slots=True)
class Revoked:
    """The operator or the caller ended the standing approvals that were given on the ask."""

    reason: str | None = None  # set if they ended because their person lost the right to give them


Event = (
    Tapped
    | Typed
    | Submitted
    | Extracted
    | Tick
    | Delivered
    | Failed
    | Renewed
    | Cancelled
    | Remembered
    | Revoked
)


@dataclass(frozen=True, slots=True)
class AuditRecord:
    """A line for the audit trail."""

    type: str
    by: str | None = None
    data: Mapping[str, JsonValue] = field(default_factory=dict)


class Transition(NamedTuple):
    """What an event led to: the ask after it, its audit records, and any response to the person."""

    ask: Ask  # with the same version, if nothing changed
    records: tuple[AuditRecord, ...] = ()
    notice: Phrase | None = None  # for the person who acted
    prompt: Button | None = None  # what they are to type next
