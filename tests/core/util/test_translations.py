"""A caller's own texts: how they are read, checked and chosen."""

import re
import tomllib

import pytest

from yourcall import BadInput, Question, QuestionHandler, Settings
from yourcall.model.values.choices import named_choices
from yourcall.testing import scripted
from yourcall.util.translations import TOPICS, Texts, topic, translate
from yourcall.util.translations.own import read_texts, starting_file

TEXTS = {
    "en": {"card.skip": "Not now"},
    "pt": {"card": {"yes": "Sim", "no": "Não"}, "slack.send": "Enviar"},
    "pt_br": {"card.yes": "Pode ser"},
    "zh-Hant": {"card.skip": "跳過"},
}


@pytest.mark.parametrize(
    ("key", "locale", "text"),
    [
        ("card.yes", "pt-BR", "Pode ser"),
        ("card.no", "pt-BR", "Não"),
        ("card.skip", "pt-BR", "Not now"),
        ("card.back", "pt-BR", "Back"),
        ("slack.send", "pt", "Enviar"),
        ("card.skip", "zh", "跳过"),
        ("card.skip", "zh-Hant-TW", "跳過"),
        ("card.back", "zh-Hant", "返回"),
        ("card.back", "tlh", "Back"),
    ],
)
def test_a_missing_text_comes_from_the_base_language_and_then_english(key, locale, text):
    with read_texts(TEXTS).in_use():
        assert translate(key, locale) == text


@pytest.mark.parametrize(
    ("key", "text", "problem"),
    [
        ("card.declin", "No", "did you mean card.decline"),
        ("nothing", "No", "no such text"),
        ("telegram.helo", "Hi", "did you mean telegram.hello"),
        ("card.yes", 1, "must be a string"),
        ("card.yes", " ", "is empty"),
        ("card.until", "", "is empty"),
        ("card.decline", "x" * 33, "room for 32"),
        ("card.decline", "🙂" * 17, "room for 32"),
        ("card.other", "x" * 25, "room for 24"),
        ("notice.stale", "x" * 201, "room for 200"),
        ("notice.stale", "\x1b[2J", "control character"),
        ("notice.stale", "\ud800", "control character"),
        ("card.held", "{nome}", "{nome} is none of its blanks, which are: {name}"),
        ("card.held", "{name.__class__}", "none of its blanks"),
        ("card.held", "{name[0]}", "none of its blanks"),
        ("card.held", "{name!r}", "none of its blanks"),
        ("card.held", "{name:>999999999}", "none of its blanks"),
        ("card.held", "{name:,}", "none of its blanks"),
        ("card.held", "{}", "none of its blanks"),
        ("card.held", "{name", "a brace"),
        ("card.held", "{name}{name}", "too often"),
        ("standing.offer", "{button} is for {time}", "needs the blank {label}"),
        ("card.outcome_approve", "Approved", "needs the blank {name}"),
        ("values.weekdays", "a b c d e f g", "7 names"),
        ("card.no", "YES", "same as card.yes"),
        ("card.reject", "Approve", "same as card.approve"),
        ("values.no_words", "nem, yes", "both yes and no"),
    ],
)
def test_a_bad_text_is_refused_by_name(key, text, problem):
    with pytest.raises(BadInput, match=re.escape(problem)) as raised:
        Settings(texts={"pt": {key: text}})
    assert raised.value.field == f"texts.pt.{key}"


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "cannot be read"),
        (b"[pt", "not TOML"),
        (b"\xff", "not TOML"),
        (b'[card]\nyes = "Sim"', "under their language"),
        (b'[web]\nsend = "Sim"', "under their language"),
        (b'[portuguese.card]\nyes = "Sim"', "language tag"),
        (b'[pt]\n"card.yes" = "a"\ncard.yes = "b"', "given twice"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, content, problem):
    if content:
        (tmp_path / "texts.toml").write_bytes(content)
    with pytest.raises(BadInput, match=f"YOURCALL_TEXTS.*{problem}"):
        Settings.load(environ={"YOURCALL_TEXTS": str(tmp_path / "texts.toml")})


