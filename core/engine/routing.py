"""Fills in where an ask goes and who may answer, and refuses what could never be answered safely."""

import asyncio
import re
from collections.abc import Collection
from typing import NamedTuple

from yourcall.bot import Bot, Chat
from yourcall.engine.rosters import BotFor, GroupReader, available_bots, groups_among
from yourcall.errors import BadInput
from yourcall.model.audience import allowed_people
from yourcall.model.chat import address_of, scheme_of
from yourcall.model.request import ANYONE, Request
from yourcall.model.state import Ask
from yourcall.settings import Settings
from yourcall.store.deliveries import Delivery, Phase
from yourcall.util import plugins
from yourcall.util.text import one_line, well_formed

_NO_DESTINATION = (
    "there is nowhere to send this. Run `yourcall setup`, set YOURCALL_TO, or name a destination "
    "such as slack:C123, telegram:42 or console"
)


class Target(NamedTuple):
    """A destination resolved to its bot and chat. `stage` counts the escalations before it is used."""

    destination: str
    bot: Bot
    chat: Chat
    stage: int

    def delivery(self, ask: Ask) -> Delivery:
        """Make the row that has an ask shown here, now or once it has escalated far enough."""
        phase = Phase.OPEN if self.stage <= ask.state.escalations else Phase.LATER
        dirty = int(phase is Phase.OPEN)
        if ask.request.notice:
            phase = Phase.CLOSED  # it waits for nobody, so no list of open asks and no typed text finds it
        return Delivery(
            ask.id, self.destination, self.bot.identity, self.chat.id, self.stage, phase.value, dirty
        )


def inherit_from(earlier: Ask, request: Request) -> Request:
    """Fill in what a follow-up request leaves open from the ask that it follows."""
    before = earlier.request
    inherited: dict[str, object] = {"to": earlier.destinations}
    inherited |= {name: getattr(before, name) for name in ("agent", "locale", "timezone")}
    if not request.notice:
        inherited["requester"] = before.requester
    if set(request.to or ()) <= set(earlier.destinations):
        inherited["allow"] = before.allow
    left_open = {name: value for name, value in inherited.items() if getattr(request, name) is None}
    return request.model_copy(update=left_open)


async def route(
    request: Request, settings: Settings, default_to: list[str], bot_for: BotFor
) -> tuple[Request, list[Target]]:
    """Return the request with its defaults filled in, and its targets. Raises BadInput."""
    if not (to := request.to or default_to):
        raise BadInput(_NO_DESTINATION, field="to")
    routed = request.model_copy(update={"to": to, "locale": request.locale or settings.locale})
    targets = [await _target(destination, stage, bot_for) for destination, stage in routed.stages.items()]
    if routed.notice and not any(target.bot.hosted for target in targets):
        return routed, targets  # nobody answers it, and in a chat an allow-list cannot limit who reads
    if all(target.bot.local for target in targets):
        _drop_default_timers(routed, given=request.model_fields_set)
    elif routed.allow is None:
        routed.allow = settings.allow
    if routed.requester:
        routed.requester, routed.requester_name = await _read_requester(routed.requester, bot_for)
    if routed.allow:
        routed.allow = _allow_list(routed, targets)
        await _check_allowed(routed, targets)
    elif routed.has_approval:
        for target in targets:
            if not target.chat.direct:
                raise BadInput(
                    f"an approval in the shared chat {target.destination} must say who may give it. "
                    f"Name them in `allow` or YOURCALL_ALLOW ({target.bot.scheme}:<id>), or say '{ANYONE}'",
                    field="allow",
                )
    _check_escalations(routed)
    if all(target.chat.owner for target in targets):
        _check_answerers(routed, targets)
    return routed, targets


def read_name(bot: Bot, name: str) -> str:
    """Return a person's or a group's id in its one spelling. Raises BadInput."""
    address = address_of(name)
    return f"{bot.scheme}:{bot.group(address) or bot.person(address)}"


def answerers(request: Request, bot: Bot, chat: Chat, signed_in: Collection[str]) -> set[str]:
    """Who can open a hosted bot's chat and may answer there. `signed_in` names all who can sign in."""
    people = {f"{bot.scheme}:{name}" for name in signed_in}
    return _allowed(request, people & {chat.owner} if chat.owner else people, [bot])


def check_sign_ins(request: Request, targets: list[Target], signed_in: Collection[str]) -> None:
    """Refuse an ask that goes only to hosted inboxes, if too few of the people that it needs can sign in.

    An ask that any one person may answer passes, because a person may be added while it waits.
    """
    if all(target.bot.hosted for target in targets):
        people = set().union(*(answerers(request, target.bot, target.chat, signed_in) for target in targets))
        if people:
            _check_quorum(request, people)
        elif request.quorum > 1 or request.allow not in (None, [ANYONE]):
            raise BadInput("nobody who may answer can sign in. Run `yourcall person add NAME`", field="allow")


