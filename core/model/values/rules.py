"""What this package needs to know of a question, so that it does not have to import `Question`."""

from collections.abc import Sequence
from typing import Literal, Protocol

QuestionType = Literal[
    "string", "integer", "number", "boolean", "date", "date-time", "time", "email", "uri", "phone", "approval"
]


class _Option(Protocol):
    label: str


class AnswerRules(Protocol):
    """The members of a `Question` that decide which answers are valid."""

    id: str
    question: str
    header: str | None
    type: QuestionType
    multi_select: bool
    placeholder: str | None
    minimum: int | float | str | None
    maximum: int | float | str | None
    multiple_of: int | float | None
    min_length: int | None
    max_length: int | None
    pattern: str | None
    min_items: int | None
    max_items: int | None
    needs_zone: bool

    @property
    def options(self) -> Sequence[_Option]: ...
    @property
    def choices(self) -> Sequence[str]: ...
    @property
    def takes_other(self) -> bool: ...
    @property
    def fewest_picks(self) -> int: ...
