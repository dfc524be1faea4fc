"""Background work that is kept alive, never fails in silence, and can be ended."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Hashable
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from yourcall.errors import Unavailable

log = logging.getLogger("yourcall")


class Tasks:
    """A set of background tasks whose failures are logged."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Run a coroutine in the background."""
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)

    async def wait(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for all tasks, including those spawned in the meantime."""
        deadline = asyncio.get_running_loop().time() + timeout
        while self._running and (left := deadline - asyncio.get_running_loop().time()) > 0:
            await asyncio.wait(self._running, timeout=left)

    async def cancel(self) -> None:
        """Cancel all tasks, and wait for them to end."""
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Unavailable):
            log.warning("%s", error)
        elif error:
            log.error("background work failed", exc_info=error)


class KeyedLocks(WeakValueDictionary[Hashable, asyncio.Lock]):
    """One lock for each key, which is forgotten once nobody holds it or waits for it."""

    def of(self, key: Hashable) -> asyncio.Lock:
        """Return the key's lock."""
        return self.setdefault(key, asyncio.Lock())


@asynccontextmanager
async def interrupted_by(ending: Callable[[], Awaitable[object]], reason: str) -> AsyncIterator[None]:
    """Cancel the block once `ending` returns, and then raise Unavailable with the reason."""

    async def watch() -> None:
        await ending()
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if limit.expired():
            raise Unavailable(reason) from None
        raise


def backoff(failures: int, max_s: float) -> float:
    """Return the seconds to wait before a retry: a quarter, doubled with each failure up to `max_s`."""
    return min(0.25 * 2.0 ** min(failures - 1, 20), max_s)
