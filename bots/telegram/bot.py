"""The Telegram bot, as the core sees it."""

import re
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from yourcall.bot import Bot, Call, Chat, Message, Person, Rate
from yourcall.bots.telegram import render
from yourcall.bots.telegram.config import SCHEME, WEBHOOK_PATH, TelegramConfig
from yourcall.card import Card, Note
from yourcall.errors import BadInput
from yourcall.settings import Settings
from yourcall.text import fold

# Importing python-telegram-bot is slow, and of the processes that share a bot only one talks to Telegram.
if TYPE_CHECKING:
    from aiohttp.web import RouteDef

    from yourcall.bots.telegram.api import Api
    from yourcall.bots.telegram.connection import Poller, Registrar
    from yourcall.bots.telegram.inbound import Inbound

_ADDRESS = re.compile(r"(-?[1-9][0-9]{0,17})(?:/([1-9][0-9]{0,9}))?")
_GENERAL_TOPIC = "1"  # links call it so, but the API knows it only as "no topic"
_OVERALL = Rate("all", 30, burst=20)


class TelegramBot(Bot):
    scheme = SCHEME
    capacity = render.CAPACITY

    def __init__(self, config: TelegramConfig, public_url: str | None = None) -> None:
        if config.webhook_secret and not public_url:
            raise BadInput(
                "YOURCALL_TELEGRAM_WEBHOOK_SECRET needs YOURCALL_PUBLIC_URL, the address at which Telegram "
                "reaches `yourcall serve`; without the secret the bot polls, and needs no address"
            )
        super().__init__(f"{SCHEME}:{config.bot_id}")
        self.config = config
        self.webhook_url = f"{public_url}{WEBHOOK_PATH}" if config.webhook_secret else None
        self._names: OrderedDict[str, str] = OrderedDict()

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        if not settings.variables.keys() & {"telegram_bot_token", "telegram_webhook_secret"}:
            return None
        return cls(settings.section(SCHEME, TelegramConfig), settings.public_url)

    def chat(self, address: str) -> Chat:
        if not (parts := _ADDRESS.fullmatch(_plain(address))):
            raise BadInput(
                f"telegram:{address[:80]} is not of the form telegram:42, telegram:-100123 or "
                "telegram:-100123/<topic>; send /start to the bot in a chat to see its id"
            )
        chat, topic = parts[1], None if parts[2] == _GENERAL_TOPIC else parts[2]
        direct = not chat.startswith("-")
        return Chat(chat, topic, direct, owner=f"{SCHEME}:{chat}" if direct else None)

    def person(self, address: str) -> str:
        if not re.fullmatch("[1-9][0-9]{0,17}", user := _plain(address)):
            raise BadInput(
                f"telegram:{address[:80]} is not a person's id such as telegram:42 (a @username can pass to "
                "somebody else); they can send /start to the bot to see theirs"
            )
        return user

    @cached_property
    def api(self) -> "Api":
        from yourcall.bots.telegram.api import Api

        return Api(self.config)

    @cached_property
    def _inbound(self) -> "Inbound":
        from yourcall.bots.telegram.inbound import Inbound

        return Inbound(self)

    @cached_property
    def _connection(self) -> "Poller | Registrar":
        from yourcall.bots.telegram.connection import Poller, Registrar

        if self.webhook_url and self.config.webhook_secret:
            return Registrar(self.api, self.webhook_url, self.config.webhook_secret, self.hearing)
        return Poller(self.api, self._inbound, self.hearing)

    async def listen(self) -> None:
        await self._connection.run()

    def routes(self) -> Sequence["RouteDef"]:
        if not (secret := self.config.webhook_secret):
            return ()
        from aiohttp import web

        from yourcall.bots.telegram import webhook

        async def receive(request: web.Request) -> web.Response:
            return await webhook.receive(request, secret, self._inbound)

        return [web.post(WEBHOOK_PATH, receive)]

    async def stop(self) -> None:
        made = vars(self)
        if "_inbound" in made:
            await self._inbound.finish()
        if "api" in made:
            await self.api.shutdown()
        for part in ("api", "_inbound", "_connection"):
            made.pop(part, None)

    async def post(self, chat: Chat, card: Card, after: Message | None) -> Message:
        return await self.send(chat, render.card(card, self.desk.clock.now()), after)

    async def update(self, message: Message, card: Card) -> None:
        from yourcall.bots.telegram.errors import Unchanged

        payload = render.card(card, self.desk.clock.now())
        with suppress(Unchanged):
            await self.api.call(
                "editMessageText", chat_id=int(message.chat), message_id=int(message.id), **payload
            )

    async def notify(self, chat: Chat, note: Note, about: Message | None) -> Message:
        reader = None
        if note.prompt and note.reader and chat.id.startswith("-"):
            reader = render.mention(note.reader.partition(":")[2], self._names.get(note.reader, "✍️"))
        return await self.send(chat, render.note(note, reader), about)

    async def send(self, chat: Chat, payload: render.Payload, about: Message | None) -> Message:
        reply = None
        if about and about.chat == chat.id:
            reply = {"message_id": int(about.id), "allow_sending_without_reply": True}
        sent = await self.api.call(
            "sendMessage",
            chat_id=int(chat.id),
            message_thread_id=int(chat.thread) if chat.thread else None,
            reply_parameters=reply,
            **payload,
        )
        topic = str(sent["message_thread_id"]) if sent.get("is_topic_message") else chat.thread
        return Message(chat.id, str(sent["message_id"]), topic, sent["message_id"])

    def remember(self, person: Person) -> None:
        """Keep a name until the note for that person is sent: a prompt in a group must mention them."""
        self._names[person.id] = person.name
        self._names.move_to_end(person.id)
        if len(self._names) > 1000:
            self._names.popitem(last=False)

    def rates(self, chat: str, call: Call) -> Sequence[Rate]:
        each_second = Rate(chat, 1, burst=3)
        if chat.startswith("-"):
            return each_second, Rate(f"group {chat}", 20 / 60, burst=10), _OVERALL
        return each_second, _OVERALL


def _plain(address: str) -> str:
    """Without spaces, full-width digits, or the dashes that editors make of a minus."""
    return re.sub("[‐-―−]", "-", fold(address)).replace(" ", "")
