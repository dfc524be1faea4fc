"""The base class of bots that are attached to a host: a program's own bot, which receives all the updates."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from yourcall.bot import Bot, Reply, Tap
from yourcall.desk import Desk
from yourcall.errors import Unavailable, YourcallError
from yourcall.util.tasks import KeyedLocks, log

T = TypeVar("T")

_WATCH_S = 0.1


class AttachedBot(Bot):
    """Opens no connection for updates. It sees those of its host, and takes only what is meant for an ask.

    A subclass implements `host_is_listening` and `confirm_host_hears`, and passes updates through `take`.
    """

    loop: asyncio.AbstractEventLoop | None = None
    """The loop of its handler, while that is open. At any other time every update is the host's."""

    async def start(self, desk: Desk[Bot, Tap | Reply]) -> None:
        if self.loop:
            raise YourcallError("this attached bot is in use by another handler", fix="share that handler")
        await super().start(desk)
        self.loop = asyncio.get_running_loop()
        self._locks = KeyedLocks()

    async def stop(self) -> None:
        self.loop = None
        for lock in list(self._locks.values()):
            async with lock:  # an update that is being taken still needs the store
                pass
        await super().stop()

    async def listen(self) -> None:
        self.exclusive_use.checked.set()  # who else uses the token is the host's concern
        while True:
            if await self.host_is_listening():
                self.hearing.set()
            else:
                self.hearing.clear()
            await asyncio.sleep(_WATCH_S)

    @abstractmethod
    async def host_is_listening(self) -> bool:
        """Whether the host is set to receive updates. It is asked often, and must not use the network."""

    async def confirm_hearing(self) -> bool:
        return await self.host_is_listening() and await self.confirm_host_hears()

    @abstractmethod
    async def confirm_host_hears(self) -> bool:
        """Do `confirm_hearing` for a host that is set to receive updates."""

    async def take(self, act: Tap | Reply, handle: Callable[[], Awaitable[T]]) -> T | None:
        """Return what `handle` does if the act is meant for an ask, and None if it is the host's."""
        # A person's next message is judged by what this one has done to the ask.
        async with self._locks.of(act.person.id):
            try:
                is_ours = self.loop is not None and await self.desk.owns(self, act)
            except Unavailable as error:
                if isinstance(act, Tap) or act.addressed:
                    raise
                log.warning("A message was left to the host unread: %s", error)
                return None
            return await handle() if is_ours else None

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        """Surrounds each wait for an ask, in the caller's context. Raises if no answer could end the wait."""
        if asyncio.get_running_loop() is not self.loop:
            raise YourcallError(
                "this QuestionHandler was opened on another event loop",
                fix="open it on the loop that the bot runs on, or use a BlockingHandler in threads",
            )
        yield
