"""Slack's settings, and the ids that destinations and allow-lists use."""

import re
from functools import lru_cache
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from yourcall.bot import Chat
from yourcall.errors import BadInput
from yourcall.settings import BaseUrl, Section
from yourcall.util.text import fold

SCHEME = "slack"
WEBHOOK_PATH = "/slack/events"
BOT_TOKEN_PAGE = "the app's OAuth & Permissions page"
APP_TOKEN_PAGE = "the app's Basic Information page, under App-Level Tokens"

_ADDRESS = re.compile(r"([CGDUW][A-Z0-9]+)(?:/([0-9]+\.[0-9]+))?")
_GROUP = re.compile(r"S[A-Z0-9]+")
_LINKED_TS = re.compile(r"/P([0-9]+)([0-9]{6})$")  # how Copy link spells a message's ts


def _token(prefix: str, page: str) -> AfterValidator:
    def check(token: SecretStr) -> SecretStr:
        if not re.fullmatch(f"{prefix}[!-~]+", token.get_secret_value()):
            raise ValueError(f"must be the token that begins with {prefix}, from {page}")
        return token

    return AfterValidator(check)


class SlackConfig(Section):
    """The YOURCALL_SLACK_ variables. An app token selects Socket Mode, and a signing secret the webhook."""

    bot_token: Annotated[SecretStr, _token("xoxb-", BOT_TOKEN_PAGE)]
    app_token: Annotated[SecretStr, _token("xapp-", APP_TOKEN_PAGE)] | None = None
    signing_secret: SecretStr | None = None
    api_url: BaseUrl = "https://slack.com/api"
    ping_seconds: Annotated[float, Field(gt=0)] = 10

    @property
    def account(self) -> str:
        """The numbers in the bot token, which identify the bot even after its secret has changed."""
        numbers = re.match(r"xoxb-([0-9]+(?:-[0-9]+)?)-", self.bot_token.get_secret_value())
        return numbers[1] if numbers else "bot"

    @property
    def proxy(self) -> str | None:
        """The proxy through which the API is reached, if any."""
        from yourcall.util.network import proxy_for  # it loads urllib.request, which is slow

        return proxy_for(self.api_url)

    @model_validator(mode="after")
    def _can_receive(self) -> Self:
        if not (self.app_token or self.signing_secret):
            raise ValueError(
                "no tap could arrive: set YOURCALL_SLACK_APP_TOKEN for Socket Mode, "
                "or YOURCALL_SLACK_SIGNING_SECRET for a webhook"
            )
        return self


@lru_cache(maxsize=1024)
def read_chat(address: str) -> Chat:
    """Parse the id of a channel, a person or a thread. Raises BadInput for anything else."""
    if not (parts := _match_address(address)):
        raise BadInput(
            f"slack:{address[:80]} is no Slack destination. Use an id, not a name: slack:C123 for a channel "
            "(at the foot of its details), slack:U123 for a person, or slack:C123/<ts> for a thread"
        )
    name, thread = parts.groups()
    return Chat(name, thread, direct=name[0] in "DUW", owner=f"{SCHEME}:{name}" if name[0] in "UW" else None)


def read_person(address: str) -> str:
    """Return a member id in its standard spelling. Raises BadInput for anything else."""
    if not (parts := _match_address(address)) or parts[1][0] not in "UW" or parts[2]:
        raise BadInput(
            f"slack:{address[:80]} is no Slack person. Use the id that Copy member ID gives in their "
            "profile, as in slack:U123"
        )
    return parts[1]


def read_group(address: str) -> str | None:
    """Return a user group's id in its standard spelling, or None if the address is no such id."""
    group = _as_id(address)
    return group if _GROUP.fullmatch(group) else None


def _match_address(address: str) -> re.Match[str] | None:
    return _ADDRESS.fullmatch(_LINKED_TS.sub(r"/\1.\2", _as_id(address)))


def _as_id(address: str) -> str:
    # An id in lower case passes if it has a digit. Without one it is a name, such as "general".
    return fold(address).upper() if address.isupper() or any(map(str.isdigit, address)) else ""
