"""Matches a tap or a typed message to its ask. It never guesses from the age or order of asks."""

from dataclasses import replace
from enum import Enum
from typing import NamedTuple

from yourcall.bot import Bot, Reply, Tap
from yourcall.delivery.bot_runner import BotRunners
from yourcall.errors import NotFound
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.chat import Message, Person, address_of
from yourcall.store.deliveries import Delivery
from yourcall.store.messages import MessageKind, MessageRecord
from yourcall.store.store import Store
from yourcall.util.text import one_line, well_formed

# A quick reply can arrive before the platform has confirmed the post of the card that it answers.
_POST_WAIT_S = 1.0


class Match(NamedTuple):
    """The message that a reply answers. `loose` means that the reply did not point at it."""

    record: MessageRecord
    prompt: Button | None = None
    loose: bool = False


class NoMatch(Enum):
    """Why a reply belongs to no ask. Each value names the notice that its writer gets."""

    NOTHING_OPEN = "nothing_open"
    UNKNOWN = "unknown_message"
    UNCLEAR = "which_one"
    REPLACED = "stale"


class AskMatcher:
    """Looks up taps and replies among the messages that were posted for each ask."""

    def __init__(self, store: Store, runners: BotRunners) -> None:
        self._messages = store.messages
        self._deliveries = store.deliveries
        self._runners = runners

    async def match_button(self, bot: Bot, act: Tap | Reply, button: Button) -> tuple[MessageRecord, bool]:
        """Return the record of a tapped button's message, and whether it is new to the store.

        A new one is a card whose post was not confirmed. Raises NotFound if the ask was not sent there.
        """
        found = await self._find_record(bot, act, button)
        # Approve all needs the records of the whole stack, which are stored once its post is confirmed.
        if found is None or (found[1] and button.verb is ButtonAction.APPROVE_ALL):
            await self._runners.of(bot).sender.calls.wait(_POST_WAIT_S)
            found = await self._find_record(bot, act, button)
        if found is None or found[0].ask_id != button.ask_id or found[0].kind is MessageKind.REPLY:
            raise NotFound.of(button.ask_id)
        return found

    async def _find_record(
        self, bot: Bot, act: Tap | Reply, button: Button
    ) -> tuple[MessageRecord, bool] | None:
        message, ask_id = act.message, button.ask_id
        records = await self._messages.all(bot.identity, message.chat, message.id)
        if record := next((record for record in records if record.ask_id == ask_id), None):
            return record, False
        if any(not record.place or not button.place for record in records):
            return records[0], False
        kind = MessageKind.STACKED if button.place else MessageKind.CARD
        for delivery in await self._deliveries.of(ask_id):
            if delivery.bot == bot.identity and _happened_in(delivery, bot, act):
                return MessageRecord(
                    bot.identity, message, ask_id, delivery.destination, kind, "", button.place
                ), True
        return None

    async def card_in(self, bot: Bot, chat: str, ask_id: str) -> Message | None:
        """The ask's present card in a chat, for platforms whose taps do not say which message bore them."""
        if card := await self._card_in(bot, chat, ask_id):
            return card
        await self._runners.of(bot).sender.calls.wait(_POST_WAIT_S)
        return await self._card_in(bot, chat, ask_id)

    async def _card_in(self, bot: Bot, chat: str, ask_id: str) -> Message | None:
        cards = (record for record in await self._messages.of(ask_id) if record.kind is MessageKind.CARD)
        here = (card.message for card in cards if (card.bot, card.message.chat) == (bot.identity, chat))
        return next(here, None)

    async def match_reply(self, bot: Bot, reply: Reply) -> Match | NoMatch:
        """Find the card or prompt that a typed message answers, or the reason why there is none."""
        chat = reply.message.chat
        if reply.to is None and not reply.direct:
            return NoMatch.UNKNOWN
        target = await self._messages.get(bot.identity, chat, reply.to) if reply.to else None
        if target is None:
            await self._runners.of(bot).sender.calls.wait(_POST_WAIT_S)
            if reply.to is None:
                return await self._match_only_open_ask(bot, reply)
            target = await self._messages.get(bot.identity, chat, reply.to)
        if target is None or target.kind is MessageKind.REPLY:
            return NoMatch.UNKNOWN
        if target.place:
            return NoMatch.UNCLEAR
        if bot.threaded:
            return await self._match_in_thread(bot, reply, target)
        if target.kind is MessageKind.RETIRED:
            return NoMatch.REPLACED
        return Match(
            target, Button.unpack(target.shows) if target.kind is MessageKind.NOTE and target.shows else None
        )

    async def _match_only_open_ask(self, bot: Bot, reply: Reply) -> Match | NoMatch:
        cards = await self._messages.open_cards(bot.identity, reply.message.chat)
        if not cards:
            return NoMatch.NOTHING_OPEN
        card = _only_ask(cards, reply)
        return Match(card, loose=True) if card else NoMatch.UNCLEAR

    async def _match_in_thread(self, bot: Bot, reply: Reply, root: MessageRecord) -> Match | NoMatch:
        """A card's thread is its own until follow-up cards join it."""
        cards = await self._messages.open_cards_in_thread(bot.identity, root.message.chat, root.message.id)
        if not cards:
            return Match(root)
        delivery = await self._deliveries.get(root.ask_id, root.destination, root.bot)
        card = _only_ask([root, *cards] if delivery and delivery.is_open else cards, reply)
        return Match(card) if card else NoMatch.UNCLEAR


def person_in_chat(bot: Bot, record: MessageRecord, person: Person) -> Person:
    """Return the person with a printable name, and marked if they are an outsider to the chat.

    In a direct chat, everybody but its owner is an outsider, whatever their organisation.
    """
    chat = bot.chat(address_of(record.destination))
    outsider = person.id != chat.owner if chat.owner else person.outsider and not chat.direct
    return replace(person, name=one_line(well_formed(person.name), 80) or person.id, outsider=outsider)


def _happened_in(delivery: Delivery, bot: Bot, act: Tap | Reply) -> bool:
    """A direct chat may be addressed by its owner, and have an id that only a confirmed post reveals."""
    chat = act.message.chat
    return delivery.chat == chat or (
        bot.chat(delivery.address).owner == act.person.id and bot.chat(chat).direct
    )


def _only_ask(cards: list[MessageRecord], reply: Reply) -> MessageRecord | None:
    """The card, if these are all of one ask and it was there before the reply."""
    if len({card.ask_id for card in cards}) != 1:
        return None
    return next((card for card in cards if card.message.position <= reply.message.position), None)
