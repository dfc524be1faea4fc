"""The core as a bot sees it: where the bot hands in what people do, and looks up what waits for them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from pydantic import JsonValue
from typing_extensions import TypeVar

from yourcall.card import Card, Deadline, File, Offer, Prompt
from yourcall.model.chat import Message, Person
from yourcall.model.record import Record
from yourcall.model.result import Outcome
from yourcall.model.state import DEFAULT_OWNER, Ask
from yourcall.settings import Settings
from yourcall.util.clock import Clock
from yourcall.util.text import one_line

# These stand for `Bot` and for `Tap | Reply`. Their module imports this one, so it cannot be imported here.
BotT = TypeVar("BotT", contravariant=True, default=Any)
ActT = TypeVar("ActT", contravariant=True, default=Any)

IsMember = Callable[[str], Awaitable[bool]]
"""Whether the person is in the shared chat with this id."""


@dataclass(frozen=True, slots=True)
class Reaction:
    """What the person is to be shown at once. Whatever their act changed is on disk by now."""

    notice: str | None = None  # for their eyes only; at most 200 characters
    prompt: Prompt | None = None  # with a notice too: their text was refused, and they may try again
    receipt: str | None = None  # the outcome, when the card's edit must queue; show it if that costs no call
    offer: Offer | None = None  # with a notice: their text is stored, and a tap would send it
    unknown: bool = False  # the card may be another installation's, which a second try could reach


@dataclass(frozen=True, slots=True)
class InboxItem:
    """An ask that a person may see, and its card in one chat."""

    ask: Ask
    card: Card
    chat: str
    message: Message | None  # None until the card has been posted


class WaitingRow(NamedTuple):
    """What a list in chat shows of an open ask."""

    id: str
    summary: str
    deadline: Deadline | None
    message: Message | None  # None until its card has been posted


class Waiting(NamedTuple):
    """The first of the asks that wait for a person, and how many do."""

    asks: list[WaitingRow]
    total: int


class InboxRow(NamedTuple):
    """An open ask in one line, which is safe to show."""

    id: str
    agent: str  # as it is stored, or else the token's name
    action: str  # empty if there is none, or if `question` says it
    question: str
    deadline: float | None

    @property
    def asker(self) -> str:
        """The agent's name, for showing. It is empty if nothing names it."""
        return "" if self.agent == DEFAULT_OWNER else one_line(self.agent, 60)

    @property
    def summary(self) -> str:
        """Who wants what."""
        return " · ".join(filter(None, (self.asker, self.action, self.question)))


class Queue(NamedTuple):
    """One page of the asks that wait for a person in a hosted inbox."""

    rows: list[InboxRow]
    next: str | None  # where the following page begins
    is_first: bool
    latest: list[InboxRow]  # the few that were asked last, on whichever page, newest first
    counts: dict[str, int]  # of all that wait, by agent


class HistoryFilter(NamedTuple):
    """Which settled asks to list. Whatever is empty leaves none out."""

    text: str = ""  # words that must all be in the questions, the action's line or the agent's name
    outcome: Outcome | None = None
    agent: str = ""


class SettledRow(NamedTuple):
    """What a history shows of an ask that is too large to list whole."""

    id: str
    summary: str
    outcome: str  # how it ended and who decided, in words
    at: float


class History(NamedTuple):
    """One page of a person's settled asks."""

    asks: list[InboxItem | SettledRow]
    next: str | None
    agents: set[str]  # those of this page and of the person's latest asks


class Inbox(Protocol[BotT]):
    """Lists the asks that one person may see. `chats` are destinations of a hosted bot, such as `web:ana`."""

    async def waiting_for(self, bot: BotT, person: Person, is_member: IsMember, limit: int = 20) -> Waiting:
        """The asks that wait for the person in any of the bot's chats, soonest deadline first."""

    async def count_in(self, person: Person, chats: Sequence[str]) -> int:
        """How many open asks there the person may answer, and has not voted on."""

    async def open_in(self, person: Person, chats: Sequence[str], after: str, agent: str) -> Queue:
        """A page of those, or of one agent's, soonest deadline first. Past the end, it is the first page."""

    async def settled_in(
        self, person: Person, chats: Sequence[str], wanted: HistoryFilter, before: str
    ) -> History:
        """The settled asks that the person could have answered there, last decided first."""

    async def record(self, item: InboxItem) -> Record:
        """The record of an ask that a person may see."""

    async def find(
        self, bot: BotT, person: Person, ask_id: str, is_member: IsMember = ...
    ) -> InboxItem | None:
        """One ask, if the person may see it. Without `is_member`, they are taken to be in no shared chat."""

    def watching(self) -> AbstractContextManager[asyncio.Event]:
        """An event that is set whenever any ask changes."""


class Desk(Protocol[BotT, ActT]):
    """What a bot is given when it starts. Each method takes the bot that calls it."""

    settings: Settings
    clock: Clock

    @property
    def inbox(self) -> Inbox[BotT]:
        """The lists of open and settled asks."""

    async def receive(self, bot: BotT, act: ActT) -> Reaction:
        """Take a tap or a reply, and return once it is on disk.

        If this raises Unavailable, do not acknowledge the update to the platform.
        """

    async def owns(self, bot: BotT, act: ActT) -> bool:
        """Whether an act is meant for an ask, and not for an attached bot's host. It changes nothing."""

    async def submit(
        self,
        bot: BotT,
        person: Person,
        ask_id: str,
        answers: Mapping[str, JsonValue],
        *,
        confirm: bool = False,
    ) -> Reaction:
        """Store all the answers, or none and return a notice. Raises NotFound and BadInput."""

    async def attachment(self, bot: BotT, person: Person, ask_id: str, position: int) -> File | None:
        """The file at this position of `Request.attachments`, if the person may see the ask."""

    def tell(self, bot: BotT, person: Person, about: Message, reaction: Reaction) -> None:
        """Send a reaction as a message, where the platform's acknowledgement cannot carry it."""

    async def card_in(self, bot: BotT, chat: str, ask_id: str) -> Message | None:
        """An ask's card in a chat, for platforms whose taps do not say which message they came from."""

    async def moved(self, bot: BotT, chat: str, new_chat: str) -> None:
        """Report that a chat has a new id, so that its open cards are shown again there."""

    async def abandon(self, ask_id: str, error: str) -> None:
        """Cancel an ask that nobody is left to answer, as when its terminal has gone."""

    async def identify(self, secret: str) -> str | None:
        """The name of the person whose sign-in secret this is."""

    async def can_sign_in(self, name: str) -> bool:
        """Whether a person of this name has a sign-in secret."""
