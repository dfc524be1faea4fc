"""The hook as a process: against the terminal, against other hooks, and when it is stopped."""

import asyncio
import json
import shlex
import signal
import sys
import time
from contextlib import AsyncExitStack
from datetime import UTC, datetime

import pytest

from tests.docs import examples
from tests.handlers.claude.events import (
    COMMAND,
    QUESTION,
    QUESTIONS,
    asking,
    event,
    plain,
    requesting,
    stopping,
)
from tests.handlers.claude.waiting import until, waiting_hooks
from tests.processes import running, yourcall
from yourcall import Status
from yourcall.handlers.agents.presence import is_away, set_away
from yourcall.handlers.agents.requests import LEASE_S

HOOK = [sys.executable, "-m", "yourcall.handlers.claude.hook"]
RAN = event("PostToolUse", "Bash", COMMAND)
REFUSAL = {"tool_name": "Bash", "tool_input": COMMAND, "tool_response": "The user doesn't want to proceed."}
REFUSED = plain("PostToolBatch", tool_calls=[REFUSAL])


def hook_after(code, grace_s=25):
    hook = f"from yourcall.handlers.claude.hook import *; main(sys.argv[1:], [ClaudeCode], {grace_s})"
    return [sys.executable, "-c", f"{code}; {hook}"]


@pytest.fixture
async def hook(environment, telegram, ada):
    """Starts a hook on an event, and returns the task that gives its reply."""
    async with AsyncExitStack() as stack:

        def start(given, *options, command=HOOK):
            async def reply():
                variables = environment(telegram, to=ada.direct)
                done = await yourcall(*options, command=command, env=variables, stdin=json.dumps(given))
                assert (done.code, done.err) == (0, "")
                return json.loads(done.out)["hookSpecificOutput"] if done.out else None

            task = asyncio.create_task(reply())
            stack.callback(task.cancel)
            return task

        yield start


@pytest.mark.parametrize(
    ("given", "then", "says"),
    [
        (requesting(), RAN, "Allowed at the terminal"),
        (requesting(), REFUSED, "Refused at the terminal"),
        (requesting(), plain("PostToolBatch", tool_calls=[]), "no longer waits"),
        (
            asking(name="PermissionRequest"),
            asking(QUESTIONS | {"answers": {QUESTION["question"]: "In memory"}}, "PostToolUse"),
            "Answered at the terminal",
        ),
        (stopping(), plain("UserPromptSubmit", prompt="Go", session_id="s2"), "back at the terminal"),
    ],
    ids=["yes", "no", "unknown", "question", "finish"],
)
async def test_without_a_transcript_the_next_event_closes_the_card(hook, telegram, given, then, says):
    set_away(True)
    waiting = hook(given, "--delay", "999")
    card = await telegram.card()
    assert await hook(then) is await waiting is None
    assert says in card.text and not card.buttons
    assert is_away() == ("terminal" not in says)


async def test_a_finished_turn_closes_its_cards_but_not_a_subagents(hook, telegram, ada):
    main, subagent = hook(asking(name="PermissionRequest")), hook(requesting() | {"agent_id": "a1"})
    question, command = await telegram.card("Which cache"), await telegram.card("make release")
    assert await hook(stopping()) is await main is None
    await telegram.until(lambda: "no longer waits" in question.text)
    await ada.tap(command, "Approve")
    assert (await subagent)["decision"]["behavior"] == "allow"


async def test_leaving_ends_the_wait_for_the_terminal(hook, telegram, ada):
    waiting = hook(requesting(), "--delay", "999")
    await until(waiting_hooks)
    assert not telegram.messages
    set_away(True)
    await ada.tap(await telegram.card("make release"), "Approve")
    assert (await waiting)["decision"]["behavior"] == "allow"


async def test_at_its_limit_the_hook_leaves_the_request_to_the_terminal(hook, telegram):
    program = hook_after("import telegram.ext", grace_s=12)
    assert await hook(requesting(), "--limit", "0.1", command=program) is None
    await telegram.closed("left to the terminal")


@pytest.mark.parametrize(
    ("tap", "then", "says"), [("Reject", RAN, "Allowed"), ("Approve", REFUSED, "Refused")]
)
async def test_a_tap_that_proves_to_have_come_too_late_is_corrected(hook, telegram, ada, tap, then, says):
    waiting = hook(requesting())
    await ada.tap(await telegram.card("make release"), tap)
    await waiting
    await hook(then)
    assert f"too late, and had no effect. {says} at the terminal" in telegram.messages[-1].text


async def test_the_terminal_can_win_while_the_card_is_being_closed(hook, telegram, ada, tmp_path):
    def answer_at_terminal(message):
        if "Rejected" in message.text:
            entry = {"type": "call-started", "toolUseId": "t1", "name": "Bash", "input": COMMAND}
            transcript.write_text(json.dumps(entry | {"timestamp": datetime.now(UTC).isoformat()}) + "\n")

    transcript, telegram.on_message = tmp_path / "transcript.jsonl", answer_at_terminal
    waiting = hook(requesting() | {"transcript_path": str(transcript)})
    await ada.tap(await telegram.card("make release"), "Reject")
    assert await waiting is None
    assert "had no effect. Allowed at the terminal" in telegram.messages[-1].text and not is_away()


