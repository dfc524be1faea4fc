"""Telegram's part in `yourcall setup` and `yourcall doctor`."""

import asyncio
import secrets
from collections.abc import AsyncIterator

from yourcall.bot import BotError, Chat, Moved, Permanent, Transient
from yourcall.bots.telegram import payloads
from yourcall.bots.telegram.api import Api
from yourcall.bots.telegram.bot import TelegramBot
from yourcall.bots.telegram.config import SCHEME, destination_of, read_person
from yourcall.bots.telegram.connection import BATCH, GRACE_SECONDS, POLL_SECONDS, UPDATES
from yourcall.bots.telegram.errors import Contested, Hooked
from yourcall.bots.telegram.payloads import Json
from yourcall.errors import BadInput
from yourcall.onboarding import Dialogue, Finding, Guide, check_clock, choose_who_may_answer, trying
from yourcall.settings import Settings
from yourcall.text import fold, harmless
from yourcall.words import say

PAIRING_SECONDS = 600
PEEK_SECONDS = 1.0

_TRIES = 3


class TelegramGuide(Guide):
    title = "Telegram"

    async def set_up(self, settings: Settings, dialogue: Dialogue) -> dict[str, str | None]:
        bot, username = await _sign_in(settings, dialogue)
        try:
            destination, me = await _pair(bot, username, dialogue)
            # A bot that has a menu already may be serving another program too.
            if not await bot.api.call("getMyCommands"):
                menu = [{"command": "pending", "description": say("telegram.menu", settings.locale)}]
                await bot.api.call("setMyCommands", commands=menu)
        except BotError as error:
            raise BadInput(str(error)) from None
        finally:
            await bot.stop()
        allow = ",".join(settings.allow or ()) or None
        if me:
            shared = not bot.chat(destination.partition(":")[2]).direct
            allow = await choose_who_may_answer(settings, dialogue, me, shared=shared)
        else:
            dialogue.say("Approvals in a group need YOURCALL_ALLOW, the list of those who may give them.")
        token = bot.config.bot_token.get_secret_value()
        return {"YOURCALL_TELEGRAM_BOT_TOKEN": token, "YOURCALL_TO": destination, "YOURCALL_ALLOW": allow}

    async def examine(self, settings: Settings) -> AsyncIterator[Finding]:
        try:
            bot = TelegramBot.from_settings(settings)
        except BadInput as error:
            yield Finding("Telegram settings", str(error), "correct it, or run `yourcall setup`")
            return
        if not bot:
            return
        try:
            me = await bot.api.call("getMe")
            yield Finding("Telegram token", f"belongs to @{me['username']}")
            if bot.api.server_date:
                yield check_clock(self.title, bot.api.server_date)
            yield _delivery(await bot.api.call("getWebhookInfo"), bot.webhook_url)
            for destination in settings.to or ():
                if destination.startswith(f"{SCHEME}:"):
                    yield await _reach(bot, destination)
            for name in settings.allow or ():
                if name.startswith(f"{SCHEME}:"):
                    yield _allowed(name)
        except BotError as error:
            yield Finding.of("Telegram" if isinstance(error, Transient) else "Telegram token", error)
        finally:
            await bot.stop()


async def _sign_in(settings: Settings, dialogue: Dialogue) -> tuple[TelegramBot, str]:
    """A bot whose token works, and its username."""
    saved = settings.variables.get("telegram_bot_token")
    dialogue.say("Send /newbot to @BotFather in Telegram. It asks for a name, and gives you a token.")
    dialogue.link("https://t.me/BotFather")
    question = "Bot token (Enter keeps the present one)" if saved else "Bot token"
    for attempts_left in reversed(range(_TRIES)):
        token = (await dialogue.ask(question, secret=True)).strip() or saved or ""
        trial = trying(settings, telegram_bot_token=token)
        bot = None
        try:
            bot = TelegramBot.from_settings(trial)
            assert bot
            return bot, (await bot.api.call("getMe"))["username"]
        except (BadInput, BotError) as error:
            if bot:
                await bot.stop()
            problem = str(error)
            if attempts_left:
                dialogue.say(problem)
    raise BadInput(problem)


