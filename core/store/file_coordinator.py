"""How the processes that share a SQLite file take turns and wake one another.

They use a folder beside it. A lock is a locked file there, with a heartbeat file that its holder keeps
touching. Each process locks two more files. One is named after the loopback UDP port on which it receives the
ids of asks that others have changed. The other is named after the process's id, and shows that it exists.
"""

import asyncio
import os
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote

from filelock import BaseFileLock, FileLock, Timeout

_LEASE_S = 10.0

_PORT_PREFIX = "bell-"
_PROCESS_PREFIX = "process-"
_MAX_IDS_PER_DATAGRAM = 50


class _Held(NamedTuple):
    lock: BaseFileLock
    inode: int | None


class _Heartbeat(NamedTuple):
    mtime_ns: int | None
    seen_at: float
    silence_s: float


class FileCoordinator(asyncio.DatagramProtocol):
    """Gives a SQLite database the locks and notifications that PostgreSQL has built in."""

    def __init__(self, folder: Path, process_id: str, on_change: Callable[[str], None]) -> None:
        self._folder = folder
        self._on_change = on_change
        self._held: dict[str, _Held] = {}
        self._heartbeats: dict[Path, _Heartbeat] = {}
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._transport: asyncio.DatagramTransport
        self._port_file = ""
        self._process_file = _PROCESS_PREFIX + process_id

    @classmethod
    async def join(cls, database: Path, process_id: str, on_change: Callable[[str], None]) -> Self:
        """Start a coordinator that calls `on_change` with the id of each ask that another process changes."""
        folder = database.with_name(f"{database.name}-locks")
        folder.mkdir(mode=0o700, exist_ok=True)
        self = cls(folder, process_id, on_change)
        loop = asyncio.get_running_loop()
        self._transport, _ = await loop.create_datagram_endpoint(lambda: self, local_addr=("127.0.0.1", 0))
        self._port_file = f"{_PORT_PREFIX}{self._transport.get_extra_info('sockname')[1]}"
        while not self._keep(self._process_file):
            await asyncio.sleep(0)
        self.remove_stale_files()
        return self

    def leave(self) -> None:
        """Release every lock, and close the sockets."""
        for name in list(self._held):
            self._unlock(name)
        self._transport.close()
        self._socket.close()

    def hold(self, lock: str) -> bool:
        """Take or keep a lock. A holder that stops calling this loses the lock after ten seconds."""
        name = _file_name(lock)
        file, heartbeat = self._folder / name, self._folder / f"{name}.pulse"
        if name in self._held and not self.holds(lock):
            self._unlock(name)
            return False
        if name not in self._held and not self._lock(name):
            if self._silence(heartbeat) < _LEASE_S:
                return False
            # Its holder is alive but suspended, as after Ctrl-Z. It keeps a lock on a deleted file.
            with suppress(OSError):
                file.unlink()
            if not self._lock(name):
                return False
        self._heartbeats.pop(heartbeat, None)
        with suppress(OSError):
            heartbeat.touch(mode=0o600)
        return True

    def holds(self, lock: str) -> bool:
        """Return whether this process has the lock, and no other has replaced its file."""
        held = self._held.get(_file_name(lock))
        return held is not None and held.inode == _stat(held.lock.lock_file, "st_ino")

    def release(self, lock: str) -> None:
        """Release a lock, if this process holds it."""
        self._unlock(_file_name(lock))

    def is_alive(self, process_id: str) -> bool:
        """Return whether another process with this id has the database open."""
        name = _PROCESS_PREFIX + _file_name(process_id)
        return (self._folder / name).exists() and not self._remove_if_free(name)

    def remove_stale_files(self) -> None:
        """Remove the files of processes that have died, and restore this one's if they are missing."""
        with suppress(OSError):
            for name in self._others(_PORT_PREFIX, _PROCESS_PREFIX):
                self._remove_if_free(name)
            self._keep(self._port_file)
            self._keep(self._process_file)

    def announce(self, ask_ids: Sequence[str]) -> None:
        """Tell the other processes that these asks have changed."""
        # Only a hint: whoever misses it finds out at the next poll.
        with suppress(OSError, ValueError):
            for name in self._others(_PORT_PREFIX):
                address = ("127.0.0.1", int(name.removeprefix(_PORT_PREFIX)))
                for start in range(0, len(ask_ids), _MAX_IDS_PER_DATAGRAM):
                    self._socket.sendto(
                        " ".join(ask_ids[start : start + _MAX_IDS_PER_DATAGRAM]).encode(), address
                    )

    def datagram_received(self, data: bytes, addr: object) -> None:
        for ask_id in data.decode("ascii", "replace").split():
            self._on_change(ask_id)

    def _keep(self, name: str) -> bool:
        """Lock one of this process's own files. Another process may remove it just before it is locked."""
        file = self._folder / name
        if not file.exists():
            self._unlock(name)
        return (name in self._held or self._lock(name)) and file.exists()

    def _remove_if_free(self, name: str) -> bool:
        if free := self._lock(name):
            self._unlock(name)
        return free

    def _lock(self, name: str) -> bool:
        lock = FileLock(file := self._folder / name, mode=0o600, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        self._held[name] = _Held(lock, _stat(file, "st_ino"))
        return True

    def _unlock(self, name: str) -> None:
        if held := self._held.pop(name, None):
            # Shared locks keep their files, or two processes could lock two files of the same name.
            if name.startswith((_PORT_PREFIX, _PROCESS_PREFIX)):
                with suppress(OSError):
                    (self._folder / name).unlink()
            held.lock.release()

    def _silence(self, heartbeat: Path) -> float:
        """Return the seconds since a heartbeat changed, less any for which this process was suspended."""
        mtime_ns, now = _stat(heartbeat, "st_mtime_ns"), time.monotonic()
        last = self._heartbeats.get(heartbeat)
        silence = last.silence_s + min(now - last.seen_at, 1) if last and last.mtime_ns == mtime_ns else 0
        self._heartbeats[heartbeat] = _Heartbeat(mtime_ns, now, silence)
        return silence

    def _others(self, *kinds: str) -> list[str]:
        names = os.listdir(self._folder)  # noqa: PTH208 - this runs at every commit
        return [
            name
            for name in names
            if name.startswith(kinds) and name not in (self._port_file, self._process_file)
        ]


@lru_cache(maxsize=64)
def _file_name(name: str) -> str:
    return quote(name, safe="")


def _stat(file: Path | str, field: str) -> int | None:
    try:
        return int(getattr(os.stat(file), field))  # noqa: PTH116 - this runs at every call to a platform
    except FileNotFoundError:
        return None
