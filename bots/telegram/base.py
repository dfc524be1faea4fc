"""What every Telegram bot does, whether it has a connection of its own or is attached to a host."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from yourcall.bot import Bot, Call, Chat, Message, Rate
from yourcall.bots.telegram import markup, render
from yourcall.bots.telegram.config import SCHEME, TelegramConfig, read_chat, read_person
from yourcall.card import Card, File, Note, Stack
from yourcall.model.chat import address_of

# Importing python-telegram-bot is slow, and of the processes that share a bot only one talks to Telegram.
if TYPE_CHECKING:
    from yourcall.bots.telegram.api import Api
    from yourcall.bots.telegram.inbound import Inbound
    from yourcall.bots.telegram.mentions import Names

_OVERALL = Rate("all", per_second=30, burst=20)
RECHECK_S = 0.25
"""How long to wait before asking Telegram again whether updates are waiting."""


class BaseTelegramBot(Bot):
    """Sends cards and notes, and handles updates. A subclass sees to it that they arrive."""

    scheme = SCHEME
    editable = True
    sends_files = True
    max_stack = 10
    capacity = render.CAPACITY_CHARS
    splits_at = 4096

    def __init__(self, config: TelegramConfig) -> None:
        super().__init__(f"{SCHEME}:{config.bot_id}")
        self.config = config

    def chat(self, address: str) -> Chat:
        return read_chat(address)

    def person(self, address: str) -> str:
        return read_person(address)

    async def name_of(self, person: str) -> str | None:
        return await self.api.name_of(int(person))

    def rates(self, chat: str, call: Call) -> Sequence[Rate]:
        each_second = Rate(chat, per_second=1, burst=3)
        if chat.startswith("-"):
            return each_second, Rate(f"group {chat}", per_second=20 / 60, burst=10), _OVERALL
        return each_second, _OVERALL

    def measure(self, text: str) -> int:
        return render.measure(text)

    @cached_property
    def api(self) -> "Api":
        from yourcall.bots.telegram.api import Api

        return Api(self.config)

    @cached_property
    def inbound(self) -> "Inbound":
        from yourcall.bots.telegram.inbound import Inbound

        return Inbound(self.api, self, self.config.bot_id)

    @cached_property
    def _names(self) -> "Names":
        from yourcall.bots.telegram.mentions import Names

        return Names(self.api)

    async def stop(self) -> None:
        await self._close_loaded("inbound", "api")
        vars(self).pop("_names", None)  # it holds the closed session

    async def post(self, chat: Chat, card: Card, after: Message | None) -> Message:
        names = await self._names.of(chat.id, card.mentions)
        return await self.api.send(chat, render.card(card, self.desk.clock.now(), names), after)

    async def update(self, message: Message, card: Card) -> None:
        names = await self._names.of(message.chat, card.mentions)
        await self.api.edit(message, render.card(card, self.desk.clock.now(), names))

    async def post_stack(self, chat: Chat, stack: Stack) -> Message:
        names = await self._names.of(chat.id, stack.mentions)
        return await self.api.send(chat, render.stack(stack, self.desk.clock.now(), names), None)

    async def update_stack(self, message: Message, stack: Stack) -> None:
        await self.api.edit(message, render.stack(stack, self.desk.clock.now()))

    async def notify(self, chat: Chat, note: Note, about: Message | None) -> Message:
        reader = None
        if note.prompt and note.reader and chat.id.startswith("-"):
            reader = markup.mention(address_of(note.reader), self.inbound.name_of(note.reader))
        names = await self._names.of(chat.id, note.mentions)
        return await self.api.send(chat, render.note(note, reader, names), about)

    async def send_files(self, chat: Chat, files: Sequence[File], card: Message) -> Sequence[Message]:
        from yourcall.bots.telegram.files import send

        # Telegram refuses an empty file.
        return [await send(self.api, chat, file, card) for file in files if file.content]
