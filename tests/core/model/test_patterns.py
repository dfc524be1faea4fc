import re
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BeforeValidator, ConfigDict, Field, create_model

from tests.core.play import Play
from yourcall.errors import BadInput
from yourcall.forms import questions_from_model, questions_from_schema
from yourcall.model import values
from yourcall.reader import read_request
from yourcall.testing import scripted

TICKET = r"^[A-Z]{3}-\d+$"
EMAIL = r"^(?!\.)(?!.*\.\.)[\w-.]+@([a-z0-9]+\.)+[a-z]{2,}$"


def asked(pattern, **fields):
    return read_request({"question": "Which ticket?", "pattern": pattern, **fields}).questions[0]


def field(**schema):
    return questions_from_schema({"properties": {"a": schema}})[0]


def takes(question, text):
    try:
        return values.parse(question, text) == text
    except values.BadReply:
        return False


def hint(question):
    return " ".join(phrase.text() for phrase in values.hint(question))


def test_a_reply_that_does_not_match_is_asked_again():
    play = Play({"question": "Which ticket?", "pattern": TICKET})
    assert "In the format ABC-123." in play.text
    play.type("soon")
    assert play.ask.is_open and "not in the right format" in play.text
    play.type("OPS-12")
    assert play.result.answers == {"q1": ["OPS-12"]}


@pytest.mark.parametrize("reply", [" OPS-12\n", "OPS-１２", "ＯＰＳ－１２"])
def test_a_reply_reads_as_the_clean_one(reply):
    assert values.parse(asked(TICKET), reply) == "OPS-12"


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [
        (TICKET, "In the format ABC-123."),
        (r"^v\d+\.\d+(-rc\d)?$", "In the format v123.123."),
        (r"^(eu|us)-[a-z]{4}-[1-3]$", "In the format eu-abcd-1."),
        (r"^(?!-)[a-z-]{3,63}(?<!-)$", "In the format abc."),
        ("^https://", "Must match the pattern ^https://"),
    ],
)
def test_the_hint_is_an_example_where_one_can_be_made(pattern, shown):
    assert hint(asked(pattern)) == shown


def test_the_refusal_shows_the_format():
    with pytest.raises(values.BadReply, match=r"not in the right format \(ABC-123\)"):
        values.parse(asked(TICKET), "soon")
    with pytest.raises(values.BadReply, match="OPS-7"):
        values.parse(asked(TICKET, placeholder="OPS-7"), "soon")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pattern": "(a"}, "pattern: .*unclosed group"),
        ({"pattern": "(?=a)"}, "pattern: .*look-around"),
        ({"pattern": "((a?){99}){99}"}, "pattern: is over the limit"),
        ({"pattern": "^" + r"(?=\pL{150})" * 9}, "pattern: .*size limit"),
        ({"type": "integer"}, "pattern: for text and dates only"),
        ({"type": "approval"}, "pattern: an approval has none"),
        ({"default": "soon"}, "default: .*right format"),
        ({"known": {"q1": "soon"}}, "known.q1: .*right format"),
    ],
)
def test_a_pattern_that_cannot_hold_is_refused(fields, message):
    with pytest.raises(BadInput, match=message):
        asked(**{"pattern": TICKET} | fields)


@pytest.mark.parametrize("pattern", [r"^\w{1,255}$", r"^[\w-]{1,1024}$", r"^\S{1,4096}$"])
def test_a_pattern_can_state_a_common_length(pattern):
    assert values.parse(asked(pattern), "build_41") == "build_41"
    with pytest.raises(values.BadReply, match="right format"):
        values.parse(asked(pattern), "build 41")


def test_matching_is_bounded():
    with pytest.raises(values.BadReply, match="right format"):
        values.parse(asked("^(a+)+$"), "a" * 99_999 + "!")
    with pytest.raises(values.BadReply, match="too long"):
        values.parse(asked("a[ab]{1900}c"), "ab" * 50_000)


