"""Turns updates into taps and replies for the desk. Polling and the webhook meet here."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

import telegram

from yourcall.bot import BotError, Message, Person, Reaction, Reply, Tap
from yourcall.bots.telegram import pending
from yourcall.bots.telegram.config import SCHEME
from yourcall.bots.telegram.render import Payload
from yourcall.errors import Unavailable
from yourcall.text import width
from yourcall.words import say

if TYPE_CHECKING:
    from yourcall.bots.telegram.bot import TelegramBot

log = logging.getLogger(__name__)

_REMEMBERED = 2000
_TOAST_WIDTH = 60  # a longer notice would fade before it is read
_COMMANDS = ("/start", "/help", "/pending")


def sender(update: Payload) -> object:
    body = update.get("callback_query") or update.get("message") or {}
    return body.get("from", {}).get("id")


class Inbound:
    def __init__(self, bot: "TelegramBot") -> None:
        self._bot = bot
        # By id and not by a high-water mark: ids start afresh after a quiet week.
        self._taken: OrderedDict[int, asyncio.Task[Payload | None]] = OrderedDict()
        self._errands: set[asyncio.Task[None]] = set()
        self._username: str | None = None

    async def take(self, update: Payload) -> Payload | None:
        """Handle an update once, however often it comes, and return the answer that a tap is owed.

        Raises Unavailable if its effect is not on disk.
        """
        number = update["update_id"]
        if number not in self._taken:
            self._taken[number] = asyncio.create_task(self._handle(update))
            if len(self._taken) > _REMEMBERED:
                self._taken.popitem(last=False)
        return await asyncio.shield(self._taken[number])

    def later(self, errand: Coroutine[Any, Any, object]) -> None:
        """Make a courtesy call without holding up the next update. Its failure undoes nothing."""
        task = asyncio.create_task(_attempt(errand))
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)

    async def finish(self) -> None:
        if self._errands:
            _, unfinished = await asyncio.wait(self._errands, timeout=1)
            for errand in unfinished:
                errand.cancel()

    async def _handle(self, raw: Payload) -> Payload | None:
        try:
            update = _parse(raw)
            if update.callback_query:
                return await self._tapped(update.callback_query)
            if update.message:
                await self._written(update.message)
        except Unavailable:
            self._taken.pop(raw["update_id"], None)
            raise
        except Exception:
            # Unconfirmed, it would come again for a day and hold up every update behind it.
            log.exception("Dropped Telegram update %s", raw["update_id"])
        return None

    async def _tapped(self, query: telegram.CallbackQuery) -> Payload:
        notice = None
        if query.from_user.is_bot:
            notice = self._say("anonymous")
        elif query.message:
            person, card = _person(query.from_user), _message(query.message)
            reaction = await self._bot.desk.receive(self._bot, Tap(person, card, query.data or ""))
            notice = reaction.notice
            if reaction.prompt:
                self._tell(person, card, Reaction(prompt=reaction.prompt))
        shown = {"text": notice, "show_alert": width(notice) > _TOAST_WIDTH} if notice else {}
        return {"callback_query_id": query.id, **shown}

    async def _written(self, written: telegram.Message) -> None:
        if not written.from_user:
            return
        person, message = _person(written.from_user), _message(written)
        direct = written.chat.type == written.chat.PRIVATE
        # Every message in a topic is a "reply" to the one that opened the topic.
        target = written.reply_to_message
        target = None if target and target.forum_topic_created else target
        to_us = bool(target and target.from_user and target.from_user.id == self._bot.config.bot_id)
        command, _, addressee = (written.text or "").lower().partition(" ")[0].partition("@")

        if command in _COMMANDS:
            self.later(self._obey(written, command, addressee))
        elif not (direct or to_us):
            return
        elif _anonymous(written):
            self._tell(person, message, Reaction(self._say("anonymous")))
        elif written.text:
            reply = Reply(person, message, written.text, direct, str(target.message_id) if target else None)
            self._tell(person, message, await self._bot.desk.receive(self._bot, reply))
        elif written.effective_attachment:
            self._tell(person, message, Reaction(self._say("text_only")))

    async def _obey(self, written: telegram.Message, command: str, addressee: str) -> None:
        assert written.from_user
        person, message = _person(written.from_user), _message(written)
        direct = written.chat.type == written.chat.PRIVATE
        if addressee and addressee != (await self._own_name()).lower():
            return
        if command != "/pending":
            chat = f"{SCHEME}:{message.chat}" + (f"/{message.thread}" if message.thread else "")
            greeting = self._say("hello" if direct else "hello_group", chat=chat)
            self._tell(person, message, Reaction(greeting))
        elif _anonymous(written):
            self._tell(person, message, Reaction(self._say("anonymous")))
        elif not await pending.send(self._bot, person, message if direct else None):
            self._tell(person, message, Reaction(self._say("start_first", bot=await self._own_name())))

    async def _own_name(self) -> str:
        self._username = self._username or (await self._bot.api.call("getMe"))["username"]
        return self._username

    def _tell(self, person: Person, about: Message, reaction: Reaction) -> None:
        if reaction.notice or reaction.prompt:
            self._bot.remember(person)
            self._bot.desk.tell(self._bot, person, about, reaction)

    def _say(self, entry: str, **blanks: object) -> str:
        return say(f"telegram.{entry}", self._bot.desk.settings.locale, **blanks)


def _parse(raw: Payload) -> telegram.Update:
    # A tap brings the whole card back, and parsing that would take longer than all the rest.
    if card := raw.get("callback_query", {}).get("message"):
        card.pop("reply_markup", None)
        card.pop("entities", None)
    return telegram.Update.de_json(raw)


def _person(user: telegram.User) -> Person:
    return Person(f"{SCHEME}:{user.id}", user.full_name)


def _anonymous(written: telegram.Message) -> bool:
    """Anonymous admins, and people who post as a channel, all share one stand-in sender."""
    return written.sender_chat is not None


def _message(message: telegram.MaybeInaccessibleMessage) -> Message:
    # Outside forums a thread id marks a chain of replies, which cannot be sent to.
    topic = None
    if isinstance(message, telegram.Message) and message.is_topic_message:
        topic = str(message.message_thread_id)
    return Message(str(message.chat.id), str(message.message_id), topic, message.message_id)


async def _attempt(errand: Coroutine[Any, Any, object]) -> None:
    try:
        await errand
    except (BotError, Unavailable) as error:
        log.info("A courtesy call to Telegram failed: %s", error)
