"""Keeps updates coming: by long polling, or by keeping the webhook registered."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import SecretStr
from telegram import Update

from yourcall.bot import Bot, BotInUse, Transient
from yourcall.bots.telegram.api import GRACE_S, MAX_BATCH, POLL_S, UPDATE_TYPES, Api, Hidden
from yourcall.bots.telegram.errors import PollConflict, as_bot_errors

log = logging.getLogger(__name__)

_PROBE_S = 1  # a poll that lasts this long shows that no other program polls, since that would end it
_FIRST_PROBE_S = 4  # Telegram may delay a conflict by three seconds
_CONFIRM_WAIT_S = 0.25  # for another program to confirm the updates that it is handling
_IN_USE_PAUSE_S = 300.0
_CLOSE_TIMEOUT_S = 2


class Poller:
    """Receives updates by long polling, and confirms each to Telegram only after `handle` has stored it.

    When two programs poll one bot, each poll ends the other's with a conflict. Both poll again at once, for
    as long as they had polled undisturbed, so the later one gives up first. Even the earlier one gives up
    after `max_conflict_s`.
    """

    def __init__(
        self,
        api: Api,
        bot: Bot,
        handle: Callable[[Update], Awaitable[None]],
        *,
        max_conflict_s: float = 10,
        poll_s: int = POLL_S,
        grace_s: float = GRACE_S,
    ) -> None:
        self._api, self._handle = api, handle
        self._hearing, self._exclusive_use = bot.hearing, bot.exclusive_use
        self._max_conflict_s, self._poll_s, self._grace_s = max_conflict_s, poll_s, grace_s
        self._offset = 0
        self._is_first_run = True
        self._undisturbed_since = 0.0
        self._give_up_at: float | None = None  # None unless there has been a conflict since the last probe

    async def run(self) -> None:
        """Poll until cancelled. Raises BotInUse if another program keeps polling."""
        self._offset, self._undisturbed_since = 0, time.monotonic()
        try:
            if not self._exclusive_use.came_first:
                await self._check_backlog()
            while True:
                try:
                    await self._poll()
                except PollConflict:
                    self._on_conflict()
        finally:
            self._hearing.clear()
            self._exclusive_use.mark_uncertain()
            self._is_first_run = False

    async def _check_backlog(self) -> None:
        """See whether updates are waiting without polling, which might take another program's updates."""
        if (await self._api.check_webhook(None)).pending_update_count:
            await asyncio.sleep(_CONFIRM_WAIT_S)
        elif self._is_first_run:
            self._hearing.set()
        self._undisturbed_since = time.monotonic()

    def _on_conflict(self) -> None:
        self._hearing.clear()
        self._exclusive_use.mark_uncertain()
        now = time.monotonic()
        if self._give_up_at is None:
            # One conflict may be a predecessor's last poll.
            retry_s = (
                self._max_conflict_s
                if self._exclusive_use.came_first
                else min(now - self._undisturbed_since, _PROBE_S)
            )
            self._give_up_at = now + retry_s
            log.info("Another program has polled this Telegram bot")
        elif now >= self._give_up_at:
            raise BotInUse("Telegram bot", _IN_USE_PAUSE_S) from None
        self._undisturbed_since = now

    async def _poll(self) -> None:
        probe_s = _PROBE_S if self._exclusive_use.came_first else _FIRST_PROBE_S
        if self._hearing.is_set() and not self._hearing.is_behind:
            wait = self._poll_s if self._exclusive_use.alone else probe_s
        else:
            # After a conflict only a poll that waits can show that the other program has stopped.
            wait = 0 if self._give_up_at is None else probe_s
        batch = await self._api.poll(self._offset, wait, self._grace_s)
        if wait and time.monotonic() - self._undisturbed_since >= probe_s:
            self._give_up_at = None
            self._exclusive_use.confirm()
        with self._hearing.paused():
            # Telegram holds back a poll that repeats the last one's offset, and 1 confirms as little as 0.
            self._offset = await self._handle_batch(batch) if batch else self._offset or 1
        # A batch of one may have been cut short too: that is how Telegram slows a repeated offset.
        if len(batch) not in (1, MAX_BATCH) and self._give_up_at is None:
            self._hearing.set()

    async def _handle_batch(self, batch: list[Update]) -> int:
        """Handle people side by side, and each one's updates in order. Returns the next offset."""
        by_person: defaultdict[object, list[Update]] = defaultdict(list)
        for update in batch:
            by_person[update.effective_user].append(update)
        handling = asyncio.gather(*map(self._handle_in_order, by_person.values()))
        offset = batch[-1].update_id + 1
        try:
            await asyncio.shield(handling)
        except asyncio.CancelledError:
            # An answer often ends the process that waited for it. Leave no button spinning, and no
            # update for the next process to handle again.
            with suppress(Exception):
                async with asyncio.timeout(_CLOSE_TIMEOUT_S):
                    await handling
                    await self._api.poll(offset, 0)
            raise
        return offset

    async def _handle_in_order(self, updates: list[Update]) -> None:
        for update in updates:
            await self._handle(update)


async def keep_webhook(
    api: Api, hearing: asyncio.Event, url: str, secret: SecretStr | None, check_every_s: float = 30
) -> None:
    """Register the webhook, then keep `hearing` set for as long as Telegram gets through to it."""
    try:
        if not (await api.check_webhook(url)).url:
            await api.poll(0, _PROBE_S)  # a webhook would cut off any program that polls
        # It is set even if the address is right already, since Telegram does not tell which secret it holds.
        hidden = Hidden(secret.get_secret_value()) if secret else None
        with as_bot_errors():
            await api.set_webhook(url, allowed_updates=UPDATE_TYPES, secret_token=hidden)
        await _watch_webhook(api, hearing, url, check_every_s)
    except PollConflict:
        raise BotInUse("Telegram bot", _IN_USE_PAUSE_S) from None
    finally:
        hearing.clear()


async def _watch_webhook(api: Api, hearing: asyncio.Event, url: str, check_every_s: float) -> None:
    known_failure, pause_s = None, 0.05
    while (info := await api.check_webhook(url)).url:
        if not info.pending_update_count:
            hearing.set()
        elif info.last_error_date != known_failure:
            hearing.clear()
            log.warning("Telegram cannot deliver to %s: %s", url, info.last_error_message)
        known_failure = info.last_error_date
        pause_s = 0.05 if hearing.is_set() else min(2 * pause_s, 5)
        await asyncio.sleep(check_every_s if hearing.is_set() else pause_s)
    raise Transient("somebody removed the Telegram webhook")
