"""The handler of a command, which does not wait for the chat's backlog before it exits."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from yourcall.engine.service import AskService
from yourcall.handler import QuestionHandler
from yourcall.handlers import detaching
from yourcall.handlers.stopping import run_until_stopped
from yourcall.settings import Section

if TYPE_CHECKING:
    from yourcall.engine.engine import Engine
    from yourcall.util.loop_thread import LoopThread


class _Timing(Section):
    """How long a command that has its answer waits for its cards to close."""

    exit_s: float = 0.2


class CommandHandler(QuestionHandler):
    """Closes within a moment, or else leaves its engine running until after the command has exited."""

    def _uses_thread(self) -> bool:
        return detaching.can_detach() and super()._uses_thread()

    async def _close_thread(self, thread: "LoopThread[QuestionHandler]") -> None:
        is_open = thread.opened.done() and not thread.opened.exception()
        engine = thread.opened.result().engine if is_open else None
        if engine is None:
            await super()._close_thread(thread)
            return
        await thread.run(lambda _: engine.close_local_bots())
        closed = thread.close(after=lambda _: engine.linger())

        def finish(exit_command: Callable[[], None]) -> None:
            async def outlive_command() -> None:
                exit_command()
                await asyncio.wrap_future(closed)

            with suppress(KeyboardInterrupt):
                run_until_stopped(outlive_command())
            thread.close(cancel=True).result()

        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(closed), self.settings.timing(_Timing).exit_s)
        finally:
            if not closed.done():
                detaching.after_exit(finish)


class OperatorHandler(CommandHandler):
    """Acts on every token's asks, as whoever has the database can."""

    def _make_service(self, engine: "Engine") -> AskService:
        return engine.service(None)
