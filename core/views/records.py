"""Derives an ask's record from the ask and its audit trail. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from yourcall.model.approvals import Decision, same_value
from yourcall.model.questions import Question
from yourcall.model.record import Approval, Change, Record
from yourcall.model.result import Entry, Result
from yourcall.model.state import Ask
from yourcall.util.masking import mask_json
from yourcall.views.results import outcome_of, result_of, to_datetime

T = TypeVar("T")
_Json = dict[str, Any]


def record_of(ask: Ask, trail: Sequence[Entry]) -> Record:
    """Return the record of an ask, with its secrets masked."""
    request = ask.request.model_dump(mode="json")
    ids = _masked_ids(ask)
    questions = [_masked(question) | {"id": ids[question["id"]]} for question in request.pop("questions")]
    request["known"] = _renamed(request["known"], ids)
    request = {"questions": questions, **_masked(request)}
    events = list(_events(ask, trail, ids))
    return Record(
        id=ask.id,
        outcome=outcome_of(ask),
        token=ask.owner,
        agent=request["agent"],
        requester=request.get("requester", []),
        metadata=request.get("metadata", {}),
        created_at=to_datetime(ask.created_at),
        deadline=to_datetime(ask.state.deadline) if ask.is_open and ask.state.deadline else None,
        settled_at=None if ask.is_open else to_datetime(ask.state.changed_at),
        request=request,
        result=_masked_result(result_of(ask), ids),
        approvals=[
            _approval(ask, one, ids[one.id], events) for one in ask.request.questions if one.is_approval
        ],
        people=_people(ask, trail),
        events=events,
    )


def _masked(fields: Mapping[str, Any]) -> _Json:
    """Mask each field on its own, as a card does, so that one cannot keep another's secret in sight."""
    return {name: mask_json(value) for name, value in fields.items()}


def _masked_ids(ask: Ask) -> dict[str, str]:
    """Each question's id as the record has it. One that is masked gets its number, to stay distinct."""
    ids = {}
    for number, question in enumerate(ask.request.questions, 1):
        masked = mask_json(question.id)
        ids[question.id] = masked if masked == question.id else f"{masked} ({number})"
    return ids


def _renamed(by_question: Mapping[str, T], ids: Mapping[str, str]) -> dict[str, T]:
    return {ids[id]: value for id, value in by_question.items()}


def _masked_result(result: Result, ids: Mapping[str, str]) -> Result:
    result.answers = _masked(_renamed(result.answers, ids))
    result.values = _masked(_renamed(result.values, ids))
    result.details = _renamed(result.details, ids)
    for detail in result.details.values():
        detail.args, detail.reason = mask_json(detail.args), mask_json(detail.reason)
    return result


def _events(ask: Ask, trail: Sequence[Entry], ids: Mapping[str, str]) -> Iterator[Entry]:
    """The trail, with what each edit changed. Release 0.1.0 stored only the arguments after an edit."""
    asked = {question.id: question.action.args for question in ask.request.questions if question.action}
    answered: dict[str, _Json] = {}
    drafts: dict[str, _Json] = {}  # a card drops its edits when it moves on
    for entry in trail:
        data: _Json = entry.data
        question = data.get("question", "")
        if entry.type == "edited":
            before, after = _differences((asked | answered | drafts)[question], data["args"])
            drafts = {question: data["args"]}
            data = {"before": before, "after": after} | data
        elif entry.type == "answer":
            answered[question], drafts = data.get("args") or asked.get(question, {}), {}
        elif entry.type == "withdrawn":
            drafts = {question: answered.pop(question, {})}
        elif entry.type == "taken_over":
            answered, drafts = {}, {}
        masked = _masked(data) | ({"question": ids[question]} if question else {})
        yield entry if masked == entry.data else entry.model_copy(update={"data": masked})


def _differences(before: _Json, after: _Json) -> tuple[_Json, _Json]:
    """Both sets of arguments, without those that are the same in each."""
    names = [name for name in before if not same_value(before[name], after[name])]
    return {name: before[name] for name in names}, {name: after[name] for name in names}


def _approval(ask: Ask, question: Question, id: str, events: list[Entry]) -> Approval:
    answer, action = ask.state.answers.get(question.id), question.action
    changes: dict[str, Change] = {}
    if answer and answer.args and action:
        before, after = map(mask_json, _differences(action.args, answer.args))
        changes = {name: Change(before=before[name], after=after[name]) for name in before}
    return Approval(
        question=id,
        action=mask_json(action.name) if action else None,
        decision=Decision(str(answer.value)) if answer and answer.value else None,
        by=[person.id for person in answer.deciders] if answer else [],
        at=to_datetime(answer.at) if answer else None,
        reason=mask_json(answer.reason) if answer else None,
        rule=answer.rule if answer else None,
        edited_by=_editors(id, events) if changes else [],
        changes=changes,
    )


def _editors(question_id: str, events: list[Entry]) -> list[str]:
    editors: dict[str, None] = {}
    for entry in events:
        if entry.type == "taken_over":
            editors.clear()
        elif entry.type == "edited" and entry.data["question"] == question_id and entry.by:
            editors[entry.by] = None
    return list(editors)


def _people(ask: Ask, trail: Sequence[Entry]) -> dict[str, str]:
    state = ask.state
    people = [state.holder, state.settled_by, state.revoked_by, state.draft.editor, *state.draft.votes]
    for answer in state.answers.values():
        people += (answer.editor, *answer.deciders)
    requester = ask.request.requester_name
    names = dict.fromkeys(ask.request.requester or (), requester) if requester else {}
    names |= {entry.by: str(entry.data["name"]) for entry in trail if entry.by and entry.data.get("name")}
    return names | {person.id: person.name for person in people if person}
