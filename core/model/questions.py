"""What an agent asks. These models are strict; `yourcall.reader` is the lenient way in."""

import json
import operator
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)
from pydantic.alias_generators import to_camel

from yourcall.errors import BadInput, in_field
from yourcall.model import values
from yourcall.model.values.rules import QuestionType as QuestionType
from yourcall.util.text import fold

MAX_QUESTIONS = 20
MAX_OPTIONS = 50
MAX_TEXT_CHARS = values.MAX_TEXT_CHARS


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _scalar_as_text(value: object) -> object:
    return values.as_text(value) if isinstance(value, bool | int | float) else value


Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS)]
Filled = Annotated[Text, BeforeValidator(_scalar_as_text), AfterValidator(_not_blank)]
Label = Annotated[str, Field(max_length=32), AfterValidator(_not_blank)]
Count = Annotated[int, Field(ge=0)]

is_unset = operator.not_  # built in, because every dump calls it for every such field
"""Tells pydantic's `exclude_if` to leave out an unused field that release 0.1.0 lacks.

An ask that does not use the field is then stored as before, so older processes on the database can read
it, and keys that were made from its JSON stay the same.
"""


def refuse_repeats(what: str, items: Iterable[str], field: str | None = None) -> None:
    """Raise BadInput if an item occurs twice. `what` names the kind of item in the message."""
    for item, times in Counter(items).items():
        if times > 1:
            raise BadInput(f"{what} {item[:80]!r} is repeated; make each one distinct", field=field)


def _find(text: str, candidates: Sequence[str]) -> int | None:
    if text in candidates:
        return candidates.index(text)
    folded = fold(text)
    alike = [index for index, candidate in enumerate(candidates) if fold(candidate) == folded]
    return alike[0] if len(alike) == 1 else None


class Model(BaseModel):
    """Base of the input models. It takes camelCase and snake_case, and refuses unknown names."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
    )


class Option(Model):
    """One choice of a question. The person sees its label and description, and the agent gets its value."""

    label: Filled
    description: Text | None = None
    preview: Text | None = Field(default=None, exclude_if=is_unset, description="Shown in fixed width.")
    value: Annotated[Text, BeforeValidator(_scalar_as_text)] = Field(
        default="", description="What the agent gets back; the label unless given."
    )

    @model_validator(mode="after")
    def _value_from_label(self) -> Self:
        if "value" not in self.model_fields_set:
            self.value = self.label
        return self


def _label_as_option(option: object) -> object:
    return {"label": option} if isinstance(option, str) else option


class Action(Model):
    """What an approval is about, typically a tool call. The person sees its name and every argument."""

    name: Filled
    args: dict[str, JsonValue] = Field(default_factory=dict)
    # A counted repeat of \w in the pattern would take 3 MiB to compile.
    show: dict[str, Annotated[str, Field(max_length=30, pattern=r"^[\w+#.-]+$")]] = Field(
        default_factory=dict,
        exclude_if=is_unset,
        description='How to show an argument, by its name: "markdown", "diff" or a language.',
    )

    @model_validator(mode="after")
    def _check_args(self) -> Self:
        json.dumps(self.args, allow_nan=False)  # NaN would be stored, and approved, as null
        return self


class Remember(Model):
    """Offers Always allow: later approvals with the same token and `key` then settle without a card."""

    key: Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$"), AfterValidator(_not_blank)]
    label: Annotated[str, Field(max_length=1000)] | None = Field(
        default=None, description="What the key covers, for the person to read. The key itself unless given."
    )
    seconds: Annotated[float, Field(gt=0, le=366 * 24 * 3600)] = 8 * 3600
    external: bool = Field(
        default=False, description="The caller keeps the grant itself, so no rule is made and none revoked."
    )
    button: Label | None = Field(default=None, description="Its own name for Always allow.")

    @property
    def scope(self) -> str:
        """What the person is told that it covers."""
        return (self.label or "").strip() or self.key

    @model_validator(mode="before")
    @classmethod
    def _key_alone(cls, fields: Any) -> Any:
        if isinstance(fields, bool):
            raise ValueError("give a key, which names what Always allow is to cover")
        return {"key": fields} if isinstance(fields, str) else fields


RememberSpec = Remember | Mapping[str, Any] | str | None
"""An approval's `remember`: its fields, or only its key."""


