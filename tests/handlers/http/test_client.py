import asyncio
import os
import stat
from contextlib import asynccontextmanager, suppress

import psutil
import pytest

from tests.handlers.http.conftest import REGION, eventually
from tests.processes import reserve_port
from yourcall import QuestionHandler, Status, Unavailable, YourcallError
from yourcall.errors import BadInput, TooLarge
from yourcall.model.filters import AskFilter
from yourcall.reader import read_request


@asynccontextmanager
async def relay(server, *script):
    """A proxy. Each item spoils one request: bytes are sent instead, and None loses its response.

    With no bytes to send, the connection stays open and silent.
    """
    script = list(script)

    async def copy(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)

    async def handle(reader, writer):
        with suppress(OSError, asyncio.CancelledError):
            data = await reader.read(65536)
            if script and script[0] is not None:
                writer.write(answer := script.pop(0))
                if not answer:
                    await reader.read()
            else:
                back, forth = await asyncio.open_connection("127.0.0.1", server.port)
                forth.write(data)
                if script:
                    script.pop(0)
                    await back.read(1)
                else:
                    returning = asyncio.create_task(copy(back, writer))
                    await copy(reader, forth)
                    returning.cancel()
                forth.close()
        writer.close()

    async with await asyncio.start_server(handle, "127.0.0.1", 0) as listener:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"


def page(status):
    return f"HTTP/1.1 {status} Status\r\nConnection: close\r\n\r\n<html>A page</html>".encode()


async def test_the_handler_asks_through_the_server(server, telegram, ann):
    async with QuestionHandler(settings=server.client_settings()) as human:
        asking = asyncio.create_task(human.handle([REGION]))
        await ann.tap(await telegram.card(), "US")
        assert await asking == {"region": ["US"]}
        embedded = server.engine.service()
        listed = await human.asks(Status.ANSWERED)
        assert listed == await embedded.asks(AskFilter(status=Status.ANSWERED))
        ask_id = listed.asks[0].id
        assert await human.wait(ask_id, 0) == await human.cancel(ask_id) == await embedded.wait(ask_id)
        assert await human.events(ask_id) == await embedded.events(ask_id)


@pytest.mark.parametrize(
    "ask",
    [
        {
            "question": '{"a": 1} or not?',
            "options": ["Other", {"label": "None", "value": ""}],
            "timeout": None,
        },
        {"questions": [REGION, {"question": "When?", "type": "date"}], "known": {"q2": "2027-03-04"}},
        {"question": "How many?", "type": "integer", "default": 0, "remind_every": None, "confirm": True},
        {"question": "运行?", "action": {"name": "sh", "args": {"x": '["ls"]', "y": None}}, "lease": 9},
        {"questions": [REGION | {"multiSelect": True, "allowOther": False}], "timeout": 90, "locale": "zh"},
    ],
)
async def test_an_ask_is_stored_just_as_if_it_were_embedded(server, ask):
    async with server.client() as client:
        ids = [(await one.submit(read_request(ask))).id for one in (client, server.engine.service())]
    remote, embedded = [(await server.engine.updater.get(ask_id)).request for ask_id in ids]
    assert remote.model_dump(exclude={"key"}) == embedded.model_dump(exclude={"key"})


async def test_errors_are_the_embedded_ones(serve):
    server = await serve(max_open_asks=1)
    await server.ask(key="taken")
    calls = [
        lambda service: service.submit(read_request(REGION, to="pigeon:1")),
        lambda service: service.submit(read_request("Why?", key="taken")),
        lambda service: service.submit(read_request("Why?")),
        lambda service: service.wait("abc"),
        lambda service: service.wait("../../healthz", 0),
        lambda service: service.cancel(""),
        lambda service: service.attend("abc", 30),
        lambda service: service.events("询问"),
    ]
    async with server.client() as client:
        for call in calls:
            remote, embedded = await asyncio.gather(
                call(client), call(server.engine.service()), return_exceptions=True
            )
            assert isinstance(embedded, YourcallError)
            assert (repr(remote), remote.field) == (repr(embedded), embedded.field)


async def test_the_clients_own_defaults_come_before_the_servers(server, telegram):
    bob = telegram.person("bob")
    async with server.client(to=telegram.shared, allow=bob.id, locale="zh") as client:
        first = await client.submit(read_request(REGION))
        second = await client.submit(read_request(REGION, to=bob.direct, locale="en"))
        third = await client.submit(read_request(REGION, follows=second.id))
    stored = [(await server.engine.updater.get(result.id)).request for result in (first, second, third)]
    assert [(request.to, request.allow, request.locale) for request in stored] == [
        ([telegram.shared], [bob.id], "zh"),
        ([bob.direct], [bob.id], "en"),
        ([bob.direct], [bob.id], "zh"),
    ]


async def test_lost_responses_make_one_ask_and_equal_asks_make_two(server):
    async with relay(server, None, page(502), None) as url, server.client(url=url) as client:
        results = [await client.submit(read_request(REGION)) for _ in range(2)]
        assert [ask.id for ask in (await client.asks()).asks] == [result.id for result in results]


@pytest.mark.parametrize(("key", "status"), [(None, "cancelled"), ("mine", "pending")])
async def test_an_interrupted_caller_withdraws_only_an_unkeyed_ask_even_one_whose_response_was_lost(
    server, telegram, key, status
):
    async with relay(server, None) as url, QuestionHandler(settings=server.client_settings(url=url)) as human:
        asking = asyncio.create_task(human.ask(REGION, key=key))
        await eventually(server.engine.store.asks.count_open)
        asking.cancel()
        await asyncio.wait([asking])
        assert [ask.status for ask in (await human.asks()).asks] == [status]


