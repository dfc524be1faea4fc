"""Finds the standing approvals that cover an ask, and applies a new one to the asks that are waiting."""

from collections.abc import Iterable
from typing import NamedTuple

from yourcall.bot import Bot
from yourcall.engine.rosters import GroupReader, Rosters
from yourcall.model import machine
from yourcall.model.audience import NO_ROSTER, Roster, allowed_people, may_answer
from yourcall.model.chat import address_of, scheme_of
from yourcall.model.events import Remembered, Revoked
from yourcall.model.request import Request
from yourcall.model.result import ListedRule
from yourcall.model.standing_approvals import Rule, rules_of
from yourcall.model.state import Ask
from yourcall.store.store import Store
from yourcall.store.updater import AskUpdater
from yourcall.util.clock import Clock
from yourcall.util.masking import mask
from yourcall.views.results import to_datetime


class _Checked(NamedTuple):
    """An ask's rules that still apply, or the event that ends them because their person lost the right."""

    rules: list[Rule]
    lapse: Revoked | None = None


class StandingApprovals:
    """Looks up rules. The state machine decides whether those found do settle an ask."""

    def __init__(self, store: Store, updater: AskUpdater, rosters: Rosters, clock: Clock) -> None:
        self._store = store
        self._updater = updater
        self._rosters = rosters
        self._clock = clock

    async def find(
        self, owner: str, request: Request, bots: Iterable[Bot], groups: GroupReader | None = None
    ) -> Remembered:
        """Return the rules in force under a routed request's keys whose people would see its card.

        A rule whose person has lost the right to give it is revoked on the way.
        """
        keys = {question.remember.key for question in request.questions if question.remember}
        by_scheme = {bot.scheme: bot for bot in bots}
        found, groups = [], groups or GroupReader()
        for key in keys:
            for ask_id in await self._store.rules.with_key(owner, key, self._clock.now()):
                rules, lapse = await self._rules_of(ask_id, groups)
                if lapse:
                    await self._updater.apply(ask_id, lapse)
                found += [
                    rule for rule in rules if rule.key == key and scheme_of(rule.person.id) in by_scheme
                ]
        roster = await self._rosters.of(request, groups) if found else NO_ROSTER
        seen = (
            rule for rule in found if _would_see(rule, request, by_scheme[scheme_of(rule.person.id)], roster)
        )
        return Remembered(tuple(seen), roster)

    async def apply_to_open_asks(self, granting: Ask, bot: Bot) -> None:
        """Settle the open asks that an ask's new rules cover, so that a burst of requests takes one tap."""
        store, groups = self._store, GroupReader()
        for ask_id in await store.rules.open_offers(granting.owner) if rules_of(granting) else ():
            ask = await self._updater.get(ask_id)
            remembered = await self.find(ask.owner, ask.request, [bot], groups)
            transition = machine.apply(ask, remembered, self._clock.now())
            if transition.records:
                # If a tap or a revocation comes first, the commit fails and the ask stays with the person.
                statements = [store.asks.update(transition.ask), store.deliveries.mark_dirty(transition.ask)]
                await self._updater.commit(transition, statements, settles=True)

    async def in_force(self, owner: str | None) -> list[ListedRule]:
        """List one owner's rules, or with None everybody's, oldest first and with their secrets masked."""
        groups = GroupReader()
        return [
            ListedRule(
                id=ask_id,
                token=rule.owner,
                key=mask(key),
                label=mask(rule.label),
                by=rule.person.id,
                until=to_datetime(rule.until),
                uses=uses,
            )
            for (ask_id, key), uses in (await self._store.rules.uses(owner, self._clock.now())).items()
            for rule in (await self._rules_of(ask_id, groups, despite_doubt=True)).rules
            if rule.key == key
        ]

    async def end_lapsed(self) -> None:
        """Revoke every rule whose person has lost the right to give it."""
        groups = GroupReader()
        for ask_id, _ in await self._store.rules.uses(None, self._clock.now()):
            if lapse := (await self._rules_of(ask_id, groups)).lapse:
                await self._updater.apply(ask_id, lapse)

    async def _rules_of(self, ask_id: str, groups: GroupReader, *, despite_doubt: bool = False) -> _Checked:
        """Check that the person who gave an ask's rules may still answer it."""
        ask = await self._store.asks.get(ask_id)
        if not (ask and (rules := rules_of(ask))):
            return _Checked([])
        person, roster = rules[0].person, await self._rosters.of(ask.request, groups)
        if roster.is_revoked(person.id):
            return _Checked([], Revoked("sign_in_revoked"))
        if may_answer(ask.request, person, roster):
            return _Checked(rules)
        if roster.doubt_about(person.id):
            return _Checked(rules if despite_doubt else [])
        return _Checked([], Revoked("left_group"))


def _would_see(rule: Rule, request: Request, bot: Bot, roster: Roster) -> bool:
    person, to = rule.person.id, request.to or []
    owners = {bot.chat(address_of(name)).owner for name in to if scheme_of(name) == bot.scheme}
    # Nothing says who is in a shared chat, so there the person must be named, or have been there before.
    is_expected = person in (allowed_people(request, roster) or ()) or rule.shown_in.issubset(to)
    return person in owners or (None in owners and is_expected)
