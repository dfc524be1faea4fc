"""The Telegram bot that receives its own updates."""

import asyncio
import sys
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Self

from yourcall.bot import Bot
from yourcall.bots.telegram.base import RECHECK_S, BaseTelegramBot
from yourcall.bots.telegram.config import SCHEME, TelegramConfig
from yourcall.settings import Settings

if TYPE_CHECKING:
    from aiohttp.web import RouteDef

    from yourcall.bots.telegram.connection import Poller
    from yourcall.bots.telegram.host_queue import AnyApplication


class TelegramBot(BaseTelegramBot):
    """Shows cards as messages with inline keyboards, and gets answers by long polling or a webhook."""

    def __init__(self, config: TelegramConfig, public_url: str | None = None) -> None:
        super().__init__(config)
        self.webhook_url = config.webhook_url(public_url)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        if not settings.variables.keys() & {"telegram_bot_token", "telegram_webhook_secret"}:
            return None
        return cls(settings.section(SCHEME, TelegramConfig), settings.public_url)

    @staticmethod
    def attach(application: "AnyApplication") -> Bot:
        """Return a bot that works inside your own application, with its token and its updates."""
        from yourcall.bots.telegram.attached import AttachedTelegramBot

        return AttachedTelegramBot(application)

    @cached_property
    def _poller(self) -> "Poller":
        from yourcall.bots.telegram.connection import Poller

        return Poller(self.api, self, self.inbound.receive)

    async def listen(self) -> None:
        if "aiohttp" not in sys.modules:
            # Half of this import is OpenSSL reading certificates, during which the SDK can be imported.
            # The line below imports aiohttp too, so it waits for this one and raises any error.
            asyncio.get_running_loop().run_in_executor(None, import_module, "aiohttp")
        from yourcall.bots.telegram.connection import keep_webhook

        if self.webhook_url:
            await keep_webhook(self.api, self.hearing, self.webhook_url, self.config.webhook_secret)
        else:
            await self._poller.run()

    async def confirm_hearing(self) -> bool:
        """Wait until Telegram has no update waiting, or one gets through."""
        before = self.inbound.latest_id
        while (await self.api.check_webhook(self.webhook_url)).pending_update_count:
            if self.inbound.latest_id != before:
                break
            await asyncio.sleep(RECHECK_S)
        return True

    @property
    def needs_server(self) -> bool:
        return self.webhook_url is not None

    def routes(self) -> Sequence["RouteDef"]:
        if not self.config.webhook_secret:
            return ()
        from yourcall.bots.telegram.webhook import route

        # The lambda puts off opening the HTTP session until an update arrives.
        return [route(self.config.webhook_secret, lambda update: self.inbound.receive(update))]
