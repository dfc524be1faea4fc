"""The HTTP endpoint that Telegram posts updates to."""

import hmac
from typing import TYPE_CHECKING

from aiohttp import web
from pydantic import SecretStr

from yourcall.bots.telegram.config import WEBHOOK_PATH
from yourcall.errors import Unavailable

if TYPE_CHECKING:
    from yourcall.bots.telegram.bot import TelegramBot


def route(bot: "TelegramBot", secret: SecretStr) -> web.RouteDef:
    async def receive(request: web.Request) -> web.Response:
        given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not (given.isascii() and hmac.compare_digest(given, secret.get_secret_value())):
            return web.Response(status=401, text="X-Telegram-Bot-Api-Secret-Token is missing or wrong")
        try:
            update = await request.json()
        except (ValueError, LookupError, RecursionError):
            update = None
        if not isinstance(update, dict) or not isinstance(update.get("update_id"), int):
            return web.Response(status=400, text="the body is not a Telegram update in JSON")
        try:
            await bot.inbound.take(update)
        except Unavailable:
            return web.Response(status=503, text="the update was not stored; send it again")
        return web.Response()

    return web.post(WEBHOOK_PATH, receive)
