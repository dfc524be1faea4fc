import math
import pickle

import pytest

from yourcall.model import values
from yourcall.model.questions import Question
from yourcall.model.values import BadReply
from yourcall.model.values.choices import named_choices
from yourcall.util.translations import topic


def question(kind="string", **fields):
    return Question(question="?", type=kind, **fields)


def refusal(read, *args, **keywords):
    with pytest.raises(BadReply) as refused:
        read(*args, **keywords)
    assert all(len(refused.value.phrase.text(locale)) < 200 for locale in ("en", "zh"))
    return refused.value.phrase.key.removeprefix("values.")


SPELLINGS = [
    ("string", "Two\n  lines ²", ["Two\n  lines ²", "\ufeff Two\n  lines ²\u3000\r\n"]),
    (
        "integer",
        1000,
        ["1000", " 1,000 ", "１，０００", "1 000", "1\u202f000", "1'000", "+1000", "1e3", "1000.0"],
    ),
    ("integer", 1000000, ["1,000,000", "10,00,000"]),
    ("integer", -2, ["-2", "−2", "－２", "- 2"]),
    ("integer", 2, ["two", "Two", "两", "二", "2.", "2。", "٢", "\u200e2"]),
    ("integer", 23, ["二十三", "023"]),
    ("integer", 0, ["0", "零", "-0"]),
    ("integer", 2**70 + 1, [str(2**70 + 1)]),
    ("number", 1234.5, ["1234.5", "1,234.50", "１２３４．５", "1.2345E3"]),
    ("number", 0.5, [".5", "0.500"]),
    ("boolean", True, ["yes", "Y", "TRUE", "ＹＥＳ", "是", "好的。", "Ok!", "1"]),
    ("boolean", False, ["no", "N", "False", "否", "不是", "0"]),
    (
        "date",
        "2027-03-04",
        [
            *("2027-03-04", "2027/3/4", "2027.03.04", "20270304", "２０２７－０３－０４", "2027-Mar-04"),
            *(
                "March 4th, 2027",
                "4 mar 2027",
                "the 4th of March 2027",
                "04-MAR-2027",
                "Thurs., Mar. 4, 2027",
            ),
            *("2027年3月4日", "2027 年 03 月 04 号", "二〇二七年三月四日", "2027年3月4日（星期四）"),
        ],
    ),
    ("date", "2027-12-25", ["25/12/2027", "12/25/2027", "25.12.2027", "2027年十二月二十五日"]),
    ("date", "2027-04-04", ["04/04/2027"]),
    ("date", "2027-08-01", ["1st August 2027", "Sunday 1 Aug 2027"]),
    (
        "date-time",
        "2027-03-04T15:30:00",
        [
            *("2027-03-04T15:30", "2027-03-04 15:30:00", "March 4, 2027 at 3:30 p.m.", "4 Mar 2027, 3:30PM"),
            *(
                "2027年3月4日下午3点半",
                "2027年3月4日 15：30",
                "2027年3月4日15时30分",
                "2027-03-04 下午三点三十分",
            ),
        ],
    ),
    ("date-time", "2027-03-04T00:00:00", ["2027-03-04 12am", "2027-03-04 0:00"]),
    ("date-time", "2027-03-04T12:00:00", ["2027-03-04 12 pm", "2027-03-04 noon", "2027年3月4日中午12点"]),
    ("date-time", "2027-03-04T09:00:00+00:00", ["2027-03-04T09:00:00Z", "2027-03-04 9am (UTC)"]),
    (
        "date-time",
        "2027-03-04T09:00:00+08:00",
        ["2027-03-04 09:00+0800", "2027-03-04 9:00 GMT+8", "2027-03-04 9点 北京时间"],
    ),
    ("date-time", "2027-03-04T09:00:01.250000-03:30", ["2027-03-04t09:00:01.25-03:30"]),
    (
        "email",
        "Ada.L+x@example.com",
        [
            "Ada.L+x@Example.COM",
            "mailto:Ada.L+x@example.com",
            "Ada <Ada.L+x@example.com>",
            "Ada.L+x＠example。com",
        ],
    ),
    ("uri", "https://example.com/A?b=1", ["Https://example.com/A?b=1", "<https://example.com/A?b=1>"]),
    ("uri", "https://example.com", ["ｈｔｔｐｓ：／／example．com"]),
    ("uri", "https://example.com/（一）", ["https://example.com/（一）"]),
    ("uri", "urn:isbn:0451450523", ["urn:isbn:0451450523"]),
]


