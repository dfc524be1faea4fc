"""The YOURCALL_DINGTALK_ variables, and the ids that destinations and allow-lists use."""

import re
import unicodedata
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, SecretStr

from yourcall.bot import Chat
from yourcall.errors import BadInput
from yourcall.settings import BaseUrl, Section

SCHEME = "dingtalk"
GROUP = "group/"  # marks a conversation's id: an organisation chooses its user ids, so any form may be one
CREDENTIALS_PAGE = "the app's Credentials & Basic Info page (凭证与基础信息)"

_USER = re.compile(r"[\w.@-]{1,64}")
_CONVERSATION = re.compile(rf"{GROUP}[A-Za-z0-9+/=_-]+")


def _copied(text: str) -> str:
    if not re.fullmatch("[!-~]+", text := _plain(text)):
        raise ValueError(f"must be copied whole from {CREDENTIALS_PAGE}")
    return text


class DingTalkConfig(Section):
    client_id: Annotated[str, AfterValidator(_copied)]
    client_secret: Annotated[
        SecretStr, AfterValidator(lambda secret: SecretStr(_copied(secret.get_secret_value())))
    ]
    robot_code: str | None = None  # the client id, except in older apps
    time_zone: ZoneInfo | None = None  # for deadlines; China's unless given
    api_url: BaseUrl = "https://api.dingtalk.com"
    ping_seconds: Annotated[float, Field(gt=0)] = 10


def read_chat(address: str) -> Chat:
    name = _plain(address)
    if _CONVERSATION.fullmatch(name):
        return Chat(name)
    if _USER.fullmatch(name):
        return Chat(name, direct=True, owner=f"{SCHEME}:{name}")
    raise BadInput(
        f"dingtalk:{address[:80]} is not of the form dingtalk:<user id> or dingtalk:group/<conversation id>; "
        "send /start to the robot in a chat to see its id"
    )


def read_person(address: str) -> str:
    if not _USER.fullmatch(name := _plain(address)):
        raise BadInput(
            f"dingtalk:{address[:80]} is not a person's user id; "
            "they can send /start to the robot to see theirs"
        )
    return name


def _plain(text: str) -> str:
    """Without full-width forms or outer spaces. Letter case matters to DingTalk."""
    return unicodedata.normalize("NFKC", text).strip("\ufeff \t\r\n")
