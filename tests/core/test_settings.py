import pytest

from yourcall import BadInput, Settings
from yourcall.settings import config_file


def test_the_environment_wins_over_the_users_file(monkeypatch):
    Settings.load().save({"YOURCALL_TO": "telegram:1", "YOURCALL_LOCALE": "zh", "YOURCALL_ALLOW": "anyone"})
    monkeypatch.setenv("YOURCALL_TO", " Slack:C1 ，telegram:2")
    monkeypatch.setenv("YOURCALL_ALLOW", "")
    settings = Settings.load()
    assert (settings.to, settings.locale, settings.allow) == (["slack:C1", "telegram:2"], "zh", None)
    assert config_file().stat().st_mode & 0o777 == 0o600


def test_a_dotenv_is_read_only_when_named(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("\ufeffYOURCALL_URL=http://elsewhere.test/\r\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    assert Settings.load().url is None
    assert Settings.load(".env").url == "http://elsewhere.test"


@pytest.mark.parametrize(
    "name", ["YOURCALL_URL", "YOURCALL_PACING", "YOURCALL_LOCALE", "YOURCALL_MAX_OPEN_ASKS"]
)
def test_a_bad_setting_is_named_but_not_quoted(name):
    with pytest.raises(BadInput, match=name) as raised:
        Settings.load(environ={name: "hunter2"})
    assert "hunter2" not in str(raised.value)


def test_settings_print_without_their_secrets():
    secrets = ("API_TOKEN", "SLACK_BOT_TOKEN", "DATABASE", "CALLBACK_SECRET")
    assert "hunter2" not in repr(Settings.load(environ={f"YOURCALL_{name}": "hunter2" for name in secrets}))
