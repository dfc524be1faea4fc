"""What every simulated platform offers to tests: its chats as people see them, and faults on demand."""

import asyncio
from abc import ABC, abstractmethod
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from enum import Enum, auto

from tests.loopback import LoopbackServer

PATIENCE = 20  # seconds before a test gives up on something that should happen at once


class Fault(Enum):
    RATE_LIMIT = auto()  # 429 with a Retry-After of one second
    SERVER_ERROR = auto()  # the platform's own 5xx
    HTML_ERROR = auto()  # a proxy's 502 page
    LOST_RESPONSE = auto()  # the call takes effect, then the connection drops
    HANG = auto()  # no effect and no answer


@dataclass(frozen=True)
class Upload:
    """A file that a bot has sent, as a reader would download it."""

    name: str
    content: bytes


@dataclass
class Posted:
    """A bot's message as a reader sees it now."""

    chat: str
    id: str
    text: str  # with the platform's markup resolved
    buttons: dict[str, str] = field(default_factory=dict)  # label -> what a tap sends
    reply_to: str | None = None
    thread: str | None = None
    edits: int = 0
    raw: dict = field(default_factory=dict)  # the arguments of the last post or edit
    files: list[Upload] = field(default_factory=list)
    silent: bool = False  # it notified nobody: sent without sound, or kept to a thread
    pinged: list[str] = field(default_factory=list)  # whom its post mentioned, as in an allow-list


class Person(ABC):
    """Someone with the app open. Each action returns once the bot has acknowledged it."""

    id: str  # as in an allow-list: "slack:U1"
    direct: str  # the destination of their direct chat with the bot
    told: list[str]  # what the bot has said to them outside a card: toasts, ephemerals, modal errors

    @abstractmethod
    async def tap(self, message: Posted, label: str):
        """Tap a button. Pass a `copy.copy` of the message to tap it as it was."""

    @abstractmethod
    async def fill(self, text: str):
        """Answer the modal or prompt that this person was last given, waiting for it to appear."""

    @abstractmethod
    async def reply(self, message: Posted, text: str):
        """Reply to a message, or in its thread."""

    @abstractmethod
    async def say(self, text: str, to: str | None = None):
        """Write in a chat (by default the direct one) without replying to anything."""


class Simulator(LoopbackServer):
    """A platform on loopback. Use it with `async with`."""

    shared: str  # the destination of a chat that the bot and every person are in

    def __init__(self, *, rate_limits=False):
        self.rate_limits = rate_limits  # whether to answer 429 as the real service does
        self.messages: list[Posted] = []
        self.calls = Counter()  # by API method
        self.violations: list[str] = []  # calls that a correct bot never makes
        self.on_message = None  # called with each Posted that is new or edited
        self.chaos = None  # called with each API method's name; returns a Fault or None
        self._faults = defaultdict(deque)
        self._watchers = set()

    @abstractmethod
    def settings(self, webhook: str | None = None) -> dict[str, str]:
        """The YOURCALL_ variables for this platform; `webhook` is the base URL of `yourcall serve`."""

    @abstractmethod
    def person(self, name: str) -> Person:
        """The same person for the same name."""

    @property
    def files(self) -> list[Upload]:
        """Every file that the bot has sent, oldest first."""
        return [file for message in self.messages for file in message.files]

    @property
    def notifications(self) -> list[Posted]:
        """The messages that made a phone ring. An edit never does."""
        return [message for message in self.messages if not message.silent]

    def fail(self, method: str, *faults: Fault):
        """Make the next calls of an API method go wrong, one fault each."""
        self._faults[method].extend(faults)

    def fault_for(self, method: str) -> Fault | None:
        """Count a call and say how it is to go wrong, if at all."""
        self.calls[method] += 1
        if self._faults[method]:
            return self._faults[method].popleft()
        return self.chaos(method) if self.chaos else None

    def changed(self, message: Posted | None = None):
        """Call after anything that a test may be waiting for."""
        if message and self.on_message:
            self.on_message(message)
        for watcher in self._watchers:
            watcher.set()

    async def until(self, condition, patience=PATIENCE):
        """Wait for `condition()` to be true, and return it."""
        watcher = asyncio.Event()
        self._watchers.add(watcher)
        try:
            async with asyncio.timeout(patience):
                while not (found := condition()):
                    watcher.clear()
                    await watcher.wait()
                return found
        except TimeoutError:
            shown = [(message.text[:300], list(message.buttons)) for message in self.messages[-5:]]
            raise AssertionError(f"Gave up waiting. Last messages: {shown}; {self.violations=}") from None
        finally:
            self._watchers.discard(watcher)

    async def card(self, text: str = "", *, button: str | None = None) -> Posted:
        """Wait for a message that contains `text` and has buttons, `button` among them."""
        return await self._newest(
            lambda message: (
                text in message.text and (button in message.buttons if button else message.buttons)
            )
        )

    async def closed(self, text: str = "") -> Posted:
        """Wait for a message that contains `text` and has no buttons."""
        return await self._newest(lambda message: text in message.text and not message.buttons)

    async def _newest(self, matches):
        return await self.until(lambda: next(filter(matches, reversed(self.messages)), None))
