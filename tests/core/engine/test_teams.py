"""Requesters, groups, mentions and quorums, through the real bots."""

import pytest

from tests.contract.scene import NAME, REGION, Reader, approval
from tests.simulators.base import PATIENCE, Fault
from tests.simulators.hosting import delivered
from yourcall import BadInput
from yourcall.reader import read_model_call

SHIP = approval()
ALWAYS = SHIP | {"remember": "ship"}
on_both = pytest.mark.parametrize("chat", ["slack", "telegram"], indirect=True)


class Team:
    def __init__(self, chat, human):
        self.chat, self.human = chat, human
        self.ada, self.bob, self.cyd = (Reader(chat, name) for name in ("Ada", "Bob", "Cyd"))
        self.ids = [self.ada.id, self.bob.id, self.cyd.id]

    async def ask(self, *questions, **options):
        asked = await self.human.submit(list(questions or [SHIP]), **{"to": self.chat.shared} | options)
        self.id = asked.id
        return asked

    async def result(self, wait=PATIENCE):
        return await self.human.wait(self.id, wait)

    async def reasons(self, kind):
        events = await self.human.events(self.id)
        return [(event.by, event.data.get("reason")) for event in events if event.type == kind]


@pytest.fixture
def chat(request, slack, telegram):
    return {"slack": slack, "telegram": telegram}[getattr(request, "param", "slack")]


@pytest.fixture
async def team(chat, start):
    return Team(chat, await start(chat))


@on_both
async def test_the_requester_is_named_and_cannot_approve_by_any_road(team, chat):
    await team.ask(ALWAYS, allow=team.ids, requester=["web:ada", team.ada.id.upper()])
    await team.ada.choose("Approve", on="Requested by")
    await team.ada.choose("Always allow")
    await team.ada.answer("/approve")
    await team.ada.is_told("You requested this")
    assert await team.reasons("refused") == [(team.ada.id, "requester")] * 3
    await team.bob.choose("Approve")
    assert (await team.result()).details["ship"].by == team.bob.id


@on_both
async def test_the_requester_may_reject_and_is_inherited(team, chat):
    first = await team.ask(allow=team.ids, requester=team.ada.id)
    await team.ada.choose("Reject", on="Requested by Ada")
    assert (await team.result()).values == {"ship": "reject"}
    await team.ask(approval("Again?"), follows=first.id)
    await team.ada.choose("Approve", on="Again?")
    await team.ada.is_told("You requested this")


async def test_a_standing_approval_does_not_cover_its_givers_own_request(team):
    await team.ask(ALWAYS, allow=team.ids)
    await team.ada.choose("Always allow")
    assert (await team.ask(ALWAYS, allow=team.ids, requester=team.bob.id)).approved
    assert (await team.ask(ALWAYS, allow=team.ids, requester=team.ada.id)).status == "pending"


async def test_what_cannot_work_is_refused_up_front(team, slack):
    ada, bob = team.ada.id, team.bob.id
    for options, problem in (
        ({"allow": ada}, "only the requester"),
        ({"to": team.ada.direct}, "only the requester"),
        ({"allow": slack.group("S0SOLO", team.ada)}, "only the requester"),
        ({"allow": [ada, bob], "quorum": 2}, "only 1 could besides the requester"),
        *(
            ({"allow": bob, "requester": name}, f"requester: .*{name}")
            for name in ("ada", "anyone", "slack:ada", "slak:U1", "slack:S0SOLO")
        ),
    ):
        with pytest.raises(BadInput, match=problem):
            await team.ask(**{"requester": ada} | options)


def test_a_model_cannot_name_the_requester():
    call = {"questions": [SHIP], "requester": "slack:U2"}
    assert read_model_call(call).requester is None
    assert read_model_call(call, requester="slack:U1").requester == ["slack:U1"]


