"""`QuestionHandler`, from the agent's side, with a real store and a simulated chat."""

import asyncio
import subprocess
import sys
import threading
from copy import copy

import pytest

import yourcall
from tests.core.play import DEPLOY, REGION, SEATS
from yourcall import BadInput, KeyConflict, NotAnswered, NotFound, QuestionHandler, TooManyAsks, YourcallError
from yourcall.delivery.bot_runner import BotRunner
from yourcall.testing import DECLINE, TIMEOUT, scripted
from yourcall.util.hearing import Hearing


async def test_handle_returns_the_answers_and_announces_each_once(chat, ann, human):
    announced = []
    asking = asyncio.create_task(
        human.handle([REGION, SEATS], on_answer=lambda *args: announced.append(args))
    )
    await ann.tap(await chat.card(), "EU")
    await ann.tap(await chat.card(button="Back"), "Back")
    await ann.tap(await chat.card(button="US"), "US")
    await ann.reply(await chat.card("How many"), "2")
    assert await asking == {"region": ["US"], "seats": ["2"]}
    assert announced == [("region", ["US"]), ("seats", ["2"])]


async def test_on_answer_hears_of_no_approval_in_an_ask_that_fell_through():
    announced = []
    async with scripted("approve", "EU", DECLINE) as human:
        await human.ask([DEPLOY, REGION, SEATS], on_answer=lambda *args: announced.append(args))
    assert announced == [("region", ["EU"])]


async def test_a_failing_on_answer_loses_no_answer(caplog):
    async def broken(*_):
        raise RuntimeError

    async with scripted("EU") as human:
        assert await human.handle(REGION, on_answer=broken) == {"region": ["EU"]}
    assert "on_answer failed" in caplog.text


@pytest.mark.parametrize(
    ("question", "item", "status"),
    [
        (REGION, DECLINE, "declined"),
        (REGION, TIMEOUT, "expired"),
        (DEPLOY, "reject", "answered"),
        (DEPLOY, {"decision": "edit", "args": {"replicas": 1}}, "answered"),
        (DEPLOY | {"default": "reject"}, TIMEOUT, "defaulted"),
    ],
)
async def test_handle_raises_unless_the_agent_may_go_ahead(question, item, status):
    async with scripted(item) as human:
        with pytest.raises(NotAnswered) as raised:
            await human.handle(question)
    assert raised.value.result.status == status


@pytest.mark.parametrize(
    ("questions", "options", "cause"),
    [
        (REGION, {"to": "pigeon:1"}, "unknown kind of destination"),
        (REGION, {"to": "slack:C1"}, "slack is not set up"),
        (REGION, {"to": "telegram:"}, "telegram"),
        (REGION | {"default": "Mars"}, {}, "default"),
        ([REGION, REGION], {}, "repeated"),
        ([{"question": "Well?"}] * 21, {}, "20"),
        (REGION, {"alow": ["anyone"]}, "alow"),
        (REGION, {"allow": "slack:U1"}, "nobody could answer"),
        (DEPLOY, {"to": "telegram:-100123"}, "must say who may give it"),
        (DEPLOY, {"quorum": 2}, "only 1 could"),
        (REGION, {"follows": "nothing"}, "follows"),
        (REGION, {"callback_url": "https://example.com/"}, "YOURCALL_CALLBACK_HOSTS"),
    ],
)
async def test_bad_input_is_named_and_stores_nothing(human, questions, options, cause):
    with pytest.raises(BadInput, match=cause):
        await human.ask(questions, **options)
    assert (await human.asks()).asks == []


async def test_with_nowhere_to_send_it_an_ask_is_refused(start):
    with pytest.raises(BadInput, match="nowhere to send"):
        await (await start()).ask(REGION)


async def test_an_ask_that_needs_a_server_says_when_none_runs(human, caplog):
    await human.submit(REGION)
    assert caplog.text == ""
    await human.submit(REGION, to="web")
    assert "no `yourcall serve`" in caplog.text


async def test_a_follow_up_reaches_whoever_answered_and_keeps_the_allow_list(chat, ann, human, clock):
    bob, cat = chat.person("Bob"), chat.person("Cat")
    escalate = [{"after": 60, "to": chat.shared}]
    first = await human.submit(REGION, escalate=escalate, allow=[ann.id, bob.id], agent="Deployer")
    await clock.advance(60)
    await chat.until(lambda: len(chat.messages) == 2)
    await human.submit(SEATS, follows=first.id)
    await chat.until(lambda: len(chat.messages) == 4)
    again = await human.submit(DEPLOY, follows=first.id, to=chat.shared)
    card = await chat.card("Deployer · deploy")
    await cat.tap(card, "Approve")
    await bob.tap(card, "Approve")
    assert (await human.wait(again.id)).details["deploy"].by == bob.id


