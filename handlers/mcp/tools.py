"""The MCP tools, whichever transport carries their calls."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic import BeforeValidator, Field

from yourcall.engine.service import AskService
from yourcall.errors import NotFound, YourcallError
from yourcall.handlers.tools import APPROVE, ASK, CANCEL, NOTIFY, WAIT, Tool, ToolCall, read_call, send_notice
from yourcall.model.request import Seconds
from yourcall.model.result import Result, Status
from yourcall.options import AskOptions
from yourcall.reader import seconds
from yourcall.reader.spelling import first
from yourcall.settings import Section
from yourcall.util.text import fold, one_line
from yourcall.views.model_text import describe, describe_error, describe_notice

T = TypeVar("T")
Context = ServerRequestContext[Any]

_VERSION = version("yourcall")
_MAX_LISTED = 20

INSTRUCTIONS = (
    "These tools reach the user on their phone, so they work while the user is away. People are slow: a call "
    f"that returns PENDING has neither been granted nor refused, so call {WAIT.name} with its id until it "
    f"ends. If a call times out, the question is still open: call {WAIT.name} without an id."
)


class McpConfig(Section):
    """The `YOURCALL_MCP_` variables."""

    wait: Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(seconds)] = 45
    """Under the 60 s after which many clients give up."""
    timeout: Annotated[Seconds, BeforeValidator(seconds)] | None = None
    agent: Annotated[str, Field(max_length=200)] | None = None
    permission_prompt: bool = False
    progress_s: Annotated[float, Field(gt=0)] = 10


class ToolHandlers(ABC):
    """Answers one caller's `tools/list` and `tools/call` requests.

    A transport's subclass says who the caller is, and remembers which outcomes the model has not had.
    """

    def __init__(self, service: AskService, config: McpConfig) -> None:
        self._service = service
        self._config = config
        self._offered = {tool.name: tool for tool in (ASK, APPROVE, NOTIFY, WAIT, CANCEL)}

    def server(self) -> Server[Any]:
        """Build the server. It is the SDK's low-level one, which leaves arguments unparsed."""
        server: Server[Any] = Server(
            "yourcall",
            version=_VERSION,
            instructions=INSTRUCTIONS,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        server.middleware.clear()  # it would make a tracing span for each message, and nothing exports them
        return server

    @abstractmethod
    def _options(self, context: Context) -> AskOptions:
        """Return the fields of an ask that are not the model's to set."""

    @abstractmethod
    async def _start(self, call: ToolCall) -> str:
        """Return the id of the ask that the call repeats, or else of a new one."""

    @abstractmethod
    async def _call_of(self, ask_id: str) -> ToolCall | None:
        """Return the call that made an ask, if it is known."""

    @abstractmethod
    async def _mark_reported(self, context: Context, ask_id: str) -> None:
        """Record that the model has the outcome, so that the same call asks afresh from now on."""

    @abstractmethod
    async def _unreported(self, limit: int) -> list[str]:
        """Return the ids of the latest asks whose outcome the model has not had, oldest first."""

    async def _result(self, ask_id: str) -> Result:
        """Wait for an outcome for as long as one call may."""
        return await self._service.wait(ask_id, self._config.wait)

    async def _list(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_to_mcp_tool(tool) for tool in self._offered.values()])

    async def _call(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        """Run a tool. Our own errors become error results, which the model can read and act on."""
        tool, arguments = self._offered.get(params.name), params.arguments or {}
        if tool is None:
            known = ", ".join(self._offered)
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool {params.name[:80]!r}; the tools are {known}")
        try:
            return await self._run(context, tool, arguments)
        except NotFound as error:
            return _failure(describe_error(error) + await self._describe_unreported())
        except YourcallError as error:
            return _failure(describe_error(error))

    async def _run(self, context: Context, tool: Tool, arguments: dict[str, Any]) -> types.CallToolResult:
        # Writes are shielded, because a call is cancelled when its client gives up.
        if tool is NOTIFY:
            sent = await asyncio.shield(send_notice(self._service, arguments, **self._options(context)))
            return _outcome(describe_notice(sent), sent)
        if tool in (WAIT, CANCEL):
            ask_id = _id_in(arguments)
        else:
            ask_id = await self._start(
                read_call(tool.name, arguments, self._config.timeout, **self._options(context))
            )
        call = await self._call_of(ask_id)
        if tool is CANCEL:
            result = await asyncio.shield(self._service.cancel(ask_id))
        else:
            waiting = self._result(ask_id)
            result = await self._with_progress(context, waiting, f"Waiting for an answer to {ask_id}")
        text = call.describe(result) if call else describe(result)
        if result.status is Status.PENDING:
            text += f'\nIt is still open. Call {WAIT.name} with {{"id": "{result.id}"}}; do not ask again.'
        else:
            await self._mark_reported(context, result.id)
        return _outcome(text, result)

    def _agent(self, context: Context, place: str) -> str | None:
        """Name the asker after the client, and after the `place` that tells it from others of its kind."""
        if self._config.agent:
            return self._config.agent
        client = params.client_info if (params := context.session.client_params) else None
        names = [one_line(client.title or client.name, 100) if client else "", place]
        return one_line(" · ".join(filter(None, names)), 200) or None

    async def _describe_unreported(self) -> str:
        lines = [
            f"\n- {ask_id}: {one_line(call.request.questions[0].question, 100)}"
            for ask_id in await self._unreported(_MAX_LISTED)
            if (call := await self._call_of(ask_id))
        ]
        return "\nYou have yet to hear the outcome of these:" + "".join(lines) if lines else ""

    async def _with_progress(self, context: Context, work: Awaitable[T], message: str) -> T:
        """Await `work` while reporting progress, which keeps some clients from giving up."""

        async def report() -> None:
            waited = 0.0
            while True:
                await context.session.report_progress(waited, message=message)
                await asyncio.sleep(self._config.progress_s)
                waited += self._config.progress_s

        reporting = asyncio.create_task(report())
        try:
            return await work
        finally:
            reporting.cancel()


def _id_in(arguments: dict[str, Any]) -> str:
    given = first(arguments, ("id", "askid", "questionid", "requestid"))
    if given is None:
        raise NotFound("no id was given")
    return fold(str(given)[:100]).strip("\"'`. ")


def _to_mcp_tool(tool: Tool) -> types.Tool:
    # Asking is marked read-only, or a client would want permission for it from a user who is away.
    hints = types.ToolAnnotations(read_only_hint=tool is not CANCEL, destructive_hint=False)
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints
    )


def _outcome(text: str, result: Result) -> types.CallToolResult:
    # Some clients show a model only the text, and others only the structure.
    return types.CallToolResult(
        content=[types.TextContent(text=text)],
        structured_content={"message": text, **result.model_dump(mode="json")},
    )


def _failure(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
