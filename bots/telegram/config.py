"""The YOURCALL_TELEGRAM_ variables."""

import re
from typing import Annotated

from pydantic import AfterValidator, SecretStr

from yourcall.settings import BaseUrl, Section

SCHEME = "telegram"
WEBHOOK_PATH = "/telegram/webhook"


def _token(given: SecretStr) -> SecretStr:
    # People copy it out of an API address as well as from BotFather's message.
    token = given.get_secret_value().strip("\ufeff \t\r\n").removeprefix("bot")
    if not re.fullmatch("[0-9]+:[A-Za-z0-9_-]+", token):
        raise ValueError("must be the whole token from @BotFather: digits, a colon and about 35 characters")
    return SecretStr(token)


def _secret(secret: SecretStr) -> SecretStr:
    if not re.fullmatch("[A-Za-z0-9_-]{1,256}", secret.get_secret_value()):
        raise ValueError("Telegram allows only up to 256 letters, digits, _ and -")
    return secret


class TelegramConfig(Section):
    bot_token: Annotated[SecretStr, AfterValidator(_token)]
    webhook_secret: Annotated[SecretStr, AfterValidator(_secret)] | None = None
    api_url: BaseUrl = "https://api.telegram.org"

    @property
    def bot_id(self) -> int:
        """A token begins with its bot's id, which is public."""
        return int(self.bot_token.get_secret_value().partition(":")[0])
