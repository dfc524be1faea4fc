"""The benchmark still drives every interface of ours, and both baselines, through a whole cycle."""

import pytest

from tests.bench import ours, peers
from tests.bench.stage import SLACK_SOCKET, SLACK_WEBHOOK, TELEGRAM_POLLING, TELEGRAM_WEBHOOK, staged


@pytest.mark.parametrize(
    ("subject", "transport", "calls"),
    [
        (ours.http, TELEGRAM_WEBHOOK, ["sendMessage", "editMessageText"]),
        (ours.mcp, SLACK_SOCKET, ["chat.postMessage", "chat.update"]),
        (ours.library, TELEGRAM_POLLING, ["sendMessage", "editMessageText"]),
        (peers.textbook, SLACK_WEBHOOK, ["chat.postMessage", "chat.update"]),
        (peers.floor, SLACK_WEBHOOK, ["chat.postMessage", "chat.update"]),
    ],
)
async def test_a_cycle_is_one_post_and_one_edit(subject, transport, calls):
    async with staged(transport) as stage, subject(stage) as running:
        await stage.run(running.ask)
        assert [stage.simulator.calls[method] for method in calls] == [1, 1]
