"""Long polling and the webhook: what is confirmed, and when the bot knows that it is deaf."""

import asyncio

import aiohttp
import pytest

from tests.bots.telegram.test_flows import REGION
from tests.simulators.base import Fault
from tests.simulators.hosting import Disk, engine_of, hosted
from yourcall.bot import Permanent, Transient
from yourcall.bots.telegram import TelegramBot, connection
from yourcall.bots.telegram.api import MAX_BATCH
from yourcall.settings import Settings


def bot_of(human):
    return engine_of(human).runners.by_scheme["telegram"].bot


@pytest.fixture
async def alone(telegram):
    """Makes bots without a core, which would hide their errors by calling `listen` again."""
    bots = []

    def bot(webhook=None):
        bots.append(TelegramBot.from_settings(Settings.load(environ=telegram.settings(webhook))))
        return bots[-1]

    yield bot
    for made in bots:
        await made.stop()


async def test_an_update_is_confirmed_only_once_it_is_stored(telegram, either_way, ada):
    ask = await either_way.submit([REGION])
    card = await telegram.card()
    disk = Disk(either_way)
    disk.ready.clear()
    disk.refusals = 1
    query, update = ada.press(card, card.buttons["EU"])
    for _ in ("refused", "held up"):
        await disk.reached.wait()
        disk.reached.clear()
        assert (update.confirmed.is_set(), query.answered.is_set(), card.edits) == (False, False, 0)
        disk.ready.set()
        disk.ready.clear()
    assert (await either_way.wait(ask.id)).values == {"q1": "EU"}
    await telegram.until(lambda: update.confirmed.is_set() and query.answered.is_set() and card.edits)


async def test_an_update_that_comes_twice_has_one_effect(telegram, either_way, ada):
    telegram.updates.repeat = 1
    ask = await either_way.submit([REGION, {"question": "First?"}, {"question": "Second?"}])
    await ada.tap(await telegram.card(), "EU")
    await ada.reply(await telegram.card("First?"), "one")
    await ada.reply(await telegram.card("Second?"), "two")
    assert (await either_way.wait(ask.id)).values == {"q1": "EU", "q2": "one", "q3": "two"}
    assert ada.told == []


async def test_an_update_that_cannot_be_read_holds_up_no_other(telegram, either_way, ada):
    ask = await either_way.submit([REGION])
    card = await telegram.card()
    telegram.updates.push("callback_query", {"from": ada.wire}, ada.number)
    await ada.tap(card, "EU")
    assert (await either_way.wait(ask.id)).values == {"q1": "EU"}


async def test_a_batch_is_read_past_an_update_that_cannot_be_parsed(telegram, alone, ada):
    telegram.updates.push("message", {"text": "It has no id and no chat."}, ada.number)
    ada.write("hello")
    unreadable, readable = await alone().api.poll(None, 0)
    assert (unreadable.message, readable.message.text) == (None, "hello")


async def test_update_ids_may_start_afresh(telegram, human, ada):
    ask = await human.submit([{"question": "First?"}, {"question": "Second?"}])
    await ada.reply(await telegram.card("First?"), "one")
    card = await telegram.card("Second?")
    await telegram.until(lambda: telegram.updates.polling)
    telegram.updates.next_id = 5000
    await ada.reply(card, "two")
    assert (await human.wait(ask.id)).values == {"q1": "one", "q2": "two"}


async def test_a_process_that_leaves_with_its_answer_leaves_nothing_unconfirmed(telegram, human, ada):
    ask = await human.submit([REGION])
    card = await telegram.card()
    query, _ = ada.press(card, card.buttons["EU"])
    await human.wait(ask.id)
    await human.__aexit__()
    assert (query.answered.is_set(), card.buttons, telegram.updates.waiting) == (True, {}, {})


async def test_what_waited_is_read_before_the_bot_says_that_it_hears(telegram, start, ada):
    for _ in range(MAX_BATCH + 2):
        ada.write(None, new_chat_title="Busy")
    await bot_of(await start(telegram)).hearing.wait()
    assert telegram.updates.waiting.keys() <= {telegram.updates.next_id - 2, telegram.updates.next_id - 1}


