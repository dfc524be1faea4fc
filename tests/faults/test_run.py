"""The fault run in short, and proof that each of its checks notices the bug that it is there for."""

import asyncio
import time
from dataclasses import replace

import pytest

from tests.faults.checks import Evidence, judge
from tests.faults.episodes import deaf_spell, flood
from tests.faults.play import Play, Scene
from tests.faults.run import run
from tests.postgres import cluster
from tests.simulators.base import Fault
from tests.simulators.hosting import engine_of
from yourcall import QuestionHandler, Settings
from yourcall.bot import Rate, Tap
from yourcall.bots.telegram import TelegramBot
from yourcall.delivery import sender
from yourcall.delivery.bot_runner import BotRunner
from yourcall.delivery.chat_queue import Rank
from yourcall.delivery.stacks import Stacks
from yourcall.desk import Reaction
from yourcall.engine.local_service import LocalAskService
from yourcall.engine.receiver import Receiver
from yourcall.model import machine
from yourcall.model.events import Tapped
from yourcall.model.result import Source, Status
from yourcall.model.state import Ask
from yourcall.model.timeouts import MAX_GRACE_S, Timeouts
from yourcall.testing import ManualClock
from yourcall.views import cards, stacks


@pytest.mark.parametrize(("kind", "webhooks"), [("sqlite", False), ("postgresql", True)])
async def test_nothing_is_lost(kind, webhooks, database):
    report = await run(
        100, database if kind == "sqlite" else cluster(), seed=1, webhooks=webhooks, quick=True
    )
    assert not any(report.faults.values()), report.faults
    assert report.figures["asks"] > 100
    assert report.figures["asks: fork"] and report.figures["asks: beside a flood"]
    assert report.figures["cards that were items of stacks"]
    assert webhooks or report.figures["deaf spell"]
    assert report.figures["server killed"] and report.figures["answered"] >= 60


def acknowledges_without_storing(patch):
    async def receive(desk, bot, act, receive=Receiver.receive):
        return Reaction() if isinstance(act, Tap) and "approve" in act.data else await receive(desk, bot, act)

    patch.setattr(Receiver, "receive", receive)


def lets_a_late_tap_overrule(patch):
    def apply(ask, event, now, apply=machine.apply):
        if isinstance(event, Tapped) and not ask.is_open:
            ask = replace(ask, state=replace(ask.state, status=Status.PENDING, holder=None))
        return apply(ask, event, now)

    patch.setattr(machine, "apply", apply)


def ignores_keys(patch):
    async def submit(service, request, submit=LocalAskService.submit):
        await submit(service, request.model_copy(update={"key": None}))
        return await submit(service, request)

    patch.setattr(LocalAskService, "submit", submit)


def takes_silence_for_consent(patch):
    def time_out(timeouts, time_out=Timeouts.time_out):
        if timeouts.ask.request.has_approval:
            timeouts.builder.answer(timeouts.builder.questions[0], "approve", Source.DEFAULT)
        else:
            time_out(timeouts)

    patch.setattr(Timeouts, "time_out", time_out)


def lets_anybody_approve(patch):
    patch.setattr(machine, "may_answer", lambda request, person, roster: True)


def skips_edits(patch):
    patch.setattr(TelegramBot, "update", lambda bot, message, card: asyncio.sleep(0))


def shows_the_wrong_outcome(patch):
    patch.setattr(cards, "outcome_text", lambda ask: "Approved by the boss")


@pytest.mark.parametrize(
    ("bug", "check"),
    [
        (acknowledges_without_storing, "acknowledged answers lost"),
        (lets_a_late_tap_overrule, "asks with two outcomes"),
        (ignores_keys, "asks with two outcomes"),
        (takes_silence_for_consent, "approvals without a tap"),
        (lets_anybody_approve, "approvals without a tap"),
        (skips_edits, "cards on a wrong outcome"),
        (shows_the_wrong_outcome, "cards on a wrong outcome"),
    ],
)
async def test_each_check_can_fail(bug, check, slack, telegram, environment, tmp_path, monkeypatch):
    bug(monkeypatch)
    # On a busy machine an ask can run out before its card is up, and then tests nothing.
    for seed in range(5):
        settings = Settings.load(environ=environment(slack, telegram, database=tmp_path / f"{seed}.db"))
        async with QuestionHandler(settings=settings, threaded=False) as human:
            play = Play([human.service], [slack, telegram], seed, timeout=0.2 * 2**seed)
            await play.perform(10, at_once=10)
            await play.audit(settings.database)
        if judge(play.evidence)[check]:
            return
    pytest.fail(f"the bug went unnoticed by {check!r}")


def drops_approve_all(patch):
    patch.setattr(Receiver, "_approve_all", lambda *_, **__: asyncio.sleep(0, Reaction()))


def approves_what_was_opened(patch):
    async def approve_all(*arguments, approve_all=Receiver._approve_all, **options):
        with pytest.MonkeyPatch.context() as briefly:
            briefly.setattr(Ask, "is_untouched", True)
            return await approve_all(*arguments, **options)

    patch.setattr(Receiver, "_approve_all", approve_all)


