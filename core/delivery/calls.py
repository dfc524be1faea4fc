"""Keeps track of a bot's calls to its platform, from when each is made until its effect is in the store."""

import asyncio
from collections.abc import Awaitable, Callable

from yourcall.bot import BotError, CredentialsRejected, Permanent
from yourcall.errors import NotFound, Unavailable
from yourcall.store.database import Statement
from yourcall.store.store import Store
from yourcall.util.tasks import log


class CallTracker:
    """The calls that are in flight, and what is left to store of those that a halt cut short."""

    def __init__(self, scheme: str, store: Store, on_rejection: Callable[[], Awaitable[None]]) -> None:
        """`on_rejection` is called if the token is rejected, and may raise another error in its place."""
        self.successes = 0
        self._scheme = scheme
        self._store = store
        self._on_rejection = on_rejection
        self._in_flight: set[asyncio.Future[None]] = set()
        self._unsaved: list[list[Statement]] = []

    async def track(self, call: Awaitable[None]) -> None:
        """Make a call and count it as in flight, and turn a bug in the bot into a Permanent error."""
        ended = asyncio.get_running_loop().create_future()
        self._in_flight.add(ended)
        try:
            await call
            self.successes += 1
        except CredentialsRejected:
            await self._on_rejection()
            raise
        except (BotError, NotFound, Unavailable):
            raise
        except Exception as error:
            log.exception("the %s bot failed", self._scheme)
            raise Permanent(f"the bot failed with {type(error).__name__}; see the log") from None
        finally:
            self._in_flight.discard(ended)
            ended.set_result(None)

    async def wait(self, timeout: float) -> None:
        """Wait until the messages now being sent are in the store."""
        if self._in_flight:
            await asyncio.wait(self._in_flight, timeout=timeout)

    async def save(self, statements: list[Statement]) -> None:
        """Store what a call did, however many tries it takes: a message that is forgotten is sent again."""
        try:
            while True:
                try:
                    await self._store.write(*statements, durable=False)
                    return
                except Unavailable:
                    await asyncio.sleep(0.25)
        except asyncio.CancelledError:
            self._unsaved.append(statements)
            raise

    async def save_unsaved(self) -> None:
        """Store what was sent just before a halt, so that the new leader can close those cards."""
        while self._unsaved:
            await self._store.write(*self._unsaved[0])
            del self._unsaved[0]
