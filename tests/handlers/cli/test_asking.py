import json
import signal
import sys
import time

import pytest

from tests.processes import Server, running, yourcall

REGION = ("ask", "Which region?", "-o", "EU", "-o", "US")
CONSOLE = ("--to", "console")
DEPLOY = ("approve", "Ship it?", "--action", "deploy", "--arg", "tag=1.10", "--args", '{"n": 3}')
CLAUDE = {
    "questions": [
        {"question": "Which region?", "header": "Region", "options": [{"label": "EU"}, {"label": "US"}]},
        {"question": "Which parts?", "options": [{"label": "API"}, {"label": "Web"}], "multiSelect": True},
    ]
}


@pytest.fixture
def file(tmp_path):
    def write(data, encoding="utf-8"):
        (path := tmp_path / "ask.json").write_text(json.dumps(data), encoding=encoding)
        return path

    return write


async def test_a_tap_is_the_only_output(cli, telegram, ada):
    asking = cli(*REGION, "--agent", "Deployer", "--context", "Release 41", "--header", "Rollout")
    card = await telegram.card("Which region?")
    assert all(text in card.text for text in ("Deployer", "Release 41", "Rollout"))
    await ada.tap(card, "US")
    assert await asking == (0, "US\n", "")
    assert "Answered by Ada" in card.text and not card.buttons


@pytest.mark.parametrize(
    ("argv", "lines", "code", "out"),
    [
        ((*REGION, "--multi"), ["2,1"], 0, "EU\nUS\n"),
        ((*REGION, "--no-other"), ["Mars", "2"], 0, "US\n"),
        ((*REGION, "--optional"), ["/skip"], 0, ""),
        ((*REGION, "--known", "q1=US"), [], 0, "US\n"),
        ((*REGION, "--multi", "--id", "r", "--known", "r=US", "--known", "r=EU"), [], 0, "EU\nUS\n"),
        ((*REGION, "--confirm"), ["1", "1", "2", "/confirm"], 0, "US\n"),
        (REGION, ["/decline"], 1, ""),
        ((*REGION, "--default", "EU"), [], 1, ""),
        (("ask", "Seats?", "--type", "integer", "--min", "1", "--max", "9"), ["10", "９"], 0, "9\n"),
        (("ask", '["a", "b"]', "-o", '{"x": 1}', "-o", "a,b"), ["2"], 0, "a,b\n"),
        (("ask", "Name?"), ["a\x1b[2J\x9bb"], 0, "a\\u001b[2J\\u009bb\n"),
        (("ask", "--force is set. Go on?", "-o", "-5", "-o=-x", "-oNew York"), ["-x"], 0, "-x\n"),
        (("ask", "-o", "- a", "--id=r", "- Which?"), ["1"], 0, "- a\n"),
        (("ask", "Degrees?", "--type", " Integer", "--min", "-5"), ["-6", "-5"], 0, "-5\n"),
        (DEPLOY, ["y"], 0, "approve\n"),
        (DEPLOY, ["n"], 1, "reject\n"),
        (DEPLOY, ["/edit", "1", "4", "/approve"], 1, "edit\n"),
        ((*DEPLOY, "--no-edit"), ["/edit"], 1, ""),
    ],
)
async def test_output_and_exit_code(cli, typed, argv, lines, code, out):
    typed(*lines)
    assert (await cli(*argv, *CONSOLE))[:2] == (code, out)


async def test_json_is_exact_and_holds_no_escape(cli, typed):
    typed("/edit", "2", "v\x1b\x9b二", "/approve")
    done = await cli(*DEPLOY, *CONSOLE, "--json")
    assert json.loads(done.out)["details"]["approval"]["args"] == {"n": 3, "tag": "v\x1b\x9b二"}
    assert not set(done.out + done.err) & {"\x1b", "\x9b"}
    assert done.code == 1 and "only with edits" in done.err


async def test_silence_gives_a_default_or_nothing_and_never_an_approval(cli, ada):
    hurry = ("--timeout", "1s", "--remind-every", "never")
    code, out, err = await cli(*REGION, "--default", "US", *hurry)
    assert (code, out) == (0, "US\n") and "default applies" in err
    code, out, err = await cli("approve", "Ship it?", "--json", *hurry)
    assert (code, json.loads(out)["status"]) == (1, "expired") and "expired" in err


