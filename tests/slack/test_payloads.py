import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.simulators.slack.markup import as_sent
from yourcall.bot import Chat
from yourcall.bots.slack import SlackBot, payloads
from yourcall.bots.slack.config import read_chat, read_person
from yourcall.errors import BadInput
from yourcall.settings import Settings


def typed(text, **event):
    return payloads.typed_text({"event": {"text": text, **event}, "authorizations": [{"user_id": "U0BOT"}]})


def bot_from(**variables):
    own = {f"slack_{name}": value for name, value in variables.items()}
    return SlackBot.from_settings(Settings(variables=own))


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"<>&| a", "&lt;", "&amp;", " a@b.org ", " x.com ", " https://x.io/?a&b "])))
@example(["<@U1> <!here> <a|b>"])
def test_reads_back_what_was_typed(pieces):
    assert typed(as_sent("".join(pieces))) == "".join(pieces)


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("<https://x.io/a|x.io/a>", "https://x.io/a"),
        ("<https://x.io/a/long/path|x.io/a/lo…>", "https://x.io/a/long/path"),
        ("<https://x.io/a|the plan>", "the plan (https://x.io/a)"),
        ("<tel:5550100|555-0100>", "555-0100"),
        ("ask <@U2> in <#C1|ops>, not <!here>", "ask @U2 in #ops, not @here"),
        ("<@U0BOT> EU", "EU"),
    ],
)
def test_unwraps_links_and_mentions(sent, meant):
    assert typed(sent) == meant


def test_restores_only_the_emoji_that_were_emoji():
    thumb = {"type": "emoji", "name": "+1", "unicode": "1f44d-1f3fd", "skin_tone": 4}
    blocks = [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [thumb]}]}]
    assert typed(":+1::skin-tone-4: at 10:30:00", blocks=blocks) == "👍🏽 at 10:30:00"


@pytest.mark.parametrize(
    ("address", "chat"),
    [
        ("C12AB", Chat("C12AB")),
        ("ｃ12ab/1700000000.000100", Chat("C12AB", "1700000000.000100")),
        ("W1", Chat("W1", direct=True, owner="slack:W1")),
        ("D1", Chat("D1", direct=True)),
    ],
)
def test_reads_destinations(address, chat):
    assert read_chat(address) == chat


@pytest.mark.parametrize("address", ["", "general", "#ops1", "@ann", "C1/soon", "B1"])
def test_refuses_names_and_other_non_ids(address):
    with pytest.raises(BadInput, match="Use an id"):
        read_chat(address)


def test_a_channel_is_no_person():
    assert read_person("u1") == "U1"
    with pytest.raises(BadInput, match="Copy member ID"):
        read_person("C1")


def test_identity_holds_no_secret_and_outlasts_one():
    identities = [
        bot_from(bot_token=f"xoxb-{rest}", signing_secret="s").identity
        for rest in ("1-2-a", "1-2-b", "1-3-a")
    ]
    assert identities == ["slack:1-2", "slack:1-2", "slack:1-3"]


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"bot_token": "xoxb-hush"}, "YOURCALL_SLACK_APP_TOKEN for Socket Mode"),
        ({"app_token": "xapp-hush"}, "YOURCALL_SLACK_BOT_TOKEN"),
        (
            {"bot_token": "xoxp-hush", "signing_secret": "hush"},
            "YOURCALL_SLACK_BOT_TOKEN: .* begins with xoxb-",
        ),
        (
            {"bot_token": "xoxb-hush", "app_token": "xoxb-hush"},
            "YOURCALL_SLACK_APP_TOKEN: .* begins with xapp-",
        ),
    ],
)
def test_wrong_settings_are_named_but_not_repeated(variables, named):
    with pytest.raises(BadInput, match=named) as refusal:
        bot_from(**variables)
    assert "hush" not in str(refusal.value)
