"""Posts and edits the cards of one bot."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from functools import partial

from yourcall.bot import Bot, BotError, Moved, NoFiles, Rate, Transient
from yourcall.delivery.bursts import SOON_S, Bursts
from yourcall.delivery.calls import CallTracker
from yourcall.delivery.chat_queue import Rank
from yourcall.delivery.job import Job
from yourcall.delivery.plan import Plan, Priority, Step, Work
from yourcall.delivery.planner import Planner
from yourcall.delivery.rate_limiter import RateLimiter
from yourcall.delivery.responder import Responder
from yourcall.errors import NotFound, Unavailable
from yourcall.model.events import Failed
from yourcall.model.state import Ask
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock
from yourcall.util.tasks import Tasks, log

_LATE_S = 5.0
_REPORT_EVERY_S = 60.0
_AGENT_HEAD_START_S = 0.002  # lets the answer leave this process before its card is edited


class Sender:
    """Makes one bot's chats match the store.

    Each delivery that is out of date has a job, which makes a `Plan` and then its calls, in turn with the
    chat's other jobs. `Retry` says when a failed call is made again. A crash leaves the delivery dirty in the
    store, where the next leader finds it.
    """

    def __init__(
        self,
        bot: Bot,
        store: Store,
        updater: AskUpdater,
        clock: Clock,
        limiter: RateLimiter,
        *,
        before_first_post: Callable[[], Awaitable[None]],
        on_rejection: Callable[[], Awaitable[None]],
        in_flight_s: float,
    ) -> None:
        """`on_rejection` is called if the token is rejected. Either callback may raise to fail the call."""
        self._bot = bot
        self._store = store
        self._updater = updater
        self._limiter = limiter
        self._before_first_post = before_first_post
        self._in_flight_s = in_flight_s
        self._jobs: dict[tuple[str, str], Job] = {}
        self._bursts = Bursts(bot.max_stack)
        self._planner = Planner(bot, store, updater, clock)
        self._tasks = Tasks()
        self.calls = CallTracker(bot.scheme, store, on_rejection)
        self.responder = Responder(bot, store, limiter, self.calls, self._tasks)
        self._outage_logged = False
        self._halting = False
        self._next_report_at = 0.0

    @property
    def backlog(self) -> int:
        """The number of cards that are waiting to be posted or edited."""
        return len(self._jobs)

    @property
    def may_send(self) -> bool:
        """Whether the lock is still held. It may be lost before `halt`, and two senders would clash."""
        return not self._halting and (self._bot.local or self._store.database.holds(self._bot.identity))

    def wake(
        self, ask_id: str, destination: str, owner: str, *, settled: bool = False, is_awaited: bool = False
    ) -> None:
        """Start the job for a delivery, or make the running one plan again."""
        if job := self._jobs.get((ask_id, destination)):
            job.stale = True
            if job.ticket and not job.ticket.done():
                job.ticket.set_result(False)
        else:
            job = self._jobs[ask_id, destination] = Job(
                ask_id, destination, owner, asyncio.get_running_loop().time(), is_awaited
            )
            self._tasks.spawn(self._converge(job, settled))

    async def wake_dirty(self) -> None:
        """Wake every delivery that the store marks as dirty."""
        for delivery, owner in await self._store.deliveries.dirty_with_owners(self._bot.identity):
            job = self._jobs.get((delivery.ask_id, delivery.destination))
            if not (job and job.plan and job.plan.delivery.dirty == delivery.dirty):
                self.wake(delivery.ask_id, delivery.destination, owner)

    async def move(self, chat: str, new_chat: str) -> None:
        """Post a chat's open cards again, under the chat's new id."""
        await self.calls.wait(self._in_flight_s)  # or a post to the old chat would be stored after the move
        deliveries, records, bot = self._store.deliveries, self._store.messages, self._bot.identity
        await self._store.write(deliveries.move(bot, chat, new_chat), records.retire_chat(bot, chat))
        for delivery in await deliveries.dirty(bot):
            await self._updater.catch_up(delivery.ask_id)

    async def flush(self, timeout: float) -> None:
        """Wait until everything has been sent, for at most `timeout` seconds."""
        await self._tasks.wait(timeout)

    async def halt(self) -> None:
        """Stop, but let calls end first: one cut short would be made again, and might post twice."""
        self._halting = True
        await self.calls.wait(self._in_flight_s)
        await self._tasks.cancel()
        self._jobs.clear()
        self._halting = False

    async def _converge(self, job: Job, settled: bool) -> None:
        """Make calls, and retry those that fail, until the chat matches the store."""
        try:
            if settled:
                await asyncio.sleep(_AGENT_HEAD_START_S)
            while not self._halting:
                try:
                    has_more = await self._advance(job) and job.plan and job.plan.steps
                    if not (has_more or job.stale):
                        self._outage_logged = False
                        return
                except Unavailable as error:
                    if not self._outage_logged:
                        log.warning("delivery is held up: %s", error)
                    self._outage_logged = True
                    job.stale = True
                    await asyncio.sleep(1)
        except NotFound:
            pass  # pruned meanwhile
        finally:
            del self._jobs[job.ask_id, job.destination]
            if not self._jobs:
                self._limiter.forget_idle()

    async def _advance(self, job: Job) -> bool:
        """Make the next call when its turn comes. Return False if there is none to make."""
        # Reads end in any order, and cards must join their chat's queue in the order that they were asked.
        # Tokens take turns here too, and so do first reads and later ones, in case the store is what is slow.
        reading = Rank(0, job.ask_id, (job.owner, "again" if job.plan else "first"))
        with self._limiter.queue_for(job.destination, ()).turn(reading) as turn:
            await turn
            step = await self._planner.next_step(job)
        if not step or not (plan := job.plan):
            return False
        chat = self._bot.chat(plan.delivery.address).id
        rates = self._bot.rates(chat, step.call)
        queue = self._limiter.queue_for(chat, rates)
        loop = asyncio.get_running_loop()
        job.ticket = loop.create_future() if step.priority > Priority.QUESTION else None
        if job.ticket and job.stale:
            return True
        queued_at = loop.time()
        work = step.work if self._limiter.paced and rates and not job.is_awaited else None
        with self._bursts.waiting(job, work) if work else nullcontext():
            if work is Work.REMINDER:
                await self._bursts.gather_reminders(job)
            with queue.turn(_rank(job, plan.ask, step), job.ticket) as turn:
                if not await turn:
                    return True
                self._report_backlog(job.destination, waited=loop.time() - queued_at)
                try:
                    return await self._take_turn(job, plan, step, rates, work)
                except BotError as error:
                    failure = error
                    delay = job.retry.schedule(error, queue)
        await self._recover(job, failure)
        await asyncio.sleep(delay)
        return True

    async def _take_turn(
        self, job: Job, plan: Plan, step: Step, rates: Sequence[Rate], work: Work | None
    ) -> bool:
        """Make a step's call unless it is no longer needed. Return False if this process may not send."""
        if not (plan.ever_shown or plan.ask.request.notice):  # a notice needs no tap to be heard
            await self._before_first_post()
        # The plan is renewed after each wait, which is what merges edits and drops needless posts.
        if not await self._is_next(job, step):
            return True
        if work is Work.CARD:
            await self._bursts.gather_cards(job)
        await self._limiter.spend(rates)
        if not await self._is_next(job, step):
            self._limiter.refund(rates)
        elif not self.may_send:
            return False
        elif work:
            await self._send_in_burst(job, work, rates)
        else:
            await self._send(job)
        return True

    def _report_backlog(self, destination: str, waited: float) -> None:
        now = asyncio.get_running_loop().time()
        if waited > _LATE_S and now >= self._next_report_at:
            self._next_report_at = now + _REPORT_EVERY_S
            message = "%s: messages are going out %.0f s late; this bot has a backlog of %d cards"
            log.warning(message, destination, waited, self.backlog)

    async def _is_next(self, job: Job, expected: Step) -> bool:
        step = await self._planner.next_step(job)
        return step is not None and (step.call, step.work) == (expected.call, expected.work)

    async def _send_in_burst(self, job: Job, work: Work, rates: Sequence[Rate]) -> None:
        """Post a card or a reminder, together with others and without a notification if it is one of many."""
        plan = job.plan
        assert plan
        others = self._bursts.others(job, work, self._limiter.room(rates, SOON_S))
        plans = await self._planner.stacks.choose(plan, work, others)
        plan.silent = self._bursts.is_silent(job, work, plans)
        if len(plans) > 1:
            plan.steps[0] = plan.steps[0]._replace(send=partial(self._planner.stacks.send, plan, work, plans))
        await self._send(job)
        self._bursts.note_posted(job, work, plans, silent=plan.silent)

    async def _send(self, job: Job) -> None:
        plan = job.plan
        assert plan
        await self.calls.track(self._make_call(job, plan))
        for ask_id in plan.also_served:
            self.wake(ask_id, job.destination, job.owner)

    async def _make_call(self, job: Job, plan: Plan) -> None:
        step = plan.steps.pop(0)
        job.in_doubt.update(step.edits)
        statements = await step.send()
        job.in_doubt.difference_update(step.edits)
        job.retry.failures = 0
        # A notice's delivery stays dirty until the next plan has found it complete, and has said so.
        plan.is_outdated |= not plan.steps and plan.owes_notice
        job.stale |= plan.is_outdated
        last = not (plan.steps or plan.is_outdated)
        await self.calls.save([*statements, self._store.deliveries.sent(plan.delivery, last=last)])

    async def _recover(self, job: Job, error: BotError) -> None:
        """Prepare the next try after a failed call, or give the delivery up if none could succeed."""
        plan, store = job.plan, self._store
        job.stale = True
        if plan is None:
            return
        if isinstance(error, Moved) and plan.ask.is_open and error.chat != plan.delivery.chat:
            await self.move(plan.delivery.chat, error.chat)
            if plan.ask.request.notice:  # `move` leaves it, since it is not among the chat's open cards
                await store.write(store.deliveries.set(plan.delivery, chat=error.chat))
        elif job.retry.try_simpler(error):
            return
        elif isinstance(error, NoFiles) and plan.as_files:
            log.warning("%s: %s; sending text as pages", job.destination, error, extra={"ask": job.ask_id})
            self._planner.avoid_files(job.destination)
        elif isinstance(error, Transient):
            if plan.delivery.trouble != str(error):
                log.warning("%s: %s; trying again", job.destination, error, extra={"ask": job.ask_id})
                self._tasks.spawn(
                    store.write(store.deliveries.set(plan.delivery, trouble=str(error)), durable=False)
                )
        else:
            log.warning("%s: %s", job.destination, error, extra={"ask": job.ask_id})
            if plan.withholds_buttons or not plan.ever_shown:
                await self._updater.apply(job.ask_id, Failed(job.destination, str(error)))
            await store.write(store.deliveries.clean(plan.delivery), durable=False)


def _rank(job: Job, ask: Ask, step: Step) -> Rank:
    """Rank a call so that tokens take turns, as do a token's agents, and an agent's new and old cards."""
    if step.priority is Priority.RESPONSE:
        return Rank(step.priority, ask.id)
    if step.priority is Priority.QUESTION and job.is_awaited:
        return Rank(step.priority, ask.id, (ask.owner,))  # before all else of its token's
    work = "new" if step.priority is Priority.QUESTION else "upkeep"
    return Rank(step.priority, ask.id, (ask.owner, ask.request.agent or "", work))