async def test_undelivered_says_why_once(cli, ada):
    code, out, err = await cli(*REGION, "--default", "EU", "--to", "telegram:404")
    assert (code, out) == (1, "") and "undelivered" in err and err.count("chat not found") == 1


async def test_escalation_allow_and_quorum_reach_the_ask(cli, telegram, ada):
    bob = telegram.person("Bob")
    people = ("--allow", ada.id, "--allow", bob.id, "--quorum", 2)
    asking = cli("approve", "Ship it?", *people, "--escalate", f"10ms={bob.direct}")
    await telegram.until(lambda: len(telegram.messages) == 2)
    for person in (ada, bob):
        [card] = [message for message in telegram.messages if person.direct.endswith(message.chat)]
        await person.tap(card, "Approve")
    assert (await asking)[:2] == (0, "approve\n")


async def test_a_file_is_answered_by_id_or_in_its_own_dialect(cli, typed, file):
    typed("2", "1,2")
    done = await cli("ask", "--file", file(CLAUDE, "utf-16"), *CONSOLE)
    assert json.loads(done.out) == {"q1": ["US"], "q2": ["API", "Web"]}
    typed("2", "1,2")
    done = await cli("ask", "--file", file(CLAUDE), *CONSOLE, "--dialect")
    assert json.loads(done.out) == CLAUDE | {"answers": {"Which region?": "US", "Which parts?": "API, Web"}}
    typed("2")
    assert (await cli("ask", "--file", file(CLAUDE), *CONSOLE, "--dialect", "Codex"))[:2] == (1, "")


async def test_flags_override_a_file_whose_rejected_approval_fails(cli, typed, file):
    typed("/reject not today")
    approval = {"questions": [{"question": "Ship it?", "type": "approval"}], "to": "telegram:1"}
    code, out, err = await cli("ask", "--file", file(approval), *CONSOLE)
    assert (code, out) == (1, "reject\n") and err.endswith(": not today\n")


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (("ask",), "nothing to ask"),
        (("ask", " "), "question"),
        (("ask", "caf\udce9?"), "character"),
        ((*REGION, "--default", "Mars"), "no option's value"),
        ((*REGION, "-o", "EU"), "repeated"),
        ((*REGION, "--timeout", "soon"), "timeout"),
        ((*REGION, "--to", "carrier-pigeon:1"), "unknown kind"),
        ((*REGION, "--to", ""), "to"),
        ((*REGION, "--known", "EU"), "needs an ="),
        ((*REGION, "--dialect", "klingon"), "dialect: use one of"),
        ((*REGION, "--dialect", "langchain"), "langchain"),
        ((*REGION, "--time", "5"), "No such option"),
        ((*REGION, "--file", "x.json"), "without a question"),
        ((*REGION, "--env-file", "missing.env"), "missing.env"),
        (("ask", "--file", "missing\x1b.json"), "cannot read"),
        (("ask", "--file", __file__), "not valid JSON: line 1"),
        (("ask", "--file", "/dev/zero"), "1 MiB"),
        (("approve", "Ship?", "--args", "[1]"), "give an object"),
        (("approve", "Ship?", "--arg", "a=1", "--arg", "a=2"), "repeated"),
        (("serve", "--port", "70000"), "0 to 65535"),
        (("frobnicate",), "No such command"),
        ((*REGION, "--key", "--json"), "--key needs a value"),
        ((*REGION, "--dialect", "--json"), "only one"),
        ((*REGION, "--type", "colour"), "choose one of"),
        (("setup", "web", "--undo"), "--undo goes only with"),
        (("--env-file", "missing.env", "list"), "missing.env"),
        (("--env-file=missing.env", "token", "list"), "missing.env"),
        (("token", "--env-file", "missing.env", "list"), "missing.env"),
        (("--env-file", "hook", "list"), "hook"),
    ],
)
async def test_bad_input_exits_2_with_one_line_and_posts_nothing(cli, telegram, ada, argv, cause):
    code, out, err = await cli(*argv)
    assert (code, out, telegram.messages) == (2, "", [])
    assert cause in err and err.count("\n") == 1 and "\x1b" not in err


@pytest.mark.parametrize("name", ["TELEGRAM_BOT_TOKEN", "MCP_WAIT"])
async def test_the_mcp_server_refuses_a_bad_setting_in_one_line(cli, monkeypatch, name):
    monkeypatch.setenv(f"YOURCALL_{name}", "x")
    code, _, err = await cli("mcp")
    assert code == 2 and name in err and err.count("\n") == 1


