"""The calls that serve several asks at once: posting a stack, editing it, and reminding of a burst."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from yourcall.bot import Bot, Gone
from yourcall.card import MAX_MENTIONS, Mention, Note
from yourcall.delivery.job import Job
from yourcall.delivery.plan import Plan, Work, item_digest
from yourcall.store.database import Statement
from yourcall.store.messages import MessageKind, MessageRecord
from yourcall.store.store import Store
from yourcall.util.tasks import KeyedLocks
from yourcall.views.headings import asker_lead
from yourcall.views.stacks import likeness, reminder_line, stack_of

_TITLE_CHARS = 40
_MIN_ALIKE = 5  # fewer are mixed with other asks, as a stack of their own would waste the chat's turn


class Stacks:
    """Makes one bot's shared calls. Each adds the other plans that it has served to `plan.also_served`."""

    def __init__(self, bot: Bot, store: Store, replan: Callable[[Job], Awaitable[object]]) -> None:
        """`replan` renews a job's plan if it is stale."""
        self._bot = bot
        self._store = store
        self._replan = replan
        self._editing = KeyedLocks()

    async def choose(self, plan: Plan, work: Work, others: Sequence[Job]) -> list[Plan]:
        """Return the plans that can share a message, `plan` among them, in the order of their asks."""
        if work is Work.REMINDER:
            return _in_order([plan, *[each for job in others if (each := await self._plan_for(job, work))]])
        # After a refusal an ask goes alone, so that it cannot fail for what is wrong with another.
        if plan.room_in_stack is None or plan.retry.plain:
            return [plan]
        kind, owner = likeness(plan.ask), plan.ask.owner
        alike = [job for job in others if kind and job.plan and likeness(job.plan.ask) == kind]
        own_first = sorted(others, key=lambda job: job.plan is None or job.plan.ask.owner != owner)
        heading = self._bot.measure(asker_lead(plan.ask)) + _TITLE_CHARS
        chosen, room = [plan], (self._bot.capacity or 0) - heading - plan.room_in_stack
        for job in alike if len(alike) + 1 >= _MIN_ALIKE else own_first:
            other = await self._plan_for(job, work)
            if other and other.room_in_stack is not None:
                if other.room_in_stack > room or len(chosen) == self._bot.max_stack:
                    break
                chosen.append(other)
                room -= other.room_in_stack
        return _in_order(chosen)

    async def send(self, plan: Plan, work: Work, plans: Sequence[Plan]) -> list[Statement]:
        """Post the one message that does the work of all these plans."""
        mentions = () if plan.silent else _mentions(plans)
        if work is Work.REMINDER:
            note = Note((reminder_line([each.ask for each in plans]),), silent=plan.silent, mentions=mentions)
            await self._bot.notify(plan.chat, plan.retry.formatted(note), plan.message)
            statements = [each.reminded() for each in plans]
        else:
            stack = stack_of({place: each.ask for place, each in enumerate(plans, 1)})
            message = await self._bot.post_stack(
                plan.chat, replace(stack, silent=plan.silent, mentions=mentions)
            )
            statements = [
                done for place, each in enumerate(plans, 1) for done in each.stacked(message, place)
            ]
        plan.also_served += (each.ask.id for each in plans)
        return statements

    async def update(self, plan: Plan, stacked: MessageRecord) -> list[Statement]:
        """Make a stack show all of its asks as they are now."""
        store, message = self._store, stacked.message
        async with self._editing.of(message):
            records = await store.messages.all(stacked.bot, message.chat, message.id)
            members = [(record, ask) for record in records if (ask := await store.asks.get(record.ask_id))]
            plan.also_served += (ask.id for _, ask in members)
            try:
                stack = stack_of({record.place: ask for record, ask in members})
                await self._bot.update_stack(message, plan.retry.formatted(stack))
            except Gone:
                retired = (record._replace(kind=MessageKind.RETIRED) for record in records)
                return [
                    *map(store.messages.put, retired),
                    *(store.deliveries.mark_dirty(ask) for _, ask in members),
                ]
        return [
            store.messages.put(record._replace(shows=item_digest(ask, record.place)))
            for record, ask in members
        ]

    async def _plan_for(self, job: Job, work: Work) -> Plan | None:
        await self._replan(job)
        return job.plan if job.plan and job.plan.steps and job.plan.steps[0].work is work else None


def _in_order(plans: Sequence[Plan]) -> list[Plan]:
    return sorted(plans, key=lambda plan: plan.ask.id)


def _mentions(plans: Sequence[Plan]) -> tuple[Mention, ...]:
    return tuple(dict.fromkeys(mention for plan in plans for mention in plan.card.mentions))[:MAX_MENTIONS]
