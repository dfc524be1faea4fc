"""Stacks, under the platforms' rate limits and in virtual time."""

import asyncio
import re
from copy import copy
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from tests.faults.burst import in_virtual_time
from tests.simulators.base import Fault
from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator
from yourcall import QuestionHandler, Settings
from yourcall.errors import Unavailable
from yourcall.reader import read_request
from yourcall.store.deliveries import Deliveries
from yourcall.testing import ManualClock

POST = {SlackSimulator: "chat.postMessage", TelegramSimulator: "sendMessage"}
EDIT = {SlackSimulator: "chat.update", TelegramSimulator: "editMessageText"}


def refund(order):
    return {"id": "ok", "action": {"name": "refund", "args": {"order": f"K-{order}", "amount": 40}}}


def region(number):
    return {"id": "region", "question": f"Region for shop {number}?", "options": ["EU", "US"]}


def paced(test):
    """Run a test on both platforms, with pacing on and their limits enforced."""

    @pytest.mark.parametrize("simulator", [SlackSimulator, TelegramSimulator], ids=["slack", "telegram"])
    def run(simulator, environment):
        async def scene():
            async with simulator(rate_limits=True) as chat:
                ann, clock = chat.person("Ann"), ManualClock()
                settings = Settings.load(environ=environment(chat, pacing="on", to=ann.direct))
                async with QuestionHandler(settings=settings, clock=clock) as human:
                    await test(SimpleNamespace(chat=chat, ann=ann, human=human, clock=clock))
            assert chat.violations == []

        in_virtual_time(scene())

    run.__name__ = test.__name__
    return run


async def ask_all(s, questions, **options):
    """Ask, and wait until the chat has caught up."""
    asked = [(await s.human.submit([question], **options)).id for question in questions]
    await asyncio.sleep(15)
    return asked


async def statuses(s, asked):
    return [(await s.human.wait(id, 0)).status for id in asked]


def stacks(chat):
    return [message for message in chat.messages if any("More…" in label for label in message.buttons)]


def shape(message):
    """The rows of text and the buttons that the message has, which decide where each button is."""
    keyboard = (message.raw.get("reply_markup") or {}).get("inline_keyboard")
    rows = keyboard or [block["elements"] for block in message.raw["blocks"] if block["type"] == "actions"]
    return message.text.count("\n"), list(map(len, rows))


@paced
async def test_without_a_backlog_each_ask_has_its_card_and_its_notification(s):
    await ask_all(s, map(region, range(3)))
    assert [list(card.buttons) for card in s.chat.notifications] == [["EU", "US", "Other", "Decline"]] * 3


@paced
async def test_fifty_approvals_take_six_taps(s):
    asked = await ask_all(s, map(refund, range(50)))
    assert all(f"K-{order}\n" in "".join(card.text for card in s.chat.messages) for order in range(50))
    taps = 0
    for message in s.chat.messages:
        await s.ann.tap(message, next(label for label in message.buttons if label.startswith("Approve")))
        taps += 1
    await asyncio.sleep(15)

    results = [await s.human.wait(id, 0) for id in asked]
    assert all(result.approved and result.details["ok"].by == s.ann.id for result in results)
    assert taps <= 6 and not any(message.buttons for message in s.chat.messages)
    assert sum(message.text.count("Approved by Ann") for message in s.chat.messages) == 50
    assert max(message.edits for message in s.chat.messages) <= 2
    if isinstance(s.chat, TelegramSimulator):
        assert len(s.chat.notifications) == 1


@paced
async def test_a_settled_ask_shows_its_outcome_and_no_button_moves(s):
    asked = await ask_all(s, map(region, range(4)), together=True)
    (stack,) = s.chat.messages
    before = shape(stack)
    await s.ann.tap(stack, "2. US")
    await s.chat.card("Answered by Ann → US")

    assert shape(stack) == before
    assert await statuses(s, asked) == ["pending", "answered", "pending", "pending"]
    assert not any(label.startswith("Approve all") for label in stack.buttons)
    await s.ann.tap(stack, "2. ✅")
    await s.chat.until(lambda: any("already closed" in told for told in s.ann.told))


@paced
async def test_long_options_have_letters_since_the_asks_have_numbers(s):
    plans = ["Migrate the billing tables tonight", "Migrate the billing tables on Sunday"]
    asked = await ask_all(
        s, [region(0), {"id": "plan", "question": "When?", "options": plans}], together=True
    )
    (stack,) = s.chat.messages
    assert f"a) {plans[0]}\nb) {plans[1]}" in stack.text
    await s.ann.tap(stack, next(label for label in stack.buttons if label.startswith("2. b) Migrate")))

    assert (await s.human.wait(asked[1])).values == {"plan": plans[1]}


