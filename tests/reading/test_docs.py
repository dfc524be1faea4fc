import asyncio

import pytest

from tests.docs import ROOT, examples, run
from tests.reading.completions import saying
from tests.simulators.slack import SlackSimulator
from yourcall.errors import BadInput
from yourcall.handlers.dialects import DIALECTS
from yourcall.reader import read_request
from yourcall.testing import scripted

REPAIRED, REFUSED = (block.encode().splitlines() for block in examples("dialects.md", "jsonl"))


async def test_the_reply_is_in_the_askers_dialect():
    (source,) = examples("dialects.md")
    async with scripted(["Tests", "Lint"]) as human:
        assert (await run(source, human=human))["reply"] == {"answers": [["Lint", "Tests"]]}


def test_every_dialect_is_listed():
    page = (ROOT / "docs" / "dialects.md").read_text(encoding="utf-8")
    assert [name for name in DIALECTS if f"\n| `{name}` |" not in page] == []


@pytest.mark.parametrize("line", REPAIRED[1:])
def test_what_is_repaired(line):
    assert read_request(line).model_dump() == read_request(REPAIRED[0]).model_dump()


def test_what_is_refused():
    (messages,) = examples("dialects.md", "text")
    for line, message in zip(REFUSED, messages.splitlines(), strict=True):
        with pytest.raises(BadInput) as refused:
            read_request(line)
        assert str(refused.value) == message


async def test_only_what_the_extractors_missed_is_asked(model, environment, monkeypatch):
    built_in, own = examples("extractor.md")
    (variables,) = examples("extractor.md", "sh")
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
