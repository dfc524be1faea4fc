import asyncio
import traceback
from dataclasses import replace
from datetime import date

import pytest
from aiohttp import web

from tests.core.engine.completions import KEY, configured, saying
from tests.docs import examples, run
from tests.simulators.slack import SlackSimulator
from yourcall.engine.extractor import MAX_RESPONSE_BYTES
from yourcall.errors import BadInput, Unavailable
from yourcall.model.questions import Question

QUESTIONS = [
    Question(id="guests", question="How many?", type="integer"),
    Question(id="day", question="Which day?", type="date"),
    Question(id="room", question="Where?", options=[{"label": "顶楼", "value": "loft"}, "Yard"]),
    Question(id="pay", question="Charge the card?", type="approval"),
]


def test_it_is_off_unless_set_and_a_half_setting_is_refused():
    assert configured() is None
    with pytest.raises(BadInput, match="YOURCALL_EXTRACTOR_MODEL"):
        configured(url="http://localhost/v1")


async def test_the_model_gets_the_fields_the_date_and_the_text_but_no_approval(model):
    await replace(model.extract, today=lambda: date(2027, 3, 4))("two of us", QUESTIONS)
    ((headers, body),) = model.requests
    system, _, example, user = body["messages"]
    assert example == {"role": "assistant", "content": '{"guests": null, "day": null, "room": null}'}
    assert (headers["Authorization"], body["model"]) == (f"Bearer {KEY}", "small")
    assert (system["role"], user) == ("system", {"role": "user", "content": "two of us"})
    for part in ("Thursday, 2027-03-04", '"guests"', "How many?", "YYYY-MM-DD", '"loft" (顶楼), "Yard"'):
        assert part in system["content"]
    assert "Charge" not in system["content"]


async def test_the_full_address_works_and_no_key_is_needed(model):
    await configured(url=f"{model.url}chat/completions", model="small")("two", QUESTIONS)
    assert "Authorization" not in model.requests[0][0]


@pytest.mark.parametrize(
    "around", ["%s", "Here:\n```json\n%s\n```\nDone {ok}", '<think>{"guests": 9}?</think>%s']
)
async def test_only_answers_to_what_was_asked_come_back(model, around):
    model.response = saying(around % '{"guests": 0, "day": null, "room": "", "pay": "approve", "extra": 1}')
    assert await model.extract("nobody", QUESTIONS) == {"guests": 0}


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (lambda: web.Response(status=401, text=f"Incorrect API key: {KEY}"), "HTTP 401"),
        (lambda: web.Response(status=307, headers={"Location": "/elsewhere"}), "HTTP 307"),
        (lambda: web.Response(text="<html>Sign in</html>"), "no JSON object"),
        (lambda: web.json_response({"choices": []}), "no JSON object"),
        (lambda: saying(None), "no JSON object"),
        (lambda: saying('{"guests": '), "no JSON object"),
        (lambda: saying("x" * MAX_RESPONSE_BYTES), "over"),
    ],
)
async def test_a_failure_says_why_and_never_shows_the_key(model, response, message):
    model.response = response()
    with pytest.raises(Unavailable, match=message) as failed:
        await model.extract("two", QUESTIONS)
    assert KEY not in "".join(traceback.format_exception(failed.value)) + repr(model.extract)


async def test_a_server_that_is_down(model):
    await model.server.close()
    with pytest.raises(Unavailable, match="cannot reach"):
        await model.extract("two", QUESTIONS)


async def test_only_what_the_extractors_missed_is_asked(model, environment, monkeypatch):
    *_, built_in, own = examples("forms.md")
    (variables,) = examples("forms.md", "sh")
    model.response = saying('{"guests": 2, "seating": "terrace", "day": "some time"}')
    async with SlackSimulator() as slack, asyncio.TaskGroup() as group:
        ann = slack.person("ann")
        documented = dict(line.split("=") for line in variables.split())
        for name, value in (documented | environment(slack, to=ann.direct, extractor_url=model.url)).items():
            monkeypatch.setenv(name, value)

        async def finish(example):
            await slack.card("Which day?")
            await ann.say("5 March 2027")
            await ann.tap(await slack.card("2 (read from text)", button="Confirm"), "Confirm")
            scope = await example
            assert scope["result"].values == {"guests": 2, "seating": "Terrace", "day": "2027-03-05"}
            return scope["questions"], [detail.source for detail in scope["result"].details.values()]

        questions, sources = await finish(group.create_task(run(built_in)))
        assert sources == ["extracted", "extracted", "text"]

        example = group.create_task(run(own, questions=questions))
        await ann.tap(await slack.card(button="Terrace"), "Terrace")
        assert (await finish(example))[1] == ["extracted", "option", "text"]
    assert len(model.requests) == 1
