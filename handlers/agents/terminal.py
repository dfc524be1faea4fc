"""The race between the terminal and the chat: which of them decided a call, and what it decided.

An agent does not tell a waiting hook that the terminal has won. So the hook leaves a mark, and whichever
process learns that the call has ended writes the ending into it.
"""

import select
import sys
import time
from contextlib import suppress
from typing import Self

from yourcall.handlers.agents.adapter import Adapter
from yourcall.handlers.agents.events import (
    Activity,
    CallEnded,
    Ending,
    Prompt,
    Session,
    TurnFinished,
    Waiting,
)
from yourcall.handlers.agents.marks import Mark
from yourcall.handlers.agents.presence import idle_seconds, is_away, set_away

POLL_S = 0.1

_MAX_IDLE_S = 300.0
"""A request that the terminal has not shown yet goes to chat if no terminal was used for this long."""

_OPPOSITES = {Ending.ALLOWED, Ending.REFUSED}


class Terminal:
    """Watches the agent's side while one event waits for the person. Use it with `with`.

    Somebody at the keyboard has `delay_s` to answer before the chat is asked. With 0, it is asked at once.
    """

    def __init__(self, adapter: Adapter, event: Waiting, delay_s: float = 0) -> None:
        self._adapter = adapter
        self._event = event
        self._delay_s = delay_s
        self._started = time.time()
        self._call = None if isinstance(event, TurnFinished) else event.call
        self._prompt = None if isinstance(event, TurnFinished) else event.prompt
        self._awaited = _mark("awaited", event.session, self._call)

    def __enter__(self) -> Self:
        if isinstance(self._event, TurnFinished):
            record(Activity(self._event.session, waits_over=True))
        if self._prompt is not Prompt.NEVER:
            # What the chat refused earlier is being asked again, so it may now run without contradiction.
            _mark("decided", self._event.session, self._call, Ending.REFUSED).clear()
            self._awaited.leave()
        return self

    def __exit__(self, *_: object) -> None:
        self._awaited.release()

    def let_answer_first(self) -> bool:
        """Let the terminal have the event first. Returns whether the chat is needed after that."""
        if isinstance(self._event, TurnFinished):
            return is_away()
        if not self._delay_s or self._prompt is Prompt.NEVER:
            return True
        if self._prompt is Prompt.AFTERWARDS:
            return is_away() or (idle_seconds() or 0) > _MAX_IDLE_S
        while not self.ending():
            if time.time() >= self._started + self._delay_s or is_away():
                return True
            time.sleep(POLL_S)
        return False

    def ending(self) -> Ending | None:
        """Return how the wait has ended outside the chat, or None while the agent still waits."""
        self._awaited.renew()
        for ended in self._adapter.poll():
            if ended.call == self._call:
                _settle(self._event.session, ended)
        if told := self._awaited.note():
            return Ending(told)
        if self._holds_up_the_person():
            return Ending.RETURNED
        return None if _stdout_has_reader() else Ending.OVER

    def decided_in_chat(self, ending: Ending) -> None:
        """Record the chat's decision, so that the call's end is not taken for an answer at the terminal."""
        self._awaited.release()
        if self._prompt is Prompt.MEANWHILE:
            _mark("decided", self._event.session, self._call, ending).leave()

    def _holds_up_the_person(self) -> bool:
        """Whether they are back at the keyboard, where the agent shows nothing until this hook ends."""
        if isinstance(self._event, TurnFinished):
            return not is_away()
        if self._prompt is Prompt.AFTERWARDS and self._delay_s and (idle := idle_seconds()) is not None:
            return idle < time.time() - self._started
        return False


def record(activity: Activity) -> list[Ending]:
    """Pass an activity on to the hooks that wait. Returns each ending that contradicts a card."""
    session = activity.session
    if activity.typed:
        set_away(False)
    contradicting = [ended.ending for ended in activity.ended if not _settle(session, ended)]
    if activity.waits_over:
        while _mark("awaited", session).tell(Ending.RETURNED if activity.typed else Ending.OVER):
            pass
        _mark("decided", session).clear()
        _mark("settled", session).clear()
    return contradicting


def _settle(session: Session, ended: CallEnded) -> bool:
    """Credit a call's end to the chat, or else to the terminal. Returns False if it contradicts the chat."""
    awaited, decided = _mark("awaited", session, ended.call), _mark("decided", session, ended.call)
    if not (awaited.count() or decided.count()):
        return True
    if ended.id and not _mark("settled", session, ended.id).leave_first():
        return True
    for in_chat in (ended.ending, *Ending):
        if _mark("decided", session, ended.call, in_chat).take() is not None:
            return {in_chat, ended.ending} != _OPPOSITES
    if awaited.tell(ended.ending) and ended.ending is not Ending.OVER:
        with suppress(OSError):
            set_away(False)
    return True


def _mark(kind: str, session: Session, *about: object) -> Mark:
    return Mark(kind, (session.id, session.thread), *about)


def _stdout_has_reader() -> bool:
    """Whether anybody holds the other end of stdout. An agent that is killed sends no signal."""
    if sys.platform == "win32":
        return True
    watcher = select.poll()
    watcher.register(1, select.POLLERR | select.POLLHUP)
    return not watcher.poll(0)
