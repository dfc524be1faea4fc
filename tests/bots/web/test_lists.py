"""Paging, the cost of a page, and news for pages that are open."""

import asyncio
from unittest.mock import patch

import pytest

from tests.bots.web.conftest import DEPLOY, REGION
from tests.bots.web.generated import fill
from tests.bots.web.person import web_person
from tests.postgres import either_database, postgres  # noqa: F401
from yourcall.bot import Person
from yourcall.model.filters import AskFilter
from yourcall.reader.notices import read_notice
from yourcall.store.credentials import CredentialKind


async def asks(site, count, **options):
    return sorted(await asyncio.gather(*(site.ask(REGION, **options) for _ in range(count))))


async def cancel(site, ids):
    await asyncio.gather(*map(site.engine.service().cancel, ids))


async def follow(person, path):
    """The pages of a list, from the first to the last."""
    pages = [await person.visit(path)]
    while pages[-1].next:
        pages.append(await person.visit(pages[-1].next))
    return pages


async def history(person, query=""):
    return [card.id for page in await follow(person, f"/history?{query}") for card in page.cards]


async def news(person, **query):
    """A poll of a page that shows the inbox as it stands."""

    async def poll(**query):
        async with person.session.get(
            f"{person.url}/live", params={"after": "", "session": person.mark, **query}
        ) as response:
            return await response.json() if response.ok else response.status

    look = (await poll(glance=""))["look"]
    return asyncio.create_task(poll(look=look, **query))


async def watching(site, person, **query):
    waiting = await news(person, **query)
    while not site.engine.desk.inbox.watchers:
        await asyncio.sleep(0.005)
    return waiting


class TestOnEitherDatabase:
    @pytest.fixture
    def database(self, either_database):  # noqa: F811
        return either_database

    async def test_pages_hold_each_of_a_persons_asks_once_by_deadline_with_the_true_count(self, site, ana):
        await site.person("bob")
        own = []
        for aim, timeout in [("web:Ana", None), ("web", 900), ("web,web:ana", 600), ("web:bob,web", 300)]:
            own = await asks(site, 11, to=aim, timeout=timeout) + own
            await asks(site, 1, to="web:bob")
            await asks(site, 1, allow="web:bob")
        pages = await follow(ana, "/")
        assert [page.rows for page in pages] == [own[:20], own[20:40], own[40:]]
        assert not any(page.cards for page in pages)
        for page in (
            *pages,
            *[await ana.visit(path) for path in ("/history", f"/asks/{own[0]}", "/asks/none")],
        ):
            assert "<title>(44) " in page.html and "Inbox 44" in page.text

        await cancel(site, own[40:])
        for path in (pages[1].next, "/?after=%00", "/?after=1e999_x"):
            page = await ana.visit(path)
            assert page.rows[:20] == own[:20] and "Nothing is waiting" not in page.text

    async def test_an_urgent_ask_heads_the_first_page_and_any_new_one_is_on_it(self, site, ana):
        await asks(site, 40)
        urgent, unhurried = (
            await site.ask(REGION, timeout=30),
            await site.ask(DEPLOY, timeout=9000, agent="ci"),
        )
        page = await ana.visit()
        assert (page.rows[0], page.rows[20]) == (urgent, unhurried)
        assert "Asked last, due later ci" in page.text and "Ship it?" in page.text

    async def test_the_filter_by_agent_names_only_the_persons_own(self, site, ana):
        await site.person("bob")
        shop = await asks(site, 21, agent="a&b 商店")
        await asks(site, 2)
        await asks(site, 1, agent="secret", allow="web:bob")
        assert "All 23 a&b 商店 21 Unnamed 2" in (await ana.visit()).text
        pages = await follow(ana, "/?agent=a%26b+商店")
        assert pages[0].rows[:20] + pages[1].rows == shop
        for agent in ("secret", "%00"):
            page = await ana.visit(f"/?agent={agent}")
            assert not page.rows and "Show all 23" in page.text and "Nothing is waiting" not in page.text

    async def test_an_ask_waits_from_its_escalation_until_the_persons_vote(self, site, ana, clock):
        bob = await site.person("bob")
        await site.delivered(
            await site.ask(DEPLOY, to="web:bob", quorum=2, escalate=[{"after": 10, "to": "web"}])
        )
        assert "Nothing is waiting" in (await ana.visit()).text
        waiting = await watching(site, ana)
        await clock.advance(11)
        assert (await waiting)["count"] == 1
        assert "1 of 2" in (await ana.answer("Approve")).text
        assert "Nothing is waiting" in (await ana.visit()).text and "Inbox 1" in (await bob.visit()).text

    async def test_history_is_in_order_of_decision_and_can_be_searched(self, site, ana, clock):
        bob = await site.person("bob")
        refund = await site.ask(DEPLOY | {"question": "Refund 50% to Émile?"}, agent="billing")
        many = await asks(site, 22, agent="shop")
        hidden = await site.ask(DEPLOY | {"question": "Refund Bob?"}, agent="payroll", allow="web:bob")
        await cancel(site, [*many, hidden])
        await clock.advance(1)
        await ana.answer("Reject")
        assert await history(ana) == [refund, *reversed(many)]
        for query in (
            "q=REFUND",
            "q=+émile+ＤＥＰＬＯＹ",
            "q=%25",
            f"q={refund}",
            "outcome=Rejected",
            "agent=billing",
        ):
            assert await history(ana, query) == [refund]
        assert await history(ana, "q=region&outcome=cancelled&agent=shop") == many[::-1]
        assert await history(bob, "q=refund") == [refund, hidden]
        for query in ("q=bob", "agent=payroll", "q=_", "q=%00", "q=refund&outcome=approved"):
            assert "No question matches" in (await ana.visit(f"/history?{query}")).text
        assert "payroll" not in (await ana.visit("/history?before=%00&outcome=x")).text

    async def test_a_page_reads_no_more_for_more_asks(self, site, ana, monkeypatch):
        await fill(site, 1000, open_share=0.5)
        people, database, rows = (
            [await site.person("ana"), await site.person("cy")],
            site.engine.store.database,
            [],
        )
        read = database.read

        async def counting(sql, *params):
            found = await read(sql, *params)
            rows.append(len(found))
            return found

        monkeypatch.setattr(database, "read", counting)
        for person in people:
            for path in (
                "/",
                "/?agent=agent-1",
                "/history",
                "/history?q=nowhere",
                "/history?outcome=cancelled",
            ):
                rows.clear()
                assert (await person.visit(path)).status == 200
                assert len(rows) < 20 and sum(rows) < 100

    async def test_a_page_on_a_replica_that_is_on_standby_hears_of_an_ask_and_answers_it(self, serve):
        first, second = await serve(), await serve(timing_web_poll_s="60")
        assert not second.engine.runners.by_scheme["web"].is_leader
        async with web_person(first.url, await first.secret("ana")) as ana:
            ana.url = second.url
            waiting = await watching(second, ana)
            ask = await first.ask(REGION)
            assert ask in (await waiting)["cards"][0]
            await ana.answer("EU")
        assert (await first.settled(ask)).values == {"region": "EU"}


