"""Turns the robot's messages and its cards' callbacks into taps and replies for the desk."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from dingtalk_stream import ChatbotMessage

from yourcall.bot import Bot, Message, Person, Reply, Tap
from yourcall.bots.dingtalk import payloads, pending
from yourcall.bots.dingtalk.api import Api, Json
from yourcall.bots.dingtalk.codes import ButtonSigner, split_code
from yourcall.bots.dingtalk.commands import numbered_commands
from yourcall.bots.dingtalk.config import GROUP, SCHEME
from yourcall.bots.dingtalk.interactive import InteractiveCards, Press
from yourcall.bots.dingtalk.names import Names
from yourcall.desk import Reaction
from yourcall.errors import Unavailable
from yourcall.model.buttons import Button
from yourcall.util.tasks import KeyedLocks
from yourcall.util.text import fold
from yourcall.util.translations import translate

log = logging.getLogger(__name__)

UNKNOWN_SENDER = (
    "DingTalk did not say who wrote to the robot: publish a version of the app, and write from an account "
    "of its organisation"
)
_FOREIGN_TAP = "Refused a tap from outside the organisation that YOURCALL_DINGTALK_CORP_ID names"


class Inbound:
    """Decides whether a message to the robot is a tap, a command or a typed answer, and acts on it."""

    def __init__(self, bot: Bot, signer: ButtonSigner, api: Api, cards: InteractiveCards) -> None:
        self._bot = bot
        self._signer = signer
        self._corp = api.config.corp_id
        self._cards = cards
        self._names = Names(api)
        self._locks = KeyedLocks()

    async def handle(self, incoming: ChatbotMessage) -> None:
        """Handle one message. Different people are served concurrently, and each person in order."""
        user, chat = payloads.user(incoming), payloads.chat(incoming)
        if not chat:
            log.warning(UNKNOWN_SENDER)
            return
        person = Person(f"{SCHEME}:{user or ''}", incoming.sender_nick or "")
        message = Message(chat, incoming.message_id, position=time.time())
        if not user:
            self._bot.tell(person, message, self._hint("dingtalk.outsider"))
            return
        self._names.remember(user, person.name)
        async with self._locks.of(user):
            try:
                reaction = await self._react(person, message, incoming)
            except Unavailable as error:
                reaction = self._not_stored(error)
        self._bot.tell(person, message, reaction)

    @asynccontextmanager
    async def handle_card(self, callback: Json) -> AsyncIterator[bool]:
        """Handle a tap, and yield whether its effect is on disk. The card's edits wait until the exit."""
        if (press := Press.read(callback)) is None:
            log.warning("Ignored a tap on a DingTalk card that yourcall did not make")
            yield False
            return
        async with self._locks.of(press.user), self._cards.lock(press.track.pack()):
            yield await self._on_press(press)

    async def _on_press(self, press: Press) -> bool:
        track_id = press.track.pack()
        tapped = Message(press.track.chat, track_id, track_id)
        if not press.user or press.corp != self._corp:
            log.warning(_FOREIGN_TAP)
            self._bot.tell(Person(f"{SCHEME}:", ""), tapped, self._hint("dingtalk.outsider"))
            return True
        person = Person(f"{SCHEME}:{press.user}", await self._names.of(press.user))
        try:
            card = await self._card_of(tapped.chat, press.data)
            # Any other card is a copy whose post was never confirmed, which the core must learn of.
            message = card if card and (press.track.is_note or card.thread == track_id) else tapped
            reaction = await self._bot.desk.receive(self._bot, Tap(person, message, press.data))
        except Unavailable as error:
            self._bot.tell(person, tapped, self._not_stored(error))
            return False
        self._bot.tell(person, tapped, reaction)
        return True

    async def _react(self, person: Person, message: Message, incoming: ChatbotMessage) -> Reaction:
        text = payloads.text(incoming)
        if not text:
            return self._hint("notice.text_only")
        if (data := self._signer.verify(text)) is not None:
            return await self._on_tap(person, message, data)
        if (command := fold(text[:20])) in ("/start", "/help"):
            entry = "dingtalk.hello_group" if message.chat.startswith(GROUP) else "dingtalk.hello"
            return self._hint(entry, chat=f"{SCHEME}:{message.chat}", person=person.id)
        if command == "/pending":
            return Reaction(await pending.listing(self._bot, person, message.chat))
        return await self._on_text(person, message, incoming)

    async def _on_tap(self, person: Person, message: Message, data: str) -> Reaction:
        card = await self._card_of(message.chat, data)
        # If the card's post was never confirmed, the person's own message takes its place.
        return await self._bot.desk.receive(self._bot, Tap(person, card or message, data))

    async def _card_of(self, chat: str, data: str) -> Message | None:
        with suppress(ValueError):
            return await self._bot.desk.card_in(self._bot, chat, Button.unpack(data).ask_id)
        return None

    async def _on_text(self, person: Person, message: Message, incoming: ChatbotMessage) -> Reaction:
        direct, to = not message.chat.startswith(GROUP), payloads.quoted(incoming)
        code, text = split_code(payloads.text(incoming))
        if code:
            found = await pending.find(self._bot, person, message.chat, code)
            if not (found and found.message):
                return self._hint("dingtalk.no_such_code", code=code)
            if control := numbered_commands(found.card).get(fold(text[:20])):
                return await self._on_tap(person, message, control.button.pack())
            to = found.message.id
        # In a group the robot gets only what is addressed to it, so this hint interrupts no conversation.
        if to == payloads.UNKNOWN_QUOTE or not (direct or to):
            return self._hint("dingtalk.name_the_question")
        has_media = payloads.has_media(incoming)
        reply = Reply(person, message, text, direct, to, addressed=True, has_media=has_media)
        return await self._bot.desk.receive(self._bot, reply)

    def _not_stored(self, error: Unavailable) -> Reaction:
        # DingTalk will not send it again, so the person has to.
        log.warning("An answer from DingTalk could not be stored: %s", error)
        return self._hint("notice.not_stored")

    def _hint(self, entry: str, **blanks: object) -> Reaction:
        return Reaction(translate(entry, self._bot.desk.settings.locale, **blanks))
