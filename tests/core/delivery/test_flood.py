"""One token asks faster than a chat can take it, under the platforms' rate limits and in virtual time."""

import asyncio
from collections import namedtuple

import pytest

from tests.faults.burst import in_virtual_time
from tests.simulators.hosting import engine_of
from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator
from yourcall import QuestionHandler, Settings
from yourcall.reader import read_request
from yourcall.testing import ManualClock

Call = namedtuple("Call", "text edits after_approval")


async def flood(simulator, environment, other_token, other_agent, at_once):
    """Twice what the chat can take for a minute, with 10 s to live, and another party's approval halfway."""
    clock, calls, approval = ManualClock(), [], None
    async with simulator(rate_limits=True) as platform:
        to = platform.shared if simulator is SlackSimulator else platform.person("ann").direct
        platform.on_message = lambda message: calls.append(Call(message.text, message.edits, bool(approval)))
        settings = Settings.load(environ=environment(platform, pacing="on", to=to, allow="anyone"))
        async with QuestionHandler(settings=settings, clock=clock) as human:
            for number in range(120):
                agent = "flooder" if other_agent else f"agent {number}"
                for _ in range(at_once):
                    await human.submit(f"Flood {number}?", timeout=10, remind_every=None, agent=agent)
                if number == 60:
                    approval = read_request({"question": "Ship it?", "type": "approval"}, agent=other_agent)
                    await engine_of(human).service(other_token).submit(approval)
                await asyncio.sleep(0.49)
                await clock.advance(0.49)
            during = list(calls)
            for _ in range(60):
                await asyncio.sleep(2)
                await clock.advance(2)
            return during, [message.text for message in platform.messages if message.buttons]


@pytest.mark.parametrize("max_stack", [3, 1], indirect=True)  # small stacks take fewer asks to flood
@pytest.mark.parametrize("simulator", [SlackSimulator, TelegramSimulator])
@pytest.mark.parametrize(("token", "agent"), [("ci", None), ("default", "deployer")])
def test_a_flood_wastes_no_turn_and_starves_nobody(simulator, token, agent, environment, max_stack, caplog):
    calls, still_open = in_virtual_time(flood(simulator, environment, token, agent, at_once=max_stack))

    # Slack limits posts and edits apart; Telegram counts them together.
    paced = [call for call in calls if not call.edits or simulator is TelegramSimulator]
    since_approval = [call.text for call in paced if call.after_approval]
    assert len(paced) >= 56
    assert any("Ship it?" in text for text in since_approval[:2])
    assert sum("Expired" in call.text for call in calls if call.after_approval) >= 5
    assert ["Ship it?" in text for text in still_open] == [True]
    assert "backlog of" in caplog.text
