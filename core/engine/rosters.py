"""Looks up who is in an ask's groups and who can sign in, so that the state machine need not."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from yourcall.bot import Bot, BotError
from yourcall.errors import BadInput
from yourcall.model.audience import NO_ROSTER, Roster, may_answer
from yourcall.model.chat import Person, address_of, scheme_of
from yourcall.model.request import ANYONE, Request
from yourcall.store.credentials import CredentialKind, Credentials
from yourcall.util import plugins
from yourcall.util.tasks import log

BotFor = Callable[[str], Awaitable[Bot]]

LOOK_UP_TIMEOUT_S = 2.0  # of the three seconds that Slack allows for an acknowledgement


class GroupReader:
    """Reads each group once. Make one for each decision or listing, so that nothing it knows is old."""

    def __init__(self) -> None:
        self._read: dict[str, frozenset[str] | str] = {}  # a group's members, or why they are not known

    async def roster(self, names: Iterable[str], bots: Iterable[Bot]) -> Roster:
        """Return the members of those of the names that are groups on these bots' platforms."""
        groups = groups_among(names, bots)
        await asyncio.gather(*(self._look_up(*pair) for pair in groups.items() if pair[0] not in self._read))
        found = [(group, self._read[group]) for group in groups]
        return Roster(
            members={group: members for group, members in found if not isinstance(members, str)},
            unreadable={group: why for group, why in found if isinstance(why, str)},
        )

    async def _look_up(self, group: str, bot: Bot) -> None:
        try:
            async with asyncio.timeout(LOOK_UP_TIMEOUT_S):
                members = await bot.members(address_of(group))
            self._read[group] = frozenset(f"{bot.scheme}:{member}" for member in members)
        except (BotError, TimeoutError) as error:
            self._read[group] = why = f"{group}: {str(error) or 'there was no answer in time'}"
            log.warning("the members of a group could not be read: %s", why)


class Rosters:
    """Gathers the facts on which a tap, a vote or a standing approval depends."""

    def __init__(self, credentials: Credentials, bot_for: BotFor) -> None:
        self._credentials = credentials
        self._bot_for = bot_for

    async def for_act(self, request: Request, person: Person, groups: GroupReader | None = None) -> Roster:
        """Return what is needed to judge a person's act. For most asks, that is nothing."""
        if request.quorum == 1 and may_answer(request, person):
            return NO_ROSTER
        return await self.of(request, groups or GroupReader())

    async def of(self, request: Request, groups: GroupReader) -> Roster:
        """Return all that can be known about who may answer a routed request."""
        schemes = set(map(scheme_of, request.stages))
        bots = await available_bots(schemes, self._bot_for)
        roster = await groups.roster(request.named, bots.values())
        # Without a platform's bot, nothing tells which of its names are groups.
        unreadable = {
            name: f"{scheme_of(name)} is not set up in the process that took this"
            for name in request.named
            if scheme_of(name) not in bots and name != ANYONE
        }
        hosted = [scheme for scheme in schemes if _is_hosted(scheme, bots)]
        names = await self._credentials.issued(CredentialKind.PERSON) if hosted else {}
        sign_ins = {scheme: frozenset(f"{scheme}:{name}" for name in names) for scheme in hosted}
        return replace(
            roster,
            unreadable={**roster.unreadable, **unreadable},
            sign_ins=sign_ins,
            readers=_readers(request, bots, sign_ins),
        )


def groups_among(names: Iterable[str], bots: Iterable[Bot]) -> dict[str, Bot]:
    """Return those of the names that are groups on these bots' platforms, each with its bot."""
    by_scheme = {bot.scheme: bot for bot in bots}
    return {
        name: bot
        for name in names
        if (bot := by_scheme.get(scheme_of(name))) and bot.group(address_of(name)) is not None
    }


async def why_nobody_is_in(names: Collection[str], bots: Collection[Bot]) -> str | None:
    """If the names are all groups, and those admit nobody just now, return why."""
    if not names or len(groups_among(names, bots)) < len(names):
        return None
    roster = await GroupReader().roster(names, bots)
    if any(roster.members.values()):
        return None
    return "; ".join(roster.unreadable.values()) or f"nobody is in {', '.join(names)}"


async def available_bots(schemes: Iterable[str], bot_for: BotFor) -> dict[str, Bot]:
    """Return the bots of those of the schemes that this process is set up for."""
    bots = {}
    for scheme in set(schemes):
        with suppress(BadInput):
            bots[scheme] = await bot_for(scheme)
    return bots


def _is_hosted(scheme: str, bots: Mapping[str, Bot]) -> bool:
    if scheme in bots:
        return bots[scheme].hosted
    return scheme in plugins.installed("bots") and bool(plugins.load("bots", scheme).hosted)


def _readers(
    request: Request, bots: Mapping[str, Bot], sign_ins: Mapping[str, frozenset[str]]
) -> frozenset[str] | None:
    readers: set[str] = set()
    for destination in request.stages:
        bot = bots.get(scheme_of(destination))
        if bot and (owner := bot.chat(address_of(destination)).owner):
            readers.add(owner)
        elif bot and bot.hosted:
            readers |= sign_ins[bot.scheme]
        else:
            return None
    return frozenset(readers)
