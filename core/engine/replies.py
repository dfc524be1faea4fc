"""What becomes of typed text: an answer, a command, or an offer to send it.

Text is an answer at once only if its writer surely meant it as one, and it is surely whole. Otherwise it is
stored, and they get a button that sends it.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from yourcall.bot import Bot, Reply
from yourcall.delivery.card_files import is_premature
from yourcall.desk import Reaction
from yourcall.engine.ask_matcher import AskMatcher, Match, NoMatch, person_in_chat
from yourcall.engine.extractor import Extractor
from yourcall.engine.held_texts import HeldText, HeldTexts, Paste, is_likely_cut, may_be_cut
from yourcall.errors import NotFound, Unavailable
from yourcall.model import machine
from yourcall.model.buttons import Button, ButtonAction, checksum
from yourcall.model.chat import Message, Person
from yourcall.model.events import Extracted, Tapped, Transition, Typed
from yourcall.model.result import Source
from yourcall.model.state import Ask
from yourcall.model.values.interpreting import is_bare
from yourcall.settings import Settings
from yourcall.store.database import Statement
from yourcall.store.messages import MessageKind, MessageRecord
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.tasks import KeyedLocks, Tasks
from yourcall.util.text import well_formed
from yourcall.util.translations import Phrase, translate
from yourcall.views.cards import card_of, offer_of, reaction_of
from yourcall.views.commands import Command, commands_for, read_command, resembles_command

_AS_REASON = Phrase("notice.as_reason")


class ReplyHandler:
    """Handles what people type, in a chat or in a form that a button opened."""

    def __init__(
        self,
        store: Store,
        updater: AskUpdater,
        matcher: AskMatcher,
        extractor: Extractor | None,
        tasks: Tasks,
        settings: Settings,
        tell: Callable[[Bot, Person, Message, Reaction], None],
    ) -> None:
        self._store = store
        self._updater = updater
        self._matcher = matcher
        self._extractor = extractor
        self._tasks = tasks
        self._locale_for = settings.locale_for
        self._timezone = settings.timezone
        self._tell = tell
        self._held = HeldTexts(store.held_texts)
        # The parts of a long text come moments apart, and each must find the one before it on disk.
        self._locks = KeyedLocks()

    async def take_form(self, bot: Bot, reply: Reply, prompt: Button) -> Reaction:
        """Take the text of a form that a prompt opened."""
        record, is_new = await self._matcher.match_button(bot, reply, prompt)
        person = person_in_chat(bot, record, reply.person)
        typed = Typed(person, well_formed(reply.text), prompt, modal=bot.modal, from_form=True)
        return await self._apply(bot, reply.message, record.ask_id, typed, record if is_new else None)

    async def take_message(self, bot: Bot, reply: Reply) -> Reaction:
        """Take a message in a chat, once however often it is delivered."""
        async with self._locks.of(reply.person.id):
            known = await self._store.messages.get(bot.identity, reply.message.chat, reply.message.id)
            if reply.edited:
                return await self._take_edit(reply, known)
            if known:
                return Reaction()
            paste = await self._held.paste(bot, reply) if bot.splits_at and not reply.has_media else None
            if paste and paste.is_continued_by(reply):
                return await self._take_part(bot, reply, paste.joined(bot, reply))
            match = await self._matcher.match_reply(bot, reply)
            if isinstance(match, Match):
                return await self._take_matched(bot, reply, match)
            if match is NoMatch.UNKNOWN and not (reply.direct or reply.addressed):
                return Reaction()
            if match is NoMatch.UNCLEAR and await self._is_more_talk_under_stack(bot, reply):
                return Reaction()
            await self._ignore_later_parts(bot, reply)
            return self._notice(reply, match.value)

    async def send_held(self, bot: Bot, person: Person, about: Message, button: Button) -> Reaction:
        """Take the text that a tapped Send button stands for. Raises NotFound."""
        if not (found := await self._held.offered(bot, person, button)):
            raise NotFound.of(button.ask_id)
        chat, held = found
        async with self._locks.of(person.id):
            await self._store.write(self._held.keep_paste(bot, chat, person, None))
            return await self._apply(bot, about, held.ask_id, _typed(bot, held))

    async def _take_matched(self, bot: Bot, reply: Reply, match: Match) -> Reaction:
        ask = await self._updater.get(match.record.ask_id)
        record = _record_of(bot, reply, ask.id)
        person, text = person_in_chat(bot, match.record, reply.person), well_formed(reply.text)
        typed = Typed(person, text, match.prompt, match.loose, modal=bot.modal)
        if ask.request.notice:
            await self._ignore_later_parts(bot, reply)
            is_talk = _is_discussion(bot, reply) and not reply.addressed
            return Reaction() if is_talk else await self._refuse(ask, record, Phrase("notice.no_answer"))
        if reply.verbatim:
            return await self._apply(bot, reply.message, ask.id, typed, record)
        if not text.strip() and not _is_discussion(bot, reply):
            return await self._refuse(ask, record, Phrase("notice.text_only"))
        command = None if reply.has_media or reply.forwarded else read_command(text)
        if command:
            button = command.button_on(card_of(ask))
            if not (button and command.text):
                await self._ignore_later_parts(bot, reply)
                if button and await is_premature(self._store, bot, match.record, button, typed=True):
                    return await self._refuse(ask, record, Phrase("files.not_yet"))
                return await self._run_command(ask, person, command, button, record)
            typed = replace(typed, text=command.text, prompt=button)
        held = HeldText(person, typed.text, ask.id, ask.state.step, machine.prompt_for(ask, typed))
        if may_be_cut(bot, text) and not reply.has_media:
            return await self._take_part(bot, reply, Paste.starting_with(bot, reply, held))
        if reason := None if command else await self._reason_to_confirm(bot, reply, ask, typed):
            await self._ignore_later_parts(bot, reply)
            return await self._offer(bot, reply, held, Phrase(f"notice.{reason}"))
        return await self._apply(bot, reply.message, ask.id, typed, record)

    async def _is_more_talk_under_stack(self, bot: Bot, reply: Reply) -> bool:
        """Whether its writer has been told already that a stack's shared thread takes no answers."""
        if not (reply.to and _is_discussion(bot, reply)) or reply.addressed or read_command(reply.text):
            return False
        stack = await self._store.messages.get(bot.identity, reply.message.chat, reply.to)
        if not (stack and stack.place):
            return False
        held = HeldText(reply.person, reply.text, stack.ask_id, step=0)
        if told := await self._held.mark_told(bot, reply.message.chat, held, NoMatch.UNCLEAR.value):
            await self._store.write(told)
        return not told

    async def _reason_to_confirm(self, bot: Bot, reply: Reply, ask: Ask, typed: Typed) -> str | None:
        """Why a text may not be what its writer wants the agent to get, as the name of a notice."""
        if reply.has_media:
            return "with_media"
        if _is_discussion(bot, reply) and not await self._is_plain_answer(ask, typed):
            return "discussion"
        if reply.forwarded:
            return "forwarded"
        if reply.direct and _may_be_reason(ask, machine.prompt_for(ask, typed)):
            return "as_reason"
        return "no_such_command" if resembles_command(typed.text) else None

    async def _take_edit(self, reply: Reply, known: MessageRecord | None) -> Reaction:
        """Say that an edit does not count, unless only a link's preview has changed."""
        shows = str(checksum(reply.text))
        if known and known.kind is MessageKind.REPLY and known.shows != shows:
            await self._store.write(self._store.messages.put(known._replace(shows=shows)))
            return self._notice(reply, "edited")
        return self._notice(reply, "edited") if reply.direct and not known else Reaction()

    # Commands

    async def _run_command(
        self, ask: Ask, person: Person, command: Command, button: Button | None, record: MessageRecord
    ) -> Reaction:
        if refused := machine.refusal_of(ask, person, await self._updater.roster_for(ask.request, person)):
            await self._updater.commit(refused, [self._store.messages.add(record)], settles=False)
            return reaction_of(refused)
        if not ask.is_open:
            return await self._refuse(ask, record, Phrase("notice.closed"))
        if button is None:
            offered = " ".join(commands_for([control.button.verb for control in card_of(ask).controls]))
            blanks: dict[str, str | int | float] = {"command": command.name, "commands": offered}
            return await self._refuse(ask, record, Phrase("notice.not_offered", blanks))
        if button.verb.agrees and not _has_seen_changes(ask, person):
            return await self._refuse(ask, record, Phrase("notice.use_buttons"))
        return reaction_of(await self._updater.apply(ask.id, Tapped(person, button), record))

    # Long texts

    async def _take_part(self, bot: Bot, reply: Reply, paste: Paste) -> Reaction:
        """Store a part. What to do with the whole is decided at its last part, or after a pause."""
        goes_on = may_be_cut(bot, reply.text)
        keep = self._held.keep_paste(bot, reply.message.chat, reply.person, paste if goes_on else None)
        if paste.held is None:
            await self._store.write(keep)
            return self._notice(reply, "rest_of_text")
        if not goes_on:
            return await self._offer(bot, reply, paste.held, _in_parts(paste), keep)
        await self._store.write(keep, self._store.messages.add(_record_of(bot, reply, paste.held.ask_id)))
        self._tasks.spawn(self._after_pause(bot, reply, paste, paste.held))
        return Reaction()

    async def _after_pause(self, bot: Bot, reply: Reply, paste: Paste, held: HeldText) -> None:
        await asyncio.sleep(bot.split_pause_s)
        try:
            async with self._locks.of(reply.person.id):
                is_last = await self._held.paste(bot, reply) == paste
                reaction = await self._finish_paste(bot, reply, paste, held) if is_last else Reaction()
        except Unavailable:
            # The platform has its acknowledgement, and will not resend.
            reaction = self._notice(reply, "not_stored")
        self._tell(bot, reply.person, reply.message, reaction)

    async def _finish_paste(self, bot: Bot, reply: Reply, paste: Paste, held: HeldText) -> Reaction:
        """Submit or offer a paste, now that no further part has come."""
        if paste.parts > 1:
            return await self._offer(bot, reply, held, _in_parts(paste))
        likely_cut = is_likely_cut(bot, reply.text)
        if likely_cut and not (reply.direct or bot.threaded):
            # In a group only the first part is a reply, and the others never reach the bot.
            await self._store.write(self._held.keep_paste(bot, reply.message.chat, reply.person, None))
            return self._notice(reply, "cut_in_group")
        is_unsure = likely_cut or reply.forwarded or not (reply.direct and bot.hearing.is_set())
        if is_unsure or _may_be_reason(await self._updater.get(held.ask_id), held.prompt):
            return await self._offer(bot, reply, held, Phrase("notice.may_be_cut"))
        handled = replace(paste, held=None, to=None)
        await self._store.write(self._held.keep_paste(bot, reply.message.chat, reply.person, handled))
        return await self._apply(bot, reply.message, held.ask_id, _typed(bot, held))

    async def _ignore_later_parts(self, bot: Bot, reply: Reply) -> None:
        """Keep the rest of a text that was refused from answering something else."""
        if may_be_cut(bot, reply.text):
            # Only in a thread does a later part reply to what the first one did.
            paste = replace(Paste.starting_with(bot, reply, None), to=reply.to if bot.threaded else None)
            await self._store.write(self._held.keep_paste(bot, reply.message.chat, reply.person, paste))

    # Outcomes

    async def _offer(self, bot: Bot, reply: Reply, held: HeldText, why: Phrase, *also: Statement) -> Reaction:
        """Store a text and offer its writer a button for it, unless the ask would refuse them anyway."""
        ask, chat = await self._updater.get(held.ask_id), reply.message.chat
        if reply.direct and _may_be_reason(ask, held.prompt):
            held, why = replace(held, prompt=Button(ask.id, held.step, ButtonAction.EXPLAIN)), _AS_REASON
        trial, statements = await self._dry_run(ask, _typed(bot, held)), list(also)
        refusal = trial.notice if trial.ask.version == ask.version and not trial.prompt else None
        if not held.text.strip():
            refusal = Phrase("notice.text_only")
        if why.key != "notice.discussion" and held.text.strip():
            statements.append(self._store.messages.add(_record_of(bot, reply, ask.id)))
        elif told := await self._held.mark_told(bot, chat, held, (refusal or why).key):
            statements.append(told)
        else:
            return Reaction()
        button = Button(ask.id, held.step, ButtonAction.SEND, checksum(reply.message.id))
        if not refusal:
            statements.append(self._held.keep_offer(bot, chat, held, button))
        await self._store.write(*statements)
        if refusal:
            await self._ignore_later_parts(bot, reply)
        reaction = reaction_of(Transition(ask, notice=refusal or why))
        return reaction if refusal else replace(reaction, offer=offer_of(ask, held.text, held.prompt, button))

    async def _refuse(self, ask: Ask, record: MessageRecord, notice: Phrase) -> Reaction:
        await self._store.write(self._store.messages.add(record))
        return reaction_of(Transition(ask, notice=notice))

    async def _apply(
        self, bot: Bot, about: Message, ask_id: str, typed: Typed, record: MessageRecord | None = None
    ) -> Reaction:
        typed = replace(self._with_zone(typed), can_extract=self._extractor is not None)
        transition = await self._updater.apply(ask_id, typed, record)
        if transition.records and transition.records[-1].type == "reading":
            self._tasks.spawn(self._extract(bot, about, transition.ask, typed))
        return reaction_of(transition)

    async def _extract(self, bot: Bot, about: Message, ask: Ask, typed: Typed) -> None:
        missing = [question for question in ask.request.questions if question.id not in ask.state.answers]
        found = await self._extractor(typed.text, missing) if self._extractor else {}
        transition = await self._updater.apply(ask.id, Extracted(typed.text, found))
        if transition.prompt:
            self._tell(bot, typed.person, about, reaction_of(transition))

    async def _dry_run(self, ask: Ask, typed: Typed) -> Transition:
        """Return what a text would do to the ask, without storing anything."""
        roster = await self._updater.roster_for(ask.request, typed.person)
        return await self._updater.try_out(ask, replace(self._with_zone(typed), roster=roster))

    def _with_zone(self, typed: Typed) -> Typed:
        return replace(typed, person=replace(typed.person, timezone=typed.person.timezone or self._timezone))

    async def _is_plain_answer(self, ask: Ask, typed: Typed) -> bool:
        """Whether a text names an option, or is a value of a type other than text and nothing more."""
        if ask.question is None or _may_be_reason(ask, machine.prompt_for(ask, typed)):
            return False
        trial = await self._dry_run(ask, typed)
        answers = [record for record in trial.records if record.type == "answer"]
        if trial.notice or not answers or answers[0].data["source"] == Source.EXTRACTED:
            return False
        if trial.ask.state.answers[ask.question.id].inferred and not is_bare(typed.text):
            return False
        return ask.question.type != "string" or answers[0].data["source"] == Source.OPTION

    def _notice(self, reply: Reply, entry: str) -> Reaction:
        return Reaction(translate(f"notice.{entry}", self._locale_for(reply.person.locale)))


def _typed(bot: Bot, held: HeldText) -> Typed:
    return Typed(held.person, held.text, held.prompt, modal=bot.modal, step=held.step)


def _record_of(bot: Bot, reply: Reply, ask_id: str) -> MessageRecord:
    return MessageRecord(
        bot.identity, reply.message, ask_id, "", MessageKind.REPLY, str(checksum(reply.text))
    )


def _in_parts(paste: Paste) -> Phrase:
    return Phrase("notice.in_parts", {"count": paste.parts})


def _is_discussion(bot: Bot, reply: Reply) -> bool:
    """In a shared thread, people write to each other in the same way as they write to the bot."""
    return bot.threaded and not reply.direct


def _may_be_reason(ask: Ask, prompt: Button | None) -> bool:
    """Whether a text comes unprompted to an approval, which can take it only as a reason for rejecting."""
    return prompt is None and ask.question is not None and ask.question.is_approval


def _has_seen_changes(ask: Ask, person: Person) -> bool:
    """A command, unlike a button, does not say what it agrees to, so that must not have changed unseen."""
    holder = ask.state.holder
    approvals = sum(question.is_approval for question in ask.request.questions)
    return ask.state.revision == 0 or (holder is not None and holder.id == person.id and approvals <= 1)
