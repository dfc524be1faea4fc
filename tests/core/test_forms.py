import tracemalloc
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Literal

import pytest
from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    SecretStr,
    create_model,
    model_validator,
)

from tests.core.reader.outcomes import outcome
from yourcall.errors import BadInput
from yourcall.forms import content_for, corrections, fill, questions_from_model, questions_from_schema
from yourcall.model import values
from yourcall.model.result import NotAnswered


class Room(Enum):
    """Not the question's text."""

    LOFT = "loft"
    YARD = "yard"


class Floor(IntEnum):
    GROUND = 0
    FIRST = 1


class Booking(BaseModel):
    model_config = ConfigDict(strict=True)

    main_room: Room
    guests: int = Field(gt=0, lt=9, description="How many are coming?")
    day: date = Field(gt=date(2027, 3, 3))
    floor: Floor | None
    spare: list[Room] = Field(default_factory=list, max_length=1)
    size: Literal[1, "large"] = "large"
    budget: Decimal = Field(gt=0, alias="Budget")
    site: HttpUrl | None = None
    catering: bool = False
    note: str = ""


def form(**properties):
    return {"type": "object", "properties": properties}


def test_a_model_becomes_typed_questions():
    asked = {question.id: question for question in questions_from_model(Booking)}
    assert [name for name, question in asked.items() if question.required] == [
        "main_room",
        "guests",
        "day",
        "Budget",
    ]
    assert [question.type for question in asked.values()] == [
        *("string", "integer", "date", "integer", "string", "string", "number", "uri", "boolean", "string")
    ]
    room, guests = asked["main_room"], asked["guests"]
    assert (room.question, room.choices, room.takes_other) == ("Main room", ["loft", "yard"], False)
    assert (guests.header, guests.question, guests.minimum, guests.maximum) == (
        "Guests",
        "How many are coming?",
        1,
        8,
    )
    assert (asked["spare"].multi_select, asked["spare"].max_items) == (True, 1)
    assert (asked["size"].default, asked["catering"].default, asked["note"].default) == ("large", False, None)
    assert asked["day"].minimum == "2027-03-04"
    with pytest.raises(values.BadReply, match="more than 0"):
        values.parse(asked["Budget"], "0")


def test_answers_fill_the_model_with_real_types():
    answers = {
        "main_room": "yard",
        "guests": 2,
        "day": "2027-03-04",
        "spare": ["loft"],
        "size": "1",
        "Budget": 9.1,
    }
    expected = {"main_room": Room.YARD, "guests": 2, "day": date(2027, 3, 4), "spare": [Room.LOFT], "size": 1}
    assert fill(Booking, outcome(answers)) == Booking(**expected, floor=None, Budget=Decimal("9.1"))
    assert fill(Booking, outcome(answers | {"floor": 0})).floor is Floor.GROUND


@pytest.mark.parametrize("status", ["pending", "expired", "declined", "cancelled", "undelivered"])
def test_no_model_comes_of_an_unfinished_ask(status):
    with pytest.raises(NotAnswered):
        fill(create_model("Optional", note=(str, "")), outcome({}, status))


def test_what_only_the_model_can_refuse_is_asked_again_with_the_reason():
    class Parcel(BaseModel):
        code: str = Field(pattern=r"^\d{4}$")
        low: int
        high: int

        @model_validator(mode="after")
        def ordered(self):
            if self.low > self.high:
                raise ValueError("low is above high")
            return self

    good = {"code": "1234", "low": 1, "high": 2}
    assert corrections(Parcel, outcome(good)) == []
    (again,) = corrections(Parcel, outcome(good | {"code": "x"}))
    assert (again.id, "should match" in again.question) == ("code", True)
    assert corrections(Parcel, outcome(good | {"low": 3}))[-1].question == "High\nlow is above high"
    with pytest.raises(BadInput, match="code: "):
        fill(Parcel, outcome(good | {"code": "x"}))


def test_a_zone_is_needed_where_the_answer_would_be_invalid_without_one():
    model = create_model(
        "Times", local=(datetime, ...), exact=(AwareDatetime, ...), maybe=(AwareDatetime | None, None)
    )
    assert [question.needs_zone for question in questions_from_model(model)] == [False, True, True]
    assert questions_from_schema(form(at={"type": "string", "format": "date-time"}))[0].needs_zone


