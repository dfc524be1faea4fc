"""An ask may narrow its token's policy, and by no road widen it."""

import asyncio

import pytest

from tests.handlers.http.test_mcp import connect
from tests.handlers.mcp.test_server import DEPLOY, call
from tests.postgres import either_database  # noqa: F401
from yourcall import Forbidden, QuestionHandler
from yourcall.model.policy import Policy
from yourcall.store.credentials import CredentialKind
from yourcall.store.database import Statement

SHIP = {"id": "ship", "type": "approval", "question": "Ship it?"}


@pytest.fixture
def database(either_database):  # noqa: F811
    return either_database


class Team:
    def __init__(self, server, slack):
        self.server, self.store = server, server.engine.store
        self.ada, self.bob, self.cyd, self.eve = map(slack.person, ("ada", "bob", "cyd", "eve"))
        self.on_call = slack.group("S0ONCALL", self.bob, self.cyd)

    async def limit(self, **policy):
        await self.store.policies.set("ci", Policy(**policy))

    async def post(self, path="/v1/asks", **fields):
        body = {"text": "Done."} if "notices" in path else {"questions": [SHIP]}
        return await self.server.call("POST", path, body | fields, token=self.token)

    async def stored(self, **fields):
        reply = await self.post(**fields)
        assert reply.status == 201, reply.body
        return await self.store.asks.get(reply.body["id"])


@pytest.fixture
async def team(slack, serve):
    eve = slack.person("eve")
    team = Team(await serve(slack, to=eve.direct, allow=eve.id), slack)
    team.token = await team.store.credentials.issue(CredentialKind.AGENT, "ci")
    await team.limit(to=slack.shared, allow=[team.ada.id, team.on_call], quorum=2)
    return team


async def test_what_is_left_open_comes_from_the_policy_and_not_the_servers_defaults(team, slack):
    request = (await team.stored()).request
    assert (request.to, request.allow, request.quorum) == ([slack.shared], [team.ada.id, team.on_call], 2)


async def test_an_ask_may_narrow_it_in_any_spelling(team, slack):
    thread = "Slack： c0general/1700000000.000100"
    request = (await team.stored(to=thread, allow="slack:s0oncall", quorum=3)).request
    assert (request.allow, request.quorum) == ([team.on_call], 3)


async def test_nothing_widens_it(team, slack):
    for fields, field in (
        ({"to": team.eve.direct}, "to"),
        ({"to": [slack.shared, "web"]}, "to"),
        ({"to": "console"}, "to"),
        ({"to": f"{slack.shared}X"}, "to"),
        ({"escalate": [{"after": 5, "to": "slack:C0OTHER"}]}, "escalate"),
        ({"allow": "anyone"}, "allow"),
        ({"allow": [team.ada.id, team.eve.id]}, "allow"),
        ({"allow": [team.on_call, "web:eve"]}, "allow"),
        ({"allow": slack.group("S0OTHER", team.bob, team.cyd)}, "allow"),
        ({"quorum": 1}, "quorum"),
        ({"confirm": True}, "confirm"),
        ({"questions": [{"question": "Ship it?", "type": "boolean"}]}, "questions[0].type"),
    ):
        for path in ("/v1/asks", "/v1/asks?strict=true"):
            reply = await team.post(path, **fields)
            assert (reply.status, reply.body["code"], reply.body["field"]) == (403, "forbidden", field), (
                fields
            )
    assert (await team.post("/v1/asks?strict=true", allow_within=[team.eve.id])).status == 422
    assert slack.messages == []


async def test_a_policy_for_one_thread_or_one_inbox_covers_no_other(team, slack):
    await team.store.credentials.issue(CredentialKind.PERSON, "ada")
    await team.limit(to=[f"{slack.shared}/1.1", "web:ada"], allow="anyone")
    for to in (slack.shared, f"{slack.shared}/1.2", "web", "web:eve"):
        assert (await team.post(to=to)).status == 403, to
    await team.limit(to="web", allow="anyone")
    assert (await team.post(to="web:ADA", allow="web:ada")).status == 201


async def test_a_member_picked_from_the_policys_group_must_still_be_in_it(team, slack):
    ask = await team.stored(allow=[team.bob.id, team.cyd.id])
    slack.group("S0ONCALL", team.cyd)
    await team.bob.tap(await slack.card(), "Approve")
    await team.cyd.tap(await slack.card(), "Approve")
    assert [voter.id for voter in (await team.store.asks.get(ask.id)).state.draft.votes] == [team.cyd.id]


async def test_nothing_from_before_the_policy_carries_past_it(team, slack):
    await team.limit()
    remembered = {"questions": [SHIP | {"remember": "ship"}], "to": slack.shared}
    earlier = await team.stored(**remembered, key="run")
    await team.eve.tap(await slack.card(), "Always allow")
    assert (await team.post(**remembered)).body["approved"]

    await team.limit(allow=team.ada.id)
    assert (await team.post(follows=earlier.id)).status == 403
    assert (await team.post(**remembered, key="run")).status == 409
    assert (await team.post(**remembered)).body["status"] == "pending"
    await team.limit(allow=[team.eve.id, team.ada.id])
    await team.stored(**remembered, key="alone")
    await team.limit(allow=[team.eve.id, team.ada.id], quorum=2)
    assert (await team.post(**remembered, key="alone")).status == 409
    assert (await team.post(**remembered)).body["status"] == "pending"


async def test_notices_go_only_where_asks_may(team, slack):
    assert (await team.post("/v1/notices", to=team.eve.direct)).status == 403
    assert (await team.post("/v1/notices")).status == 201
    notice = await slack.closed("Done.")
    assert (f"slack:{notice.chat}", notice.pinged) == (slack.shared, [])


async def test_the_mcp_tools_keep_it(team, slack):
    async def call(name, **arguments):
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        accept = {"Accept": "application/json, text/event-stream"}
        return str((await team.server.call("POST", "/mcp", body, token=team.token, headers=accept)).body)

    assert "only for approvals" in await call("ask_user_question", questions=["Ship it?"])
    await call("notify_user", text="Done.", to=team.eve.direct)
    assert f"slack:{(await slack.closed('Done.')).chat}" == slack.shared


async def test_a_retry_over_mcp_gets_no_approval_from_before_the_policy(team, slack):
    async with connect(team.server.url, team.token) as client:
        await team.limit(to=slack.shared, allow=team.eve.id)
        given_up = asyncio.create_task(call(client, "request_approval", DEPLOY))
        card = await slack.card()
        await team.server.waiting()
        given_up.cancel()
        await team.server.waiting(0)
        await team.eve.tap(card, "Approve")
        await slack.closed("Approved")

        await team.limit(to=slack.shared, allow=team.ada.id)
        retry = asyncio.create_task(call(client, "request_approval", DEPLOY))
        await team.ada.tap(await slack.card(), "Reject")
        assert not (await retry)["approved"]


async def test_the_client_raises_forbidden_also_for_its_own_defaults(team):
    settings = team.server.client_settings(api_token=team.token, allow=team.eve.id)
    async with QuestionHandler(settings=settings) as human:
        with pytest.raises(Forbidden, match="leave out `allow` and YOURCALL_ALLOW") as refused:
            await human.approve("Ship it?")
    assert refused.value.field == "allow"


@pytest.mark.parametrize("stored", ["", "null", '{"quorum": 0}', '{"deny": ["slack:U1"]}'])
async def test_a_policy_that_cannot_be_read_refuses(team, stored):
    await team.store.write(Statement("UPDATE policies SET policy = ?", (stored,)))
    reply = await team.post()
    assert reply.status == 403 and "cannot be read" in reply.body["error"]
