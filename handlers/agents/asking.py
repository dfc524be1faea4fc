"""The chat's side of the hook: asks there, and tells the chat the truth if the terminal wins."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from yourcall.errors import KeyConflict, YourcallError
from yourcall.handler import QuestionHandler
from yourcall.handlers.agents.adapter import Adapter
from yourcall.handlers.agents.events import (
    Allowed,
    Answered,
    Denied,
    Ending,
    Json,
    Outcome,
    Permission,
    Session,
    TurnFinished,
    Waiting,
)
from yourcall.handlers.agents.options import Options
from yourcall.handlers.agents.presence import set_away
from yourcall.handlers.agents.requests import last_message, name_of, outcome_of, request_for
from yourcall.handlers.agents.rules import note_rule
from yourcall.handlers.agents.terminal import POLL_S, Terminal
from yourcall.handlers.agents.watchdog import Watchdog
from yourcall.handlers.command_handler import CommandHandler
from yourcall.handlers.destinations import destinations
from yourcall.handlers.stopping import run_until_stopped
from yourcall.model.request import Request
from yourcall.model.result import Result, Source, Status
from yourcall.settings import Settings
from yourcall.util.translations import translate

_CANCEL_TIMEOUT_S = 5.0
_NOTICE_TIMEOUT_S = 10.0
_SAME_CALL_WINDOW_S = 60.0


class Chat:
    """Speaks in chat for one session. Its methods raise whatever keeps them from doing so."""

    def __init__(self, adapter: Adapter, session: Session, options: Options) -> None:
        self.options = options
        self.settings = Settings.load(options.env_file)
        self.agent = name_of(session, adapter.title())

    def text(self, entry: str, **blanks: str) -> str:
        """Return an entry of hook.toml in the chat's language."""
        with self.settings.texts.in_use():
            return translate(f"hook.{entry}", self.settings.locale, **blanks)

    def notify(self, *texts: str) -> None:
        """Send messages that want no answer."""

        async def send() -> None:
            async with CommandHandler(settings=self.settings) as human:
                for text in texts:
                    to = destinations(self.settings)
                    sent = await human.notify(text, to=to, agent=self.agent, wait=_NOTICE_TIMEOUT_S)
                    if sent.error:
                        raise YourcallError(sent.error)

        run_until_stopped(send())

    def correct(self, endings: Sequence[Ending]) -> None:
        """Say that answers in chat came after these endings. Their cards have closed already."""
        self.notify(*(self.text("too_late", ending=self.text(ending)) for ending in endings))


class Race:
    """One event, asked in chat for as long as the terminal has not answered."""

    def __init__(self, chat: Chat, adapter: Adapter, event: Waiting, terminal: Terminal) -> None:
        self._chat = chat
        self._adapter = adapter
        self._event = event
        self._terminal = terminal
        self._outcome: Outcome | None = None
        self._by_person = False

    def run(self, watchdog: Watchdog) -> None:
        """Ask, and reply through the watchdog."""
        if isinstance(self._event, TurnFinished) and not self._event.resumable:
            self._chat.notify(last_message(self._event) or self._chat.text("finished"))
            return
        try:
            run_until_stopped(self._ask_in_time(watchdog))
            ending = self._terminal.ending()
        except KeyboardInterrupt:
            ending = self._terminal.ending() or Ending.OVER
        # The terminal can win until the agent has the reply, so the reply is the last thing that is done.
        if ending is None:
            watchdog.reply(self._reply())
            return
        watchdog.reply(self._adapter.undecided(None))
        if self._by_person and self._outcome and not _has_same_effect(self._outcome, ending):
            self._chat.correct([ending])

    def _reply(self) -> Json | None:
        if self._by_person:
            with suppress(OSError):  # the answer counts all the same
                set_away(True)
        if self._outcome is None:
            return self._adapter.undecided(None)
        match self._outcome:
            case Allowed(edited=False):  # an edited call ends as another call
                self._terminal.decided_in_chat(Ending.ALLOWED)
            case Denied():
                self._terminal.decided_in_chat(Ending.REFUSED)
            case Answered():
                self._terminal.decided_in_chat(Ending.ANSWERED)
        return self._adapter.write(self._outcome)

    async def _ask_in_time(self, watchdog: Watchdog) -> None:
        options = self._chat.options
        with self._chat.settings.texts.in_use():
            request = request_for(self._event, self._chat.agent, self._chat.settings, options)
        # The core postpones a timeout after an outage, but the agent's limit does not move.
        allowed_s = options.delay + request.timeout if request.timeout else options.limit
        until = time.monotonic() + watchdog.allow(allowed_s)
        async with CommandHandler(settings=self._chat.settings) as human:
            try:
                if not self._terminal.ending():
                    result = await self._ask_once(human, request, until) if request.key else None
                    result = result or await self._ask(human, request.model_copy(update={"key": None}), until)
                    self._take(request, result, out_of_time=time.monotonic() >= until)
                    watchdog.fallback = lambda _: self._reply()  # in case that closing down hangs or fails
            finally:
                watchdog.shorten_deadline()

    def _take(self, request: Request, result: Result, *, out_of_time: bool) -> None:
        """Keep what came of the ask. Raises YourcallError if it failed."""
        details, remember = result.details.values(), request.questions[0].remember
        remembered = any(detail.source is Source.REMEMBERED for detail in details)
        if isinstance(self._event, Permission) and remember and not remember.external and not remembered:
            note_rule(self._event, in_force=any(detail.always for detail in details))
        if result.status is Status.CANCELLED:
            if out_of_time and request.timeout:
                raise YourcallError("the chat gave no outcome before the hook's deadline")
            if out_of_time or self._terminal.ending():
                return
        self._outcome = outcome_of(self._event, request, result)
        self._by_person = result.status is not Status.EXPIRED and not remembered

    async def _ask_once(self, human: QuestionHandler, request: Request, until: float) -> Result | None:
        """Ask under the call's key. Returns None if an earlier call had it, as happens behind a gateway."""
        began = time.time()
        try:
            result = await self._ask(human, request, until)
        except KeyConflict:
            return None
        ended = (await human.events(result.id))[-1].at.timestamp()
        return result if began - ended < _SAME_CALL_WINDOW_S else None

    async def _ask(self, human: QuestionHandler, request: Request, until: float) -> Result:
        # Shielded: a hook that is stopped needs the id in order to close the card.
        submitting = asyncio.create_task(human.service.submit(request))
        try:
            result = await asyncio.shield(submitting)
            if result.status is not Status.PENDING:
                return result
            attending = asyncio.create_task(human.service.attend(result.id, request.lease))
            try:
                while not self._terminal.ending() and time.monotonic() < until:
                    if (await asyncio.wait([attending], timeout=POLL_S))[0]:
                        return attending.result()
            finally:
                attending.cancel()
            return await self._close(human, result.id, Ending.LEFT)
        except asyncio.CancelledError:
            with suppress(YourcallError, TimeoutError):
                async with asyncio.timeout(_CANCEL_TIMEOUT_S):
                    closed = await self._close(human, (await submitting).id, Ending.OVER)
                    self._take(request, closed, out_of_time=False)  # a tap may have come first
            raise

    async def _close(self, human: QuestionHandler, ask_id: str, otherwise: Ending) -> Result:
        return await human.cancel(ask_id, self._chat.text(self._terminal.ending() or otherwise))


def _has_same_effect(outcome: Outcome, ending: Ending) -> bool:
    if isinstance(outcome, Allowed):
        return ending is Ending.ALLOWED and not (outcome.edited or outcome.always)
    return isinstance(outcome, Denied) and ending is Ending.REFUSED and not outcome.reason
