"""`yourcall doctor --live`, with somebody who does what each card says."""

import asyncio
import re
import signal

import pytest

from tests.contract.scene import Reader
from tests.processes import PATIENCE, Server, running
from tests.simulators.base import Fault
from tests.simulators.dingtalk import DingTalkCardsSimulator, DingTalkSimulator
from tests.simulators.slack import SlackSimulator
from tests.simulators.telegram import TelegramSimulator
from yourcall import Settings
from yourcall.handlers.cli.live.checks import CHECKS
from yourcall.handlers.cli.live.report import Report
from yourcall.handlers.cli.services import read_only_service

UNPACED = dict.fromkeys(CHECKS, "ok") | {"Stack": "not tested"}

every_platform = pytest.mark.parametrize(
    "platform", [SlackSimulator, TelegramSimulator, DingTalkSimulator, DingTalkCardsSimulator], indirect=True
)


@pytest.fixture
async def platform(request):
    async with getattr(request, "param", TelegramSimulator)() as simulator:
        yield simulator
    assert simulator.violations == []


@pytest.fixture
def ada(platform, configure):
    ada = Reader(platform, "Ada")
    configure(platform, to=ada.direct, timing_flush_s=1)
    return ada


def verdicts(report):
    return {
        name: verdict for verdict, name in re.findall(r"(?m)^(ok|FAIL|not tested) +(\S+(?: \S+)*)", report)
    }


def assert_anonymous(report, platform, ada):
    ids = [name.partition(":")[2] for name in (ada.id, ada.direct, platform.shared)]
    assert [word for word in ("Ada", *ids, *platform.settings().values()) if word in report] == []


async def until_always_allow(ada):
    await ada.choose("Looks right", on="1 < 2 & 3*4")
    for label in ("☐ Red", "☐ Blue", "Done", "Answer"):
        await ada.choose(label)
    await ada.fill("Tea & cake")
    await ada.choose("Edit", on="+Tuesday")
    await ada.choose("✎ copies")
    await ada.fill("2")
    await ada.choose("Approve as edited")
    await ada.choose("Blue", on="Find line 75")
    await ada.choose("Red", on="Open colour.txt")
    await ada.choose("Always allow")


async def follow_the_cards(ada):
    await until_always_allow(ada)
    await second_approval()
    await ada.choose("Revoke")
    await ada.choose("More time")
    await ada.choose("Looks right", on="Wait a few seconds")
    await ada.choose("Looks right", on="should now show its outcome")


async def second_approval():
    """Wait until the rule has been used, as a person is too slow to revoke it before."""
    async with asyncio.timeout(PATIENCE), reading() as service:
        while not any(rule.uses for rule in await service.rules()):
            await asyncio.sleep(0.02)


def reading():
    return read_only_service(Settings.load())


async def left_behind():
    async with reading() as service:
        return await service.rules(), [ask for ask in (await service.asks()).asks if ask.status == "pending"]


@every_platform
async def test_everything_works(platform, ada):
    async with running("doctor", "--live", "--wait", 10) as doctor:
        await follow_the_cards(ada)
        code, report, _ = await doctor.finished()

    assert (code, verdicts(report)) == (0, UNPACED), report
    assert re.search(r"Choice +posted in [0-9.]+ s; answered in [0-9.]+ s", report)
    assert "Versions: yourcall 0." in report and "(direct)" in report
    assert_anonymous(report, platform, ada)
    sent = [message.text for message in platform.messages] + [str(file.content) for file in platform.files]
    assert any("75 Blue" in text for text in sent)
    assert await left_behind() == ([], [])


@pytest.mark.parametrize("thin", [False, True], ids=["same database", "thin client"])
async def test_it_works_beside_a_server_and_in_a_group(platform, ada, configure, thin):
    configure(platform, allow=ada.id)
    async with Server({}) as server:
        arguments = ("doctor", "--live", "--wait", 10, "--to", platform.shared)
        async with running(*arguments, env=server.client_env if thin else {}) as doctor:
            await follow_the_cards(ada)
            code, report, _ = await doctor.finished()

    assert (code, verdicts(report)) == (0, UNPACED), report
    assert_anonymous(report, platform, ada)


