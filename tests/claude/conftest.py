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


@pytest.fixture(autouse=True)
def own_folders(monkeypatch, tmp_path):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
