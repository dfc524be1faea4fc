"""yourcall inside a python-telegram-bot application."""

import asyncio
from contextlib import AsyncExitStack

import pytest
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, Update
from telegram.ext import CommandHandler, ConversationHandler, Defaults, MessageHandler, TypeHandler, filters

from tests.contract.scene import NAME, REGION, SEATS, approval
from tests.simulators import hosts
from tests.simulators.base import PATIENCE, Fault
from tests.simulators.hosting import Disk, delivered, engine_of
from tests.simulators.hosts import eventually
from yourcall import Status, Unavailable, YourcallError
from yourcall.bots.telegram import TelegramBot


class Host:
    """An application with catch-all handlers, one of them in an early group."""

    def __init__(self, builder):
        self.application = builder.build()
        self.seen, self.seen_early, self.errors, self.results = [], [], [], []
        self.application.add_handler(TypeHandler(Update, self._recorder(self.seen_early)), -100)
        self.application.add_handler(TypeHandler(Update, self._recorder(self.seen)), 1)
        self.application.add_error_handler(self._on_error)

    def asks_on_book(self, question, **options):
        async def book(update, _):
            self.results.append(await self.human.ask(question, to=f"telegram:{update.effective_chat.id}"))

        self.application.add_handler(CommandHandler("book", book, **options))

    async def gets(self, *expected):
        await eventually(lambda: len(self.seen) >= len(expected))
        assert self.seen == self.seen_early == list(expected)

    async def _on_error(self, _, context):
        self.errors.append(context.error)

    @staticmethod
    def _recorder(seen):
        async def record(update, _):
            seen.append(
                update.callback_query.data if update.callback_query else update.effective_message.text
            )

        return record


@pytest.fixture
async def hosting(telegram, ada, start):
    async with AsyncExitStack() as stack:

        async def run(builder=None, running=hosts.polling):
            host = Host(builder or hosts.builder(telegram))
            if running:
                await stack.enter_async_context(running(host.application))
            host.human = await start(bots=[TelegramBot.attach(host.application)], to=ada.direct)
            return host

        yield run


@pytest.fixture
async def host(hosting):
    return await hosting()


async def shown(host, telegram, *questions, **options):
    before = len(telegram.messages)
    asked = await host.human.submit(list(questions), **options)
    await telegram.until(lambda: len(telegram.messages) > before)
    await delivered(host.human)
    return asked.id, telegram.messages[-1]


@pytest.mark.parametrize("way", ["polling", "webhook", "non-blocking defaults"])
async def test_each_side_gets_its_own(hosting, telegram, ada, way):
    builder = hosts.builder(telegram).defaults(Defaults(block=way != "non-blocking defaults"))
    host = await (
        hosting(builder.updater(None), hosts.behind_webhook) if way == "webhook" else hosting(builder)
    )
    await ada.say("hello")
    ask, card = await shown(host, telegram, REGION, NAME)
    await ada.say("/start")
    ada.press(card, "menu")
    ada.press(card, "0123456789abcdef:0:pick:0")
    await ada.tap(card, "Asia")
    await ada.reply(await telegram.card("called"), "Otter")
    assert (await host.human.wait(ask, PATIENCE)).values == {"region": "ap", "name": "Otter"}
    await ada.say("bye")
    await eventually(lambda: "bye" in host.seen)
    assert sorted(host.seen) == ["/start", "0123456789abcdef:0:pick:0", "bye", "hello", "menu"]
    assert sorted(host.seen_early) == sorted(host.seen)
    assert (ada.told, host.errors, telegram.conflicts, telegram.commands) == ([], [], 0, [])
    assert telegram.calls["setWebhook"] == (way == "webhook")


@pytest.mark.parametrize(
    ("question", "not_answers", "answer", "value"),
    [
        (SEATS, ["hello", "is there parking", "/skip", "/menu"], "12", 12),
        (SEATS, ["hello 3", "one moment", "1 sec", "one question", "十分感谢", "我有一个问题"], "12", 12),
        (NAME, ["is there parking", "what time do you close", "有停车位吗"], "Will", "Will"),
        (REGION, ["Africa", "thanks"], "asia", "ap"),
        (NAME, ["When do you close?", "几点关门？", "/help", "/book@yourcall_test_bot"], "Otter", "Otter"),
    ],
)
async def test_loose_text_is_taken_only_if_it_answers(
    host, telegram, ada, question, not_answers, answer, value
):
    ask, _ = await shown(host, telegram, question)
    for text in [*not_answers, answer, answer]:
        await ada.say(text)
    await host.gets(*not_answers, answer)
    assert (await host.human.wait(ask, 0)).values == {question["id"]: value}
    assert len(telegram.messages) == 1


