"""For the MCP server and the hook: processes whose stdin and stdout belong to a program, not a person."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from yourcall.errors import BadInput
from yourcall.settings import Settings


def destinations(settings: Settings) -> list[str] | None:
    """Those in the settings, but never the console. None leaves it to the server. Raises BadInput."""
    to = [name for name in settings.to or () if name.partition(":")[0] != "console"]
    if not to and not settings.url:
        raise BadInput(
            "there is no chat to ask in, and no terminal here. Run `yourcall setup`, "
            "or set YOURCALL_TO to a destination such as slack:U123 or telegram:42"
        )
    return to or None


def run_until_stopped(work: Coroutine[Any, Any, None]) -> None:
    """A signal to stop cancels the work, which may then close its cards."""
    if sys.platform == "win32":
        with suppress(KeyboardInterrupt):
            asyncio.run(work)
        return
    import uvloop

    async def stoppable() -> None:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # A second signal must not interrupt the tidying up, which is bounded anyway.
            loop.add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(stoppable())