@pytest.mark.parametrize(("kind", "meant", "spellings"), SPELLINGS)
def test_every_spelling_gives_the_same_value(kind, meant, spellings):
    read = {text: values.parse(question(kind), text) for text in spellings}
    assert read == dict.fromkeys(spellings, meant)
    assert {type(value) for value in read.values()} == {type(meant)}


@pytest.mark.parametrize(
    ("kind", "why", "texts"),
    [
        ("string", "blank", ["", " \n", "\ufeff\u200b"]),
        ("string", "not_unicode", ["a\ud83d"]),
        ("string", "too_long", ["x" * 100_001]),
        ("integer", "point_or_thousands", ["1.000", "12.500"]),
        ("integer", "not_integer", ["1.5", "10²", "½", "1 2", "3-4", "三四", "about 5", "1e30", "-", "1e-3"]),
        ("number", "decimal_comma", ["1,5", "0,500", "1.000,50", "1,0000"]),
        ("number", "not_number", ["nan", "inf", "-Infinity", "1.2.3", "0x10", "5%", "."]),
        ("number", "number_too_long", ["1e999", "1e-999", "9" * 100_000]),
        ("boolean", "not_boolean", ["maybe", "yes and no", "2", "yes?"]),
        ("date", "day_or_month", ["03/04/2027", "3.4.2027", "12-11-2027"]),
        ("date", "no_year", ["March 4", "3月4日", "03/04/27"]),
        ("date", "no_such_day", ["2027-02-29", "2027-13-01", "31/31/2027", "0000-01-01"]),
        ("date", "wrong_weekday", ["Friday 4 March 2027", "2027年3月4日 周五"]),
        ("date", "not_date", ["tomorrow", "next Friday", "March 2027", "2027", "2027-03-04 15:30"]),
        ("date-time", "no_time", ["2027-03-04"]),
        ("date-time", "day_or_month", ["03/04/2027 15:30"]),
        ("date-time", "no_such_time", ["2027-03-04 25:00", "2027-03-04 15:30am", "2027年3月4日晚上12点"]),
        ("date-time", "unknown_zone", ["2027-03-04 15:30 CST", "2027-03-04 15:30 or later"]),
        ("date-time", "unknown_zone", ["2027-03-04 9:00-10:00", "2027-03-04 09:00 - 11:30"]),
        ("email", "not_email", ["ada", "ada@example", "a b@example.com", "a@b.co, c@d.co", "a..b@c.de"]),
        ("uri", "not_uri", ["example.com", "localhost:8080", "https://", "https://a b", "http://[", "C:\\x"]),
    ],
)
def test_what_has_no_single_reading_is_refused_with_its_cause(kind, why, texts):
    causes = {text[:30]: refusal(values.parse, question(kind), text) for text in texts}
    assert causes == dict.fromkeys(causes, why)


def test_an_ambiguous_date_is_told_both_readings():
    with pytest.raises(BadReply, match="2027-03-04 or 2027-04-03") as refused:
        values.parse(question("date"), "03/04/2027")
    assert pickle.loads(pickle.dumps(refused.value)).phrase == refused.value.phrase


@pytest.mark.parametrize("kind", ["integer", "number", "boolean", "date", "date-time", "email", "uri"])
def test_long_replies_are_refused_without_backtracking(kind):
    for unit in ("1", "1,", "a.", "a-", "a@", " <", "十"):
        refusal(values.parse, question(kind), (unit * 100_000)[:99_999] + '"')


