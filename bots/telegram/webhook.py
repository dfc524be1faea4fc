"""The HTTP endpoint that Telegram posts updates to."""

import hmac

from aiohttp import web
from pydantic import SecretStr

from yourcall.bots.telegram.inbound import Inbound
from yourcall.errors import Unavailable


async def receive(request: web.Request, secret: SecretStr, inbound: Inbound) -> web.Response:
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
        answer = await inbound.take(update)
    except Unavailable:
        return web.Response(status=503, text="the update was not stored; send it again")
    # Telegram carries out a method named in the response, which saves a call.
    return web.json_response({"method": "answerCallbackQuery", **answer}) if answer else web.Response()
