"""The one way in which asks change: through the state machine, into the store, out to listeners."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from yourcall.errors import NotFound
from yourcall.model import machine
from yourcall.model.audience import NO_ROSTER, Roster
from yourcall.model.chat import Person
from yourcall.model.events import Act, Event, Transition, Typed
from yourcall.model.request import Request
from yourcall.model.state import Ask
from yourcall.store.database import Statement
from yourcall.store.messages import MessageKind, MessageRecord
from yourcall.store.store import Store
from yourcall.util.clock import Clock
from yourcall.util.tasks import KeyedLocks


class AskUpdater:
    """Applies events to asks, commits the results, and tells its `listeners`."""

    def __init__(
        self, store: Store, clock: Clock, roster_for: Callable[[Request, Person], Awaitable[Roster]]
    ) -> None:
        """`roster_for` looks up the facts by which the state machine judges what a person does."""
        self.roster_for = roster_for
        self._store = store
        self._clock = clock
        # The store's compare-and-set decides between processes; these keep one person's taps in order.
        self._locks = KeyedLocks()
        self.listeners: list[Callable[[Transition], None]] = []
        """Called once a change is durable. Another process's change comes without its audit records."""

    async def get(self, ask_id: str) -> Ask:
        """Return an ask as it is stored now, or raise NotFound."""
        if ask := await self._store.asks.get(ask_id):
            return ask
        raise NotFound.of(ask_id)

    async def apply(
        self, ask_id: str, event: Event | Callable[[], Event], record: MessageRecord | None = None
    ) -> Transition:
        """Commit an event, together with the message that brought it if that is new to the store.

        An event that goes stale is given as a function, which is called once the ask has been read.
        """
        store = self._store
        async with self._locks.of(ask_id):
            while True:
                before = await self.get(ask_id)
                if (
                    record
                    and record.kind is MessageKind.REPLY
                    and await store.messages.get(record.bot, record.message.chat, record.message.id)
                ):
                    return Transition(before)
                if isinstance(event, Act) and event.roster is NO_ROSTER:
                    event = replace(event, roster=await self.roster_for(before.request, event.person))
                transition = await self.try_out(before, event() if callable(event) else event)
                after = transition.ask
                changed = after.version != before.version
                statements = [store.asks.update(after)] if changed else []
                if record:
                    statements.append(store.messages.add(record))
                if statements:
                    statements.append(store.deliveries.mark_dirty(after))
                elif not transition.records:
                    return transition
                if await self.commit(transition, statements, settles=before.is_open and not after.is_open):
                    return transition

    async def try_out(self, ask: Ask, event: Event) -> Transition:
        """Return what an event does to an ask, without storing anything."""
        if isinstance(event, Typed) and machine.takes_interpreting(ask, event.text):
            # A library may be imported for it, which must not hold up other asks.
            return await asyncio.to_thread(machine.apply, ask, event, self._clock.now())
        return machine.apply(ask, event, self._clock.now())

    async def commit(self, transition: Transition, statements: list[Statement], *, settles: bool) -> bool:
        """Write the statements and audit records, and tell the listeners. Return False if a guard fails."""
        ask, asks = transition.ask, self._store.asks
        if transition.records:
            statements.append(asks.audit(ask, self._clock.now(), *transition.records))
            statements += [] if ask.is_open else self._store.rules.sync(ask)
        if settles and ask.request.callback_url:
            statements.append(self._store.callbacks.add(ask))
        if committed := await self._store.write(*statements, announce=ask.id):
            asks.cache_committed(ask)
            self._publish(transition)
        return committed

    async def catch_up(self, ask_id: str) -> None:
        """Tell the listeners of a change that was made elsewhere."""
        if ask := await self._store.asks.get(ask_id):
            self._publish(Transition(ask))

    def _publish(self, transition: Transition) -> None:
        for listener in self.listeners:
            listener(transition)
