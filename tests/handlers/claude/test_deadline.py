"""The hook replies and exits in time, whatever hangs."""

import asyncio
import json
import shlex
import signal
import sys

import pytest

from tests.docs import examples
from tests.handlers.claude.events import asking, event, requesting
from tests.processes import running, yourcall
from yourcall.handlers.agents.options import parse
from yourcall.handlers.agents.watchdog import GRACE_S

ASK = {"hookEventName": "PreToolUse", "permissionDecision": "ask"}
GATE = requesting("PreToolUse")
PROGRAM = """
import asyncio, re, sys, threading, time
from yourcall import QuestionHandler, Settings, engine
from yourcall.handlers.agents import asking, hook, marks
from yourcall.handlers.claude.hook import ClaudeCode

def block(*_): time.sleep(999)
def hold_the_gil(*_): re.match("(a+)+$", "a" * 99 + "b")
async def hang(*_): await asyncio.Event().wait()
{fault}
hook.main(["--timeout", "{timeout}"], [ClaudeCode], grace_s={grace})
"""


def hook_with(fault, timeout=0.5, grace=1):
    return [sys.executable, "-c", PROGRAM.format(fault=fault, timeout=timeout, grace=grace)]


def reply_in(done):
    assert done.code == 0
    return json.loads(done.out).get("hookSpecificOutput") if done.out else None


@pytest.mark.parametrize(
    ("fault", "given", "reply"),
    [
        ("Settings.load = block", GATE, ASK),
        ("QuestionHandler.__aenter__ = hang", GATE, ASK),
        ("asking.request_for = hold_the_gil", GATE, ASK),
        ("QuestionHandler.__aenter__ = block", asking(), None),
        ("QuestionHandler.__aenter__ = block", requesting(), None),
        ("marks.Mark.take = block", event("PostToolUse", "Read", {}), None),
        ("Settings.load = lambda _: threading.Thread(target=block).start()", GATE, ASK),
    ],
    ids=["settings", "start-up", "gil", "question", "permission", "after-tool", "thread"],
)
async def test_a_hang_ends_in_the_terminal(fault, given, reply):
    done = await yourcall(command=hook_with(fault), env={"YOURCALL_TO": "web"}, stdin=json.dumps(given))
    assert reply_in(done) == reply and "deadline" in done.err


def test_the_manuals_gate_ends_within_30_seconds_of_its_question_and_before_claude_code_ends_it():
    (group,) = json.loads(examples("coding-agents.md", "json")[0])["hooks"]["PreToolUse"]
    (hook,) = group["hooks"]
    options = parse(shlex.split(hook["command"])[2:])
    question_s = options.delay + options.timeout if options.timeout else options.limit
    assert question_s + GRACE_S < min(question_s + 30, hook.get("timeout", 600))


async def test_a_stdin_that_never_ends():
    async with running(command=hook_with("")) as hooked:
        assert await asyncio.wait_for(hooked.process.wait(), 60) == 0


async def test_a_timeout_that_the_core_postpones_is_not_waited_for(environment, telegram, ada):
    postponed = """
from yourcall.engine.local_service import LocalAskService as Service
submit = Service.submit
later = {"timeout": 999, "remind_every": None}
Service.submit = lambda service, request: submit(service, request.model_copy(update=later))
import telegram.ext
"""
    command, variables = hook_with(postponed, grace=12), environment(telegram, to=ada.direct)
    done = await yourcall(command=command, env=variables, stdin=json.dumps(GATE))
    assert reply_in(done) == ASK and "no outcome" in done.err
    await telegram.closed("left to the terminal")


async def test_a_decision_is_delivered_although_closing_hangs(environment, telegram, ada):
    command = hook_with("QuestionHandler.__aexit__ = hang", timeout=999, grace=2)
    hooked = asyncio.create_task(
        yourcall(command=command, env=environment(telegram, to=ada.direct), stdin=json.dumps(GATE))
    )
    await ada.tap(await telegram.card("make release"), "Reject")
    assert reply_in(await hooked)["permissionDecision"] == "deny"


async def test_a_gate_that_is_stopped_does_not_let_the_call_through(environment, telegram, ada):
    async with running("hook", env=environment(telegram, to=ada.direct)) as hooked:
        finishing = asyncio.create_task(hooked.finished(json.dumps(GATE)))
        await telegram.card("make release")
        hooked.signal(signal.SIGTERM)
        assert reply_in(await finishing) == ASK
    await telegram.closed("no longer waits")
