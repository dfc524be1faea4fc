import pytest

from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator


@pytest.fixture
async def chat(request):
    """Slack, unless the test is parametrised with "telegram"."""
    simulators = {"slack": SlackSimulator, "telegram": TelegramSimulator}
    async with simulators[getattr(request, "param", "slack")]() as simulator:
        yield simulator
    assert not simulator.violations


@pytest.fixture
def ann(chat):
    return chat.person("Ann")


@pytest.fixture
def configured(chat, ann, environment, monkeypatch):
    """As after `yourcall setup`."""
    for name, value in environment(chat, to=ann.direct).items():
        monkeypatch.setenv(name, value)
