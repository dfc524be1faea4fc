"""`QuestionHandler`, through which an agent asks people questions."""

import asyncio
import copy
import inspect
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypedDict, TypeVar, Unpack
from weakref import WeakKeyDictionary

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from yourcall.engine.service import AskService, Connect, all_records
from yourcall.errors import BadInput, YourcallError, in_field
from yourcall.model.approvals import APPROVAL_ID
from yourcall.model.questions import RememberSpec
from yourcall.model.record import Record
from yourcall.model.request import Request
from yourcall.model.result import Entry, ListedRule, NotAnswered, Page, Result, Status
from yourcall.reader import read_notice, read_request
from yourcall.reader.filters import read_filter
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

Form = TypeVar("Form", bound=BaseModel)

OnAnswer = Callable[[str, list[str]], object]
"""Takes a question's id and its answers. It may be async."""

DELIVERY_WAIT_S = 20.0
"""How long a caller that is about to exit waits for its notice to go out."""

before_opening: list[Callable[[], Awaitable[None]]] = []
"""Each is awaited before any handler opens."""

_WITHDRAW_TIMEOUT_S = 5.0
_MAX_FORM_ROUNDS = 3
_engines: "WeakKeyDictionary[Engine, asyncio.AbstractEventLoop]" = WeakKeyDictionary()


class NoticeOptions(TypedDict, total=False):
    """The fields that a notice shares with an ask, as keyword arguments."""

    to: str | Sequence[str] | None
    allow: str | Sequence[str] | None
    agent: str | None
    format: Literal["markdown", "plain"]
    attachments: Sequence[Path | bytes | Mapping[str, str | bytes]] | None
    key: str | None
    follows: str | None
    locale: str | None
    metadata: Mapping[str, Any] | None


class AskOptions(NoticeOptions, total=False):
    """The fields of a Request, as keyword arguments."""

    timeout: float | None
    remind_every: float | None
    on_timeout: Literal["default", "remind"]
    context: str | None
    known: Mapping[str, Any]
    extract_from: str | None
    timezone: str | None
    escalate: Sequence[Mapping[str, Any]]
    quorum: int
    requester: str | Sequence[str] | None
    confirm: bool
    callback_url: str | None
    together: bool
    extendable: bool
    lease: float | None
    retry_expired: bool


class Filters(TypedDict, total=False):
    """Which asks to list, as keyword arguments. A time may also be an age, such as "7d"."""

    outcome: str | None
    token: str | None
    agent: str | None
    requester: str | None
    person: str | None
    since: date | timedelta | str | None
    until: date | timedelta | str | None


def refuse_key(options: AskOptions, problem: str = "one approval would let every later call through") -> None:
    """Raise BadInput if options that will be used for many asks hold an idempotency key."""
    if options.get("key"):
        raise BadInput(problem, field="key")