@pytest.mark.parametrize(
    ("type", "text", "shown_below"),
    [("time", "is 7 ok?", "Pick one"), ("date", "Feb 30", "no such day"), ("date-time", "Jan 9", "missing")],
)
async def test_a_value_that_is_asked_back_or_nearly_right_is_not_the_hosts(
    host, telegram, ada, type, text, shown_below
):
    await shown(host, telegram, {"question": "When?", "type": type})
    await ada.say(text)
    await ada.say(text)
    await telegram.until(lambda: any(shown_below in one.text for one in telegram.messages[1:]))
    await ada.say("/start")
    await host.gets("/start")


async def test_a_conversation_goes_on_after_its_ask(host, telegram, ada):
    async def book(update, _):
        host.results.append((await host.human.ask([SEATS])).values)
        return "notes"

    async def note(update, _):
        host.results.append(update.message.text)
        return ConversationHandler.END

    states = {"notes": [MessageHandler(filters.TEXT, note)]}
    host.application.add_handler(ConversationHandler([CommandHandler("book", book)], states, []))
    await ada.say("/book")
    await telegram.card("seats")
    await delivered(host.human)
    await ada.say("hello 3")
    await ada.say("4 people")
    await eventually(lambda: "/book" in host.seen)
    await ada.say("2 by the window")
    await eventually(lambda: len(host.results) == 2)
    assert (host.results, host.errors) == ([{"seats": 4}, "2 by the window"], [])
    assert "hello 3" in host.seen and "4 people" not in host.seen


async def test_a_value_out_of_bounds_is_an_attempt(host, telegram, ada):
    await shown(host, telegram, SEATS)
    await ada.say("5000")
    await telegram.until(lambda: any("at most" in message.text for message in telegram.messages[1:]))
    await ada.say("/start")
    await host.gets("/start")


@pytest.mark.parametrize("asks", [[approval()], [NAME, SEATS]], ids=["an approval", "two asks"])
async def test_loose_text_is_the_hosts_beside(host, telegram, ada, asks):
    for question in asks:
        await shown(host, telegram, question)
    await ada.say("12")
    await host.gets("12")
    assert len(telegram.messages) == len(asks)


async def test_after_a_prompt_any_text_is_taken_but_the_hosts_commands(host, telegram, ada):
    ask, card = await shown(host, telegram, NAME)
    await ada.tap(card, next(label for label in card.buttons if "Answer" in label))
    prompt = await telegram.until(lambda: ada.prompt)
    await ada.reply(prompt, "/start")
    await ada.say("Who knows?")
    assert (await host.human.wait(ask, PATIENCE)).values == {"name": "Who knows?"}
    await host.gets("/start")


async def test_replies_go_to_whoever_posted_the_message(host, telegram, ada):
    ask, card = await shown(host, telegram, NAME | {"required": False}, to=telegram.shared)
    await host.application.bot.send_message(card.chat, "Welcome")
    await ada.reply(telegram.messages[-1], "thanks")
    await host.human.notify("We close at ten", to=telegram.shared, wait=PATIENCE)
    await ada.reply(telegram.messages[-1], "so early")
    await ada.reply(card, "/skip")
    assert (await host.human.wait(ask, PATIENCE)).status is Status.ANSWERED
    await host.gets("thanks", "so early")


async def test_arbitrary_callback_data(hosting, telegram, ada):
    host = await hosting(hosts.builder(telegram).arbitrary_callback_data(True))
    keyboard = InlineKeyboardMarkup.from_button(InlineKeyboardButton("Menu", callback_data={"page": 2}))
    await host.application.bot.send_message(ada.number, "Welcome", reply_markup=keyboard)
    welcome = telegram.messages[-1]
    ask, card = await shown(host, telegram, REGION)
    await ada.tap(card, "Asia")
    ada.press(welcome, welcome.buttons["Menu"])
    await host.gets({"page": 2})
    assert (await host.human.wait(ask, 0)).values == {"region": "ap"}


@pytest.mark.parametrize("block", [True, False])
async def test_handlers_can_wait_for_asks(host, telegram, block):
    host.asks_on_book(SEATS, block=block)
    people = [telegram.person(f"P{number}") for number in range(4)]
    for person in people:
        await person.say("/book")
    await telegram.until(lambda: len(telegram.messages) == 4)
    for number in (2, 0, 3, 1):
        await people[number].say("hello")
        await eventually(lambda: host.seen.count("hello") > len(host.results))
        await people[number].say(str(number + 1))
        await eventually(lambda: len(host.results) == host.seen.count("hello"))
    assert [result.values["seats"] for result in host.results] == [3, 1, 4, 2]


async def test_other_updates_are_still_handled_one_at_a_time(host, telegram, ada, bob):
    steps = []

    async def slow(update, _):
        steps.append(update.message.text)
        await asyncio.sleep(0.01)
        steps.append(update.message.text)

    host.application.add_handler(CommandHandler("slow", slow))
    host.asks_on_book(SEATS)
    await ada.say("/book")
    await telegram.card()
    for number in range(10):
        bob.write(f"/slow {number}")
        if number == 4:
            ada.write("2")
    await eventually(lambda: len(steps) == 20 and host.results)
    assert steps == [f"/slow {number}" for number in range(10) for _ in range(2)]


