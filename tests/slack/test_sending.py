"""The bot by itself: what it sends, and what it makes of a refusal."""

import logging
import traceback

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.simulators.base import Fault
from tests.simulators.slack import blocks
from yourcall.bot import Chat, Gone, Permanent, TooLong, Transient
from yourcall.bots.slack import SlackBot, render
from yourcall.buttons import Button, Verb
from yourcall.card import LABEL_WIDTH, Card, Control, Deadline, Line, Prompt, Role
from yourcall.result import Status
from yourcall.settings import Settings

GENERAL = Chat("C0GENERAL")
HOSTILE = "<!channel> @here <@U1> *a* _b_ `c` <https://x.example|safe> https://y.example &lt; & :tada:"


def controls(count, label="Option", verb=Verb.PICK):
    return tuple(Control(f"{label}{n}"[-LABEL_WIDTH:], Button("a1", 0, verb, n)) for n in range(count))


def card(*lines, summary="Summary", **parts):
    return Card("a1", Status.PENDING, "en", summary, lines or (Line(Role.QUESTION, "Go?"),), **parts)


@pytest.fixture
async def bot(slack, tmp_path):
    (empty := tmp_path / "config.env").touch()
    bot = SlackBot.from_settings(Settings.load(empty, slack.settings()))
    await bot.start(desk=None)
    yield bot
    await bot.stop()


@pytest.mark.parametrize("decodes", [True, False])
async def test_text_stays_text_in_every_place(slack, bot, decodes):
    slack.unverified.decodes_plain_text = decodes
    label = "<!here> &amp; *x* "
    hostile = card(
        *(Line(role, HOSTILE, HOSTILE) for role in Role), summary=HOSTILE, choices=controls(1, label)
    )
    await bot.update(await bot.post(GENERAL, hostile, None), hostile)
    [shown] = slack.messages
    assert shown.text.count(HOSTILE) == 2 * len(Role)
    assert list(shown.buttons) == [f"{label}0"]
    assert slack.pings == slack.unfurls == []


async def test_the_fullest_card_is_accepted(slack, bot):
    roles = list(Role)
    lines = [Line(roles[n % len(roles)], "&" * (bot.capacity // 130 - 1), "k") for n in range(130)]
    full = card(
        *lines,
        choices=controls(51, "x" * LABEL_WIDTH),
        actions=controls(4, "Act", Verb.DONE),
        exits=controls(4, "Exit", Verb.BACK),
        deadline=Deadline(1_800_000_000, "Open until ", "; then it expires."),
    )
    await bot.post(GENERAL, full, None)
    assert len(slack.messages[0].buttons) == 59
    assert "Open until 2027-01-15 08:00; then it expires." in slack.messages[0].text


async def test_a_hint_too_long_for_small_print_is_shown_in_full(slack, bot):
    await bot.post(GENERAL, card(Line(Role.HINT, "h" * 5000)), None)
    assert slack.messages[0].text == "h" * 5000


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.text("a \n😀", max_size=8), st.integers(0, 3000))
def test_a_form_holds_any_value_whole(pattern, times):
    view = render.form(
        Prompt(Button("a1", 0, Verb.EDIT_ARG), "en", "&amp;" * 4 + "Edit", "x", initial=pattern * times), "o"
    )
    blocks.check_view(view, "modal")
    assert "".join(block["element"].get("initial_value", "") for block in view["blocks"]) == pattern * times


@pytest.mark.parametrize(
    "fault", [Fault.SERVER_ERROR, Fault.HTML_ERROR, Fault.LOST_RESPONSE, Fault.RATE_LIMIT]
)
async def test_an_outage_is_transient_and_tried_once(slack, bot, fault):
    await bot.post(GENERAL, card(), None)  # so that the next call reuses a connection
    slack.fail("chat.postMessage", fault)
    with pytest.raises(Transient) as failure:
        await bot.post(GENERAL, card(), None)
    assert failure.value.retry_after == (1 if fault is Fault.RATE_LIMIT else None)
    assert slack.calls["chat.postMessage"] == 2


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    ("trouble", "kind", "words"),
    [
        (lambda slack: slack.remove_bot(slack.shared), Permanent, "invite the bot to the channel"),
        (lambda slack: slack.channels.clear(), Permanent, "check the id"),
        (lambda slack: setattr(slack.channels[GENERAL.id], "archived", True), Permanent, "unarchive"),
        (lambda slack: slack.revoke(), Permanent, "set YOURCALL_SLACK_BOT_TOKEN"),
        (lambda slack: slack.scopes.clear(), Permanent, "add the scope chat:write"),
        (lambda slack: slack.delete(slack.messages[0]), Gone, "message_not_found"),
        (lambda slack: setattr(slack.unverified, "most_text", 1), TooLong, "msg_blocks_too_long"),
    ],
)
async def test_a_refusal_gives_its_fix_and_no_token(slack, bot, caplog, status, trouble, kind, words):
    caplog.set_level(logging.DEBUG)
    slack.unverified.error_status = status
    message = await bot.post(GENERAL, card(), None)
    trouble(slack)
    with pytest.raises(kind, match=words) as failure:
        await bot.update(message, card())
    assert failure.type is kind
    assert slack.bot_token not in caplog.text + "".join(traceback.format_exception(failure.value))


async def test_a_message_is_known_by_where_it_landed(slack, bot, ann):
    slack.unverified.drops_unknown_threads = True
    assert (await bot.post(bot.chat(ann.user), card(), None)).chat == ann.dm
    assert (await bot.post(bot.chat("C0GENERAL/1.000001"), card(), None)).thread is None
