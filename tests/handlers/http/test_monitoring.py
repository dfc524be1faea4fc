import asyncio
import json
import logging
import re
import sys

from prometheus_client.parser import text_string_to_metric_families

from tests import docs
from tests.handlers.http.conftest import REGION, eventually
from tests.postgres import cluster
from tests.processes import yourcall
from tests.simulators.base import Fault
from tests.simulators.slack import SlackSimulator
from yourcall import Settings
from yourcall.handlers.http.logs import Formatter
from yourcall.reader import read_request


async def readiness(server, bot, state):
    async def reached():
        reply = await server.call("GET", "/readyz", token=None)
        return reply.body["bots"][bot] == state and reply

    return await eventually(reached)


async def samples(server):
    families = text_string_to_metric_families((await server.call("GET", "/metrics")).body)
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


async def test_readiness_notices_a_bot_that_cannot_hear(serve, telegram):
    telegram.chaos = lambda method: Fault.HTML_ERROR
    server = await serve()
    assert (await readiness(server, "telegram", "deaf")).status == 503
    assert (await server.call("GET", "/healthz", token=None)).status == 200
    telegram.chaos = None
    assert (await readiness(server, "telegram", "hearing")).status == 200


async def test_readiness_notices_a_socket_that_has_gone_silent(serve):
    async with SlackSimulator() as slack:
        server = await serve(slack, slack_ping_seconds=0.5)
        await readiness(server, "slack", "hearing")
        slack.chaos = lambda method: Fault.SERVER_ERROR
        slack.go_silent()
        assert (await readiness(server, "slack", "deaf")).status == 503
        await server.stop()


async def test_a_replica_on_standby_is_ready_and_takes_over(serve):
    first, second = await serve(), await serve()
    await readiness(first, "telegram", "hearing")
    assert (await readiness(second, "telegram", "standby")).status == 200
    await first.stop()
    assert (await readiness(second, "telegram", "hearing")).status == 200


async def test_a_database_that_is_down_is_reported_and_waited_out(serve, telegram, ann):
    server = await serve(database=await cluster().create_database())
    async with server.client() as client:
        ask_id = (await client.submit(read_request(REGION))).id
        card = await telegram.card()
        cluster().crash()
        waiting = asyncio.create_task(client.wait(ask_id))
        status, body, _ = await server.call("GET", "/readyz")
        assert (status, body["ready"], body["store"]) == (503, False, "unavailable")
        assert (await samples(server))["yourcall_store_up",] == 0
        status, problem, _ = await server.call("POST", "/v1/asks", REGION)
        assert (status, cluster().password in problem["error"]) == (503, False)
        await cluster().start()
        await ann.tap(card, "EU")
        assert (await waiting).values == {"region": "EU"}
    assert (await samples(server))["yourcall_store_up",] == 1


async def test_metrics_count_each_ask_once_and_name_none(server, telegram, ann, clock):
    answered = await server.ask(key="k")
    card = await telegram.card()
    await clock.advance(42)
    await ann.tap(card, "EU")
    for ask_id in (answered, await server.ask()):
        await server.call("DELETE", f"/v1/asks/{ask_id}")
    await server.ask()
    await server.call("GET", "/sign-in/a-secret")
    await server.call("GET", "/a-secret")
    found = await samples(server)
    assert found["yourcall_asks_created_total",] == 3
    assert found["yourcall_asks_settled_total", "answered"] == 1
    assert found["yourcall_asks_settled_total", "cancelled"] == 1
    assert found["yourcall_asks_open",] == 1
    assert found["yourcall_answer_seconds_sum",] == 42
    assert found["yourcall_bot_state", "telegram", "hearing"] == 1
    assert found["yourcall_http_requests_total", "DELETE", "/v1/asks/{id}", "200"] == 2
    assert answered not in str(found)
    assert "a-secret" not in str(found)


async def test_metrics_show_each_bots_backlog(server, telegram):
    async def backlog_is(count):
        return (await samples(server))["yourcall_delivery_backlog", "telegram"] == count

    telegram.chaos = lambda method: Fault.HTML_ERROR if method == "sendMessage" else None
    for _ in range(3):
        await server.ask()
    await eventually(lambda: backlog_is(3))
    assert (await samples(server))["yourcall_delivery_backlog", "web"] == 0
    telegram.chaos = None
    await eventually(lambda: backlog_is(0))


async def test_the_docs_list_every_metric(server):
    served = set(re.findall(r"# TYPE (yourcall_\w+)", (await server.call("GET", "/metrics")).body))
    listed = set(re.findall(r"\| `(yourcall_\w+)`", (docs.ROOT / "docs/production.md").read_text("utf-8")))
    assert listed == {name for name in served if not name.endswith("_created")}


def test_secrets_are_taken_out_of_messages_and_tracebacks():
    settings = Settings.load(environ={"YOURCALL_SLACK_SIGNING_SECRET": "hunter2 (x)"})
    message = (
        "hunter2 (x) /bot123456789:hunter2_aaaaaaaaaaaaaaaaaaaaaaaaaaa/getMe xoxb-1234-hunter2-aaaa "
        "GET /sign-in/hunter2 Authorization: Bearer hunter2 postgresql://me:hunter2@db/asks "
        "wss://example.com/link?ticket=hunter2 yca_hunter2aaaaaaaaaaaaaaaaaaaa whsec_a+/hunter2="
    )
    try:
        raise ValueError(message)
    except ValueError:
        record = logging.LogRecord("sdk", logging.ERROR, "", 0, "%s\n\x1b[2J", (message,), sys.exc_info())
    as_json, as_text = (Formatter(settings, as_json=flag).format(record) for flag in (True, False))
    assert "hunter2" not in as_json + as_text
    assert "\x1b" not in as_json + as_text
    assert "@db/asks" in json.loads(as_json)["exception"]
    assert "\n" not in as_json


async def test_a_line_that_a_full_disk_refuses_does_not_come_back_with_its_secrets():
    # The log's set-up is global, so it gets a process of its own.
    program = """
import logging, sys
from yourcall import Settings
from yourcall.handlers.http import logs

class FullOnce:
    def write(self, text):
        self.write = sys.__stderr__.write
        raise OSError(28, "No space left on device")

sys.stderr = FullOnce()
sys.stderr.flush = sys.__stderr__.flush
logs.configure(Settings.load(environ={"YOURCALL_LOG_FORMAT": "json"}))
logging.error("lost: %s", sys.argv[1])
logging.error("kept: %s", sys.argv[1])
"""
    code, _, log = await yourcall(program, "postgresql://me:hunter2@db/asks", command=(sys.executable, "-c"))
    assert code == 0
    assert "hunter2" not in log
    assert json.loads(log)["message"] == "kept: postgresql://[secret]@db/asks"
