"""One engine in a process for each distinct settings, for the calls that bring no handler of their own."""

import asyncio
import atexit
import contextvars
import os
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Self

from yourcall.base_handler import before_opening
from yourcall.handler import QuestionHandler
from yourcall.settings import Section, Settings
from yourcall.util.loop_thread import Call, LoopThread
from yourcall.util.terminal import in_terminal

_WATCH_S = 0.1


class _Timing(Section):
    """The YOURCALL_TIMING_ variables for the end of a shared engine."""

    last_card_s: float = 1.0  # how long the last caller waits for the cards to close
    idle_s: float = 2.0  # how long the engine then waits for another call


class SharedHandler(QuestionHandler):
    """A handler on the engine that this process shares among all the calls with the same settings."""

    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__(settings=settings)

    @contextmanager
    def held(self) -> Iterator[LoopThread[QuestionHandler]]:
        """Use the shared engine from code that is not async, in place of `async with`."""
        share = _Share.join(self.settings)
        try:
            share.thread.opened.result()
            yield share.thread
        finally:
            wait([share.leave()])

    async def __aenter__(self) -> Self:
        await self._open_in_thread()
        return self

    @asynccontextmanager
    async def _own_thread(self) -> AsyncIterator[LoopThread[QuestionHandler]]:
        share = _Share.join(self.settings)
        try:
            yield share.thread
        finally:
            await asyncio.gather(asyncio.wrap_future(share.leave()), return_exceptions=True)


def shared_if_possible(handler: QuestionHandler) -> QuestionHandler:
    """Return a SharedHandler in place of a handler that has nothing of its own but its settings."""
    return SharedHandler(handler.settings) if handler.is_shareable else handler


class _Share:
    """A handler in its thread, which closes once it has had no users for a while and owes no cards."""

    def __init__(self, key: object, settings: Settings) -> None:
        self.key = key
        self.users = 0
        self.is_closing = False
        self._timing = settings.timing(_Timing)
        self._idling: Call[None] | None = None
        self._is_watched = False
        handler = QuestionHandler(settings=settings, threaded=False)
        # The engine outlives its first caller, and must not keep that caller's context variables.
        self.thread = contextvars.Context().run(LoopThread, handler)

    @staticmethod
    def join(settings: Settings) -> "_Share":
        """Count a user of the engine for these settings, and start it if need be."""
        path = None if "://" in settings.database else os.path.abspath(settings.database)  # noqa: PTH100
        key = settings, path, in_terminal()
        with _lock:
            _shares[:] = [share for share in _shares if not share.thread.closed.done()]
            share = next((share for share in _shares if share.key == key and not share.is_closing), None)
            if share is None:
                _shares.append(share := _Share(key, settings))
            share.users += 1
            if share._idling:
                share._idling.interrupt()
                share._idling = None
            return share

    def leave(self) -> Future[None]:
        """Count one user fewer. That user waits for the returned future, since its program may then end."""
        with _lock:
            self.users -= 1
            opened = self.thread.opened
            if self.users or self.is_closing or self.thread.is_inherited:
                nothing: Future[None] = Future()
                nothing.set_result(None)
                return nothing
            if not opened.done() or opened.exception():
                return self.close()
            if (engine := opened.result().engine) and engine.has_local_bot:
                return self.close()
            self._idling = self.thread.submit(self._idle)
            if not self._is_watched:
                self._is_watched = True
                with suppress(RuntimeError):  # Python is exiting, and `_close_all` closes it
                    threading.Thread(target=self._watch, name="yourcall-closer", daemon=False).start()
            return self.thread.submit(self._flush)

    def close(self) -> Future[None]:
        """Begin to close, and withdraw the asks of any users."""
        self.is_closing = True
        return self.thread.close(cancel=True)

    async def _flush(self, human: QuestionHandler) -> None:
        if human.engine:
            await human.engine.flush(self._timing.last_card_s)

    async def _idle(self, human: QuestionHandler) -> None:
        await asyncio.sleep(self._timing.idle_s)
        if human.engine:
            await human.engine.linger()

    def _watch(self) -> None:
        """Close once idle, or as the program ends. Unlike `atexit`, this works in `multiprocessing`."""
        main = threading.main_thread()
        while True:
            main.join(_WATCH_S)
            with _lock:
                if not self._idling:
                    self._is_watched = False
                    return
                if self._idling.done() or not main.is_alive():
                    closed = self.close()
                    break
        closed.result()


async def _close_idle() -> None:
    """Close the engines that nobody uses, since they hold the bots and texts that a new one may need."""
    with _lock:
        closing = [share.close() for share in _shares if share.thread.opened.done() and not share.users]
    await asyncio.gather(*map(asyncio.wrap_future, closing), return_exceptions=True)


def _close_all() -> None:
    """Withdraw the asks that daemon threads are still waiting for, as the program ends."""
    with _lock:
        closing = [share.close() for share in _shares]
    wait(closing)


def _forget_all() -> None:
    global _lock
    _lock = threading.Lock()
    _shares.clear()


_lock = threading.Lock()
_shares: list[_Share] = []

before_opening.append(_close_idle)
atexit.register(_close_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
