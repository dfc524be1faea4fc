"""Whether a bot is receiving taps. A default applies only while it is."""

import asyncio
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_MAX_LAG_S = 0.25


class Hearing(asyncio.Event):
    """An event that is set while taps reach a bot, and that also knows when they arrive late."""

    def __init__(self) -> None:
        super().__init__()
        self.on_start: Callable[[], None] = lambda: None
        """Called each time that taps begin to arrive."""
        self._paused_at = math.inf

    def set(self) -> None:
        if not self.is_set():
            self.on_start()
        super().set()

    @property
    def is_behind(self) -> bool:
        """Whether taps may be waiting at the platform, because the bot has been too busy to fetch them."""
        return time.monotonic() - self._paused_at > _MAX_LAG_S

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Surrounds the work between two polls. After a long pause the bot is behind, until a short one."""
        began = time.monotonic()
        self._paused_at = min(self._paused_at, began)
        yield
        if time.monotonic() - began <= _MAX_LAG_S:
            self._paused_at = math.inf
