"""Runs an async command so that a signal unwinds it: asks are withdrawn, and the terminal is restored."""

import asyncio
import logging
import signal
import threading
from argparse import Namespace
from collections.abc import Callable, Coroutine
from contextlib import ExitStack
from functools import wraps
from typing import Any, TypeVar

from yourcall.handlers.cli.output import Exit, complain
from yourcall.settings import Settings

T = TypeVar("T")

_STOPS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def command(work: Callable[[Namespace, Settings], Coroutine[Any, Any, Exit]]) -> Callable[[Namespace], Exit]:
    @wraps(work)
    def with_settings(arguments: Namespace) -> Exit:
        return run(work(arguments, Settings.load(arguments.env_file)))

    return with_settings


def run(work: Coroutine[Any, Any, T]) -> T:
    """Raises KeyboardInterrupt if a signal cut it short."""
    log, warnings = logging.getLogger("yourcall"), _Warnings(logging.WARNING)
    log.addHandler(warnings)
    try:
        return asyncio.run(_stoppable(work))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        log.removeHandler(warnings)


async def _stoppable(work: Coroutine[Any, Any, T]) -> T:
    task = asyncio.ensure_future(work)

    def stop() -> None:
        # Only once: a wrapper may pass on a signal that came here too, and tidying up is brief anyway.
        if not task.cancelling():
            task.cancel()

    with ExitStack() as restoring:
        for number in _STOPS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) is not signal.SIG_IGN:  # as it is under nohup
                before = signal.signal(number, lambda *_: task.get_loop().call_soon_threadsafe(stop))
                restoring.callback(signal.signal, number, before)
        return await task


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(self.format(record))
