import os
import signal
import sys
from contextlib import AsyncExitStack

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis

from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator
from yourcall import QuestionHandler, Settings
from yourcall.testing import ManualClock

hypothesis.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
hypothesis.load_profile("seeded")

# Under `nohup` or a script's `&` these are ignored, and the commands that tests signal would inherit that.
# They do not inherit a handler.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test, nor any process that it starts, sees the settings or the data of whoever runs it."""
    for name in list(os.environ):
        if name.upper().startswith(("YOURCALL_", "XDG_")):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture(autouse=True)
def no_shared_engine():
    """The engine of a test's blocking calls would stay open into the next test."""
    yield
    if sharing := sys.modules.get("yourcall.sharing"):
        sharing._close_all()


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def database(tmp_path):
    return str(tmp_path / "asks.db")


@pytest.fixture
def environment(database):
    """The YOURCALL_ variables for some simulators; keywords add more, or with None remove them."""

    def variables(*simulators, webhook=None, **overrides):
        found = {"YOURCALL_DATABASE": database, "YOURCALL_PACING": "off"}
        for simulator in simulators:
            found |= simulator.settings(webhook)
        found |= {f"YOURCALL_{name.upper()}": value for name, value in overrides.items()}
        return {name: str(value) for name, value in found.items() if value is not None}

    return variables


@pytest.fixture
async def start(environment, clock):
    """Starts a handler on the test's database and clock. List it after the simulators that it talks to."""
    async with AsyncExitStack() as stack:

        async def handler(*simulators, bots=None, extractor=None, **overrides):
            settings = Settings.load(environ=environment(*simulators, **overrides))
            human = QuestionHandler(settings=settings, bots=bots, extractor=extractor, clock=clock)
            return await stack.enter_async_context(human)

        yield handler


@pytest.fixture
async def slack():
    async with SlackSimulator() as simulator:
        yield simulator
    assert simulator.violations == []


@pytest.fixture
async def telegram():
    async with TelegramSimulator() as simulator:
        yield simulator
    assert simulator.violations == []


@pytest.fixture
def chat(request, slack, telegram):
    """Slack, unless the test is parametrised with "telegram"."""
    return {"slack": slack, "telegram": telegram}[getattr(request, "param", "slack")]


@pytest.fixture
def configured(chat, ann, environment, monkeypatch):
    """As after `yourcall setup`: the settings send asks to `ann`, and no handler is running."""
    for name, value in environment(chat, to=ann.direct).items():
        monkeypatch.setenv(name, value)
