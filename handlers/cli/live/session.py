"""Posts the test's cards, waits for each no longer than a person needs, and takes them all back."""

import asyncio
import time
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from typing import Unpack

from yourcall.errors import YourcallError
from yourcall.handler import QuestionHandler
from yourcall.model.result import Entry, Result, Status
from yourcall.options import AskOptions
from yourcall.util.translations import translate

AGENT = "yourcall doctor"
POLL_S = 0.2

_LABELS = {
    "card": ("answer", "approve_edited", "decline", "done", "edit", "more_time", "reject"),
    "standing": ("always", "revoke"),
}
_OWN_WORDS = ("red", "green", "blue", "good", "bad", "words")
_AWAY_AFTER_MISSES = 2
_AWAY_WAIT_S = 3.0
_DEADLINE_MARGIN_S = 5.0  # lets an ask's own deadline fire, which gives the cause of a failed delivery
_CLEAN_UP_S = 10.0


class Failed(Exception):
    """A check went wrong. The text goes into the report, so it quotes nothing that the person typed."""


class NotTested(Exception):
    """A check could not be judged."""


class Session:
    """One run's asks. `posted_s` and `answered_s` time the present check."""

    def __init__(self, human: QuestionHandler, to: str | None, wait_s: float) -> None:
        """`wait_s` is how long a person gets for a card that takes one tap."""
        self.human = human
        self.wait_s = wait_s
        self.destinations: list[str] = []
        self.people: set[str] = set()  # who have answered
        self.posted_s: float | None = None
        self.answered_s: float | None = None
        self.rule_id: str | None = None  # the ask on which Always allow was tapped
        self._to = to
        self._submitted: list[asyncio.Future[Result]] = []
        self._withdrawn = 0
        self._misses = 0  # cards in a row that nobody answered
        self._delivered: list[bool] = []  # for each message that was due

    @property
    def limit_s(self) -> float:
        """More than any check takes, unless the server or the database hangs."""
        return 4 * self.wait_s + 30

    @property
    def is_unreachable(self) -> bool:
        """Whether the first message, or the last two, did not reach the chat."""
        return not any(self._delivered[-2:])

    def begin_check(self) -> None:
        """Start the timings afresh."""
        self.posted_s = self.answered_s = None

    def text(self, entry: str, **blanks: object) -> str:
        """Return an entry of live.toml, with the labels of the buttons that it names."""
        locale = self.human.settings.locale
        labels = {name: translate(f"{topic}.{name}", locale) for topic in _LABELS for name in _LABELS[topic]}
        words = {name: translate(f"live.{name}", locale) for name in _OWN_WORDS}
        return translate(f"live.{entry}", locale, **labels, **words, **blanks)

    async def notify(self, text: str) -> str:
        """Store a notice, and return its id."""
        return await self._track(self.human.notify(text, to=self._to, agent=AGENT))

    async def submit(self, question: Mapping[str, object], **options: Unpack[AskOptions]) -> str:
        """Store an ask, and return its id. Its deadline closes the card even if this process is killed."""
        usual: AskOptions = {"to": self._to, "agent": AGENT, "timeout": self.wait_s, "remind_every": None}
        return await self._track(self.human.submit([question], **(usual | options)))

    async def ask(self, question: Mapping[str, object], **options: Unpack[AskOptions]) -> Result:
        """Post a card, and return its answer. Raises Failed or NotTested."""
        ask_id = await self.submit(question, **options)
        timeout = options.get("timeout") or self.wait_s
        await self.delivery(ask_id, timeout)
        return await self.answer(ask_id, timeout)

    async def delivery(self, ask_id: str, timeout: float) -> Entry:
        """Wait until an ask is in the chat, and return that event. Raises Failed."""
        self._delivered.append(False)
        self.destinations = (await self.human.record(ask_id)).request["to"]
        give_up_at = time.monotonic() + timeout + _DEADLINE_MARGIN_S
        while time.monotonic() < give_up_at:
            result = await self.human.wait(ask_id, POLL_S)
            created, *later = await self.human.events(ask_id)
            if delivered := next((entry for entry in later if entry.type == "delivered"), None):
                self._delivered[-1] = True
                self.posted_s = (delivered.at - created.at).total_seconds()
                return delivered
            if result.status is not Status.PENDING:
                raise Failed(result.error or f"it ended as {result.status}, with no card")
        raise Failed("it was not sent in time")

    async def answer(self, ask_id: str, timeout: float) -> Result:
        """Wait for a posted card's answer. Raises Failed or NotTested."""
        began = time.monotonic()
        # Once the person seems to be away, the other cards are only shown, so that the run ends soon.
        is_away = self._misses >= _AWAY_AFTER_MISSES
        result = await self.human.wait(ask_id, min(timeout, _AWAY_WAIT_S) if is_away else timeout)
        await self.check_destinations(ask_id)
        if result.status in (Status.PENDING, Status.EXPIRED) and not result.error:
            self._misses += 1
            if "refused" in await self.trail(ask_id):
                raise Failed("a tap came from somebody who may not answer: check YOURCALL_ALLOW")
            raise NotTested("no answer came")
        if result.status not in (Status.ANSWERED, Status.DECLINED):
            raise Failed(result.error or f"it ended as {result.status}")
        self._misses, self.answered_s = 0, time.monotonic() - began
        self.people.update(entry.by for entry in await self.human.events(ask_id) if entry.by)
        if result.status is Status.DECLINED or "reject" in result.values.values():
            raise Failed("the person says that it looks wrong")
        return result

    async def check_destinations(self, ask_id: str) -> None:
        """Raise Failed if any destination has refused an ask, though another may have taken it."""
        for entry in await self.human.events(ask_id):
            if entry.type == "delivery_failed":
                raise Failed(f"{entry.data['to']}: {entry.data['error']}")

    async def trail(self, ask_id: str) -> list[str]:
        """Return the types of an ask's events."""
        return [entry.type for entry in await self.human.events(ask_id)]

    async def withdraw(self) -> None:
        """Close the cards that are still open."""
        while self._withdrawn < len(self._submitted):
            if ask_id := await self._id_of(self._submitted[self._withdrawn]):
                await self.human.cancel(ask_id, self.text("over"))
            self._withdrawn += 1

    async def clean_up(self) -> None:
        """Close every card, and then end any standing approval, which no tap can add to by then."""
        try:
            async with asyncio.timeout(_CLEAN_UP_S):
                await self.withdraw()
                ours = {await self._id_of(submitting) for submitting in self._submitted}
                for rule in await self.human.rules():
                    if rule.id in ours:
                        await self.human.revoke(rule.id)
        except TimeoutError:
            raise YourcallError("the test's cards could not be closed; they expire by themselves") from None

    async def _track(self, submitting: Awaitable[Result]) -> str:
        # Shielded: after Ctrl-C, the id is needed in order to withdraw the ask.
        self._submitted.append(stored := asyncio.ensure_future(submitting))
        return (await asyncio.shield(stored)).id

    @staticmethod
    async def _id_of(submitting: "asyncio.Future[Result]") -> str | None:
        with suppress(YourcallError):  # the check has reported it
            return (await asyncio.shield(submitting)).id
        return None
