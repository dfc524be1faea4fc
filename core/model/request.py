"""An ask as its caller states it: the questions, where they go, and what silence means."""

import json
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator
from pydantic.json_schema import SkipJsonSchema

from yourcall.errors import BadInput, in_field
from yourcall.model.attachments import MAX_ATTACHMENTS, Attachment, Upload
from yourcall.model.questions import MAX_QUESTIONS, Model, Question, Text, is_unset, refuse_repeats
from yourcall.model.values.base import check_depth
from yourcall.util.text import fold
from yourcall.util.translations import Locale, language_tag
from yourcall.util.zones import zone_name

MAX_REQUEST_BYTES = 1024 * 1024
MAX_METADATA_BYTES = 4096
DEFAULT_TIMEOUT_S = 600.0
ANYONE = "anyone"
INTERNAL_FIELDS = ("notice", "allow_within", "requester_name")
"""The fields of a Request that yourcall sets, and no caller."""

_YEAR_S = 366 * 24 * 3600
_NAME = re.compile(r"[a-z][a-z0-9_-]*(:[^\x00-\x1f\x7f]+)?")


def _canonical(name: str) -> str:
    scheme, colon, address = name.replace("：", ":").partition(":")
    canonical = fold(scheme) + colon + address.strip()
    if len(canonical) > 200 or not _NAME.fullmatch(canonical):
        raise ValueError(f"{name[:80]!r} is not of the form slack:C123 or telegram:42")
    return canonical


def _split_names(names: object) -> object:
    if isinstance(names, str):
        return [name for name in re.split("[,，]", names) if name.strip()]
    return names


Names = Annotated[
    list[Annotated[str, AfterValidator(_canonical)]],
    Field(min_length=1, max_length=100),
    BeforeValidator(_split_names),
    AfterValidator(lambda names: list(dict.fromkeys(names))),
]
"""Destinations or people, as a list or separated by commas."""


def check_people(people: list[str]) -> list[str]:
    """Return the names, or raise ValueError for one that no person could have."""
    for person in people:
        if person != ANYONE and ":" not in person:
            raise ValueError(f"{person!r} is not 'anyone' or a person such as slack:U123")
    return people


