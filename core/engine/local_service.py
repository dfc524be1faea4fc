"""The agent's side of the core: what the holder of one token can do, and see."""

import asyncio
import hashlib
import json
import math
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic import JsonValue

from yourcall.bot import Bot
from yourcall.delivery.bot_runner import BotRunners
from yourcall.engine.attachments import masked
from yourcall.engine.callbacks import Callbacks
from yourcall.engine.extractor import Extractor
from yourcall.engine.policy import within_policy
from yourcall.engine.routing import Target, check_sign_ins, inherit_from, route
from yourcall.engine.standing_approvals import StandingApprovals
from yourcall.engine.waiters import Waiters
from yourcall.errors import BadInput, KeyConflict, NotFound, TooManyAsks, Unavailable, in_field
from yourcall.model import machine
from yourcall.model.approvals import Decision
from yourcall.model.events import AuditRecord, Cancelled, Remembered, Renewed, Revoked, Transition
from yourcall.model.filters import AskFilter
from yourcall.model.questions import Question
from yourcall.model.record import Record, RecordPage
from yourcall.model.request import Request
from yourcall.model.result import Entry, ListedRule, Page, Result, Status
from yourcall.model.state import DEFAULT_OWNER, Ask
from yourcall.model.values import BadReply
from yourcall.model.values.sentences import find_fields
from yourcall.model.values.speech import Situation
from yourcall.settings import Settings
from yourcall.store.credentials import CredentialKind
from yourcall.store.database import Statement
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock
from yourcall.util.ids import new_id
from yourcall.util.tasks import log
from yourcall.util.text import one_line, well_formed
from yourcall.util.translations import base_language
from yourcall.views.records import record_of
from yourcall.views.results import result_of

