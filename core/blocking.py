"""One-liners and a handler for code that is not async."""

import asyncio
import contextvars
import logging
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack
from weakref import WeakSet

from yourcall.base_handler import depends_on_this_loop
from yourcall.errors import YourcallError
from yourcall.handler import DELIVERY_WAIT_S, Form, QuestionHandler, announce
from yourcall.model.questions import RememberSpec
from yourcall.model.result import Result, Status
from yourcall.options import AskOptions, NoticeOptions, OnAnswer
from yourcall.reader import read_request
from yourcall.sharing import SharedHandler, shared_if_possible
from yourcall.util.loop_thread import Call, LoopThread
from yourcall.util.terminal import restoring_on_signals

P = ParamSpec("P")
T = TypeVar("T")


def ask(questions: object, *, on_answer: OnAnswer | None = None, **options: Unpack[AskOptions]) -> Result:
    """Ask, and block until the ask settles. It takes and returns what `QuestionHandler.ask` does."""
    request = read_request(questions, **options)
    result = blocking(lambda human: human.ask_request(request))
    if on_answer:
        # In the caller's thread, where it may block without holding up the other callers.
        _run(announce(request, result, on_answer))
    return result


def approve(
    question: str,
    action: str | None = None,
    args: Mapping[str, Any] | None = None,
    *,
    editable: bool = True,
    remember: RememberSpec = None,
    show: Mapping[str, str] | None = None,
    **options: Unpack[AskOptions],
) -> Result:
    """Ask for one approval, and block until it settles. Go ahead only if `result.approved`."""
    return blocking(
        lambda human: human.approve(
            question, action, args, editable=editable, remember=remember, show=show, **options
        )
    )


def notify(text: str, *, wait: float = DELIVERY_WAIT_S, **options: Unpack[NoticeOptions]) -> Result:
    """Send a message that wants no answer, and block until it is out. Log a warning if it is not by then."""
    result = blocking(lambda human: human.notify(text, wait=wait, **options))
    if result.status is not Status.DELIVERED:
        cause = result.error or "it is stored, and goes out when a process with its bot can send it"
        logging.getLogger("yourcall").warning("the notice %s has not been delivered: %s", result.id, cause)
    return result


def _blocks(
    method: Callable[Concatenate[QuestionHandler, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BlockingHandler", P], T]:
    def call(self: "BlockingHandler", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.run(lambda human: method(human, *args, **kwargs))

    call.__doc__ = method.__doc__
    return call


class BlockingHandler:
    """A `QuestionHandler` for code that is not async, and for any number of threads. Use it with `with`.

    It takes the same arguments, and its methods block where those are awaited. Unless it is given more
    than settings, it shares this process's engine.
    """

    ask = _blocks(QuestionHandler.ask)
    handle = _blocks(QuestionHandler.handle)
    approve = _blocks(QuestionHandler.approve)
    submit = _blocks(QuestionHandler.submit)
    notify = _blocks(QuestionHandler.notify)
    wait = _blocks(QuestionHandler.wait)
    cancel = _blocks(QuestionHandler.cancel)

    def __init__(self, **arguments: Any) -> None:
        self._human = QuestionHandler(**arguments)
        self._thread: LoopThread[QuestionHandler] | None = None
        self._stack = ExitStack()
        self._calls: WeakSet[Call[Any]] = WeakSet()
        self._submitting = threading.Lock()

    def __enter__(self) -> Self:
        self._thread = self._stack.enter_context(_in_thread(shared_if_possible(self._human)))
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            with self._submitting:
                self._thread, calls = None, list(self._calls)
            for call in calls:
                call.interrupt()
            wait(calls)

    def form(self, model: type[Form], **options: Unpack[AskOptions]) -> Form:
        """Ask for a model's fields, as `QuestionHandler.form` does."""
        return self.run(lambda human: human.form(model, **options))

    def run(self, work: Callable[[QuestionHandler], Awaitable[T]]) -> T:
        """Block until `work` is done with the handler. Raises Unavailable if that is closed first."""
        with self._submitting:
            if not self._thread:
                raise YourcallError("the handler is not running: use `with BlockingHandler() as human:`")
            if _loop_is_running():
                raise YourcallError("this would block an event loop", fix="await a QuestionHandler instead")
            self._calls.add(call := self._thread.submit(work))
        return call.block()


def blocking(
    work: Callable[[QuestionHandler], Awaitable[T]], handler: Callable[[], QuestionHandler] = QuestionHandler
) -> T:
    """Block until `work` is done with a handler, even inside a running event loop.

    The work runs in the engine's thread, which other calls may share, and so it must not block.
    """
    human = shared_if_possible(handler())
    if _loop_is_running() and depends_on_this_loop(human.settings):
        raise YourcallError(
            "blocking here would stop the QuestionHandler that has to post the card: "
            "await that handler, or make this call through asyncio.to_thread"
        )
    with _in_thread(human) as thread:
        return thread.submit(work).block()


@contextmanager
def _in_thread(human: QuestionHandler) -> Iterator[LoopThread[QuestionHandler]]:
    holding = human.held() if isinstance(human, SharedHandler) else _in_own_thread(human)
    with restoring_on_signals(), holding as thread:
        yield thread


@contextmanager
def _in_own_thread(human: QuestionHandler) -> Iterator[LoopThread[QuestionHandler]]:
    thread = LoopThread(human)
    try:
        thread.opened.result()
        yield thread
    finally:
        thread.close(cancel=True).result()


def _run(work: Coroutine[Any, Any, None]) -> None:
    if not _loop_is_running():
        asyncio.run(work)
        return
    # A notebook runs its cells inside a loop, and a thread cannot run two.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(contextvars.copy_context().run, asyncio.run, work).result()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
