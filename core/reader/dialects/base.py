"""What the dialects share: the input of their readers and writers, and a few helpers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import JsonValue

from yourcall.errors import BadInput
from yourcall.model.questions import Question
from yourcall.model.result import NotAnswered, Result, Source
from yourcall.model.values import as_text
from yourcall.reader.questions import question_items

Body = dict[str, Any]

SEPARATOR = ", "
_NO_PREFERENCE = "[No preference]"  # Claude's own words for a question that got no answer


class Payload(NamedTuple):
    """An ask as its author wrote it, taken out of any tool call or event around it."""

    dialect: str
    body: Body
    envelope: dict[str, Any]
    """The outermost object around the body, if it came in a tool call or an event."""
    items: list[Any] | None = None
    """The body's `questions`, as written; None if it has no such field."""
    enclosed: bool = False
    """Whether the body came inside a tool call or an event, even one with no other field."""


class Reading(NamedTuple):
    """The questions that a dialect found in a payload, not yet validated."""

    questions: list[Any]
    message: Any = None
    """What the asker says about all of the questions."""
    extract_from: Any = None


class Exchange(NamedTuple):
    """An ask as it was written, its questions and its result: all that a dialect writes its reply from."""

    payload: Payload
    questions: list[Question]
    result: Result

    def labels(self) -> Iterator[tuple[Question, list[str]]]:
        """Yield each question with the labels picked or the text typed. Raises NotAnswered if incomplete."""
        if not self.result.complete:
            raise NotAnswered(self.result)
        for question in self.questions:
            labels = {option.value: option.label for option in question.options}
            answers = self.result.answers.get(question.id, ())
            yield question, [labels.get(answer, answer) for answer in answers]

    def decision(self, question: Question) -> str | None:
        """Return what a person decided, if anything. A yes counts only once the whole ask is complete."""
        said = self.result.values.get(question.id)
        if said is None or self.by_default(question):
            return None
        return as_text(said) if self.result.complete or said == "reject" else None

    def by_default(self, question: Question) -> bool:
        """Tell whether the question's value is its default, which nobody chose."""
        detail = self.result.details.get(question.id)
        return detail is not None and detail.source is Source.DEFAULT

    def arguments(self, question: Question) -> dict[str, JsonValue]:
        """Return the arguments of an approved action, with the person's edits."""
        edited = self.result.details[question.id].args
        return edited if edited is not None else question.action.args if question.action else {}

    def reason(self, question: Question) -> str:
        """Return why an approval was rejected, or a stock sentence if no reason was given."""
        return self.result.details[question.id].reason or "The person rejected this."

    def only_approval(self) -> tuple[Question, str]:
        """Return the ask's single approval and its decision. Raises NotAnswered if there is none yet."""
        question = self.questions[0]
        if len(self.questions) > 1 or not question.is_approval:
            raise BadInput("this one answers a single approval", field="dialect")
        if (decision := self.decision(question)) is None:
            raise NotAnswered(self.result)
        return question, decision


def objects_in(body: Body, name: str) -> list[dict[str, Any]]:
    """Return the list of objects in a field of the body. Raises BadInput if it holds anything else."""
    items = question_items(body.get(name))
    if not all(isinstance(item, dict) for item in items):
        raise BadInput("must be a list of objects", field=name)
    return items


def approval(name: Any, args: Any, **fields: Any) -> dict[str, Any]:
    """Return the fields of a question that asks for approval of a tool call."""
    return {"action": {"name": name, "args": args}, **fields}


def is_labelled(item: dict[str, Any]) -> bool:
    """Tell whether a question has a header, and options with labels but no values."""
    options = item.get("options")
    return (
        "header" in item
        and isinstance(options, list)
        and all(isinstance(option, dict) and "value" not in option for option in options)
    )


def joined(labels: list[str]) -> str:
    """Return one question's answers as a single string, which is never empty."""
    return SEPARATOR.join(labels) or _NO_PREFERENCE
