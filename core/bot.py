"""The base class of every bot, the values that it exchanges with the core, and the errors that it raises."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, TypeVar

from yourcall.card import Card, File, Note, Stack
from yourcall.desk import Desk, Reaction
from yourcall.errors import YourcallError
from yourcall.model.buttons import Button
from yourcall.model.chat import Message, Person
from yourcall.settings import Settings
from yourcall.util.exclusive_use import ExclusiveUse
from yourcall.util.hearing import Hearing
from yourcall.util.tasks import backoff
from yourcall.util.text import width

if TYPE_CHECKING:
    from aiohttp.web import RouteDef

__all__ = [
    "BadFormat",
    "Bot",
    "BotError",
    "BotInUse",
    "Call",
    "Chat",
    "CredentialsRejected",
    "Gone",
    "Message",
    "Moved",
    "NoFiles",
    "Permanent",
    "Person",
    "Rate",
    "Reaction",
    "Reply",
    "Tap",
    "TooLong",
    "Transient",
    "retrying",
]

T = TypeVar("T")

_MAX_ATTEMPTS = 5


@dataclass(frozen=True, slots=True)
class Chat:
    """The chat that a destination names, with any thread in it."""

    id: str
    thread: str | None = None  # a Slack thread, a Telegram topic
    direct: bool = False  # seen only by those it is meant for, so an approval needs no allow-list
    owner: str | None = None  # the person whose direct chat it is, where the address tells


@dataclass(frozen=True, slots=True)
class Tap:
    """A person's press of a button."""

    person: Person
    message: Message  # the one that has the button
    data: str  # a packed Button, which the core checks, since a client can send anything


@dataclass(frozen=True, slots=True)
class Reply:
    """Text that a person typed: in a form that `prompt` opened, in reply `to` a message, or by itself."""

    person: Person
    message: Message  # the person's own; for a form, the card that it was opened from
    text: str  # as typed, without the platform's markup; empty for a sticker or the like
    direct: bool = False  # in the person's direct chat with the bot
    to: str | None = None  # the id of the message replied to, or of the thread's root
    prompt: Button | None = None
    _: KW_ONLY
    addressed: bool = False  # surely meant for the bot, even if `to` is no message that the desk knows
    has_media: bool = False  # it came with a file, a picture or anything else that is not in `text`
    forwarded: bool = False
    edited: bool = False  # a new version of a message that was sent before
    verbatim: bool = False  # the bot has read any command itself, and this is an answer
    sent_at: float = 0  # in seconds, by the platform's clock; needed with `Bot.splits_at`


class Call(Enum):
    """The kinds of call that a platform may limit separately."""

    POST = auto()
    UPDATE = auto()
    UPLOAD = auto()  # of one file


class Rate(NamedTuple):
    """A platform's rate limit. Calls that name the same `bucket` share it."""

    bucket: str
    per_second: float
    burst: int = 1


class BotError(YourcallError):
    """A call to the platform failed. The text reaches agents and logs, so it must never hold a token."""


class Transient(BotError):
    """A failure that may pass: an outage, a timeout, or a rate limit that lasts `retry_after` seconds."""

    def __init__(self, message: str, retry_after: float | None = None, *, fix: str | None = None) -> None:
        super().__init__(message, fix=fix)
        self.retry_after = retry_after


class Permanent(BotError):
    """A failure that will recur until somebody fixes its cause."""


class CredentialsRejected(Permanent):
    """The platform rejects this process's token. Another process on the database may have the right one."""


class BotInUse(Permanent):
    """Another installation uses the bot. Each retry disturbs it, so an idle process first waits `pause_s`."""

    def __init__(self, what: str, pause_s: float) -> None:
        super().__init__(
            f"another program is using this {what} and would take its answers",
            fix="give both the same YOURCALL_DATABASE, point this one at the other with YOURCALL_URL, "
            f"or make a second {what}",
        )
        self.pause_s = pause_s


class Gone(Permanent):
    """The message has been deleted, or can no longer be edited."""


class TooLong(Permanent):
    """The platform found the card too long, though it was within the bot's `capacity`."""


class BadFormat(Permanent):
    """The platform refused a card's formatting. The core then sends the card without any."""


class NoFiles(Permanent):
    """The bot cannot send files. The core then sends text in pages, and names the other files."""


class Moved(BotError):
    """The chat has a new id, and its messages have not come along."""

    def __init__(self, chat: str) -> None:
        super().__init__(f"the chat has moved to {chat}")
        self.chat = chat


async def retrying(call: Callable[[], Awaitable[T]]) -> T:
    """Make a call up to five times, waiting after each Transient error for as long as the platform asks."""
    for attempt in range(1, _MAX_ATTEMPTS):
        try:
            return await call()
        except Transient as error:
            await asyncio.sleep(error.retry_after or backoff(attempt, max_s=30))
    return await call()


