"""The DingTalk bot: sends cards and notes, and starts the parts that receive answers."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from yourcall.bot import Bot, Call, Chat, Message, Rate, TooLong
from yourcall.bots.dingtalk import render
from yourcall.bots.dingtalk.codes import ButtonSigner
from yourcall.bots.dingtalk.config import GROUP, SCHEME, DingTalkConfig, read_chat, read_person
from yourcall.card import Card, Note
from yourcall.errors import BadInput
from yourcall.model.chat import address_of
from yourcall.settings import Settings

# Importing the SDK is slow, and of the processes that share an app only one talks to DingTalk.
if TYPE_CHECKING:
    from yourcall.bots.dingtalk.api import Api
    from yourcall.bots.dingtalk.interactive import InteractiveCards

_OVERALL = Rate("all", 15, burst=5)


class DingTalkBot(Bot):
    """Shows questions through the robot of an internal DingTalk app, and receives answers over Stream.

    With a card template, whatever has buttons is an interactive card. Without one, buttons are links.
    """

    scheme = SCHEME
    capacity = render.CAPACITY_BYTES

    def __init__(self, config: DingTalkConfig) -> None:
        if not find_spec("dingtalk_stream"):
            raise BadInput("dingtalk needs the package dingtalk-stream: install yourcall's 'dingtalk' extra")
        super().__init__(f"{SCHEME}:{config.client_id}")
        self.config = config
        self.editable = bool(config.card_template_id)
        self._signer = ButtonSigner(config.client_secret.get_secret_value())

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        if not settings.variables.keys() & {"dingtalk_client_id", "dingtalk_client_secret"}:
            return None
        return cls(settings.section(SCHEME, DingTalkConfig))

    def chat(self, address: str) -> Chat:
        return read_chat(address)

    def person(self, address: str) -> str:
        return read_person(address)

    def rates(self, chat: str, call: Call) -> Sequence[Rate]:
        return Rate(chat, 20 / 60, burst=10) if chat.startswith(GROUP) else Rate(chat, 1, burst=5), _OVERALL

    def measure(self, text: str) -> int:
        return render.size(text)

    @cached_property
    def api(self) -> "Api":
        from yourcall.bots.dingtalk.api import Api

        return Api(self.config)

    @cached_property
    def _cards(self) -> "InteractiveCards":
        from yourcall.bots.dingtalk.interactive import InteractiveCards

        return InteractiveCards(self.api)

    async def listen(self) -> None:
        from yourcall.bots.dingtalk.connection import Socket
        from yourcall.bots.dingtalk.inbound import Inbound

        inbound = Inbound(self, self._signer, self.api, self._cards)
        handle_card = inbound.handle_card if self.editable else None
        self._socket = Socket(self.api, self.hearing, inbound.handle, handle_card)
        await self._socket.run()

    async def confirm_hearing(self) -> bool:
        return self._socket.latest is not None and await self._socket.latest.answers_ping()

    async def stop(self) -> None:
        vars(self).pop("_cards", None)
        await self._close_loaded("api")

    async def post(self, chat: Chat, card: Card, after: Message | None) -> Message:
        if self.editable:
            return await self._cards.send(chat.id, render.card_content(card, self.config.time_zone))
        return await self._send(chat.id, render.card(card, self._signer, self.config.time_zone))

    async def update(self, message: Message, card: Card) -> Message | None:
        if self.editable and message.thread:
            await self._cards.edit(message.thread, render.card_content(card, self.config.time_zone))
            return None
        # Only an interactive card can be edited, so a new message takes the old one's place.
        return replace(await self.post(Chat(message.chat), card, None), position=message.position)

    async def notify(self, chat: Chat, note: Note, about: Message | None) -> Message:
        # Nothing in a group is private, so a notice goes to its reader's own chat, if they have one.
        # A note with a prompt or a button stays in the chat, to be used beside its card.
        reader = address_of(note.reader or "")
        to = reader if reader and not (note.prompt or note.controls) else chat.id
        direct = not to.startswith(GROUP)
        if self.editable and note.controls:
            return await self._cards.send(to, render.note_content(note, direct=direct), is_note=True)
        return await self._send(to, render.note(note, self._signer, direct=direct))

    async def _send(self, chat: str, markdown: str) -> Message:
        if len(markdown.encode()) > render.MAX_MESSAGE_BYTES:
            fix = "offer fewer options, or shorten their labels"
            raise TooLong("the card is too long for DingTalk", fix=fix)
        # DingTalk's messages have no order that a robot can see, so this process's clock gives them one.
        position = time.time()
        return Message(chat, await self.api.send(chat, markdown), position=position)
