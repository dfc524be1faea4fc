"""How the processes that share a SQLite file take turns and wake one another.

They meet in a folder beside it. A role is a locked file there. So is each process's doorbell, named
after the loopback UDP port on which it hears the ids of asks that others have changed.
"""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import quote

from filelock import BaseFileLock, FileLock, Timeout

_BELL = "bell-"
_IDS_A_DATAGRAM = 50


class Neighbours(asyncio.DatagramProtocol):
    def __init__(self, folder: Path, on_change: Callable[[str], None]) -> None:
        self._folder = folder
        self._on_change = on_change
        self._held: dict[str, BaseFileLock] = {}
        self._sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._sender.setblocking(False)
        self._transport: asyncio.DatagramTransport
        self._bell = ""

    @classmethod
    async def join(cls, database: Path, on_change: Callable[[str], None]) -> Self:
        folder = database.with_name(f"{database.name}-locks")
        folder.mkdir(mode=0o700, exist_ok=True)
        self = cls(folder, on_change)
        loop = asyncio.get_running_loop()
        self._transport, _ = await loop.create_datagram_endpoint(lambda: self, local_addr=("127.0.0.1", 0))
        self._bell = f"{_BELL}{self._transport.get_extra_info('sockname')[1]}"
        self.forget_the_dead()
        return self

    def leave(self) -> None:
        for name in list(self._held):
            self.release(name)
        self._transport.close()
        self._sender.close()

    def hold(self, name: str) -> bool:
        if name not in self._held:
            lock = FileLock(self._folder / quote(name, safe=""), mode=0o600, thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                return False
            self._held[name] = lock
        return True

    def release(self, name: str) -> None:
        if lock := self._held.pop(name, None):
            # Roles keep their files: removing one could leave two processes locking two files of one name.
            if name.startswith(_BELL):
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
            lock.release()

    def forget_the_dead(self) -> None:
        with suppress(OSError):
            for bell in self._other_bells():
                if self.hold(bell):
                    self.release(bell)
            # A neighbour may have swept this one away in the instant before it was locked.
            if not (self._folder / self._bell).exists():
                self.release(self._bell)
            self.hold(self._bell)

    def tell(self, ask_ids: Sequence[str]) -> None:
        # Only a hint: whoever misses it finds out at the next poll.
        with suppress(OSError, ValueError):
            for bell in self._other_bells():
                address = ("127.0.0.1", int(bell.removeprefix(_BELL)))
                for start in range(0, len(ask_ids), _IDS_A_DATAGRAM):
                    self._sender.sendto(" ".join(ask_ids[start : start + _IDS_A_DATAGRAM]).encode(), address)

    def datagram_received(self, data: bytes, addr: object) -> None:
        for ask_id in data.decode("ascii", "replace").split():
            self._on_change(ask_id)

    def _other_bells(self) -> list[str]:
        names = os.listdir(self._folder)  # noqa: PTH208 - this runs at every commit
        return [name for name in names if name.startswith(_BELL) and name != self._bell]