async def test_a_terminal_is_told_what_the_wait_is_for(cli, telegram, ada, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("YOURCALL_TIMING_WAITING_NOTICE_S", "0")
    asking = cli(*REGION)
    await ada.tap(await telegram.card("Which region?"), "EU")
    assert await asking == (0, "EU\n", f"Waiting for an answer in {ada.direct}.\n")


async def test_a_pipe_is_never_taken_for_a_person_unasked(cli, typed):
    typed("1")
    code, out, err = await cli("approve", "Ship it?")
    assert (code, out) == (2, "") and "console" in err


async def test_help_version_and_a_misused_hook_exit_0(cli):
    assert "doctor" in (await cli()).out
    assert (await cli("--version")).out.startswith("yourcall 0.")
    assert (await cli("hook", "--nonsense"))[:2] == (0, "")


async def test_the_hook_loads_no_typer_and_never_exits_2(configure):
    command = (sys.executable, "-X", "importtime", "-m", "yourcall.handlers.cli")
    for argv in (["hook"], ["--env-file", "x.env", "hook"], ["--nonsense", "hook"]):
        code, out, err = await yourcall(*argv, command=command, stdin="{}")
        assert (code, out) == (0, "") and "agents.watchdog" in err and "typer" not in err


@pytest.mark.parametrize(
    ("line", "word"), [("do", "doctor"), ("ask --dia", "--dialect"), ("list --status ex", "expired")]
)
async def test_the_shell_completes(cli, monkeypatch, line, word):
    monkeypatch.setenv("_YOURCALL_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"yourcall {line}")
    monkeypatch.setenv("COMP_CWORD", str(len(line.split())))
    assert await cli() == (0, f"{word}\n", "")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
async def test_a_signal_closes_the_card(telegram, ada, number):
    async with running(*REGION) as process:
        card = await telegram.card("Which region?")
        process.signal(number)
        assert await process.finished() == (1, "", "yourcall: interrupted\n")
    assert "Cancelled" in card.text and not card.buttons


async def test_after_kill_9_another_process_closes_the_card(telegram, ada, start, clock):
    human = await start(telegram)
    async with running(*REGION, "--timeout", "never", "--remind-every", "never") as process:
        await telegram.card("Which region?")
        await process.kill()
    [ask] = (await human.asks()).asks
    await clock.advance(max(time.time() - clock.now(), 0))
    while (result := await human.wait(ask.id, 0.05)).status == "pending":
        await clock.advance(10)
    assert result.error == "the process that asked has gone"
    await telegram.closed("Cancelled")


async def test_a_keyed_ask_outlives_its_process(cli, telegram, ada):
    keyed = (*REGION, "--key", "release-41")
    async with running(*keyed) as process:
        card = await telegram.card("Which region?")
        process.signal(signal.SIGTERM)
        assert "stays open" in (await process.finished()).err
    asking = cli(*keyed)
    await ada.tap(card, "EU")
    assert (await asking)[:2] == (await cli(*keyed))[:2] == (0, "EU\n")
    assert (await cli(*keyed, "-o", "Asia")).code == 2
    assert len(telegram.messages) == 1


async def test_the_thin_client_reads_stdin_and_imports_nothing_heavy(environment, telegram):
    ada, command = telegram.person("Ada"), (sys.executable, "-X", "importtime", "-m", "yourcall.handlers.cli")
    async with Server(environment(telegram, to=ada.direct)) as server:
        async with running("ask", "--file", "-", env=server.client_env, command=command) as process:
            process.process.stdin.write(b'{"question": "Which region?", "options": ["EU", "US"]}')
            process.process.stdin.close()
            await ada.tap(await telegram.card("Which region?"), "US")
            out, err = await process.process.stdout.read(), await process.process.stderr.read()
        assert out == b"US\n"
        imported = {line.rpartition("|")[2].strip() for line in err.decode().splitlines()}
        assert "yourcall.handler" in imported
        assert not imported & {
            "aiohttp",
            "yarl",
            "urllib.request",
            "yourcall.model.state",
            "yourcall.handlers.cli.other_commands",
            "telegram",
            "slack_sdk",
            "sqlite3",
            "rich",
            "prompt_toolkit",
            "yourcall.engine.engine",
        }
