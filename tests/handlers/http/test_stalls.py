"""Connections that stall are dropped, and those that wait for an answer are not."""

import asyncio
import gc
import json
import re
import socket
import sys
import tracemalloc
from contextlib import suppress

import pytest

from tests.handlers.http.conftest import REGION, eventually
from tests.processes import TOKEN
from tests.simulators.base import PATIENCE
from tests.simulators.slack import SlackSimulator
from yourcall.handlers.http.stalls import MAX_LARGE_UPLOADS
from yourcall.store.credentials import CredentialKind

STALL_S = 0.3
AGENT = f"Authorization: Bearer {TOKEN}"
PATHS = (
    "/v1/asks",
    "/v1/notices",
    "/mcp",
    "/slack/events",
    "/telegram/webhook",
    "/sign-in/x",
    "/asks/x",
    "/v1/asks/x/answers",
    "/x",
)


@pytest.fixture
async def start(serve, telegram):
    async with SlackSimulator() as slack:

        async def start(stall_timeout_s=STALL_S):
            return await serve(slack, telegram, webhook=True, stall_timeout_s=stall_timeout_s)

        yield start


@pytest.fixture
async def connect():
    writers = []

    async def connect(server, data):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        writers.append(writer)
        writer.write(data)
        return reader, writer

    yield connect
    for writer in writers:
        writer.transport.abort()


def head(line, *headers):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: test", *headers, "", ""]).encode()


async def dropped(reader):
    async with asyncio.timeout(PATIENCE):
        with suppress(ConnectionError):
            await reader.read()


async def test_every_kind_of_stall_is_dropped_quietly(start, connect, caplog):
    server = await start()
    stalls = [b"", b"GET /healthz HTTP/1.1\r\nHost:", head("GET /healthz"), head("GET /healthz") + b"GET /"]
    for path in PATHS:
        stalls += [
            head(f"POST {path}", "Content-Length: 10"),
            head(f"POST {path}", "Content-Length: 60000") + b"x" * 50_000,
            head(f"POST {path}", "Transfer-Encoding: chunked") + b"5\r\nab",
        ]
    stalls.append(head("POST /v1/asks", AGENT, "Content-Length: 10"))
    for reader, _ in [await connect(server, data) for data in stalls]:
        await dropped(reader)
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


@pytest.mark.parametrize(
    "opening", [b"GET / HTTP/1.1\r\nX: ", head("POST /slack/events", "Content-Length: 60000")]
)
async def test_a_trickle_keeps_no_connection_open(start, connect, opening):
    reader, writer = await connect(await start(), opening)
    closing = asyncio.create_task(dropped(reader))
    while not closing.done():
        writer.write(b"x")
        await asyncio.sleep(STALL_S / 5)
    await closing


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has TCP_USER_TIMEOUT")
async def test_a_connection_that_reads_no_response_is_dropped(start):
    server = await start()
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", server.port))
        client.setblocking(False)

        def is_reset():
            try:
                with suppress(BlockingIOError):
                    client.send(head("GET /openapi.json") * 20)
            except ConnectionError:
                return True

        await eventually(is_reset)


async def test_a_slow_upload_a_long_poll_and_a_live_page_outlast_the_timeout(start, connect):
    server = await start()
    person = await server.engine.store.credentials.issue(CredentialKind.PERSON, "ann")
    signed_in = await server.call("POST", f"/sign-in/{person}", token=None, allow_redirects=False)
    cookie = signed_in.headers["Set-Cookie"].partition(";")[0]
    as_person = {"token": None, "headers": {"Cookie": cookie}}
    session = re.search('data-session="([^"]*)"', (await server.call("GET", "/", **as_person)).body)[1]
    live = f"/live?after=&session={session}"
    look = (await server.call("GET", live, **as_person)).body["look"]
    page, _ = await connect(server, head(f"GET {live}&look={look}", f"Cookie: {cookie}"))

    piece, body = b" " * 20_000, json.dumps({"questions": [REGION]}).encode()
    length = f"Content-Length: {len(piece) * 20 + len(body)}"
    poll, writer = await connect(server, head("POST /v1/asks?wait=60", AGENT, length))
    for _ in range(20):
        writer.write(piece)
        await asyncio.sleep(STALL_S / 8)
    writer.write(body)
    await server.waiting()
    for _ in range(3):
        await dropped((await connect(server, b""))[0])

    [ask] = (await server.call("GET", "/v1/asks")).body["asks"]
    await server.call("DELETE", f"/v1/asks/{ask['id']}")
    assert b'"status":"cancelled"' in await poll.read()
    await server.ask(to="web")
    assert b"Which region?" in await page.read()


@pytest.mark.parametrize(
    "size",
    [
        ["Content-Length: 900000"],
        ["Transfer-Encoding: chunked"],
        ["Content-Length: 2000", "Content-Encoding: gzip"],
    ],
)
async def test_only_the_newest_large_bodies_of_strangers_are_held(start, connect, size):
    server = await start(stall_timeout_s=600)

    async def begin(*headers, path="/slack/events"):
        reader, writer = await connect(server, head(f"POST {path}", "Expect: 100-continue", *headers))
        await reader.readuntil(b"\r\n\r\n")
        return reader, writer

    small = await begin("Content-Length: 100")
    agents = await begin(AGENT, "Content-Length: 900000", path="/v1/asks")
    large = [await begin(*size) for _ in range(MAX_LARGE_UPLOADS + 3)]
    newest = await begin("Content-Length: 900000")
    for reader, _ in large[:4]:
        await dropped(reader)
    assert not any(reader.at_eof() for reader, _ in large[4:])
    for (reader, writer), length, status in [
        (small, 100, 401),
        (newest, 900_000, 401),
        (agents, 900_000, 400),
    ]:
        writer.write(b"{" * length)
        assert b" %d " % status in await reader.readline()


async def test_a_dropped_body_is_freed_without_a_garbage_collection(start, connect):
    server, opening = await start(), head("POST /slack/events", "Content-Length: 1000000") + b"x" * 900_000
    gc.disable()
    tracemalloc.start()
    try:
        for reader, _ in [await connect(server, opening) for _ in range(10)]:
            await dropped(reader)
        await eventually(lambda: tracemalloc.get_traced_memory()[0] < 4_000_000)
    finally:
        tracemalloc.stop()
        gc.enable()
