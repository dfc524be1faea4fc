"""A team's own front end."""

import pytest

from tests import docs
from tests.bots.web.conftest import DEPLOY, REGION, TOKEN

SEATS = {"id": "seats", "question": "How many?", "type": "integer", "maximum": 9}


async def call(person, path, credential=None, **body):
    headers = {"Authorization": f"Bearer {person.secret if credential is None else credential}"}
    method = "POST" if body else "GET"
    async with person.session.request(method, person.url + path, headers=headers, **body) as response:
        return response.status, await response.json()


async def answer(person, ask, **body):
    return await call(person, f"/v1/asks/{ask}/answers", json=body)


async def test_a_front_end_lists_what_waits_and_answers_it(site, ana):
    await site.person("bob")
    await site.ask(REGION, to="web:bob")
    ask = await site.ask(REGION, SEATS, agent="planner", confirm=True)
    _, page = await call(ana, "/v1/inbox")
    [listed] = page["asks"]
    assert (listed["id"], listed["agent"], listed["current"], page["next"]) == (
        ask,
        "planner",
        "region",
        None,
    )
    assert [option["value"] for option in listed["questions"][0]["options"]] == ["EU", "US"]
    status, after = await answer(ana, ask, answers={"region": ["EU"], "seats": 2})
    assert (status, after["status"], after["current"], after["holder"]) == (200, "pending", None, "web:ana")
    assert (await answer(ana, ask, confirm=True))[1]["status"] == "answered"
    result = await site.result(ask)
    assert (result.values, result.details["seats"].by) == ({"region": "EU", "seats": 2}, "web:ana")
    assert (await call(ana, f"/v1/inbox/{ask}"))[1]["values"] == result.values


async def test_neither_an_agents_token_nor_a_cookie_answers(site, ana):
    ask = await site.ask(DEPLOY)
    for credential in (TOKEN, ""):
        status, body = await call(
            ana, f"/v1/asks/{ask}/answers", credential, json={"answers": {"go": "approve"}}
        )
        assert (status, body["code"]) == (401, "unauthorized")
        assert (await call(ana, "/v1/inbox", credential))[0] == 401
    assert (await site.result(ask)).status == "pending"
    assert (await call(ana, "/v1/asks", json={"questions": [REGION]}))[0] == 401


@pytest.mark.parametrize("aim", [{"to": "web:bob"}, {"allow": "web:bob"}])
async def test_somebody_elses_ask_does_not_exist(site, ana, aim):
    await site.person("bob")
    ask = await site.ask(DEPLOY, **aim)
    assert (await answer(ana, ask, answers={"go": "approve"}))[0] == 404
    assert (await call(ana, f"/v1/inbox/{ask}"))[0] == 404
    assert (await site.result(ask)).status == "pending"


async def test_bad_bodies_name_their_cause_and_change_nothing(site, ana):
    ask = await site.ask(REGION, SEATS)

    async def huge():
        yield b" " * 1_100_000

    for body, status, cause in [
        (b"{", 400, "not JSON"),
        (b'{"answers": {"seats": NaN}}', 400, "not JSON"),
        (b'{"answers": {"region": "\\ud800"}}', 400, "not JSON"),
        (huge(), 413, "1,048,576 bytes"),
        (b"[]", 422, "dictionary"),
        (b"{}", 422, "answers: give at least one"),
        (b'{"region": "EU"}', 422, "region: no such field"),
        (b'{"answers": {"colour": "red"}}', 422, "answers.colour: no question"),
        (b'\xef\xbb\xbf{"answers": {"region": "EU", "seats": 12}}', 422, "answers.seats: That is too large"),
        (b'{"answers": {"region": "EU"}, "decline": true}', 422, "decline:"),
        (b'{"answers": {"region": "EU"}, "takeOver": true}', 422, "takeOver: send it by itself"),
    ]:
        refused, problem = await call(ana, f"/v1/asks/{ask}/answers", data=body)
        assert refused == status and cause in problem["error"]
    assert (await site.result(ask)).answers == {}


async def test_holding_taking_over_declining_and_coming_late(site, ana):
    bob, ask = await site.person("bob"), await site.ask(REGION, SEATS)
    await answer(ana, ask, answers={"region": "EU"})
    status, body = await answer(bob, ask, answers={"seats": 1})
    assert status == 409 and "ana is answering" in body["error"]
    assert (await answer(bob, ask, takeOver=True))[1]["values"] == {}
    assert (await answer(bob, ask, decline=True))[1]["status"] == "declined"
    status, body = await answer(ana, ask, answers={"seats": 2})
    assert (status, body["code"]) == (409, "not_taken") and "Declined by bob" in body["error"]


async def test_a_quorum_votes_on_an_edit(site, ana):
    bob, ask = await site.person("bob"), await site.ask(DEPLOY, quorum=2)
    _, seen = await answer(ana, ask, answers={"go": {"decision": "edit", "args": {"replicas": 5}}})
    assert (seen["votes"], seen["edited_args"]) == (["web:ana"], {"tag": "v1", "replicas": 5})
    await answer(bob, ask, answers={"go": {"decision": "edit", "args": seen["edited_args"]}})
    assert (await site.result(ask)).details["go"].votes == ["web:ana", "web:bob"]


async def test_tokens_are_masked_as_on_a_card(site, ana):
    ask = await site.ask(
        {"question": "Run?", "action": {"name": "sh", "args": {"env": "a\nghp_" + "a" * 36}}}
    )
    _, seen = await call(ana, f"/v1/inbox/{ask}")
    assert seen["questions"][0]["action"]["args"] == {"env": "a\nghp_‹masked›"}


async def test_the_example_in_the_docs(site, ana):
    [answering] = docs.examples("web.md")
    await site.ask({"question": "Which region?", "options": ["EU", "US"]})
    scope = await docs.run(answering, url=site.url, credential=ana.secret)
    assert (await scope["response"].json())["answers"] == {"q1": ["EU"]}


async def test_lines_carry_their_styles_and_languages(site, ana):
    ask = await site.ask({"question": "Run `make`?"}, context="Because:\n```sh\nmake -n\n```", agent="shop")
    headers = {"Authorization": f"Bearer {ana.secret}"}
    async with ana.session.get(f"{site.url}/v1/inbox/{ask}", headers=headers) as response:
        found = await response.json()
    assert found["summary"] == "shop · Run `make`?"
    assert found["lines"][0]["spans"][1] == {"text": "make", "styles": ["code"]}
    assert [line["language"] for line in found["lines"]] == [None, None, "sh"]