def test_a_file_is_found_beside_the_config_file(tmp_path):
    (tmp_path / "texts.toml").write_text('[pt-br.card]\nyes = "Sim"', encoding="utf-8-sig")
    (tmp_path / "config.env").write_text("YOURCALL_TEXTS=texts.toml\nYOURCALL_LOCALE=pt_BR.UTF-8")
    settings = Settings.load(tmp_path / "config.env", environ={})
    assert (settings.locale, settings.texts.own) == ("pt-BR", {"pt-BR": {"card.yes": "Sim"}})


def test_the_default_language_must_be_configured_here_or_on_the_server(monkeypatch):
    monkeypatch.setenv("YOURCALL_LOCALE", "pt")
    with pytest.raises(BadInput, match="YOURCALL_LOCALE: must be one of en, zh;"):
        QuestionHandler()
    assert QuestionHandler(texts=TEXTS).settings.locale == "pt"
    assert Settings(locale="pt", url="http://server.test").locale == "pt"


@pytest.mark.parametrize("locale", ["en", "zh", "pt-BR"])
def test_the_starting_file_holds_every_text_and_is_accepted(locale):
    [own] = read_texts(tomllib.loads(starting_file(locale))).own.values()
    assert {"web", "slack", "telegram", "dingtalk", "console"} < TOPICS.keys()
    keys = (f"{name}.{entry}" for name in TOPICS for entry in topic(name))
    assert own == {key: Texts().template(key, locale) for key in keys}


@pytest.mark.parametrize(
    ("tags", "default", "chosen"),
    [
        (["pt-br"], "en", "pt-BR"),
        (["pt-PT"], "en", "pt"),
        (["zh-hans"], "en", "zh"),
        (["de"], "en", "de-CH"),
        (["fr", "*", None, "pt"], "zh", "pt"),
        (["fr"], "zh", "zh"),
        (["en-US"], "zh", "en"),
        (["en-US"], "en-x-guest", "en-x-guest"),
    ],
)
def test_a_persons_language(tags, default, chosen):
    settings = Settings(texts=TEXTS | {"de-CH": {}, "en-x-guest": {}}, locale=default)
    assert settings.locale_for(*tags) == chosen


@pytest.mark.parametrize("locale", ["fr", "en-x-gest"])
async def test_an_unknown_language_is_refused_with_the_list(locale):
    async with scripted(texts=TEXTS) as human:
        with pytest.raises(BadInput, match="locale: must be one of en, zh, pt, pt-BR, zh-Hant;"):
            await human.ask("Name?", locale=locale)


async def test_a_key_does_not_tell_a_language_from_its_variety():
    async with scripted("Otter") as human:
        first, second = [await human.ask("Name?", key="k", locale=locale) for locale in ("zh", "zh-CN")]
    assert first.id == second.id


async def test_open_handlers_need_the_same_texts():
    async with scripted(texts=TEXTS):
        async with scripted(texts=TEXTS):
            pass
        with pytest.raises(BadInput, match="another handler in this process"):
            await scripted().open()
        assert translate("card.skip", "en") == "Not now"
    assert translate("card.skip", "en") == "Skip"


async def test_a_later_handler_shows_an_action_in_its_own_words():
    for verb in ("execute", "launch"):
        async with scripted("approve", texts={"en": {"action.run": verb}}) as human:
            await human.ask({"action": {"name": "Bash", "args": {"command": "ls"}}})
        assert human.bot.cards[0].summary == f"{verb} `ls`"


def test_the_asks_own_words_for_yes_come_before_english():
    question = Question(question="Přijdete?", type="boolean")
    with read_texts({"cs": {"card.no": "Ne", "values": {"yes_words": "ano, no", "no_words": "ne"}}}).in_use():
        assert [named_choices(question, "No!", by_number=True, locale=tag) for tag in ("cs", "en")] == [
            {0},
            {1},
        ]
