"""yourcall inside a Bolt app."""

import asyncio
import re
from contextlib import AsyncExitStack

import pytest
from slack_bolt.async_app import AsyncApp

from tests.contract.scene import NAME, REGION, SEATS
from tests.simulators import hosts
from tests.simulators.base import PATIENCE
from tests.simulators.hosting import Disk, delivered, engine_of
from tests.simulators.hosts import eventually
from tests.simulators.slack.delivery import Unacknowledged
from yourcall import BadInput, BlockingHandler, Settings, Status, Unavailable, YourcallError
from yourcall.bots.slack import SlackBot
from yourcall.util.ids import new_id

ANYTHING = re.compile("")


class Host:
    """An app whose catch-all listeners were there first."""

    def __init__(self, app):
        self.app, self.seen = app, []

        def record(body, ack):
            self.seen.append(body["actions"][0]["value"] if "actions" in body else body["event"].get("text"))
            return ack()

        async def record_async(body, ack):
            await record(body, ack)

        for register in (app.action, app.view, app.event):
            register(ANYTHING)(record_async if isinstance(app, AsyncApp) else record)

    async def gets(self, *expected):
        await eventually(lambda: len(self.seen) >= len(expected))
        assert sorted(self.seen) == sorted(expected)


@pytest.fixture
async def hosting(slack, ann, start):
    async with AsyncExitStack() as stack:

        async def run(make=hosts.async_app, way="socket"):
            host = Host(make(slack))
            if way == "http":
                await stack.enter_async_context(hosts.over_http(slack, host.app))
            else:
                host.socket = hosts.socket_for(slack, host.app)
                await stack.enter_async_context(hosts.connected(host.socket))
            bot = SlackBot.attach(host.socket if way == "socket" else host.app)
            host.human = await start(bots=[bot], to=ann.direct)
            return host

        yield run


@pytest.fixture
async def host(hosting):
    return await hosting()


@pytest.fixture
async def blocking(slack, environment):
    """Runs a sync app and a BlockingHandler, as a program without asyncio does."""
    async with AsyncExitStack() as stack:

        async def run(app):
            socket = hosts.socket_for(slack, app)
            human = BlockingHandler(
                bots=[SlackBot.attach(socket)], settings=Settings.load(environ=environment())
            )
            await stack.enter_async_context(hosts.connected(socket))
            await asyncio.to_thread(human.__enter__)
            stack.push_async_callback(asyncio.to_thread, human.__exit__)
            return human

        yield run


async def shown(host, slack, *questions, **options):
    asked, card = await host.human.submit(list(questions), **options), await slack.card()
    await delivered(host.human)
    return asked.id, card


@pytest.mark.parametrize("way", ["socket", "socket unknown", "http"])
@pytest.mark.parametrize("make", [hosts.async_app, hosts.sync_app])
async def test_each_side_gets_its_own(hosting, slack, ann, make, way):
    host = await hosting(make, way)
    await ann.say("hello")
    ask, card = await shown(host, slack, REGION, NAME, SEATS)
    await ann.forge(card, "menu")
    await ann.forge(card, "0123456789abcdef:0:pick:0")
    await ann.tap(card, "Asia")
    card = await slack.card("called")
    await ann.tap(card, next(label for label in card.buttons if "Answer" in label))
    await ann.fill("Otter")
    await slack.card("seats")
    await ann.say("is there parking")
    await ann.say("12")
    await slack.redeliver(ann)
    assert (await host.human.wait(ask, 0)).values == {"region": "ap", "name": "Otter", "seats": 12}
    await ann.say("12")
    await host.gets("hello", "menu", "0123456789abcdef:0:pick:0", "is there parking", "12")
    assert (ann.told, slack.delivery.opened) == ([], int(way != "http"))


async def test_whoever_taps_another_installations_card_is_told_to_tap_again(host, slack, ann):
    _, card = await shown(host, slack, REGION)
    await ann.forge(card, f"{new_id()}:0:pick:0")
    await slack.until(lambda: ann.told)
    assert "tap again" in ann.told[0] and not host.seen


async def test_a_thread_is_the_cards_only_while_it_is_open(host, slack, ann):
    ask, card = await shown(host, slack, SEATS, to=slack.shared)
    await ann.say("12", slack.shared)
    await ann.reply(card, "7")
    mention = {**ann.last_event["event"], "type": "app_mention"}
    await slack.delivery.event(slack.wrap(mention))
    await ann.reply(card, "good")
    await host.gets("12", "good")
    assert ((await host.human.wait(ask, 0)).values, ann.told) == ({"seats": 7}, [])


async def test_the_home_tab_and_peoples_names_are_left_alone(host, slack, ann):
    await slack.delivery.event(slack.wrap({"type": "app_home_opened", "user": ann.user, "tab": "home"}))
    await ann.say("hello")
    await eventually(lambda: len(host.seen) == 2)
    assert slack.calls.keys() == {"apps.connections.open", "auth.test"}


