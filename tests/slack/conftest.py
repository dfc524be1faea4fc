import pytest

from tests.simulators.slack import SlackSimulator


@pytest.fixture
async def slack():
    async with SlackSimulator() as slack:
        yield slack
    assert not slack.violations


@pytest.fixture
def ann(slack):
    return slack.person("ann")
