"""The person's side of the core. Bots bring everything that people do to `Receiver.receive`."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from pydantic import JsonValue

from yourcall.bot import Bot, Reply, Tap
from yourcall.card import File, Line, Note, Role
from yourcall.delivery.bot_runner import BotRunners
from yourcall.delivery.card_files import is_premature
from yourcall.desk import Reaction
from yourcall.engine.ask_matcher import AskMatcher, person_in_chat
from yourcall.engine.extractor import Extractor
from yourcall.engine.inbox import Inbox
from yourcall.engine.ownership import Ownership
from yourcall.engine.replies import ReplyHandler
from yourcall.engine.rosters import GroupReader, Rosters
from yourcall.engine.standing_approvals import StandingApprovals
from yourcall.errors import NotFound
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.chat import Message, Person
from yourcall.model.events import Cancelled, Submitted, Tapped, Transition
from yourcall.model.result import Status
from yourcall.model.state import Ask
from yourcall.settings import Settings
from yourcall.store.credentials import CredentialKind
from yourcall.store.messages import MessageKind, MessageRecord
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock
from yourcall.util.tasks import Tasks
from yourcall.util.text import one_line
from yourcall.util.translations import translate
from yourcall.views.answers import outcome_text
from yourcall.views.cards import reaction_of
from yourcall.views.stacks import approved_all, likeness

# For this many seconds, a tap on a closed card is taken to have come before the edit that closed it.
_DOUBLE_TAP_S = 30


class Receiver:
    """Implements `Desk`, where its methods are documented: it turns what people do into events."""

    def __init__(
        self,
        settings: Settings,
        store: Store,
        updater: AskUpdater,
        rosters: Rosters,
        standing: StandingApprovals,
        runners: BotRunners,
        clock: Clock,
        extractor: Extractor | None,
        tasks: Tasks,
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.inbox = Inbox(store)
        self._matcher = AskMatcher(store, runners)
        self._ownership = Ownership(store, updater, self._matcher)
        self._store = store
        self._updater = updater
        self._runners = runners
        self._rosters = rosters
        self._standing = standing
        self._replies = ReplyHandler(store, updater, self._matcher, extractor, tasks, settings, self.tell)

    async def receive(self, bot: Bot, act: Tap | Reply) -> Reaction:
        try:
            if isinstance(act, Tap):
                return await self._tap(bot, act)
            if act.prompt:
                return await self._replies.take_form(bot, act, act.prompt)
            return await self._replies.take_message(bot, act)
        except NotFound:
            return self._unknown(act.person)

    async def owns(self, bot: Bot, act: Tap | Reply) -> bool:
        try:
            return await self._ownership.owns(bot, act)
        except NotFound:
            return False

    async def submit(
        self,
        bot: Bot,
        person: Person,
        ask_id: str,
        answers: Mapping[str, JsonValue],
        *,
        confirm: bool = False,
    ) -> Reaction:
        if not any(delivery.bot == bot.identity for delivery in await self._store.deliveries.of(ask_id)):
            raise NotFound.of(ask_id)
        return reaction_of(await self._updater.apply(ask_id, Submitted(person, answers, confirm)))

    async def attachment(self, bot: Bot, person: Person, ask_id: str, position: int) -> File | None:
        item = await self.inbox.find(bot, person, ask_id)
        if item is None or position not in range(len(item.ask.request.attachments)):
            return None
        return await self._store.attachments.file(ask_id, position)

    def tell(self, bot: Bot, person: Person, about: Message, reaction: Reaction) -> None:
        prompt, offer = reaction.prompt, reaction.offer
        lines = [Line(Role.STATUS, reaction.notice)] if reaction.notice else []
        if prompt:
            lines += [
                Line(Role.QUESTION, prompt.label),
                *([Line(Role.HINT, prompt.hint)] if prompt.hint else []),
            ]
        if offer:
            lines.append(offer.excerpt)
        if lines:
            note = Note(tuple(lines), (offer.control,) if offer else (), prompt, reader=person.id)
            self._runners.of(bot).sender.responder.respond(note, about)

    async def moved(self, bot: Bot, chat: str, new_chat: str) -> None:
        await self._runners.of(bot).sender.move(chat, new_chat)

    async def abandon(self, ask_id: str, error: str) -> None:
        await self._updater.apply(ask_id, Cancelled(error))

    async def card_in(self, bot: Bot, chat: str, ask_id: str) -> Message | None:
        return await self._matcher.card_in(bot, chat, ask_id)

    async def identify(self, secret: str) -> str | None:
        return await self._store.credentials.identify(CredentialKind.PERSON, secret)

    async def can_sign_in(self, name: str) -> bool:
        return name in await self._store.credentials.issued(CredentialKind.PERSON)

    async def _tap(self, bot: Bot, tap: Tap) -> Reaction:
        try:
            button = Button.unpack(tap.data)
        except ValueError:
            return self._unknown(tap.person)
        if button.verb is ButtonAction.SEND:
            return await self._replies.send_held(bot, tap.person, tap.message, button)
        record, is_new = await self._matcher.match_button(bot, tap, button)
        if await is_premature(self._store, bot, record, button):
            return Reaction(self._say(tap.person, "files.not_yet"))
        person = person_in_chat(bot, record, tap.person)
        if button.verb is ButtonAction.APPROVE_ALL:
            return await self._approve_all(bot, person, record, shown=button.arg)
        event = Tapped(person, replace(button, place=0) if button.place else button)
        transition = await self._updater.apply(button.ask_id, event, record if is_new else None)
        if transition.records and transition.ask.state.status is Status.ANSWERED:
            await self._standing.apply_to_open_asks(transition.ask, bot)
        if transition.notice and not transition.ask.is_open and record.kind is MessageKind.CARD:
            await self._close_again(transition.ask, record)
        elif not (transition.notice or transition.ask.is_open) and self._has_queue(bot):
            return Reaction(receipt=one_line(outcome_text(transition.ask), 200))
        return reaction_of(transition)

    async def _approve_all(self, bot: Bot, person: Person, stack: MessageRecord, shown: int) -> Reaction:
        """Tap Approve on each ask that a stack shows, unless somebody has begun to answer or edit it."""
        records = await self._store.messages.all(bot.identity, stack.message.chat, stack.message.id)
        asks = [await self._updater.get(record.ask_id) for record in records if record.place]
        if len(asks) != shown or len(set(map(likeness, asks))) != 1:  # a stack whose post was not confirmed
            return Reaction(self._say(person, "stack.one_by_one"))
        groups = GroupReader()  # Slack allows some twenty look-ups a minute
        rosters = {
            ask.id: await self._rosters.for_act(ask.request, person, groups)
            for ask in asks
            if ask.is_untouched
        }
        taps = (
            self._updater.apply(id, Tapped(person, Button(id, 0, ButtonAction.APPROVE), roster))
            for id, roster in rosters.items()
        )
        return approved_all(await asyncio.gather(*taps), asks[0].locale)

    def _has_queue(self, bot: Bot) -> bool:
        return self.settings.pacing and self._runners.of(bot).sender.backlog > 1

    async def _close_again(self, ask: Ask, card: MessageRecord) -> None:
        """Edit a closed ask's card again: it still has a button, so its last edit was lost."""
        statements = [self._store.deliveries.mark_dirty(ask)]
        if self.clock.now() - ask.state.changed_at > _DOUBLE_TAP_S:
            statements.append(self._store.messages.put(card._replace(shows="")))
        await self._updater.commit(Transition(ask), statements, settles=False)

    def _unknown(self, person: Person) -> Reaction:
        return Reaction(self._say(person, "notice.unknown"), unknown=True)

    def _say(self, person: Person, key: str) -> str:
        return translate(key, self.settings.locale_for(person.locale))