@paced
async def test_approve_all_leaves_what_is_edited_or_not_this_persons(s):
    bob = s.chat.person("Bob")
    everybody = {"to": s.chat.shared, "allow": [s.ann.id, bob.id], "together": True}
    asked = [(await s.human.submit([refund(order)], **everybody)).id for order in range(3)]
    asked += await ask_all(s, [refund(3)], **everybody | {"allow": [bob.id]})
    (stack,) = s.chat.messages
    as_first_seen = copy(stack)
    await s.ann.tap(stack, "2. More…")
    await s.ann.tap(await s.chat.card("K-1", button="Edit"), "Edit")
    await s.ann.tap(await s.chat.card(button="✎ amount"), "✎ amount")
    await s.ann.fill("9000")
    await s.chat.card(button="Approve as edited")
    await s.ann.tap(as_first_seen, "Approve all 4")

    assert await statuses(s, asked) == ["answered", "pending", "answered", "pending"]
    await s.chat.until(lambda: any("Approved 2 of 3" in told for told in s.ann.told))
    await s.chat.card("Continued on its own card", button="Approve all 1")


@paced
async def test_an_outcome_says_if_the_action_above_it_is_not_the_whole_story(s):
    await ask_all(s, [refund(0), refund(1), refund(2) | {"default": "reject"}], together=True)
    (stack,) = s.chat.messages
    await s.ann.tap(stack, "1. More…")
    await s.ann.tap(await s.chat.card("K-0", button="Edit"), "Edit")
    await s.ann.tap(await s.chat.card(button="✎ amount"), "✎ amount")
    await s.ann.fill("9000")
    await s.ann.tap(await s.chat.card(button="Approve as edited"), "Approve as edited")
    await s.ann.tap(stack, "2. More…")
    await s.ann.tap(await s.chat.card("K-1", button="Reject with reason"), "Reject with reason")
    await s.ann.fill("Paid already")
    await s.clock.advance(600)
    await s.chat.until(lambda: not stack.buttons)

    edited, rejected, defaulted = re.split(r"\d\. refund", stack.text)[1:]
    assert "Approved with edits by Ann → the arguments above were changed" in edited
    assert "Rejected by Ann → Paid already" in rejected
    assert "→ Rejected" in defaulted


@paced
async def test_a_stack_names_only_what_it_has(s):
    checks = {"question": "Which checks?", "options": ["ruff", "mypy"], "multiSelect": True}
    await ask_all(s, [checks, region(0)], together=True)
    await ask_all(s, [refund(0), {"action": "deploy"}], together=True)
    questions, approvals = s.chat.messages

    assert "Done" not in questions.text and "first tick opens its own card" in questions.text
    assert approvals.text.startswith("2 approvals")
    assert not any(label.startswith("Approve all") for label in approvals.buttons)


@paced
async def test_typing_opens_the_asks_own_card(s):
    asked = await ask_all(s, [{"question": f"Name {number}?"} for number in range(3)], together=True)
    (stack,) = s.chat.messages
    await s.ann.reply(stack, "Falcon")
    await s.chat.until(lambda: any("which question" in told for told in s.ann.told))
    await s.ann.tap(stack, "3. Answer")
    await s.chat.card("Name 2?", button="Decline")
    await s.ann.fill("Otter")

    assert (await s.human.wait(asked[2])).values == {"q1": "Otter"}
    assert await statuses(s, asked[:2]) == ["pending"] * 2


@paced
async def test_what_is_long_or_has_several_questions_keeps_its_own_card(s):
    await s.human.submit([region(0), region(1) | {"id": "second"}], together=True)
    await ask_all(s, [region(2) | {"header": "long " * 200}, region(3), region(4)], together=True)

    assert [len(message.buttons) for message in s.chat.messages] == [4, 4, 6]


@paced
async def test_another_token_and_the_next_question_pass_the_backlog(s):
    for number in range(200):
        await s.human.submit([region(number)], agent="shop")
    first = await s.chat.card("shop 0?")
    await s.chat.until(lambda: len(s.chat.messages) > 4)
    posted = len(s.chat.messages)
    await s.human.engine.service("ci").submit(read_request([refund(1)]))
    urgent = await s.chat.card("K-1")
    assert s.chat.messages.index(urgent) < posted + 2 and not urgent.silent

    await s.ann.tap(first, next(label for label in first.buttons if label.endswith("EU")))
    posted = len(s.chat.messages)
    await s.human.submit("And the name?", agent="shop")
    assert s.chat.messages.index(await s.chat.card("And the name?", button="Answer")) < posted + 2


