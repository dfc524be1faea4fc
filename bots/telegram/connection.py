"""Keeps updates coming: by long polling, or by keeping the webhook registered."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from yourcall.bot import Permanent, Transient
from yourcall.bots.telegram.errors import Contested, Hooked
from yourcall.bots.telegram.payloads import Json, sender

if TYPE_CHECKING:
    from yourcall.bots.telegram.bot import TelegramBot

log = logging.getLogger(__name__)

POLL_SECONDS = 10  # short, because only its end shows that the socket is alive
GRACE_SECONDS = 5.0
WATCH_SECONDS = 30.0

UPDATES = ["message", "callback_query"]  # Telegram remembers the last choice, whoever made it
BATCH = 100


class Poller:
    """Telegram forgets an update when a poll's offset passes it, so the offset moves only after a commit."""

    def __init__(self, bot: "TelegramBot") -> None:
        self._bot, self._hearing = bot, bot.hearing
        self._conflicts: deque[float] = deque(maxlen=3)

    async def run(self) -> None:
        try:
            await self._poll()
        except Contested:
            self._conflicts.append(time.monotonic())
            if not self._contested:
                raise
            raise Permanent(
                "another program keeps polling this Telegram bot and would take its answers: give both the "
                "same YOURCALL_DATABASE, point this one at the other with YOURCALL_URL, or make a second bot"
            ) from None
        finally:
            self._hearing.clear()

    @property
    def _contested(self) -> bool:
        """One conflict may be a predecessor's last poll. Three in two minutes are a rival."""
        return len(self._conflicts) == 3 and time.monotonic() - self._conflicts[0] < 120

    async def _poll(self) -> None:
        offset = 0
        while True:
            # Against a rival a quick poll always succeeds, and proves nothing.
            wait = POLL_SECONDS if self._hearing.is_set() or self._contested else 0
            batch = await self._get(offset, wait)
            # Telegram holds back a poll that repeats the last one's offset, and 1 confirms as little as 0.
            offset = await self._commit(batch) if batch else offset or 1
            # A batch of one may have been cut short too: that is how Telegram slows a repeated offset.
            if len(batch) not in (1, BATCH):
                self._hearing.set()

    async def _get(self, offset: int, wait: int) -> list[Json]:
        batch: list[Json] = await self._bot.api.call(
            "getUpdates", offset=offset, timeout=wait, allowed_updates=UPDATES, within=wait + GRACE_SECONDS
        )
        return sorted(batch, key=lambda update: update["update_id"])

    async def _commit(self, batch: list[Json]) -> int:
        """Handle people side by side, and each one's updates in order. Returns the next offset."""
        by_person: defaultdict[object, list[Json]] = defaultdict(list)
        for update in batch:
            by_person[sender(update)].append(update)
        handling = asyncio.gather(*map(self._in_order, by_person.values()))
        offset: int = batch[-1]["update_id"] + 1
        try:
            await asyncio.shield(handling)
        except asyncio.CancelledError:
            # An answer often ends the process that waited for it. Leave no button spinning, and no
            # update for the next process to handle again.
            with suppress(Exception):
                async with asyncio.timeout(2):
                    await handling
                    await self._get(offset, 0)
            raise
        return offset

    async def _in_order(self, updates: list[Json]) -> None:
        for update in updates:
            await self._bot.inbound.take(update)


class Registrar:
    """Registers the webhook, and watches whether Telegram gets through to it."""

    def __init__(self, bot: "TelegramBot") -> None:
        self._bot, self._hearing, self._url = bot, bot.hearing, bot.webhook_url

    async def run(self) -> None:
        try:
            await self._info()
            # Even if the address is set already: Telegram does not tell which secret it holds.
            secret = self._bot.config.webhook_secret
            await self._bot.api.call(
                "setWebhook", url=self._url, secret_token=secret, allowed_updates=UPDATES
            )
            await self._watch()
        finally:
            self._hearing.clear()

    async def _info(self) -> Any:
        info = await self._bot.api.call("getWebhookInfo")
        if info["url"] not in ("", self._url):
            raise Hooked(info["url"])
        return info

    async def _watch(self) -> None:
        known_failure, pause = None, 0.05
        while True:
            info = await self._info()
            if not info["url"]:
                raise Transient("somebody removed the Telegram webhook")
            failure = info.get("last_error_date")
            if not info["pending_update_count"]:
                self._hearing.set()
            elif failure != known_failure:
                self._hearing.clear()
                log.warning("Telegram cannot deliver to %s: %s", self._url, info.get("last_error_message"))
            known_failure = failure
            pause = 0.05 if self._hearing.is_set() else min(2 * pause, 5)
            await asyncio.sleep(WATCH_SECONDS if self._hearing.is_set() else pause)
