"""For testing code that asks: a person who follows a script, and a clock that you move."""

import asyncio
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from pydantic_core import to_jsonable_python

from yourcall.bot import Bot, Chat, Tap
from yourcall.card import Card, Note
from yourcall.engine.engine import Engine
from yourcall.engine.extractor import Extractor
from yourcall.engine.local_service import LocalAskService
from yourcall.errors import BadInput
from yourcall.handler import QuestionHandler
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.chat import Message, Person
from yourcall.model.questions import Question
from yourcall.model.request import Request
from yourcall.model.result import Result, Status
from yourcall.model.state import Ask
from yourcall.settings import OwnTexts, Settings
from yourcall.util.clock import Alarm, AlarmCallback, Clock
from yourcall.util.ids import new_id
from yourcall.util.tasks import Tasks

__all__ = ["DECLINE", "SILENCE", "TIMEOUT", "ManualClock", "ScriptedBot", "scripted"]


class _Cue(Enum):
    DECLINE = auto()
    SILENCE = auto()
    TIMEOUT = auto()


DECLINE = _Cue.DECLINE
"""In a script: decline the ask."""

SILENCE = _Cue.SILENCE
"""In a script: leave the question open."""

TIMEOUT = _Cue.TIMEOUT
"""In a script: move the ManualClock on to the ask's deadline."""


class ManualClock(Clock):
    """A clock for tests. It stands still until `advance` or `sleep` moves it."""

    def __init__(self, now: float = 1_800_000_000) -> None:
        self._now = now
        self._alarms: list[_ManualAlarm] = []
        super().__init__()

    def now(self) -> float:
        return self._now

    def correct(self, offset: float) -> None:
        pass

    def pulse(self) -> None:
        pass

    def alarm(self, callback: AlarmCallback) -> Alarm:
        self._alarms.append(_ManualAlarm(callback))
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
    callback: AlarmCallback
    at: float | None = None

    def set(self, at: float) -> None:
        self.at = at

    def close(self) -> None:
        self.at = None

    async def fire(self) -> None:
        self.at = None
        await self.callback()


class ScriptedBot(Bot):
    """Answers each question in turn with the next item of its script, or by id if given a mapping.

    An item is what the result is to hold: an option's value, a list of them, any text or typed value, None
    to skip, "approve", "reject", or `{"decision": "edit", "args": {...}}`; or a cue such as DECLINE.
    A script that runs out or does not fit fails the test when the handler closes.
    `asked` lists the questions that it was asked, and `notices` the texts that it was sent.
    """

    scheme = "scripted"
    local = True

    def __init__(self, *script: object, by_id: Mapping[str, object] | None = None) -> None:
        super().__init__(f"scripted:{new_id()}")
        self.asked: list[Question] = []
        self.cards: list[Card] = []
        self.notices: list[str] = []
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
        if card.status is Status.DELIVERED and (
            item := await self.desk.inbox.find(self, self._person, card.ask_id)
        ):
            self.notices.append(item.ask.request.questions[0].question)
        await self.update(message, card)
        return message

    async def update(self, message: Message, card: Card) -> None:
        self.cards.append(card)
        if (
            card.status is Status.PENDING
            and (card.ask_id, step := card.controls[0].button.step) not in self._answered
        ):
            self._answered.add((card.ask_id, step))
            self._tasks.spawn(self._answer(message, Button(card.ask_id, step, ButtonAction.DECLINE)))

    async def notify(self, chat: Chat, note: Note, about: Message | None) -> None:
        pass

    async def stop(self) -> None:
        await self._tasks.cancel()
        if self._mistakes:
            raise AssertionError("; ".join(self._mistakes))

    async def _answer(self, message: Message, decline: Button) -> None:
        try:
            await self._play(message, decline)
        except BadInput as error:
            asked = self.asked[-1].question
            self._mistakes.append(f"no scripted answer fits {asked!r}: {error}")
            await self.desk.abandon(decline.ask_id, self._mistakes[-1])

    async def _play(self, message: Message, decline: Button) -> None:
        ask = await self._once_shown(decline.ask_id)
        if (question := ask.question) is None:
            await self.desk.submit(self, self._person, ask.id, {}, confirm=True)
            return
        self.asked.append(question)
        if question.id not in self._by_id and not self._script:
            raise BadInput("the script has run out")
        item = self._by_id[question.id] if question.id in self._by_id else self._script.popleft()
        if item is DECLINE:
            await self.desk.receive(self, Tap(self._person, message, decline.pack()))
        elif item is TIMEOUT:
            clock, deadline = self.desk.clock, ask.state.deadline
            if deadline is None or ask.request.on_timeout == "remind" or not isinstance(clock, ManualClock):
                raise BadInput("TIMEOUT needs an ask that can time out, and a ManualClock")
            await clock.advance(deadline - clock.now())
        elif item is not SILENCE:
            await self.desk.submit(self, self._person, ask.id, {question.id: to_jsonable_python(item)})

    async def _once_shown(self, ask_id: str) -> Ask:
        """Until the card is on record, a timeout would find the ask undelivered."""
        while True:
            waiting = await self.desk.inbox.find(self, self._person, ask_id)
            if waiting and waiting.message:
                return waiting.ask
            await asyncio.sleep(0)


class _Redirected(LocalAskService):
    """Sends every ask to the handler's own bot."""

    async def submit(self, request: Request) -> Result:
        addressing = {"to": None, "allow": None, "quorum": 1, "requester": None, "callback_url": None}
        # These are set explicitly, because a local bot would otherwise drop their defaults.
        timing = {"timeout": request.timeout, "remind_every": request.remind_every, "lease": None}
        result = await super().submit(request.model_copy(update={**addressing, "escalate": [], **timing}))
        # A test may look for its notice as soon as it has sent it.
        return await self.wait(result.id) if request.notice else result


class ScriptedHandler(QuestionHandler):
    """Stores nothing, reads no settings, and sends every ask to `bot`, whomever it is addressed to."""

    def __init__(self, bot: ScriptedBot, clock: Clock, extractor: Extractor | None, texts: OwnTexts) -> None:
        super().__init__(
            bots=[bot], database=":memory:", settings=Settings(texts=texts), clock=clock, extractor=extractor
        )
        self.bot = bot

    def _make_service(self, engine: Engine) -> LocalAskService:
        return engine.service(kind=_Redirected)


def scripted(
    *script: object,
    by_id: Mapping[str, object] | None = None,
    clock: Clock | None = None,
    extractor: Extractor | None = None,
    texts: OwnTexts | None = None,
) -> ScriptedHandler:
    """Make a stand-in for QuestionHandler that answers from a script, as `ScriptedBot` describes."""
    return ScriptedHandler(ScriptedBot(*script, by_id=by_id), clock or ManualClock(), extractor, texts or {})
