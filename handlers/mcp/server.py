"""`yourcall mcp`: the tools over stdio, on both protocol revisions."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcp import types
from mcp.server import Server

from yourcall.errors import YourcallError
from yourcall.handler import QuestionHandler
from yourcall.handlers.claude import permission
from yourcall.handlers.claude.calls import edited_mark
from yourcall.handlers.destinations import destinations
from yourcall.handlers.mcp.asks import Asks
from yourcall.handlers.mcp.stdio import stdio
from yourcall.handlers.mcp.tools import Context, McpConfig, ToolHandlers
from yourcall.handlers.stopping import run_until_stopped
from yourcall.handlers.tools import Tool, ToolCall
from yourcall.model.request import DEFAULT_TIMEOUT_S
from yourcall.options import AskOptions
from yourcall.reader import claude_code_in
from yourcall.settings import Settings
from yourcall.views.model_text import describe_error


def run(settings: Settings) -> None:
    """Serve until stdin closes. Raises BadInput on bad settings."""
    with suppress(KeyboardInterrupt):
        run_until_stopped(_serve(settings), serving=True)


def build_server(human: QuestionHandler, now: Callable[[], float] = time.time) -> Server[Any]:
    """Build the server for one client."""
    return _LocalTools(human, now).server()


async def _serve(settings: Settings) -> None:
    # stdio last: inside its task group, a bad setting would come out as an ExceptionGroup.
    async with QuestionHandler(settings=settings, threaded=False) as human:
        server = build_server(human)
        async with stdio() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())


class _LocalTools(ToolHandlers):
    """The tools for the one client that started this process."""

    def __init__(self, human: QuestionHandler, now: Callable[[], float]) -> None:
        super().__init__(human.service, human.settings.section("mcp", McpConfig))
        self._human = human
        self._folder = Path.cwd().name
        self._asks = Asks(human.service, now)
        if self._config.permission_prompt:
            self._offered[permission.PROMPT.name] = permission.PROMPT

    def _options(self, context: Context) -> AskOptions:
        return {"to": destinations(self._human.settings), "agent": self._agent(context, self._folder)}

    async def _start(self, call: ToolCall) -> str:
        return await self._asks.start(call)

    async def _call_of(self, ask_id: str) -> ToolCall | None:
        return self._asks.unreported.get(ask_id)

    async def _mark_reported(self, context: Context, ask_id: str) -> None:
        self._asks.forget(ask_id)

    async def _unreported(self, limit: int) -> list[str]:
        return list(self._asks.unreported)[-limit:]

    async def _run(self, context: Context, tool: Tool, arguments: dict[str, Any]) -> types.CallToolResult:
        if tool is permission.PROMPT:
            return await self._prompt(context, arguments)
        return await super()._run(context, tool, arguments)

    async def _prompt(self, context: Context, arguments: dict[str, Any]) -> types.CallToolResult:
        """Answer Claude Code's permission prompt. It cannot be told to call again, so this waits it out."""
        try:
            asking = permission.ask_for_verdict(
                self._human,
                arguments.get("tool_name"),
                arguments.get("input"),
                to=destinations(self._human.settings),
                agent=self._config.agent or claude_code_in(self._folder),
                timeout=self._config.timeout or DEFAULT_TIMEOUT_S,
            )
            verdict, edited = await self._with_progress(context, asking, "Waiting for a decision")
            if edited:
                edited_mark(arguments.get("tool_use_id"), verdict["updatedInput"]).leave()
        except YourcallError as error:
            verdict = permission.denial(describe_error(error))
        return types.CallToolResult(content=[types.TextContent(text=json.dumps(verdict))])
