"""Tells what is meant for an ask from what is meant for the host of an attached bot. It changes nothing."""

import re
from dataclasses import replace

from yourcall.bot import Bot, Reply, Tap
from yourcall.engine.ask_matcher import AskMatcher, Match, NoMatch, person_in_chat
from yourcall.engine.held_texts import HeldTexts, may_be_cut
from yourcall.model import machine
from yourcall.model.buttons import Button
from yourcall.model.events import Typed
from yourcall.model.state import Ask
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.ids import is_id
from yourcall.util.text import well_formed
from yourcall.views.commands import COMMAND_ACTIONS, read_command, resembles_command

_BOUNDS = ("minimum", "maximum", "multiple_of", "min_length", "max_length")
_NO_BOUNDS = dict.fromkeys(_BOUNDS) | {"max_attempts": 100}
# What is said of a reply that was plainly meant as a value, such as "Feb 30", or "at 7" for a second time.
_NEAR_MISSES = {
    *("values.no_such_day", "values.no_time", "values.other_unit", "values.wrong_weekday"),
    *("values.is_reading", "values.which_option", "values.which_reading", "values.which_zone"),
}
_ENQUIRY = r"""(?ix) [?？吗]\s*$
    | ^(?:(?:what|what\ time|when|where|how|how\ much)\ )?
      (?:is|are|do|does|can|could)\ (?:there|you|your|i|we)\b"""


class Ownership:
    """Decides whose a tap or a message is. In doubt it is the host's, since the card is still there."""

    def __init__(self, store: Store, updater: AskUpdater, matcher: AskMatcher) -> None:
        self._store = store
        self._updater = updater
        self._matcher = matcher
        self._held = HeldTexts(store.held_texts)

    async def owns(self, bot: Bot, act: Tap | Reply) -> bool:
        """Whether an act is meant for an ask."""
        if isinstance(act, Reply):
            return act.prompt is not None or await self._owns_message(bot, act)
        # The card may be another installation's, and then its tapper must be told to tap again.
        return Button.is_packed(act.data) and is_id(Button.unpack(act.data).ask_id)

    async def _owns_message(self, bot: Bot, reply: Reply) -> bool:
        if not (reply.direct or reply.to):
            return False
        if await self._store.messages.get(bot.identity, reply.message.chat, reply.message.id):
            return True  # it was taken before, and has been delivered again or edited
        if reply.edited or _is_hosts_command(reply):
            return False
        if (paste := await self._held.paste(bot, reply)) and paste.is_continued_by(reply):
            return True
        match = await self._matcher.match_reply(bot, reply)
        if not isinstance(match, Match):
            return reply.to is not None and match is not NoMatch.UNKNOWN
        ask = await self._updater.get(match.record.ask_id)
        if match.loose:
            typed = Typed(
                person_in_chat(bot, match.record, reply.person),
                well_formed(reply.text),
                loose=True,
                modal=bot.modal,
            )
            return not (reply.has_media or reply.forwarded) and await self._is_answer(bot, ask, typed)
        # A closed card's thread in a channel is a place to talk like any other.
        return not ask.request.notice and (ask.is_open or reply.direct or not bot.threaded)

    async def _is_answer(self, bot: Bot, ask: Ask, typed: Typed) -> bool:
        """Whether loose text was asked for by a tap, or reads as an answer, if perhaps one out of bounds."""
        if machine.prompt_for(ask, typed):
            return True
        # Any text fits a text question, whereas "is 7 ok?" is taken only if all of it is understood.
        # A paste is no enquiry: if its beginning went to the host, its rest would pass for the answer.
        is_enquiry = not may_be_cut(bot, typed.text) and re.search(_ENQUIRY, typed.text)
        if ask.question and ask.question.type == "string" and is_enquiry:
            return False
        questions = [question.model_copy(update=_NO_BOUNDS) for question in ask.request.questions]
        unbounded = replace(ask, request=ask.request.model_copy(update={"questions": questions}))
        roster = await self._updater.roster_for(ask.request, typed.person)
        trial = await self._updater.try_out(unbounded, replace(typed, roster=roster))
        if trial.notice and trial.notice.key in (*_NEAR_MISSES, "values.is_within"):
            return trial.notice.key in _NEAR_MISSES  # a value among unknown words may be the host's
        return trial.ask.version > ask.version and all(record.type != "bad_reply" for record in trial.records)


def _is_hosts_command(reply: Reply) -> bool:
    """A prompt makes a reply of whatever is typed next, so even there only a card's commands are taken."""
    command = read_command(reply.text)
    if command and command.name in COMMAND_ACTIONS:
        return reply.to is None
    return bool(command) or resembles_command(reply.text)