async def test_both_sides_learn_of_a_channels_new_id(host, slack, ann):
    ask, _ = await shown(host, slack, REGION, to=(old := slack.channel("old")))
    await slack.change_id(old)
    await host.gets(None)
    await ann.tap(await slack.card(), "Asia")
    assert (await host.human.wait(ask, PATIENCE)).values == {"region": "ap"}


async def test_a_tap_that_was_not_stored_is_not_acknowledged(hosting, slack, ann):
    host = await hosting(way="http")
    ask, card = await shown(host, slack, REGION)
    Disk(host.human).refusals, ann.persistent = 1, False
    with pytest.raises(Unacknowledged):
        await ann.tap(card, "Asia")
    await ann.tap(card, "Europe")
    assert ((await host.human.wait(ask, 0)).values, host.seen) == ({"region": "eu"}, [])


async def test_once_closed_everything_is_the_hosts(host, slack, ann):
    _, card = await shown(host, slack, REGION)
    await host.human.close()
    await ann.tap(card, "Asia")
    await host.gets(card.buttons["Asia"])
    await host.app.client.chat_postMessage(channel=ann.dm, text="Still here")


@pytest.mark.parametrize("lazy", [False, True])
async def test_more_sync_listeners_can_wait_than_there_are_threads(blocking, slack, lazy):
    app, results, greetings = hosts.sync_app(slack, process_before_response=lazy), {}, []

    def book(message):
        results[message["user"]] = human.ask(SEATS, to=f"slack:{message['user']}").values["seats"]

    if lazy:
        app.message("book")(ack=lambda ack: ack(), lazy=[book])
    else:
        app.message("book")(book)
    app.message("hello")(lambda message: greetings.append(message))
    own_executor, human = app.listener_runner.listener_executor, await blocking(app)
    people = [slack.person(f"p{number}") for number in range(12)]
    await asyncio.gather(*(person.say("book") for person in people))
    await slack.until(lambda: len(slack.messages) == 12)
    await people[0].say("hello")
    await eventually(lambda: greetings)
    await asyncio.gather(*(person.say(str(seats)) for seats, person in enumerate(people, 1)))
    await eventually(lambda: len(results) == 12)
    assert results == {person.user: seats for seats, person in enumerate(people, 1)}
    await asyncio.to_thread(human.__exit__)
    assert app.listener_runner.listener_executor is own_executor


async def test_a_listener_that_holds_up_the_response_is_refused(blocking, slack, ann):
    app, errors = hosts.sync_app(slack, process_before_response=True), []
    app.message("book")(lambda: human.ask(SEATS, to=ann.direct))
    app.error(lambda error: errors.append(error))
    human = await blocking(app)
    saying = asyncio.create_task(ann.say("book"))
    await eventually(lambda: errors)
    saying.cancel()
    assert (errors[0].fix, slack.messages) == ("ask in a lazy listener", [])


async def test_closing_a_blocking_handler_withdraws_its_asks(blocking, slack, ann):
    human = await blocking(hosts.sync_app(slack))
    with pytest.raises(YourcallError, match="block an event loop"):
        human.ask(SEATS, to=ann.direct)
    asking = asyncio.create_task(asyncio.to_thread(human.ask, SEATS, to=ann.direct))
    card = await slack.card()
    await asyncio.to_thread(human.__exit__)
    with pytest.raises(Unavailable):
        await asking
    assert not card.buttons


@pytest.mark.parametrize(
    ("way", "before", "status"),
    [
        ("socket", None, Status.DEFAULTED),
        ("socket", "disconnects", Status.EXPIRED),
        ("socket unknown", None, Status.EXPIRED),
        ("socket unknown", "hears early", Status.EXPIRED),
        ("socket unknown", "hears early and late", Status.DEFAULTED),
        ("http", None, Status.EXPIRED),
        ("http", "hears early", Status.DEFAULTED),
    ],
)
async def test_a_default_needs_a_host_that_hears(hosting, slack, ann, clock, way, before, status):
    host = await hosting(way=way)
    (runner,) = engine_of(host.human).runners
    if way == "socket" or before:
        await ann.say("hello")
        await runner.bot.hearing.wait()
    ask, _ = await shown(host, slack, REGION | {"default": "eu"}, timeout=100, remind_every=None)
    await clock.advance(90)
    if before == "disconnects":
        await host.socket.close_async()
    elif before == "hears early and late":
        await ann.say("hello")
    for seconds in (10, 100, 100):
        await clock.advance(seconds)
    assert (await host.human.wait(ask, PATIENCE)).status is status


async def test_a_replica_that_does_not_lead_takes_answers_too(hosting, slack, ann):
    replicas = [await hosting(), await hosting()]
    ask, _ = await shown(replicas[0], slack, SEATS, REGION)
    await ann.say("12")
    await ann.tap(await slack.card(button="Asia"), "Asia")
    assert (await replicas[1].human.wait(ask, PATIENCE)).values == {"seats": 12, "region": "ap"}
    assert [replica.seen for replica in replicas] == [[], []]


async def test_an_app_for_many_workspaces_is_refused():
    async def authorize():
        pass

    with pytest.raises(BadInput, match="many workspaces"):
        SlackBot.attach(AsyncApp(authorize=authorize, signing_secret="secret"))