class Question(Model):
    """One thing to ask a person.

    With `options` the person taps one, or several under `multiSelect`. Without them the person types a
    value of the given `type`. With an `action` it is an approval, which only a tap can grant.
    If time runs out, `default` is filled in and marked as such in the result.
    """

    question: Filled
    id: Annotated[str, Field(max_length=200), BeforeValidator(_scalar_as_text)] = Field(
        default="", description="q1, q2, … unless given."
    )
    header: Text | None = None
    options: list[Annotated[Option, BeforeValidator(_label_as_option)]] = Field(
        default_factory=list, max_length=MAX_OPTIONS
    )
    multi_select: bool = False
    allow_other: bool = True
    default: JsonValue = None
    placeholder: Text | None = Field(default=None, description="A hint in the text box; never an answer.")
    type: QuestionType = "string"
    required: bool = True
    minimum: int | float | str | None = Field(default=None, description="A number, or a date for dates.")
    maximum: int | float | str | None = None
    multiple_of: Annotated[int | float, Field(gt=0)] | None = Field(default=None, exclude_if=is_unset)
    min_length: Count | None = None
    max_length: Count | None = None
    pattern: str | None = Field(
        exclude_if=is_unset,
        default=None,
        description="A regular expression that a typed answer must match; anchor it with ^ and $.",
    )
    min_items: Count | None = None
    max_items: Annotated[int, Field(ge=1)] | None = None
    needs_zone: bool = Field(default=False, description="For a date-time: refuse one without an offset.")
    max_attempts: Annotated[int, Field(ge=1)] = 3
    action: Action | None = None
    editable: bool = True
    remember: Remember | None = Field(default=None, exclude_if=is_unset)
    explain_label: Label | None = Field(
        default=None, exclude_if=is_unset, description="An approval's own name for Reject with reason."
    )
    is_secret: bool = Field(default=False, description="Refused when true.")

    @property
    def is_approval(self) -> bool:
        return self.type == "approval"

    @property
    def choices(self) -> Sequence[str]:
        """The values that buttons stand for; none where the answer is typed."""
        if not self.options and self.type == "boolean":
            return ("true", "false")
        return [option.value for option in self.options]

    @property
    def takes_other(self) -> bool:
        """Whether the person may type an answer in place of the options."""
        return bool(self.options) and self.allow_other and self.type != "boolean"

    @property
    def fewest_picks(self) -> int:
        return int(self.required) if self.min_items is None else self.min_items

    def value_of(self, picks: Iterable[int], other: JsonValue = None) -> JsonValue:
        """Return the answer made of these choices, in option order, and of any value typed under Other."""
        choices = self.choices
        picked = [self._typed_value(choices[pick]) for pick in sorted(picks)]
        if other is not None:
            picked.append(other)
        if not self.multi_select:
            return picked[0]
        values.check_count(self, len(picked))
        return picked

    def picks_in(self, value: JsonValue) -> tuple[tuple[int, ...], JsonValue]:
        """Split an answer into the indexes of its choices and the value typed under Other, if any."""
        choice_values = [self._typed_value(choice) for choice in self.choices]
        items = value if isinstance(value, list) else [value]
        picks = tuple(choice_values.index(item) for item in items if item in choice_values)
        return picks, next((item for item in items if item not in choice_values), None)

    def accept(self, given: JsonValue, *, other: bool = False, labels: bool = False) -> JsonValue:
        """Check a value that was neither tapped nor typed, such as a default, and return it as an answer.

        `other` allows one value that is no option, and `labels` lets a label stand for its option.
        Raises ValueError if the value does not fit.
        """
        items = given if isinstance(given, list) else [given]
        if any(item is None or isinstance(item, list | dict) for item in items):
            raise ValueError("must be a text, a number, a boolean or a list of those")
        if len(items) != 1 and not self.multi_select:
            raise ValueError("must be exactly one value, as the question is not multi-select")
        texts = [values.as_text(item) for item in items]
        if len(texts) > MAX_OPTIONS + 1 or any(len(text) > MAX_TEXT_CHARS for text in texts):
            raise ValueError(f"is over the limit of {MAX_OPTIONS} items or {MAX_TEXT_CHARS:,} characters")
        if not self.options:
            return values.parse(self, texts[0])
        picks = {text: _find(text, self.choices) for text in texts}
        if labels:
            shown = [option.label for option in self.options]
            picks = {text: _find(text, shown) if pick is None else pick for text, pick in picks.items()}
        unmatched = [text for text, pick in picks.items() if pick is None]
        if len(unmatched) > int(other and self.takes_other):
            legal = ", ".join(repr(choice[:40]) for choice in self.choices)
            raise ValueError(f"{unmatched[0][:80]!r} is no option's value; use one of {legal}")
        typed = values.parse(self, unmatched[0]) if unmatched else None
        return self.value_of({pick for pick in picks.values() if pick is not None}, typed)

    def _typed_value(self, choice: str) -> JsonValue:
        return choice if self.type == "string" else values.parse(self, choice)

    @model_validator(mode="before")
    @classmethod
    def _action_means_approval(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("action") is not None:
            return {"type": "approval", **fields}
        return fields

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.is_secret:
            raise BadInput("chat keeps its history, so secrets cannot be asked for here", field="isSecret")
        if self.is_approval:
            self._check_approval()
        else:
            self._check_answerable()
        return self

    def _check_approval(self) -> None:
        if self.options or self.multi_select or not self.required:
            raise ValueError("an approval takes no options and cannot be optional")
        if self.default not in (None, "reject", ["reject"]):
            raise BadInput(
                "silence is never consent, so an approval's only default is 'reject'", field="default"
            )
        self.default = self.default and "reject"

    def _check_answerable(self) -> None:
        for name in ("action", "remember", "explain_label"):
            if getattr(self, name):
                raise BadInput("only a question of type 'approval' has one", field=to_camel(name))
        if self.multi_select and not self.options:
            raise ValueError("multiSelect needs options")
        refuse_repeats("the label", (option.label.strip() for option in self.options), field="options")
        refuse_repeats("the value", (option.value for option in self.options), field="options")
        values.check_bounds(self)
        max_picks = min(len(self.options) + self.takes_other, self.max_items or MAX_OPTIONS + 1)
        if self.multi_select and self.fewest_picks > max_picks:
            raise BadInput(f"no more than {max_picks} can be picked", field="minItems")
        if self.type != "string":
            for option in self.options:
                with in_field(f"options: the value {option.value[:80]!r}"):
                    values.parse(self, option.value)
        if self.default is not None:
            with in_field("default"):
                self.default = self.accept(self.default)