async def test_on_sqlite_a_count_or_a_search_reads_an_index_alone(site, ana, monkeypatch):
    await site.ask(REGION)
    database, plans = site.engine.store.database, []
    read = database.read

    async def explained(sql, *params):
        if "reached LIKE" in sql and "AS recent" not in sql:
            plans.extend(
                row[3] for row in await read(f"EXPLAIN QUERY PLAN {sql}", *params) if " asks" in row[3]
            )
        return await read(sql, *params)

    monkeypatch.setattr(database, "read", explained)
    await ana.visit("/?after=1.0_a")
    await ana.visit("/history?q=x&outcome=expired&agent=a&before=1.0_a")
    assert len(plans) == 6 and all("COVERING INDEX" in plan for plan in plans), plans


async def test_a_list_across_chats_is_by_deadline_and_counts_what_it_leaves_out(site, ana):
    await site.person("aaron")
    await asks(site, 3, to="web:aaron")
    await asks(site, 3, allow="web:aaron")
    later = await asks(site, 3, to="web,web:ana")
    urgent = await site.ask(REGION, to="web:aaron,web:ana", timeout=30)
    bot, person = await site.engine.bot("web"), Person("web:ana", "ana")
    with patch("yourcall.engine.inbox.card_of", side_effect=AssertionError("a list needs no cards")):
        found = await site.engine.desk.inbox.waiting_for(bot, person, limit=2)
    assert ([waiting.id for waiting in found.asks], found.total) == ([urgent, later[0]], 4)


async def test_news_holds_only_what_changed_and_only_the_persons_own(site, ana):
    await site.person("bob")
    same, closed = await asks(site, 2)
    bobs = await site.ask(REGION, to="web:bob")
    assert (await (await news(ana, cards=f"{same}.1,{closed}.1", glance="")))["cards"] == []
    await cancel(site, [closed])
    found = await (await news(ana, cards=f"{same}.1,{closed}.1,{bobs}.0"))
    [card] = found["cards"]
    assert "Cancelled" in card and found["gone"] == [bobs]


async def test_a_page_that_is_waiting_hears_nothing_once_its_link_is_revoked(site, ana):
    waiting = await watching(site, ana)
    await site.engine.store.credentials.revoke(CredentialKind.PERSON, "ana")
    await site.ask(REGION)
    assert await waiting == 401


async def test_a_notice_is_in_the_history_with_nothing_to_press(site, ana):
    request = read_notice({"text": "The deploy is **done**"})
    await site.settled((await site.engine.service().submit(request)).id)
    card = (await ana.visit("/history")).card("The deploy is done")
    assert not card.buttons and not (await ana.visit()).cards


async def test_a_secret_in_an_agents_name_is_in_no_list_and_the_filters_still_find_it(site, ana):
    agent = "sync postgres://app:hunter2Xq@db"
    settled, *waiting = await asks(site, 5, agent=agent)
    await site.ask(REGION, agent="other")
    await cancel(site, [settled])

    listed = await site.engine.service().asks(AskFilter(agent=agent))
    assert [ask.agent for ask in listed.asks] == ["sync postgres://app:‹masked›@db"] * 5
    assert "hunter" not in (await ana.visit("/")).html + (await ana.visit("/history")).html
    assert await history(ana, "q=hunter2xq") == []
    assert sorted((await ana.visit(f"/?agent={listed.asks[0].agent}")).rows) == waiting
