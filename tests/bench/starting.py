"""From a process's start to its first card."""

import json
import statistics
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path

from tests.bench import ours
from tests.bench.drivers import spawned
from tests.bench.measures import in_background
from tests.processes import TOKEN

YOURCALL = Path(sys.executable).with_name("yourcall")


def cli(tag):
    return ("ask", f"Which region for {tag}?", "-o", "EU", "-o", "US"), ""


def hook(tag):
    options = [{"label": label, "description": label} for label in ("EU", "US")]
    question = {"question": f"Which region for {tag}?", "header": "Region", "options": options}
    event = {"hook_event_name": "PreToolUse", "tool_name": "AskUserQuestion", "cwd": "/project"}
    return ("hook",), json.dumps(event | {"tool_input": {"questions": [question]}})


@asynccontextmanager
async def embedded(stage):
    with ours.configured(stage) as env:
        yield env


@asynccontextmanager
async def thin(stage):
    async with ours.serving(stage) as (_, url, _):
        yield {"YOURCALL_URL": url, "YOURCALL_API_TOKEN": TOKEN}


async def of_command(stage, command, mode, times):
    async def ask(tag):
        arguments, stdin = command(tag)
        async with spawned(YOURCALL, *arguments, env=env) as process:
            out, _ = await process.communicate(stdin.encode())
            assert b"EU" in out, out

    async def once():
        began = time.perf_counter()
        return (await stage.run(ask)).posted_at - began

    async with mode(stage) as env:
        return await _median(once, times)


async def of_server(stage, subject, times):
    async def once():
        began, cycle = time.perf_counter(), stage.open_cycle(answered=False)
        async with subject(stage) as running, in_background([running.ask(cycle.tag)]):
            await cycle.posted.wait()
        return cycle.posted_at - began

    return await _median(once, times)


async def _median(once, times):
    await once()  # the first run also writes bytecode and creates the database
    return {"ms": 1000 * statistics.median([await once() for _ in range(times)])}
