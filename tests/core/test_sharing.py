"""Blocking calls share one engine, and a handler's engine does not depend on its caller's event loop."""

import asyncio
import contextvars
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import pytest

import yourcall
from tests.bench.crowds import all_closed, buttons_for
from tests.processes import running
from tests.processes import yourcall as command
from tests.simulators.base import PATIENCE
from yourcall import BadInput, BlockingHandler, QuestionHandler, Unavailable, requires_approval, sharing


@pytest.fixture
def chat(slack):
    return slack


@pytest.fixture(autouse=True)
async def engines(configured):
    yield
    await asyncio.to_thread(sharing._close_all)


def pick(number):
    return {"question": f"Region {number}?", "options": [f"pick{number}z", "US"]}


def program(code):
    return running(command=(sys.executable, "-c", f"import yourcall, threading, os, sys\n{code}"))


async def answered(chat, ann, number, call=yourcall.ask, **options):
    asking = asyncio.create_task(asyncio.to_thread(call, pick(number), **options))
    await ann.tap(await chat.card(f"Region {number}?"), f"pick{number}z")
    return await asking


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.01)


@asynccontextmanager
async def blocking_handler():
    handler = await asyncio.to_thread(BlockingHandler().__enter__)
    try:
        yield handler
    finally:
        await asyncio.to_thread(handler.__exit__)


def engine_threads():
    return [thread for thread in threading.enumerate() if thread.name == "yourcall"]


async def test_threads_share_one_engine_and_each_gets_its_own_answer(chat, ann, either_database, monkeypatch):
    monkeypatch.setenv("YOURCALL_DATABASE", either_database)
    with ThreadPoolExecutor(50) as threads:
        calls = [asyncio.wrap_future(threads.submit(yourcall.ask, pick(number))) for number in range(50)]
        buttons = await buttons_for(chat, 50)
        engines = len(engine_threads())
        for button in reversed(buttons):
            await ann.tap(*button)
        results = await asyncio.gather(*calls)
    assert [result.values["q1"] for result in results] == [f"pick{number}z" for number in range(50)]
    assert (engines, chat.delivery.opened) == (1, 1)
    await all_closed(chat)


async def test_blocking_handlers_share_the_engine_and_one_that_closes_withdraws_only_its_asks(chat, ann):
    async with blocking_handler() as kept:
        async with blocking_handler() as closed:
            withdrawn = asyncio.create_task(asyncio.to_thread(closed.ask, pick(0)))
            waiting = asyncio.create_task(asyncio.to_thread(kept.ask, pick(1)))
            first, second = await chat.card("Region 0?"), await chat.card("Region 1?")
            assert len(engine_threads()) == 1

        with pytest.raises(Unavailable, match="closed"):
            await withdrawn
        await chat.until(lambda: not first.buttons)
        await ann.tap(second, "pick1z")
        assert (await waiting).values == {"q1": "pick1z"}


async def test_calls_of_every_kind_in_a_row_use_one_connection(chat, ann, monkeypatch):
    monkeypatch.setenv("YOURCALL_TIMING_IDLE_S", "600")

    @requires_approval("Sync?")
    def gated():
        return "ran"

    @requires_approval("Async?")
    async def gated_async():
        return "ran"

    await answered(chat, ann, 0)
    await asyncio.to_thread(yourcall.notify, "Done.")
    for question, call in (("Sync?", lambda: asyncio.to_thread(gated)), ("Async?", gated_async)):
        calling = asyncio.create_task(call())
        await ann.tap(await chat.card(question), "Approve")
        assert await calling == "ran"
    assert chat.delivery.opened == 1


async def test_an_engine_with_nothing_to_ask_ends_and_a_later_call_starts_another(chat, ann, monkeypatch):
    monkeypatch.setenv("YOURCALL_TIMING_IDLE_S", "0")
    for number in range(2):
        await answered(chat, ann, number)
        await until(lambda: not engine_threads())
        assert not chat.messages[number].buttons
    assert chat.delivery.opened == 2


async def test_changed_settings_apply_to_the_next_call(chat, ann, monkeypatch, tmp_path):
    monkeypatch.setenv("YOURCALL_TIMING_IDLE_S", "600")
    await answered(chat, ann, 0)
    bob = chat.person("Bob")
    monkeypatch.setenv("YOURCALL_TO", bob.direct)
    monkeypatch.setenv("YOURCALL_DATABASE", str(tmp_path / "other.db"))  # the idle engine would be its rival
    assert (await answered(chat, bob, 1)).details["q1"].by == bob.id


async def test_an_idle_engine_gives_way_to_a_handler(chat, ann, monkeypatch, tmp_path):
    monkeypatch.setenv("YOURCALL_TIMING_IDLE_S", "600")
    await answered(chat, ann, 0)
    async with QuestionHandler(database=tmp_path / "other.db") as human:
        asking = asyncio.create_task(human.ask(pick(1)))
        await ann.tap(await chat.card("Region 1?"), "pick1z")
        assert (await asking).complete


