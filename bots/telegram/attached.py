"""A Telegram bot that is attached to a program's own python-telegram-bot application."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import telegram
from pydantic import SecretStr
from telegram.ext import ApplicationHandlerStop, InvalidCallbackData, TypeHandler

from yourcall.attached import AttachedBot
from yourcall.bot import Bot, Reply, Tap
from yourcall.bots.telegram import payloads
from yourcall.bots.telegram.base import RECHECK_S, BaseTelegramBot
from yourcall.bots.telegram.config import TelegramConfig
from yourcall.bots.telegram.errors import as_bot_errors
from yourcall.bots.telegram.host_queue import AnyApplication, HostQueue
from yourcall.desk import Desk, Reaction
from yourcall.errors import Unavailable
from yourcall.model.buttons import Button
from yourcall.util.translations import translate

log = logging.getLogger(__name__)

_FIRST_GROUP = -sys.maxsize


class _HostConfig(TelegramConfig):
    """The host's address is used as it stands: it may be a test server's, or have the token anywhere."""

    host_url: SecretStr

    @property
    def methods_url(self) -> str:
        return self.host_url.get_secret_value()


class AttachedTelegramBot(AttachedBot, BaseTelegramBot):
    """Sees each update before the application's own handlers do. `TelegramBot.attach` makes one."""

    def __init__(self, application: AnyApplication) -> None:
        token, url = application.bot.token, application.bot.base_url
        super().__init__(
            _HostConfig.model_construct(
                bot_token=SecretStr(token), api_url=url.replace(token, ""), host_url=SecretStr(url)
            )
        )
        self._application = application
        self._queue = HostQueue(application)
        self._handler = TypeHandler(object, self._on_update, block=True)

    async def start(self, desk: Desk[Bot, Tap | Reply]) -> None:
        await super().start(desk)
        self._application.add_handler(self._handler, _FIRST_GROUP)

    async def stop(self) -> None:
        self._application.remove_handler(self._handler, _FIRST_GROUP)
        await super().stop()

    async def host_is_listening(self) -> bool:
        updater = self._application.updater
        return self._application.running and (updater is None or updater.running)

    async def confirm_host_hears(self) -> bool:
        """Wait for a moment at which no update is waiting, either at Telegram or in the application."""
        while True:
            with as_bot_errors():
                info = await self.api.get_webhook_info()
            if info.allowed_updates and telegram.Update.CALLBACK_QUERY not in info.allowed_updates:
                log.warning("No tap can arrive: add callback_query to the application's allowed_updates")
                return False
            if not (info.pending_update_count or self._queue.has_backlog):
                return True
            await asyncio.sleep(RECHECK_S)

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        async with super().waiting(), self._queue.waiting():
            yield

    async def _on_update(self, update: object, _: Any) -> None:
        await self._queue.begin()
        if not isinstance(update, telegram.Update):
            return
        if update.message and update.message.migrate_to_chat_id:
            await self.inbound.receive(update)  # the host needs to know as well
        elif (act := self._act_in(update)) and await self._take_update(act, update):
            raise ApplicationHandlerStop

    async def _take_update(self, act: Tap | Reply, update: telegram.Update) -> bool:
        async def handle() -> bool:
            await self.inbound.receive(_with_data(update, act.data) if isinstance(act, Tap) else update)
            return True

        try:
            return bool(await self.take(act, handle))
        except Unavailable as error:
            # The application has confirmed the update, so Telegram will not send it again.
            log.warning("An update from Telegram was not stored: %s", error)
            notice = translate("notice.not_stored", self.desk.settings.locale_for(act.person.locale))
            self.tell(act.person, act.message, Reaction(notice))
            return True

    def _act_in(self, update: telegram.Update) -> Tap | Reply | None:
        """Read as much of an update as tells whose it is, with no call to Telegram."""
        if query := update.callback_query:
            # An application with arbitrary callback data wraps whatever it has not sent itself.
            data = query.data.callback_data if isinstance(query.data, InvalidCallbackData) else query.data
            if not (query.message and isinstance(data, str) and Button.is_packed(data)):
                return None
            return Tap(payloads.person(query.from_user), payloads.message(query.message), data)
        written = update.message or update.edited_message
        if not (written and written.from_user and (written.text or payloads.has_media(written))):
            return None
        text, target = written.text or written.caption or "", payloads.replied_to(written)
        if target and target.from_user and target.from_user.id != self.config.bot_id:
            return None
        command, addressee, argument = payloads.command(text)
        if addressee and addressee != self._application.bot.username.lower():
            return None
        person, text = payloads.person(written.from_user), f"{command} {argument}" if addressee else text
        return payloads.reply(written, person, text, addressed=target is not None, edited=not update.message)


def _with_data(update: telegram.Update, data: str) -> telegram.Update:
    """Return a tap's update with the data that Telegram sent."""
    query = update.callback_query
    assert query
    plain = telegram.CallbackQuery(query.id, query.from_user, query.chat_instance, query.message, data)
    return telegram.Update(update.update_id, callback_query=plain)
