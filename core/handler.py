"""`QuestionHandler`, through which an agent asks people questions."""

import inspect
import logging
from collections.abc import AsyncIterator, Mapping
from typing import Any, TypeVar, Unpack

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from yourcall.base_handler import BaseHandler
from yourcall.engine.service import all_records
from yourcall.errors import BadInput
from yourcall.model.approvals import APPROVAL_ID
from yourcall.model.questions import RememberSpec
from yourcall.model.record import Record
from yourcall.model.request import Request
from yourcall.model.result import Entry, ListedRule, NotAnswered, Page, Result
from yourcall.options import AskOptions, Filters, NoticeOptions, OnAnswer
from yourcall.reader import read_notice, read_request
from yourcall.reader.filters import read_filter

Form = TypeVar("Form", bound=BaseModel)

DELIVERY_WAIT_S = 20.0
"""How long a caller that is about to exit waits for its notice to go out."""

_MAX_FORM_ROUNDS = 3


class QuestionHandler(BaseHandler):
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