async def test_blocking_the_loop_that_must_post_the_card_is_refused(human, database, monkeypatch):
    monkeypatch.setenv("YOURCALL_DATABASE", database)
    with pytest.raises(YourcallError, match="to_thread"):
        yourcall.ask(REGION)


async def test_a_handler_that_is_not_running_says_so():
    with pytest.raises(YourcallError, match="async with"):
        await QuestionHandler().ask(REGION)


async def test_a_key_gives_one_ask_and_one_card_before_and_after_it_settles(chat, ann, human):
    racing = await asyncio.gather(*(human.submit(REGION, key="k") for _ in range(10)))
    await ann.tap(await chat.card(), "EU")
    again = await human.ask(REGION, key="k")
    assert {result.id for result in racing} == {again.id}
    assert (again.values, len(chat.messages)) == ({"region": "EU"}, 1)
    with pytest.raises(KeyConflict):
        await human.submit(SEATS, key="k")


async def test_a_key_lapses_on_cancellation_and_a_day_after_settling(chat, ann, human, clock):
    cancelled = await human.cancel((await human.submit(SEATS, key="k")).id)
    answered = await human.submit(REGION, key="k")
    await ann.tap(await chat.card("region"), "EU")
    await clock.advance(24 * 3600 - 1)
    assert (await human.submit(REGION, key="k")).id == answered.id
    await clock.advance(1)
    assert (await human.submit(REGION, key="k")).id not in (answered.id, cancelled.id)


async def test_the_same_question_without_a_key_is_asked_again(human):
    assert (await human.submit(REGION)).id != (await human.submit(REGION)).id


@pytest.mark.parametrize(("key", "status"), [(None, "cancelled"), ("k", "pending")])
async def test_an_interrupted_caller_withdraws_only_an_unkeyed_ask(chat, human, key, status):
    asking = asyncio.create_task(human.ask(REGION, key=key))
    await chat.card()
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    assert [ask.status for ask in (await human.asks()).asks] == [status]


async def test_a_wait_that_ends_cancels_nothing(human):
    ask = await human.submit(REGION)
    assert (await human.wait(ask.id, 0.01)).status == "pending"
    with pytest.raises(NotFound):
        await human.wait("0" * 24)


async def test_the_cap_on_open_asks_frees_up(chat, ann, start):
    human = await start(chat, TO=ann.direct, MAX_OPEN_ASKS=2)
    results = await asyncio.gather(*(human.submit(REGION) for _ in range(3)), return_exceptions=True)
    assert [type(result) for result in results] == [yourcall.Result, yourcall.Result, TooManyAsks]
    await human.cancel(results[0].id)
    assert (await human.submit(REGION)).status == "pending"


async def test_asks_are_listed_in_pages(human):
    ids = [(await human.submit(REGION)).id for _ in range(4)]
    await human.cancel(ids.pop(1))
    first = await human.asks("pending", limit=2)
    rest = await human.asks(yourcall.Status.PENDING, after=first.next)
    assert ([ask.id for ask in first.asks + rest.asks], rest.next) == (ids, None)


async def test_the_audit_trail_says_who_did_what(chat, ann, human, clock):
    bob = chat.person("Bob")
    ask = await human.submit(DEPLOY, to=chat.shared, allow=ann.id)
    card = await chat.card()
    await bob.tap(card, "Approve")
    await clock.advance(300)
    await ann.tap(card, "Approve")
    trail = [(entry.type, entry.by) for entry in await human.events(ask.id) if entry.type != "delivered"]
    assert trail == [
        ("created", None),
        ("refused", bob.id),
        ("reminded", None),
        ("answer", ann.id),
        ("answered", ann.id),
    ]


async def test_a_thousand_agents_wait_without_a_thread_each(chat, ann, human):
    threads = threading.active_count()
    waiting = [asyncio.create_task(human.ask(REGION | {"question": f"Number {n}?"})) for n in range(1000)]
    await chat.until(lambda: len(chat.messages) == 1000)
    assert threading.active_count() < threads + 10
    await ann.tap(await chat.card("Number 617?"), "US")
    assert (await waiting[617]).values == {"region": "US"}
    assert sum(task.done() for task in waiting) == 1
    for task in waiting:
        task.cancel()
    await asyncio.wait(waiting)


