"""Requesters, revoked sign-ins and votes in the web inbox."""

# ruff: noqa: F811

import asyncio

import aiohttp
import pytest

from tests.bots.web.conftest import DEPLOY, serve, site  # noqa: F401
from yourcall import BadInput
from yourcall.bot import Message, Person, Tap
from yourcall.handlers.cli import main
from yourcall.model.buttons import Button, ButtonAction
from yourcall.store.credentials import CredentialKind

APPROVE = {"answers": {"go": "approve"}}


@pytest.fixture
async def call(site):
    secrets = {name: await site.secret(name) for name in ("ana", "bob", "cyd")}
    async with aiohttp.ClientSession() as session:

        async def call(name, ask=None, body=APPROVE):
            """Answer an ask, or without one list the inbox."""
            method, path = ("POST", f"/v1/asks/{ask}/answers") if ask else ("GET", "/v1/inbox")
            headers = {"Authorization": f"Bearer {secrets[name]}"}
            async with session.request(method, site.url + path, json=ask and body, headers=headers) as reply:
                return await reply.json()

        yield call


async def test_the_requester_is_told_why_and_holds_nothing_up(site, call):
    ask = await site.ask(DEPLOY, requester="web:ANA")
    assert "You requested this" in (await call("ana", ask))["error"]
    assert (await call("bob", ask))["approved"]


async def test_a_vote_stops_counting_with_its_sign_in(site, call):
    ask = await site.ask(DEPLOY, quorum=2)
    await call("ana", ask)
    assert [len((await call(name))["asks"]) for name in ("ana", "bob")] == [0, 1]
    await site.engine.credentials.revoke(CredentialKind.PERSON, "ana")
    assert (await call("bob", ask))["votes"] == ["web:bob"]
    assert (await call("cyd", ask))["details"]["go"]["votes"] == ["web:bob", "web:cyd"]


async def test_declining_ends_it_once_too_few_can_sign_in(site, call):
    ask = await site.ask(DEPLOY, quorum=2)
    assert (await call("ana", ask, {"decline": True}))["status"] == "pending"
    assert (await call("bob", ask, {"decline": True}))["status"] == "declined"


async def test_a_new_sign_in_does_not_bring_back_a_revoked_persons_standing_approval(
    site, database, monkeypatch
):
    await site.secret("ana")
    remembered = DEPLOY | {"remember": "deploy"}
    ask = await site.ask(remembered)
    bot = await site.engine.bot("web")
    always = Button(ask, 0, ButtonAction.ALWAYS).pack()
    await site.engine.desk.receive(bot, Tap(Person("web:ana", "ana"), Message("web", ask), always))
    assert (await site.result(await site.ask(remembered))).approved

    monkeypatch.setenv("YOURCALL_DATABASE", database)
    assert await asyncio.to_thread(main, ["person", "revoke", "ana"]) == 0
    await site.secret("ana")
    assert not (await site.result(await site.ask(remembered))).approved


@pytest.mark.parametrize("names", ["slack:U1 web:ana", "slack:U1;web:ana", "telegram:7、web:ana"])
async def test_a_requesters_ids_without_their_commas_are_refused(site, call, names):
    with pytest.raises(BadInput, match=r"requester: .* use commas"):
        await site.ask(DEPLOY, requester=names)
