"""Looks up the open asks that one person may answer."""

from dataclasses import replace

from yourcall.bot import Bot, Person
from yourcall.bots.dingtalk.codes import short_code
from yourcall.desk import InboxItem, IsMember
from yourcall.util.text import shorten
from yourcall.util.translations import translate

_MAX_LISTED = 20
_MAX_SEARCHED = 2000


async def listing(bot: Bot, person: Person, chat: str) -> str:
    """Return the reply to /pending: a short code and a summary for each ask."""
    locale = bot.desk.settings.locale
    waiting = await bot.desk.inbox.waiting_for(bot, person, _member_of(chat), _MAX_LISTED)
    if not waiting.asks:
        return translate("dingtalk.nothing_pending", locale)
    rows = [f"{short_code(found.id)} {shorten(found.summary, 80)}" for found in waiting.asks]
    if more := waiting.total - len(rows):
        rows.append(translate("inbox.more", locale, count=more))
    return "\n".join([translate("inbox.waiting", locale, count=waiting.total), *rows])


async def find(bot: Bot, person: Person, chat: str, code: str) -> InboxItem | None:
    """Return the ask with its card in this chat, if the short code belongs to exactly one open ask."""
    inbox, is_member = bot.desk.inbox, _member_of(chat)
    waiting = await inbox.waiting_for(bot, person, is_member, _MAX_SEARCHED)
    named = [row.id for row in waiting.asks if short_code(row.id) == code]
    if len(named) != 1 or not (found := await inbox.find(bot, person, named[0], is_member)):
        return None
    return replace(found, message=await bot.desk.card_in(bot, chat, found.ask.id))


def _member_of(chat: str) -> IsMember:
    # A robot cannot list a group's members, but whoever writes in one is one of them.
    async def is_member(group: str) -> bool:
        return group == chat

    return is_member
