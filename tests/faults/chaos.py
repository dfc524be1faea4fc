"""Replicas, their database and their platforms, and all that is done to them."""

import asyncio
import itertools
import random
import resource
import sqlite3
from collections import Counter
from contextlib import closing, contextmanager

from tests.faults.episodes import deaf_spell
from tests.simulators.base import Fault

# The chance of each, for every call to a platform.
CALL_FAULTS = {
    Fault.RATE_LIMIT: 0.01,
    Fault.SERVER_ERROR: 0.01,
    Fault.HTML_ERROR: 0.01,
    Fault.LOST_RESPONSE: 0.01,
}
SLOW_CALL_FAULTS = {Fault.HANG: 0.0005}
PAST_GRACE_S = 70  # a deadline that finds the bot deaf is put off by up to 60 s
REPEATED = REORDERED = 0.05


@contextmanager
def full_disk(*pids):
    """No write to a file succeeds in these processes. Unlike a small file system, it needs no root."""
    limits = {pid: resource.prlimit(pid, resource.RLIMIT_FSIZE) for pid in pids}
    for pid, (_, most) in limits.items():
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, most))
    try:
        yield
    finally:
        for pid, limit in limits.items():
            resource.prlimit(pid, resource.RLIMIT_FSIZE, limit)


class Chaos:
    def __init__(self, servers, slack, telegram, database, seed, *, quick):
        """`database` is a path, or a Cluster and the Relay to it. `quick` leaves out what is slow to heal."""
        self.counts = Counter()
        self._servers, self._slack, self._telegram, self._database = servers, slack, telegram, database
        self._chance = random.Random(seed)
        self._calls = random.Random(f"{seed}/calls")
        self._faults = CALL_FAULTS if quick else CALL_FAULTS | SLOW_CALL_FAULTS
        self._spells_s = itertools.chain([] if quick else [PAST_GRACE_S], itertools.repeat(2 if quick else 5))
        self._longest = 0.3 if quick else 3
        self._disasters = [self.server_killed]
        if isinstance(database, str):
            self._disasters += [self.all_servers_killed, self.database_locked]
            self._disasters += [self.disk_full] if hasattr(resource, "prlimit") else []
        else:
            self._disasters += [self.database_crashed, self.commit_response_lost]
            self._disasters += [] if quick else [self.all_servers_killed, self.database_half_open]
        if not slack.webhook_url:
            self._disasters += [self.deaf_spell]
        if not quick:
            self._disasters += [self.server_killed] * 3
            if not slack.webhook_url:
                self._disasters += [self.slack_socket_half_open, self.slack_socket_dropped]
            self._disasters += [self.telegram_poll_half_open]
        self._repeat_and_reorder_slack()

    async def rage(self, play, asks, rounds):
        """Each disaster happens once a round, spread evenly over the asks."""
        plan = [
            each for _ in range(rounds) for each in self._chance.sample(self._disasters, len(self._disasters))
        ]
        self._play = play
        self._slack.chaos = self._telegram.chaos = self._call_fault
        self._telegram.updates.random.seed(self._chance.random())
        self._telegram.updates.repeat, self._telegram.updates.reorder = REPEATED, REORDERED
        for number, disaster in enumerate(plan):
            while play.finished < asks * (number + 0.5) / (len(plan) + 1):
                await asyncio.sleep(0.005)
            if await disaster() is not False:
                self.counts[disaster.__name__.replace("_", " ")] += 1

    def calm(self):
        self._slack.chaos = self._telegram.chaos = None

    def _call_fault(self, method):
        for fault, chance in self._faults.items():
            if self._calls.random() < chance:
                self.counts[f"call: {fault.name.lower().replace('_', ' ')}"] += 1
                return fault
        return None

    def _repeat_and_reorder_slack(self):
        send = self._slack.delivery.send

        async def unreliably(payload, retry=0):
            if self._calls.random() < REORDERED:
                await asyncio.sleep(self._calls.uniform(0, 0.05))
            copies = [payload]
            if self._calls.random() < REPEATED:
                person = self._slack.people.get(payload.get("user", {}).get("id"))
                copies.append(payload | {"trigger_id": self._slack.trigger(person)} if person else payload)
            outcomes = await asyncio.gather(*(send(copy, retry) for copy in copies), return_exceptions=True)
            if all(isinstance(outcome, Exception) for outcome in outcomes):
                raise outcomes[0]
            return next(outcome for outcome in outcomes if not isinstance(outcome, Exception))

        self._slack.delivery.send = unreliably

    async def _a_while(self):
        await asyncio.sleep(self._chance.uniform(0.1, 1) * self._longest)

    async def server_killed(self):
        await self._chance.choice(self._servers).restart()

    async def all_servers_killed(self):
        await asyncio.gather(*(server.restart() for server in self._servers))

    async def disk_full(self):
        with full_disk(*(server.pid for server in self._servers)):
            await self._a_while()

    async def database_locked(self):
        with closing(sqlite3.connect(self._database, timeout=60, check_same_thread=False)) as rival:
            await asyncio.to_thread(rival.execute, "BEGIN IMMEDIATE")
            await self._a_while()

    async def database_crashed(self):
        cluster, _ = self._database
        cluster.crash()
        await self._a_while()
        await cluster.start()

    async def commit_response_lost(self):
        _, relay = self._database
        relay.lose_response(to=b"UPDATE asks")

    async def database_half_open(self):
        _, relay = self._database
        relay.go_dark()
        await self._a_while()
        relay.restore()

    async def deaf_spell(self):
        await deaf_spell(self._play, self._slack, self._telegram, until=asyncio.sleep(next(self._spells_s)))

    async def slack_socket_half_open(self):
        self._slack.go_silent()
        return bool(self._slack.delivery.sockets)

    async def slack_socket_dropped(self):
        await self._slack.drop_sockets()

    async def telegram_poll_half_open(self):
        if self._telegram.updates.webhook:
            return False
        self._telegram.fail("getUpdates", Fault.HANG)
        return True
