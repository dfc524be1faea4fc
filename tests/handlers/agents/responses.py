"""A scripted model behind the Responses API, on loopback, for the real Codex and OpenCode to talk to."""

import asyncio
import json

from aiohttp import web

from tests.loopback import LoopbackServer
from tests.processes import PATIENCE


class ResponsesModel(LoopbackServer):
    """Waits for the test to give it each step, so that the test decides when the agent moves."""

    max_body_bytes = 2**24

    def __init__(self):
        self._heard = asyncio.Queue()
        self._steps = asyncio.Queue()
        self._count = 0

    def routes(self):
        return [web.post("/v1/responses", self._respond)]

    @property
    def environment(self):
        """This server is the proxy too, and refuses every other host."""
        proxies = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy")
        return dict.fromkeys(proxies, self.url) | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

    async def hears(self) -> str:
        """Wait for the agent's next request, and return what it adds to the conversation, as JSON."""
        return await asyncio.wait_for(self._heard.get(), PATIENCE)

    def calls(self, name, **arguments):
        self._steps.put_nowait({"type": "function_call", "name": name, "arguments": json.dumps(arguments)})

    def says(self, text):
        self._steps.put_nowait(_message(text))

    async def _respond(self, request):
        body = await request.json()
        if _wants_a_title(body):
            item = _message("A title")
        else:
            items = body["input"]
            ours = [
                i for i, item in enumerate(items) if item.get("role") == "assistant" or "arguments" in item
            ]
            self._heard.put_nowait(json.dumps(items[max(ours, default=-1) + 1 :], ensure_ascii=False))
            item = await self._steps.get()
        self._count += 1
        item |= {"id": f"item_{self._count}", "call_id": f"call_{self._count}", "status": "completed"}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        response = {"id": f"resp_{self._count}", "created_at": 1, "model": body["model"], "usage": usage}
        events = [("created", {"response": response}), ("output_item.added", {"item": item})]
        events += [("output_text.delta", {"delta": part["text"]}) for part in item.get("content", [])]
        events += [("output_item.done", {"item": item}), ("completed", {"response": response})]
        place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        lines = (
            f"data: {json.dumps({'type': f'response.{kind}'} | place | data)}\n\n" for kind, data in events
        )
        return web.Response(text="".join(lines), content_type="text/event-stream")


def _message(text):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}


def _wants_a_title(body):
    return not body.get("tools") or "format" in (body.get("text") or {})
