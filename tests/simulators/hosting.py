"""Serves the bots' webhooks in the test's own process, as `yourcall serve` would."""

import socket
from contextlib import asynccontextmanager

from aiohttp import web


@asynccontextmanager
async def hosted(start, *simulators, **settings):
    """Like the `start` fixture, which it takes, but with the simulators calling a webhook."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        human = await start(*simulators, webhook=url, **settings)
        app = web.Application()
        for station in human.service._engine.stations:
            app.add_routes(station.bot.routes())
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        try:
            yield human
        finally:
            await runner.cleanup()
