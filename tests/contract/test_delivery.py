"""One card for one ask, whatever happens to the caller or the network."""

import asyncio
import logging
import threading
from copy import copy

import pytest

from tests.contract.scene import REGION, Agent, approval
from tests.simulators.base import Fault
from yourcall import BadInput


async def test_cancelling_closes_the_card_and_stops_its_reminders(platform, agent, ada, clock):
    asked = await agent.ask(approval())
    card = copy(await platform.card())
    await agent.human.cancel(asked.id)
    await platform.closed("Cancelled by the agent")
    await clock.advance(600)
    await ada.tap(card, "Approve")

    await ada.is_told("already closed")
    result = await asked.result()
    assert (result.status, result.approved) == ("cancelled", False)
    await agent.stop()
    assert not any("Still waiting" in message.text for message in platform.messages)


async def test_an_interrupted_caller_leaves_no_open_card(platform, agent):
    asking = asyncio.create_task(agent.human.ask([REGION]))
    await platform.card()
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking
    await agent.stop()

    assert [("Cancelled" in card.text, card.buttons) for card in platform.messages] == [(True, {})]


async def test_a_key_posts_once_before_and_after_the_answer(platform, agent, ada):
    asked, again = await agent.ask(REGION, key="deploy"), await agent.ask(REGION, key="deploy")
    await ada.choose("Asia")
    later = await agent.human.ask([REGION], key="deploy")
    await agent.stop()

    assert asked.id == again.id == later.id
    assert later.values == {"region": "ap"}
    assert len(platform.messages) == 1


async def test_an_unknown_chat_is_reported_without_waiting_or_defaulting(simulator, agent):
    elsewhere = simulator()
    *_, stranger = (elsewhere.person(name) for name in ("Tom", "Una", "Val"))
    result = await (await agent.ask(REGION | {"default": "eu"}, to=stranger.direct)).result()

    assert (result.status, result.answers) == ("undelivered", {})
    assert stranger.direct in result.error


async def test_a_malformed_destination_is_refused(agent, ada):
    with pytest.raises(BadInput, match="to: "):
        await agent.ask(REGION, to=f"{ada.direct} ?!")


async def test_a_forged_button_disturbs_nothing(platform, agent, ada):
    asked = await agent.ask(approval())
    forged = copy(await platform.card())
    forged.buttons = {"Approve": forged.buttons["Approve"].replace(asked.id, "0" * len(asked.id))}
    await ada.tap(forged, "Approve")

    await ada.is_told("belongs to no question")
    assert await asked.is_untouched()


@pytest.mark.parametrize("fault", [Fault.SERVER_ERROR, Fault.HTML_ERROR, Fault.LOST_RESPONSE], ids=str)
async def test_a_failed_post_is_made_again_and_leaks_no_secret(platform, agent, ada, caplog, fault):
    caplog.set_level(logging.DEBUG)
    failed = set()
    await (await agent.ask(REGION, context="First")).delivered()
    platform.chaos = lambda method: None if method in failed else failed.add(method) or fault
    asked = await agent.ask(REGION, context="Second")
    await asked.delivered()
    platform.chaos = None
    await ada.choose("Asia", on="Second")

    assert failed and (await asked.result()).values == {"region": "ap"}
    await platform.closed("Answered")
    secrets = [value for name, value in platform.settings().items() if name.endswith(("TOKEN", "SECRET"))]
    assert [secret for secret in secrets if secret[-16:] in caplog.text] == []


async def test_two_processes_with_one_bot_each_get_their_own_answer(platform, agent, ada, start):
    other = Agent(lambda: start(platform, to=ada.direct))
    await other.start()
    ours, theirs = await agent.ask(REGION, context="Ours"), await other.ask(REGION, context="Theirs")
    await ada.choose("Asia", on="Theirs")
    await ada.choose("Europe", on="Ours")

    assert [(await asked.result()).values["region"] for asked in (ours, theirs)] == ["eu", "ap"]
    assert len(platform.messages) == 2


async def test_many_callers_wait_without_a_thread_each(platform, agent, ada):
    threads = threading.active_count()
    callers = [asyncio.create_task(agent.human.ask([REGION], context=f"Job {n}.")) for n in range(50)]
    await platform.until(lambda: len(platform.messages) == 50)
    assert threading.active_count() < threads + 10
    await ada.choose("Asia", on="Job 17.")

    assert (await callers[17]).values == {"region": "ap"}
    assert sum(caller.done() for caller in callers) == 1
    for caller in callers:
        caller.cancel()
    await asyncio.wait(callers)