@paced
async def test_another_token_passes_a_backlog_that_the_store_is_slow_to_read(s):
    async def slowly(*arguments, get=Deliveries.outdated):
        await asyncio.sleep(0.1)
        return await get(*arguments)

    with patch.object(Deliveries, "outdated", slowly):
        for number in range(100):
            await s.human.submit([region(number)])
        await s.human.engine.service("ci").submit(read_request([refund(1)]))
        assert s.chat.messages.index(await s.chat.card("K-1")) < 2
        await asyncio.sleep(60)


@paced
async def test_a_burst_has_one_reminder_and_each_ask_its_own_deadline(s):
    asked = await ask_all(s, map(refund, range(30)), timeout=600)
    asked += await ask_all(s, map(refund, range(30, 32)), timeout=3600, together=True)
    posted = len(s.chat.messages)
    await s.clock.advance(300)
    await asyncio.sleep(30)
    assert 0 < len([message for message in s.chat.messages[posted:] if not message.silent]) <= 1
    assert len(s.chat.messages) <= posted + 2

    await s.clock.advance(300)
    assert await statuses(s, asked) == ["expired"] * 30 + ["pending"] * 2


@paced
async def test_the_reminder_that_notifies_counts_the_whole_burst_and_names_its_oldest(s):
    async def pass_a_moment():
        await s.clock.advance(0.05)
        await asyncio.sleep(0.05)

    for order in range(25):
        await s.human.submit([refund(order)], remind_every=300)
        await pass_a_moment()
    await asyncio.sleep(15)
    posted = len(s.chat.messages)
    await s.clock.advance(298.5)
    for _ in range(40):
        await pass_a_moment()
    await asyncio.sleep(15)

    (reminder,) = s.chat.messages[posted:]
    assert reminder.text.startswith("25 are still waiting") and "K-0," in reminder.text


@paced
async def test_a_stack_whose_post_was_not_confirmed_works_one_by_one(s):
    s.chat.fail(POST[type(s.chat)], Fault.LOST_RESPONSE)
    asked = await ask_all(s, map(refund, range(3)), together=True)
    stray, stack = s.chat.messages
    await s.ann.tap(stray, "Approve all 3")
    assert await statuses(s, asked) == ["pending"] * 3

    await s.ann.tap(stray, "2. Approve")
    await s.chat.closed("Approved by Ann")
    await s.ann.tap(stack, next(label for label in stack.buttons if label.startswith("Approve all")))
    assert await statuses(s, asked) == ["answered"] * 3


@paced
async def test_a_failed_edit_is_repeated_once_though_its_ask_is_in_two_stacks(s):
    s.chat.fail(POST[type(s.chat)], Fault.LOST_RESPONSE)
    await ask_all(s, map(refund, range(3)), together=True)
    s.chat.fail(edit := EDIT[type(s.chat)], Fault.SERVER_ERROR)
    await s.ann.tap(s.chat.messages[0], "2. Approve")
    await asyncio.sleep(30)

    assert ["Approved by Ann" in stack.text for stack in s.chat.messages] == [True, True]
    assert s.chat.calls[edit] == 3


@paced
async def test_an_ask_is_left_out_of_its_stack_if_cancelled_as_the_store_failed(s):
    async def failing_once(deliveries, ask_id, *arguments, get=Deliveries.outdated):
        if ask_id in unreadable:
            unreadable.remove(ask_id)
            raise Unavailable("disk I/O error")
        return await get(deliveries, ask_id, *arguments)

    asked = [(await s.human.submit([region(number)], together=True)).id for number in range(3)]
    await asyncio.sleep(0.1)
    unreadable = {asked[2]}
    with patch.object(Deliveries, "outdated", failing_once):
        await s.human.cancel(asked[2])
        await asyncio.sleep(15)

    assert not unreadable
    shown = re.findall(r"shop (\d)", " ".join(message.text for message in s.chat.messages))
    assert sorted(shown) == ["0", "1"]


@paced
async def test_a_deleted_stack_is_posted_again(s):
    asked = await ask_all(s, map(region, range(3)), together=True)
    s.chat.delete(s.chat.messages[0])
    await s.human.cancel(asked[0])

    again = await s.chat.card("2. Region for shop 2?")
    assert "shop 0?" not in again.text