async def test_a_group_counts_as_it_stands_at_each_tap(team, slack):
    await team.ask(allow=slack.group("S0ONCALL", team.ada), quorum=2)
    await team.ada.choose("Approve")
    await team.bob.choose("Approve")
    slack.group("S0ONCALL", team.bob, team.cyd)
    await team.bob.choose("Approve")
    await team.cyd.choose("Approve", on="1 of 2 approvals: Bob")

    assert (await team.result()).details["ship"].votes == [team.bob.id, team.cyd.id]
    assert await team.reasons("refused") == [(team.bob.id, "not_allowed")]
    assert await team.reasons("vote_discounted") == [(team.ada.id, "left_group")]
    assert [by for by, _ in await team.reasons("vote")] == team.ids


async def test_a_tap_that_depends_on_a_group_that_cannot_be_read_is_refused_with_the_reason(team, slack):
    await team.ask(allow=[slack.group("S0ONCALL", team.ada), team.bob.id], quorum=2)
    slack.fail("usergroups.users.list", Fault.RATE_LIMIT)
    await team.ada.choose("Approve")
    await team.ada.is_told("members could not be read")
    await team.ada.choose("Approve")
    slack.scopes.remove("usergroups:read")
    await team.bob.choose("Approve")
    await team.bob.is_told("add the scope usergroups:read")
    assert await team.reasons("refused") == [(id, "group_unreadable") for id in team.ids[:2]]

    slack.scopes.add("usergroups:read")
    await team.bob.choose("Approve")
    assert (await team.result()).details["ship"].votes == team.ids[:2]


@pytest.mark.parametrize(
    ("members", "is_readable", "also_named", "cause"),
    [(1, True, 0, None), (1, False, 1, None), (1, False, 0, "usergroups:read"), (0, True, 0, "nobody is in")],
)
async def test_a_default_needs_a_group_that_admits_somebody(
    team, slack, clock, members, is_readable, also_named, cause
):
    group = slack.group("S0ONCALL", *[team.ada] * members)
    if not is_readable:
        slack.scopes.remove("usergroups:read")
    await team.ask(REGION | {"default": "eu"}, allow=[group, *[team.bob.id] * also_named], remind_every=None)
    await delivered(team.human)
    await clock.advance(700)

    result = await team.result()
    assert (result.status, result.values) == (("expired", {}) if cause else ("defaulted", {"region": "eu"}))
    assert cause in result.error if cause else result.error is None


async def test_a_groups_members_can_type(team, slack):
    await team.ask(NAME, allow=slack.group("S0ONCALL", team.ada))
    await team.bob.answer("Bob's")
    await team.bob.is_told("not yours")
    await team.ada.answer("Falcon")
    await team.ada.tap_privately("Send as my answer")
    assert (await team.result()).values == {"name": "Falcon"}
    await team.ask(allow="slack:S0ONCALL")
    await team.ada.answer("/approve", on="Ship it?")
    assert (await team.result()).approved


async def test_the_app_home_follows_the_group_and_drops_what_was_voted_on(team, slack):
    async def waits_for():
        people = (team.ada, team.bob, team.cyd)
        return [person.id for person in people if "Ship it?" in (await person.open_home()).text]

    await team.ask(allow=slack.group("S0ONCALL", team.ada, team.bob), quorum=2)
    assert await waits_for() == team.ids[:2]
    await team.ada.choose("Approve")
    slack.group("S0ONCALL", team.ada, team.bob, team.cyd)
    assert await waits_for() == team.ids[1:]


async def test_a_standing_approval_ends_when_its_giver_leaves_the_group(team, slack):
    group = slack.group("S0ONCALL", team.ada)
    await team.ask(ALWAYS, allow=group)
    await team.ada.choose("Always allow")
    assert (await team.ask(ALWAYS, allow=group)).approved
    slack.fail("usergroups.users.list", Fault.SERVER_ERROR)
    assert not (await team.ask(ALWAYS, allow=group)).approved
    assert (await team.ask(ALWAYS, allow=group)).approved

    slack.group("S0ONCALL", team.bob)
    assert await team.human.service.rules() == []
    assert not (await team.ask(ALWAYS, allow=group)).approved
    slack.group("S0ONCALL", team.ada)
    assert not (await team.ask(ALWAYS, allow=group)).approved


