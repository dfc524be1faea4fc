"""Cards end up right though calls, the database and the leader fail at the worst moment."""

import asyncio
import copy

import pytest

from tests.core.store.samples import eventually
from tests.postgres import cluster
from tests.simulators.base import Fault
from tests.simulators.hosting import engine_of
from yourcall import QuestionHandler, Settings
from yourcall.bot import Call, Rate
from yourcall.bots.slack import SlackBot
from yourcall.bots.telegram import TelegramBot

CHOICE = {"question": "Which region?", "options": ["EU", "US"]}


@pytest.fixture(params=["slack", "telegram"])
def platform(request, slack, telegram):
    return slack if request.param == "slack" else telegram


def sender_of(human):
    [runner] = engine_of(human).runners
    return runner.sender


async def test_an_edit_of_unknown_effect_is_not_trusted_to_have_failed(telegram, start, monkeypatch):
    human, ann = await start(telegram), telegram.person("ann")
    await human.submit(CHOICE | {"multiSelect": True}, to=ann.direct)
    card, unticked = await telegram.card(), asyncio.Event()

    async def slow_to_fail(bot, message, shown, update=TelegramBot.update):
        try:
            await update(bot, message, shown)
        finally:
            await unticked.wait()

    monkeypatch.setattr(TelegramBot, "update", slow_to_fail)
    telegram.fail("editMessageText", Fault.LOST_RESPONSE)
    await ann.tap(card, "☐ EU")
    await ann.tap(await telegram.card(button="☑ EU"), "☑ EU")
    unticked.set()
    assert await telegram.card(button="☐ EU") is card


async def test_a_card_posted_as_the_database_went_away_is_not_forgotten(postgres, telegram, start):
    human, ann = await start(telegram, database=postgres, timing_in_flight_s=0.01), telegram.person("ann")
    telegram.on_message = lambda _: cluster().crash()
    asked = await human.submit(CHOICE, to=ann.direct)
    card = await telegram.card()
    telegram.on_message = None

    async def stood_down():
        return not telegram.updates.polling and not sender_of(human).backlog

    await eventually(stood_down)
    await cluster().start()
    await human.cancel(asked.id)
    assert await telegram.closed("Cancelled") is card
    assert len(telegram.messages) == 1


async def test_a_process_that_has_lost_its_lock_sends_nothing_more(postgres, slack, start):
    former = await start(slack, database=postgres, timing_poll_s=1000)  # it has yet to notice
    await slack.until(lambda: slack.delivery.sockets)
    cluster().crash()
    await cluster().start()
    asked = await former.submit(CHOICE, to=slack.shared)
    await sender_of(former).flush(20)
    assert not slack.messages
    successor = await start(slack, database=postgres)
    await slack.card()
    await successor.cancel(asked.id)
    assert slack.messages == [await slack.closed("Cancelled")]


async def test_a_change_made_as_the_last_two_processes_leave_reaches_the_card(
    telegram, environment, monkeypatch
):
    settings = Settings.load(environ=environment(telegram))
    flushed, guest_has_left = asyncio.Event(), asyncio.Event()
    holder = await QuestionHandler(settings=settings, threaded=False).__aenter__()
    sender = sender_of(holder)

    async def halt(halt=sender.halt):
        await halt()
        flushed.set()
        await guest_has_left.wait()

    monkeypatch.setattr(sender, "halt", halt)
    async with QuestionHandler(settings=settings) as guest:
        asked = await guest.submit(CHOICE, to=telegram.person("ann").direct)
        card = await telegram.card()
        leaving = asyncio.create_task(holder.__aexit__())
        await flushed.wait()
        await guest.cancel(asked.id)
    guest_has_left.set()
    await leaving
    assert "Cancelled" in card.text and not card.buttons


async def test_a_copy_whose_post_was_never_confirmed_works_and_is_closed(platform, slack, start):
    method = "chat.postMessage" if platform is slack else "sendMessage"
    human, ann = await start(platform), platform.person("ann")
    platform.fail(method, Fault.LOST_RESPONSE, *[Fault.SERVER_ERROR] * 100)
    asked = await human.submit(CHOICE, to=ann.direct)
    await ann.tap(copy.copy(stray := await platform.card()), "US")
    assert (await human.wait(asked.id, 0)).answers == {"q1": ["US"]}
    assert await platform.closed("Answered by ann") is stray


async def test_a_copy_above_a_typed_answer_shows_the_outcome_too(slack, start, monkeypatch):
    posting_again, answered = asyncio.Event(), asyncio.Event()

    async def slow_to_repeat(bot, *arguments, post=SlackBot.post):
        if slack.messages:
            posting_again.set()
            await answered.wait()
        return await post(bot, *arguments)

    monkeypatch.setattr(SlackBot, "post", slow_to_repeat)
    human, ann = await start(slack), slack.person("ann")
    slack.fail("chat.postMessage", Fault.LOST_RESPONSE)
    await human.submit(CHOICE, to=ann.direct)
    await posting_again.wait()
    await ann.tap(stray := await slack.card(), "Other")
    await ann.reply(stray, "Mars")
    answered.set()
    await sender_of(human).flush(20)
    assert ["Answered by ann" in card.text for card in slack.messages] == [True, True]


async def test_a_deleted_card_comes_back_with_its_reminder(platform, start, clock):
    human, ann = await start(platform), platform.person("ann")
    asked = await human.submit(CHOICE, to=ann.direct)
    platform.delete(deleted := await platform.card())
    await sender_of(human).flush(20)
    await clock.advance(300)
    await platform.until(
        lambda: (
            platform.messages
            and platform.messages[-1] is not deleted
            and "US" in platform.messages[-1].buttons
        )
    )
    await ann.tap(platform.messages[-1], "US")
    assert (await human.wait(asked.id)).answers == {"q1": ["US"]}


async def test_a_reminder_loses_its_button_when_the_ask_settles(platform, start, clock):
    human, ann = await start(platform), platform.person("ann")
    await human.submit(CHOICE, to=ann.direct)
    card = await platform.card()
    await sender_of(human).flush(20)
    await clock.advance(300)
    reminder = await platform.card(button="More time")
    await ann.tap(card, "US")
    assert await platform.closed("Still waiting for an answer: Which region?") is reminder
    assert not card.buttons


async def test_a_tap_is_shown_at_once_though_its_reminder_waits_in_a_long_queue(
    slack, start, clock, monkeypatch
):
    monkeypatch.setattr(SlackBot, "rates", lambda bot, chat, call: [Rate(chat, 0.001)] * (call is Call.POST))
    human, ann = await start(slack, pacing="on", timing_flush_s=0), slack.person("ann")
    await human.submit(CHOICE | {"multiSelect": True}, to=ann.direct)
    card = await slack.card()
    await sender_of(human).flush(20)
    await human.submit("Waiting for its turn?", to=ann.direct)
    await clock.advance(300)
    await ann.tap(card, "☐ EU")
    assert await slack.card(button="☑ EU") is card
