"""Reads what Telegram sends: who acted, and on which message. Pure."""

from typing import TYPE_CHECKING, Any

from yourcall.bot import Message, Person
from yourcall.bots.telegram.config import SCHEME

if TYPE_CHECKING:
    import telegram

Json = dict[str, Any]


def message(fields: Json) -> Message:
    """Straight from JSON: a tap brings its whole card back, which takes longer to parse than to answer."""
    # Outside forums a thread id marks a chain of replies, which cannot be sent to.
    topic = str(fields["message_thread_id"]) if fields.get("is_topic_message") else None
    return Message(str(fields["chat"]["id"]), str(fields["message_id"]), topic, fields["message_id"])


def actor(user: "telegram.User") -> Person:
    return Person(f"{SCHEME}:{user.id}", user.full_name)


def sender(update: Json) -> object:
    body = update.get("callback_query") or update.get("message") or {}
    return body.get("from", {}).get("id")


def is_public(chat: Json) -> bool:
    """Whether people can read it, and tap its buttons, without joining."""
    return chat["type"] != "private" and "username" in chat


def is_anonymous(written: "telegram.Message") -> bool:
    """Anonymous admins, and people who post as a channel, all share one stand-in sender."""
    return written.sender_chat is not None


def replied_to(written: "telegram.Message") -> "telegram.Message | None":
    # Every message in a topic is a "reply" to the one that opened the topic.
    target = written.reply_to_message
    return None if target and target.forum_topic_created else target


def command(text: str) -> tuple[str, str, str]:
    """The parts of `/command@addressee argument`."""
    word, _, argument = text.partition(" ")
    name, _, addressee = word.lower().partition("@")
    return name, addressee, argument
