"""The real Claude Code in its terminal, with setup's hook, a scripted model and a simulated chat."""

import json
import re
import shlex
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest

from tests.docs import examples
from tests.handlers.agents.terminal import Terminal
from tests.handlers.claude import rooms_server
from tests.handlers.claude.events import QUESTIONS
from tests.handlers.claude.model import ScriptedModel
from tests.handlers.claude.waiting import until, waiting_hooks
from yourcall.handlers.agents.marks import Mark
from yourcall.handlers.agents.presence import is_away, set_away
from yourcall.handlers.claude.install import install

pytestmark = pytest.mark.timeout(300)

ASK = ("AskUserQuestion", QUESTIONS)
TEST = ("Bash", {"command": "./check unit"})
SLOW = ("Bash", {"command": "./check slow"})
CHECK = '#!/bin/sh\necho "$1" >> runs\nwhile [ "$1" = slow ] && [ ! -e go ]; do sleep 0.1; done\n'


def plan(text):
    """The calls with which a model presents a plan: Claude Code names the file that must hold it."""

    def write(prompt):
        return "Write", {"file_path": re.search(r"/\S+/plans/[\w-]+\.md", prompt)[0], "content": text}

    return write, ("ExitPlanMode", {})


def edits(count):
    return [("Write", {"file_path": f"part{number}.txt", "content": "Text\n"}) for number in range(count)]


def runs(project):
    return (project / "runs").read_text().split()


@pytest.fixture
async def session(claude, project, home, environment, telegram, ada):
    """Starts Claude Code with a model that takes these steps, and types the prompt."""
    onboarded = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["not-a-key"]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(onboarded))
    (project / "check").write_text(CHECK)
    (project / "check").chmod(0o755)
    install()
    async with AsyncExitStack() as stack:

        async def start(prompt, *steps, mode="default", options=(), **settings):
            model = await stack.enter_async_context(ScriptedModel(*steps))
            variables = model.environment | environment(telegram, **{"to": ada.direct} | settings)
            terminal = Terminal([claude, *options, "--permission-mode", mode], cwd=project, env=variables)
            await stack.enter_async_context(terminal)
            await terminal.shows("❯")
            await terminal.submit(prompt)
            terminal.heard = model.heard
            return terminal

        yield start


async def press_until(terminal, key, condition):
    """A prompt that has only just appeared ignores keys."""
    for _ in range(30):
        await terminal.press(key)
        with suppress(TimeoutError):
            return await until(condition, 2)
    pytest.fail(f"{key} had no effect")


async def choose(terminal, shown, key):
    """Answer a prompt at the terminal once its hook waits too, and see that the hook learns of it."""
    await terminal.shows(shown)
    (hook,) = await until(waiting_hooks)
    await press_until(terminal, key, lambda: hook not in waiting_hooks())


async def leave_at(terminal, shown):
    await terminal.shows(shown)
    set_away(True)


async def test_at_the_keyboard_nothing_reaches_the_chat(session, project, telegram):
    set_away(True)  # until they type
    steps = (*plan("# Add a cache"), ASK, SLOW, TEST, "All finished")
    terminal = await session("Add a cache", *steps, mode="plan")
    await choose(terminal, "Would you like to proceed", "2")
    await choose(terminal, "Which cache", "Enter")
    await choose(terminal, "./check slow", "Enter")
    assert not waiting_hooks()  # though the command is still running
    (project / "go").touch()
    await choose(terminal, "./check unit", "Enter")
    await terminal.shows("All finished")
    await terminal.hides("esc to interrupt")
    assert (runs(project), telegram.messages, is_away()) == (["slow", "unit"], [], False)


async def test_the_card_says_what_the_terminal_did(session, project, telegram):
    async def card_for(shown):
        await leave_at(terminal, shown)
        return await telegram.card()

    async def says(card, text):
        await telegram.until(lambda: not card.buttons)
        assert text in card.text and not is_away()

    steps = (
        *plan("# Add a cache"),
        ("ExitPlanMode", {}),
        ASK,
        SLOW,
        TEST,
        ("Bash", {"command": "./check all"}),
    )
    terminal = await session("Add a cache", *steps, mode="plan")
    card = await card_for("Would you like to proceed")
    await terminal.press("Down", "Down")
    await terminal.type("Make it shorter")
    await choose(terminal, "Make it shorter", "Enter")
    await says(card, "Refused at the terminal")
    card = await card_for("Would you like to proceed")
    await choose(terminal, "Would you like to proceed", "2")
    await says(card, "Allowed at the terminal")
    card = await card_for("Which cache")
    await choose(terminal, "Which cache", "Enter")
    await says(card, "Answered at the terminal")
    card = await card_for("./check slow")
    await choose(terminal, "./check slow", "Enter")
    await says(card, "Allowed at the terminal")  # while it runs, so that nobody can tap Reject
    (project / "go").touch()
    card = await card_for("./check unit")
    await terminal.press("Up", "Tab")
    await terminal.type("Run them all")
    await choose(terminal, "Run them all", "Enter")
    await says(card, "Refused at the terminal")
    card = await card_for("./check all")
    await choose(terminal, "./check all", "Escape")
    await says(card, "Refused at the terminal")
    assert runs(project) == ["slow"] and len(telegram.messages) == 6


