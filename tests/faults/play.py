"""Agents that ask and people who answer, race or keep silent, with a record of all that they saw."""

import asyncio
import random
import time
from bisect import bisect
from collections import Counter, defaultdict
from contextlib import suppress
from copy import copy
from types import MethodType

from tests.core.store.samples import eventually, stored_asks
from tests.faults.checks import Answer, Evidence
from tests.faults.stacks import Item, part_of, places_in
from tests.simulators.telegram import TelegramSimulator
from yourcall.errors import Unavailable
from yourcall.model.result import Status
from yourcall.reader import read_request
from yourcall.store.store import Store

PATIENCE = 300  # seconds for one ask, outages and all
CHATS = 40  # of each kind, on each platform
CROWDED_CHATS = 3
OPTIONS = ["red", "green", "blue"]
CHOICE = {"question": "Which colour?", "options": OPTIONS}
APPROVAL = {"question": "Ship it?", "type": "approval", "action": {"name": "ship", "args": {"to": "prod"}}}


class Play:
    def __init__(self, services, platforms, seed, *, timeout):
        """`timeout` is that of the asks that are left to run out."""
        self.evidence = defaultdict(Evidence)
        self.finished = 0
        self.strays = 0
        self.chats = CHATS  # in use
        self.taps = Counter()  # of the buttons that only a stack has
        self.spells = []
        self.owners = {}  # a service for each token besides that of `services`
        self.services, self.platforms, self.timeout = services, platforms, timeout
        self.groups = {platform: [_group(platform, n) for n in range(CHATS)] for platform in platforms}
        self.sightings = defaultdict(asyncio.Queue)  # by ask id and platform
        self._seed = seed
        self._started = 0
        self._parts = defaultdict(dict)  # by message and place: an ask's id, and its card or item
        self._origins = {}  # by card or item: its platform, and itself as it was posted
        self._posted_at = defaultdict(list)  # by chat
        for platform in platforms:
            platform.on_message = lambda message, platform=platform: self._see(platform, message)

    async def perform(self, asks, at_once, chats=CHATS):
        numbers = iter(range(self._started, self._started + asks))
        self._started, self.finished, self.chats = self._started + asks, 0, chats

        async def agent():
            for number in numbers:
                await Scene(self, number, f"{self._seed}/{number}").run()
                self.finished += 1

        async with asyncio.TaskGroup() as agents:
            for _ in range(at_once):
                agents.create_task(agent())

    @staticmethod
    async def catch_up(database):
        """Wait until nothing is owed to any chat."""
        async with Store(database) as store:

            async def caught_up():
                return not await store.database.read("SELECT 1 FROM slots WHERE dirty > 0 LIMIT 1")

            await eventually(caught_up, PATIENCE)

    async def close_strays(self, database):
        await self.catch_up(database)
        async with Store(database) as store:
            for ask_id, ask in self.evidence.items():
                await self._tap_strays(store, ask_id, ask)
        await self.catch_up(database)

    async def audit(self, database):
        """Once the faults have stopped: let delivery catch up, tap each stray card, and read the store."""
        await self.close_strays(database)
        async with Store(database) as store:
            for listed in await stored_asks(store, limit=1_000_000):
                ask = self.evidence[listed.id]
                ask.spells = self.spells
                ask.stored = await _insist(self.owners.get(listed.owner, self.services[0]).wait, listed.id, 0)
                ask.trail = await store.asks.trail(listed.id)

    async def _tap_strays(self, store, ask_id, ask):
        """A post whose response was lost leaves a card that nobody can find until it is tapped."""
        for card in [card for card in ask.cards if card.buttons]:
            links = await store.messages.of(ask_id)
            if any((link.message.chat, link.message.id) == (card.chat, card.id) for link in links):
                trail = [(entry.at.isoformat(), entry.type) for entry in await store.asks.trail(ask_id)]
                ask.neglected.append(f"{card.id}, edited {card.edits} times; {links}; {trail}")
            else:
                self.strays += 1
                platform, as_posted = self._origins[id(card)]
                person = self._reader_of(platform, card)
                await tap(platform, person, as_posted, next(iter(as_posted.buttons)))

    @staticmethod
    def _reader_of(platform, card):
        people = [platform.person(f"p{n}") for n in range(CHATS)]
        return next((person for person in people if person.id.endswith(card.chat[1:])), people[0])

    def _see(self, platform, message):
        if not (parts := self._parts[id(message)]) and message.buttons:
            earlier, now = self._posted_at[message.chat], time.time()
            for place, ask_id in places_in(message).items():
                parts[place] = ask_id, (card := part_of(message, place))
                self._origins[id(card)] = platform, part_of(message, place)
                self.sightings[ask_id, platform].put_nowait(part_of(message, place))
                (ask := self.evidence[ask_id]).cards.append(card)
                if ask.shown_at is None:
                    ask.shown_at = now
                    ask.cards_ahead = len(earlier) - bisect(earlier, ask.asked_at or now)
            earlier.append(now)
        for place, (ask_id, card) in parts.items():
            # An item that has vanished keeps its buttons here, and so is found to be a stray or neglected.
            if seen := part_of(message, place):
                vars(card).update(vars(seen))
                if not card.buttons and "Continued on its own card" not in card.text:
                    self.evidence[ask_id].endings.add(card.text)


