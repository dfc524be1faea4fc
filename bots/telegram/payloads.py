"""Reads what Telegram sends: who acted, and on which message."""

import logging
import re

import telegram

from yourcall.bot import Message, Person, Reply
from yourcall.bots.telegram.config import SCHEME
from yourcall.bots.telegram.render import Json

log = logging.getLogger(__name__)

_COMMAND = re.compile(r"(/\w+)(?:@(\w+))?(?:\s+|$)")


def drop_content(own_message: Json) -> None:
    """Remove the parts of the bot's own message that are never read, and are slow or may fail to parse."""
    for field in ("entities", "reply_markup", "reply_to_message"):
        own_message.pop(field, None)


def update(source: Json) -> telegram.Update:
    """Parse an update, or keep only its id if the library cannot, so that it holds up no others."""
    try:
        if "message" in (query := source.get("callback_query", {})):
            return telegram.Update(source["update_id"], callback_query=_tap(query))
        return telegram.Update.de_json(source)
    except Exception:
        log.exception("Dropped Telegram update %s", source["update_id"])
        return telegram.Update(source["update_id"])


def _tap(query: Json) -> telegram.CallbackQuery:
    """Parse a tap with no more of its card than where it is. A whole Message is slow to build."""
    card = query["message"]
    where: telegram.MaybeInaccessibleMessage
    if card.get("is_topic_message"):  # only a Message can name a topic
        drop_content(card)
        where = telegram.Message.de_json(card)
    else:
        where = telegram.InaccessibleMessage(telegram.Chat.de_json(card["chat"]), card["message_id"])
    user = telegram.User.de_json(query["from"])
    return telegram.CallbackQuery(query["id"], user, query["chat_instance"], where, query.get("data"))


def sent_message(source: Json) -> Message:
    """Return the core's reference to a message that the bot has sent, without parsing the rest of it."""
    topic = str(source["message_thread_id"]) if source.get("is_topic_message") else None
    return Message(str(source["chat"]["id"]), str(source["message_id"]), topic, source["message_id"])


def message(source: telegram.MaybeInaccessibleMessage) -> Message:
    """Return the core's reference to a Telegram message."""
    topic = None
    # Outside forums a thread id marks a chain of replies, which cannot be sent to.
    if isinstance(source, telegram.Message) and source.is_topic_message:
        topic = str(source.message_thread_id)
    return Message(str(source.chat.id), str(source.message_id), topic, source.message_id)


def person(user: telegram.User) -> Person:
    """Return a Telegram user as the core knows them."""
    return Person(f"{SCHEME}:{user.id}", user.full_name, locale=user.language_code)


def reply(written: telegram.Message, writer: Person, text: str, *, addressed: bool, edited: bool) -> Reply:
    """Return a person's message as the desk takes it."""
    target = replied_to(written)
    return Reply(
        writer,
        message(written),
        text,
        is_direct(written),
        str(target.message_id) if target else None,
        addressed=addressed,
        has_media=has_media(written),
        forwarded=written.forward_origin is not None,
        edited=edited,
        sent_at=written.date.timestamp(),
    )


def is_direct(written: telegram.Message) -> bool:
    """Whether it is in a person's private chat with the bot."""
    return written.chat.type == written.chat.PRIVATE


def is_public(chat: telegram.Chat) -> bool:
    """Whether people can read the chat, and tap its buttons, without joining."""
    return chat.type != chat.PRIVATE and chat.username is not None


def is_anonymous(written: telegram.Message) -> bool:
    """Whether it is from an anonymous admin or a channel, all of which share one stand-in sender."""
    return written.sender_chat is not None


def replied_to(written: telegram.Message) -> telegram.Message | None:
    """Return the message that the person chose to reply to, if any."""
    # Every message in a topic is a "reply" to the one that opened the topic.
    target = written.reply_to_message
    return None if target and target.forum_topic_created else target


def has_media(written: telegram.Message) -> bool:
    """Whether it holds something other than plain text. The library does not know rich messages."""
    return bool(written.effective_attachment or written.checklist or "rich_message" in written.api_kwargs)


def command(text: str) -> tuple[str, str, str]:
    """The parts of `/command@addressee argument`, all empty if the text is no command."""
    found = _COMMAND.match(text)
    return (found[1].lower(), (found[2] or "").lower(), text[found.end() :]) if found else ("", "", "")
