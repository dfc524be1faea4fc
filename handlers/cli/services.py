"""The services through which an operator's commands read and change asks."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from yourcall.engine.service import AskService
from yourcall.handlers.command_handler import OperatorHandler
from yourcall.settings import Settings
from yourcall.util import plugins


@asynccontextmanager
async def read_only_service(settings: Settings) -> AsyncIterator[AskService]:
    """Open the server's service, or else one for every token's asks that starts no bot."""
    if settings.url:
        async with plugins.load("clients", "http")(settings) as client:
            yield client
        return
    from yourcall.engine.engine import Engine

    async with Engine.read_only(settings) as service:
        yield service


@asynccontextmanager
async def acting_service(settings: Settings) -> AsyncIterator[AskService]:
    """Open a service with its bots started, since no other process may be running to edit the cards."""
    async with OperatorHandler(settings=settings) as human:
        yield human.service