@paced
async def test_always_allow_in_a_stack_can_be_revoked_there(s):
    asked = await ask_all(s, [refund(order) | {"remember": "refunds"} for order in range(3)], together=True)
    (stack,) = s.chat.messages
    assert stack.text.count("Always allow also approves, for 8 h and without asking again: refunds") == 3
    await s.ann.tap(stack, "1. Always allow")
    assert await statuses(s, asked) == ["answered"] * 3

    await s.chat.until(lambda: list(stack.buttons) == ["1. Revoke"])
    assert "Always allowed: refunds" in stack.text and "also approves" not in stack.text
    await s.ann.tap(stack, "1. Revoke")
    assert await s.human.rules() == []
    await s.chat.closed("revoked by Ann: refunds")


async def test_approve_all_reads_a_group_once(slack, start):
    ann, human = slack.person("Ann"), await start(slack, pacing="on")
    options = {"to": slack.shared, "allow": slack.group("S0ONCALL", ann), "together": True}
    asked = await asyncio.gather(*(human.submit([refund(order)], **options) for order in range(4)))
    await ann.tap(await slack.card(button="Approve all 4"), "Approve all 4")

    assert [(await human.wait(each.id)).approved for each in asked] == [True] * 4
    assert slack.calls["usergroups.users.list"] == 1


@paced
async def test_votes_and_mentions_move_no_button(s):
    bob = s.chat.person("Bob")
    both = {"to": s.chat.shared, "allow": [s.ann.id, bob.id], "quorum": 2, "together": True}
    asked = await ask_all(s, map(refund, range(3)), **both)
    (stack,) = s.chat.messages
    before = shape(stack)
    assert stack.pinged == [s.ann.id, bob.id]
    await s.ann.tap(stack, "Approve all 3")
    await bob.tap(stack, "2. Approve")
    await s.chat.card("Approved by Ann, Bob")

    assert shape(stack) == before and stack.text.count("1 of 2 approvals: Ann") == 2
    assert await statuses(s, asked) == ["pending", "answered", "pending"]


@paced
async def test_asks_that_come_ten_a_second_notify_once(s):
    for order in range(50):
        await s.human.submit([refund(order)], to=s.chat.shared, allow=s.ann.id)
        await asyncio.sleep(0.1)
    await s.chat.card("K-49")
    assert len(s.chat.messages) <= 7
    assert [bool(message.pinged) for message in s.chat.messages].count(True) == 1


LONG_LABELS = [f"{number} {'w' * 30}" for number in range(8)]
LARGEST = [
    {"question": "Which?", "options": LONG_LABELS, "default": LONG_LABELS[0]},
    {"question": "q" * 100, "default": "d" * 200},
    {"question": "问" * 330, "options": ["是", "否"]},
    {"question": " ".join(f"@u{number} a{number}.py **b**" for number in range(12)), "options": ["A", "B"]},
    {"action": {"name": "set", "args": {f"key{number}": f"/v{number}" for number in range(10)}}},
]


@paced
async def test_the_largest_stacks_stay_within_the_limits_whatever_their_outcomes(s):
    people = [s.chat.person(f"P{number}{'n' * 60}") for number in range(10)]
    everybody = {"to": s.chat.shared, "allow": [person.id for person in people], "together": True}
    for question in LARGEST:
        quorum, posted = 10 if "action" in question else 1, len(s.chat.messages)
        asked = await ask_all(s, [question] * 10, agent="a" * 100, quorum=quorum, **everybody)
        stack = s.chat.messages[posted]
        before = shape(stack)
        assert stack in stacks(s.chat) and len(stack.pinged) == 10
        assert stack.text.count("Open until") == len(set(re.findall(r"(\d+)\. More", str(stack.buttons))))
        for person in people[:9] if quorum > 1 else ():
            await person.tap(stack, next(label for label in stack.buttons if label.startswith("Approve all")))
        for id in (*asked[1:], asked[0]):
            await asyncio.sleep(10)
            assert shape(stack) == before
            assert len(stack.text + "".join(stack.buttons)) < 10_000  # about where Slack refuses
            await s.human.cancel(id, "r" * 200)
        await asyncio.sleep(10)
    assert not any(message.buttons for message in s.chat.messages)
    assert s.chat.calls[POST[type(s.chat)]] == len(s.chat.messages)


async def test_talk_in_a_stacks_shared_thread_answers_nothing_and_is_told_so_once(slack, start):
    ann, human = slack.person("Ann"), await start(slack, pacing="on", to=slack.shared, allow="anyone")
    asked = await asyncio.gather(*(human.submit([refund(order)], together=True) for order in range(3)))
    stack = await slack.card(button="Approve all 3")
    for text in ("let me check", "the second looks odd", "yes", "/approve"):
        await ann.reply(stack, text)
    assert [(await human.wait(ask.id, 0)).status for ask in asked] == ["pending"] * 3
    await human.__aexit__()
    assert len(ann.told) == 2  # for the first remark, and for the command