async def test_a_half_open_poll_is_noticed(telegram, alone):
    bot = alone()
    listening = asyncio.create_task(
        connection.Poller(bot.api, bot, bot.inbound.receive, poll_s=0, grace_s=0.2).run()
    )
    await telegram.until(lambda: telegram.updates.polling)
    assert bot.hearing.is_set()
    bot.exclusive_use.confirm()
    telegram.fail("getUpdates", Fault.HANG)
    telegram.updates.push("message", {"message_id": 1, "date": 1, "chat": {"id": 1, "type": "private"}}, 1)
    with pytest.raises(Transient, match="no answer"):
        await listening
    assert not bot.hearing.is_set()


async def test_one_conflict_is_no_rival_but_taps_count_as_unheard_for_a_moment(telegram, alone):
    listening = asyncio.create_task((bot := alone()).listen())
    bot.exclusive_use.reset(60)
    await telegram.until(lambda: telegram.updates.polling)
    await alone().api.get_updates(offset=2)
    await telegram.until(lambda: telegram.conflicts and telegram.updates.polling)
    assert not bot.hearing.is_set()
    await bot.hearing.wait()
    assert listening.cancel()


async def test_a_program_that_never_gives_up_is_left_the_bot(telegram, alone):
    bot, other = alone(), alone()
    bot.exclusive_use.reset(60)
    listening = asyncio.create_task(
        connection.Poller(bot.api, bot, bot.inbound.receive, max_conflict_s=0.1).run()
    )
    await bot.hearing.wait()
    while not listening.done():
        await other.api.get_updates(offset=2 + telegram.calls["getUpdates"])
    with pytest.raises(Permanent, match="another program"):
        await listening


@pytest.mark.parametrize("webhook", [None, "https://ours.example"])
async def test_another_deployments_webhook_is_left_alone(telegram, start, ada, webhook):
    telegram.updates.set_webhook(theirs := {"url": "https://other.example/their-secret"})
    human = await start(telegram, webhook=webhook)
    result = await human.ask([REGION], to=ada.direct)
    assert (result.status, telegram.updates.webhook, telegram.messages) == ("undelivered", theirs, [])
    assert "YOURCALL_URL" in result.error
    assert "their-secret" not in result.error


async def test_an_address_that_telegram_refuses_says_what_it_takes(alone):
    with pytest.raises(Permanent, match="YOURCALL_PUBLIC_URL must be a public https"):
        await alone("http://ours.example").listen()


async def test_a_webhook_that_gets_nothing_or_is_removed_is_noticed(telegram, alone, ada, caplog):
    caplog.set_level("DEBUG", "telegram")
    bot = alone("https://ours.example")
    listening = asyncio.create_task(
        connection.keep_webhook(bot.api, bot.hearing, bot.webhook_url, bot.config.webhook_secret, 0.01)
    )
    await bot.hearing.wait()
    assert "setWebhook" in caplog.text and telegram.webhook_secret not in caplog.text
    ada.write("hello")
    await telegram.until(lambda: not bot.hearing.is_set())
    telegram.updates.set_webhook(None)
    with pytest.raises(Transient, match="removed"):
        await listening


async def test_the_webhook_takes_only_updates_that_bear_the_secret(telegram, start):
    async with hosted(start, telegram) as human, aiohttp.ClientSession() as session:
        url = bot_of(human).webhook_url

        async def status(body, secret=telegram.webhook_secret):
            headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
            async with session.post(url, data=body, headers=headers) as response:
                return response.status

        update = '{"update_id": 1, "poll": {}}'
        assert [await status(update, secret) for secret in (None, "wrong", "秘密")] == [401] * 3
        assert [await status(body) for body in ("{", "[]", "{}", b"\xff")] == [400] * 4
        assert await status(update) == 200
        assert (await session.get(url)).status == 405


async def test_there_is_no_webhook_without_a_secret(alone):
    assert not alone().routes()
