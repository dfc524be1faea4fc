"""The same HTTP exchanges with Slack on bare aiohttp and uvloop: no SDK, no storage and no checks."""

import asyncio
import itertools
import json
import os

from aiohttp import ClientSession, web


def buttons(ask_id, question):
    def plain(text):
        return {"type": "plain_text", "text": text}

    labels = (option["label"] for option in question["options"])
    row = [{"type": "button", "text": plain(it), "action_id": it, "value": f"{ask_id}:{it}"} for it in labels]
    return [{"type": "section", "text": plain(question["question"])}, {"type": "actions", "elements": row}]


async def ready(request):
    return web.Response()


async def build():
    token = os.environ["YOURCALL_SLACK_BOT_TOKEN"]
    session = ClientSession(
        os.environ["YOURCALL_SLACK_API_URL"], headers={"Authorization": f"Bearer {token}"}
    )
    ids, waiting, closing = itertools.count(), {}, set()

    async def call(method, **arguments):
        async with session.post(method, json={"channel": os.environ["CHAT"], **arguments}) as response:
            await response.read()

    async def ask(request):
        question = (await request.json())["questions"][0]
        answer = waiting[ask_id := str(next(ids))] = asyncio.get_running_loop().create_future()
        await call("chat.postMessage", text=question["question"], blocks=buttons(ask_id, question))
        return web.json_response({"id": ask_id, "status": "answered", "answers": {"q1": [await answer]}})

    async def tapped(request):
        payload = json.loads((await request.post())["payload"])
        ask_id, _, label = payload["actions"][0]["value"].partition(":")
        waiting.pop(ask_id).set_result(label)
        edit = asyncio.create_task(call("chat.update", ts=payload["message"]["ts"], text=label, blocks=[]))
        closing.add(edit)
        edit.add_done_callback(closing.discard)
        return web.Response()

    app = web.Application()
    app.add_routes([web.post("/v1/asks", ask), web.post("/slack/events", tapped), web.get("/readyz", ready)])
    return app


if __name__ == "__main__":
    import uvloop

    address = {"host": "127.0.0.1", "port": int(os.environ["PORT"])}
    web.run_app(build(), **address, access_log=None, backlog=1024, loop=uvloop.new_event_loop())
