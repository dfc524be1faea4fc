"""The Bot API client: python-telegram-bot on one aiohttp session."""

import io
import logging

import aiohttp
import telegram
from pydantic_core import to_json
from telegram.error import EndPointNotFound, NetworkError, TimedOut
from telegram.request import BaseRequest, RequestData

from yourcall.bot import BotError, Chat, Message, Transient
from yourcall.bots.telegram import payloads
from yourcall.bots.telegram.config import TelegramConfig
from yourcall.bots.telegram.errors import ForeignWebhook, as_bot_errors
from yourcall.bots.telegram.render import Json
from yourcall.util.network import session_for

POLL_S = 10  # short, because only the end of a poll shows that the socket is alive
GRACE_S = 5.0  # how late a poll's response may be
MAX_BATCH = 100  # updates in one poll

# Every call names these, because Telegram remembers the last choice, whoever made it.
UPDATE_TYPES = ("message", "edited_message", "callback_query")

# Every ask makes these calls, and they go by `do_api_request`, which returns plain JSON. The typed methods
# would build a Message that nobody reads, and fail a whole batch of updates for one that they cannot parse.
# The library sends these names in camel case. Given its own spelling, it warns that a typed method exists.
_SEND, _EDIT, _POLL = "send_Message", "edit_Message_Text", "get_Updates"

log = logging.getLogger(__name__)

_CALL_TIMEOUT_S = 10.0
_MEMBERSHIP_TIMEOUT_S = 5.0  # short, because a button spins meanwhile


class Hidden(str):
    """A secret argument of a call. The library logs the arguments, as their `repr`."""

    def __repr__(self) -> str:
        return "[secret]"


class Transport(BaseRequest):
    """Adds the token to each address and takes it out of each response.

    The library logs addresses and quotes responses in its errors, so it is never given the token.
    """

    def __init__(self, config: TelegramConfig) -> None:
        self.server_date: str | None = None  # the Date header of the last response
        self._token = config.bot_token.get_secret_value()
        self._base = config.methods_url
        self._hidden = self._token.partition(":")[2]
        self._session = session_for(config.api_url, seconds=_CALL_TIMEOUT_S)
        self._session.headers["User-Agent"] = self.USER_AGENT

    @property
    def read_timeout(self) -> float:
        return _CALL_TIMEOUT_S

    async def initialize(self) -> None:
        """The session connects when it is first used."""

    async def shutdown(self) -> None:
        await self._session.close()

    async def do_request(
        self,
        url: str,
        method: str,
        request_data: RequestData | None = None,
        read_timeout: object = None,
        write_timeout: object = None,
        connect_timeout: object = None,
        pool_timeout: object = None,
    ) -> tuple[int, bytes]:
        seconds = read_timeout if isinstance(read_timeout, int | float) else _CALL_TIMEOUT_S
        try:
            async with self._session.post(
                self._base + url,
                data=_body(request_data or RequestData()),
                timeout=aiohttp.ClientTimeout(total=seconds),
                allow_redirects=False,
            ) as response:
                body = await response.read()
        except TimeoutError:
            raise TimedOut(f"no answer in {seconds:g} s") from None
        except aiohttp.ClientError as error:
            raise NetworkError(f"{type(error).__name__}: {error}".replace(self._hidden, "…")) from None
        self.server_date = response.headers.get("Date")
        if not body.lstrip().startswith(b"{"):
            failure = EndPointNotFound if response.status in (404, 405) else NetworkError
            raise failure(f"HTTP {response.status} from something other than the Bot API")
        return response.status, body.replace(self._token.encode(), b"[the bot's token]")

    @staticmethod
    def parse_json_payload(payload: bytes) -> Json:
        """Decode a response, and remove whatever would stop the library from parsing the rest of it."""
        response = BaseRequest.parse_json_payload(payload)
        match response:
            case {"parameters": {"retry_after": seconds}} if seconds:
                # The library's own RetryAfter cannot be raised without a deprecation warning.
                raise Transient(f"Telegram's rate limit holds for another {seconds:g} s", seconds)
            case {"result": {"message_id": _} as sent}:
                payloads.drop_content(sent)
        return response


