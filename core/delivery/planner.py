"""Reads from the store what a job's plan is made of, and renews the plan when its ask has changed."""

from yourcall.bot import Bot
from yourcall.delivery.job import Job
from yourcall.delivery.large_actions import prepare_card
from yourcall.delivery.plan import Plan, Step
from yourcall.delivery.stacks import Stacks
from yourcall.errors import Unavailable
from yourcall.model.chat import Message
from yourcall.model.events import Delivered
from yourcall.store.deliveries import Delivery
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock

_NO_FILES_S = 3600.0  # after this long files are tried again, in case the bot has been given the right


class Planner:
    """Makes the plans of one bot's jobs."""

    def __init__(self, bot: Bot, store: Store, updater: AskUpdater, clock: Clock) -> None:
        self.stacks = Stacks(bot, store, self.next_step)
        self._bot = bot
        self._store = store
        self._updater = updater
        self._clock = clock
        self._no_files_until: dict[str, float] = {}  # by destination

    async def next_step(self, job: Job) -> Step | None:
        """Return the job's next call. If a new plan has none, the delivery is marked as up to date."""
        if job.stale:
            job.stale = False
            try:
                job.plan = await self._plan(job)
                if job.plan and not job.plan.steps:
                    await self._finish(job.plan)
            except Unavailable:
                job.stale = True  # the error may go to another job, which is choosing what to stack
                raise
        return job.plan.steps[0] if job.plan and job.plan.steps else None

    def avoid_files(self, destination: str) -> None:
        """Have plans for a destination send text as pages, for a while."""
        self._no_files_until[destination] = self._clock.now() + _NO_FILES_S

    async def _plan(self, job: Job) -> Plan | None:
        bot, store = self._bot, self._store
        # The delivery is read no later than the ask, so that a change that is missed leaves it dirty.
        if not (found := await store.deliveries.outdated(job.ask_id, job.destination, bot.identity)):
            return None
        delivery, version, records = found
        ask = store.asks.cached(job.ask_id, version) or await self._updater.get(job.ask_id)
        await prepare_card(ask)
        return Plan(
            bot,
            self._clock,
            store.attachments,
            ask,
            delivery,
            [record._replace(shows="") if record.message in job.in_doubt else record for record in records],
            await self._card_of(ask.request.follows, delivery) if ask.request.follows else None,
            job.retry,
            self.stacks.update,
            as_files=bot.sends_files and self._no_files_until.get(job.destination, 0) <= self._clock.now(),
        )

    async def _finish(self, plan: Plan) -> None:
        if plan.owes_notice:
            await self._updater.apply(plan.ask.id, Delivered(plan.delivery.destination))
        await self._store.write(self._store.deliveries.clean(plan.delivery), durable=False)

    async def _card_of(self, ask_id: str, delivery: Delivery) -> Message | None:
        """Return the card that another ask has had in a delivery's place."""
        for record in await self._store.messages.of(ask_id):
            if record.was_card and (record.bot, record.destination) == (delivery.bot, delivery.destination):
                return record.message
        return None