async def test_an_hour_away(session, project, telegram, ada):
    taps = 0

    async def tap(text, label):
        nonlocal taps
        taps += 1
        await ada.tap(card := await telegram.card(text, button=label), label)
        await telegram.until(lambda: label not in card.buttons)
        return card

    planner = await session(
        "Add a cache",
        *plan("# Use Redis\n\n1. Add **redis**\n2. Cache `/items`"),
        *edits(5),
        *[TEST] * 10,
        "Cached",
        mode="plan",
    )
    await planner.shows("Would you like to proceed")
    asker = await session("Fix the login", ASK, *[TEST] * 10, "Fixed")
    await asker.shows("Which cache")
    tester = await session("Run the tests", *[TEST] * 10, "All pass", "Shipped")
    await leave_at(tester, "./check unit")

    await tap("Use Redis", "Approve and accept edits")
    await tap("Which cache", "In memory")
    for title in ("Add a cache", "Fix the login", "Run the tests"):
        assert "Bash(./check unit" in (await tap(f"shop · {title}", "Always allow")).text
    for last_words in ("Cached", "Fixed"):
        await telegram.card(last_words)
    await ada.reply(await telegram.card("All pass"), "Ship it")
    await telegram.card("Shipped")

    assert "Ship it" in tester.heard[-1] and "In memory" in asker.heard[0]
    assert len(runs(project)) == 30 and len(list(project.glob("part*.txt"))) == 5
    assert not list(project.glob(".claude/settings*")), "a grant outlasts its session"
    assert taps <= 12 and len(telegram.notifications) <= 12
    print(
        *(f"{m.text} {list(m.buttons)}" for m in telegram.messages),
        taps,
        len(telegram.notifications),
        sep="\n--\n",
    )

    await tester.submit("I am back")
    await telegram.until(lambda: not any(message.buttons for message in telegram.messages))
    await planner.hides("esc to interrupt")


async def test_a_revised_plan_and_forms_from_mcp_servers(session, home, telegram, ada):
    (snippet,) = (block for block in examples("coding-agents.md", "sh") if block.startswith("claude --"))
    _, *options = shlex.split(snippet.replace("\\\n", ""))
    servers = json.loads(options[-1])["mcpServers"]
    servers["yourcall"]["command"] = str(Path(sys.executable).with_name("yourcall"))
    servers["rooms"] = {"command": sys.executable, "args": [rooms_server.__file__]}
    options[-1:] = [json.dumps({"mcpServers": servers}), "--allowedTools", "mcp__rooms"]
    own = (
        "mcp__yourcall__ask_user_question",
        {"questions": [{"question": "Which day?", "options": ["Monday", "Friday"]}]},
    )
    steps = (*plan("# Meet"), ("ExitPlanMode", {}), ("mcp__rooms__book", {}), own, *edits(1))
    terminal = await session("Plan a meeting", *steps, mode="plan", options=options)
    await leave_at(terminal, "Would you like to proceed")
    await ada.tap(card := await telegram.card("Meet"), "Revise")
    await ada.fill("Make it shorter")
    await telegram.until(lambda: not card.buttons)
    await ada.tap(await telegram.card(button="Revise"), "Approve")
    await ada.reply(await telegram.card("Which room?"), "6")
    await ada.tap(await telegram.card(button="Friday"), "Friday")
    await telegram.card("part0.txt")  # a plain approval of the plan accepts no edits
    _, revision, _, booked, day = terminal.heard
    assert "REVISE" in revision and "Make it shorter" in revision
    assert '"seats": 6' in booked and "Friday" in day


async def test_a_failure_is_shown_and_approves_nothing(session, project):
    terminal = await session("Run the tests", TEST, to="telegram:404")
    await leave_at(terminal, "./check unit")
    await until(Mark("failure").count)
    await terminal.shows("Do you want to proceed")
    assert not (project / "runs").exists()
    await press_until(terminal, "Enter", (project / "runs").exists)
    await terminal.shows("yourcall made no decision: UNDELIVERED")
