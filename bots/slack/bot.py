"""The Slack bot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from yourcall.bot import Bot, Call, Chat, Message, Rate
from yourcall.bots.slack import payloads, render
from yourcall.bots.slack.api import Api, Json
from yourcall.bots.slack.config import SlackConfig, read_chat, read_person
from yourcall.bots.slack.connection import Connection
from yourcall.card import Card, Note
from yourcall.settings import Settings

if TYPE_CHECKING:
    from aiohttp.web import RouteDef

    from yourcall.bots.slack.inbound import Inbound
    from yourcall.desk import Desk

# Slack publishes rates but no burst sizes. Both of these are for the whole workspace.
_POSTS = Rate("chat.postMessage", per_second=5, burst=20)
_UPDATES = Rate("chat.update", per_second=50 / 60, burst=20)


class SlackBot(Bot):
    scheme = "slack"
    capacity = 7500  # with 51 labels, still under the 10,000 or so at which Slack may refuse a message
    threaded = True

    _api: Api

    def __init__(self, config: SlackConfig) -> None:
        super().__init__(f"slack:{config.account}")
        self.config = config
        self._inbound: Inbound | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> Self | None:
        return cls(settings.section("slack", SlackConfig)) if settings.mentions("slack") else None

    def chat(self, address: str) -> Chat:
        return read_chat(address)

    def person(self, address: str) -> str:
        return read_person(address)

    def rates(self, chat: str, call: Call) -> Sequence[Rate]:
        return (Rate(chat, per_second=1, burst=3), _POSTS) if call is Call.POST else (_UPDATES,)

    async def start(self, desk: "Desk") -> None:
        await super().start(desk)
        self._api = Api(self.config)

    async def listen(self) -> None:
        if self.config.app_token:
            await Connection(
                self._api, self.hearing, lambda envelope: self._receiver().envelope(envelope)
            ).run()
        else:
            await super().listen()

    def routes(self) -> Sequence["RouteDef"]:
        from aiohttp import web

        async def webhook(request: web.Request) -> web.Response:
            return await self._receiver().webhook(request)

        return [web.post("/slack/events", webhook)] if self.config.signing_secret else ()

    async def stop(self) -> None:
        if self._inbound:
            await self._inbound.close()
            self._inbound = None
        await self._api.aclose()

    async def post(self, chat: Chat, card: Card, after: Message | None) -> Message:
        message = await self._post(chat, render.card(card), after)
        self._receiver()  # made while the person reads, so that their tap does not wait for it
        return message

    async def update(self, message: Message, card: Card) -> None:
        await self._api.send("chat.update", {"channel": message.chat, "ts": message.id, **render.card(card)})

    async def notify(self, chat: Chat, note: Note, about: Message | None) -> Message | None:
        if not (note.reader and about):
            return await self._post(chat, render.note(note), about)
        # Shown where the person is looking: beside the message, not in a thread under it.
        where = {"channel": about.chat, "thread_ts": about.thread, "user": note.reader.removeprefix("slack:")}
        await self._api.send("chat.postEphemeral", {**_given(where), **render.note(note)})
        return None

    async def _post(self, chat: Chat, content: Json, under: Message | None) -> Message:
        where: Json = {"channel": chat.id, "thread_ts": chat.thread}
        if under:
            where = {"channel": under.chat, "thread_ts": under.thread or under.id}
            # A thread notifies only those who follow it, and tapping a card is not following it.
            where["reply_broadcast"] = not (chat.direct or chat.thread)
        quiet = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        posted = await self._api.send("chat.postMessage", {**_given(where), **quiet, **content})
        # A post to a person lands in a chat with another id, and one to a deleted thread in no thread.
        return payloads.message(posted["channel"], {**(posted["message"] or where), "ts": posted["ts"]})

    def _receiver(self) -> "Inbound":
        # Bolt takes longer to import than a card takes to post, and posting needs none of it.
        from yourcall.bots.slack.inbound import Inbound

        self._inbound = self._inbound or Inbound(self, self._api)
        return self._inbound


def _given(arguments: Json) -> Json:
    return {name: value for name, value in arguments.items() if value}