_MAX_OUTAGE_S = 600.0
_RETRY_S = 0.25
# These may differ between runs of one job, as its run id does, and change nothing that a person sees.
_NOT_CONTENT = {"lease", "metadata", "retry_expired", "together"}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LocalAskService:
    """The `AskService` of an engine in this process, limited to the asks of one owner."""

    owner: str | None  # None is the operator, who has the database anyway and sees every ask
    settings: Settings
    store: Store
    updater: AskUpdater
    clock: Clock
    waiters: Waiters
    runners: BotRunners
    callbacks: Callbacks
    standing: StandingApprovals
    extractor: Extractor | None
    default_to: list[str]
    bot_for: Callable[[str], Awaitable[Bot]]
    is_served: Callable[[], Awaitable[bool]]

    async def submit(self, request: Request) -> Result:
        return (await self.submit_or_join(request))[0]

    async def submit_or_join(self, request: Request) -> tuple[Result, bool]:
        """Submit a request. Return the result so far, and whether the ask is new or had the key already."""
        store, owner = self.store, self.owner or DEFAULT_OWNER
        ask_id, fingerprint = new_id(), _fingerprint(request) if request.key else None
        request, targets = await self._route(request)
        earlier, preparation = await self._claim_key(request, owner, fingerprint)
        if earlier is None:
            unknown = [question for question in request.questions if question.id not in request.known]
            found = await self._extract(request, unknown)
            files: list[Statement] = []
            if request.attachments:
                uploads = await asyncio.to_thread(masked, request.uploads)
                files = store.attachments.insert(ask_id, uploads)
                request.attachments = [*uploads]
                request.release_uploads()
            standing = await self._rules_for(owner, request, [target.bot for target in targets])
            # A rule may be revoked before the commit, and then the person is asked after all.
            for usable in (standing.rules, ()) if standing.rules else ((),):
                transition = machine.begin(
                    ask_id, owner, request, found, self.clock.now(), usable, standing.roster
                )
                if await self._insert(transition, fingerprint, targets, [*preparation, *files]):
                    return result_of(transition.ask), True
            earlier, _ = await self._claim_key(request, owner, fingerprint)
            if earlier is None:
                what, fix = (
                    ("notices unsent", "wait until they are out")
                    if request.notice
                    else ("asks open", "wait for answers, or cancel some")
                )
                raise TooManyAsks(
                    f"this token has {self.settings.max_open_asks:,} {what}, which is the limit "
                    f"(YOURCALL_MAX_OPEN_ASKS): {fix}"
                )
        await self._note_metadata(earlier, request)
        await self._show_again(earlier, targets)
        return result_of(earlier), False

    async def _extract(self, request: Request, unknown: list[Question]) -> Mapping[str, JsonValue | BadReply]:
        if not (text := request.extract_from):
            return {}
        if self.extractor:
            return await self.extractor(text, unknown)
        situation = Situation(self.clock.now(), request.timezone or self.settings.timezone)
        return await asyncio.to_thread(find_fields, unknown, text, situation)

    async def _rules_for(self, owner: str, request: Request, bots: list[Bot]) -> Remembered:
        """Find the rules in force, once any Revoke that was tapped while nobody listened has been read."""
        standing = await self.standing.find(owner, request, bots)
        if not (deaf := [bot for bot in bots if standing.rules and self.runners.of(bot).deaf]):
            return standing
        for bot in deaf:
            await bot.exclusive_use.checked.wait()
        return await self.standing.find(
            owner, request, (bot for bot in bots if not self.runners.of(bot).deaf)
        )

    async def _insert(
        self, begun: Transition, fingerprint: str | None, targets: list[Target], also: list[Statement]
    ) -> bool:
        store, ask = self.store, begun.ask
        deliveries = [store.deliveries.insert(target.delivery(ask)) for target in targets if ask.is_open]
        statements = [*also, *store.asks.insert(ask, fingerprint, self.settings.max_open_asks), *deliveries]
        return await self.updater.commit(begun, statements, settles=not ask.is_open)

    async def wait(self, ask_id: str, timeout: float | None = None) -> Result:
        result = await self._wait(ask_id, timeout)
        if result.status is not Status.PENDING:
            # The agent may print, or read stdin, at once: the console must have let go of the terminal.
            for runner in self.runners:
                if runner.bot.local:
                    await runner.sender.flush(1)
        return result

    async def attend(self, ask_id: str, lease: float | None) -> Result:
        give_up_at = math.inf
        while True:
            try:
                if lease:
                    await self.updater.apply(ask_id, Renewed(caller=self.store.database.process_id))
                result = await self.wait(ask_id, lease and lease / 4)
                if result.status is not Status.PENDING:
                    return result
                give_up_at = math.inf
            except Unavailable:
                # The card is out, so to give up now would leave an answer with nobody to take it.
                give_up_at = min(give_up_at, self.clock.now() + _MAX_OUTAGE_S)
                if self.waiters.closed or self.clock.now() >= give_up_at:
                    raise
                await asyncio.sleep(_RETRY_S)

    async def _wait(self, ask_id: str, timeout: float | None) -> Result:
        if timeout != 0:
            with self.waiters.expecting(ask_id) as wait:
                ask = await self._get_own(ask_id)
                if not ask.is_open:
                    return result_of(ask)
                question_ids = [question.id for question in ask.request.questions]
                del ask  # up to a megabyte, for a wait that may take hours
                with suppress(TimeoutError):
                    async with asyncio.timeout(timeout):
                        return result_of(await wait.settled(question_ids))
        return result_of(await self._get_own(ask_id))

    async def cancel(self, ask_id: str, reason: str | None = None) -> Result:
        await self._get_own(ask_id)
        cancelled = Cancelled(reason=one_line(well_formed(reason or ""), 200) or None)
        return result_of((await self.updater.apply(ask_id, cancelled)).ask)

    async def renew(self, ask_id: str, seconds: float | None = None) -> None:
        """Start the ask's lease afresh: for `seconds`, or else for the length that the ask states."""
        await self._get_own(ask_id)
        await self.updater.apply(ask_id, Renewed(seconds))

    async def asks(self, wanted: AskFilter | None = None, after: str | None = None, limit: int = 100) -> Page:
        ids = await self._matching(wanted or AskFilter(), after, limit + 1)
        page = await self.store.listings.page_of(ids[:limit])
        asks = await self.store.listings.listed(page)
        return Page(asks=asks, next=page[-1] if len(ids) > len(page) else None)

    async def record(self, ask_id: str) -> Record:
        ask, trail = await self._get_own(ask_id), await self.store.asks.trail(ask_id)
        return await asyncio.to_thread(record_of, ask, trail)

    async def records(self, wanted: AskFilter, after: str | None = None, limit: int = 100) -> RecordPage:
        ids = await self._matching(wanted, after, limit + 1)
        asks: list[Ask] = await anext(self.store.asks.in_batches(ids[:limit]), [])
        trails = await self.store.asks.trails([ask.id for ask in asks]) if asks else {}
        # A whole page may have been pruned since its ids were read.
        last = asks[-1].id if asks else max(ids[:limit], default=None)
        # Masking a page of large actions can take seconds.
        records = await asyncio.to_thread(lambda: [record_of(ask, trails[ask.id]) for ask in asks])
        return RecordPage(records=records, next=last if ids and last != ids[-1] else None)

    async def _matching(self, wanted: AskFilter, after: str | None, limit: int) -> list[str]:
        if self.owner and wanted.token not in (None, self.owner):
            return []
        own = wanted.model_copy(update={"token": self.owner or wanted.token})
        return await self.store.listings.matching(own, after or "", limit)

    async def events(self, ask_id: str) -> list[Entry]:
        await self._get_own(ask_id)
        return await self.store.asks.trail(ask_id)

    async def rules(self) -> list[ListedRule]:
        return await self.standing.in_force(self.owner)

    async def revoke(self, ask_id: str) -> None:
        await self._get_own(ask_id)
        await self.updater.apply(ask_id, Revoked())

    async def request(self, ask_id: str) -> Request:
        """Return the request as it was stored, with its destinations and allow-list filled in."""
        return (await self._get_own(ask_id)).request

    async def goes_to_same_people(self, ask_id: str, request: Request) -> bool:
        """Whether the request would now go where an earlier ask went, and be answered by the same people."""
        return _audience(await self.request(ask_id)) == _audience((await self._route(request))[0])

    async def _get_own(self, ask_id: str) -> Ask:
        ask = await self.updater.get(ask_id)
        if self.owner not in (None, ask.owner):
            raise NotFound.of(ask_id)
        return ask

    async def _route(self, request: Request) -> tuple[Request, list[Target]]:
        if request.callback_url:
            self.callbacks.check(request.callback_url)
        if request.locale:
            with in_field("locale"):
                request = request.model_copy(update={"locale": self.settings.texts.resolve(request.locale)})
        if request.follows:
            try:
                request = inherit_from(await self._get_own(request.follows), request)
            except NotFound as error:
                raise BadInput.within("follows", error) from None
        if request.allow_within or request.requester_name:
            raise BadInput(
                "an ask has no such field", field="allow_within" if request.allow_within else "requester_name"
            )
        if self.owner not in (None, DEFAULT_OWNER) and (policy := await self.store.policies.get(self.owner)):
            request = await within_policy(request, policy, self.bot_for)
        request, targets = await route(request, self.settings, self.default_to, self.bot_for)
        if any(target.bot.hosted for target in targets):
            check_sign_ins(request, targets, await self.store.credentials.issued(CredentialKind.PERSON))
        needs_server = not request.notice and any(target.bot.needs_server for target in targets)
        if needs_server and not await self.is_served():
            log.warning(
                "no `yourcall serve` is running on this database, and answers can come only through it"
            )
        return request, targets

    async def _claim_key(
        self, request: Request, owner: str, fingerprint: str | None
    ) -> tuple[Ask | None, list[Statement]]:
        """The ask that has the key, or else what must be done before a new one can take it."""
        asks = self.store.asks
        keyed = await asks.find_by_key(owner, request.key, self.clock.now()) if request.key else None
        if keyed is None or keyed.reusable:
            return None, [asks.free_key(keyed.ask_id)] if keyed else []
        earlier = await self.updater.get(keyed.ask_id)
        if request.retry_expired and _expired_unrejected(earlier):
            return None, [asks.free_key(earlier.id)]
        # The fingerprint is of the request as it was given. Who may answer can also come from the settings.
        same_content = keyed.fingerprint == fingerprint
        if not (same_content and _audience(earlier.request) == _audience(request)):
            what = "quorum, destinations or allow-list differ" if same_content else "content differs"
            raise KeyConflict(
                f"it belongs to the ask {keyed.ask_id}, whose {what}; use a new key", field="key"
            )
        return earlier, []

    async def _note_metadata(self, ask: Ask, request: Request) -> None:
        """Record, once, that a run with other metadata has joined the ask and so gets its result."""
        if request.metadata and request.metadata != ask.request.metadata:
            joined, asks = AuditRecord("joined", data={"metadata": request.metadata}), self.store.asks
            if not any(entry.data == joined.data for entry in await asks.trail(ask.id)):
                await self.store.write(asks.audit(ask, self.clock.now(), joined))

    async def _show_again(self, ask: Ask, targets: list[Target]) -> None:
        """The terminal that showed a keyed ask may be gone; this one shows it too."""
        deliveries = [target.delivery(ask) for target in targets if target.bot.local]
        if deliveries and ask.is_open:
            await self.updater.commit(
                Transition(ask), list(map(self.store.deliveries.insert, deliveries)), settles=False
            )


def _fingerprint(request: Request) -> str:
    content = request.model_dump(mode="json", exclude=_NOT_CONTENT, exclude_defaults=True)
    if request.locale:  # zh and zh-CN ask the same thing
        content["locale"] = base_language(request.locale)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _expired_unrejected(ask: Ask) -> bool:
    """An ask with several approvals can expire after one of them was rejected."""
    answers = (ask.state.answers.get(one.id) for one in ask.request.questions if one.is_approval)
    is_rejected = any(answer and answer.value == Decision.REJECT for answer in answers)
    return ask.state.status is Status.EXPIRED and not is_rejected


def _audience(request: Request) -> tuple[object, ...]:
    names = (request.to, request.allow, request.allow_within)
    return request.quorum, *(set(each or ()) for each in names)