async def _pair(bot: TelegramBot, username: str, dialogue: Dialogue) -> tuple[str, str | None]:
    """The chat from which a code comes that only this terminal has shown, and its sender if known."""
    webhook = (await bot.api.call("getWebhookInfo"))["url"]
    if webhook not in ("", bot.webhook_url):
        raise Hooked(webhook)
    code = secrets.token_urlsafe(16)
    dialogue.say("Open this link, or scan the code with your phone, and press Start.")
    dialogue.link(f"https://t.me/{username}?start={code}", qr=True)
    dialogue.say("To be asked in a group instead, open this one.")
    dialogue.link(f"https://t.me/{username}?startgroup={code}")
    try:
        async with asyncio.timeout(PAIRING_SECONDS):
            start = await _await_start(bot.api, code)
    except TimeoutError:
        raise BadInput("nobody pressed Start in ten minutes; run `yourcall setup` for a new link") from None
    except (Contested, Hooked):
        dialogue.say("A running yourcall gets this bot's messages. It answers Start with the chat's id.")
        return await _paste(bot, dialogue)
    chat = start["chat"]
    dialogue.say(f"Paired with {harmless(chat.get('title') or chat['first_name'])}.")
    me = None if "sender_chat" in start else f"{SCHEME}:{start['from']['id']}"
    return destination_of(payloads.message(start)), me


async def _await_start(api: Api, code: str) -> Json:
    """Passes no offset, so that whatever else is waiting stays there for the asks that it answers."""
    while True:
        try:
            waiting = await api.call(
                "getUpdates",
                timeout=POLL_SECONDS,
                allowed_updates=UPDATES,
                within=POLL_SECONDS + GRACE_SECONDS,
            )
        except Contested:
            raise
        except Transient as error:
            await asyncio.sleep(error.retry_after or PEEK_SECONDS)
            continue
        for update in waiting:
            message: Json = update.get("message", {})
            command, _, given = payloads.command(message.get("text", ""))
            if (command, given) == ("/start", code):
                return message
        if len(waiting) == BATCH:
            raise Permanent(
                f"{BATCH} unread updates hide any newer ones: let `yourcall serve` read them, then try again"
            )
        if waiting:
            await asyncio.sleep(PEEK_SECONDS)


async def _paste(bot: TelegramBot, dialogue: Dialogue) -> tuple[str, str | None]:
    address = fold(await dialogue.ask("The id that the bot gave you")).removeprefix(f"{SCHEME}:")
    chat = bot.chat(address)
    await bot.api.call("getChat", chat_id=int(chat.id))
    return f"{SCHEME}:{chat.id}" + (f"/{chat.thread}" if chat.thread else ""), chat.owner


def _delivery(info: Json, ours: str | None) -> Finding:
    subject = "Telegram updates"
    if info["url"] not in ("", ours):
        return Finding.of(subject, Hooked(info["url"]))
    if not ours:
        return Finding(subject, "long polling, with no webhook in the way")
    if not info["url"]:
        return Finding(subject, "the webhook is not registered yet", "start `yourcall serve`")
    if info["pending_update_count"] and "last_error_message" in info:
        detail = f"{info['pending_update_count']} cannot be delivered ({info['last_error_message']})"
        return Finding(subject, detail, f"make sure that `yourcall serve` runs, and is reached at {ours}")
    return Finding(subject, f"webhook at {ours}")


def _allowed(name: str) -> Finding:
    try:
        read_person(name.partition(":")[2])
    except BadInput as error:
        return Finding(name, str(error), "correct YOURCALL_ALLOW")
    return Finding(name, "may answer")


async def _reach(bot: TelegramBot, destination: str) -> Finding:
    try:
        chat = bot.chat(destination.partition(":")[2])
        return await _examine_chat(bot, destination, chat)
    except BadInput as error:
        return Finding(destination, str(error), "correct YOURCALL_TO")
    except Moved as moved:
        return Finding(destination, "has become a supergroup", f"use {SCHEME}:{moved.chat} in YOURCALL_TO")
    except Permanent as error:
        return Finding.of(destination, error)


async def _examine_chat(bot: TelegramBot, destination: str, chat: Chat) -> Finding:
    found = await bot.api.call("getChat", chat_id=int(chat.id))
    name = harmless(found.get("title") or found.get("first_name", ""))
    if chat.direct:
        # getChat succeeds for somebody who has blocked the bot; "typing…" does not, and leaves no trace.
        await bot.api.call("sendChatAction", chat_id=int(chat.id), action="typing")
        return Finding(destination, f"the private chat with {name}")
    if found["type"] == "channel":
        return Finding(destination, f"{name} is a channel, where nobody can type an answer", "use a group")
    if chat.thread and not found.get("is_forum"):
        return Finding(destination, f"{name} has no topics", f"use {SCHEME}:{chat.id} in YOURCALL_TO")
    member = await bot.api.call("getChatMember", chat_id=int(chat.id), user_id=bot.config.bot_id)
    if member["status"] in ("left", "kicked"):
        return Finding(destination, f"the bot is not in {name}", "add the bot to that group")
    rights = found.get("permissions", {}) if member["status"] == "member" else member
    if rights.get("can_send_messages") is False:
        return Finding(destination, f"the bot may not write in {name}", "allow it to send messages")
    return Finding(destination, f"the bot is a member of {name}")
