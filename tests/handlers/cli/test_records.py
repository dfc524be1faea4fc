"""The record, as `show`, `list` and `export` give it, embedded and through a server."""

import csv
import hashlib
import io
import json
import sys
import time

import pytest

from tests.handlers.cli.test_operating import serving
from tests.processes import yourcall
from yourcall import QuestionHandler
from yourcall.handlers.cli.export import as_cell
from yourcall.reader import read_request
from yourcall.testing import ManualClock, ScriptedBot

PERSON = "Scripted person (scripted:person)"
REFUND = ("Refund it?", "refund", {"order": "A-7", "amount": 740})
EDIT = {"decision": "edit", "args": {"amount": 499}}


def ids_in(table):
    return [line.split()[0] for line in table.splitlines()[1:]]


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.fixture
def clock():
    """An age in a filter counts back from the real time."""
    return ManualClock(time.time())


@pytest.fixture
async def history(start, database):
    """One ask of each outcome, by name. The approved one is ten days old."""
    clock = ManualClock(time.time() - 10 * 86400)
    async with QuestionHandler(bots=[ScriptedBot("approve")], database=database, clock=clock) as human:
        approved = await human.approve(*REFUND, agent="Billing")
    human = await start(bots=[ScriptedBot(EDIT, {"decision": "reject", "reason": "too much"}, "EU")])
    plan = {"name": "plan.txt", "text": "the plan"}
    return {
        "approved": approved.id,
        "edited": (await human.approve(*REFUND, agent="support", metadata={"run": 7}, attachments=[plan])).id,
        "rejected": (await human.approve(*REFUND)).id,
        "answered": (await human.ask("Region?")).id,
    }


async def test_a_list_tells_decisions_apart_and_keeps_the_status(cli, history):
    table = (await cli("list", "--status", "answered")).out
    assert [line.split()[:2] for line in table.splitlines()[1:]] == [
        [id, name] for name, id in history.items()
    ]
    listed = json.loads((await cli("list", "--status", "all", "--json")).out)["asks"]
    assert [(ask["status"], ask["outcome"], ask["approved"]) for ask in listed] == [
        ("answered", name, name == "approved") for name in history
    ]


async def test_a_page_of_large_results_is_cut_short_and_the_next_goes_on(cli, start):
    edit = {"decision": "edit", "args": {"path": "b.txt"}}
    human = await start(bots=[ScriptedBot(*[edit] * 12)])
    args = {"path": "a.txt"} | dict.fromkeys("abcde", "line\n" * 18_000)
    asked = [(await human.approve("Write it?", "write", args)).id for _ in range(12)]

    first = await human.asks()
    second = await human.asks(after=first.next)
    assert 0 < len(second.asks) < len(first.asks) and second.next is None
    assert [ask.id for ask in (*first.asks, *second.asks)] == asked
    assert first.asks[0].details["approval"].args == args | edit["args"]
    assert [line.split()[0] for line in (await cli("list", "--status", "all")).out.splitlines()[1:]] == asked


async def test_lists_and_exports_take_the_same_filters(cli, history):
    for flags, names in {
        "--outcome Rejected": ["rejected"],
        "--outcome answered": ["answered"],
        "--agent billing": ["approved"],
        "--token default --since 7d": ["edited", "rejected", "answered"],
        "--until １w": ["approved"],
        "--person Scripted:Person --outcome edited": ["edited"],
        "--person scripted:perso_": [],
        "--token other": [],
    }.items():
        wanted = [history[name] for name in names]
        assert ids_in((await cli("list", *flags.split())).out) == wanted, flags
        exported = (await cli("export", *flags.split())).out
        assert [json.loads(line)["id"] for line in exported.splitlines()] == wanted, flags
    code, out, err = await cli("export", "--format", "csv", "--since", "7")
    assert (code, out) == (2, "") and "7d" in err