async def _target(destination: str, stage: int, bot_for: BotFor) -> Target:
    try:
        bot = await bot_for(scheme_of(destination))
        return Target(destination, bot, bot.chat(address_of(destination)), stage)
    except BadInput as error:
        raise BadInput(f"{destination!r}: {error}", field="to") from None


def _drop_default_timers(request: Request, given: Collection[str]) -> None:
    """Somebody at a terminal sees the question for as long as it is open, and is not hurried."""
    if "timeout" not in given:
        request.timeout = None
    if "remind_every" not in given:
        request.remind_every = None


def _allow_list(request: Request, targets: list[Target]) -> list[str]:
    bots = {target.bot.scheme: target.bot for target in targets}
    people = []
    for person in request.allow or ():
        if person == ANYONE:
            return [ANYONE]
        if (scheme := scheme_of(person)) in bots:
            try:
                people.append(read_name(bots[scheme], person))
            except BadInput as error:
                raise BadInput(f"{person!r}: {error}", field="allow") from None
    if not people:
        schemes = " or ".join(bots)
        raise BadInput(
            f"it (or YOURCALL_ALLOW) names nobody on {schemes}, so nobody could answer", field="allow"
        )
    return list(dict.fromkeys(people))


async def _read_requester(given: list[str], bot_for: BotFor) -> tuple[list[str], str | None]:
    """The requester's ids as their bots spell them, and their name if a bot knows it."""
    bots, ids = await available_bots(map(scheme_of, given), bot_for), []
    for person in given:
        bot = bots.get(scheme := scheme_of(person))
        try:
            # Without its bot nothing else reads the name, and the second person could then approve.
            if re.search(r"[\s;；、|]\w+[:：]", person):
                raise BadInput("this is more than one name: use commas")
            if not (bot or scheme in plugins.installed("bots")):
                raise BadInput(
                    f"unknown kind of person; the kinds are {', '.join(sorted(plugins.installed('bots')))}"
                )
            ids.append(f"{scheme}:{bot.person(address_of(person))}" if bot else person)
        except BadInput as error:
            raise BadInput(f"{person!r}: {error}", field="requester") from None
    # One id for each platform is enough to learn a name.
    addresses = {scheme_of(person): address_of(person) for person in ids if scheme_of(person) in bots}
    names = await asyncio.gather(*(bots[scheme].name_of(address) for scheme, address in addresses.items()))
    return list(dict.fromkeys(ids)), next((one_line(well_formed(name), 80) for name in names if name), None)


async def _check_allowed(request: Request, targets: list[Target]) -> None:
    """Refuse a list that is too short. A group may grow, so it counts only if it holds just the requester."""
    names, bots = request.allow or [], [target.bot for target in targets]
    if names == [ANYONE]:
        return
    if not groups_among(names, bots):
        _check_quorum(request, names)
    elif request.requester and request.has_approval:
        roster = await GroupReader().roster(request.named, bots)
        if not roster.unreadable and (people := allowed_people(request, roster)):
            _check_requester(request, people)


def _allowed(request: Request, people: set[str], bots: list[Bot]) -> set[str]:
    """Those of the people who are named, or might be in a group that is."""
    if request.allow is None or request.allow == [ANYONE]:
        return people
    with_groups = set(map(scheme_of, groups_among(request.allow, bots)))
    return {person for person in people if person in request.allow or scheme_of(person) in with_groups}


def _check_answerers(request: Request, targets: list[Target]) -> None:
    """Where every destination is a direct chat, only their owners see the card."""
    owners = {target.chat.owner or "" for target in targets}
    if not (people := _allowed(request, owners, [target.bot for target in targets])):
        raise BadInput(
            "it (or YOURCALL_ALLOW) names none of the people that this is sent to, so nobody could answer",
            field="allow",
        )
    _check_quorum(request, people)


def _check_escalations(request: Request) -> None:
    if request.timeout and request.on_timeout == "default":
        for step in request.escalate:
            if step.after >= request.timeout:
                raise BadInput(
                    f"after {step.after:g} s the ask will have timed out ({request.timeout:g} s). "
                    "Escalate sooner, or raise the timeout",
                    field="escalate",
                )


def _check_requester(request: Request, people: Collection[str]) -> None:
    if request.has_approval and set(people) <= set(request.requester or ()):
        raise BadInput(
            "only the requester could approve this, and they may not",
            field="requester",
            fix="send it to somebody else, and name them in `allow`",
        )


def _check_quorum(request: Request, people: Collection[str]) -> None:
    _check_requester(request, people)
    others = set(people).difference(request.requester or ())
    if request.quorum > 1 and len(others) < request.quorum:
        besides = " besides the requester" if len(others) < len(people) else ""
        raise BadInput(
            f"{request.quorum} people must approve, but only {len(others)} could{besides}", field="quorum"
        )
