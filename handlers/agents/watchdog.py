"""Ends the hook in time, whatever hangs: an agent goes on without a hook that outlasts its limit."""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from yourcall.handlers.agents.events import Json

GRACE_S = 25.0
"""How long the hook may take to start, to close, and to outlast its question."""

_POLL_S = 0.5
_HUNG = "yourcall hook: stopped at its deadline, because something hung"


class Watchdog:
    """Sends the hook's one reply, which `fallback` makes unless a decision comes first.

    At the deadline it ends the process from a thread of its own, so it needs no working event loop.
    """

    def __init__(self, grace_s: float = GRACE_S) -> None:
        self.grace_s = grace_s
        self.fallback: Callable[[str | None], Json | None] = lambda failure: None
        self._started = time.monotonic()
        self._deadline = self._started + grace_s
        self._replied = False
        self._replying = threading.RLock()
        self._finished = threading.Event()
        self._restoring = ExitStack()

    def __enter__(self) -> Self:
        self._threads_before = set(threading.enumerate())
        threading.Thread(target=self._watch, name="yourcall-watchdog", daemon=True).start()
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            # A long regular expression match lets no other thread run, but it does handle signals.
            handler = signal.signal(signal.SIGALRM, lambda *_: self._exit_if_due())
            timer = signal.setitimer(signal.ITIMER_REAL, self.grace_s, _POLL_S)
            self._restoring.callback(signal.setitimer, signal.ITIMER_REAL, *timer)
            self._restoring.callback(signal.signal, signal.SIGALRM, handler)
            self._restoring.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            # An agent stops a hook with SIGTERM, which must unwind it as Ctrl-C does.
            handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
            self._restoring.callback(signal.signal, signal.SIGTERM, handler)
        return self

    def __exit__(self, *_: object) -> None:
        self._restoring.close()
        self._fall_back(None)
        # Python waits for other threads before it exits, and the agent waits for the exit.
        if all(thread.daemon for thread in set(threading.enumerate()) - self._threads_before):
            self._finished.set()

    def allow(self, timeout_s: float) -> float:
        """Extend the deadline by a question's timeout. Returns how long to wait before closing its card."""
        self._deadline = self._started + timeout_s + self.grace_s
        return self._deadline - self.grace_s * 0.4 - time.monotonic()

    def reply(self, output: Json | None) -> None:
        """Print this reply, if it is the first. None prints nothing."""
        with self._replying:
            if output and not self._replied:
                print(json.dumps(output), flush=True)
            self._replied = True
        self.shorten_deadline()

    def shorten_deadline(self) -> None:
        """Bring the deadline forward, since nothing is left to wait for."""
        self._deadline = min(self._deadline, time.monotonic() + self.grace_s)

    def fail(self, cause: str) -> None:
        """Give no decision, and say why."""
        self._fall_back(f"yourcall made no decision: {cause}")
        print(f"yourcall hook: no decision: {cause}", file=sys.stderr)

    def _fall_back(self, failure: str | None) -> None:
        with self._replying:
            self.reply(None if self._replied else self.fallback(failure))

    def _watch(self) -> None:
        while not self._finished.wait(_POLL_S):
            self._exit_if_due()

    def _exit_if_due(self) -> None:
        if time.monotonic() >= self._deadline:
            try:
                self._fall_back(_HUNG)
                os.write(2, f"{_HUNG}\n".encode())
            finally:
                os._exit(0)
