"""Sends a bot's responses to people, ahead of any card that waits for the same chat."""

from collections import Counter

from yourcall.bot import Bot, BotError, Call, Chat, Transient
from yourcall.card import Note
from yourcall.delivery.calls import CallTracker
from yourcall.delivery.chat_queue import Rank
from yourcall.delivery.plan import Priority
from yourcall.delivery.rate_limiter import RateLimiter
from yourcall.delivery.retry import MAX_TRIES_IN_PLACE, Retry
from yourcall.model.buttons import Button
from yourcall.model.chat import Message
from yourcall.store.messages import MessageKind, MessageRecord
from yourcall.store.store import Store
from yourcall.util.tasks import Tasks, log

_MAX_NOTES_PER_CHAT = 5


class Responder:
    """Sends notices and prompts. None is stored first: if one is lost, the person taps again."""

    def __init__(
        self, bot: Bot, store: Store, limiter: RateLimiter, calls: CallTracker, tasks: Tasks
    ) -> None:
        self._bot = bot
        self._store = store
        self._limiter = limiter
        self._calls = calls
        self._tasks = tasks
        self._waiting: Counter[str] = Counter()  # by chat

    def respond(self, note: Note, about: Message) -> None:
        """Send a note in the background. A mere notice is dropped if its chat has several waiting."""
        if note.prompt or note.controls or self._waiting[about.chat] < _MAX_NOTES_PER_CHAT:
            self._waiting[about.chat] += 1
            self._tasks.spawn(self._send(note, about))

    async def _send(self, note: Note, about: Message) -> None:
        rates, retry = self._bot.rates(about.chat, Call.POST), Retry()
        try:
            while retry.failures < MAX_TRIES_IN_PLACE:
                queue = self._limiter.queue_for(about.chat, rates)
                with queue.turn(Rank(Priority.RESPONSE, "")) as turn:
                    await turn
                    await self._limiter.spend(rates)
                    try:
                        return await self._calls.track(self._call(retry.formatted(note), about))
                    except BotError as error:
                        log.warning("%s: a response was not sent: %s", self._bot.scheme, error)
                        retry.schedule(error, queue)
                        if not (isinstance(error, Transient) or retry.try_simpler(error)):
                            return None
        finally:
            self._waiting -= Counter([about.chat])

    async def _call(self, note: Note, about: Message) -> None:
        sent = await self._bot.notify(Chat(about.chat, about.thread), note, about)
        if sent and note.prompt:
            await self._save_prompt(sent, note.prompt.button)

    async def _save_prompt(self, message: Message, button: Button) -> None:
        bot = self._bot.identity
        for delivery in await self._store.deliveries.of(button.ask_id):
            if (delivery.bot, delivery.chat) == (bot, message.chat):
                record = MessageRecord(
                    bot, message, button.ask_id, delivery.destination, MessageKind.NOTE, button.pack()
                )
                await self._calls.save([self._store.messages.put(record)])
