"""Lets a sync Bolt app's listeners wait for asks without using up its five threads."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from slack_bolt import App
from slack_bolt.lazy_listener import ThreadLazyListenerRunner

from yourcall.errors import YourcallError

_Job = Callable[[], object]


@dataclass
class _Dispatch:
    """The handling of one request. Bolt gives its listeners a copy of the context that holds this."""

    reached_pool: bool = False


class ListenerPool(Executor):
    """Passes listeners on to the app's own executor, and adds a spare thread for each one that waits."""

    def __init__(self, app: App) -> None:
        self._runner = app.listener_runner
        self._executor = self._runner.listener_executor
        self._queued: dict[_Job, None] = {}  # oldest first
        self._changed = threading.Condition()
        self._dispatch: ContextVar[_Dispatch | None] = ContextVar("dispatch", default=None)

    def install(self) -> None:
        """Have the app start its listeners through this pool."""
        self._use(self)

    def uninstall(self) -> None:
        """Give the app its own executor back."""
        self._use(self._executor)

    def note_dispatch(self) -> None:
        """Note that this thread has begun to dispatch a request."""
        self._dispatch.set(_Dispatch())

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Queue a listener. Bolt never reads the future, which is done early if a spare thread runs it."""
        if dispatch := self._dispatch.get():
            dispatch.reached_pool = True
        job = partial(fn, *args, **kwargs)
        with self._changed:
            self._queued[job] = None
            self._changed.notify_all()
        return self._executor.submit(self._run_unless_started, job)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Surrounds a wait for an ask. Raises if it would hold up a thread that receives the answers."""
        dispatch, is_over = self._dispatch.get(), threading.Event()
        if dispatch and dispatch.reached_pool:
            threading.Thread(target=self._run_queued, args=(is_over,), name="yourcall-spare").start()
        elif dispatch and self._runner.process_before_response:
            raise YourcallError(
                "with process_before_response, this listener holds a thread that has to receive the answer",
                fix="ask in a lazy listener",
            )
        try:
            yield
        finally:
            with self._changed:
                is_over.set()
                self._changed.notify_all()

    def _use(self, executor: Executor) -> None:
        self._runner.listener_executor = executor
        cast(ThreadLazyListenerRunner, self._runner.lazy_listener_runner).executor = executor

    def _run_unless_started(self, job: _Job) -> None:
        with self._changed:
            if job not in self._queued:
                return
            del self._queued[job]
        job()

    def _run_queued(self, is_over: threading.Event) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queued or is_over.is_set())
                if is_over.is_set():
                    return
                job = next(iter(self._queued))
            self._run_unless_started(job)
