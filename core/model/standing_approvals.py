"""Standing approvals: what Always allow grants, and what an approval must be to come under it."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from yourcall.model.chat import Person
from yourcall.model.questions import Question, RememberSpec
from yourcall.model.result import Status
from yourcall.model.state import Ask

RememberCalls = RememberSpec | bool | Callable[[str, Mapping[str, Any]], RememberSpec | bool]
"""The same for a tool. True covers the same arguments, and a function decides from the name and arguments."""


@dataclass(frozen=True, slots=True)
class Rule:
    """One person's standing approval of whatever `owner` asks under `key`."""

    ask_id: str  # the ask on which it was given
    owner: str
    key: str
    label: str
    person: Person
    shown_in: frozenset[str]  # the destinations of that ask, one of which the person could read
    until: float

    def covers(self, owner: str, question: Question, now: float) -> bool:
        """Whether it is in force for this question. Whether its person may answer is checked apart."""
        remember = question.remember
        is_offered = remember is not None and not remember.external and remember.key == self.key
        return is_offered and owner == self.owner and now < self.until


def rules_of(ask: Ask) -> list[Rule]:
    """Return the rules that were given on an ask and have not been revoked, though they may have run out."""
    state = ask.state
    if state.status is not Status.ANSWERED or state.revoked:
        return []
    rules = []
    for question in ask.request.questions:
        answer, remember = state.answers.get(question.id), question.remember
        if answer and answer.always and answer.by and remember and not remember.external:
            shown_in = frozenset(ask.destinations)
            until = answer.at + remember.seconds
            rules.append(Rule(ask.id, ask.owner, remember.key, remember.scope, answer.by, shown_in, until))
    return rules


def offers_always(ask: Ask) -> bool:
    """Whether the card has Always allow. One person cannot stand for a quorum, or an edit for later calls."""
    question = ask.question
    return bool(question and question.remember) and ask.request.quorum == 1 and not ask.state.draft.args


def remember_call(given: RememberCalls, name: str, args: Mapping[str, Any], scope: str) -> RememberSpec:
    """Return the `remember` for one call of a tool. `scope` tells the tool from others of its name."""
    chosen = given(name, args) if callable(given) else given
    if chosen is not True:
        return chosen or None
    digest = hashlib.sha256(json.dumps([scope, name, args], sort_keys=True, default=repr).encode())
    return {"key": digest.hexdigest(), "label": f"{name[:200]}, with these very arguments"}