class Bot(ABC):
    """Shows cards on one platform, and hands all that people do there to `Desk.receive`.

    A subclass sets `scheme` and implements `chat`, `post`, `update` and `notify`. Pacing, retries and
    persistence are the core's work: each method makes one attempt, and raises a BotError if that fails.
    """

    scheme: ClassVar[str]
    """The prefix of its destinations and people, such as `telegram` in `telegram:42`."""

    capacity: ClassVar[int | None] = None
    """How much text fits in one message, by `measure`. Longer text is sent ahead of its card, in pages."""

    splits_at: ClassVar[int | None] = None
    """The length at which people's apps cut a long text into several messages."""

    split_pause_s: float = 2
    """How long to wait for the next of those messages."""

    threaded: ClassVar[bool] = False
    """Whether a reply names only its thread's root, as on Slack, and not the message that it answers."""

    modal: ClassVar[bool] = False
    """Whether its prompts are modals, and not messages to reply to."""

    editable: bool = False
    """Whether `update` edits any of its messages in place, and raises Gone for one that has been deleted."""

    sends_files: ClassVar[bool] = False
    """Whether it implements `send_files`. Long text then goes as a file, before the buttons do."""

    max_stack: ClassVar[int] = 1
    """How many asks may share a message. Above 1, it implements `post_stack` and `update_stack`."""

    local: ClassVar[bool] = False
    """Whether its cards vanish with the process. Its asks have no timeout unless they state one."""

    hosted: ClassVar[bool] = False
    """Whether yourcall itself signs its people in, so that its chats have no membership to look up."""

    desk: Desk["Bot", Tap | Reply]

    def __init__(self, identity: str) -> None:
        self.identity = identity
        """The scheme and the account, and no secret. Of all processes with one identity, one listens."""
        self.hearing = Hearing()
        """Set by `listen` once waiting updates are read, and clear while the connection is in doubt."""
        self.exclusive_use = ExclusiveUse()
        """For a bot that can tell when another installation is connected: which of the two is to stay."""

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        """Build the bot, or return None if it is not configured. Raises BadInput for a wrong setting."""
        return None

    @abstractmethod
    def chat(self, address: str) -> Chat:
        """Parse the part of a destination that follows the scheme. Raises BadInput."""

    def person(self, address: str) -> str:
        """Normalize the part of a person's id that follows the scheme. Raises BadInput."""
        return address

    def group(self, address: str) -> str | None:
        """Normalize the part of a group's id that follows the scheme, or return None if it is no group's."""
        return None

    async def members(self, group: str) -> Collection[str]:
        """Return the addresses of the people who are in a group now. It must not answer from a cache."""
        raise Permanent("this bot has no groups")

    async def name_of(self, person: str) -> str | None:
        """Return the name of the person with this address, or None if it cannot be learnt quickly."""
        return person if self.hosted or self.local else None

    async def start(self, desk: Desk["Bot", Tap | Reply]) -> None:
        """Get ready to send and to take webhooks, without waiting for the network."""
        self.desk = desk

    async def listen(self) -> None:
        """Receive updates until cancelled. If it raises, it is called again after a pause.

        While its last error is Permanent, new asks end as undelivered, since no tap could arrive.
        """
        self.hearing.set()
        await asyncio.Future()

    async def confirm_hearing(self) -> bool:
        """Find out whether a tap would have arrived by now, as a dead connection can look alive.

        It is asked at a deadline, and no default applies unless it says so within three seconds.
        """
        return True

    async def stop(self) -> None:  # noqa: B027
        """Release what `start` took."""

    @abstractmethod
    async def post(self, chat: Chat, card: Card, after: Message | None) -> Message:
        """Send a new card. `after` is the card that it follows up, to which it may be sent as a reply."""

    @abstractmethod
    async def update(self, message: Message, card: Card) -> Message | None:
        """Make a message show the card. Where messages cannot be edited, return the one sent instead."""

    @abstractmethod
    async def notify(self, chat: Chat, note: Note, about: Message | None) -> Message | None:
        """Send a note, as a reply to `about` if given. Return it if people can reply to it or tap it."""

    async def send_files(self, chat: Chat, files: Sequence[File], card: Message) -> Sequence[Message]:
        """Send files as replies to their card, or in its thread, without notifying anybody.

        It is called only if `sends_files` is set. Returns those of the messages that people can reply to.
        """
        raise NoFiles("this bot cannot send files")

    async def post_stack(self, chat: Chat, stack: Stack) -> Message:
        """Send several asks in one message. It is called only if `max_stack` is above 1."""
        raise NotImplementedError

    async def update_stack(self, message: Message, stack: Stack) -> None:
        """Make a message from `post_stack` show the stack. Raises Gone if it has been deleted."""
        raise NotImplementedError

    @property
    def needs_server(self) -> bool:
        """Whether answers reach it only through its `routes`."""
        return self.hosted

    def rates(self, chat: str, call: Call) -> Sequence[Rate]:
        """Return the limits that a call counts against. A chat's calls with one first limit share a queue."""
        return ()

    def measure(self, text: str) -> int:
        """Return the length of a text as the platform counts it against `capacity`."""
        return width(text)

    def routes(self) -> Sequence["RouteDef"]:
        """Return the HTTP routes, such as a webhook, that `yourcall serve` adds for this bot."""
        return ()

    def tell(self, person: Person, about: Message, reaction: Reaction) -> None:
        """Send a person a reaction to their message, through the core's queue for that chat."""
        self.desk.tell(self, person, about, reaction)

    async def _close_loaded(self, *names: str) -> None:
        """Close those of these cached properties that were ever used, without loading the others."""
        for name in names:
            if part := vars(self).pop(name, None):
                await part.aclose()
