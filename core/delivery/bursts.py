"""Notices when a chat has more cards or reminders waiting than it can soon take."""

import asyncio
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from cachetools import LRUCache

from yourcall.delivery.job import Job
from yourcall.delivery.plan import Plan, Work

SOON_S = 3.0
_GATHER_S = 0.25  # long enough for the next of a burst to arrive, and too short for a person to notice
_MAX_GATHER_S = 1.0  # while more keep arriving
_GATHER_REMINDERS_S = 2.0
_MAX_GAP_S = 1.0  # between a message and the arrival of a job that still belongs to its burst
_NOTIFY_AGAIN_S = 300.0
_MAX_REMEMBERED = 2000


class Bursts:
    """The jobs that are waiting to post in each destination, and when each destination was last notified."""

    def __init__(self, max_stack: int) -> None:
        self._max_stack = max_stack
        self._waiting: dict[tuple[str, Work], dict[str, Job]] = {}
        self._posted_at: LRUCache[Hashable, float] = LRUCache(_MAX_REMEMBERED)
        self._notified_at: LRUCache[Hashable, float] = LRUCache(_MAX_REMEMBERED)

    @contextmanager
    def waiting(self, job: Job, work: Work) -> Iterator[None]:
        """Count a job among those that wait, so that another may do its work along with its own."""
        key = job.destination, work
        self._waiting.setdefault(key, {})[job.ask_id] = job
        try:
            yield
        finally:
            del self._waiting[key][job.ask_id]
            if not self._waiting[key]:
                del self._waiting[key]

    async def gather_cards(self, job: Job) -> None:
        """Give a burst time to arrive, if a message has only just gone or the caller has announced one."""
        key = job.destination, Work.CARD
        since = job.started_at if job.in_burst else self._posted_at.get(key, -math.inf)
        if job.plan and job.plan.ask.request.together:
            since = max(since, job.started_at)
        waiting, limit = self._waiting[key], _now() + _MAX_GATHER_S
        while _count_unserved(waiting.values()) < self._max_stack:
            if (left := min(since + _GATHER_S, limit) - _now()) < 0.001:
                return
            await asyncio.sleep(left)
            since = max(each.started_at for each in waiting.values())

    @staticmethod
    async def gather_reminders(job: Job) -> None:
        """Wait for the rest of a burst, since only its first reminder notifies. A change ends the wait."""
        assert job.ticket
        await asyncio.wait([job.ticket], timeout=job.started_at + _GATHER_REMINDERS_S - _now())

    def others(self, job: Job, work: Work, room: float) -> list[Job]:
        """Return the other jobs of this one's burst, oldest first. The chat can soon take `room` more."""
        waiting = [
            each for _, each in sorted(self._waiting[job.destination, work].items()) if each is not job
        ]
        is_backlog = _count_unserved(waiting) > room
        for each in (job, *waiting):
            each.in_burst |= is_backlog or bool(each.plan and each.plan.is_one_of_several)
        if work is Work.REMINDER:  # a burst's first ask may have had a card of its own
            job.in_burst |= any(each.in_burst for each in waiting)
        return [each for each in waiting if each.in_burst] if job.in_burst else []

    def is_silent(self, job: Job, work: Work, plans: Sequence[Plan]) -> bool:
        """Whether a message goes on with a burst of which each of its tokens has notified the same people."""
        return job.in_burst and all(
            job.started_at <= self._posted_at.get(key, -math.inf) + _MAX_GAP_S
            and _now() < self._notified_at.get(key, -math.inf) + _NOTIFY_AGAIN_S
            for key in _audiences(work, plans)
        )

    def note_posted(self, job: Job, work: Work, plans: Sequence[Plan], *, silent: bool) -> None:
        """Note that a message for these plans has gone."""
        self._posted_at[job.destination, work] = _now()
        for key in _audiences(work, plans):
            self._posted_at[key] = _now()
            if not silent:
                self._notified_at[key] = _now()


def _count_unserved(jobs: Iterable[Job]) -> int:
    """A job stays in the queue after another's message has done its work."""
    return sum(bool(job.plan and job.plan.steps and not job.stale) for job in jobs)


def _audiences(work: Work, plans: Sequence[Plan]) -> set[Hashable]:
    return {(plan.delivery.destination, work, plan.ask.owner, plan.card.mentions) for plan in plans}


def _now() -> float:
    return asyncio.get_running_loop().time()
