"""The fault run: `python -m tests.faults.run --asks 10000 --database postgresql --seed 1`.

The seed fixes each ask's plot and the order of the disasters. How they interleave is up to the machine.
The last third of the asks crowd into a few paced chats, so that they come in stacks.
"""

import argparse
import asyncio
import io
import itertools
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, redirect_stderr
from dataclasses import dataclass
from pathlib import Path

from tests.faults import hurried
from tests.faults.chaos import Chaos
from tests.faults.checks import judge
from tests.faults.episodes import flood, fork
from tests.faults.play import CHATS, CROWDED_CHATS, Play
from tests.faults.relay import Relay
from tests.faults.stacks import Item
from tests.postgres import MISSING, Cluster, programs
from tests.processes import COMMAND, Server
from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator
from yourcall.store.credentials import CredentialKind
from yourcall.store.store import Store

_EPISODES = ("tapped_unheard", "left_unheard", "fork", "flooding", "beside_a_flood")
# A line of the log, with the lines after it that are not JSON.
_ERROR = re.compile(r'^.*(?:Traceback|"level": "error").*(?:\n[^{].*)*', re.MULTILINE)


@dataclass
class Report:
    faults: dict[str, list[str]]  # by check
    figures: dict[str, int]
    log: str


async def run(asks, database, seed, *, webhooks=False, quick=False) -> Report:
    """`database` is the path of a SQLite file, or a Cluster."""
    began, rounds = time.monotonic(), max(asks // 1000, 1)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        slack, telegram = await enter(SlackSimulator()), await enter(TelegramSimulator())
        location = reached_at = database
        if isinstance(database, Cluster):
            location = await database.create_database()
            database = database, await enter(Relay(location))
            reached_at = database[1].url
        servers = [await enter(Server()) for _ in range(2 if quick else 3)]
        front = (await enter(Relay(*(server.url for server in servers)))).url if webhooks else None
        variables = {"YOURCALL_DATABASE": reached_at, "YOURCALL_PACING": "off"}
        variables |= slack.settings(front) | telegram.settings(front)
        async with asyncio.TaskGroup() as starting:
            for server in servers:
                starting.create_task(server.start(variables))

        clients = [await enter(server.client()) for server in servers]
        play = Play(clients, [slack, telegram], seed, timeout=0.5 if quick else 2)
        chaos = Chaos(servers, slack, telegram, database, seed, quick=quick)

        async def act(count, chats, rounds):
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(play.perform(count, 25 if quick else 100, chats))
                tasks.create_task(chaos.rage(play, count, rounds))
            chaos.calm()
            await play.close_strays(location)  # before the chats are paced in earnest

        async def restart(command, pacing):
            await asyncio.gather(*(server.stop() for server in servers))
            for server in servers:
                server.command = command
            await asyncio.gather(
                *(server.start(variables | {"YOURCALL_PACING": pacing}) for server in servers)
            )

        crowded = asks // 3
        await act(asks - crowded, CHATS, rounds - rounds // 3)
        await restart(hurried.COMMAND, "on")
        await act(crowded, CROWDED_CHATS, max(rounds // 3, 1))

        if not webhooks:  # so that each parent holds the bots when it forks
            await asyncio.gather(*(server.stop() for server in servers))
        forks = list(itertools.product([slack, telegram], [False, True]))
        for platform, killed in forks[::3] if quick else forks * rounds:
            await fork(play, platform, variables, killed=killed)

        await restart(COMMAND, "on")
        async with Store(location) as store:
            token = await store.credentials.issue(CredentialKind.AGENT, "flooder")
        flooders = [await enter(server.client(token)) for server in servers]
        play.owners["flooder"] = flooders[0]
        await flood(play, flooders, seconds=2 if quick else 20, timeout=4 if quick else 10)
        await play.audit(location)
        log = "".join(server.log for server in servers)

    faults = judge(play.evidence) | {
        "calls that a platform refused as malformed": slack.violations + telegram.violations,
        "unexpected errors in the logs": _ERROR.findall(log),
    }
    figures = _figures(play) | dict(sorted(chaos.counts.items()))
    figures |= {"409s from Telegram": telegram.conflicts, "seconds": round(time.monotonic() - began)}
    return Report(faults, figures, log)


def _figures(play):
    asks = play.evidence.values()
    cards = sum(len(ask.cards) for ask in asks)
    return {
        "asks": sum(bool(ask.kind) for ask in asks),
        **{f"asks: {kind.replace('_', ' ')}": sum(ask.kind == kind for ask in asks) for kind in _EPISODES},
        "most cards ahead of an approval in a flood": max(
            ask.cards_ahead for ask in asks if ask.has_right_of_way
        ),
        "asked again after an undelivered first try": sum(not ask.kind for ask in asks),
        **Counter(sorted(ask.stored.status.value for ask in asks if ask.stored)),
        "answers acknowledged": sum(len(ask.answers) for ask in asks),
        "cards": cards,
        "cards that were items of stacks": sum(isinstance(card, Item) for ask in asks for card in ask.cards),
        **{f"taps on {label}": count for label, count in sorted(play.taps.items())},
        "duplicate cards": cards - sum(len({(card.chat, type(card)) for card in ask.cards}) for ask in asks),
        "cards that closed only when tapped": play.strays,
    }


async def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults.run", description=__doc__)
    parser.add_argument("--asks", type=int, default=10_000)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--webhooks", action="store_true", help="in place of Socket Mode and polling")
    parser.add_argument("--log", type=Path, help="keep the servers' logs in this file")
    options = parser.parse_args()
    async with AsyncExitStack() as stack:
        database = f"{stack.enter_context(tempfile.TemporaryDirectory())}/asks.db"
        if options.database == "postgresql":
            database = Cluster(fsync=True) if programs() else sys.exit(MISSING)
            stack.callback(database.remove)
        with redirect_stderr(io.StringIO()):  # each server prints the end of its log
            report = await run(options.asks, database, options.seed, webhooks=options.webhooks)
    if options.log:
        options.log.write_text(report.log)
    for name, figure in report.figures.items():
        print(f"{figure:>8,}  {name}")
    for name, faults in report.faults.items():
        print(f"{len(faults):>8,}  {name}", *faults[:5], sep="\n          ")
    return any(report.faults.values())


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
