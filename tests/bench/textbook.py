"""The obvious build: each SDK on its defaults, futures in a dict, one job an ask. It stores nothing."""

import asyncio
import os
import uuid
from datetime import UTC, datetime, timedelta

from aiohttp import web
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from tests.bench.floor import buttons, ready

scheduler = AsyncIOScheduler(timezone=UTC)
waiting = {}


def settle(data):
    ask_id, _, label = data.partition(":")
    scheduler.remove_job(ask_id)
    waiting.pop(ask_id).set_result(label)
    return f"Answered: {label}"


async def expire(ask_id):
    waiting.pop(ask_id).set_result(None)


async def slack(app):
    from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
    from slack_bolt.async_app import AsyncApp
    from slack_sdk.web.async_client import AsyncWebClient

    client = AsyncWebClient(os.environ["YOURCALL_SLACK_BOT_TOKEN"], os.environ["YOURCALL_SLACK_API_URL"])
    bolt = AsyncApp(client=client, signing_secret=os.environ["YOURCALL_SLACK_SIGNING_SECRET"])

    async def tapped(ack, body, action):
        await ack()
        text = settle(action["value"])
        await client.chat_update(
            channel=body["channel"]["id"], ts=body["message"]["ts"], text=text, blocks=[]
        )

    async def events(request):
        return await to_aiohttp_response(await bolt.async_dispatch(await to_bolt_request(request)))

    async def post(ask_id, question):
        blocks = buttons(ask_id, question)
        await client.chat_postMessage(channel=os.environ["CHAT"], text=question["question"], blocks=blocks)

    for label in ("EU", "US"):
        bolt.action(label)(tapped)
    app.router.add_post("/slack/events", events)
    return post


async def telegram(app):
    from telegram import InlineKeyboardButton, InlineKeyboardMarkup
    from telegram.ext import Application, CallbackQueryHandler

    builder = Application.builder().token(os.environ["YOURCALL_TELEGRAM_BOT_TOKEN"])
    application = builder.base_url(os.environ["YOURCALL_TELEGRAM_API_URL"] + "/bot").build()

    async def tapped(update, context):
        text = settle(update.callback_query.data)
        await update.callback_query.answer()
        await update.callback_query.edit_message_text(text)

    async def post(ask_id, question):
        labels = (option["label"] for option in question["options"])
        row = [InlineKeyboardButton(label, callback_data=f"{ask_id}:{label}") for label in labels]
        keyboard = InlineKeyboardMarkup([row])
        await application.bot.send_message(os.environ["CHAT"], question["question"], reply_markup=keyboard)

    application.add_handler(CallbackQueryHandler(tapped))
    await application.initialize()
    await application.updater.start_polling()
    await application.start()
    return post


async def build():
    app = web.Application()
    post = await (slack if "YOURCALL_SLACK_BOT_TOKEN" in os.environ else telegram)(app)

    async def ask(request):
        ask_id = uuid.uuid4().hex
        answer = waiting[ask_id] = asyncio.get_running_loop().create_future()
        deadline = datetime.now(UTC) + timedelta(minutes=10)
        scheduler.add_job(expire, "date", [ask_id], id=ask_id, run_date=deadline)
        await post(ask_id, (await request.json())["questions"][0])
        return web.json_response({"id": ask_id, "status": "answered", "answers": {"q1": [await answer]}})

    scheduler.start()
    app.add_routes([web.post("/v1/asks", ask), web.get("/readyz", ready)])
    return app


if __name__ == "__main__":
    web.run_app(build(), host="127.0.0.1", port=int(os.environ["PORT"]), access_log=None, backlog=1024)