def test_a_form_passes_its_pattern_on():
    (from_schema,) = questions_from_schema({"properties": {"a": {"type": "string", "pattern": TICKET}}})
    (from_model,) = questions_from_model(create_model("Job", a=(str | None, Field(pattern=TICKET))))
    assert from_schema.pattern == from_model.pattern == TICKET


@pytest.mark.parametrize(
    ("annotation", "config"),
    [
        (Annotated[str, Field(pattern=re.compile(TICKET, re.IGNORECASE))], {}),
        (Annotated[str, Field(pattern=TICKET), BeforeValidator(str.upper)], {}),
        (Annotated[str, Field(pattern="^(?!x)")], ConfigDict(regex_engine="python-re")),
        (Annotated[str, Field(pattern="^ops")] | Annotated[str, Field(pattern="^dev")], {}),
        (Annotated[str, Field(pattern="^.{1,5000}$")], {}),
        (Annotated[str, Field(pattern="^.{1,5000}$")] | None, {}),
    ],
)
async def test_a_form_still_takes_all_that_its_model_takes(annotation, config):
    async with scripted("ops-12") as human:
        job = await human.form(create_model("Job", __config__=config, ticket=(annotation, ...)))
    assert job.ticket.lower() == "ops-12"


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"pattern": r"^(?!main$|release/)[\w/-]+$"}, "maintenance", "main"),
        ({"pattern": r"^(?=.*\d)(?=.*[A-Z]).{4,}$"}, "Abc1", "abc1"),
        ({"pattern": r"^(?!-)[a-z0-9-]{1,63}(?<!-)$"}, "db-1", "db-"),
        ({"pattern": EMAIL, "format": "email"}, "a.b@example.com", "a+b@example.com"),
        ({"anyOf": [{"pattern": "^ops"}, {"pattern": "^dev"}]}, "dev-1", "qa-1"),
        ({"anyOf": [{"const": "v.next"}, {"pattern": r"^v\d$"}]}, "v.next", "v-next"),
        ({"type": ["string", "integer"], "pattern": "^ops"}, "ops-1", "qa-1"),
        ({"format": "date", "pattern": r"-(01|31)$"}, "2027-03-01", "2027-03-02"),
        ({"format": "date-time", "pattern": "Z$"}, "2027-03-01T09:00:00Z", "2027-03-01T09:00:00+01:00"),
    ],
)
def test_a_schemas_pattern_is_enforced(schema, good, bad):
    assert takes(field(**schema), good) and not takes(field(**schema), bad)


@pytest.mark.parametrize("pattern", [r"^((?!x).)*$", r"^(a)\1$", "^(?!a)b|c", "(?i)^(?!a)", "^.{1,5000}$"])
def test_or_else_is_refused_by_name(pattern):
    with pytest.raises(BadInput, match=r"properties\.a: pattern: "):
        read_request({"message": "Details?", "requestedSchema": {"properties": {"a": {"pattern": pattern}}}})


@pytest.mark.parametrize(("format", "pattern"), [("email", EMAIL), ("date", r"^\d{4}-\d\d-\d\d$")])
def test_a_pattern_that_restates_a_format_changes_nothing_on_the_card(format, pattern):
    assert hint(field(format=format, pattern=pattern)) == hint(field(format=format))


PARTS = [
    "a",
    "b*",
    ".",
    "|",
    "^",
    "$",
    "(a|b)",
    "(?=a)",
    "(?!.*b$)",
    "(?!a|bb)",
    "(?<!a)",
    "(?<=b)",
    "(?=b)?",
]


@given(st.lists(st.sampled_from(PARTS), max_size=4), st.sampled_from(["^{}$", "^{}", "{}$", "{}"]))
def test_look_around_means_what_it_does_in_a_backtracking_engine(parts, anchors):
    pattern = anchors.format("".join(parts))
    try:
        question = asked(pattern)
    except BadInput:
        assert "(?" in pattern
        return
    for text in ("a", "b", "aa", "ab", "ba", "bb", "aba", "bab"):
        assert takes(question, text) == bool(re.search(pattern, text))
