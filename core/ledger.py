"""The one way in which asks change: through the state machine, into the store, out to listeners."""

import asyncio
from collections.abc import Callable
from weakref import WeakValueDictionary

from yourcall import machine
from yourcall.clock import Clock
from yourcall.errors import NotFound
from yourcall.events import Event, Outcome
from yourcall.state import Ask
from yourcall.store import Store
from yourcall.store.database import Statement
from yourcall.store.links import Kind, Link


class Ledger:
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store = store
        self._clock = clock
        # The store's compare-and-set decides between processes; these keep one person's taps in order.
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.listeners: list[Callable[[Outcome], None]] = []
        """Called once a change is durable. Another process's change comes without its records."""

    async def get(self, ask_id: str) -> Ask:
        if ask := await self._store.asks.get(ask_id):
            return ask
        raise NotFound.of(ask_id)

    async def apply(self, ask_id: str, event: Event, link: Link | None = None) -> Outcome:
        """Commit an event, together with the message that brought it if that is new to the store."""
        store = self._store
        async with self._turns.setdefault(ask_id, asyncio.Lock()):
            while True:
                before = await self.get(ask_id)
                if (
                    link
                    and link.kind is Kind.REPLY
                    and await store.links.get(link.bot, link.message.chat, link.message.id)
                ):
                    return Outcome(before)
                outcome = machine.apply(before, event, self._clock.now())
                after = outcome.ask
                changed = after.version != before.version
                statements = [store.asks.update(after)] if changed else []
                if link:
                    statements.append(store.links.add(link))
                if statements:
                    statements.append(store.slots.soil(after))
                elif not outcome.records:
                    return outcome
                if await self.commit(outcome, statements, settles=changed and not after.is_open):
                    return outcome

    async def commit(self, outcome: Outcome, statements: list[Statement], *, settles: bool) -> bool:
        ask, asks = outcome.ask, self._store.asks
        if outcome.records:
            statements.append(asks.audit(ask, self._clock.now(), *outcome.records))
        if settles and ask.request.callback_url:
            statements.append(asks.owe_callback(ask))
        if committed := await self._store.write(*statements, announce=ask.id):
            asks.committed(ask)
            self._publish(outcome)
        return committed

    async def catch_up(self, ask_id: str) -> None:
        """Tell the listeners of a change that was made elsewhere."""
        if ask := await self._store.asks.get(ask_id):
            self._publish(Outcome(ask))

    def _publish(self, outcome: Outcome) -> None:
        for listener in self.listeners:
            listener(outcome)
