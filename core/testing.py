"""For testing code that asks: a person who follows a script, and a clock that you move."""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from pydantic_core import to_jsonable_python

from yourcall.bot import Bot, Chat, Message, Person, Tap
from yourcall.buttons import Button, Verb
from yourcall.card import Card, Note
from yourcall.clock import Alarm, Clock, Ring
from yourcall.errors import BadInput
from yourcall.handler import QuestionHandler
from yourcall.ids import new_id
from yourcall.questions import Question
from yourcall.result import Status
from yourcall.settings import Settings
from yourcall.tasks import Tasks

__all__ = ["DECLINE", "SILENCE", "ManualClock", "ScriptedBot", "scripted"]


class _Cue(Enum):
    DECLINE = auto()
    SILENCE = auto()


DECLINE = _Cue.DECLINE
"""In a script: decline the ask."""

SILENCE = _Cue.SILENCE
"""In a script: leave the question unanswered, so that the ask waits for its timeout."""


class ManualClock(Clock):
    """Stands still until it is moved."""

    def __init__(self, now: float = 1_800_000_000) -> None:
        self._now = now
        self._alarms: list[_ManualAlarm] = []
        super().__init__()

    def now(self) -> float:
        return self._now

    def pulse(self) -> None:
        pass

    def alarm(self, ring: Ring) -> Alarm:
        self._alarms.append(_ManualAlarm(self, ring))
        return self._alarms[-1]

    async def advance(self, seconds: float) -> None:
        """Let time pass. On return, every reminder and timeout on the way has been stored."""
        end = self._now + seconds
        while due := [alarm for alarm in self._alarms if alarm.at is not None and alarm.at <= end]:
            alarm = min(due, key=lambda alarm: alarm.at or 0)
            self._now = max(self._now, alarm.at or 0)
            await alarm.fire()
        self._now = end

    async def sleep(self, seconds: float) -> None:
        """Let time pass as it does for a laptop with its lid shut."""
        self._now += seconds
        self.note_outage()
        await self.advance(0)


@dataclass
class _ManualAlarm:
    clock: ManualClock
    ring: Ring
    at: float | None = None

    def set(self, at: float) -> None:
        self.at = at

    def close(self) -> None:
        self.at = None

    async def fire(self) -> None:
        self.at = None
        await self.ring()


class ScriptedBot(Bot):
    """Answers each question in turn with the next item of its script, or by id if given a mapping.

    An item is what the result is to hold: an option's value, a list of them, any text or typed value, None
    to skip, "approve", "reject", or `{"decision": "edit", "args": {...}}`; or else DECLINE or SILENCE.
    A script that runs out or does not fit fails the test when the handler closes.
    """

    scheme = "scripted"
    local = True

    def __init__(self, *script: object, by_id: Mapping[str, object] | None = None) -> None:
        super().__init__(f"scripted:{new_id()}")
        self.asked: list[Question] = []
        self.cards: list[Card] = []
        self._script = deque(script)
        self._by_id = by_id or {}
        self._person = Person("scripted:person", "Scripted person")
        self._answered: set[tuple[str, int]] = set()
        self._mistakes: list[str] = []
        self._tasks = Tasks()

    def chat(self, address: str) -> Chat:
        return Chat("scripted", direct=True, owner=self._person.id)

    async def post(self, chat: Chat, card: Card, after: Message | None) -> Message:
        message = Message(chat.id, card.ask_id)
        await self.update(message, card)
        return message

    async def update(self, message: Message, card: Card) -> None:
        self.cards.append(card)
        if (
            card.status is Status.PENDING
            and (card.ask_id, step := card.controls[0].button.step) not in self._answered
        ):
            self._answered.add((card.ask_id, step))
            self._tasks.spawn(self._answer(message, Button(card.ask_id, step, Verb.DECLINE)))

    async def notify(self, chat: Chat, note: Note, about: Message | None) -> None:
        pass

    async def stop(self) -> None:
        await self._tasks.cancel()
        if self._mistakes:
            raise AssertionError("; ".join(self._mistakes))

    async def _answer(self, message: Message, decline: Button) -> None:
        waiting = await self.desk.inbox.find(self, self._person, decline.ask_id)
        question = waiting.ask.question if waiting else None
        if question is None:
            await self.desk.submit(self, self._person, decline.ask_id, {}, confirm=True)
            return
        self.asked.append(question)
        item: Any = DECLINE
        try:
            item = self._by_id[question.id] if question.id in self._by_id else self._script.popleft()
            if not isinstance(item, _Cue):
                await self.desk.submit(
                    self, self._person, decline.ask_id, {question.id: to_jsonable_python(item)}
                )
        except (IndexError, BadInput) as error:
            problem = error if isinstance(error, BadInput) else "the script has run out"
            self._mistakes.append(f"no scripted answer fits {question.question!r}: {problem}")
            item = DECLINE
        if item is DECLINE:
            await self.desk.receive(self, Tap(self._person, message, decline.pack()))


def scripted(
    *script: object, by_id: Mapping[str, object] | None = None, clock: Clock | None = None
) -> QuestionHandler:
    """A handler with a ScriptedBot, which stores nothing and reads none of the user's settings."""
    bot = ScriptedBot(*script, by_id=by_id)
    return QuestionHandler(bots=[bot], database=":memory:", settings=Settings(), clock=clock)
