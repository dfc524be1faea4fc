"""The tables of everyday replies in replies/, typed at a real ask."""

import re
from datetime import UTC, datetime
from pathlib import Path

import pytest

from yourcall.model import values
from yourcall.model.questions import Question
from yourcall.model.values.choices import named_choices
from yourcall.model.values.interpreting import interpret, interpret_choice
from yourcall.model.values.speech import Situation
from yourcall.model.values.within import offer_within

NOW = datetime(2027, 1, 4, 2, tzinfo=UTC).timestamp()
TABLES = Path(__file__).with_name("replies")
# The readers were not fitted to later.txt, so it measures them. They refuse this many of its plain replies.
KNOWN_MISSES = {"later.txt": 11}


def rows(table):
    for line in (TABLES / table).read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[(.+?)\] (.+?)(?: :: (.+))?", line):
            options = heading[3].split(" ; ") if heading[3] else []
            question = Question(type=heading[1], question=heading[2], options=options, allow_other=False)
        elif line and not line.startswith("#"):
            yield question, *line.split(" => ")


def outcome(question, text):
    """The value that is taken, and the readings that are offered."""
    situation = Situation(NOW, "Asia/Shanghai")
    try:
        if not question.choices:
            return values.as_text(interpret(question, text, situation)), set()
        picks = named_choices(question, text, by_number=True)
        pick = picks.pop() if picks else interpret_choice(question, text, situation)
        return None if pick is None else question.choices[pick], set()
    except values.BadReply as bad:
        bad = offer_within(question, text, situation, bad)
        offered = (bad.readings or question.choices) if isinstance(bad, values.Ambiguous) else ()
        return None, set(map(values.as_text, offered))


def verdict(question, text, expected):
    taken, offered = outcome(question, text)
    if taken is not None:
        return "read" if taken == expected else f"MISREAD as {taken}"
    if expected == "refused":
        return "refused"
    meant = {reading.strip() for reading in expected.split("|")} - {""}
    return "offered" if meant <= offered else f"MISSED, offering {sorted(offered)}"


@pytest.mark.parametrize("table", sorted(path.name for path in TABLES.iterdir()))
def test_every_reply_is_read_offered_or_refused_as_labelled(table):
    verdicts = [(text, verdict(question, text, expected)) for question, text, expected in rows(table)]
    assert len(verdicts) >= 60
    assert [row for row in verdicts if row[1].startswith("MISREAD")] == []
    missed = [row for row in verdicts if row[1].startswith("MISSED")]
    assert len(missed) <= KNOWN_MISSES.get(table, 0), missed