@pytest.mark.parametrize(
    "field",
    [
        {"type": "string", "oneOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
        {"type": "string", "enum": ["s", "l"], "enumNames": ["Small", "Large"]},
        {
            "type": "array",
            "items": {"anyOf": [{"const": "s", "title": "Small"}, {"const": "l", "title": "Large"}]},
        },
    ],
)
def test_titles_are_shown_and_constants_returned(field):
    (asked,) = questions_from_schema(form(size=field | {"title": "Small"}))
    assert [(option.label, option.value) for option in asked.options] == [("Small", "s"), ("Large", "l")]


def test_zero_false_and_nothing_picked_are_answers():
    several = {"type": "array", "items": {"enum": ["a"]}}
    schema = form(
        count={"type": "integer"}, flag={"type": "boolean"}, some=several, skipped={"type": "string"}
    )
    answers = {"count": 0, "flag": False, "some": []}
    assert content_for(schema, outcome(answers)) == answers


def test_a_skipped_field_gets_its_default():
    defaults = {"size": "s", "count": 0, "flag": False, "note": ""}
    schema = form(
        size={"enum": ["s", "l"], "default": "s"},
        count={"type": "integer", "default": 0},
        flag={"type": "boolean", "default": False},
        note={"type": "string", "default": ""},
        site={"type": ["string", "null"], "default": None},
    )
    assert content_for(schema, outcome({})) == defaults
    assert content_for(schema, outcome({"size": "l"})) == defaults | {"size": "l"}


def test_a_step_is_checked_as_the_person_answers():
    (crates,) = questions_from_schema(form(bottles={"type": "integer", "multipleOf": 6}))
    assert values.parse(crates, "12") == 12
    with pytest.raises(values.BadReply, match="not a multiple of 6"):
        values.parse(crates, "10")


def test_an_optional_fields_default_may_lie_outside_its_bounds():
    model = create_model("Job", workers=(int, Field(0, ge=1)))
    assert questions_from_model(model)[0].default is None
    assert fill(model, outcome({})).workers == 0


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"type": "object", "properties": {"street": {"type": "string"}}}, "flat"),
        ({"properties": {"street": {"type": "string"}}}, "flat"),
        ({"type": "array", "items": {"type": "string"}}, "needs an enum"),
        ({"enum": [{"a": 1}]}, "only strings"),
        ({"enum": list(range(51))}, "50"),
        ({"enum": ["a", "b"], "enumNames": ["A"]}, "enumNames"),
        ({"$ref": "https://example.com/schema"}, "own .defs"),
        ({"$ref": "#/$defs/loop"}, "refers to itself"),
        ({"type": "integer", "minimum": 2, "maximum": 1}, "maximum"),
        ({"type": "string", "format": "password"}, "credential"),
        ({"type": "string", "description": "Enter your access token"}, "credential"),
        ("string", "not valid JSON Schema"),
    ],
)
def test_a_field_that_cannot_be_asked_is_refused_by_name(field, message):
    with pytest.raises(BadInput, match=f"properties.where: .*{message}"):
        questions_from_schema(form(where=field) | {"$defs": {"loop": {"$ref": "#/$defs/loop"}}})


@pytest.mark.parametrize(
    "name",
    [
        "password",
        "apiKey",
        "DB_PASSWORD",
        "github_token",
        "clientSecret",
        "cvv",
        "pin",
        "登录密码",
        "password2",
    ],
)
def test_credentials_are_refused(name):
    with pytest.raises(BadInput, match="credential"):
        questions_from_schema(form(**{name: {"type": "string"}}))


def test_a_secret_str_is_refused_under_any_name():
    with pytest.raises(BadInput, match="credential"):
        questions_from_model(create_model("Login", word=(SecretStr, ...)))


def test_fields_that_only_mention_credentials_are_asked():
    texts = ("api_key_name", "password_policy", "page_token", "secretary", "sort_key", "shipping")
    schema = form(
        **{name: {"type": "string"} for name in texts},
        max_token={"type": "integer"},
        reset_password={"type": "boolean"},
        api_key={"enum": ["staging", "production"]},
    )
    assert len(questions_from_schema(schema)) == 9


@pytest.mark.parametrize(("members", "keywords"), [(100, 90), (2, 5000)])
def test_a_schema_that_refers_to_itself_is_refused_in_little_memory(members, keywords):
    circle = {"anyOf": [{"$ref": "#/$defs/A"}] * members} | dict.fromkeys(map(str, range(keywords)), 0)
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match="refers to itself"):
            questions_from_schema({"properties": {"a": {"$ref": "#/$defs/A"}}, "$defs": {"A": circle}})
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
