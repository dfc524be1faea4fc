"""Keeps two installations on one machine from listening to one app.

DingTalk gives each message to any one of an app's sockets, and never says that there are several.
"""

import asyncio
import hmac
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from yourcall.bot import BotInUse
from yourcall.bots.dingtalk.config import DingTalkConfig
from yourcall.util.tasks import Tasks

_TOUCH_INTERVAL_S = 1.0
_STALE_AFTER_S = 5.0  # shorter than the wait before a suspended process loses its bots
_IN_USE_PAUSE_S = 5.0


@asynccontextmanager
async def sole_listener(config: DingTalkConfig) -> AsyncIterator[None]:
    """Hold the app's lock file. Raises BotInUse if a process that is not suspended holds it."""
    app = f"listener {config.api_url} {config.client_id}".encode()
    name = hmac.digest(config.client_secret.get_secret_value().encode(), app, "sha256")[:12].hex()
    file = Path(tempfile.gettempdir(), f"yourcall-{name}.lock")
    lock, touching = FileLock(file, mode=0o600, thread_local=False), Tasks()

    def hold() -> None:
        if not lock.is_locked:
            lock.acquire(blocking=False)
        file.touch(mode=0o600)

    async def keep_holding() -> None:
        while True:
            await asyncio.sleep(_TOUCH_INTERVAL_S)
            with suppress(OSError):
                hold()

    with suppress(OSError):  # the folder may be read-only, or the file another user's
        try:
            hold()
        except Timeout:
            if time.time() - file.stat().st_mtime < _STALE_AFTER_S:
                raise BotInUse("DingTalk app", _IN_USE_PAUSE_S) from None
    touching.spawn(keep_holding())
    try:
        yield
    finally:
        await touching.cancel()
        lock.release()
