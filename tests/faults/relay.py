"""A network between a client and a server on loopback, which can fail in ways that neither can."""

import asyncio
import itertools
from contextlib import suppress

from yarl import URL


class Relay:
    """Use it with `async with`. Its `url` leads to those given, each in turn."""

    def __init__(self, *urls):
        self.swallowed = 0
        self.exchanges = 0  # times that a client has spoken
        self._targets = itertools.cycle(map(URL, urls))
        self._links = set()
        self._frozen = set()
        self._dark = False
        self._doomed = None

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        self.url = str(next(self._targets).with_port(self._server.sockets[0].getsockname()[1]))
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def go_dark(self):
        """Leave every connection half-open for good, and new ones too until `restore`."""
        self._dark = True
        self._frozen |= self._links

    def restore(self):
        self._dark = False

    def cut(self):
        for link in self._links:
            for writer in link:
                writer.transport.abort()
        self._links.clear()

    def lose_response(self, to: bytes):
        """Pass on the next request that holds these bytes, and hang up in place of its response."""
        self._doomed = to

    async def _connect(self, from_client, to_client):
        try:
            from_server, to_server = await asyncio.open_connection("127.0.0.1", next(self._targets).port)
        except OSError:
            return to_client.transport.abort()
        self._links.add(link := (to_client, to_server))
        if self._dark:
            self._frozen.add(link)
        doomed = False

        def request(data):
            nonlocal doomed
            self.exchanges += 1
            if self._doomed and self._doomed in data:
                self._doomed, doomed = None, True
            return True

        def response(data):
            self.swallowed += doomed
            return not doomed

        async def pump(source, sink, passes):
            with suppress(OSError):
                while (data := await source.read(65536)) and passes(data):
                    if link not in self._frozen:
                        sink.write(data)
            if link not in self._frozen:
                self._links.discard(link)
                to_client.close()
                to_server.close()

        with suppress(asyncio.CancelledError):  # asyncio would log it as an error
            await asyncio.gather(
                pump(from_client, to_server, request), pump(from_server, to_client, response)
            )
        return None