async def test_an_answer_racing_the_default_gives_one_outcome(chat, ann, human, clock, monkeypatch):
    # Otherwise the deadlines would wait for these taps, and there would be no race.
    monkeypatch.setattr(BotRunner, "hears_now", lambda runner: asyncio.sleep(0, True))
    monkeypatch.setattr(Hearing, "is_behind", False)
    asks = [await human.submit(REGION | {"question": f"Number {n}?", "default": "US"}) for n in range(200)]
    await chat.until(lambda: len(chat.messages) == 200)
    cards = list(chat.messages)
    await clock.advance(299)
    taps = [asyncio.create_task(ann.tap(card, "EU")) for card in cards[:100]]
    await asyncio.wait(taps, return_when=asyncio.FIRST_COMPLETED)
    late = (ann.tap(card, "EU") for card in cards[100:])
    await asyncio.gather(*late, clock.advance(301), *taps)
    outcomes = set()
    for number, ask in enumerate(asks):
        result = await human.wait(ask.id)
        outcomes.add((result.status, result.values["region"]))
        card = next(card for card in cards if f"Number {number}?" in card.text)
        await chat.until(lambda card=card: not card.buttons)
        assert result.status in card.text.lower()
        assert sum(entry.type in ("answered", "defaulted") for entry in await human.events(ask.id)) == 1
    assert outcomes == {("answered", "EU"), ("defaulted", "US")}


async def test_a_sleeping_laptop_hears_the_tap_before_the_deadline(chat, ann, human, clock):
    ask = await human.submit(REGION | {"default": "US"})
    card = await chat.card()
    await clock.sleep(3600)
    await ann.tap(card, "EU")
    assert (await human.wait(ask.id)).values == {"region": "EU"}


async def test_a_process_without_the_bot_gives_waiting_taps_time_to_be_read(chat, ann, start, clock):
    ask = await (holder := await start(chat)).submit(REGION | {"default": "US"}, to=ann.direct)
    card = await chat.card()
    await holder.__aexit__()
    bystander = await start()
    await bystander.submit(REGION, to="web", timeout=1)  # sets its alarm without waiting for a poll
    await clock.advance(630)
    tap = asyncio.create_task(ann.tap(card, "EU"))
    await start(chat)
    await tap
    assert (await bystander.wait(ask.id)).values == {"region": "EU"}


async def test_a_late_tap_closes_a_card_that_a_stale_edit_reopened(chat, ann, human, clock):
    await human.submit(REGION)
    card = await chat.card()
    opened = copy(card)
    await ann.tap(card, "EU")
    await chat.closed()
    await ann.tap(opened, "US")
    assert chat.calls["editMessageText"] == 1
    await clock.advance(31)
    await ann.tap(opened, "US")
    await chat.until(lambda: chat.calls["editMessageText"] == 2)


async def test_a_tap_is_confirmed_at_once_though_its_card_must_queue(chat, ann, start):
    human = await start(chat, TO=ann.direct, PACING="on")
    asks = await asyncio.gather(*(human.submit(REGION) for _ in range(30)))
    card = await chat.card()
    await ann.tap(card, next(label for label in card.buttons if label.endswith("EU")))
    assert ann.told == ["✅ Answered by Ann"]
    await asyncio.gather(*(human.cancel(ask.id) for ask in asks))


async def test_apscheduler_fills_in_the_default_in_real_time(chat, ann, environment):
    settings = yourcall.Settings.load(environ=environment(chat, TO=ann.direct))
    async with QuestionHandler(settings=settings) as human:
        await human.submit("Is it on?")
        await chat.card()
        result = await human.ask(REGION | {"default": "US"}, timeout=1, remind_every=None)
    assert (result.status, result.values) == ("defaulted", {"region": "US"})


def test_an_alarm_loads_apscheduler_only_after_the_work_in_hand():
    program = """
import asyncio, sys
from functools import partial
from yourcall.util.clock import Clock

async def main():
    clock, fired = Clock(), asyncio.Queue()
    alarm = clock.alarm(partial(fired.put, "fired"))
    alarm.set(clock.now() + 600)
    print("apscheduler" in sys.modules)
    for _ in range(2):
        alarm.set(clock.now())
        print(await fired.get())
    alarm.close()

asyncio.run(main())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == [
        "False",
        "fired",
        "fired",
    ]


@pytest.mark.parametrize("inside_a_loop", [False, True])
async def test_the_one_liner_blocks_until_the_tap(chat, ann, environment, monkeypatch, inside_a_loop):
    for name, value in environment(chat, TO=ann.direct).items():
        monkeypatch.setenv(name, value)

    async def notebook_cell():
        return yourcall.ask(REGION)

    work = (asyncio.run, notebook_cell()) if inside_a_loop else (yourcall.ask, REGION)
    asking = asyncio.create_task(asyncio.to_thread(*work))
    await ann.tap(await chat.card(), "US")
    assert (await asking).values == {"region": "US"}
    assert not chat.messages[0].buttons


def test_dir_lists_the_public_names_and_each_of_them_loads():
    names = dir(yourcall)
    assert names == sorted(yourcall.__all__) and {"QuestionHandler", "Question", "ask"} <= set(names)
    assert [getattr(yourcall, name).__name__ for name in names] == names
