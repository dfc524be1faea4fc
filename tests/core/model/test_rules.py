"""The rules that never bend, against any sequence of taps, replies, forgeries, outages and deadlines."""

from collections import defaultdict
from copy import deepcopy
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from pydantic import TypeAdapter

from yourcall import BadInput, Source, Status
from yourcall.model import machine
from yourcall.model.audience import Roster
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.chat import Person
from yourcall.model.events import Cancelled, Extracted, Failed, Revoked, Submitted, Tapped, Tick, Typed
from yourcall.model.request import Request
from yourcall.model.standing_approvals import offers_always, rules_of
from yourcall.model.state import State
from yourcall.views.cards import card_of, reminder_of
from yourcall.views.results import result_of

ANN, BOB, CAT = (Person(f"chat:{name}", name) for name in ("ann", "bob", "cat"))
GUEST = Person("chat:guest", "guest", outsider=True)
TEAM = "chat:team"
STORED = TypeAdapter(State)

APPROVALS = [
    {
        "id": "deploy",
        "question": "Deploy?",
        "action": {"name": "deploy", "args": {"replicas": 3, "to": "eu"}},
        "remember": {"key": "deploy", "seconds": 300},
    },
    {"id": "wipe", "question": "Wipe?", "type": "approval", "default": "reject", "remember": "wipe"},
]
QUESTIONS = [
    {"id": "region", "question": "Region?", "options": ["EU", "US"]},
    {"id": "tier", "question": "Tier?", "options": ["a", "b"], "default": "b", "allowOther": False},
    {"id": "parts", "question": "Parts?", "options": ["x", "y"], "multiSelect": True, "default": ["y"]},
    {"id": "seats", "question": "Seats?", "type": "integer", "maximum": 8, "maxAttempts": 2},
    {"id": "note", "question": "Note?", "required": False},
    *APPROVALS,
]
VALUES = ["EU", "2", "9", "x", "approve", "reject", "yes", "two of us in the EU"]

people = st.sampled_from([ANN, ANN, ANN, BOB, BOB, CAT, GUEST])
by_id = st.fixed_dictionaries(
    {},
    optional={
        "region": st.just("EU"),
        "tier": st.just("a"),
        "parts": st.just(["x"]),
        "seats": st.sampled_from([2, 9]),
        "deploy": st.sampled_from(["approve", "reject"]),
        "wipe": st.just("approve"),
    },
)
any_index = st.integers(0, 60)


@st.composite
def requests(draw):
    quorum = draw(st.sampled_from([1, 1, 2]))
    pool = st.sampled_from(APPROVALS if quorum > 1 else QUESTIONS)
    questions = draw(st.lists(pool, min_size=1, max_size=3, unique_by=lambda question: question["id"]))
    return Request(
        questions=questions,
        to=["chat:1"],
        quorum=quorum,
        confirm=quorum == 1 and draw(st.booleans()),
        allow=draw(st.sampled_from([None, [ANN.id, BOB.id], ["anyone"], [TEAM], [TEAM, BOB.id]])),
        requester=draw(st.sampled_from([None, None, ["other:cat", CAT.id], [BOB.id]])),
        timeout=draw(st.sampled_from([600, None])),
        remind_every=draw(st.sampled_from([30, 300, None])),
        on_timeout=draw(st.sampled_from(["default", "default", "remind"])),
        escalate=draw(st.sampled_from([[], [{"after": 100, "to": ["chat:2"]}]])),
    )


