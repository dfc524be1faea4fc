"""Many callers on one database and no server: threads in one process, and commands that run at once."""

import asyncio
import json
import statistics
import sys
import time
from contextlib import AsyncExitStack

import psutil

from tests.bench import ours
from tests.bench.drivers import STARTING, spawned

_WITHOUT_DETACHING = "import sys; from yourcall.handlers.cli import main; sys.exit(main(sys.argv[1:]))"


def cli(label):
    return ("ask", "Which region?", "-o", label, "-o", "US"), ""


def hook(label):
    options = [{"label": each, "description": "A region"} for each in (label, "US")]
    question = {"question": "Which region?", "header": "Region", "options": options}
    event = {"hook_event_name": "PreToolUse", "tool_name": "AskUserQuestion", "cwd": "/project"}
    return ("hook",), json.dumps(event | {"session_id": label, "tool_input": {"questions": [question]}})


async def buttons_for(simulator, count):
    """Wait for the buttons pick0z, pick1z and so on, on cards or on stacks. Return each with its message."""

    def find(label):
        shown = ((message, text) for message in simulator.messages for text in message.buttons)
        return next(((message, text) for message, text in shown if label in text), None)

    return [await simulator.until(lambda n=n: find(f"pick{n}z"), STARTING) for n in range(count)]


async def all_closed(simulator):
    while still_open := sum(len(message.buttons) for message in simulator.messages):
        await simulator.until(
            lambda n=still_open: sum(len(message.buttons) for message in simulator.messages) != n
        )


async def of_threads(stage, count=100, *, shared=True, python=sys.executable):
    """The descriptors that are open while all wait, and the processor time of the whole program."""
    program = (python, "-m", "tests.bench.threads", count, "shared" if shared else "own")
    with ours.configured(stage) as env:
        async with spawned(*program, env=env) as process:
            buttons = await buttons_for(stage.simulator, count)
            descriptors = psutil.Process(process.pid).num_fds()
            for message, text in buttons:
                await stage.people[0].tap(message, text)
            out, _ = await process.communicate()
            assert process.returncode == 0
    await all_closed(stage.simulator)
    return {"descriptors": descriptors, "CPU s": float(out)}


async def of_threads_with_own_engines(stage):
    """The baseline. On a slow machine its engines starve each other until their calls time out."""
    try:
        async with asyncio.timeout(STARTING):
            return await of_threads(stage, shared=False)
    except TimeoutError:
        return {"descriptors": None, "CPU s": None}


async def of_commands(stage, count=14, *, command=cli, detaching=True, python=sys.executable, pause=0.02):
    """With pacing on, the person taps every card in quick succession, the oldest first."""
    program = (python, "-m", "yourcall.handlers.cli") if detaching else (python, "-c", _WITHOUT_DETACHING)
    stage.simulator.rate_limits = True

    async def answer(number, process, button):
        await asyncio.sleep(number * pause)
        began = time.perf_counter()
        await stage.people[0].tap(*button)
        out, _ = await process.communicate()
        assert f"pick{number}z".encode() in out and process.returncode == 0, out
        return 1000 * (time.perf_counter() - began)

    with ours.configured(stage) as env:
        async with AsyncExitStack() as stack:
            processes = []
            for number in range(count):
                arguments, stdin = command(f"pick{number}z")
                starting = spawned(*program, *arguments, env=env | {"YOURCALL_PACING": "on"})
                processes.append(process := await stack.enter_async_context(starting))
                process.stdin.write(stdin.encode())
                process.stdin.close()
            buttons = await buttons_for(stage.simulator, count)
            times = await asyncio.gather(*map(answer, range(count), processes, buttons))
            if detaching:  # otherwise the cards that the last command leaves wait for the next process
                await all_closed(stage.simulator)
            await until_none_left(env["YOURCALL_DATABASE"])
    p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
    return {"p50 ms": statistics.median(times), "p99 ms": p99}


def processes_on(database):
    """The running processes, detached or not, that were started with this database."""
    found = psutil.process_iter(["environ"])
    return [each for each in found if (each.info["environ"] or {}).get("YOURCALL_DATABASE") == database]


async def until_none_left(database):
    async with asyncio.timeout(30):
        while processes_on(database):
            await asyncio.sleep(0.05)
