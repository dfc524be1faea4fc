"""A default applies only where the person could have answered, and a key only for the same people."""

import asyncio

import pytest

from tests.core.play import DEPLOY, REGION
from tests.core.store.samples import eventually
from tests.simulators.base import Fault
from tests.simulators.dingtalk import DingTalkSimulator
from tests.simulators.hosting import delivered, engine_of
from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator
from yourcall import BadInput, KeyConflict
from yourcall.bot import Bot
from yourcall.bots.telegram import TelegramBot
from yourcall.delivery import bot_runner
from yourcall.store.credentials import CredentialKind

DEFAULTED = REGION | {"default": "US"}


async def test_a_card_posted_just_before_its_deadline_gets_time(chat, ann, human, clock):
    chat.fail("sendMessage", Fault.SERVER_ERROR)
    asked = await human.submit(DEFAULTED, timeout=10, remind_every=None)
    await chat.until(lambda: chat.calls["sendMessage"])
    await clock.advance(9.7)
    await delivered(human)
    await clock.advance(4.9)
    await ann.tap(await chat.card(), "EU")

    assert (await human.wait(asked.id)).values == {"region": "EU"}


async def test_no_default_applies_while_taps_are_not_heard(chat, human, clock):
    asked = await human.submit(DEFAULTED)
    await delivered(human)
    await clock.advance(500)
    engine_of(human).runners.by_scheme["telegram"].bot.hearing.clear()
    await clock.advance(200)

    result = await human.wait(asked.id, 0)
    assert (result.status, result.answers) == ("expired", {})
    assert "taps were not being received" in result.error


async def test_a_connection_that_is_lost_while_a_deadline_waits_for_the_store(
    chat, human, clock, monkeypatch
):
    asked = await human.submit(DEFAULTED, remind_every=None)
    await delivered(human)
    engine = engine_of(human)

    async def apply_later(*arguments, apply=engine.updater.apply):
        engine.runners.by_scheme["telegram"].bot.hearing.clear()
        return await apply(*arguments)

    monkeypatch.setattr(engine.updater, "apply", apply_later)
    await clock.advance(600)

    assert (await human.wait(asked.id, 0)).status == "pending"


@pytest.mark.parametrize("hears", [True, False])
async def test_a_deadline_that_passes_while_a_reminder_waits_for_the_store_is_checked_afresh(
    chat, human, clock, monkeypatch, hears
):
    asked = await human.submit(DEFAULTED, remind_every=599)
    await delivered(human)
    updater = engine_of(human).updater

    async def apply_later(*arguments, apply=updater.apply):
        monkeypatch.setattr(updater, "apply", apply)
        await clock.advance(2)
        return await apply(*arguments)

    async def confirm_hearing(_):
        return hears

    monkeypatch.setattr(updater, "apply", apply_later)
    monkeypatch.setattr(TelegramBot, "confirm_hearing", confirm_hearing)
    await clock.advance(599)

    assert (await human.wait(asked.id, 0)).status == ("defaulted" if hears else "pending")


async def test_the_chance_to_answer_counts_from_the_moment_that_taps_are_heard_again(chat, human, clock):
    asked = await human.submit(DEFAULTED, timeout=10, remind_every=None)
    await delivered(human)
    hearing = engine_of(human).runners.by_scheme["telegram"].bot.hearing
    hearing.clear()
    await clock.advance(9)
    hearing.set()
    await clock.advance(4.9)
    assert (await human.wait(asked.id, 0)).status == "pending"

    await clock.advance(0.1)
    assert (await human.wait(asked.id, 0)).status == "defaulted"


async def test_a_tap_that_waits_behind_a_slow_one_beats_the_default(chat, ann, human, clock, monkeypatch):
    await human.submit(DEPLOY, timeout=None, remind_every=None)
    slow = await chat.card()
    asked = await human.submit(DEFAULTED, remind_every=None)
    card = await chat.card(REGION["question"])
    await delivered(human)
    engine, go_on = engine_of(human), asyncio.Event()

    async def receive_slowly(*arguments, receive=engine.desk.receive):
        await go_on.wait()
        return await receive(*arguments)

    async def is_behind():
        return engine.runners.by_scheme["telegram"].bot.hearing.is_behind

    monkeypatch.setattr(engine.desk, "receive", receive_slowly)
    monkeypatch.setattr(TelegramBot, "confirm_hearing", Bot.confirm_hearing)  # as if asked before the taps
    ann.press(slow, slow.buttons["Approve"])
    await eventually(is_behind)
    ann.press(card, card.buttons["EU"])
    await clock.advance(600)
    go_on.set()

    assert (await human.wait(asked.id)).values == {"region": "EU"}


