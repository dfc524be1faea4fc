"""`yourcall serve` and its clients as real processes."""

import asyncio
import json
import os
import pty
import signal
import sys

import aiohttp
import pytest

from tests.handlers.http.conftest import REGION, eventually
from tests.processes import COMMAND, PATIENCE, Server, running, yourcall
from yourcall import BadInput, Settings
from yourcall.handlers.http.server import bind, serve
from yourcall.reader import read_request

THOUSAND_WAITS = """
import asyncio, resource, sys, threading
from yourcall import QuestionHandler

async def main():
    async with QuestionHandler() as human:
        ask = await human.submit("Ready?")
        waits = asyncio.gather(*(human.wait(ask.id) for _ in range(1000)))
        print(ask.id, flush=True)
        print(*{result.status for result in await waits}, threading.active_count())
    print(*{"aiohttp", "slack_sdk", "sqlite3", "telegram", "yourcall.engine.engine"} & set(sys.modules))

resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
asyncio.run(main())
"""


async def test_a_client_waits_through_kill_9_and_sigterm_and_the_log_holds_no_secret(
    environment, telegram, ann
):
    variables = environment(telegram, to=ann.direct, log_level="DEBUG")
    async with Server(variables) as server, server.client() as client:
        ask_id = (await client.submit(read_request(REGION))).id
        waiting = asyncio.create_task(client.wait(ask_id))
        card = await telegram.card()
        await server.restart()
        await ann.tap(card, "EU")
        assert (await waiting).values == {"region": "EU"}

        # aiohttp logs a malformed request whole.
        for request in (
            "GET /sign-in/hunter2 HTTP/1.0",
            "GET /sign-in/hunter2 HTTP/9.9.9",
            '{"callback_url": "https://example.com/hunter2"}',
            f"GET / HTTP/1.1\r\n{server.token}",
        ):
            reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
            writer.write(f"{request}\r\n\r\n".encode())
            await reader.read()
            writer.close()

        last = await client.submit(read_request("Last one?"))
        await telegram.card("Last one?")
        await client.cancel(last.id)
        assert await server.stop(signal.SIGTERM) == 0
        await telegram.closed("Last one?")

        lines = [json.loads(line) for line in server.log.splitlines()]
        assert {"ask": ask_id, "status": "answered", "by": ann.id}.items() <= next(
            line for line in lines if line["message"] == "settled"
        ).items()
        assert any(line.get("route") == "/sign-in/{secret}" for line in lines)
        for secret in (server.token, telegram.token, "hunter2", "Which region?"):
            assert secret not in server.log


async def test_a_light_client_holds_a_thousand_waits_under_a_low_limit_on_open_files(server):
    variables = {"YOURCALL_URL": server.url, "YOURCALL_API_TOKEN": server.variables["YOURCALL_API_TOKEN"]}
    async with running("-c", THOUSAND_WAITS, command=[sys.executable], env=variables) as client:
        ask_id = (await client.process.stdout.readline()).decode().strip()
        await server.waiting(1000)
        await server.call("DELETE", f"/v1/asks/{ask_id}")
        assert await client.finished() == (0, "cancelled 1\n\n", "")


async def test_a_first_start_in_a_terminal_prints_a_link_that_works_and_local_clients_need_only_the_url():
    master, terminal = pty.openpty()
    server = await asyncio.create_subprocess_exec(*COMMAND, "serve", "--port", "0", stdout=terminal)
    os.close(terminal)
    try:
        with open(master) as screen:  # noqa: PTH123
            async with asyncio.timeout(PATIENCE):
                url, link = [(await asyncio.to_thread(screen.readline)).split()[-1] for _ in range(2)]
            assert link.startswith(f"{url}/sign-in/")
            headers = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}
            async with aiohttp.request("GET", f"{url}/v1/inbox", headers=headers) as response:
                assert response.status == 200
            assert (await yourcall("list", "--json", env={"YOURCALL_URL": url})).code == 0
            server.send_signal(signal.SIGINT)
            assert await server.wait() == 0
    finally:
        if server.returncode is None:
            server.kill()
            await server.wait()


async def test_no_link_is_printed_into_a_log(environment, capsys):
    serving = asyncio.create_task(serve(Settings.load(environ=environment()), "127.0.0.1", 0))
    printed = await eventually(lambda: capsys.readouterr().out)
    serving.cancel()
    await asyncio.wait([serving])
    assert "yourcall person add" in printed
    assert "/sign-in/" not in printed


async def test_a_busy_port_is_refused_before_any_bot_is_touched(environment, telegram):
    with bind("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(BadInput, match=f"port {port} is in use.*--port"):
            await serve(Settings.load(environ=environment(telegram)), "127.0.0.1", port)
    assert not telegram.calls