class Rules(RuleBasedStateMachine):
    @initialize(request=requests(), found=by_id)
    def begin(self, request, found):
        self.now = 1000.0
        self.request = request
        self.ask = machine.begin("a1", "agent", request, found, self.now).ask
        self.seen = [self.ask]  # every version that was ever on a screen
        self.prompts = [None]
        self.consent = defaultdict(set)  # (question, arguments as they saw them) -> people
        self.standing = {}  # (question, person) -> when their Always allow would end
        self.last = None  # the event that last changed the ask
        self.team = {ANN.id, BOB.id, CAT.id}  # None while it cannot be read
        self.abstainers = defaultdict(set)  # by step

    @property
    def roster(self):
        if TEAM not in (self.request.allow or ()):
            return Roster()
        return (
            Roster(unreadable={TEAM: "down"}) if self.team is None else Roster({TEAM: frozenset(self.team)})
        )

    def happen(self, event):
        if hasattr(event, "person"):
            event = replace(event, roster=self.roster)
        before = deepcopy(self.ask)
        outcome = machine.apply(self.ask, event, self.now)
        assert self.ask == before, "the machine changed its input"
        changed = outcome.ask.state != before.state
        assert outcome.ask.version == before.version + changed
        if changed and not before.is_open:
            assert result_of(outcome.ask) == result_of(before), "a settled ask's outcome changed"
            assert isinstance(event, Revoked) or event.button.verb is ButtonAction.REVOKE
            assert self.is_allowed(getattr(event, "person", ANN))
            self.standing.clear()
            self.ask = outcome.ask
            return None
        if (person := getattr(event, "person", None)) and not (before.is_open and self.is_allowed(person)):
            assert not changed and outcome.notice and not outcome.prompt
            assert [record.type for record in outcome.records] == ["refused"] * before.is_open
        self.check_votes(before, outcome, event)
        if isinstance(event, Tapped) and event.button.verb is not ButtonAction.MORE_TIME:
            assert event.button.step == before.state.step or not changed, "a tap reached another question"
        if changed:
            self.ask, self.last = outcome.ask, event
            self.seen.append(self.ask)
        if outcome.prompt:
            self.prompts.append(outcome.prompt)
        return outcome

    def is_allowed(self, person):
        allow = self.request.allow
        return person is not GUEST if allow is None else allow == ["anyone"] or person.id in self.named()

    def named(self):
        allow = set(self.request.allow)
        return allow - {TEAM} | (self.team or set()) if TEAM in allow else allow

    def check_votes(self, before, outcome, event):
        requester, state = set(self.request.requester or ()), outcome.ask.state
        abstainers = self.abstainers[before.state.step]
        for record in outcome.records:
            if record.type == "vote":
                abstainers.discard(record.by)
            elif record.type == "abstained":
                abstainers.add(record.by)
        for id, answer in state.answers.items():
            is_new = answer != before.state.answers.get(id)
            if is_new and id in ("deploy", "wipe") and answer.value != "reject":
                assert all(map(self.is_allowed, answer.deciders)), "a vote outlived its giver's right"
                assert not {person.id for person in answer.deciders} & (requester | abstainers)
        declines = isinstance(event, Tapped) and event.button.verb is ButtonAction.DECLINE
        if self.request.quorum > 1 and declines and state != before.state:
            is_open_ended = self.request.allow in (None, ["anyone"]) or self.roster.unreadable
            is_reachable = is_open_ended or len(self.named() - requester - abstainers) >= self.request.quorum
            assert state.status is (Status.PENDING if is_reachable else Status.DECLINED)
        if isinstance(event, Tapped) and event.button.verb in (ButtonAction.EDIT, ButtonAction.EDIT_ARG):
            assert state.holder == before.state.holder, "opening the editor took the ask"

    def tap_on(self, shown, person, which):
        if buttons := [control.button for control in card_of(shown).controls]:
            by_verb = {button.verb: button for button in buttons}
            button = by_verb[which] if isinstance(which, ButtonAction) else buttons[which % len(buttons)]
            if button.verb in (ButtonAction.APPROVE, ButtonAction.ALWAYS):
                self.consent[shown.question.id, repr(shown.args)].add(person.id)
            if button.verb is ButtonAction.ALWAYS and self.is_allowed(person):
                self.standing[shown.question.id, person.id] = self.now + shown.question.remember.seconds
            return self.happen(Tapped(person, Button.unpack(button.pack())))
        return None

    @rule(person=people, indexes=st.lists(any_index, min_size=1, max_size=4))
    def tap(self, person, indexes):
        for index in indexes:
            outcome = self.tap_on(self.ask, person, index)
            if outcome and outcome.notice:
                assert outcome.notice.key not in ("notice.stale", "notice.changed"), "a dead button is shown"

    @precondition(lambda self: TEAM in (self.request.allow or ()))
    @rule(team=st.none() | st.sets(st.sampled_from([ANN.id, BOB.id, CAT.id])))
    def change_the_team(self, team):
        self.team = team

    @precondition(lambda self: self.request.quorum > 1 and self.ask.is_open)
    @rule(first=people, second=people, abstains=st.booleans(), leaves=st.booleans())
    def two_people_vote(self, first, second, abstains, leaves):
        self.tap_on(self.ask, first, ButtonAction.APPROVE)
        if abstains:
            self.tap_on(self.ask, first, ButtonAction.DECLINE)
        if leaves and self.team:
            self.team = self.team - {first.id}
        self.tap_on(self.ask, second, ButtonAction.APPROVE)

    @rule(person=people, version=any_index, index=any_index)
    def tap_a_stale_card(self, person, version, index):
        self.tap_on(self.seen[version % len(self.seen)], person, index)

    @precondition(lambda self: self.ask.question and self.ask.question.action)
    @rule(text=st.sampled_from(["2", "5"]), reads_again=st.booleans())
    def edit_between_two_votes(self, text, reads_again):
        if self.request.quorum > 1 and not self.ask.state.draft.votes:
            self.tap_on(self.ask, ANN, ButtonAction.APPROVE)
            self.tap_on(self.ask, ANN, ButtonAction.APPROVE)
        before = self.ask
        self.happen(Typed(BOB, text, Button("a1", self.ask.state.step, ButtonAction.EDIT_ARG, 0)))
        self.tap_on(self.ask if reads_again else before, BOB, ButtonAction.APPROVE)

    @rule(person=people, step=st.integers(0, 4), verb=st.sampled_from(ButtonAction), arg=st.integers(0, 4))
    def forge(self, person, step, verb, arg):
        if verb not in (ButtonAction.APPROVE, ButtonAction.ALWAYS):
            self.happen(Tapped(person, Button("a1", step, verb, arg)))

    @rule(person=people, text=st.sampled_from(VALUES), index=any_index, loose=st.booleans(), ai=st.booleans())
    def type(self, person, text, index, loose, ai):
        self.happen(Typed(person, text, self.prompts[index % len(self.prompts)], loose, ai))

    @rule(person=people, answers=by_id, confirm=st.booleans())
    def submit(self, person, answers, confirm):
        asked = {question.id: question for question in self.request.questions}
        answers = {id: value for id, value in answers.items() if id in asked}
        for id, value in answers.items():
            if value == "approve":
                self.consent[id, repr(asked[id].action.args if asked[id].action else {})].add(person.id)
        try:
            self.happen(Submitted(person, answers, confirm))
        except BadInput as error:
            assert str(error).startswith("answers.")

    @precondition(lambda self: self.ask.state.draft.reading)
    @rule(found=by_id)
    def extract(self, found):
        self.happen(Extracted(self.ask.state.draft.reading.text, found))

    @rule(person=people)
    def ask_for_more_time(self, person):
        for control in reminder_of(self.ask).controls:
            self.happen(Tapped(person, control.button))

    @rule(
        seconds=st.sampled_from([1, 40, 310, 700]),
        outage=st.booleans(),
        deaf=st.booleans(),
        shown=st.booleans(),
    )
    def wait(self, seconds, outage, deaf, shown):
        self.now += seconds
        was_open = self.ask.is_open
        self.happen(Tick(awake_since=self.now if outage else 0, deaf=deaf, shown=shown))
        assert (self.ask.due_at or self.now + 1) > self.now, "the timer would spin"
        if was_open and not self.ask.is_open and (deaf or not shown):
            assert self.ask.state.status is not Status.DEFAULTED or self.seen[-2].state.draft.reading

    @precondition(lambda self: self.ask.is_open and self.ask.state.deadline)
    @rule(shown=st.booleans())
    def run_out_the_time(self, shown):
        self.wait(max(self.ask.state.deadline - self.now, 0), outage=False, deaf=False, shown=shown)

    @precondition(lambda self: len(self.seen) > 4)
    @rule(event=st.sampled_from([Cancelled(), Failed("chat:1", "gone"), Failed("chat:2", "gone")]))
    def interrupt(self, event):
        self.happen(event)

    @precondition(lambda self: self.ask.is_open and offers_always(self.ask))
    @rule(person=people)
    def always_allow(self, person):
        self.tap_on(self.ask, person, ButtonAction.ALWAYS)

    @precondition(lambda self: rules_of(self.ask))
    @rule()
    def revoke(self):
        self.happen(Revoked())

    @precondition(lambda self: self.standing or rules_of(self.ask))
    @rule(
        question=st.sampled_from(APPROVALS),
        owner=st.sampled_from(["agent", "agent", "other"]),
        allow=st.sampled_from([None, None, [BOB.id]]),
        quorum=st.sampled_from([1, 1, 2]),
        requester=st.sampled_from([None, [ANN.id]]),
    )
    def nothing_is_approved_outside_a_live_rule_of_an_allowed_person(
        self, question, owner, allow, quorum, requester
    ):
        request = Request(
            questions=[question], to=["chat:1"], allow=allow, quorum=quorum, requester=requester
        )
        for now in (self.now, self.now + 299, self.now + 300):
            result = result_of(machine.begin("a2", owner, request, {}, now, rules_of(self.ask)).ask)
            if result.status is not Status.PENDING:
                by = result.details[question["id"]].by
                assert (owner, quorum, self.ask.state.status) == ("agent", 1, Status.ANSWERED)
                assert now < self.standing.get((question["id"], by), 0)
                assert (allow is None or by in allow) and by not in (requester or ())
                assert result_of(self.ask).values[question["id"]] == "approve"

    @invariant()
    def an_approval_is_of_the_arguments_that_enough_allowed_people_saw(self):
        result = result_of(self.ask)
        approvals = [question for question in self.request.questions if question.is_approval]
        for question in approvals:
            if result.values.get(question.id) in ("approve", "edit"):
                detail = result.details[question.id]
                args = detail.args or (question.action.args if question.action else {})
                assert (detail.args is not None) == (result.values[question.id] == "edit")
                voters = set(detail.votes or [detail.by])
                assert len(voters) == self.request.quorum
                assert voters <= self.consent[question.id, repr(args)]
        if result.approved:
            assert approvals and result.complete
            assert all(result.answers[question.id] == ["approve"] for question in approvals)

    @invariant()
    def time_gives_only_the_callers_defaults(self):
        result = result_of(self.ask)
        for question in self.request.questions:
            if detail := result.details.get(question.id):
                if detail.source is Source.DEFAULT:
                    assert (result.values[question.id], detail.by) == (question.default, None)
                elif detail.source is not Source.EXTRACTED:
                    assert detail.by

    @invariant()
    def the_status_is_true(self):
        result = result_of(self.ask)
        sources = {detail.source for detail in result.details.values()}
        if result.complete:
            assert all(
                question.id in result.values for question in self.request.questions if question.required
            )
            assert (result.status is Status.DEFAULTED) == (Source.DEFAULT in sources)
        if result.status is Status.DECLINED:
            assert self.last.button.verb is ButtonAction.DECLINE
        if Source.EXTRACTED in sources or (self.request.confirm and result.status is Status.ANSWERED):
            assert (
                self.last.confirm
                if isinstance(self.last, Submitted)
                else self.last.button.verb is ButtonAction.CONFIRM
            )

    @invariant()
    def answers_are_never_mixed(self):
        people = {detail.by for detail in result_of(self.ask).details.values()} - {None}
        assert self.request.quorum > 1 or len(people) <= 1

    @invariant()
    def only_an_open_card_has_buttons(self):
        verbs = {control.button.verb for control in card_of(self.ask).controls}
        assert bool(verbs - {ButtonAction.REVOKE}) == self.ask.is_open
        assert (ButtonAction.REVOKE in verbs) == bool(rules_of(self.ask))

    @invariant()
    def nobody_is_nagged(self):
        assert self.ask.state.reminders <= 5

    @invariant()
    def the_state_survives_storage(self):
        assert STORED.validate_json(STORED.dump_json(self.ask.state, exclude_defaults=True)) == self.ask.state


TestRules = Rules.TestCase
TestRules.settings = settings(max_examples=400, stateful_step_count=20)


voters = st.sampled_from([ANN, BOB, CAT])
teams = st.sets(st.sampled_from([ANN.id, BOB.id, CAT.id]), min_size=1) | st.none()


@settings(max_examples=300)
@given(
    allow=st.sampled_from([[TEAM], [TEAM, BOB.id], [ANN.id, BOB.id, CAT.id]]),
    requester=st.sampled_from([None, [CAT.id]]),
    taps=st.lists(st.tuples(teams, voters, st.sampled_from(["approve", "approve", "decline"])), min_size=4),
)
def test_a_quorum_keeps_the_rules_while_its_group_changes(allow, requester, taps):
    """Among all that can happen to an ask, a run of votes is too rare to leave to the machine above."""
    rules = Rules()
    rules.begin(Request(questions=APPROVALS, to=["chat:1"], quorum=2, allow=allow, requester=requester), {})
    for team, person, verb in taps:
        rules.team = team
        rules.tap_on(rules.ask, person, ButtonAction(verb))
        rules.an_approval_is_of_the_arguments_that_enough_allowed_people_saw()
        rules.the_status_is_true()
        rules.the_state_survives_storage()
