"""Turns updates into taps and replies for the desk. Polling and the webhook meet here."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import telegram
from cachetools import LRUCache

from yourcall.bot import Bot, BotError, Message, Person, Tap, retrying
from yourcall.bots.telegram import entities, payloads, pending
from yourcall.bots.telegram.api import Api
from yourcall.bots.telegram.config import SCHEME, chat_address
from yourcall.bots.telegram.errors import as_bot_errors
from yourcall.bots.telegram.markup import TAB
from yourcall.desk import Reaction
from yourcall.errors import Unavailable
from yourcall.util.tasks import Tasks
from yourcall.util.text import width
from yourcall.util.translations import translate

log = logging.getLogger(__name__)

_MAX_CACHED = 2000
_MAX_TOAST_CHARS = 60  # a longer notice would fade before it is read
_COMMANDS = ("/start", "/help", "/pending")


class Inbound:
    """Hands people's taps and messages to the desk on behalf of `bot`, and answers their commands."""

    def __init__(self, api: Api, bot: Bot, bot_id: int) -> None:
        self._api, self._bot, self._bot_id = api, bot, bot_id
        # Each id is kept, and not just the highest, because ids start afresh after a quiet week.
        self._received: LRUCache[int, asyncio.Task[None]] = LRUCache(_MAX_CACHED)
        self._names: LRUCache[str, str] = LRUCache(_MAX_CACHED)
        self._background = Tasks()
        self._username: str | None = None
        self.latest_id: int | None = None
        """The id of the update that arrived last."""

    async def aclose(self) -> None:
        """Give the calls in the background a second to finish, then cancel them."""
        await self._background.wait(1)
        await self._background.cancel()

    async def receive(self, update: telegram.Update) -> None:
        """Handle an update once, however often it comes. Raises Unavailable if its effect is not on disk."""
        self.latest_id = update.update_id
        if update.update_id not in self._received:
            self._received[update.update_id] = asyncio.create_task(self._handle(update))
        await asyncio.shield(self._received[update.update_id])

    def name_of(self, person: str) -> str:
        """Return the name under which a person last acted, for a prompt that must mention them."""
        return self._names.get(person, "✍️")

    async def _handle(self, update: telegram.Update) -> None:
        try:
            if update.callback_query:
                await self._on_tap(update.callback_query)
            elif update.message and update.message.migrate_to_chat_id:
                await self._on_move(str(update.message.chat_id), str(update.message.migrate_to_chat_id))
            elif written := update.message or update.edited_message:
                await self._on_message(written, edited=update.message is None)
        except Unavailable:
            self._received.pop(update.update_id, None)
            raise
        except Exception:
            # Unconfirmed, it would come again for a day and hold up every update behind it.
            log.exception("Dropped Telegram update %s", update.update_id)

    async def _on_tap(self, query: telegram.CallbackQuery) -> None:
        card, notice = query.message, None
        if query.from_user.is_bot:
            notice = self._translate(payloads.person(query.from_user), "anonymous")
        elif card:
            person = await self._person(query.from_user, card.chat)
            tap = Tap(person, payloads.message(card), query.data or "")
            reaction = await self._bot.desk.receive(self._bot, tap)
            notice = reaction.notice or reaction.receipt
            self._bot.tell(person, tap.message, Reaction(prompt=reaction.prompt))
        self._in_background(partial(self._acknowledge, query, notice))

    async def _acknowledge(self, query: telegram.CallbackQuery, notice: str | None) -> None:
        is_alert = width(notice) > _MAX_TOAST_CHARS if notice else None
        with as_bot_errors():
            await self._api.answer_callback_query(query.id, notice, is_alert)

    async def _on_message(self, written: telegram.Message, *, edited: bool) -> None:
        message = payloads.message(written)
        if not written.from_user:
            return
        direct, target = payloads.is_direct(written), payloads.replied_to(written)
        # A quote need not name its sender. The desk knows its own messages.
        to_us = bool(target and (not target.from_user or target.from_user.id == self._bot_id))
        # Text that was copied from a card or a prompt gets its tabs back.
        text, has_media = entities.typed_text(written).replace(TAB, "\t"), payloads.has_media(written)
        command, addressee, argument = payloads.command(text)

        if command in _COMMANDS and not edited:
            self._in_background(partial(self._on_command, written, message, command, addressee))
            return
        if addressee and await self._is_own_name(addressee):
            text, to_us = f"{command} {argument}", True
        elif addressee and not direct:
            return
        # Skip Telegram's own notices, which have no text or media, and the constant edits of a live location.
        if not ((direct or to_us) and (text or (has_media and not edited))):
            return
        if payloads.is_anonymous(written):
            person = payloads.person(written.from_user)
            self._bot.tell(person, message, Reaction(self._translate(person, "anonymous")))
            return
        person = await self._person(written.from_user, written.chat)
        reply = payloads.reply(written, person, text, addressed=to_us, edited=edited)
        self._bot.tell(person, message, await self._bot.desk.receive(self._bot, reply))

    async def _on_move(self, chat: str, new_chat: str) -> None:
        log.warning("The group telegram:%s has become telegram:%s; use that from now on", chat, new_chat)
        await self._bot.desk.moved(self._bot, chat, new_chat)

    async def _on_command(
        self, written: telegram.Message, message: Message, command: str, addressee: str
    ) -> None:
        assert written.from_user
        person, direct = payloads.person(written.from_user), payloads.is_direct(written)
        if addressee and addressee != (await self._own_name()).lower():
            return
        if command != "/pending":
            destination = f"{SCHEME}:{chat_address(message.chat, message.thread)}"
            greeting = self._translate(person, "hello" if direct else "hello_group", chat=destination)
            self._bot.tell(person, message, Reaction(greeting))
        elif payloads.is_anonymous(written):
            self._bot.tell(person, message, Reaction(self._translate(person, "anonymous")))
        elif not await pending.show(self._api, self._bot, person, message if direct else None):
            advice = self._translate(person, "start_first", bot=await self._own_name())
            self._bot.tell(person, message, Reaction(advice))

    async def _person(self, user: telegram.User, chat: telegram.Chat) -> Person:
        person = payloads.person(user)
        self._names[person.id] = person.name
        if payloads.is_public(chat) and not await self._api.is_member(chat.id, user.id):
            return replace(person, outsider=True)
        return person

    async def _own_name(self) -> str:
        self._username = self._username or await self._api.fetch_username()
        return self._username

    async def _is_own_name(self, addressee: str) -> bool:
        try:
            return addressee == (await self._own_name()).lower()
        except BotError:
            return False

    def _in_background(self, call: Callable[[], Awaitable[object]]) -> None:
        """Make a call without holding up the next update."""
        self._background.spawn(_retry_or_log(call))

    def _translate(self, person: Person, entry: str, **blanks: object) -> str:
        return translate(f"telegram.{entry}", self._bot.desk.settings.locale_for(person.locale), **blanks)


async def _retry_or_log(call: Callable[[], Awaitable[object]]) -> None:
    try:
        await retrying(call)
    except BotError as error:
        log.info("A background call to Telegram failed: %s", error)