async def test_the_last_concurrent_update_is_refused_a_wait(hosting, telegram, ada, bob):
    host = await hosting(hosts.builder(telegram).concurrent_updates(2))
    host.asks_on_book(SEATS)
    await ada.say("/book")
    await telegram.card()
    await bob.say("/book")
    (error,) = await eventually(lambda: host.errors)
    assert "block=False" in error.fix
    await ada.say("2")
    await eventually(lambda: host.results)
    assert len(telegram.messages) == 1


@pytest.mark.parametrize("block", [True, False])
async def test_stopping_the_application_withdraws_its_handlers_asks(host, telegram, ada, bob, block):
    host.asks_on_book(SEATS, block=block)
    await ada.say("/book")
    await bob.say("/book")
    await telegram.until(lambda: len(telegram.messages) == 2)
    await asyncio.wait_for(hosts.stop(host.application), PATIENCE)
    assert [type(error) for error in host.errors] == [Unavailable] * 2
    await telegram.until(lambda: not any(message.buttons for message in telegram.messages))


async def test_a_wait_on_another_loop_is_refused(host):
    with pytest.raises(YourcallError, match="another event loop"):
        await asyncio.to_thread(asyncio.run, host.human.ask(NAME))


async def test_an_answer_is_stored_before_the_next_update_is_handled(host, telegram, ada):
    ask, card = await shown(host, telegram, REGION)
    disk = Disk(host.human)
    disk.ready.clear()
    ada.press(card, card.buttons["Asia"])
    await disk.reached.wait()
    await ada.say("hello")
    assert host.seen == []
    disk.ready.set()
    await host.gets("hello")
    assert (await host.human.wait(ask, 0)).status is Status.ANSWERED


async def test_a_person_is_told_if_their_answer_was_not_stored(host, telegram, ada):
    await shown(host, telegram, SEATS)
    Disk(host.human).refusals = 1
    await ada.say("2")
    await telegram.closed("could not be saved")
    assert (host.seen, host.errors) == ([], [])


async def test_closing_leaves_the_application_as_it_was(host, telegram, ada):
    _, card = await shown(host, telegram, REGION)
    await host.human.close()
    assert list(host.application.handlers) == [-100, 1]
    ada.press(card, card.buttons["Asia"])
    await host.gets(card.buttons["Asia"])
    await host.application.bot.send_message(ada.number, "Still here")


async def test_a_card_that_was_posted_unattached_still_works(hosting, start, telegram, ada):
    alone = await start(telegram, to=ada.direct)
    asked, card = await alone.submit(REGION), await telegram.card()
    await alone.close()
    host = await hosting()
    await ada.tap(card, "Asia")
    assert (await host.human.wait(asked.id, PATIENCE)).values == {"region": "ap"}


@pytest.mark.parametrize("trouble", [None, "stopped", "not polling", "unreachable", "taps are not allowed"])
async def test_a_default_needs_a_host_that_hears(host, telegram, clock, trouble):
    ask, _ = await shown(host, telegram, REGION | {"default": "eu"}, timeout=100, remind_every=None)
    if trouble == "stopped":
        await hosts.stop(host.application)
    elif trouble == "not polling":
        await host.application.updater.stop()
    elif trouble == "unreachable":
        telegram.chaos = lambda method: Fault.SERVER_ERROR if method.startswith("get") else None
    elif trouble:
        telegram.updates.allowed = ["message"]
    for _ in range(3):
        await clock.advance(100)
    result = await host.human.wait(ask, PATIENCE)
    assert result.status is (Status.EXPIRED if trouble else Status.DEFAULTED)


async def test_a_tap_behind_a_slow_handler_beats_the_default(host, telegram, ada, clock):
    release = asyncio.Event()
    host.application.add_handler(CommandHandler("slow", lambda *_: release.wait()))
    ask, card = await shown(host, telegram, REGION | {"default": "eu"}, timeout=100, remind_every=None)
    await ada.say("/slow")
    await ada.press(card, card.buttons["Asia"])[1].confirmed.wait()
    await clock.advance(100)
    release.set()
    assert (await host.human.wait(ask, PATIENCE)).values == {"region": "ap"}


async def test_the_replica_whose_application_runs_leads(hosting, telegram, ada):
    idle = await hosting(running=None)
    running = await hosting()
    (runner,) = engine_of(running.human).runners
    await eventually(lambda: runner.state == "hearing")
    asking = asyncio.create_task(idle.human.ask(REGION))
    await ada.tap(await telegram.card(), "Asia")
    assert (await asking).values == {"region": "ap"}


async def test_a_paste_that_opens_like_an_enquiry_is_kept_whole(host, telegram, ada):
    ask, _ = await shown(host, telegram, NAME)
    await ada.say(paste := "Can you use this:" + " word" * 1200)
    await ada.tap(await telegram.card("now joined"), "Send as my answer")
    assert (await host.human.wait(ask, PATIENCE)).values == {"name": paste}
    assert host.seen == []
