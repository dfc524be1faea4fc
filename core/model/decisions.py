"""Decides approvals: votes, rejections, edits and standing approvals."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import JsonValue

from yourcall.model import values
from yourcall.model.approvals import Decision, can_edit, same_value
from yourcall.model.audience import Roster, is_requester, may_answer, possible_approvers
from yourcall.model.builder import Denial, Refusal, TransitionBuilder, audit
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.chat import Person
from yourcall.model.questions import Question
from yourcall.model.result import Source, Status
from yourcall.model.standing_approvals import Rule, offers_always
from yourcall.model.state import Answer
from yourcall.model.values import BadReply


class Decisions:
    """What an allowed person's tap, text or standing approval does to an approval."""

    def __init__(self, builder: TransitionBuilder) -> None:
        self.builder = builder
        self.ask = builder.ask
        self.state = builder.state

    def tap(self, question: Question, person: Person, button: Button) -> None:
        agrees = button.verb in (ButtonAction.APPROVE, ButtonAction.ALWAYS)
        if (agrees or button.verb is ButtonAction.UNDO) and button.arg != self.state.revision:
            raise Refusal("changed")
        match button.verb:
            case ButtonAction.APPROVE:
                self.vote(question, person)
            case ButtonAction.ALWAYS if offers_always(self.ask):
                self.vote(question, person, always=True)
            case ButtonAction.REJECT:
                self.reject(question, None)
            case ButtonAction.EDIT if can_edit(question):
                self.state.draft.editing = True
            case ButtonAction.UNDO if question.action:
                self.edit(question, question.action.args)
                self.state.draft.editing = False
            case _:
                raise Refusal("stale")
        if question.id in self.state.answers and (agrees or button.verb is ButtonAction.REJECT):
            self.builder.advance()

    def vote(self, question: Question, person: Person, *, always: bool = False) -> None:
        draft = self.state.draft
        if is_requester(self.ask.request, person.id):
            raise Denial(person, "requester")
        if any(voter.id == person.id for voter in draft.votes):
            raise Refusal("voted")
        self.recount(question, person)
        draft.votes, draft.abstained = (*draft.votes, person), _without(person, draft.abstained)
        if self.ask.request.quorum > 1:
            self.builder.record("vote", question=question.id)
        if len(draft.votes) < self.ask.request.quorum:
            return
        decision = Decision.EDIT if draft.args else Decision.APPROVE
        votes = draft.votes if self.ask.request.quorum > 1 else ()
        answer = Answer(decision.value, Source.OPTION, self.builder.now, person, always=always)
        self.builder.store_answer(
            question, replace(answer, args=draft.args, votes=votes, editor=draft.editor)
        )

    def recount(self, question: Question, person: Person) -> None:
        """Before this person's vote, drop the votes of those who may no longer give one."""
        draft, roster = self.state.draft, self.builder.roster
        doubts = []
        for voter in draft.votes:
            if roster.is_revoked(voter.id):
                self.discount(question, voter, "sign_in_revoked")
            elif may_answer(self.ask.request, voter, roster):
                continue
            elif why := roster.doubt_about(voter.id):
                doubts.append(why)
            else:
                self.discount(question, voter, "left_group")
        if doubts and len(draft.votes) + 1 >= self.ask.request.quorum:
            raise Denial(person, "group_unreadable", why=doubts[0])

    def discount(self, question: Question, voter: Person, reason: str) -> None:
        self.state.draft.votes = _without(voter, self.state.draft.votes)
        self.builder.records.append(audit("vote_discounted", voter, question=question.id, reason=reason))

    def abstain(self, question: Question, person: Person) -> None:
        """Take a person out of the count, and decline the ask if too few are left to approve it."""
        draft = self.state.draft
        if is_requester(self.ask.request, person.id):
            raise Denial(person, "requester")
        if any(other.id == person.id for other in draft.abstained):
            raise Refusal("abstained")
        if any(voter.id == person.id for voter in draft.votes):
            self.discount(question, person, "abstained")
        draft.abstained += (person,)
        self.builder.record("abstained", question=question.id)
        possible = possible_approvers(self.ask.request, self.builder.roster)
        if (
            possible is not None
            and len(possible - {one.id for one in draft.abstained}) < self.ask.request.quorum
        ):
            self.builder.settle(Status.DECLINED)

    def apply_rules(self, rules: Sequence[Rule], roster: Roster) -> None:
        """Approve the whole ask if the rules of one allowed person cover it, and nobody has started on it."""
        if (
            self.ask.request.quorum > 1
            or self.ask.request.confirm
            or self.state.holder
            or self.state.draft.args
        ):
            return
        for person in (rule.person for rule in rules):
            if is_requester(self.ask.request, person.id) or not may_answer(self.ask.request, person, roster):
                continue
            own = [rule for rule in rules if rule.person.id == person.id]
            covering = {
                question.id: rule.ask_id
                for question in self.builder.questions
                for rule in own
                if rule.covers(self.ask.owner, question, self.builder.now)
            }
            if len(covering) == len(self.builder.questions):
                self.builder.person = person
                approval = Answer(Decision.APPROVE.value, Source.REMEMBERED, self.builder.now, person)
                for question in self.builder.questions:
                    self.builder.store_answer(question, replace(approval, rule=covering[question.id]))
                self.builder.complete()
                return

    def reject(self, question: Question, reason: str | None) -> None:
        self.builder.store_answer(
            question,
            Answer(
                Decision.REJECT.value, Source.OPTION, self.builder.now, self.builder.person, reason=reason
            ),
        )

    def edit(self, question: Question, args: dict[str, JsonValue]) -> None:
        """Change the arguments. Earlier votes and Approve buttons were for other arguments, so they lapse."""
        draft, before = self.state.draft, self.ask.args
        draft.typing = None
        if same_value(args, before):
            return
        assert question.action and self.builder.person
        # The requester cannot approve their edit, so it is left for somebody who can.
        self.builder.claim(
            self.builder.person, holds=not is_requester(self.ask.request, self.builder.person.id)
        )
        draft.args = None if same_value(args, question.action.args) else args
        draft.editor = self.builder.person if draft.args else None
        self.state.revision += 1
        after = {name: value for name, value in args.items() if not same_value(value, before[name])}
        self.builder.record(
            "edited", question=question.id, args=args, before={n: before[n] for n in after}, after=after
        )
        for voter in draft.votes:
            self.discount(question, voter, "edited")

    def reply(self, question: Question, prompt: Button, text: str) -> None:
        if prompt.verb is ButtonAction.EXPLAIN:
            self.reject(question, text.strip() or None)
            self.builder.advance()
            return
        assert question.action
        name, original = list(question.action.args.items())[prompt.arg]
        try:
            self.edit(question, {**self.ask.args, name: values.parse_like(original, text)})
        except BadReply as bad:
            self.builder.notice, self.builder.prompt = bad.phrase, prompt


def _without(person: Person, people: tuple[Person, ...]) -> tuple[Person, ...]:
    return tuple(other for other in people if other.id != person.id)
