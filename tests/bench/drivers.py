"""The agent's end of each kind of interface. Whatever is measured on one is driven by the same code."""

import asyncio
import itertools
import json
import os
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import Callable
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import aiohttp

from tests.docs import ROOT
from tests.processes import TOKEN

STARTING = 60


class Subject(NamedTuple):
    """Something to measure, running."""

    ask: Callable  # async; takes the cycle's tag, and raises unless the answer is the one that was tapped
    pid: int


@asynccontextmanager
async def spawned(*command, env):
    """A process that sees none of the user's settings, and whose log is shown if anything fails."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as log:
        base = {"PATH": os.environ["PATH"], "HOME": home, "PYTHONPATH": str(ROOT)}
        process = await asyncio.create_subprocess_exec(
            *map(str, command), env=base | env, cwd=home, stdin=PIPE, stdout=PIPE, stderr=log, limit=2**22
        )
        try:
            yield process
        except Exception as error:
            log.seek(0)
            error.add_note(log.read()[-3000:])
            raise
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()


@asynccontextmanager
async def session_with(url, ready="/readyz"):
    """An HTTP session, once the server is ready."""
    async with aiohttp.ClientSession(
        url,
        connector=aiohttp.TCPConnector(limit=0),
        headers={"Authorization": f"Bearer {TOKEN}"},
        timeout=aiohttp.ClientTimeout(),
    ) as session:
        async with asyncio.timeout(STARTING):
            while True:
                with suppress(aiohttp.ClientError):
                    async with session.get(ready) as response:
                        if response.ok:
                            break
                await asyncio.sleep(0.01)
        yield session


async def call(session, method, path, body=None):
    async with session.request(method, path, json=body) as response:
        assert response.ok, await response.text()
        return await response.json()


def over_http(session, request):
    async def ask(tag):
        result = await call(session, "POST", "/v1/asks?wait=300", request(tag))
        while result["status"] == "pending":
            result = await call(session, "GET", f"/v1/asks/{result['id']}?wait=300")
        assert result["answers"]["q1"] == ["EU"], result

    return ask


class Rpc:
    """JSON-RPC on a process's stdio: all that an MCP client needs, at a cost that hides no difference."""

    def __init__(self, process):
        self._process = process
        self._ids = itertools.count()
        self._waiting = {}

    async def __aenter__(self):
        self._reading = asyncio.create_task(self._read())
        return self

    async def __aexit__(self, *_):
        self._reading.cancel()
        await asyncio.wait([self._reading])

    def notify(self, method, **fields):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n")

    async def call(self, method, params):
        reply = self._waiting[id := next(self._ids)] = asyncio.get_running_loop().create_future()
        self.notify(method, id=id, params=params)
        return (await reply)["result"]

    async def initialize(self):
        client = {"name": "bench", "version": "1"}
        await self.call(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        )
        self.notify("notifications/initialized")

    async def _read(self):
        async for line in self._process.stdout:
            message = json.loads(line)
            if (reply := self._waiting.pop(message.get("id"), None)) and not reply.done():
                reply.set_result(message)
        for reply in self._waiting.values():
            if not reply.done():
                reply.set_exception(EOFError("the process has exited"))


@asynccontextmanager
async def over_mcp(process, arguments, approved):
    """`approved` is what the tool's text holds after a tap on Approve."""

    async def ask(tag):
        result = await rpc.call("tools/call", {"name": "request_approval", "arguments": arguments(tag)})
        assert approved in result["content"][0]["text"], result

    async with Rpc(process) as rpc:
        await rpc.initialize()
        yield Subject(ask, process.pid)
