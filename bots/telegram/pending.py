"""/pending: what waits for one person. The list goes to them alone, wherever they asked for it."""

from collections.abc import Iterator

from yourcall.bot import Bot, Message, Permanent, Person
from yourcall.bots.telegram import render
from yourcall.bots.telegram.api import Api
from yourcall.bots.telegram.markup import Span, link
from yourcall.desk import Waiting
from yourcall.model.chat import address_of
from yourcall.util.text import shorten
from yourcall.util.translations import Locale, translate

_SUPERGROUP_ID_BASE = -(10**12)  # their ids count down from here


async def show(api: Api, bot: Bot, person: Person, request: Message | None) -> bool:
    """Send the list, or return False if Telegram refuses. `request` is the command, if it was private."""
    user = address_of(person.id)

    async def is_member(chat: str) -> bool:
        return await api.is_member(int(chat), int(user))

    waiting = await bot.desk.inbox.waiting_for(bot, person, is_member)
    # Nothing can link to a message in a private chat, but tapping a reply's quote jumps to it.
    first_here = next((ask.message for ask in waiting.asks if ask.message and ask.message.chat == user), None)
    payload = render.message(_listing(waiting, user, bot.desk.settings.locale_for(person.locale)))
    try:
        await api.send(bot.chat(user), payload, first_here or request)
    except Permanent:
        return False
    return True


def _listing(waiting: Waiting, user: str, locale: Locale) -> Iterator[Span]:
    if not waiting.asks:
        yield Span(translate("telegram.nothing_pending", locale))
        return
    yield Span(translate("inbox.waiting", locale, count=waiting.total), "b")
    for number, ask in enumerate(waiting.asks, 1):
        yield Span(f"\n{number}. ")
        yield Span(shorten(ask.summary, 150))
        if ask.message and ask.message.chat != user:
            yield Span(" · ")
            yield _link_to(ask.message, locale)
    if more := waiting.total - len(waiting.asks):
        yield Span("\n" + translate("inbox.more", locale, count=more))


def _link_to(card: Message, locale: Locale) -> Span:
    if int(card.chat) > _SUPERGROUP_ID_BASE:  # only a supergroup's messages have addresses
        return Span(translate("telegram.elsewhere", locale), "i")
    path = "/".join(filter(None, (str(_SUPERGROUP_ID_BASE - int(card.chat)), card.thread, card.id)))
    return link(translate("telegram.open", locale), f"https://t.me/c/{path}")
