"""The order in which calls to one chat are made, so that no token or agent holds up another."""

import asyncio
import heapq
import itertools
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple


class Rank(NamedTuple):
    """A call's place in a queue. Groups take turns, and within a group the lowest rank goes first."""

    priority: int
    ask_id: str
    group: tuple[str, ...] = ()  # a path, such as a token and then its agent; () goes before every group


_Entry = tuple[Rank, int, asyncio.Future[bool]]


class _RoundRobin:
    """A priority queue with nested groups, which are served in turn however long each one is."""

    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._groups: OrderedDict[str, _RoundRobin] = OrderedDict()
        self._served: str | None = None

    def __bool__(self) -> bool:
        return bool(self._entries or self._groups)

    def push(self, entry: _Entry, group: Sequence[str]) -> None:
        """Add an entry to the group at this path."""
        if group:
            self._groups.setdefault(group[0], _RoundRobin()).push(entry, group[1:])
        else:
            heapq.heappush(self._entries, entry)

    def note_served(self, group: Sequence[str]) -> None:
        """Count a turn that the group at this path has had while the queue was empty."""
        if group:
            self._served = group[0]

    def pop(self) -> _Entry:
        """Remove and return the entry whose turn it is."""
        if self._entries:
            return heapq.heappop(self._entries)
        # Moving it only now puts it behind the groups that arrived during its turn.
        if self._served is not None and self._served in self._groups:
            self._groups.move_to_end(self._served)
        self._served, group = next(iter(self._groups.items()))
        entry = group.pop()
        if not group:
            del self._groups[self._served]
        return entry


class ChatQueue:
    """The calls that are waiting for one chat. At most `width` of them are made at a time."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._active = 0
        self._queue = _RoundRobin()
        self._arrivals = itertools.count()
        self._pause: asyncio.TimerHandle | None = None

    @property
    def idle(self) -> bool:
        """Whether the queue has no calls and no pause, and so can be dropped."""
        return not (self._active or self._queue or self._pause)

    @contextmanager
    def turn(self, rank: Rank, ticket: asyncio.Future[bool] | None = None) -> Iterator[asyncio.Future[bool]]:
        """Join the queue, and yield a ticket to await: True at its turn, or False if set so to leave."""
        ticket = ticket or asyncio.get_running_loop().create_future()
        if self._has_room and not self._queue:
            self._queue.note_served(rank.group)
            self._start(ticket)
        else:
            self._queue.push((rank, next(self._arrivals), ticket), rank.group)
        try:
            yield ticket
        finally:
            ticket.cancel()  # if it is still in the queue
            if not ticket.cancelled() and ticket.result():
                self._active -= 1
                self._admit()

    def pause(self, seconds: float, *, narrow: bool) -> None:
        """Start no call for a while, and with `narrow` only one at a time from then on."""
        loop = asyncio.get_running_loop()
        until = max(loop.time() + seconds, self._pause.when() if self._pause else 0)
        if self._pause:
            self._pause.cancel()
        self._pause = loop.call_at(until, self._resume)
        if narrow:
            self._width = 1

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    @property
    def _has_room(self) -> bool:
        return self._active < self._width and not self._pause

    def _admit(self) -> None:
        while self._queue and self._has_room:
            self._start(self._queue.pop()[2])

    def _start(self, ticket: asyncio.Future[bool]) -> None:
        if not ticket.done():
            self._active += 1
            ticket.set_result(True)