@on_both
async def test_the_card_and_its_reminder_ping_those_who_are_still_needed(team, chat, clock):
    await team.ask(allow=team.ids, requester=team.cyd.id, quorum=2, timeout=600)
    card = await team.ada.choose("Approve")
    await chat.card("1 of 2")
    await clock.advance(300)
    await chat.card("Still waiting")
    assert [message.pinged for message in chat.messages] == [team.ids[:2], [team.bob.id]]
    await team.bob.tap(card, "Approve")
    assert "@" not in (await chat.closed("Approved by")).text


@on_both
async def test_nobody_is_pinged_for_anyone_or_in_a_direct_chat(team, chat):
    await team.ask(approval(f"<@{team.ada.id.partition(':')[2]}> first?"), allow="anyone")
    await team.ask(approval("Second?"), to=team.ada.direct, allow=team.ids)
    assert (await chat.card("first?")).pinged == (await chat.card("Second?")).pinged == []


async def test_groups_are_pinged_first_and_ten_at_most(team, slack):
    people = [slack.person(f"p{number}").id for number in range(12)]
    await team.ask(allow=[*people, "slack:S0ONCALL", "web:ada"])
    assert (await slack.card()).pinged == ["slack:S0ONCALL", *people[:9]]


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
async def test_long_names_fit_on_a_full_card(team, chat):
    people = [chat.person(f"{number}{'😀' * 30}").id for number in range(10)]
    await team.ask({"question": "Which?", "options": ["a", "b"]}, context="x" * 3700, allow=people)
    assert (await chat.card()).pinged == people


@on_both
async def test_abstaining_ends_the_ask_only_when_too_few_are_left(team, chat):
    await team.ask(allow=team.ids, quorum=2)
    await team.ada.choose("Approve")
    await team.ada.choose("Abstain")
    await team.bob.choose("Approve", on="0 of 2 approvals\nAbstained: Ada")
    await team.cyd.answer("/decline", on="1 of 2")
    assert (await team.result()).status == "declined"
    await chat.closed("Declined by Ada, Cyd, so too few are left")


@pytest.mark.parametrize("quorum", [1, 2])
async def test_opening_edit_blocks_nobody(team, quorum):
    await team.ask(allow=team.ids, quorum=quorum)
    await team.ada.choose("Edit")
    await team.ada.choose("✎ replicas")
    for person in (team.bob, team.cyd)[:quorum]:
        await person.choose("Approve")
    assert (await team.result()).approved


async def test_each_approval_shows_its_own_voters_and_editor(team, chat):
    await team.ask(SHIP, approval("Wipe it?") | {"id": "wipe"}, allow=team.ids, quorum=2)
    await team.bob.choose("Approve")
    await team.ada.choose("Edit")
    await team.ada.choose("✎ replicas")
    await team.ada.fill("5")
    await team.ada.choose("Approve as edited")
    await team.bob.choose("Approve as edited")
    await team.bob.choose("Approve", on="Wipe it?")
    await team.cyd.choose("Approve")

    first, second = (await chat.closed("All 2 approved")).text.split("Wipe it?")
    assert "Approved with edits by Ada, Bob" in first and "Edited by Ada" in first
    assert "Approved by Bob, Cyd" in second and "Ada" not in second
    assert await team.reasons("vote_discounted") == [(team.bob.id, "edited")]
    (edit,) = (event.data for event in await team.human.events(team.id) if event.type == "edited")
    assert (edit["before"], edit["after"]) == ({"replicas": 3}, {"replicas": 5})
