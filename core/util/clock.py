"""The time, the gaps in it, and an alarm. Tests inject `yourcall.testing.ManualClock`."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Any, Protocol

AlarmCallback = Callable[[], Awaitable[None]]

_MAX_PULSE_GAP_S = 5.0
_RECONNECT_S = 5.0
_SCHEDULING_DELAY_S = 1.0


class Alarm(Protocol):
    """A timer that calls its callback at the time that was last set."""

    def set(self, at: float) -> None:
        """Fire once, at this time or as soon after as possible, in place of any earlier setting."""

    def close(self) -> None: ...


class Clock:
    """The database's time, so that processes on several machines agree on every deadline and lease."""

    def __init__(self) -> None:
        self.offset = 0.0
        self._pulse = self._awake_since = self.now()
        self.sleeps = 0

    def now(self) -> float:
        """Return the database's time, in seconds since 1970."""
        return time.time() + self.offset

    def correct(self, offset: float) -> None:
        """Set how far the database's clock is ahead of this machine's."""
        shift, self.offset = offset - self.offset, offset
        self._pulse += shift
        self._awake_since += shift

    def pulse(self) -> None:
        """Note that the process is running. Call it twice a second: a long gap counts as an outage."""
        now = self.now()
        if now - self._pulse > _MAX_PULSE_GAP_S:
            self._awake_since = now + _RECONNECT_S
            self.sleeps += 1
        self._pulse = now

    def note_outage(self) -> None:
        """Record that taps could not be received until now."""
        self._awake_since = max(self._awake_since, self.now())

    def awake_since(self) -> float:
        """Return the time at which the latest outage or sleep ended."""
        self.pulse()
        return self._awake_since

    def alarm(self, callback: AlarmCallback) -> Alarm:
        """Create an alarm that calls `callback` by this clock."""
        return _ScheduledAlarm(callback, self)


class _ScheduledAlarm:
    """One APScheduler job. Deadlines live in the store, so it holds nothing that a crash could lose."""

    def __init__(self, callback: AlarmCallback, clock: Clock) -> None:
        self._callback = callback
        self._clock = clock
        self._scheduler: Any = None
        self._scheduling: asyncio.TimerHandle | None = None

    def set(self, at: float) -> None:
        if self._scheduler:
            self._schedule(at)
            return
        if self._scheduling:
            self._scheduling.cancel()
        # APScheduler is slow to load, and a command's card should not wait for it.
        delay_s = min(at - self._clock.now(), _SCHEDULING_DELAY_S)
        self._scheduling = asyncio.get_running_loop().call_later(delay_s, self._schedule, at)

    def close(self) -> None:
        if self._scheduling:
            self._scheduling.cancel()
        if self._scheduler:
            self._scheduler.remove_all_jobs()
            self._scheduler.shutdown(wait=False)

    def _schedule(self, at: float) -> None:
        from apscheduler.schedulers.asyncio import AsyncIOScheduler
        from apscheduler.triggers.date import DateTrigger

        if not self._scheduler:
            # By default a job is dropped if it is a second late, or if its last run has not ended.
            self._scheduler = AsyncIOScheduler(
                timezone=UTC, job_defaults={"misfire_grace_time": None, "max_instances": 1000}
            )
            self._scheduler.start()
        trigger = DateTrigger(datetime.fromtimestamp(at - self._clock.offset, UTC), UTC)
        self._scheduler.add_job(self._callback, trigger, id="due", replace_existing=True)
