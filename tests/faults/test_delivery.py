"""Cards end up right though calls, the database and the process on duty fail at the worst moment."""

import asyncio
import copy

import pytest

from tests.postgres import cluster
from tests.simulators.base import Fault
from tests.store.samples import eventually
from yourcall import QuestionHandler, Settings
from yourcall.bots.telegram import TelegramBot

CHOICE = {"question": "Which region?", "options": ["EU", "US"]}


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


async def test_a_card_posted_as_the_database_went_away_is_not_forgotten(
    postgres, telegram, start, monkeypatch
):
    monkeypatch.setattr("yourcall.delivery.courier._LANDING", 0.01)
    human, ann = await start(telegram, database=postgres), telegram.person("ann")
    telegram.on_message = lambda _: cluster().crash()
    asked = await human.submit(CHOICE, to=ann.direct)
    card = await telegram.card()
    telegram.on_message = None

    async def stood_down():
        return (
            not telegram.updates.polling
            and not human.service._engine.stations.by_scheme["telegram"].courier.backlog
        )

    await eventually(stood_down)
    await cluster().start()
    await human.cancel(asked.id)
    assert await telegram.closed("Cancelled") is card
    assert len(telegram.messages) == 1


async def test_a_process_that_has_lost_its_lock_sends_nothing_more(postgres, slack, start, monkeypatch):
    monkeypatch.setattr("yourcall.engine.POLL", 1000)  # it has yet to notice
    former = await start(slack, database=postgres)
    await slack.until(lambda: slack.delivery.sockets)
    cluster().crash()
    await cluster().start()
    asked = await former.submit(CHOICE, to=slack.shared)
    await former.service._engine.stations.by_scheme["slack"].courier.flush(20)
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
    holder = await QuestionHandler(settings=settings).__aenter__()
    courier = holder.service._engine.stations.by_scheme["telegram"].courier

    async def halt(halt=courier.halt):
        await halt()
        flushed.set()
        await guest_has_left.wait()

    monkeypatch.setattr(courier, "halt", halt)
    async with QuestionHandler(settings=settings) as guest:
        asked = await guest.submit(CHOICE, to=telegram.person("ann").direct)
        card = await telegram.card()
        leaving = asyncio.create_task(holder.__aexit__())
        await flushed.wait()
        await guest.cancel(asked.id)
    guest_has_left.set()
    await leaving
    assert "Cancelled" in card.text and not card.buttons


@pytest.mark.parametrize("name", ["slack", "telegram"])
async def test_a_copy_whose_post_was_never_confirmed_works_and_is_closed(name, slack, telegram, start):
    platform, method = {"slack": (slack, "chat.postMessage"), "telegram": (telegram, "sendMessage")}[name]
    human, ann = await start(platform), platform.person("ann")
    platform.fail(method, Fault.LOST_RESPONSE, *[Fault.SERVER_ERROR] * 100)
    asked = await human.submit(CHOICE, to=ann.direct)
    await ann.tap(copy.copy(stray := await platform.card()), "US")
    assert (await human.wait(asked.id, 0)).answers == {"q1": ["US"]}
    assert await platform.closed("Answered by ann") is stray
