"""The app's Home tab, which lists the open asks that one person may answer."""

import logging

from yourcall.bot import Bot, BotError, Message, Permanent, Person, retrying
from yourcall.bots.slack import render
from yourcall.bots.slack.api import Api
from yourcall.bots.slack.payloads import Json
from yourcall.card import Style
from yourcall.desk import Waiting
from yourcall.errors import Unavailable
from yourcall.model.chat import address_of
from yourcall.util.translations import Locale, translate

log = logging.getLogger(__name__)


async def show(bot: Bot, api: Api, person: Person) -> None:
    """Publish a person's App Home."""
    try:
        await retrying(lambda: _publish(bot, api, person))
    except (BotError, Unavailable) as error:
        log.warning("The App Home was not refreshed: %s", error)


async def _publish(bot: Bot, api: Api, person: Person) -> None:
    user = address_of(person.id)
    joined: set[str] | None = None

    async def is_member(chat: str) -> bool:
        nonlocal joined
        if joined is None:
            joined = await _channels_of(api, user)
        return chat in joined

    waiting = await bot.desk.inbox.waiting_for(bot, person, is_member)
    workspace = (await api.look_up("auth.test"))["url"] if waiting.asks else ""
    view = _listing(waiting, workspace, bot.desk.settings.locale_for(person.locale))
    await api.send("views.publish", user_id=user, view=view)


async def _channels_of(api: Api, user: str) -> set[str]:
    try:
        return {channel["id"] async for channel in api.channels(user)}
    except Permanent as error:
        log.warning("The App Home lists only direct messages: %s", error)
        return set()


def _listing(waiting: Waiting, workspace: str, locale: Locale) -> Json:
    title = translate(
        "slack.waiting" if waiting.asks else "slack.nothing_waiting", locale, count=waiting.total
    )
    blocks = [{"type": "header", "text": render.plain(title)}]
    for entry in waiting.asks:
        spans = [render.span(entry.summary, Style.BOLD)]
        if entry.deadline:
            spans += [render.span("\n"), *render.deadline(entry.deadline)]
        if entry.message:
            url, text = _link(workspace, entry.message), translate("slack.open", locale)
            spans += [render.span("\n"), {"type": "link", "url": url, "text": text}]
        blocks += [{"type": "divider"}, render.paragraph(*spans)]
    if more := waiting.total - len(waiting.asks):
        blocks += [
            {"type": "divider"},
            render.paragraph(render.span(translate("inbox.more", locale, count=more))),
        ]
    return {"type": "home", "blocks": blocks}


def _link(workspace: str, message: Message) -> str:
    link = f"{workspace}archives/{message.chat}/p{message.id.replace('.', '')}"
    return f"{link}?thread_ts={message.thread}&cid={message.chat}" if message.thread else link
