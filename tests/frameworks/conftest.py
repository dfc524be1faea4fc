import os

import pytest

from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """No framework finds a key, a tracing service or a switch to turn one on."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "LANGCHAIN_", "LANGSMITH_", "LOGFIRE_", "OTEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")


@pytest.fixture
async def chat(request):
    """Slack, unless a test asks for "telegram"."""
    platform = {"slack": SlackSimulator, "telegram": TelegramSimulator}[getattr(request, "param", "slack")]
    async with platform() as simulator:
        yield simulator
        assert simulator.violations == []


@pytest.fixture
def ann(chat):
    return chat.person("ann")


@pytest.fixture
async def handler(chat, ann, start):
    return await start(chat, to=ann.direct)


@pytest.fixture
def configured(chat, ann, environment, monkeypatch):
    """The settings are in the environment, as a user has them, and no handler is running."""
    for name, value in environment(chat, to=ann.direct).items():
        monkeypatch.setenv(name, value)
