import pytest

from tests.postgres import either_database, postgres  # noqa: F401
from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator


@pytest.fixture
async def slack():
    async with SlackSimulator() as simulator:
        yield simulator
    assert not simulator.violations


@pytest.fixture
async def telegram():
    async with TelegramSimulator() as simulator:
        yield simulator
    assert not simulator.violations
