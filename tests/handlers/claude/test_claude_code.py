"""The real Claude Code, as bundled with the Agent SDK, with a scripted model and a simulated chat."""

import asyncio
import json
import os
import shlex
import sys
from pathlib import Path

import claude_agent_sdk
import pytest

from tests.docs import examples, run
from tests.handlers.claude.events import QUESTIONS
from tests.handlers.claude.model import ScriptedModel
from tests.processes import running, yourcall
from yourcall.handlers.agents.presence import set_away
from yourcall.handlers.claude.install import install

CALLS = (
    ("AskUserQuestion", QUESTIONS),
    ("Bash", {"command": "touch proposed"}),
    ("Bash", {"command": "touch refused"}),
)


@pytest.fixture
async def model(project, monkeypatch, environment, telegram, ada):
    # Nothing of whoever runs the tests, such as an API key, may reach Claude Code.
    for name in os.environ.keys() - {"HOME", "PATH", "TMPDIR", "CI", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    async with ScriptedModel(*CALLS) as model:
        for name, value in (model.environment | environment(telegram, to=ada.direct)).items():
            monkeypatch.setenv(name, value)
        yield model


async def answer_edit_and_reject(telegram, ada):
    await ada.tap(await telegram.card("Which cache"), "In memory")
    await ada.tap(await telegram.card("touch proposed"), "Edit")
    await ada.tap(await telegram.card(button="✎ command"), "✎ command")
    await ada.fill("touch edited")
    await ada.tap(await telegram.card(button="Approve as edited"), "Approve as edited")
    await ada.tap(await telegram.card("touch refused"), "Reject with reason")
    await ada.fill("Not on a Friday")


def assert_all_was_heard(model, project, *, edit=True):
    answered, edited, rejected = model.heard
    assert "In memory" in answered
    assert ("APPROVED WITH EDITS" in edited and "touch edited" in edited) == edit
    assert "REJECTED" in rejected and "Not on a Friday" in rejected
    assert [file.name for file in project.iterdir()] == ["edited"]


async def test_the_sdk_example(claude, model, project, telegram, ada):
    (source,) = examples("coding-agents.md")
    await asyncio.gather(run(source), answer_edit_and_reject(telegram, ada))
    assert_all_was_heard(model, project)


@pytest.mark.parametrize("hooked", [False, True])
async def test_the_print_mode_example(claude, model, project, telegram, ada, hooked):
    if hooked:
        install()
    (command,) = (block for block in examples("coding-agents.md", "sh") if block.startswith("claude -p"))
    words = shlex.split(command.replace("\\\n", ""))
    async with running(*words[1:], command=[claude]) as process:
        done, _ = await asyncio.gather(process.finished(), answer_edit_and_reject(telegram, ada))
    assert (done.code, done.out.strip()) == (0, "Done")
    assert_all_was_heard(model, project, edit=hooked)
    assert sum("Claude Code · shop" in card.text for card in telegram.notifications) == len(CALLS)


async def test_the_installed_hooks(claude, model, project, telegram, ada, home):
    setup, *_, undo = (
        shlex.split(line, comments=True) for line in examples("coding-agents.md", "sh")[0].splitlines()
    )
    assert (await yourcall(*setup[1:])).code == 0
    set_away(True)
    (project / "json.py").write_text("raise SystemExit('the hook imported the project')")

    async def terminal(*_):
        """Stands for a prompt that nobody is at. Claude Code offers its question tool only if it has one."""
        await asyncio.Event().wait()

    async def work():
        options = claude_agent_sdk.ClaudeAgentOptions(
            can_use_tool=terminal, setting_sources=["user"], permission_mode="default"
        )
        return [message async for message in claude_agent_sdk.query(prompt="Go", options=options)]

    messages, _ = await asyncio.gather(work(), answer_edit_and_reject(telegram, ada))
    (project / "json.py").unlink()
    assert_all_was_heard(model, project)
    assert "yourcall" in next(m.data for m in messages if getattr(m, "subtype", "") == "init")["skills"]
    assert sum("Claude Code · shop" in card.text for card in telegram.notifications) == len(CALLS)
    assert (await yourcall(*undo[1:])).code == 0
    assert json.loads((home / ".claude" / "settings.json").read_text()) == {}