class QuestionHandler:
    """Asks people questions and waits for their answers. Use it with `async with`.

    Wherever it takes `questions`, it takes a string, a Question, a list of them, or any agent's JSON.
    With YOURCALL_URL set it is a thin client of that server, unless it is given `bots` or a `database`.

    Args:
        bots: The bots to run, in place of those in the settings.
        database: A SQLite path or a PostgreSQL URL, in place of the one in the settings.
        settings: By default they are read from the environment and the config file.
        texts: Your own words and languages, or their TOML file, in place of those in the settings.
        on_answer: Called with each question's id and answers when an ask settles.
        extractor: Reads several answers out of one text.
        clock: The source of time, which a test may replace.
        threaded: Whether the engine runs in a thread of its own, so that blocking the caller's event loop
            holds up no cards. It never does if `bots` or a `clock` are given, which belong to that loop.
    """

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
        self._thread: LoopThread[QuestionHandler] | None = None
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

    @property
    def is_shareable(self) -> bool:
        """Whether it has nothing of its own but its settings, so that a shared engine can do its work."""
        own = (self._bots, self._clock, self._extractor, self._on_answer)
        return type(self) is QuestionHandler and self._threaded and all(part is None for part in own)

    async def handle(
        self, questions: object, *, on_answer: OnAnswer | None = None, **options: Unpack[AskOptions]
    ) -> dict[str, list[str]]:
        """Ask, and return the answers by question id.

        Raises NotAnswered if the ask ends without answers, or an approval is rejected or edited.
        """
        request = read_request(questions, **options)
        del questions, options  # they may hold megabytes of attachments, and the wait may take hours
        result = await self.ask_request(request, on_answer)
        if not result.complete or (request.has_approval and not result.approved):
            raise NotAnswered(result)
        return result.answers

    async def ask(
        self, questions: object, *, on_answer: OnAnswer | None = None, **options: Unpack[AskOptions]
    ) -> Result:
        """Ask, and return the result whatever the outcome. Cancelling withdraws an ask without a key."""
        request = read_request(questions, **options)
        del questions, options
        return await self.ask_request(request, on_answer)

    async def approve(
        self,
        question: str,
        action: str | None = None,
        args: Mapping[str, Any] | None = None,
        *,
        editable: bool = True,
        remember: RememberSpec = None,
        show: Mapping[str, str] | None = None,
        **options: Unpack[AskOptions],
    ) -> Result:
        """Ask for one approval, whose id is `approval`. Go ahead only if `result.approved`.

        `remember` offers Always allow, which covers later approvals that give the same key.
        `show` says how to show an argument, by its name: "markdown", "diff" or a language.
        """
        try:
            shown = to_jsonable_python(dict(args or {}))
        except (PydanticSerializationError, UnicodeDecodeError) as error:
            raise BadInput(f"they must have a form as JSON: {error}", field="args") from None
        described = (
            {"name": action or "action", "args": shown, "show": show} if action or args or show else None
        )
        approval = {"id": APPROVAL_ID, "type": "approval", "question": question, "editable": editable}
        asking = self.ask([{**approval, "action": described, "remember": remember}], **options)
        del options
        return await asking

    async def form(self, model: type[Form], **options: Unpack[AskOptions]) -> Form:
        """Ask for a model's fields, and again for any that its own validators refuse. Raises NotAnswered."""
        from yourcall import forms

        asking = self.ask(forms.questions_from_model(model), **options)
        options.pop("attachments", None)  # they go with the first round only
        result = await asking
        for round in range(2, _MAX_FORM_ROUNDS + 1):
            if not result.complete or not (questions := forms.corrections(model, result)):
                break
            key = options.get("key")
            again: AskOptions = {
                "follows": result.id,
                "key": key and f"{key}/{round}",
                "known": {},
                "allow": [detail.by for detail in result.details.values() if detail.by] or None,
                "extract_from": None,
            }
            corrected = await self.ask(questions, **(options | again))
            asked = {question.id for question in questions}
            kept = {id: value for id, value in result.values.items() if id not in asked}
            result = corrected.model_copy(update={"values": kept | corrected.values})
        return forms.fill(model, result)

    async def submit(self, questions: object, **options: Unpack[AskOptions]) -> Result:
        """Ask without waiting, and return a result whose id `wait` takes. The ask outlives the process."""
        return await self._submit(self.service, read_request(questions, **options))

    async def notify(self, text: str, *, wait: float = 0, **options: Unpack[NoticeOptions]) -> Result:
        """Send a message that wants no answer. Once it is stored, wait up to `wait` seconds for it to go out.

        The result is `pending` until it is `delivered` or `undelivered`, and `error` names what failed.
        """
        result = await self.service.submit(read_notice({"text": text}, **options))
        return await self.wait(result.id, wait) if wait else result

    async def wait(self, ask_id: str, timeout: float | None = None) -> Result:
        """Return an ask's result once it settles, or a pending one after `timeout` seconds."""
        if timeout == 0:
            return await self.service.wait(ask_id, timeout)
        async with self._waiting():
            return await self.service.wait(ask_id, timeout)

    async def cancel(self, ask_id: str, reason: str | None = None) -> Result:
        """Withdraw an ask and close its cards, which then show the `reason`. A settled ask stays as it is."""
        return await self.service.cancel(ask_id, reason)

    async def asks(
        self,
        status: str | None = None,
        after: str | None = None,
        limit: int = 100,
        **filters: Unpack[Filters],
    ) -> Page:
        """List asks, oldest first. Unless its `next` is None, pass that as `after` for the next page."""
        if limit < 1:
            raise BadInput("must be at least 1", field="limit")
        return await self.service.asks(read_filter({"status": status, **filters}), after, limit)

    async def record(self, ask_id: str) -> Record:
        """Return an ask's record: who asked for what, who changed it, who decided, and when."""
        return await self.service.record(ask_id)

    def records(self, status: str | None = None, **filters: Unpack[Filters]) -> AsyncIterator[Record]:
        """Yield the record of every matching ask, oldest first. Use it with `async for`."""
        return all_records(self.service, read_filter({"status": status, **filters}))

    async def events(self, ask_id: str) -> list[Entry]:
        """Return an ask's audit trail: what happened to it, when, and who did it."""
        return await self.service.events(ask_id)

    async def rules(self) -> list[ListedRule]:
        """List the standing approvals that are in force."""
        return await self.service.rules()

    async def revoke(self, rule_id: str) -> None:
        """End a standing approval, so that the person is asked again."""
        await self.service.revoke(rule_id)

    async def ask_request(self, request: Request, on_answer: OnAnswer | None = None) -> Result:
        """Do `ask` for a request that has been read. Once stored, it gives up its attachments' bytes."""
        async with self._waiting():
            if self._thread and self._service:
                result = await self._thread.run(lambda human: human._submit_and_attend(request))
            else:
                result = await self._submit_and_attend(request)
        if callback := on_answer or self._on_answer:
            await announce(request, result, callback)
        return result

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
        QuestionHandler.__init__(twin, settings=self.settings, extractor=extractor, threaded=False)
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
    async def _own_thread(self) -> AsyncIterator["LoopThread[QuestionHandler]"]:
        from yourcall.util.loop_thread import LoopThread

        thread: LoopThread[QuestionHandler] = LoopThread(self._for_thread())
        try:
            yield thread
        finally:
            await self._close_thread(thread)

    async def _close_thread(self, thread: "LoopThread[QuestionHandler]") -> None:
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


async def announce(request: Request, result: Result, on_answer: OnAnswer) -> None:
    """Call `on_answer` for each answer in a result."""
    # The callback sees no status, so it must not hear of an approval in an ask that then fell through.
    void = {question.id for question in request.questions if question.is_approval and not result.complete}
    for question_id, answers in result.answers.items():
        if question_id in void:
            continue
        try:
            if inspect.isawaitable(called := on_answer(question_id, list(answers))):
                await called
        except Exception:
            # The agent still gets what the person said.
            logging.getLogger("yourcall").exception("on_answer failed")
