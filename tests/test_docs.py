"""The pages' examples do what the pages say, their links lead somewhere, and no name is left out."""

import asyncio
import json
import re
from datetime import date

import pytest
import typer

from tests.docs import ROOT, examples, run
from yourcall import Question, Result, Settings, Source, Status
from yourcall.handlers.cli.commands import build_app
from yourcall.handlers.http.openapi import OPERATIONS
from yourcall.model.request import INTERNAL_FIELDS, Request
from yourcall.testing import TIMEOUT, scripted

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def chat(telegram):
    return telegram


@pytest.fixture
def ann(chat, environment, monkeypatch):
    """The person to whom a handler made from the settings sends its asks."""
    person = chat.person("Ann")
    for name, value in environment(chat, TO=person.direct).items():
        monkeypatch.setenv(name, value)
    return person


def started(source, **names):
    return asyncio.create_task(run(source, **names))


def started_blocking(source):
    return asyncio.create_task(asyncio.to_thread(asyncio.run, run(source)))


async def test_the_handler(chat, ann):
    example = started(examples("library.md")[0])
    await ann.tap(await chat.card("Refactorer ·"), "Speed")
    assert (await example)["answers"] == {"focus": ["performance"]}


@pytest.mark.parametrize(("page", "index"), [("library.md", 1), ("../README.md", 0)])
async def test_the_one_liner(chat, ann, page, index):
    example = started_blocking(examples(page)[index])
    await ann.tap(await chat.card(), "US")
    assert (await example)["result"].answers == {"q1": ["US"]}


async def test_a_notice_is_sent():
    async with scripted() as human:
        await run(examples("library.md")[2], human=human)
    assert human.bot.notices == ["**Deployed** to EU."]


async def test_a_key_joins_the_earlier_ask():
    async with scripted("Otter") as human:
        first, second = [(await run(examples("library.md")[3], human=human))["result"] for _ in range(2)]
    assert (first, first.values) == (second, {"q1": "Otter"})


async def test_the_shapes():
    question, result = map(json.loads, examples("asks.md", "json"))
    async with scripted("performance") as human:
        real = (await human.ask(question)).model_dump(mode="json")
    assert Result(**result).model_dump(mode="json") == result
    assert (real.keys(), real["answers"], real["values"]) == (
        result.keys(),
        result["answers"],
        result["values"],
    )
    assert Question(**json.loads(examples("approvals.md", "json")[0])).is_approval


@pytest.mark.parametrize(
    ("item", "outcome"),
    [
        ("approve", "as proposed"),
        ({"decision": "edit", "args": {"replicas": 6}}, {"service": "api", "replicas": 6}),
        ({"decision": "reject", "reason": "Too many"}, "Too many"),
        (TIMEOUT, "expired"),
    ],
)
async def test_an_approval(item, outcome):
    async with scripted(item) as human:
        assert (await run(examples("approvals.md")[0], human=human))["outcome"] == outcome


async def test_always_allow_is_offered():
    async with scripted("approve") as human:
        assert (await run(examples("approvals.md")[2], human=human))["result"].approved


async def test_a_gated_function(chat, ann):
    example = started_blocking(examples("approvals.md")[1])
    await ann.tap(await chat.card(), "Edit")
    await ann.tap(await chat.card(button="✎ amount"), "✎ amount")
    await ann.fill("25")
    await ann.tap(await chat.card(button="Approve as edited"), "Approve as edited")
    assert (await example)["receipt"] == "refunded 25.0 on A-1041"


async def test_typed_answers_and_forms():
    typed, form, schema, slots = examples("forms.md")[:4]
    script = ("1,200", "4 March 2027", 2, "2027-03-04", None, "ann@example.org", "First", "Yes")
    async with scripted(*script) as human:
        assert (await run(typed, human=human))["result"].values == {"seats": 1200, "start": "2027-03-04"}
        booking = (await run(form, human=human))["booking"]
        assert dict(booking) == {"guests": 2, "day": date(2027, 3, 4), "room": "inside"}
        assert (await run(schema, human=human))["content"] == {"email": "ann@example.org"}
        assert (await run(slots, human=human))["trip"].values == {"q1": "Yes"}


async def test_escalation_and_quorum(chat, start, clock):
    ann, bob, cat = map(chat.person, ("Ann", "Bob", "Cat"))
    source = examples("routing.md")[0].replace("telegram:-100123", chat.shared)
    for number, person in enumerate((ann, bob, cat), 42):
        source = source.replace(f'"telegram:{number}"', f'"{person.id}"')
    example = started(source, human=await start(chat))
    await ann.tap(await chat.card(), "Approve")
    await clock.advance(120)
    await chat.until(lambda: len(chat.messages) == 2)
    await cat.tap(await chat.card("1 of 2"), "Approve")
    assert (await example)["result"].details["approval"].votes == [ann.id, cat.id]


async def test_the_scripted_test():
    await (await run(examples("library.md")[4]))["test_it_ships_only_on_approval"]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def left_out(names, page):
    """The names that a page of docs/ does not have at the start of a piece of code."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return [name for name in names if not re.search(rf"`{re.escape(name)}(?![\w/-])", text)]


def test_every_field_status_and_source_is_described():
    fields = Request.model_fields.keys() - set(INTERNAL_FIELDS)
    assert left_out([*fields, *Status, *Source], "asks.md") == []


def test_every_general_setting_is_described():
    names = Settings.model_fields.keys() - {"file", "variables"}
    assert left_out(map(str.upper, names), "settings.md") == []


def test_every_command_is_described():
    assert left_out(typer.main.get_command(build_app()).commands, "cli.md") == []


def test_every_route_is_described():
    routes = [operation.route for operation in OPERATIONS if "/v1/" in operation.route]
    assert left_out(left_out(routes, "http.md"), "web.md") == []
