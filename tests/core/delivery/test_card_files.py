"""Whatever an agent writes, its card fits, and all that was cut can be read in a file or in pages."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.play import REGION, Play
from yourcall.card import DIFF, Line, Role, Span, Style
from yourcall.delivery.card_files import CardFiles
from yourcall.store.deliveries import Delivery
from yourcall.testing import ScriptedBot
from yourcall.util.text import width
from yourcall.views.cards import card_of
from yourcall.views.excerpts import MAX_ROWS, Excerpt, Part
from yourcall.views.pages import file_name

ROWS = "\n".join(f"row {number}" for number in range(1, 501))

texts = st.text(st.sampled_from("ab \n中😀\x1b\u202e<&*`#-"), min_size=1, max_size=30).filter(str.strip)
long_texts = st.builds(lambda text, times: text * times, texts, st.sampled_from([1, 20, 300]))


def files_of(play, capacity=3500, as_files=True, sent=None):
    bot = type("Limited", (ScriptedBot,), {"capacity": capacity, "sends_files": True})()
    delivery = Delivery(play.ask.id, "chat:1", "chat", "1", enclosed=json.dumps(sent or {}))
    return CardFiles(bot, play.ask, delivery, as_files=as_files)


def size(message):
    return sum(width(line.lead) + width(line.text) for line in message.lines)


def cut(*lines, capacity=3500):
    card = card_of(Play(REGION).ask)
    card = type(card)(card.ask_id, card.status, "en", "Summary", lines)
    return Excerpt(card, capacity, width).card(lambda _, gap: gap).lines


@given(
    question=long_texts,
    context=long_texts,
    argument=long_texts,
    capacity=st.sampled_from([1000, 3500]),
    as_files=st.booleans(),
)
def test_an_action_can_be_read_in_full_within_any_capacity(question, context, argument, capacity, as_files):
    action = {"name": "run", "args": {"x": f"START{argument}END"}}
    play = Play({"question": question, "action": action}, context=context)
    files, whole = files_of(play, capacity, as_files), card_of(play.ask)
    messages, shown = [files.card], "".join(line.text for line in files.card.lines)
    for due in files.due:
        messages.append(files.without_buttons("not_sent"))
        if as_files:
            shown += asyncio.run(files.file(due, None)).content.decode()
        else:
            messages += (pages := asyncio.run(files.pages(due, None)))
            shown += "".join(page.lines[0].text for page in pages)
    assert max(map(size, messages)) <= capacity
    assert all(line.text in shown for line in whole.lines if line.role is Role.CODE)
    assert not {"\x1b", "\u202e"} & set(shown)
    for line in files.card.lines:
        assert line.text.strip() and "".join(span.text for span in line.styled) == line.text


def test_a_card_that_fits_is_left_as_it_is():
    play = Play(REGION, context="Short.")
    assert (files_of(play).card, files_of(play).due) == (card_of(play.ask, alone=True), [])


def test_a_cut_falls_between_rows_and_counts_those_left_out():
    head, gap, tail = cut(Line(Role.CODE, ROWS, "script", language="python"))
    first, last = head.text.split("\n"), tail.text.split("\n")
    assert first + last == ROWS.split("\n")[: len(first)] + ROWS.split("\n")[-len(last) :]
    assert gap.text == f"… {500 - len(first) - len(last)} lines left out"
    assert (head.lead, tail.lead, head.language, tail.language) == ("script", "", "python", "python")


def test_one_long_row_keeps_both_its_ends():
    head, gap, tail = cut(Line(Role.CONTEXT, text := " ".join(ROWS.split() * 2)))
    assert text.startswith(f"{head.text} ") and text.endswith(f" {tail.text}")
    assert gap.text == f"… {len(text) - len(head.text) - len(tail.text):,} characters left out"


def test_part_of_an_address_is_no_link():
    address = "https://example.com/" + "a" * 5000
    lines = cut(Line(Role.CONTEXT, address, spans=(Span(address, Style.LINK),)))
    assert {span.style for line in lines for span in line.styled} == {Style.PLAIN}


@pytest.mark.parametrize("roles", [[Role.CODE], [Role.CODE, Role.ITEM]])
def test_very_many_lines_fit_too(roles):
    lines = cut(*(Line(roles[number % len(roles)], str(number)) for number in range(5000)))
    assert len(lines) < MAX_ROWS and (lines[0].text, lines[-1].text) == ("0", "4999")


@pytest.mark.parametrize("count", [2, 10, 25])
def test_every_option_keeps_its_beginning(count):
    options = [{"label": f"Plan {n}", "description": f"Way {n} is **good**. " * 150} for n in range(count)]
    files = files_of(Play({"question": "Which?", "options": options}))
    _, *items, gap = files.card.lines
    assert size(files.card) <= 3500 and gap.text.endswith("left out; all of it is in details.md")
    for number, item in zip(range(count), items, strict=True):
        assert item.plain.startswith(f"Plan {number}: Way {number} is good.") and item.text.endswith("…")


def test_only_new_text_that_does_not_fit_is_sent():
    play = Play(REGION, {"question": "Why?"}, {"question": ROWS.replace("row", "step")}, context=ROWS)
    [context] = files_of(play).due
    second = files_of(play.tap("EU"), sent=context.holds)
    assert not second.due and any("context.txt" in line.text for line in second.card.lines)
    third = files_of(play.type("Because"), sent=context.holds)
    file = asyncio.run(third.file(third.due[0], None))
    assert file.name == "question.txt" and b"step 250\n" in file.content and b"row" not in file.content


@pytest.mark.parametrize(
    ("line", "literal", "name"),
    [
        (Line(Role.CODE, "+a", "main.py", language=DIFF), True, "changes.diff"),
        (Line(Role.CODE, "a", "plan"), True, "plan-2.txt"),
        (Line(Role.CODE, "a", "../Hunter2"), True, "action.txt"),
        (Line(Role.CONTEXT, "a", spans=(Span("a", Style.BOLD),), source="**a**"), False, "context.md"),
        (Line(Role.CONTEXT, "a", spans=(Span("a", Style.BOLD),), source="**a**"), True, "context.txt"),
    ],
)
def test_a_file_is_named_for_what_it_holds(line, literal, name):
    assert file_name(Part([line]), {"plan.txt"}, literal=literal) == name
