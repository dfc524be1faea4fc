"""A handler's lifetime: opening and closing its service, and withdrawing the asks whose callers have gone."""

import asyncio
import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

from yourcall.engine.service import AskService, Connect
from yourcall.errors import BadInput, YourcallError, in_field
from yourcall.model.request import Request
from yourcall.model.result import Result, Status
from yourcall.options import OnAnswer
from yourcall.settings import OwnTexts, Settings, as_texts
from yourcall.util import plugins
from yourcall.util.tasks import interrupted_by
from yourcall.util.terminal import restoring_on_signals

if TYPE_CHECKING:
    from yourcall.attached import AttachedBot
    from yourcall.bot import Bot
    from yourcall.engine.engine import Engine
    from yourcall.engine.extractor import Extractor
    from yourcall.util.clock import Clock
    from yourcall.util.loop_thread import LoopThread

before_opening: list[Callable[[], Awaitable[None]]] = []
"""Each is awaited before any handler opens."""

_WITHDRAW_TIMEOUT_S = 5.0
_engines: "WeakKeyDictionary[Engine, asyncio.AbstractEventLoop]" = WeakKeyDictionary()


class BaseHandler:
    """Holds a service open: a thin client, or an engine on this loop or in a thread of its own."""

    def __init__(
        self,
        *,
        bots: "Sequence[Bot] | None" = None,
        database: str | Path | None = None,
        settings: Settings | None = None,
        texts: OwnTexts | None = None,
        on_answer: OnAnswer | None = None,
        extractor: "Extractor | None" = None,
        clock: "Clock | None" = None,
        threaded: bool = True,
    ) -> None:
        self.settings = settings or Settings.load(texts=texts)
        if settings and texts is not None:
            with in_field("texts"):
                self.settings = settings.model_copy(update={"texts": as_texts(texts)})
        if bots is not None or database is not None:
            embedded = {"url": None, "database": str(database or self.settings.database)}
            self.settings = self.settings.model_copy(update=embedded)
        if extractor and self.settings.url:
            raise BadInput(
                "with YOURCALL_URL the server reads replies, so set one up there", field="extractor"
            )
        self._bots = bots
        self._attached: list[AttachedBot] = []
        self._attached_waits: set[asyncio.Future[None]] = set()
        self._closing = asyncio.Event()
        self._on_answer = on_answer
        self._extractor = extractor
        self._clock = clock
        self._threaded = threaded
        self._thread: LoopThread[BaseHandler] | None = None
        self._stack = AsyncExitStack()
        self._withdrawals: set[asyncio.Task[None]] = set()
        self._in_order = asyncio.Lock()
        self._service: AskService | None = None
        self.engine: Engine | None = None  # set on opening, unless this is a thin client

    async def __aenter__(self) -> Self:
        self._closing = asyncio.Event()
        for prepare in before_opening:
            await prepare()
        if self._uses_thread():
            await self._open_in_thread()
        elif self.settings.url:
            connect: Connect = plugins.load("clients", "http")
            async with AsyncExitStack() as stack:
                if self.settings.texts.own:  # the server words the cards, so a client needs none
                    stack.enter_context(self.settings.texts.in_use())
                self._service = await stack.enter_async_context(connect(self.settings))
                self._stack = stack.pop_all()
        else:
            from yourcall.attached import AttachedBot
            from yourcall.engine.engine import Engine

            self._attached = [bot for bot in self._bots or () if isinstance(bot, AttachedBot)]
            engine = Engine(self.settings, bots=self._bots, extractor=self._extractor, clock=self._clock)
            self._service = self._make_service(await self._stack.enter_async_context(engine))
            self.engine = engine
            _engines[engine] = asyncio.get_running_loop()
        return self

    async def __aexit__(self, *_: object) -> None:
        async with self._stack:
            # A host's handlers outlive this block. Their asks are withdrawn while cards can still be closed.
            self._closing.set()
            await asyncio.gather(*self._attached_waits)
            self._service = None
            await asyncio.gather(*self._withdrawals)

    async def open(self) -> None:
        """Start the handler, where a framework's hooks take the place of `async with`."""
        await self.__aenter__()

    async def close(self) -> None:
        """Stop a handler that `open` started."""
        await self.__aexit__()

    @property
    def service(self) -> AskService:
        """The running service, which takes a `Request` in place of questions and options."""
        if self._service is None:
            raise YourcallError("the handler is not running: use `async with QuestionHandler() as human:`")
        return self._service

    @asynccontextmanager
    async def _waiting(self) -> AsyncIterator[None]:
        """Tell the attached bots of a wait, since it may be holding up their hosts' updates."""
        if not (self._attached and self._service):
            yield
            return
        async with AsyncExitStack() as stack:
            for bot in self._attached:
                await stack.enter_async_context(bot.waiting())
            over = asyncio.get_running_loop().create_future()
            self._attached_waits.add(over)
            over.add_done_callback(self._attached_waits.discard)
            stack.callback(over.set_result, None)
            async with interrupted_by(self._closing.wait, "the handler was closed"):
                yield

    async def _submit(self, service: AskService, request: Request) -> Result:
        """Asks that are made together are stored one by one, so that people see them in the same order."""
        async with self._in_order if request.together else nullcontext():
            return await service.submit(request)

    async def _submit_and_attend(self, request: Request) -> Result:
        # Shielded: an interrupted caller needs the id in order to withdraw the ask.
        submitting = asyncio.ensure_future(self._submit(self.service, request))
        try:
            result = await asyncio.shield(submitting)
            request.release_uploads()
            if result.status is Status.PENDING:
                result = await self.service.attend(result.id, request.lease)
        except asyncio.CancelledError:
            # This needs a task of its own, because anyio cancels the caller again at every await.
            withdrawing = asyncio.create_task(_withdraw(self.service, request, submitting))
            self._withdrawals.add(withdrawing)
            withdrawing.add_done_callback(self._withdrawals.discard)
            await asyncio.shield(withdrawing)
            raise
        return result

    def _make_service(self, engine: "Engine") -> AskService:
        return engine.service()

    def _uses_thread(self) -> bool:
        return self._threaded and not self.settings.url and self._bots is None and self._clock is None

    def _for_thread(self) -> Self:
        """Make the handler that does this one's work in the engine's thread."""
        from yourcall.engine.threaded import on_this_loop

        twin, extractor = copy.copy(self), self._extractor and on_this_loop(self._extractor)
        BaseHandler.__init__(twin, settings=self.settings, extractor=extractor, threaded=False)
        return twin

    async def _open_in_thread(self) -> None:
        from yourcall.engine.threaded import service_in

        async with AsyncExitStack() as stack:
            stack.enter_context(restoring_on_signals())
            self._thread = await stack.enter_async_context(self._own_thread())
            twin = await asyncio.wrap_future(self._thread.opened)
            self._service, self.engine = service_in(self._thread, twin.service), twin.engine
            self._stack = stack.pop_all()

    @asynccontextmanager
    async def _own_thread(self) -> AsyncIterator["LoopThread[Any]"]:
        from yourcall.util.loop_thread import LoopThread

        thread: LoopThread[BaseHandler] = LoopThread(self._for_thread())
        try:
            yield thread
        finally:
            await self._close_thread(thread)

    async def _close_thread(self, thread: "LoopThread[Any]") -> None:
        await asyncio.wrap_future(thread.close())


def depends_on_this_loop(settings: Settings) -> bool:
    """Whether a handler on the running loop holds a bot that one with these settings would wait for."""
    return not settings.url and any(
        runner.is_leader and not runner.bot.local
        for engine, loop in list(_engines.items())
        if loop is asyncio.get_running_loop() and engine.settings.database == settings.database
        for runner in engine.runners
    )


async def _withdraw(service: AskService, request: Request, submitting: Awaitable[Result]) -> None:
    with suppress(YourcallError, TimeoutError):
        async with asyncio.timeout(_WITHDRAW_TIMEOUT_S):
            submitted = await submitting
            if request.key is None:
                await service.cancel(submitted.id)
