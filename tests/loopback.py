"""The base of the HTTP servers that stand in for real services."""

from abc import ABC, abstractmethod

from aiohttp import web


class LoopbackServer(ABC):
    """Serves its routes on a free port of loopback, at `url`. Use it with `async with`."""

    max_body_bytes = 2**20

    @abstractmethod
    def routes(self) -> list[web.RouteDef]: ...

    async def __aenter__(self):
        app = web.Application(client_max_size=self.max_body_bytes)
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