@pytest.mark.parametrize(
    ("kind", "bounds", "inside", "outside"),
    [
        ("integer", {"minimum": 0, "maximum": 12}, ["0", "12"], {"-1": "too_low", "13": "too_high"}),
        ("number", {"minimum": math.nextafter(0, 1)}, ["0.001"], {"0": "too_low_open"}),
        ("integer", {"multipleOf": 5}, ["0", "-15"], {"7": "not_multiple", str(10**20 + 1): "not_multiple"}),
        ("number", {"multipleOf": 0.01}, ["0.07", "19.99", "3"], {"0.075": "not_multiple"}),
        (
            "string",
            {"minLength": 2, "maxLength": 3},
            [" ab ", "好好好"],
            {"a": "too_short", "abcd": "too_long"},
        ),
        ("date", {"minimum": "2027-03-04"}, ["4 March 2027"], {"2027-03-03": "too_low_date"}),
        ("date-time", {"maximum": "2027-03-04"}, ["2027-03-04 23:59"], {"2027-03-05 0:00Z": "too_high_date"}),
        (
            "date-time",
            {"minimum": "2027-03-04T12:00Z"},
            ["2027-03-04 8:00 -05:00"],
            {"2027-03-04 19:00 +08:00": "too_low_date", "2027-03-05 12:00": "no_zone"},
        ),
        ("date-time", {"needsZone": True}, ["2027-03-04 8:00 UTC"], {"2027-03-04 8:00": "no_zone"}),
    ],
)
def test_bounds_are_inclusive_and_enforced(kind, bounds, inside, outside):
    asked = question(kind, **bounds)
    for text in inside:
        values.parse(asked, text)
    assert {text: refusal(values.parse, asked, text) for text in outside} == outside


@pytest.mark.parametrize(
    ("kind", "bounds", "field"),
    [
        ("integer", {"minimum": 3, "maximum": 2}, "maximum: "),
        ("integer", {"minimum": 0.2, "maximum": 0.8}, "no whole number"),
        ("integer", {"minimum": 1, "maximum": 4, "multipleOf": 5}, "multipleOf: no multiple"),
        ("date", {"multipleOf": 7}, "multipleOf: set type"),
        ("integer", {"minimum": "soon"}, "minimum: "),
        ("date", {"maximum": 5}, "maximum: "),
        ("string", {"minimum": 1}, "set type"),
        ("integer", {"maxLength": 3}, "maxLength"),
        ("string", {"minLength": 3, "maxLength": 2}, "maxLength: "),
        ("string", {"options": ["a", "b"], "maxItems": 2}, "multiSelect"),
        ("string", {"options": ["a", "b"], "multiSelect": True, "minItems": 2, "maxItems": 1}, "maxItems: "),
    ],
)
def test_contradictory_bounds_are_refused_by_name(kind, bounds, field):
    with pytest.raises(ValueError, match=field):
        question(kind, **bounds)


def test_the_number_of_picks_is_checked():
    asked = question(options=["a", "b", "c"], multi_select=True, max_items=2)
    values.check_count(asked, 2)
    assert [refusal(values.check_count, asked, picked) for picked in (0, 3)] == ["too_few", "too_many"]


@pytest.mark.parametrize(
    ("asked", "shown"),
    [
        (question(), ""),
        (question("boolean"), ""),
        (question("integer", options=["1", "2"], allow_other=False), ""),
        (question("integer", minimum=0, maximum=12), "A whole number. At least 0. At most 12."),
        (question("number", maximum=math.nextafter(1, 0)), "A number. Less than 1."),
        (question("integer", multiple_of=6), "A whole number. A multiple of 6."),
        (question("date", minimum="4 March 2027"), "A date, such as 2027-03-24. No earlier than 2027-03-04."),
        (question(max_length=2000), "Up to 2,000 characters."),
        (question(options=["a", "b", "c"], multi_select=True, min_items=2, max_items=3), "Pick 2 to 3."),
    ],
)
def test_hints(asked, shown):
    assert " ".join(phrase.text() for phrase in values.hint(asked)) == shown


