"""`python -m tests.faults.waking` times a tap on one server, until an agent waiting on another returns."""

import asyncio
import statistics
import tempfile
import time

from tests.postgres import Cluster
from tests.processes import Server
from tests.simulators.slack import SlackSimulator
from yourcall.reader import read_request

ROUNDS = 200


async def measure(database) -> list[float]:
    async with SlackSimulator() as slack, Server() as tapped, Server() as waited_on:
        ann, times = slack.person("ann"), []
        variables = slack.settings(tapped.url) | {"YOURCALL_DATABASE": database, "YOURCALL_PACING": "off"}
        for server in (tapped, waited_on):
            await server.start(variables)
        async with waited_on.client() as client:
            for number in range(ROUNDS):
                request = read_request(
                    {"question": f"Number {number}?", "options": ["A", "B"]}, to=ann.direct
                )
                waiting = asyncio.create_task(client.wait((await client.submit(request)).id))
                card = await slack.card(f"Number {number}?")
                await asyncio.sleep(0.02)  # for the wait to arrive first
                began, tapping = time.perf_counter(), asyncio.create_task(ann.tap(card, "A"))
                await waiting
                times.append(time.perf_counter() - began)
                await tapping
    return times


async def main():
    cluster = Cluster(fsync=True)
    try:
        with tempfile.TemporaryDirectory() as folder:
            for kind, database in (
                ("sqlite", f"{folder}/asks.db"),
                ("postgresql", await cluster.create_database()),
            ):
                centiles = statistics.quantiles(await measure(database), n=100)
                print(f"{kind}: median {centiles[49] * 1000:.1f} ms, p99 {centiles[98] * 1000:.1f} ms")
    finally:
        cluster.remove()


if __name__ == "__main__":
    asyncio.run(main())