class Api(telegram.Bot):
    """The library's client, with the calls that several modules share.

    The methods added here make one attempt and raise a BotError. Call inherited ones in `as_bot_errors`.
    """

    __slots__ = ("_transport",)

    def __init__(self, config: TelegramConfig) -> None:
        transport = Transport(config)
        super().__init__(
            f"{config.bot_id}:hidden", base_url=lambda _: "", request=transport, get_updates_request=transport
        )
        self._transport = transport

    @property
    def server_date(self) -> str | None:
        return self._transport.server_date

    async def send(self, chat: Chat, content: Json, about: Message | None) -> Message:
        """Send rendered content, as a reply to `about` if that is in the same chat."""
        with as_bot_errors(chat.id):
            arguments = {"chat_id": int(chat.id), **content, **placement(chat, about)}
            return payloads.sent_message(await self.do_api_request(_SEND, arguments))

    async def edit(self, message: Message, content: Json) -> None:
        """Replace a message's text and buttons with rendered content."""
        with as_bot_errors(message.chat):
            await self.do_api_request(
                _EDIT, {"chat_id": int(message.chat), "message_id": int(message.id), **content}
            )

    async def poll(self, offset: int | None, wait_s: int, grace_s: float = GRACE_S) -> list[telegram.Update]:
        """Confirm the updates before `offset`, and wait for later ones. They are returned in order."""
        arguments = {"offset": offset, "timeout": wait_s, "allowed_updates": UPDATE_TYPES}
        with as_bot_errors():
            batch = await self.do_api_request(_POLL, arguments, read_timeout=wait_s + grace_s)
            return sorted(map(payloads.update, batch), key=lambda update: update.update_id)

    async def check_webhook(self, own_url: str | None) -> telegram.WebhookInfo:
        """Return the state of the webhook. Raises ForeignWebhook if one is set, and is not `own_url`."""
        with as_bot_errors():
            info = await self.get_webhook_info()
        if info.url not in ("", own_url):
            raise ForeignWebhook(info.url)
        return info

    async def fetch_username(self) -> str:
        """Ask Telegram for the bot's username, which also checks the token."""
        with as_bot_errors():
            return (await self.get_me()).username or ""

    async def name_of(self, user: int) -> str | None:
        """Return a user's name, if Telegram gives it in time. It knows only those whom the bot has met."""
        try:
            with as_bot_errors(user):
                return (await self.get_chat(user, read_timeout=_MEMBERSHIP_TIMEOUT_S)).full_name
        except BotError:
            return None

    async def member(self, chat: int, user: int) -> telegram.ChatMember | None:
        """Return what Telegram says, in time, about a user's place in a chat. It owes that only to admins."""
        try:
            with as_bot_errors(chat):
                return await self.get_chat_member(chat, user, read_timeout=_MEMBERSHIP_TIMEOUT_S)
        except BotError:
            return None

    async def is_member(self, chat: int, user: int) -> bool:
        """Whether Telegram says, in time, that the user is in the chat."""
        if (member := await self.member(chat, user)) is None:
            log.warning("Telegram did not say who is in telegram:%s; is the bot an admin there?", chat)
            return False
        if isinstance(member, telegram.ChatMemberRestricted):
            return member.is_member
        return member.status not in (member.LEFT, member.BANNED)

    async def aclose(self) -> None:
        """Close the HTTP session."""
        await self._transport.shutdown()


def placement(chat: Chat, about: Message | None) -> Json:
    """The arguments that put a message in the chat's topic, as a reply to `about` if that is in the chat."""
    place: Json = {"message_thread_id": int(chat.thread)} if chat.thread else {}
    if about and about.chat == chat.id:
        place["reply_parameters"] = {"message_id": int(about.id), "allow_sending_without_reply": True}
    return place


def _body(request: RequestData) -> aiohttp.Payload | aiohttp.FormData:
    if not request.contains_files:
        return aiohttp.BytesPayload(to_json(request.parameters), content_type="application/json")
    form = aiohttp.FormData(request.json_parameters, quote_fields=False)
    for field, (filename, content, media_type) in request.multipart_data.items():
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        form.add_field(field, stream, filename=filename, content_type=media_type)
    return form