async def cut_the_poll(telegram, ann, card):
    await telegram.until(lambda: telegram.updates.polling)
    telegram.fail("getUpdates", Fault.HANG)
    polls = telegram.calls["getUpdates"]
    ann.write(None, new_chat_title="Ends the poll that is open")

    async def has_polled_again():
        return telegram.calls["getUpdates"] > polls

    await eventually(has_polled_again)
    ann.press(card, card.buttons["EU"])


@pytest.mark.parametrize("simulator", [SlackSimulator, DingTalkSimulator, TelegramSimulator])
async def test_no_default_applies_over_a_connection_that_only_looks_alive(
    simulator, start, clock, monkeypatch
):
    monkeypatch.setattr(bot_runner, "_CONFIRM_TIMEOUT_S", 0.3)
    async with simulator() as platform:
        human, ann = await start(platform), platform.person("Ann")
        asked = await human.submit(DEFAULTED, to=ann.direct, remind_every=None)
        await delivered(human)
        await next(iter(engine_of(human).runners)).bot.hearing.wait()
        if simulator is TelegramSimulator:
            await cut_the_poll(platform, ann, await platform.card())
        else:
            (platform if simulator is SlackSimulator else platform.stream).go_silent()
        await clock.advance(600)

        assert [entry.type for entry in await human.events(asked.id)] == ["created", "delivered", "postponed"]
        await human.cancel(asked.id)
        await delivered(human)


async def test_a_destination_that_never_showed_the_card_does_not_withhold_the_default(
    chat, slack, ann, start, clock
):
    human = await start(chat, slack, slack_bot_token="xoxb-1-revoked", slack_app_token="xapp-1-A1-1-revoked")
    asked = await human.submit(DEFAULTED, to=[ann.direct, slack.shared])
    await delivered(human)
    await clock.advance(600)

    assert (await human.wait(asked.id, 0)).status == "defaulted"


@pytest.mark.parametrize(
    ("has_link", "has_server", "status", "cause"),
    [
        (True, True, "defaulted", None),
        (True, False, "expired", "taps were not being received"),
        (False, True, "undelivered", "yourcall person add"),
    ],
)
async def test_a_web_ask_defaults_only_if_somebody_could_open_it(
    start, clock, has_link, has_server, status, cause
):
    human = await start()
    engine = engine_of(human)
    if has_link:
        await engine.store.credentials.issue(CredentialKind.PERSON, "ann")
    if has_server:
        await engine_of(await start()).store.database.hold("serving")
    asked = await human.submit(DEFAULTED, to="web")
    await delivered(human)
    await clock.advance(700)

    result = await human.wait(asked.id, 0)
    assert (result.status, bool(result.answers)) == (status, cause is None)
    assert (cause in result.error) if cause else result.error is None


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"allow": "telegram:7"}, "allow: .* none of the people that this is sent to"),
        ({"to": "telegram:7,telegram:8", "allow": "telegram:7,telegram:9", "quorum": 2}, "only 1 could"),
        ({"to": "web", "allow": "web:nobody"}, "allow: nobody who may answer can sign in"),
        ({"to": "web", "quorum": 9}, "9 people must approve, but only 4 could"),
        ({"to": "web", "allow": "web:a,web:nobody", "quorum": 2}, "only 1 could"),
        ({"timeout": 60, "escalate": [{"after": 60, "to": "telegram:7"}]}, "escalate: after 60 s"),
    ],
)
async def test_what_nobody_could_answer_is_refused(human, options, refusal):
    for name in "abcd":
        await engine_of(human).store.credentials.issue(CredentialKind.PERSON, name)
    with pytest.raises(BadInput, match=refusal):
        await human.submit(DEPLOY, **options)
    assert (await human.asks()).asks == []


@pytest.mark.parametrize("setting", ["allow", "to"])
async def test_a_key_does_not_replay_under_settings_that_name_other_people(chat, ann, start, setting):
    def settings(person):
        return {"to": chat.shared, "allow": person.id} if setting == "allow" else {"to": person.direct}

    first = await start(chat, **settings(ann))
    asked = await first.submit(DEPLOY, key="deploy-41")
    await ann.tap(await chat.card(), "Approve")

    with pytest.raises(KeyConflict, match="destinations or allow-list differ"):
        await (await start(chat, **settings(chat.person("Bob")))).ask(DEPLOY, key="deploy-41")
    replayed = await (await start(chat, **settings(ann))).ask(DEPLOY, key="deploy-41")
    assert (replayed.id, replayed.approved) == (asked.id, True)


async def test_a_standby_gives_no_default_while_the_leader_stands_still(chat, ann, human, start, clock):
    asked = await human.submit(DEFAULTED, remind_every=None)
    await delivered(human)
    await engine_of(human)._deadlines.close()
    await engine_of(await start(chat))._deadlines.check()
    await clock.advance(605)
    await ann.tap(await chat.card(), "EU")

    assert (await human.wait(asked.id)).values == {"region": "EU"}
    assert "postponed" in [entry.type for entry in await human.events(asked.id)]
