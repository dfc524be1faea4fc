"""Lets one of the host's handlers wait for an ask, although the answer comes as a later update.

By default an application handles one update at a time. While that update's handler waits for an ask, a
stand-in takes the following updates from the application's queue and has them handled, still one at a time.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from telegram.ext import Application

from yourcall.errors import YourcallError
from yourcall.util.tasks import Tasks, interrupted_by

AnyApplication = Application[Any, Any, Any, Any, Any, Any]

_WATCH_S = 0.25


@dataclass(eq=False)
class _Turn:
    """The handling of one update. The tasks that its handlers start belong to it too."""

    task: asyncio.Task[Any] | None = None
    by_stand_in: bool = False
    while_running: bool = True  # else the host calls `process_update` without starting the application
    waits: int = 0
    yielded: asyncio.Event = field(default_factory=asyncio.Event)  # it is over, or has begun to wait


class HostQueue:
    """Keeps an application's updates moving while its handlers wait for asks."""

    def __init__(self, application: AnyApplication) -> None:
        self._application = application
        self._processor = application.update_processor
        self._turn: ContextVar[_Turn | None] = ContextVar("turn", default=None)
        self._latest: _Turn | None = None  # of those that the application began itself
        self._latest_by_stand_in: _Turn | None = None
        self._stand_in: asyncio.Task[None] | None = None
        self._slots: set[_Turn] = set()  # with concurrent updates, the turns that may hold a slot and wait
        self._tasks = Tasks()

    @property
    def has_backlog(self) -> bool:
        """Whether the application may have an update that no handler has seen yet."""
        return not self._application.update_queue.empty() or (self._is_full and not self._is_sequential)

    async def begin(self) -> None:
        """Note that an update is about to be handled. Call it from the first handler."""
        task, turn = asyncio.current_task(), self._turn.get()
        if turn and turn.by_stand_in and turn.task is task:
            return
        self._latest = _Turn(
            task, while_running=self._application.running or self._processor.current_concurrent_updates > 0
        )
        self._turn.set(self._latest)
        self._dismiss_stand_in()
        if self._latest_by_stand_in:
            await self._latest_by_stand_in.yielded.wait()

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        """Surrounds a wait for an ask. Raises if a handler's wait would hold up its own answer."""
        if not (turn := self._turn.get()):
            yield
            return
        if not self._is_sequential:
            self._keep_a_slot_free(turn)
        elif turn is self._latest and self._is_full and not self._stand_in:
            self._stand_in = asyncio.create_task(self._handle_queue())
        turn.waits += 1
        turn.yielded.set()
        try:
            stopping = interrupted_by(self._stopped, "the Telegram application has stopped")
            async with stopping if turn.while_running else nullcontext():
                yield
        finally:
            turn.waits -= 1
            if not turn.waits:
                self._slots.discard(turn)
                if turn is self._latest:
                    self._dismiss_stand_in()

    @property
    def _is_sequential(self) -> bool:
        return self._processor.max_concurrent_updates == 1

    @property
    def _is_full(self) -> bool:
        return self._processor.current_concurrent_updates >= self._processor.max_concurrent_updates

    def _keep_a_slot_free(self, turn: _Turn) -> None:
        holding = {one for one in (*self._slots, turn) if one.task and not one.task.done()}
        if len(holding) >= (slots := self._processor.max_concurrent_updates):
            raise YourcallError(
                f"all {slots} of the application's concurrent updates would be waiting, and no answer could "
                "be handled",
                fix="give this handler block=False, or raise concurrent_updates",
            )
        self._slots = holding

    def _dismiss_stand_in(self) -> None:
        if self._stand_in:
            self._stand_in.cancel()
            self._stand_in = None

    async def _handle_queue(self) -> None:
        queue = self._application.update_queue
        while True:
            if self._latest_by_stand_in:
                await self._latest_by_stand_in.yielded.wait()
            update = await queue.get()
            # A bare object is how the application tells itself to stop.
            if type(update) is object and not self._application.running:
                queue.put_nowait(update)
                queue.task_done()
                return
            self._latest_by_stand_in = _Turn(by_stand_in=True)
            self._tasks.spawn(self._handle(update, self._latest_by_stand_in))

    async def _handle(self, update: object, turn: _Turn) -> None:
        turn.task = asyncio.current_task()
        self._turn.set(turn)
        try:
            await self._application.process_update(update)
        finally:
            turn.yielded.set()
            self._application.update_queue.task_done()

    async def _stopped(self) -> None:
        """A stopping application waits for its handlers, and by then it hears no tap."""
        while self._application.running:
            await asyncio.sleep(_WATCH_S)
