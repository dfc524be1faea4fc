"""Which approvals a standing approval covers, in either database."""

import asyncio

import pytest

from yourcall import BadInput, NotFound, requires_approval
from yourcall.reader import read_model_call, read_request

TESTS = {"id": "run", "action": {"name": "Bash", "args": {"command": "npm test"}}, "remember": "npm-test"}


@pytest.fixture
def database(either_database):
    return either_database


async def allow_always(chat, person, human, question=TESTS, **options):
    asked = await human.submit([question], **options)
    await person.tap(await chat.card(button="Always allow"), "Always allow")
    assert (await human.wait(asked.id)).approved
    return asked.id


async def test_it_settles_at_once_with_no_card_and_a_trail(chat, ann, human):
    rule = await allow_always(chat, ann, human)
    result = await human.submit([TESTS])

    detail = result.details["run"]
    assert (result.approved, detail.source, detail.by) == (True, "remembered", ann.id)
    answer = next(entry for entry in await human.events(result.id) if entry.type == "answer")
    assert (answer.by, answer.data["rule"]) == (ann.id, rule)
    assert [(rule.key, rule.by, rule.uses) for rule in await human.rules()] == [("npm-test", ann.id, 1)]
    assert len(chat.messages) == 1


async def test_one_tap_settles_those_that_were_waiting(chat, ann, human):
    waiting = [await human.submit([TESTS]) for _ in range(3)]
    other = await human.submit([TESTS | {"remember": "other"}])
    await ann.tap(await chat.card("again: npm-test"), "Always allow")

    assert [(await human.wait(asked.id)).approved for asked in waiting] == [True] * 3
    assert (await human.wait(other.id, 0)).status == "pending"


async def test_it_covers_only_what_that_person_could_have_given_alone(chat, ann, human):
    bob = chat.person("Bob")
    await allow_always(chat, ann, human)

    for options in (
        {"to": bob.direct},
        {"to": chat.shared, "allow": bob.id},
        {"to": chat.shared, "allow": "anyone"},
        {"to": chat.shared, "allow": [ann.id, bob.id], "quorum": 2},
        {"to": bob.direct, "allow": [ann.id, bob.id]},
        {"confirm": True},
    ):
        assert (await human.submit([TESTS], **options)).status == "pending", options
    assert (await human.submit([TESTS, {"question": "Why?"}])).status == "pending"
    assert (await human.submit([TESTS], to=chat.shared, allow=[ann.id, bob.id])).approved


async def test_it_belongs_to_one_token(chat, ann, human):
    rule = await allow_always(chat, ann, human)
    other = human.engine.service("other")

    assert (await other.submit(read_request([TESTS]))).status == "pending"
    assert await other.rules() == []
    with pytest.raises(NotFound):
        await other.revoke(rule)


async def test_it_ends_with_its_time(chat, ann, human, clock):
    await allow_always(chat, ann, human, TESTS | {"remember": {"key": "npm-test", "seconds": 60}})
    await clock.advance(59)
    assert (await human.submit([TESTS])).approved
    await clock.advance(1)
    assert (await human.submit([TESTS])).status == "pending"
    assert await human.rules() == []


async def test_a_revocation_during_an_ask_leaves_it_to_the_person(chat, ann, human, monkeypatch):
    rule = await allow_always(chat, ann, human)
    find = human.service.standing.find

    async def find_and_then_revoke(*arguments):
        found = await find(*arguments)
        await human.revoke(rule)
        return found

    monkeypatch.setattr(human.service.standing, "find", find_and_then_revoke)
    assert (await human.submit([TESTS])).status == "pending"
    await chat.closed("was revoked")


async def test_a_grant_that_the_caller_keeps_makes_no_rule(chat, ann, human):
    rule = await allow_always(chat, ann, human, TESTS | {"remember": {"key": "npm-test", "external": True}})

    assert (await human.wait(rule)).details["run"].always
    await chat.closed("Also granted")
    assert (await human.submit([TESTS])).status == "pending"


async def test_the_decorator_remembers_the_very_call(chat, ann, human, clock):
    @requires_approval(human=human, remember=True)
    async def test(suite):
        return suite

    first = asyncio.create_task(test("unit"))
    await ann.tap(await chat.card(button="Always allow"), "Always allow")
    assert [await first, await test("unit")] == ["unit", "unit"]

    other = asyncio.create_task(test("browser"))
    await ann.tap(await chat.card("browser", button="Approve"), "Approve")
    assert await other == "browser"


def test_only_an_approval_of_the_callers_own_offers_it():
    assert read_model_call({"questions": [TESTS]}).questions[0].remember is None
    with pytest.raises(BadInput, match="remember"):
        read_request([{"question": "Why?", "remember": "why"}])
    with pytest.raises(BadInput, match="remember: give a key"):
        read_request([TESTS | {"remember": True}])