async def test_an_edit_shows_both_amounts_and_who_made_it(cli, history):
    shown = (await cli("show", history["edited"])).out
    assert shown.count("740 → 499") == 2 and f"Edited by    {PERSON}" in shown

    record = json.loads((await cli("export", "--outcome", "edited")).out)
    assert record.items() <= json.loads((await cli("show", history["edited"], "--json")).out).items()
    assert record["request"]["attachments"][0]["sha256"] == hashlib.sha256(b"the plan").hexdigest()
    assert (record["token"], record["metadata"]) == ("default", {"run": 7})

    _, edited, rejected, answered = rows_in((await cli("export", "--format", "CSV")).out)
    assert json.loads(edited["changes"]) == {"amount": {"before": 740, "after": 499}}
    assert edited["edited_by"] == edited["approved_by"] == answered["answered_by"] == PERSON
    assert (rejected["approved_by"], rejected["rejected_by"], rejected["reason"]) == ("", PERSON, "too much")


async def test_no_output_holds_a_secret_or_an_escape(cli, start):
    human = await start(bots=[ScriptedBot({"decision": "reject", "reason": "not with ghp_" + "a1" * 20})])
    args = {"api_key": "hunter2a", "argv": ["--password", "hunter2b"], "note": "\x1b[2J\x9b\u202e\u2028x"}
    options = {"context": "postgres://app:hunter2c@db", "metadata": {"deploy_token": "hunter2d"}}
    asked = await human.approve("=1+1", "login", args, agent="@bot", **options)
    for command in (
        ["show", asked.id],
        ["show", asked.id, "--json"],
        ["export"],
        ["export", "--format", "csv"],
    ):
        out = (await cli(*command)).out
        assert "hunter2" not in out and "a1a1" not in out and "‹masked›" in out, command
        assert {"\x1b", "\x9b"}.isdisjoint(out), command
    [row] = rows_in(out)
    assert (row["question"], row["agent"]) == ("'=1+1", "'@bot")
    assert json.loads(row["arguments"])["note"] == args["note"]


@pytest.mark.parametrize("lead", ["", " ", "  \n", "\u3000", "\xa0"])
@pytest.mark.parametrize("sign", "=+-@\t\r＝＋－＠")
def test_a_cell_is_never_a_formula(lead, sign):
    assert as_cell(f"{lead}{sign}SUM(A1)").startswith("'")


def test_other_cells_stay_as_they_are():
    assert as_cell("退款 a=b - c") == "退款 a=b - c"
    assert as_cell("\ufeff=1") == "‹U+FEFF›=1"


async def test_a_token_exports_all_of_its_own_asks_through_the_server(cli, configure, environment):
    token = (await cli("token", "add", "ci")).out.strip()
    async with serving(environment) as (engine, url):

        async def add(owner, size):
            request = read_request("Name?", known={"q1": "x"}, context="word " * size)
            return (await engine.service(owner).submit(request)).id

        # The large ones end a page early.
        own = [await add("ci", 2000 if number < 120 else 1) for number in range(330)]
        other = await add("other", 1)
        embedded = (await cli("export", "--token", "CI")).out
        configure(url=url, api_token=token)
        exported = (await cli("export", "--since", "1h", "--outcome", "answered")).out
        assert exported == embedded and [json.loads(line)["id"] for line in exported.splitlines()] == own
        assert await cli("export", "--token", "other") == (0, "", "")
        assert (await cli("show", other)).code == 2


async def test_an_export_ends_quietly_when_its_reader_has_gone(configure, start):
    human = await start(bots=[ScriptedBot()])
    for _ in range(40):
        await human.ask("Name?", known={"q1": "x"}, context="word " * 2000)
    script = f'set -o pipefail; "{sys.executable}" -m yourcall.handlers.cli export | head -c 1'
    assert await yourcall(script, command=("bash", "-c")) == (0, "{", "")


async def test_metadata_is_recorded_and_not_shown(cli, telegram, ada):
    asking = cli("approve", "Ship it?", "--meta", "run=8812", "--meta", "url=https://ci/?a=b", "--json")
    card = await telegram.card("Ship it?")
    assert "8812" not in card.text
    await ada.tap(card, "Approve")
    ask_id = json.loads((await asking).out)["id"]
    assert json.loads((await cli("show", ask_id, "--json")).out)["metadata"] == {
        "run": "8812",
        "url": "https://ci/?a=b",
    }
    for flags in (["run"], ["a=1", "--meta", "a=2"], ["big=" + "x" * 4096]):
        code, _, err = await cli("approve", "Ship it?", "--meta", *flags)
        assert code == 2 and "meta" in err
