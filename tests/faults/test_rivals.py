"""Two installations on one bot, and two processes of one installation with different tokens."""

import asyncio

import pytest

from tests.contract.scene import Reader
from tests.core.store.samples import eventually
from tests.processes import running
from tests.simulators.dingtalk import DingTalkSimulator
from tests.simulators.hosting import engine_of
from tests.simulators.slack import SlackSimulator
from yourcall import QuestionHandler, Settings

CHOICE = {"question": "Which region?", "options": ["EU", "US"], "default": "EU"}

both_chats = pytest.mark.parametrize("chat", ["slack", "telegram"], indirect=True)


async def until(condition):
    await eventually(lambda: asyncio.sleep(0, condition()))


def bot_of(human):
    [runner] = engine_of(human).runners
    return runner.bot


async def answered(human, chat, text):
    ann = chat.person("ann")
    asked = await human.submit(CHOICE | {"question": text}, to=ann.direct)
    await ann.tap(await chat.card(text), "US")
    return (await human.wait(asked.id)).values == {"q1": "US"}


def disturbances(chat):
    return chat.delivery.opened if isinstance(chat, SlackSimulator) else chat.conflicts


@pytest.mark.parametrize(
    ("chat", "conflict_pause"), [("slack", 0), ("telegram", 0), ("telegram", 3)], indirect=["chat"]
)
async def test_the_later_installation_stands_down(chat, telegram, conflict_pause, start, tmp_path):
    telegram.updates.conflict_pause = conflict_pause
    ann = chat.person("ann")
    first = await start(chat, to=ann.direct)
    asks = [await first.submit(CHOICE | {"question": f"Number {n}?"}) for n in range(8)]
    cards = [await chat.card(f"Number {n}?") for n in range(8)]
    await (until(lambda: bot_of(first).exclusive_use.alone) if conflict_pause else asyncio.sleep(0.5))

    later = await start(chat, to=ann.direct, database=tmp_path / "later.db")
    for result in await asyncio.gather(*(later.ask(CHOICE) for _ in range(3))):
        assert result.status == "undelivered"
        assert "give both the same YOURCALL_DATABASE" in result.error
    assert not bot_of(later).hearing.is_set()

    for ask, card in zip(asks, cards, strict=True):
        await ann.tap(card, "US")
        assert (await first.wait(ask.id)).values == {"q1": "US"}
    assert await answered(first, chat, "And now?")
    await bot_of(first).hearing.wait()
    await chat.until(lambda: not any(message.buttons for message in chat.messages))


@both_chats
async def test_an_idle_later_one_leaves_the_first_alone_and_works_once_it_has_gone(chat, start, tmp_path):
    first = await start(chat)
    await asyncio.sleep(0.5)
    later = await start(chat, database=tmp_path / "later.db")
    [runner] = engine_of(later).runners
    await until(lambda: runner.fault)
    assert await answered(first, chat, "Still there?")
    before = disturbances(chat)
    await asyncio.sleep(1)
    assert disturbances(chat) == before

    await first.__aexit__()
    assert await answered(later, chat, "Your turn?")


async def test_a_later_webhook_does_not_cut_off_a_poller(telegram, start, tmp_path):
    first = await start(telegram)
    await asyncio.sleep(0.5)
    later = await start(telegram, webhook="https://later.example", database=tmp_path / "later.db")
    [runner] = engine_of(later).runners
    await until(lambda: runner.fault or telegram.updates.webhook)
    assert not telegram.updates.webhook
    assert await answered(first, telegram, "Still there?")


async def test_the_socket_of_a_killed_predecessor_is_no_rival(slack, environment):
    env = environment(slack, to=slack.person("ann").direct)
    async with running("ask", "First?", "-o", "one", env=env) as predecessor:
        await slack.card("First?")
        await predecessor.kill()
    slack.delivery.ghosts = 1
    async with QuestionHandler(settings=Settings.load(environ=env), threaded=False) as successor:
        assert await answered(successor, slack, "Second?")
        assert not bot_of(successor).hearing.is_set()
        slack.delivery.ghosts = 0
        await bot_of(successor).hearing.wait()


async def test_an_installation_that_left_comes_back_as_the_later_one(slack, start, clock, tmp_path):
    earlier = await start(slack)
    await bot_of(earlier).hearing.wait()
    await earlier.__aexit__()
    await bot_of(await start(slack, database=tmp_path / "other.db")).hearing.wait()
    await clock.advance(10)
    result = await (await start(slack)).ask(CHOICE, to=slack.person("ann").direct)
    assert (result.status, slack.messages) == ("undelivered", [])


WRONG = {
    "slack_bot_token": "-".join(["xoxb", "1111", "2222", "revoked"]),
    "slack_app_token": "-".join(["xapp", "1", "revoked"]),
    "telegram_bot_token": "7000000001:revoked",
    "dingtalk_client_secret": "revoked",
}


@pytest.fixture
async def dingtalk():
    async with DingTalkSimulator() as simulator:
        yield simulator


@pytest.mark.parametrize("setting", WRONG)
@pytest.mark.parametrize("wrong_ones", [1, 2])
async def test_a_revoked_token_gives_way(
    setting, wrong_ones, slack, telegram, dingtalk, either_database, start
):
    chat = {"slack": slack, "telegram": telegram, "dingtalk": dingtalk}[setting.partition("_")[0]]
    ann = Reader(chat, "ann")
    common = {"to": ann.direct, "database": either_database}
    wrong = await start(chat, **common, **{setting: WRONG[setting]})
    result = await wrong.ask(CHOICE)
    assert result.status == "undelivered"
    assert f"YOURCALL_{setting.upper()}" in result.error
    for _ in range(wrong_ones - 1):
        await start(chat, **common, **{setting: WRONG[setting]})

    right = await start(chat, **common)
    asked = await right.submit(CHOICE)
    await ann.choose("US")
    assert (await right.wait(asked.id)).values == {"q1": "US"}

    await right.__aexit__()
    assert (await wrong.ask(CHOICE)).status == "undelivered"