async def test_a_wait_and_a_submit_ride_out_a_restart(server, telegram, ann):
    async with server.client() as client:
        ask_id = (await client.submit(read_request(REGION))).id
        card = await telegram.card()
        waiting = asyncio.create_task(client.wait(ask_id))
        await server.waiting()
        await server.stop()
        submitting = asyncio.create_task(client.submit(read_request("Why?")))
        assert (await client.wait(ask_id, 0.1)).status == "pending"
        await server.start()
        await ann.tap(card, "EU")
        assert (await waiting).values == {"region": "EU"}
        assert (await submitting).status == "pending"


async def test_a_wait_outlasts_its_polls_and_a_connection_that_has_gone_silent(server):
    timing = {"timing_client_poll_s": "0.02", "timing_client_overdue_s": "0.1"}
    ask_id = await server.ask()
    async with relay(server, b"") as url, server.client(url=url, **timing) as client:
        waiting = asyncio.create_task(client.wait(ask_id))
        await server.waiting()
        await server.waiting(0)
        await server.call("DELETE", f"/v1/asks/{ask_id}")
        assert (await waiting).status == "cancelled"


async def test_a_server_that_never_returns_is_given_up_on_only_after_the_deadline(server):
    async with server.client(timing_client_restart_s="0.01") as client:
        soon, later = [await client.submit(read_request(REGION, timeout=seconds)) for seconds in (0.01, 600)]
        await server.stop()
        with pytest.raises(Unavailable, match=f"the outcome of the ask {soon.id} is unknown"):
            await client.wait(soon.id)
        assert (await client.wait(later.id, 0.05)).status == "pending"


async def test_closing_the_client_ends_its_waits(server):
    async with server.client() as client:
        waiting = asyncio.create_task(client.wait((await client.submit(read_request(REGION))).id))
        await server.waiting()
    with pytest.raises(Unavailable, match="the ask stays open"):
        await waiting
    await server.waiting(0)


async def test_closing_the_client_ends_a_handshake(server):
    accepted = asyncio.Queue()
    async with await asyncio.start_server(lambda *ends: accepted.put_nowait(ends), "127.0.0.1", 0) as silent:
        async with server.client(url=f"https://127.0.0.1:{silent.sockets[0].getsockname()[1]}") as client:
            listing = asyncio.create_task(client.asks())
            reader, writer = await accepted.get()
            await reader.read(1)
        with pytest.raises(Unavailable, match="shutting down"):
            await listing
        writer.close()


async def test_calls_share_a_connection_which_a_forked_child_does_not_hold(server):
    def connections():
        return [one.fd for one in psutil.Process().net_connections() if one.raddr[1:] == (server.port,)]

    async with server.client(url=f"HTTP://localhost:{server.port}") as client:
        for _ in range(3):
            await client.asks()
        [descriptor] = connections()
        if not (child := os.fork()):
            os._exit(stat.S_ISSOCK(os.fstat(descriptor).st_mode))
        assert os.waitpid(child, 0)[1] == 0
        await client.asks()
        assert connections() == [descriptor]


async def test_a_wrong_url_or_token_is_named(server):
    with reserve_port() as unused:
        nothing = f"http://127.0.0.1:{unused.getsockname()[1]}"
        for settings, error, message in [
            ({"api_token": ""}, BadInput, "YOURCALL_API_TOKEN: .* needs one"),
            ({"api_token": "wrong"}, BadInput, "YOURCALL_API_TOKEN: .* does not accept it"),
            ({"api_token": "a\r\nb"}, BadInput, "YOURCALL_API_TOKEN: .* copy it again"),
            ({"url": f"{server.url}/v1"}, BadInput, "YOURCALL_URL: .* not the address of a yourcall server"),
            ({"url": "http://me:hunter2@127.0.0.1"}, BadInput, "YOURCALL_URL: it must be a plain address"),
            ({"url": "http://127.0.0.1:port"}, BadInput, "YOURCALL_URL: .*[Pp]ort"),
            ({"url": "http://a..b"}, BadInput, "YOURCALL_URL: no server can have that address"),
            ({"url": f"{server.url}/问 a"}, BadInput, "not the address of a yourcall server .HTTP 404"),
            ({"url": nothing.replace("127.0.0.1", "localhost")}, Unavailable, "connection refused"),
            ({"url": server.url.replace("http", "https")}, Unavailable, "does not speak TLS"),
            ({"url": nothing}, Unavailable, "connection refused. Check YOURCALL_URL"),
        ]:
            for call in (lambda client: client.submit(read_request(REGION)), lambda client: client.wait("a")):
                with pytest.raises(error, match=message):
                    async with server.client(**settings) as client:
                        await call(client)


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (page(200), BadInput, "its answer is something else"),
        (page(301), BadInput, "HTTP 301"),
        (page(413), TooLarge, "the proxy"),
        (b"-ERR unknown command\r\n\r\n", BadInput, "does not speak HTTP"),
        (b"SSH-2.0-banner\r\n", BadInput, "does not speak HTTP"),
        (b"HTTP/1.1 200 OK\r\n", Unavailable, "the connection was closed"),
    ],
)
async def test_some_other_program_at_the_url_is_named(server, answer, error, message):
    async with relay(server, answer) as url, server.client(url=url, timing_client_unanswered_s="0") as client:
        with pytest.raises(error, match=message):
            await client.submit(read_request(REGION))