class Scene:
    """One ask, from a seed of its own. Every call goes to a replica picked at random."""

    def __init__(self, play, number, key, platform=None, services=None):
        self.play, self.number, self.key = play, number, key
        self.chance = chance = random.Random(key)
        self.platform = platform or chance.choice(play.platforms)
        self.services = services or play.services
        self.ann, self.bob, self.stranger = (f"p{n}" for n in chance.sample(range(play.chats), 3))
        self.group = chance.choice(play.groups[self.platform][: play.chats])

    async def run(self, plot=None):
        """`plot` is a function of the scene; without it, the number picks one."""
        plots = [self.choice, self.several, self.typed, self.decision, self.rivals, self.two_platforms]
        plots += [self.silence, self.intruder, self.last_moment, self.withdrawal]
        plots += [self.batch] if self.play.chats == CROWDED_CHATS else []
        self.plot = MethodType(plot, self) if plot else plots[self.number % len(plots)]
        self.id = None
        try:
            async with asyncio.timeout(PATIENCE), asyncio.TaskGroup() as self.tasks:
                await self.plot()
        except TimeoutError:
            raise AssertionError(f"{self.id} never ended: {self.play.evidence.get(self.id)}") from None

    async def choice(self):
        await self.ask(CHOICE)
        await self.answer(self.ann, self.chance.choice(OPTIONS))

    async def several(self):
        picks = OPTIONS[self.chance.randrange(2) :][:2]
        await self.ask(CHOICE | {"multiSelect": True})
        for pick in picks:
            await tap(self.platform, self.person(self.ann), await self.card(), f"☐ {pick}")
        await self.answer(self.ann, "Done", picks)

    async def typed(self):
        # In a Slack channel, free text in a card's thread is discussion.
        in_group = isinstance(self.platform, TelegramSimulator)
        await self.ask(CHOICE, to=self.group if in_group else self.person(self.ann).direct)
        await tap(self.platform, self.person(self.ann), await self.own_card(self.ann), "Other")
        await self.answer(self.ann, None, [f"shade {self.number}"])

    async def decision(self):
        await self.ask(APPROVAL)
        await self.answer(self.ann, self.chance.choice(["Approve", "Reject"]))

    async def rivals(self):
        await self.ask(APPROVAL, to=self.group, allow=[self.person(name).id for name in (self.ann, self.bob)])
        await asyncio.gather(self.answer(self.ann, "Approve"), self.answer(self.bob, "Reject"))

    async def two_platforms(self):
        platforms = self.play.platforms
        await self.ask(APPROVAL, to=[platform.person(self.ann).direct for platform in platforms])
        labels = self.chance.sample(["Approve", "Reject"], 2)
        await asyncio.gather(
            *(self.answer(self.ann, label, on=on) for label, on in zip(labels, platforms, strict=True))
        )

    async def silence(self):
        question = self.chance.choice(
            [CHOICE | {"default": "red"}, APPROVAL, APPROVAL | {"default": "reject"}]
        )
        await self.ask(question, timeout=self.play.timeout)

    async def intruder(self):
        await self.ask(APPROVAL, to=self.group, allow=self.person(self.ann).id, timeout=self.play.timeout)
        if card := await self.card():
            await tap(self.platform, self.person(self.stranger), card, "Approve")

    async def last_moment(self):
        await self.ask(CHOICE | {"default": "red"}, timeout=self.play.timeout)
        await asyncio.sleep(self.play.timeout + self.chance.uniform(-0.1, 0.02))
        await self.answer(self.ann, "blue")

    async def withdrawal(self):
        await self.ask(APPROVAL)
        if self.chance.random() < 0.7:
            await self.card()
        self.tasks.create_task(self.answer(self.ann, "Approve"))
        await asyncio.sleep(self.chance.uniform(0, 0.02))
        self.evidence.told.append(await _insist(self.replica().cancel, self.id))

    async def batch(self):
        """Approve all, on a stack in which one ask is somebody else's and one has been opened."""
        action = {"name": f"ship{self.number}", "args": {"to": "prod"}}  # which no other scene's asks share
        members = [copy(self) for _ in range(6)]
        # In a crowded chat they would be mixed with other asks, and get no Approve all.
        quiet = self.chance.choice(self.play.groups[self.platform][CROWDED_CHATS:])
        async with asyncio.TaskGroup() as asking:
            for number, member in enumerate(members):
                member.key, allowed = f"{self.key}/{number}", self.bob if number == 0 else self.ann
                options = {"to": quiet, "allow": self.person(allowed).id, "together": True}
                asking.create_task(member.ask(APPROVAL | {"action": action}, **options))
        foreign, opened, *others = members
        # If its first card was unconfirmed, it may be posted again in the stack, where nobody has opened it.
        untouched = others if isinstance(await opened.card(), Item) else [opened, *others]
        await opened.own_card(self.ann)
        for item in [await member.card() for member in members]:
            if isinstance(item, Item) and "Approve all" in item.labels:
                shown = places_in(item.stack).values()
                await self.approve_all(item, [member for member in untouched if member.id in shown])
        await asyncio.gather(foreign.answer(self.bob, "Reject"), opened.answer(self.ann, "Reject"))
        for member in others:
            if not any(answer.acknowledged_at for answer in member.evidence.answers):
                await member.answer(self.ann, "Approve")

    async def approve_all(self, item, members):
        """A stack whose post was not confirmed approves nothing, and says so. That is no lost answer."""

        async def is_confirmed():
            trail = await _insist(self.replica().events, places_in(item.stack)[min(places_in(item.stack))])
            return any(entry.type == "delivered" and entry.data["message"] == item.id for entry in trail)

        person, was_confirmed = self.person(self.ann), await is_confirmed()
        answers = [Answer(person.id, self.ann, ["approve"]) for _ in members]
        for member, answer in zip(members, answers, strict=True):
            member.evidence.answers.append(answer)
        await tap(self.platform, person, item, "Approve all")
        acknowledged_at = time.time()
        if was_confirmed and await is_confirmed():
            self.play.taps["Approve all"] += 1
            for member, answer in zip(members, answers, strict=True):
                answer.acknowledged_at = acknowledged_at
                await member.end_if_lost()

    def person(self, name):
        return self.platform.person(name)

    def replica(self):
        return self.chance.choice(self.services)

    async def ask(self, question, **options):
        usual = {"to": self.person(self.ann).direct, "timeout": None, "extendable": False}
        request = read_request(question, key=self.key, **usual | options)
        self.id = (await _insist(self.replica().submit, request)).id
        self.evidence = self.play.evidence[self.id]
        self.evidence.kind = self.plot.__name__
        self.evidence.asked_at, self.evidence.timeout = time.time(), request.timeout
        self._cards = {}
        self._settled = self.tasks.create_task(self._wait(self.replica()))
        self.tasks.create_task(self._wait(self.replica()))

    async def _wait(self, service):
        while (result := await _insist(service.wait, self.id, PATIENCE)).status is Status.PENDING:
            pass
        self.evidence.told.append(result)

    async def card(self, on=None):
        """The first copy that appears, as it was posted; None if the ask ends before that."""
        on = on or self.platform
        if on not in self._cards:
            self._look_again(on)
        await asyncio.wait([looking := self._cards[on]])
        return None if looking.cancelled() else looking.result()

    async def own_card(self, name, on=None):
        """Do `card`, but go on from a stack by way of More."""
        on = on or self.platform
        if isinstance(item := await self.card(on), Item):
            self.play.taps["More"] += 1
            await tap(on, on.person(name), item, "More…")
        while isinstance(card := await self.card(on), Item):
            latest = self._cards[on]  # another person may have looked again already
            if latest.done() and not latest.cancelled() and latest.result() is card:
                self._look_again(on)
        return card

    def _look_again(self, on):
        self._cards[on] = looking = asyncio.create_task(self.play.sightings[self.id, on].get())
        self._settled.add_done_callback(lambda _: looking.cancel())

    async def answer(self, name, label, values=None, on=None):
        """Tap, or without a label type, until that is acknowledged, and never again."""
        on = on or self.platform
        card = await self.card(on)
        if card and (label not in card.buttons or self.chance.random() < 0.1):
            card = await self.own_card(name, on)
        if not card:
            return
        person = on.person(name)
        self.evidence.answers.append(answer := Answer(person.id, name, values or [label.lower()]))
        answer.queued_at = time.time() if isinstance(on, TelegramSimulator) else None
        await (tap(on, person, card, label) if label else _reply(on, person, card, values[0]))
        answer.acknowledged_at = time.time()
        await self.end_if_lost()

    async def end_if_lost(self):
        """Nothing else would end the wait for an answer that was acknowledged and lost."""
        if (await _insist(self.replica().wait, self.id, 0)).status is Status.PENDING:
            await _insist(self.replica().cancel, self.id)


def _group(platform, number):
    return platform.group() if isinstance(platform, TelegramSimulator) else platform.channel(f"team-{number}")


async def _insist(call, *arguments):
    while True:
        with suppress(Unavailable):
            return await call(*arguments)
        await asyncio.sleep(0.1)


async def tap(platform, person, card, label):
    if isinstance(card, Item):
        card, label = card.stack, card.labels[label]
    if isinstance(platform, TelegramSimulator):
        query, update = person.press(card, card.buttons[label])
        signs = [asyncio.create_task(sign.wait()) for sign in (query.answered, update.confirmed)]
        await asyncio.wait(signs, return_when=asyncio.FIRST_COMPLETED)
        for sign in signs:
            sign.cancel()
    else:
        await _until_acknowledged(person.tap, card, label)


async def _reply(platform, person, card, text):
    if isinstance(platform, TelegramSimulator):
        await person.write(text, replying=card).confirmed.wait()
    else:
        await _until_acknowledged(person.reply, card, text)


async def _until_acknowledged(act, *arguments):
    """Slack shows an error, and the person tries again."""
    while True:
        with suppress(AssertionError):
            return await act(*arguments)
