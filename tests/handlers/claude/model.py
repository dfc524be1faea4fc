"""A scripted model behind the Messages API, on loopback, for the real Claude Code to talk to."""

import json

from aiohttp import web

from tests.loopback import LoopbackServer


class ScriptedModel(LoopbackServer):
    """Makes its tool calls one a turn, then says "Done". `heard` has the text of each result.

    In place of a call there may be a text to say, or a function that makes a call from the whole prompt.
    """

    max_body_bytes = 2**24

    def __init__(self, *calls):
        self.calls = calls
        self.heard = []

    def routes(self):
        return [web.post("/v1/messages", self._message)]

    @property
    def environment(self):
        """With these, Claude Code talks to this server and, since it is the proxy too, to no other."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "HTTPS_PROXY": self.url,
            "HTTP_PROXY": self.url,
            "NO_PROXY": "127.0.0.1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    async def _message(self, request):
        body = await request.json()
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        if body.get("tools") and turn:
            latest = max(i for i, message in enumerate(body["messages"]) if message["role"] == "assistant")
            self.heard.append("\n".join(_texts(body["messages"][latest + 1 :])))
        step = self.calls[turn] if body.get("tools") and turn < len(self.calls) else "Done"
        if not isinstance(step, str):
            name, arguments = step("\n".join(_texts(body["messages"]))) if callable(step) else step
            block = {"type": "tool_use", "id": f"toolu_{turn}", "name": name, "input": {}}
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
        else:
            block, delta, stop = (
                {"type": "text", "text": ""},
                {"type": "text_delta", "text": step},
                "end_turn",
            )
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": body["model"]}
        events = {
            "message_start": {"message": {**message, "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
            "message_stop": {},
        }
        lines = (
            f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events.items()
        )
        return web.Response(text="".join(lines), content_type="text/event-stream")


def _texts(content):
    if isinstance(content, str):
        yield content
    else:
        for part in content:
            yield from _texts(part.get("text") or part.get("content") or [])