def test_every_phrase_is_short_in_both_languages():
    for entry in topic("values").values():
        assert entry.keys() == {"en", "zh"}
        assert max(map(len, entry.values())) < 130


@pytest.mark.parametrize(
    ("original", "text", "edited"),
    [
        ("ls", " rm -r 1 \n", " rm -r 1 \n"),
        ("1", "2", "2"),
        ("x", "", ""),
        (1, "1,000", 1000),
        (18.5, "20", 20.0),
        (True, "否", False),
        (["a"], "[“b”, 2]", ["b", 2]),
        ({"a": 1}, '{"b": "“c”"}', {"b": "“c”"}),
        (None, "5", 5),
        (None, "five", "five"),
    ],
)
def test_an_edit_keeps_the_arguments_type(original, text, edited):
    value = values.parse_like(original, text)
    assert (value, type(value)) == (edited, type(edited))


def test_an_edit_of_another_type_is_refused():
    assert refusal(values.parse_like, 1, "many") == "not_integer"
    assert refusal(values.parse_like, {}, "[]") == "not_object"
    for text in ("{}", "a, b", "[NaN]", "[1e999]", '["\\ud800"]', "[" * 100 + "]" * 100, "[" * 100_000):
        assert refusal(values.parse_like, [], text) == "not_list"


def test_as_text():
    assert [values.as_text(value) for value in ("a", False, {"好": [1, None]})] == [
        "a",
        "false",
        '{"好":[1,null]}',
    ]


@pytest.mark.parametrize(
    ("labels", "multi", "text", "named"),
    [
        (["EU", "US"], False, " ｕｓ ", {1}),
        (["a", "A"], False, "A", {1}),
        (["EU", "US"], False, "２", {1}),
        (["EU", "US"], False, "2.", {1}),
        (["EU", "US"], False, "3", None),
        (["EU", "US"], False, "0", None),
        (["EU", "US"], False, "1,2", None),
        (["EU", "US"], False, "1 2", None),
        (["EU", "US"], False, "not EU", None),
        (["2", "4", "8"], False, "2", {0}),
        (["2", "4", "8"], False, "3", None),
        (["EU", "US", "Asia"], True, "1,3", {0, 2}),
        (["EU", "US", "Asia"], True, "1 3", {0, 2}),
        (["EU", "US", "Asia"], True, "asia，1、eu,", {0, 2}),
        (["EU", "US", "Asia"], True, "EU, Mars", None),
        (["EU", "US", "Asia"], True, ",", None),
        (["EU", "US", "Asia"], True, "EU," * 33_000, None),
        (["a", "A", "b"], True, "A, B", {1, 2}),
        (["Daily, at night", "Weekly"], True, "weekly, daily,at night", {0, 1}),
        (["Red, blue", "Red", "blue"], True, "Red, blue", {0}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_naming_choices(labels, multi, text, named):
    assert named_choices(question(options=labels, multi_select=multi), text, by_number=True) == named


def test_numbers_name_choices_only_when_asked_to():
    asked = question(options=["EU", "US"], multi_select=True)
    assert named_choices(asked, "2", by_number=False) is None
    assert named_choices(asked, "us, eu", by_number=False) == {0, 1}


def test_yes_and_no_name_a_booleans_choices_in_any_order():
    backwards = question(
        "boolean", options=[{"label": "Wait", "value": False}, {"label": "Go", "value": True}]
    )
    assert named_choices(question("boolean"), "否", by_number=True) == {1}
    assert named_choices(backwards, "yes", by_number=True) == {1}
    assert named_choices(backwards, "1", by_number=True) == {0}


@pytest.mark.parametrize(
    ("labels", "text"), [(["ab", "AB"], "Ab"), (["Red, blue", "Red", "blue", "green"], "Red, blue, green")]
)
def test_an_ambiguous_name_is_refused(labels, text):
    asked = question(options=labels, multi_select=True)
    assert refusal(named_choices, asked, text, by_number=True) == "which_option"
