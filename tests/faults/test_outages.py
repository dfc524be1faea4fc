"""A real server whose store fails: it says so, acknowledges nothing, and recovers without a restart."""

import asyncio
import re
import resource
from contextlib import asynccontextmanager

import aiohttp
import pytest

from tests.faults.chaos import full_disk
from tests.postgres import cluster
from tests.processes import Server
from tests.simulators.slack.delivery import Unacknowledged

CHOICE = {"question": "Which region?", "options": ["EU", "US"]}


@asynccontextmanager
async def outage(kind, server):
    if kind == "full disk":
        with full_disk(server.pid):
            yield "cannot use the database .*asks.db: .*disk"
    else:
        cluster().crash()
        yield "cannot use the PostgreSQL database"
        await cluster().start()


@pytest.mark.parametrize("kind", ["full disk", "unreachable database"])
async def test_nothing_is_acknowledged_until_the_store_is_back(kind, slack, telegram, environment, database):
    if kind == "unreachable database":
        database = await cluster().create_database()
    elif not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit another process's files")
    ann, bob = slack.person("ann"), telegram.person("bob")
    ann.persistent = False
    async with Server() as server:
        await server.start(environment(slack, telegram, webhook=server.url, database=database))
        async with (
            aiohttp.ClientSession(server.url, headers=server.headers) as http,
            server.client() as client,
        ):

            async def ask(person):
                async with http.post(
                    "/v1/asks", json={"questions": [CHOICE], "to": person.direct}
                ) as response:
                    return response.status, await response.json()

            ids = [(await ask(person))[1]["id"] for person in (ann, bob)]
            waits = asyncio.gather(*map(client.wait, ids))
            cards = await slack.card(), await telegram.card()
            async with outage(kind, server) as words:
                status, problem = await ask(ann)
                assert (status, problem["code"]) == (503, "unavailable")
                assert re.search(words, problem["error"])
                with pytest.raises(Unacknowledged, match="HTTP 5"):
                    await ann.tap(cards[0], "EU")
                query, update = bob.press(cards[1], cards[1].buttons["US"])
                await telegram.until(
                    lambda: "503" in telegram.updates.last_error.get("last_error_message", "")
                )
                assert not (update.confirmed.is_set() or query.answered.is_set() or waits.done())

            # Telegram sends its tap again by itself; on Slack the person saw an error, and does.
            await ann.tap(cards[0], "US")
            assert [result.values for result in await waits] == [{"q1": "US"}] * 2
            assert (await slack.closed("Answered"), await telegram.closed("Answered")) == cards
            assert (await ask(ann))[0] == 201
        assert "Traceback" not in server.log
