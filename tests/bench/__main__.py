"""Measures yourcall beside its peers and two baselines, and prints Markdown tables."""

import argparse
import gc
import statistics
from collections import defaultdict
from contextlib import asynccontextmanager
from functools import partial

import uvloop

from tests.bench import bursts, crowds, features, measures, ours, peers, scale, starting
from tests.bench.stage import SLACK_SOCKET, SLACK_WEBHOOK, TELEGRAM_POLLING, TELEGRAM_WEBHOOK, staged
from tests.postgres import MISSING, Cluster, programs
from yourcall.handlers.http.descriptors import allow_many_sockets

HELD = (SLACK_SOCKET, TELEGRAM_POLLING)  # the transports that need no server
ALL = (SLACK_SOCKET, SLACK_WEBHOOK, TELEGRAM_POLLING, TELEGRAM_WEBHOOK)
SECTIONS = (
    "cycles",
    "long",
    "processes",
    "waiting",
    "scale",
    "start",
    "bursts",
    "threads",
    "exits",
    "features",
)


class Bench:
    def __init__(self, seconds, rounds, cluster):
        self.seconds, self.rounds, self.cluster = seconds, rounds, cluster

    def on_postgres(self, subject):
        @asynccontextmanager
        async def started(stage):
            async with subject(stage, await self.cluster.create_database()) as running:
                yield running

        return started

    async def table(self, title, rows, columns, rounds=None):
        """Each round takes every row in turn, so that the machine's moods fall on all alike."""
        figures = defaultdict(lambda: defaultdict(list))
        for _ in range(rounds or self.rounds):
            for name, transports, measure in rows:
                for transport in transports:
                    async with staged(transport) as stage:
                        for column, value in (await measure(stage)).items():
                            figures[name, transport.name][column].append(value)
                    gc.collect()
        print(f"\n### {title}\n\n| | Transport | {' | '.join(columns)} |\n|---|---|{'--:|' * len(columns)}")
        for row, values in figures.items():
            print("|", " | ".join([*row, *(_shown(values[column]) for column in columns)]), "|", flush=True)

    def speed(self, subject, longer=1, agents=measures.AGENTS):
        async def measure(stage):
            async with subject(stage) as running:
                figures = await measures.latency(stage, running, self.seconds)
                return figures | await measures.throughput(stage, running, longer * self.seconds, agents)

        return measure

    async def cycles(self):
        rows = [
            ("yourcall, MCP", HELD, ours.mcp),
            ("call-a-human-mcp, MCP", HELD, peers.call_a_human),
            ("yourcall, HTTP", ALL, ours.http),
            ("awaithumans, HTTP", [SLACK_WEBHOOK], peers.awaithumans),
            ("textbook, HTTP", [SLACK_WEBHOOK, TELEGRAM_POLLING], peers.textbook),
            ("floor, HTTP", [SLACK_WEBHOOK], peers.floor),
            ("yourcall, library", HELD, ours.library),
            ("yourcall, HTTP, PostgreSQL", HELD, self.on_postgres(ours.http)),
        ]
        rows = [(name, transports, self.speed(subject)) for name, transports, subject in rows]
        rows.append(("awaithumans, HTTP, 20 agents", [SLACK_WEBHOOK], self.speed(peers.awaithumans, 2, 20)))
        await self.table(
            "One short question", rows, ["cycles/s", "CPU ms a cycle", "p50 ms", "p99 ms", "calls"]
        )

    async def long(self):
        http, library = (partial(subject, request=ours.twenty_long) for subject in (ours.http, ours.library))
        rows = [
            ("yourcall, HTTP", HELD, self.speed(http, 4)),
            ("yourcall, library", [SLACK_SOCKET], self.speed(library, 4)),
            ("yourcall, HTTP, PostgreSQL", [SLACK_SOCKET], self.speed(self.on_postgres(http), 4)),
        ]
        await self.table("Twenty long questions", rows, ["cycles/s", "CPU ms a cycle", "p50 ms", "calls"], 1)

    async def processes(self):
        async def across(stage, database=None):
            with ours.scratch() as folder:
                database = database or folder / "asks.db"
                async with ours.serving(stage, database), ours.http(stage, database) as second:
                    return await measures.latency(stage, second, self.seconds)

        async def on_postgres(stage):
            return await across(stage, await self.cluster.create_database())

        rows = [("SQLite", [SLACK_SOCKET], across), ("PostgreSQL", [SLACK_SOCKET], on_postgres)]
        await self.table("Tap on one process, waiter on another", rows, ["p50 ms", "p99 ms"])

    async def waiting(self):
        async def measure(subject, stage):
            async with subject(stage) as running:
                return await measures.idling(stage, running, 3 * self.seconds)

        rows = [
            ("yourcall, HTTP", [SLACK_WEBHOOK, TELEGRAM_POLLING], ours.http),
            ("textbook, HTTP", [SLACK_WEBHOOK, TELEGRAM_POLLING], peers.textbook),
            ("awaithumans, HTTP", [SLACK_WEBHOOK], peers.awaithumans),
            ("yourcall, MCP", [SLACK_SOCKET], ours.mcp),
            ("call-a-human-mcp, MCP", [SLACK_SOCKET], peers.call_a_human),
        ]
        rows = [(name, transports, partial(measure, subject)) for name, transports, subject in rows]
        await self.table("1,000 agents waiting", rows, ["cards posted", "MiB", "% of a core"], 1)

    async def scale(self):
        measure = partial(scale.measure, seconds=2 * self.seconds)
        full = partial(measure, waiting=10_000, open=100_000, settled=1_000_000)
        rows = [
            ("Next to empty", [SLACK_SOCKET], partial(measure, waiting=0, open=1, settled=1)),
            ("10,000 waiting, 100,000 open, 1,000,000 settled", [SLACK_SOCKET], full),
        ]
        await self.table("A full store", rows, ["p50 ms", "p99 ms", "MiB", "restart ms"])

    async def bursts(self):
        await bursts.tables()

    async def features(self):
        await features.table()

    async def start(self):
        times = 5
        rows = [
            (
                f"yourcall, {name}, {mode.__name__}",
                HELD,
                partial(starting.of_command, command=command, mode=mode, times=times),
            )
            for name, command in (("CLI", starting.cli), ("hook", starting.hook))
            for mode in (starting.thin, starting.embedded)
        ]
        for name, subject in (("yourcall, MCP", ours.mcp), ("call-a-human-mcp, MCP", peers.call_a_human)):
            rows.append((name, HELD, partial(starting.of_server, subject=subject, times=times)))
        await self.table("From process start to the card", rows, ["ms"])

    async def threads(self):
        rows = [
            ("One shared engine", HELD, crowds.of_threads),
            ("An engine for each call", HELD, crowds.of_threads_with_own_engines),
        ]
        await self.table("100 blocking threads", rows, ["descriptors", "CPU s"], 1)

    async def exits(self):
        rows = [
            ("CLI", HELD, crowds.of_commands),
            ("Hook", HELD, partial(crowds.of_commands, command=crowds.hook)),
            ("CLI, without detaching", HELD, partial(crowds.of_commands, detaching=False)),
        ]
        await self.table(
            "From the tap until the command has exited, 14 at once", rows, ["p50 ms", "p99 ms"], 1
        )


def _shown(values):
    if None in values:
        return "stalls"
    value = statistics.median(values)
    return (
        f"{value:,.0f}" if value >= 100 or value == round(value) else f"{value:.{1 if value >= 10 else 2}f}"
    )


async def main(sections, seconds, rounds):
    for peer in peers.REQUIREMENTS:
        peers.python_of(peer)
    cluster = Cluster(fsync=True)
    try:
        for section in sections:
            await getattr(Bench(seconds, rounds, cluster), section)()
    finally:
        cluster.remove()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--seconds", type=float, default=3, help="for each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is shown")
    arguments = parser.parse_args()
    if not programs():
        parser.error(MISSING)
    allow_many_sockets()
    gc.disable()  # the harness's own pauses would be counted against the subject
    uvloop.run(main(arguments.only, arguments.seconds, arguments.rounds))
