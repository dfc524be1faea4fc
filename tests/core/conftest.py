import pytest

from tests.simulators.telegram import TelegramSimulator


@pytest.fixture
async def chat():
    """Any platform would do here."""
    async with TelegramSimulator() as simulator:
        yield simulator
        assert simulator.violations == []


@pytest.fixture
def ann(chat):
    return chat.person("Ann")


@pytest.fixture
async def human(chat, ann, start):
    return await start(chat, TO=ann.direct)
