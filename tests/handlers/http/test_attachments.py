"""Attachments and notices, through the API and the thin client."""

import gc
import io
import json
import tracemalloc
from asyncio import create_task, wait
from base64 import b64encode

import pytest

from tests.simulators.base import PATIENCE
from yourcall import QuestionHandler
from yourcall.desk import HistoryFilter
from yourcall.model.attachments import MAX_ATTACHED_BYTES
from yourcall.model.chat import Person
from yourcall.store.credentials import CredentialKind

PNG = b"\x89PNG\r\n\x1a\n"


def body(size, **fields):
    file = {"name": "a.png", "base64": b64encode(PNG.ljust(size, b"\xfe")).decode()}
    return io.BytesIO(json.dumps({"question": "Go?", "to": "web", "attachments": [file], **fields}).encode())


async def test_the_limit_is_for_attachments_alone(server):
    assert (await server.call("POST", "/v1/asks", data=body(MAX_ATTACHED_BYTES))).status == 201
    refused = await server.call("POST", "/v1/asks", data=body(MAX_ATTACHED_BYTES + 1))
    assert refused.status == 413 and "10 MiB" in refused.body["error"]
    assert (await server.call("POST", "/v1/asks", data=body(10, note="x" * 2**20))).status == 413


@pytest.mark.parametrize("query", ["", "&dialect=auto"])
async def test_a_waiting_request_holds_no_bytes(server, query):
    await server.ask(to="web")
    sent = body(5_000_000)
    tracemalloc.start()
    try:
        asking = create_task(server.call("POST", f"/v1/asks?wait=60{query}", data=sent))
        await server.waiting()
        gc.collect()
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    asking.cancel()
    await wait([asking])
    assert held < 3_000_000 < 5_000_000 < peak


async def test_the_thin_client_sends_files_format_and_show(server):
    image = PNG * 200_000
    async with QuestionHandler(settings=server.client_settings()) as human:
        approval = {"action": {"name": "run", "args": {"q": "SELECT 1"}, "show": {"q": "sql"}}}
        files = [image, {"name": "a.md", "text": "%PDF- 计划"}]
        asked = await human.submit(approval, to="web", allow="anyone", format="plain", attachments=files)
    request = await server.engine.service().request(asked.id)
    assert (request.format, request.questions[0].action.show) == ("plain", {"q": "sql"})
    stored = [await server.engine.store.attachments.file(asked.id, at) for at in range(len(files))]
    assert [(one.media_type, one.content) for one in stored] == [
        ("image/png", image),
        ("text/plain", "%PDF- 计划".encode()),
    ]


async def test_a_notice_is_sent_once_and_counted_as_no_ask(server, telegram):
    post = {"json": {"text": "Deployed."}, "headers": {"Idempotency-Key": "k"}}
    first, again = [await server.call("POST", f"/v1/notices?wait={PATIENCE}", **post) for _ in range(2)]
    assert (first.status, again.status, first.body["status"], len(telegram.messages)) == (
        201,
        200,
        "delivered",
        1,
    )
    metrics = (await server.call("GET", "/metrics")).body
    assert "yourcall_asks_created_total 0.0" in metrics and '"delivered"' not in metrics
    refused = await server.call("POST", "/v1/notices", {"text": "Hi", "too": "web"})
    assert (refused.status, refused.body["field"]) == (422, "too")


async def test_a_clients_notice_is_in_the_history_and_not_in_the_inbox(server):
    person = await server.engine.store.credentials.issue(CredentialKind.PERSON, "ann")
    async with QuestionHandler(settings=server.client_settings()) as human:
        sent = await human.notify("Deployed to EU.", to="web", attachments=[PNG], wait=PATIENCE)
    assert sent.status == "delivered"
    assert (await server.call("GET", "/v1/inbox", token=person)).body["asks"] == []
    answered = await server.call(
        "POST", f"/v1/asks/{sent.id}/answers", {"answers": {"q1": "x"}}, token=person
    )
    assert answered.status == 409
    bot = server.engine.runners.by_scheme["web"].bot
    history = await bot.desk.inbox.settled_in(Person("web:ann", "ann"), ["web"], HistoryFilter(), "")
    assert [item.card.summary for item in history.asks] == ["Deployed to EU."]
