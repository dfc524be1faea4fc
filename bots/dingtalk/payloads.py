"""Reads what DingTalk sends: who wrote what, where, and in reply to which message. Pure."""

from dingtalk_stream import ChatbotMessage

from yourcall.bots.dingtalk.config import GROUP

UNSAID = "?"
"""What `quoted` gives for a reply that does not say to what. It must not pass for loose text."""


def user(written: ChatbotMessage) -> str | None:
    """None for somebody from another organisation, whose user id may well be one of ours too."""
    ours = written.sender_corp_id in (None, written.chatbot_corp_id)
    return str(written.sender_staff_id) if ours and written.sender_staff_id else None


def chat(written: ChatbotMessage) -> str | None:
    return f"{GROUP}{written.conversation_id}" if written.conversation_type == "2" else user(written)


def text(written: ChatbotMessage) -> str:
    """Empty for a picture, a voice message or a file."""
    return "".join(filter(None, written.get_text_list() or ())).strip()


def quoted(written: ChatbotMessage) -> str | None:
    fields = written.extensions
    is_reply = fields.get("originalMsgId") or (written.text and written.text.extensions.get("isReplyMsg"))
    return fields.get("originalProcessQueryKey") or (UNSAID if is_reply else None)