def _small(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    text = json.dumps(metadata, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    if (size := len(text.encode())) > MAX_METADATA_BYTES:
        raise ValueError(f"is {size:,} bytes as JSON, and the limit is {MAX_METADATA_BYTES:,}")
    check_depth(metadata)
    return metadata


Metadata = Annotated[dict[str, JsonValue], AfterValidator(_small)]


def _check_requester(names: list[str]) -> list[str]:
    for name in names:
        if ":" not in name:
            raise ValueError(f"{name!r} is not a person such as slack:U123")
    return names


Quorum = Annotated[int, Field(ge=1, le=20)]
Language = Annotated[Locale, AfterValidator(language_tag)]
"""Any language, since a stored ask may be in one that this process has no texts for."""
Zone = Annotated[str, Field(max_length=64), AfterValidator(zone_name)]
Seconds = Annotated[float, Field(gt=0, le=_YEAR_S)]
Token = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]


class Escalation(Model):
    """Further destinations that get the ask if it is still open `after` seconds from its creation."""

    after: Seconds
    to: Names


class Request(Model):
    """An ask as its caller states it: the questions, where they go and what happens if nobody answers.

    The questions are asked in order on one card. `to` names the destinations, and `allow` the people who
    may answer. Times are in seconds. Repeating a request with the same `key` returns the same ask.
    """

    questions: list[Question] = Field(min_length=1, max_length=MAX_QUESTIONS)
    to: Names | None = None
    timeout: Seconds | None = DEFAULT_TIMEOUT_S
    remind_every: Seconds | None = Field(default=None, description="Half of the timeout unless given.")
    on_timeout: Literal["default", "remind"] = "default"
    key: Token | None = None
    retry_expired: bool = Field(
        default=False,
        exclude_if=is_unset,
        description="Ask again if the ask that has this key expired, and nothing in it was rejected.",
    )
    allow: Names | None = None
    agent: Annotated[str, Field(max_length=200)] | None = None
    context: Text | None = None
    format: Literal["markdown", "plain"] = Field(
        default="markdown",
        exclude_if=lambda format: format == "markdown",
        description="How the questions, their descriptions and the context are written.",
    )
    attachments: list[Attachment] = Field(
        default_factory=list, max_length=MAX_ATTACHMENTS, exclude_if=is_unset
    )
    known: dict[str, JsonValue] = Field(default_factory=dict)
    extract_from: Text | None = None
    escalate: list[Escalation] = Field(default_factory=list, max_length=10)
    quorum: Quorum = 1
    requester: Annotated[Names, AfterValidator(_check_requester)] | None = Field(
        default=None,
        exclude_if=is_unset,
        description="The ids of the one person for whom this is asked, who cannot approve it.",
    )
    confirm: bool = False
    callback_url: Annotated[str, Field(max_length=2000)] | None = None
    locale: Language | None = None
    timezone: Zone | None = Field(
        default=None, exclude_if=is_unset, description='The IANA zone in which "tomorrow" is read.'
    )
    follows: Token | None = Field(
        default=None, description="The id of an earlier ask, whose destinations and people this one inherits."
    )
    together: bool = Field(
        default=False,
        exclude_if=is_unset,
        description="Others are being asked at the same moment: stack them, and notify once.",
    )
    extendable: bool = Field(default=True, description="Whether reminders offer the person more time.")
    lease: Seconds | None = Field(
        default=None, description="Cancel the ask unless its caller renews it within this many seconds."
    )
    metadata: Metadata = Field(
        default_factory=dict,
        exclude_if=is_unset,
        description="Up to 4,096 bytes for the record. No card shows it, and a key does not cover it.",
    )
    # It wants no answer: its one question is only shown, and it is open until it has been sent.
    notice: SkipJsonSchema[bool] = Field(default=False, exclude_if=is_unset)
    # The policy's people and groups, where `allow` picks members of those groups. A person must be in both.
    allow_within: SkipJsonSchema[list[str] | None] = Field(default=None, exclude_if=is_unset)
    # What the requester's platform calls them.
    requester_name: SkipJsonSchema[str | None] = Field(default=None, exclude_if=is_unset)

    @property
    def named(self) -> list[str]:
        """Every person and group on which the right to answer depends."""
        return [*(self.allow or ()), *(self.allow_within or ())]

    @property
    def has_approval(self) -> bool:
        return any(question.is_approval for question in self.questions)

    @property
    def stages(self) -> dict[str, int]:
        """Every destination, with the number of escalations after which it is shown the ask."""
        stages: dict[str, int] = {}
        for stage, names in enumerate([self.to or [], *(step.to for step in self.escalate)]):
            for name in names:
                stages.setdefault(name, stage)
        return stages

    @property
    def uploads(self) -> list[Upload]:
        """The attachments with their bytes. Raises BadInput if the request no longer holds those."""
        uploads = [attachment for attachment in self.attachments if isinstance(attachment, Upload)]
        if len(uploads) < len(self.attachments):
            raise BadInput("each needs its content, as text or base64", field="attachments")
        return uploads

    def release_uploads(self) -> None:
        """Keep only what describes the attachments, so that their bytes are not held during a wait."""
        if self.attachments:
            self.attachments = [Attachment(**attachment.model_dump()) for attachment in self.attachments]

    @model_validator(mode="after")
    def _fill_in_and_check(self) -> Self:
        given = set(self.model_fields_set)
        if "remind_every" not in given:
            self.remind_every = self.timeout / 2 if self.timeout else DEFAULT_TIMEOUT_S
        self.questions = [
            question if question.id else question.model_copy(update={"id": f"q{number}"})
            for number, question in enumerate(self.questions, 1)
        ]
        refuse_repeats("the id", (question.id for question in self.questions), field="questions")
        self.escalate.sort(key=lambda step: step.after)
        self._check_known()
        self._check_people()
        # What was filled in here is not something that the caller asked for.
        self.model_fields_set.intersection_update(given)
        return self

    def _check_known(self) -> None:
        questions = {question.id: question for question in self.questions}
        self.known = {name: given for name, given in self.known.items() if given is not None}
        for name, given in self.known.items():
            with in_field(f"known.{name[:80]}"):
                if name not in questions:
                    raise ValueError("no question has this id")
                if questions[name].is_approval:
                    raise ValueError("only a person can answer an approval")
                self.known[name] = questions[name].accept(given, other=True, labels=True)

    def _check_people(self) -> None:
        with in_field("allow"):
            check_people(self.allow or [])
        if self.quorum > 1 and (self.confirm or not all(question.is_approval for question in self.questions)):
            raise BadInput("only approvals take one, and without confirm", field="quorum")
