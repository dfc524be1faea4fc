"""What users test their own code with."""

import pytest

from tests.core.play import DEPLOY, REGION, SEATS
from yourcall.testing import SILENCE, TIMEOUT, ManualClock, scripted


async def test_a_script_answers_in_order_or_by_id():
    async with scripted("US", by_id={"seats": 4}) as human:
        assert await human.handle([SEATS, REGION], confirm=True) == {"seats": ["4"], "region": ["US"]}


async def test_it_stands_in_whomever_an_ask_is_addressed_to():
    addressing = {"to": "slack:C1", "allow": ["slack:U1", "slack:U2"], "quorum": 2}
    async with scripted("approve") as human:
        assert (await human.ask(DEPLOY, **addressing)).approved


async def test_timeout_takes_no_real_time():
    async with scripted(TIMEOUT) as human:
        assert (await human.ask(REGION | {"default": "EU"})).status == "defaulted"


async def test_silence_leaves_an_ask_to_the_clock():
    clock = ManualClock()
    async with scripted(SILENCE, clock=clock) as human:
        ask = await human.submit(REGION)
        assert (await human.wait(ask.id, 0.01)).status == "pending"
        await clock.advance(600)
        assert (await human.wait(ask.id)).status == "expired"


@pytest.mark.parametrize(("script", "mistake"), [((), "run out"), (("lots",), "answers.seats")])
async def test_a_script_that_does_not_fit_fails_the_test(script, mistake):
    with pytest.raises(AssertionError, match=mistake):
        async with scripted(*script) as human:
            await human.ask(SEATS)
