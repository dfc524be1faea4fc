"""Runs a handler behind a platform's webhook, or on a disk that misbehaves, in the test's own process."""

import asyncio
from contextlib import asynccontextmanager

from tests.simulators.base import PATIENCE
from yourcall.errors import Unavailable
from yourcall.handlers.http import server


def engine_of(human):
    return human.engine


async def delivered(human):
    """Wait until all that is owed to the chats has been sent, and the store knows it."""
    for runner in engine_of(human).runners:
        await runner.sender.flush(PATIENCE)


@asynccontextmanager
async def hosted(start, *simulators, **settings):
    """Like the `start` fixture, which it takes, but with the simulators calling the server's webhooks."""
    with server.bind("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        human = await start(*simulators, webhook=url, **{"api_token": "the-agents-token"} | settings)
        async with server.listening(engine_of(human), listener):
            yield human


class Disk:
    """Holds up or refuses the commits of what people do."""

    def __init__(self, human):
        self.refusals = 0  # how many commits are still to fail
        self.reached, self.ready = asyncio.Event(), asyncio.Event()
        self.ready.set()
        updater = engine_of(human).updater
        self._commit, updater.commit = updater.commit, self._guarded

    async def _guarded(self, *arguments, **options):
        self.reached.set()
        await self.ready.wait()
        if self.refusals:
            self.refusals -= 1
            raise Unavailable("the disk is full")
        return await self._commit(*arguments, **options)
