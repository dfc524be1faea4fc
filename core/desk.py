"""The person's side of the core. Bots bring everything that people do to `Desk.receive`."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import JsonValue

from yourcall.aiming import Aim, Aims, Miss
from yourcall.bot import Bot, Message, Person, Reaction, Reply, Tap
from yourcall.buttons import Button
from yourcall.card import Line, Note, Role
from yourcall.clock import Clock
from yourcall.errors import NotFound
from yourcall.events import Cancelled, Extracted, Outcome, Submitted, Tapped, Typed
from yourcall.extraction import extract
from yourcall.extractor import Extractor
from yourcall.inbox import Inbox
from yourcall.ledger import Ledger
from yourcall.present import prompt_of
from yourcall.settings import Settings
from yourcall.state import Ask
from yourcall.stations import Stations
from yourcall.store import Store
from yourcall.store.links import Kind, Link
from yourcall.tasks import Tasks
from yourcall.text import one_line, well_formed
from yourcall.wording import outcome_text
from yourcall.words import say

# For this many seconds, a tap on a closed card is taken to have come before the edit that closed it.
_DOUBLE_TAP = 30


class Desk:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        ledger: Ledger,
        stations: Stations,
        clock: Clock,
        extractor: Extractor | None,
        tasks: Tasks,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.credentials = store.credentials
        self.inbox = Inbox(store)
        self.waiting_for = self.inbox.waiting_for
        self._aims = Aims(store, stations)
        self.card_in = self._aims.card_in
        self._store = store
        self._ledger = ledger
        self._stations = stations
        self._extractor = extractor
        self._tasks = tasks

    async def receive(self, bot: Bot, act: Tap | Reply) -> Reaction:
        """Returns once the act is on disk. If it raises Unavailable, do not acknowledge the platform."""
        try:
            if isinstance(act, Tap):
                return await self._tap(bot, act)
            return await (self._form(bot, act, act.prompt) if act.prompt else self._reply(bot, act))
        except NotFound:
            return self._hint("unknown")

    async def submit(
        self,
        bot: Bot,
        person: Person,
        ask_id: str,
        answers: Mapping[str, JsonValue],
        *,
        confirm: bool = False,
    ) -> Reaction:
        """Take answers by question id, all or none; a notice means none. Raises NotFound and BadInput."""
        if not any(slot.bot == bot.identity for slot in await self._store.slots.of(ask_id)):
            raise NotFound.of(ask_id)
        return _reaction(await self._ledger.apply(ask_id, Submitted(person, answers, confirm)))

    def tell(self, bot: Bot, person: Person, about: Message, reaction: Reaction) -> None:
        """Send a reaction as a message, where the platform's acknowledgement cannot carry it."""
        prompt = reaction.prompt
        lines = [Line(Role.STATUS, reaction.notice)] if reaction.notice else []
        if prompt:
            lines += [
                Line(Role.QUESTION, prompt.label),
                *([Line(Role.HINT, prompt.hint)] if prompt.hint else []),
            ]
        if lines:
            self._stations.of(bot).courier.tell(Note(tuple(lines), prompt=prompt, reader=person.id), about)

    async def moved(self, bot: Bot, chat: str, new_chat: str) -> None:
        """A chat has a new id: show its open cards again there."""
        await self._stations.of(bot).courier.move(chat, new_chat)

    async def abandon(self, ask_id: str, error: str) -> None:
        """Cancel an ask that nobody is left to answer, as when its terminal has gone."""
        await self._ledger.apply(ask_id, Cancelled(error))

    async def _tap(self, bot: Bot, tap: Tap) -> Reaction:
        try:
            button = Button.unpack(tap.data)
        except ValueError:
            return self._hint("unknown")
        link, is_new = await self._aims.locate(bot, tap, button.ask_id)
        event = Tapped(_standing(bot, link, tap.person), button)
        outcome = await self._ledger.apply(button.ask_id, event, link if is_new else None)
        if outcome.notice and not outcome.ask.is_open and link.kind is Kind.CARD:
            await self._close_again(outcome.ask, link)
        elif not (outcome.notice or outcome.ask.is_open) and self._has_queue(bot):
            return Reaction(receipt=one_line(outcome_text(outcome.ask), 200))
        return _reaction(outcome)

    def _has_queue(self, bot: Bot) -> bool:
        return self.settings.pacing and self._stations.of(bot).courier.backlog > 1

    async def _close_again(self, ask: Ask, card: Link) -> None:
        """The card still has a button: its last edit failed for good, or an earlier one overtook it."""
        statements = [self._store.slots.soil(ask)]
        if self.clock.now() - ask.state.changed_at > _DOUBLE_TAP:
            statements.append(self._store.links.put(card._replace(shows="")))
        await self._ledger.commit(Outcome(ask), statements, settles=False)

    async def _form(self, bot: Bot, reply: Reply, prompt: Button) -> Reaction:
        link, is_new = await self._aims.locate(bot, reply, prompt.ask_id)
        return await self._type(bot, reply, Aim(link, prompt), link if is_new else None)

    async def _reply(self, bot: Bot, reply: Reply) -> Reaction:
        if await self._store.links.get(bot.identity, reply.message.chat, reply.message.id):
            return Reaction()
        aim = await self._aims.of_reply(bot, reply)
        if isinstance(aim, Miss):
            return self._hint(aim.value) if reply.direct or aim is Miss.REPLACED else Reaction()
        return await self._type(
            bot, reply, aim, aim.link._replace(message=reply.message, kind=Kind.REPLY, shows="")
        )

    async def _type(self, bot: Bot, reply: Reply, aim: Aim, link: Link | None) -> Reaction:
        person = _standing(bot, aim.link, reply.person)
        can_extract = self._extractor is not None
        typed = Typed(person, well_formed(reply.text), aim.prompt, aim.loose, can_extract, bot.modal)
        outcome = await self._ledger.apply(aim.link.ask_id, typed, link)
        if outcome.records and outcome.records[-1].type == "reading":
            self._tasks.spawn(self._read(bot, reply, outcome.ask, typed.text))
        return _reaction(outcome)

    async def _read(self, bot: Bot, reply: Reply, ask: Ask, text: str) -> None:
        missing = [question for question in ask.request.questions if question.id not in ask.state.answers]
        found = await extract(self._extractor, text, missing)
        outcome = await self._ledger.apply(ask.id, Extracted(text, found))
        if outcome.prompt:
            self.tell(bot, reply.person, reply.message, _reaction(outcome))

    def _hint(self, entry: str) -> Reaction:
        return Reaction(say(f"notice.{entry}", self.settings.locale))


def _standing(bot: Bot, link: Link, person: Person) -> Person:
    """In a direct chat its owner is no outsider, whichever organisation they are from, and all others are."""
    chat = bot.chat(link.destination.partition(":")[2])
    outsider = person.id != chat.owner if chat.owner else person.outsider and not chat.direct
    return Person(person.id, one_line(well_formed(person.name), 80) or person.id, outsider)


def _reaction(outcome: Outcome) -> Reaction:
    ask, notice = outcome.ask, outcome.notice
    if notice and not ask.is_open:
        notice = replace(notice, blanks={**notice.blanks, "outcome": outcome_text(ask)})
    return Reaction(
        one_line(notice.text(ask.locale), 200) if notice else None,
        prompt_of(ask, outcome.prompt) if outcome.prompt else None,
    )