def skips_edits_of_stacks(patch):
    patch.setattr(TelegramBot, "update_stack", lambda bot, message, stack: asyncio.sleep(0))


def shows_the_wrong_outcome_in_stacks(patch):
    patch.setattr(stacks, "outcome_text", lambda ask: "Approved by the boss")


@pytest.mark.parametrize(
    ("bug", "check"),
    [
        (None, None),
        (drops_approve_all, "acknowledged answers lost"),
        (approves_what_was_opened, "approvals without a tap"),
        (skips_edits_of_stacks, "cards on a wrong outcome"),
        (shows_the_wrong_outcome_in_stacks, "cards on a wrong outcome"),
    ],
)
async def test_the_checks_can_fail_in_a_stack(bug, check, telegram, environment, monkeypatch):
    if bug:
        bug(monkeypatch)
    monkeypatch.setattr(TelegramBot, "rates", lambda bot, chat, call: [Rate(chat, 100)])
    settings = Settings.load(environ=environment(telegram, pacing="on"))
    async with QuestionHandler(settings=settings, threaded=False) as human:
        play = Play([human.service], [telegram], 1, timeout=1)
        await Scene(play, 0, "batch").run(Scene.batch)
        await play.audit(settings.database)
    failed = [name for name, faults in judge(play.evidence).items() if faults]
    assert play.taps["Approve all"] == 1
    assert check in failed if bug else not failed


async def test_approve_all_covers_an_ask_whose_unconfirmed_card_was_posted_again_in_the_stack(
    telegram, environment, monkeypatch
):
    async def submit(service, request, submit=LocalAskService.submit):
        if request.key != "batch/1":  # the ask that the scene means to open
            await telegram.card()
        return await submit(service, request)

    async def in_reverse(*arguments, choose=Stacks.choose):
        return (await choose(*arguments))[::-1]  # so that the scene finds Approve all on another's item

    monkeypatch.setattr(LocalAskService, "submit", submit)
    monkeypatch.setattr(Stacks, "choose", in_reverse)
    monkeypatch.setattr(TelegramBot, "rates", lambda bot, chat, call: [Rate(chat, 100)])
    telegram.fail("sendMessage", Fault.LOST_RESPONSE)
    settings = Settings.load(environ=environment(telegram, pacing="on"))
    async with QuestionHandler(settings=settings, threaded=False) as human:
        play = Play([human.service], [telegram], 1, timeout=1)
        await Scene(play, 0, "batch").run(Scene.batch)
        await play.audit(settings.database)
    assert not any(judge(play.evidence).values()), judge(play.evidence)
    assert dict(play.taps) == {"Approve all": 1}
    assert sum(ask.stored.approved for ask in play.evidence.values()) == 5


async def follow_real_time(clock, behind_s, catch_up_at):
    while True:
        lag_s = behind_s if time.time() < catch_up_at else 0
        await clock.advance(time.time() - lag_s - clock.now())
        await asyncio.sleep(0.02)


async def reaching(clock, moment):
    while clock.now() < moment:
        await asyncio.sleep(0.02)


@pytest.mark.parametrize("bug", [None, "believes that it hears"])
async def test_a_deaf_spell_that_outlasts_the_grace(bug, slack, telegram, environment, monkeypatch):
    if bug:
        monkeypatch.setattr(BotRunner, "deaf", False)
        monkeypatch.setattr(BotRunner, "hears_now", lambda runner: asyncio.sleep(0, True))
    # The checks go by the real time, so the clock skips the grace by starting late and catching up.
    behind_s = 0 if bug else MAX_GRACE_S
    settings, clock = Settings.load(environ=environment(slack, telegram)), ManualClock(time.time() - behind_s)
    async with QuestionHandler(settings=settings, clock=clock) as human, asyncio.TaskGroup() as tasks:
        play = Play([human.service], [slack, telegram], 1, timeout=1)
        await asyncio.gather(*(runner.bot.hearing.wait() for runner in engine_of(human).runners))
        ticking = tasks.create_task(follow_real_time(clock, behind_s, catch_up_at=time.time() + 2))
        # The spell ends by that clock, however long the catching up takes.
        await deaf_spell(play, slack, telegram, until=reaching(clock, time.time() + 3.5))
        await play.audit(settings.database)
        ticking.cancel()
    failed = [check for check, faults in judge(play.evidence).items() if faults]
    assert failed == (["defaults without a fair chance"] if bug else [])
    assert bug or any(ask.stored.status is Status.EXPIRED for ask in play.evidence.values())


async def test_the_flood_notices_a_queue_that_takes_no_turns(slack, environment, monkeypatch):
    monkeypatch.setattr(sender, "_rank", lambda job, ask, step: Rank(step.priority, ask.id))
    settings = Settings.load(environ=environment(slack, pacing="on"))
    async with QuestionHandler(settings=settings, threaded=False) as human:
        play = Play([human.service], [slack], 1, timeout=1)
        await flood(play, [engine_of(human).service("flooder")], seconds=1, timeout=6)
    assert judge(play.evidence)["asks starved by another token"]


def test_a_forked_child_that_gets_no_result_is_noticed():
    assert judge({"id": Evidence(kind="fork")})["agents never told"]
