"""Interactive cards, which have real buttons and can be edited. They all use one template.

DingTalk knows a card by two ids. A reply quotes its `carrierId`, which is kept as `Message.id`. Taps and
edits use the `outTrackId` that its sender chose, which is kept as `Message.thread`: DingTalk has no threads.
"""

import asyncio
import json
import secrets
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from yourcall.bot import Gone, Message
from yourcall.bots.dingtalk.api import Api, Json
from yourcall.bots.dingtalk.config import GROUP
from yourcall.bots.dingtalk.errors import Refused, error_for
from yourcall.bots.dingtalk.render import Content
from yourcall.card import Control, Tone
from yourcall.util.tasks import KeyedLocks
from yourcall.util.text import one_line

_SEND = "card/instances/createAndDeliver"
_COLORS = {Tone.PLAIN: "gray", Tone.PRIMARY: "blue", Tone.DANGER: "red"}
_HALF_ROW_BYTES = 15  # a label that fits half of a phone's width: 15 letters, or 5 Chinese characters


@dataclass(frozen=True, slots=True)
class TrackId:
    """A card's `outTrackId`. It names the chat, which a tap does not reliably do."""

    chat: str
    is_note: bool = False
    unique: str = field(default_factory=lambda: secrets.token_hex(5))

    def pack(self) -> str:
        """Return the id as DingTalk is given it."""
        chat = urlsafe_b64encode(self.chat.encode()).decode().rstrip("=")
        return f"{'n' if self.is_note else 'c'}_{self.unique}_{chat}"

    @classmethod
    def unpack(cls, text: str) -> Self:
        """Read what `pack` wrote. Raises ValueError for the id of another program's card."""
        kind, unique, chat = text.split("_", 2)
        track = cls(urlsafe_b64decode(f"{chat}==").decode(), kind == "n", unique)
        if track.pack() != text:
            raise ValueError("not a yourcall card")
        return track


class Press(NamedTuple):
    """A tap on a card. Only `data` comes from the person's device, and the rest from DingTalk."""

    track: TrackId
    user: str
    corp: str
    data: str

    @classmethod
    def read(cls, callback: Json) -> Self | None:
        """Return the tap in a card's callback, or None if it is not of a button that this bot made."""
        try:
            data = json.loads(callback["content"])["cardPrivateData"]["params"]["button"]
            track = TrackId.unpack(callback["outTrackId"])
        except (KeyError, TypeError, ValueError):
            return None
        return cls(track, callback.get("userId") or "", callback.get("corpId") or "", str(data))


class InteractiveCards:
    """Sends and edits the cards of one app."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._locks = KeyedLocks()

    def lock(self, track_id: str) -> asyncio.Lock:
        """Return the lock to hold until a tap is acknowledged. DingTalk forbids an edit before then."""
        return self._locks.of(track_id)

    async def send(self, chat: str, content: Content, *, is_note: bool = False) -> Message:
        """Send a card to a person or a group. `is_note` says that it is not an ask's own card."""
        track, position = TrackId(chat, is_note), time.time()
        body = self._instance(track, content) | self._delivery(chat, content.title)
        sent = await self._api.call("POST", _SEND, body)
        # A card that reached nobody is still an HTTP 200.
        delivery, *_ = sent.get("result", {}).get("deliverResults") or [{}]
        if not delivery.get("success"):
            code = one_line(f"notDelivered {delivery.get('errorMsg') or ''}", 200)
            raise error_for(400, code, "", self._api.config.throttle_seconds, _SEND)
        return Message(chat, delivery.get("carrierId") or track.pack(), track.pack(), position)

    async def edit(self, track_id: str, content: Content) -> None:
        """Make a card show this content."""
        async with self.lock(track_id):
            pass  # it is not held during the call, which would keep the next tap waiting
        options = {"updateCardDataByKey": True}
        body = {"outTrackId": track_id, "cardData": card_data(content), "cardUpdateOptions": options}
        try:
            await self._api.call("PUT", "card/instances", body)
        except Refused as error:
            if "cardNotExist" in error.code:
                raise Gone(error.problem) from None
            raise

    async def check_template(self) -> None:
        """Create a card and send it to nobody. Raises a BotError if the app cannot use the template."""
        body = self._instance(TrackId("nobody"), Content("yourcall", "yourcall"))
        await self._api.call("POST", "card/instances", body)

    def _instance(self, track: TrackId, content: Content) -> Json:
        return {
            "cardTemplateId": self._api.config.card_template_id,
            "outTrackId": track.pack(),
            "cardData": card_data(content),
            "callbackType": "STREAM",
            "userIdType": 1,
        }

    def _delivery(self, chat: str, title: str) -> Json:
        # A forwarded copy would put the buttons before people who are not in the chat.
        space = {"supportForward": False, "lastMessageI18n": {"ZH_CN": title, "EN_US": title}}
        robot = {"robotCode": self._api.config.robot}
        if chat.startswith(GROUP):
            return {
                "openSpaceId": f"dtv1.card//IM_GROUP.{chat.removeprefix(GROUP)}",
                "imGroupOpenSpaceModel": space,
                "imGroupOpenDeliverModel": robot,
            }
        return {
            "openSpaceId": f"dtv1.card//IM_ROBOT.{chat}",
            "imRobotOpenSpaceModel": space,
            "imRobotOpenDeliverModel": {"spaceType": "IM_ROBOT", **robot},
        }


def card_data(content: Content) -> Json:
    """Return the values of the template's variables. DingTalk takes only strings."""
    rows = [{"buttons": list(map(_button, row))} for group in content.controls for row in _rows(group)]
    packed = json.dumps(rows, ensure_ascii=False, separators=(",", ":"))
    return {"cardParamMap": {"text": content.text, "rows": packed}}


def _rows(controls: Sequence[Control]) -> Iterator[Sequence[Control]]:
    """Put two buttons in a row where both labels are short, since a row does not wrap."""
    rest = list(controls)
    while rest:
        count = 2 if all(len(control.caption.encode()) <= _HALF_ROW_BYTES for control in rest[:2]) else 1
        yield rest[:count]
        del rest[:count]


def _button(control: Control) -> Json:
    request = {"actionId": "tap", "params": {"button": control.button.pack()}}
    event = {"type": "sendCardRequest", "params": request}
    return {"text": control.caption, "color": _COLORS[control.tone], "status": "normal", "event": event}