async def test_identical_requests_are_settled_one_by_one(hook, telegram, ada):
    hooks = []
    for folder in ("first", "second", "third"):
        hooks.append(hook(requesting() | {"cwd": folder}))
        await telegram.card(f"Claude Code · {folder}")
    await ada.tap(await telegram.card("· first"), "Approve")
    assert (await hooks[0])["decision"]["behavior"] == "allow"
    for call_id in ("t1", "t2", "t2"):  # so one of the others was allowed at the terminal
        await hook(RAN | {"tool_use_id": call_id})
    assert await hooks[1] is None
    await ada.tap(await telegram.card("· third"), "Reject")
    assert (await hooks[2])["decision"]["behavior"] == "deny"


async def test_a_rule_skips_the_wait_and_a_revoke_counts_though_nothing_was_running(hook, telegram, ada):
    waiting = hook(requesting())
    await ada.tap(card := await telegram.card("this exact call"), "Always allow")
    allowed = await waiting
    assert allowed["decision"] == {"behavior": "allow", "updatedInput": COMMAND}
    set_away(False)
    assert await hook(requesting(), "--delay", "999") == allowed
    assert len(telegram.messages) == 1 and not is_away()
    revoking = asyncio.create_task(ada.tap(card, "Revoke"))
    waiting = hook(requesting())
    await ada.tap(await telegram.card(button="Reject"), "Reject")
    await revoking
    assert (await waiting)["decision"]["behavior"] == "deny"


async def test_a_hook_that_is_registered_twice_asks_once(hook, telegram, ada):
    first = hook(asking())
    card = await telegram.card("Which cache")
    second = hook(asking())
    await ada.tap(card, "In memory")
    assert await first == await second and len(telegram.messages) == 1
    other = hook(asking({"questions": [QUESTION | {"question": "And for the shop?"}]}))
    await ada.tap(await telegram.card("And for the shop?"), "In memory")
    assert (await other)["updatedInput"]["answers"] == {"And for the shop?": "In memory"}


async def test_a_call_id_that_comes_round_again_does_not_replay_an_old_outcome(hook, telegram, ada):
    later = hook_after(f"import time; time.time = lambda: {time.time() + 3600}")
    for command, label in ((HOOK, "In memory"), (later, "Redis (Recommended)")):
        waiting = hook(asking(), command=command)
        await ada.tap(await telegram.card("Which cache"), label)
        assert (await waiting)["updatedInput"]["answers"] == {QUESTION["question"]: label}


async def test_a_failed_turn_is_told_as_a_notice(hook, telegram):
    set_away(True)
    assert await hook(plain("StopFailure", error="rate_limit")) is None
    assert "Claude Code · shop" in (await telegram.closed("rate_limit")).text


async def test_the_example_hook(hook, telegram, ada):
    (group,) = json.loads(examples("coding-agents.md", "json")[0])["hooks"]["PreToolUse"]
    arguments = shlex.split(group["hooks"][0]["command"])[1:]
    waiting = hook(
        requesting("PreToolUse"), *arguments, command=[sys.executable, "-m", "yourcall.handlers.cli"]
    )
    await ada.tap(card := await telegram.card("make release"), "Approve")
    assert (await waiting)["permissionDecision"] == "allow"
    assert "Claude Code · shop" in card.text and "Approved" in card.text and not card.buttons


async def test_an_undelivered_question_is_left_to_the_terminal(environment, telegram):
    variables = environment(telegram, to="telegram:404")
    code, out, _ = await yourcall(command=HOOK, env=variables, stdin=json.dumps(asking()))
    assert code == 0 and list(json.loads(out)) == ["systemMessage"] and "404" in out


@pytest.mark.parametrize("ending", ["signal", "reader gone", "kill"])
async def test_no_orphans(environment, telegram, ada, start, clock, ending):
    async with running(command=HOOK, env=environment(telegram, to=ada.direct)) as hooked:
        hooked.process.stdin.write(json.dumps(asking()).encode())
        hooked.process.stdin.close()
        await telegram.card("Which cache")
        if ending == "kill":
            await hooked.kill()
            human = await start(telegram)
            (orphan,) = (await human.asks(Status.PENDING)).asks
            await clock.advance(max(orphan.created_at.timestamp() - clock.now(), 0) + 2 * LEASE_S)
            while (result := await human.wait(orphan.id, 0.05)).status is Status.PENDING:
                await clock.advance(0)  # the new process may not have set its alarm yet
            assert result.status is Status.CANCELLED
            return
        if ending == "signal":
            hooked.signal(signal.SIGTERM)
        else:
            hooked.process._transport.get_pipe_transport(1).close()
        assert await hooked.process.wait() == 0
        assert await hooked.process.stdout.read() == b""
    await telegram.closed("no longer waits")