@pytest.mark.parametrize("platform", [SlackSimulator, TelegramSimulator], indirect=True)
async def test_a_stack_is_approved_with_one_tap(platform, ada, configure, cli, monkeypatch):
    configure(pacing="on")
    monkeypatch.setattr(
        "yourcall.handlers.cli.live.CHECKS", {name: CHECKS[name] for name in ("Notice", "Stack")}
    )
    doctor = cli("doctor", "--live")
    stack = await platform.card(button="Approve all 3")
    async with asyncio.timeout(PATIENCE), reading() as service:  # until the post is known to have gone out
        last = (await service.asks()).asks[-1]
        while "delivered" not in [entry.type for entry in await service.events(last.id)]:
            await asyncio.sleep(0.02)
    await ada.tap(stack, "Approve all 3")
    code, report, _ = await doctor

    assert (code, verdicts(report)) == (0, {"Notice": "ok", "Stack": "ok"}), report


async def test_a_refused_edit_fails_a_run_whose_answers_all_came(platform, ada, cli, monkeypatch):
    monkeypatch.setattr("yourcall.handlers.cli.live.CHECKS", {"Choice": CHECKS["Choice"]})
    doctor = cli("doctor", "--live")
    card = await platform.card()
    platform.block(ada.direct)
    await ada.tap(card, "Looks right")
    code, report, _ = await doctor

    assert (code, verdicts(report)) == (1, {"Choice": "ok"}) and "blocked" in report
    assert_anonymous(report, platform, ada)


async def test_what_nobody_taps_is_shown_closed_and_not_tested(platform, ada, cli):
    code, report, _ = await cli("doctor", "--live", "--wait", 1)

    assert (code, verdicts(report)) == (1, dict.fromkeys(CHECKS, "not tested") | {"Notice": "ok"}), report
    assert "nothing is proved" in report
    assert any("Always allow" in message.text for message in platform.messages)
    assert not any(message.buttons for message in platform.messages)


async def test_ctrl_c_leaves_no_card_and_no_rule(platform, ada):
    async with running("doctor", "--live") as doctor:
        await until_always_allow(ada)
        await second_approval()
        await platform.card(button="Revoke")
        doctor.signal(signal.SIGINT)
        code, report, _ = await doctor.finished()

    assert (code, verdicts(report)["Attachment"], verdicts(report)["Revoke"]) == (1, "ok", "not tested")
    assert await left_behind() == ([], [])
    assert not any(message.buttons for message in platform.messages)


async def test_a_wrong_look_or_answer_fails_and_typed_text_is_not_quoted(platform, ada):
    async with running("doctor", "--live") as doctor:
        for label in ("Looks wrong", "☐ Green", "Done", "Answer"):
            await ada.choose(label)
        await ada.fill("my own words")
        await ada.choose("Reject")
        await ada.choose("Decline", on="Find line 75")
        await platform.card("Open colour.txt")
        doctor.signal(signal.SIGINT)
        _, report, _ = await doctor.finished()

    assert list(verdicts(report).values())[:7] == ["ok", *["FAIL"] * 5, "not tested"]
    assert "my own words" not in report
    assert not any(message.buttons for message in platform.messages)


@every_platform
async def test_a_platform_that_is_down_fails_the_run_at_its_first_message(platform, ada, cli):
    platform.chaos = lambda _: Fault.SERVER_ERROR
    code, report, _ = await cli("doctor", "--live", "--wait", 1)

    assert (code, verdicts(report)) == (1, dict.fromkeys(CHECKS, "not tested") | {"Notice": "FAIL"})
    assert "trying again" in report
    assert_anonymous(report, platform, ada)
    assert await left_behind() == ([], [])


@pytest.mark.parametrize("platform", [DingTalkCardsSimulator], indirect=True)
async def test_a_refusal_is_reported_in_the_platforms_words(platform, ada, cli):
    platform.cards.published = False
    code, report, _ = await cli("doctor", "--live")

    assert code == 1 and "param.templateUnpublished" in report and "publish the template" in report
    assert "YOURCALL_DINGTALK_CARD_TEMPLATE_ID" in report
    assert_anonymous(report, platform, ada)


async def test_without_a_chat_it_says_so(cli):
    code, report, error = await cli("doctor", "--live")

    assert (code, report) == (2, "") and "yourcall setup" in error


@pytest.mark.parametrize(
    "private",
    [
        "web:ann",
        "db.acme.example",
        "U024BE7LH",
        "-1001234567890",
        "cidTeam+/0Aa==",
        "https://chat.acme.example/x",
        "10.1.2.3",
    ],
)
def test_errors_lose_what_identifies(private):
    report = Report(
        Settings(allow="web:ann", database="postgresql://app@db.acme.example/asks"), None, ["Choice"]
    )
    report.errors.append(f"refused (channel_not_found, HTTP 403) for {private} today")

    assert re.search(r"- refused \(channel_not_found, HTTP 403\) for (web:)?… today", report.text())
