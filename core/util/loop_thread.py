"""An event loop in a thread of its own, which goes on whatever its callers' threads and loops are doing."""

import asyncio
import contextvars
import os
import selectors
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any, Generic, ParamSpec, TypeVar

from yourcall.errors import Unavailable, YourcallError
from yourcall.util import forking

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

_CLOSED = "the handler was closed"


class Call(Future[T]):
    """Work in a `LoopThread`. It is done only once that work has ended, even after `interrupt`."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self.set_running_or_notify_cancel()
        self.task: asyncio.Future[T] | None = None
        self._loop = loop

    def interrupt(self) -> None:
        """Cancel the work, from any thread."""
        if not self.done():
            _call_soon(self._loop, lambda: self.task and self.task.cancel())

    def block(self) -> T:
        """Block until the work is done."""
        try:
            return self.result()
        finally:
            self.interrupt()
            wait([self])

    def finish(self, task: asyncio.Future[T]) -> None:
        """Take on the outcome of the work's task."""
        if error := Unavailable(_CLOSED) if task.cancelled() else task.exception():
            self.set_exception(error)
        else:
            self.set_result(task.result())


class LoopThread(Generic[R]):
    """Holds an async context manager open in a new thread, and runs work with its value for any caller.

    Work sees its caller's context variables. A caller that is interrupted cancels its work, and waits for
    that to end. The thread does not keep the program from exiting.
    """

    def __init__(self, resource: AbstractAsyncContextManager[R]) -> None:
        self.opened: Future[R] = Future()
        self.closed: Future[None] = Future()
        for future in (self.opened, self.closed):
            future.set_running_or_notify_cancel()  # so that a caller who gives up cannot cancel it
        self._pid = os.getpid()
        self._selector = _Selector()
        self._loop = asyncio.SelectorEventLoop(self._selector)
        self._loop.set_default_executor(_Executor())
        self._closing = asyncio.Event()
        self._tasks: set[asyncio.Future[Any]] = set()
        self._submitting = threading.Lock()
        self._accepts_work, self._cancels = True, False
        run = contextvars.copy_context().run
        threading.Thread(target=run, args=(self._run, resource), name="yourcall", daemon=True).start()

    @property
    def is_inherited(self) -> bool:
        """Whether this is a forked child's copy, which has no thread."""
        return self._pid != os.getpid()

    def submit(self, work: Callable[[R], Awaitable[T]]) -> Call[T]:
        """Start work, once `opened` is done. Raises Unavailable after `close`."""
        if self.is_inherited:
            raise YourcallError(forking.OPENED_BEFORE_FORK)
        call: Call[T] = Call(self._loop)

        async def run() -> T:
            return await work(self.opened.result())

        def start() -> None:
            call.task = task = self._loop.create_task(run())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            task.add_done_callback(call.finish)

        with self._submitting:
            if not self._accepts_work:
                raise Unavailable(_CLOSED)
            self._loop.call_soon_threadsafe(start)
        return call

    async def run(self, work: Callable[[R], Awaitable[T]]) -> T:
        """Await the work from another event loop."""
        call = self.submit(work)
        try:
            return await asyncio.wrap_future(call)
        except asyncio.CancelledError:
            call.interrupt()
            await asyncio.gather(asyncio.wrap_future(call), return_exceptions=True)
            raise

    def close(
        self, *, cancel: bool = False, after: Callable[[R], Awaitable[object]] | None = None
    ) -> Future[None]:
        """Begin to close, and return `closed`. With `cancel`, work under way is cancelled first.

        The resource stays open until `after` is done, or until a second `close` cancels that.
        """
        if self.is_inherited:
            self.closed = Future()
            self.closed.set_result(None)
        elif after:
            self.submit(after).add_done_callback(lambda _: self.close(cancel=cancel))
        else:
            with self._submitting:
                if self._accepts_work:
                    self._accepts_work, self._cancels = False, cancel
                    _call_soon(self._loop, self._closing.set)
        return self.closed

    def _run(self, resource: AbstractAsyncContextManager[R]) -> None:
        try:
            with self._selector.busy, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve(resource))
        except BaseException as error:
            (self.closed if self.opened.done() else self.opened).set_exception(error)
        if not self.closed.done():
            self.closed.set_result(None)

    async def _serve(self, resource: AbstractAsyncContextManager[R]) -> None:
        async with resource as value:
            self.opened.set_result(value)
            await self._closing.wait()
            if self._cancels:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)


def _call_soon(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with suppress(RuntimeError):  # the loop has ended, and all of its work with it
        loop.call_soon_threadsafe(callback)


class _Selector(selectors.DefaultSelector):
    """Lets a fork happen only while the loop waits. A child could not finish an import that it had begun."""

    def __init__(self) -> None:
        super().__init__()
        self.busy = forking.delay_forks()

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        self.busy.release()
        try:
            return super().select(timeout)
        finally:
            self.busy.acquire()


class _Executor(ThreadPoolExecutor):
    """Works on while Python exits, when no thread can be had: the last cards still need a host's address."""

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        with suppress(RuntimeError):
            return super().submit(function, *args, **kwargs)
        done: Future[T] = Future()
        done.set_result(function(*args, **kwargs))
        return done
