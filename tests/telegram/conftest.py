import pytest

from tests.simulators.telegram import TelegramSimulator


@pytest.fixture
async def telegram():
    async with TelegramSimulator() as simulator:
        yield simulator
        assert simulator.violations == []


@pytest.fixture
def ada(telegram):
    return telegram.person("Ada")


@pytest.fixture
def bob(telegram):
    return telegram.person("Bob")
