"""Trouble that needs asks of its own: a deaf spell, a flood and a fork. Their evidence goes to the Play."""

import asyncio
import copy
import itertools
import math
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from tests.faults.checks import Answer, Spell
from tests.faults.play import APPROVAL, CHOICE, Scene, tap
from tests.processes import running
from tests.simulators.base import Fault
from tests.simulators.telegram.refusals import Refusal
from yourcall.model.buttons import Button
from yourcall.model.result import Result

FLOOD_PER_S = 15  # to each chat, which takes one stack of ten a second
FIRST_WAVE = 100
FORK_PATIENCE_S = 30
_LISTENING_CALLS = ("apps.connections.open", "getUpdates", "getWebhookInfo")
_FORKER = (sys.executable, str(Path(__file__).with_name("forker.py")))
_numbers = itertools.count()


def _scene(play, platform, services=None):
    return Scene(play, number := next(_numbers), f"episode/{number}", platform, services)


async def deaf_spell(play, slack, telegram, until):
    """Both platforms take posts and hold back every tap, while asks with defaults reach their deadlines."""

    async def tapped_unheard(scene):
        await scene.ask(CHOICE | {"default": "red"}, timeout=play.timeout)
        await scene.answer(scene.ann, "blue")

    async def left_unheard(scene):
        await scene.ask(CHOICE | {"default": "red"}, timeout=play.timeout)

    def as_bad_input(others):
        return lambda method: Fault.SERVER_ERROR if method in _LISTENING_CALLS else others and others(method)

    usual = slack.chaos, telegram.chaos
    slack.chaos, telegram.chaos = map(as_bad_input, usual)
    play.spells.append(spell := Spell(time.time(), math.inf))
    telegram.updates.refuse_poll(Refusal(500, "Internal Server Error: restart"))
    await slack.drop_sockets()
    async with asyncio.TaskGroup() as scenes:
        for platform, plot in itertools.product((slack, telegram), (tapped_unheard, left_unheard) * 3):
            scenes.create_task(_scene(play, platform).run(plot))
        await until
        slack.chaos, telegram.chaos = usual
        spell.end = time.time()


async def flood(play, flooders, seconds, timeout):
    """`flooders` ask under a token of their own, in the very chat where others want approvals."""

    def chat(scene):
        return scene.person("p0").direct

    async def flooding(scene):
        await scene.ask(CHOICE | {"default": "red"}, to=chat(scene), timeout=timeout)

    async def beside_a_flood(scene):
        await scene.ask(APPROVAL, to=chat(scene), timeout=2 * timeout)
        scene.evidence.has_right_of_way = True
        await scene.answer("p0", "Approve")

    async with asyncio.TaskGroup() as scenes:
        for platform in play.platforms * FIRST_WAVE:
            scenes.create_task(_scene(play, platform, flooders).run(flooding))
        for beat in range(1, int(seconds * FLOOD_PER_S) + 1):
            for platform in play.platforms:
                scenes.create_task(_scene(play, platform, flooders).run(flooding))
                if beat % (4 * FLOOD_PER_S) == FLOOD_PER_S:
                    scenes.create_task(_scene(play, platform).run(beside_a_flood))
            await asyncio.sleep(1 / FLOOD_PER_S)


async def fork(play, platform, variables, *, killed):
    """A process with a handler open forks a child that asks, and then closes its handler or is killed."""
    person, question = platform.person("p0"), f"Fork {next(_numbers)}?"
    env = variables | {"YOURCALL_TO": person.direct}
    async with running(question, env=env, command=_FORKER) as parent:
        pipes = parent.process
        child = int(await pipes.stdout.readline())
        try:
            card = copy.copy(await platform.card(question))
            evidence = play.evidence[Button.unpack(card.buttons["Reject"]).ask_id]
            evidence.kind = "fork"
            evidence.answers.append(answer := Answer(person.id, "p0", ["reject"]))
            with suppress(TimeoutError):  # the checks tell what is missing
                async with asyncio.timeout(FORK_PATIENCE_S):
                    if killed:
                        parent.signal(signal.SIGKILL)
                    else:
                        pipes.stdin.close()
                        await pipes.stderr.readuntil(b"closed\n")
                    await tap(platform, person, card, "Reject")
                    answer.acknowledged_at = time.time()
                    if line := await pipes.stdout.readline():
                        evidence.told.append(Result.model_validate_json(line))
                    await pipes.stdout.read()  # until both have exited
                    child = None
        finally:
            if child:
                with suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