async def test_an_engine_that_fails_to_start_is_not_kept(chat, ann, monkeypatch):
    with monkeypatch.context() as wrong:
        wrong.setenv("YOURCALL_CALLBACK_HOSTS", "*")
        for _ in range(2):
            with pytest.raises(BadInput, match="YOURCALL_CALLBACK_HOSTS"):
                await asyncio.to_thread(yourcall.ask, pick(0))
    assert (await answered(chat, ann, 0)).complete


async def test_on_answer_runs_in_its_callers_thread_and_context_and_may_ask_again(chat, ann):
    name, seen = contextvars.ContextVar("name"), []

    def caller(question):
        def on_answer(question_id, answers):
            seen.append((name.get(), threading.current_thread() is thread, yourcall.ask(pick(1)).complete))

        name.set("mine")
        thread = threading.current_thread()
        return yourcall.ask(question, on_answer=on_answer)

    first = asyncio.create_task(answered(chat, ann, 0, caller))
    await ann.tap(await chat.card("Region 1?"), "pick1z")
    await first
    assert seen == [("mine", True, True)]


async def test_ctrl_c_withdraws_the_main_threads_ask_and_no_other(chat, ann):
    code = f"threading.Thread(target=lambda: print(yourcall.ask({pick(1)}).values)).start()\n"
    async with program(f"{code}yourcall.ask({pick(0)})") as process:
        _, other = await buttons_for(chat, 2)
        process.signal(signal.SIGINT)
        await chat.closed("Region 0?")
        await ann.tap(*other)
        done = await process.finished()
    assert (done.code, done.out) == (-signal.SIGINT, "{'q1': 'pick1z'}\n")
    assert not other[0].buttons


async def test_the_ask_of_a_daemon_thread_is_withdrawn_at_exit(chat):
    code = f"threading.Thread(target=yourcall.ask, args=({pick(0)},), daemon=True).start()\nsys.stdin.read()"
    async with program(code) as process:
        card = await chat.card()
        assert (await process.finished()).code == 0
    assert not card.buttons


async def test_a_host_is_still_looked_up_while_python_exits():
    code = """
import asyncio, atexit, contextlib
from yourcall.util.loop_thread import LoopThread
(thread := LoopThread(contextlib.nullcontext())).opened.result()
look_up = lambda _: asyncio.get_running_loop().getaddrinfo("127.0.0.1", 80)
atexit.register(lambda: print(thread.submit(look_up).block()[0][4]))
"""
    async with program(code) as process:
        assert await process.finished() == (0, "('127.0.0.1', 80)\n", "")


async def test_a_child_forked_during_a_call_asks_for_itself_and_closes_its_card(chat, ann):
    code = f"""
import multiprocessing
(parent := threading.Thread(target=lambda: print(yourcall.ask({pick(0)}).values))).start()
while not any(thread.name == "yourcall" for thread in threading.enumerate()):
    pass
child = multiprocessing.get_context("fork").Process(target=lambda: print(yourcall.ask({pick(1)}).values))
child.start(), child.join(), parent.join()
"""
    async with program(code) as process:
        parents, childs = await buttons_for(chat, 2)
        await ann.tap(*parents)
        await chat.closed("Region 0?")
        await ann.tap(*childs)
        done = await process.finished()
    assert sorted(done.out.splitlines()) == ["{'q1': 'pick0z'}", "{'q1': 'pick1z'}"]
    assert not any(message.buttons for message in chat.messages)


async def test_a_leader_whose_event_loop_is_blocked_holds_up_nobody(chat, ann):
    code = f"""
import asyncio
async def main():
    async with yourcall.QuestionHandler() as human:
        await human.notify("Leading.", wait=60)
        print(yourcall.ask({pick(0)}).values)
        sys.stdin.read()
asyncio.run(main())
"""
    async with program(code) as blocked:
        await ann.tap(await chat.card("Region 0?"), "pick0z")
        asking = asyncio.create_task(command("ask", "Other?", "-o", "yes"))
        await ann.tap(await chat.card("Other?"), "yes")
        assert await asking == (0, "yes\n", "")
        await chat.closed("Other?")
        assert chat.delivery.opened == 1
        assert await blocked.finished() == (0, "{'q1': 'pick0z'}\n", "")


async def test_the_callers_extractor_and_callback_stay_on_its_loop(chat, ann):
    loops = []

    async def extractor(text, questions):
        loops.append(asyncio.get_running_loop())
        return {}

    def on_answer(*_):
        loops.append(asyncio.get_running_loop())

    async with QuestionHandler(extractor=extractor, on_answer=on_answer) as human:
        asking = asyncio.create_task(human.ask(pick(0), extract_from="anywhere"))
        await ann.tap(await chat.card(), "pick0z")
        await asking
    assert loops == [asyncio.get_running_loop()] * 2
    await until(lambda: not engine_threads())
