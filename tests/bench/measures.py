"""What is measured of a running subject."""

import asyncio
import statistics
import time
from contextlib import asynccontextmanager, suppress

import psutil

AGENTS = 50
ARRIVING = 5
STALLED = 10


def cpu_seconds(pid):
    return sum(psutil.Process(pid).cpu_times()[:2])


def mebibytes(pid):
    return psutil.Process(pid).memory_info().rss / 2**20


@asynccontextmanager
async def in_background(work):
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    try:
        yield tasks
        for task in tasks:
            if task.done():
                task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def throughput(stage, subject, seconds, agents=AGENTS):
    """Cycles a second, and the subject's own processor time for each."""
    cycles = 0

    async def agent(number):
        nonlocal cycles
        await asyncio.sleep(number / agents * seconds / 4)
        while True:
            await stage.run(subject.ask)
            cycles += 1

    async with in_background(map(agent, range(agents))):
        await asyncio.sleep(seconds / 3)
        cycles, began, used = 0, time.perf_counter(), cpu_seconds(subject.pid)
        await asyncio.sleep(seconds)
        rate, used = cycles / (time.perf_counter() - began), cpu_seconds(subject.pid) - used
        return {"cycles/s": rate, "CPU ms a cycle": 1000 * used / cycles if cycles else None}


async def latency(stage, subject, seconds):
    """From the tap that settles an ask until its agent has the answer, with one agent."""
    for _ in range(3):
        await stage.run(subject.ask)
    times, end = [], time.perf_counter() + seconds
    calls = stage.simulator.calls.copy()
    while time.perf_counter() < end or len(times) < 5:
        cycle = await stage.run(subject.ask)
        times.append(1000 * (cycle.returned_at - cycle.tapped_at))
    await asyncio.sleep(0.1)
    calls = stage.simulator.calls - calls
    return {
        "p50 ms": statistics.median(times),
        "p99 ms": statistics.quantiles(times, n=100, method="inclusive")[98],
        "calls": (calls.total() - calls["getUpdates"]) / len(times),
    }


@asynccontextmanager
async def waiting(stage, subject, count):
    """Agents whom nobody answers. Yields how many of them got a card before the subject stalled."""
    cycles = [stage.open_cycle(answered=False) for _ in range(count)]

    async def agent(number):
        # A few at a time, as they would arrive: no server takes thousands of connections in an instant.
        if number >= ARRIVING:
            await cycles[number - ARRIVING].posted.wait()
        await subject.ask(cycles[number].tag)

    async with in_background(map(agent, range(count))):
        with suppress(TimeoutError):
            for cycle in cycles:
                await asyncio.wait_for(cycle.posted.wait(), STALLED)
        yield sum(cycle.posted.is_set() for cycle in cycles)


async def idling(stage, subject, seconds, count=1000):
    async with waiting(stage, subject, count) as posted:
        await asyncio.sleep(1)
        used = cpu_seconds(subject.pid)
        await asyncio.sleep(seconds)
        share = 100 * (cpu_seconds(subject.pid) - used) / seconds
        return {"cards posted": posted, "MiB": mebibytes(subject.pid), "% of a core": share}
