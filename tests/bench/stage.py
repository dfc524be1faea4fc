"""A simulated platform, with people who answer whatever is posted, and the timing of each cycle."""

import asyncio
import itertools
import re
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator

THINKING = 0.01  # call-a-human-mcp drops a tap that comes sooner
TAP_AGAIN = 0.5  # and under load, a later one too
PEOPLE = 50

_TAG = re.compile(r"cycle\d+z")


class Transport(NamedTuple):
    name: str
    simulator: type
    webhook: bool


SLACK_SOCKET = Transport("Slack socket", SlackSimulator, webhook=False)
SLACK_WEBHOOK = Transport("Slack webhook", SlackSimulator, webhook=True)
TELEGRAM_POLLING = Transport("Telegram polling", TelegramSimulator, webhook=False)
TELEGRAM_WEBHOOK = Transport("Telegram webhook", TelegramSimulator, webhook=True)


@dataclass
class Cycle:
    """Ask, post, tap, the agent returns, the card closes."""

    tag: str
    person: object
    answered: bool
    posted_at: float | None = None
    tapped_at: float | None = None
    returned_at: float | None = None
    posted: asyncio.Event = field(default_factory=asyncio.Event)
    closed: asyncio.Event = field(default_factory=asyncio.Event)


class Stage:
    def __init__(self, transport, simulator):
        self.transport = transport
        self.simulator = simulator
        self.people = [simulator.person(f"person{number}") for number in range(PEOPLE)]
        self.respond = self.tap  # a subject whose card takes more than a tap replaces it
        self.taps_again = False
        self._numbers = itertools.count()
        self._by_tag, self._by_message = {}, {}
        self._responding = set()
        simulator.on_message = self._saw

    def open_cycle(self, *, answered=True):
        number = next(self._numbers)
        cycle = Cycle(f"cycle{number}z", self.people[number % PEOPLE], answered)
        self._by_tag[cycle.tag] = cycle
        return cycle

    def person_for(self, tag):
        return self._by_tag[tag].person

    async def run(self, ask):
        """One whole cycle; `ask` takes the text that identifies it, and checks the answer."""
        cycle = self.open_cycle()
        await ask(cycle.tag)
        cycle.returned_at = time.perf_counter()
        await cycle.closed.wait()
        return cycle

    async def tap(self, cycle, message):
        label = next(iter(message.buttons))
        while True:
            cycle.tapped_at = time.perf_counter()
            await cycle.person.tap(message, label)
            if not self.taps_again:
                return
            await asyncio.sleep(TAP_AGAIN)
            if not message.buttons:
                return

    def _saw(self, message):
        key = message.chat, message.id
        is_open = any(message.buttons.values())  # a mere link may stay on a closed card
        if key not in self._by_message:
            if not (tag := _TAG.search(message.text)) or not is_open:
                return
            cycle = self._by_message[key] = self._by_tag.pop(tag[0])
            cycle.posted_at = time.perf_counter()
            cycle.posted.set()
        cycle = self._by_message[key]
        if not is_open:
            self._by_message.pop(key).closed.set()
        elif cycle.answered:
            task = asyncio.create_task(self._think(cycle, message))
            self._responding.add(task)
            task.add_done_callback(self._responding.discard)

    async def _think(self, cycle, message):
        await asyncio.sleep(THINKING)
        await self.respond(cycle, message)

    def close(self):
        for task in self._responding:
            task.cancel()


@asynccontextmanager
async def staged(transport):
    async with transport.simulator() as simulator:
        stage = Stage(transport, simulator)
        try:
            yield stage
        finally:
            stage.close()
