"""The little that differs between SQLite and PostgreSQL. All SQL above it is written once, with `?`."""

import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from yourcall.errors import YourcallError
from yourcall.util.forking import OPENED_BEFORE_FORK

Row = Sequence[Any]


class Statement(NamedTuple):
    """One SQL statement of a write, with a `?` for each parameter."""

    sql: str
    params: Sequence[object] = ()
    guard: bool = False  # it must change a row, or its whole write is dropped
    exclusive: str = ""  # from here to their commits, writes that give the same name go one at a time


@dataclass
class DatabaseTiming:
    """How long a database waits. The first field is for SQLite, and the others are for PostgreSQL."""

    busy_timeout_s: float = 10.0  # for another program's lock
    try_timeout_s: float = 5.0  # for one try; no call takes more than twice as long
    heartbeat_s: float = 0.5
    lease_s: float = 15.0  # the server frees the locks of a process that is silent for this long


class Condition(NamedTuple):
    """Part of a WHERE clause, with its parameters."""

    sql: str
    params: tuple[object, ...] = ()

    def __and__(self, other: "Condition") -> "Condition":
        return Condition(f"({self.sql}) AND ({other.sql})", self.params + other.params)


class Database(ABC):
    """A handle on a database. Its methods raise Unavailable during an outage, and work again after it."""

    on_change: Callable[[str], None] = staticmethod(lambda ask_id: None)
    """Called with the id of an ask that another writer has changed. A notification may be lost."""

    def __init__(self, timing: DatabaseTiming) -> None:
        self.timing = timing
        self.process_id = ""
        """Names this handle, once it is open, among all that have ever had the database open."""
        self.clock_offset = 0.0
        """Seconds to add to `time.time()` to get the database's time."""
        self._opener_pid: int | None = None

    async def open(self) -> None:
        """Connect. The handle then belongs to this process, and not to any that is forked from it."""
        self._opener_pid = os.getpid()
        self.process_id = secrets.token_hex(16)
        await self._open()

    async def close(self) -> None:
        """Disconnect and release every lock. In a forked child it does nothing, as they are the parent's."""
        if self._opener_pid == os.getpid():
            await self._close()

    @abstractmethod
    async def _open(self) -> None: ...

    @abstractmethod
    async def _close(self) -> None: ...

    @abstractmethod
    async def read(self, sql: str, *params: object) -> Sequence[Row]:
        """Run a query, and return all of its rows."""

    @abstractmethod
    async def write(self, *statements: Statement, announce: str | None = None, durable: bool = True) -> bool:
        """Commit all of the statements, or none if a guard fails; then tell other processes the ask's id.

        A write that is not `durable` survives the death of this process, but perhaps not a power cut.
        """

    async def announce(self, news: str) -> None:
        """Pass a word to the other processes' `on_change`, and store nothing."""
        await self.write(announce=news, durable=False)

    @abstractmethod
    async def has_table(self, name: str) -> bool:
        """Return whether a table exists."""

    @abstractmethod
    async def hold(self, lock: str) -> bool:
        """Take or keep a lock, without waiting. Call it every second or so: it says False once it is lost.

        A lock dies with its holder, and is taken from one that is suspended or is cut off for long.
        """

    async def is_taken(self, lock: str) -> bool:
        """Return whether another process has a lock that this one does not mean to keep."""
        if is_free := await self.hold(lock):
            await self.release(lock)
        return not is_free

    @abstractmethod
    def holds(self, lock: str) -> bool:
        """Return whether the lock is still held, as far as this process can tell without waiting."""

    @abstractmethod
    async def release(self, lock: str) -> None:
        """Release a lock, if this handle holds it."""

    @abstractmethod
    async def is_alive(self, process_id: str) -> bool:
        """Whether that handle is open in a process that exists, even one that is suspended or cut off.

        A database server that restarts forgets every process until it connects again.
        """

    async def changed_elsewhere(self) -> bool:
        """Return False only if no other process has written since the last call."""
        return True

    def ddl(self, script: str) -> str:
        """Translate a migration into this database's dialect."""
        return script

    def _refuse_if_inherited(self) -> None:
        """A forked child's copy would act in its parent's name, and wait for tasks that only run there."""
        if self._opener_pid not in (None, os.getpid()):
            raise YourcallError(OPENED_BEFORE_FORK)
