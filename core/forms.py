"""Forms: a flat JSON Schema or pydantic model as questions, and the answers in its shape again."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from typing import Any, TypeVar, get_args

from pydantic import AwareDatetime, BaseModel, JsonValue, PydanticUserError, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import DecimalSchema

from yourcall.errors import BadInput, in_field
from yourcall.model import credentials
from yourcall.model.questions import MAX_OPTIONS, MAX_QUESTIONS, Question
from yourcall.model.result import NotAnswered, Result
from yourcall.model.values import as_text, check_pattern, inclusive_bound, takes_ordinary
from yourcall.util.validation import as_bad_input

Form = TypeVar("Form", bound=BaseModel)
Schema = dict[str, Any]

_FORMATS = {"url": "uri"} | {kind: kind for kind in ("email", "uri", "date", "date-time", "time", "phone")}
_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}
# References can go round in a circle, and each member of a union gets a copy of the keywords beside it.
_MAX_STEPS = 10 * MAX_OPTIONS
_MAX_KEYWORDS = 100


def questions_from_schema(schema: Mapping[str, Any]) -> list[Question]:
    """Turn a flat JSON Schema into one question a property, with its name as the id. Raises BadInput."""
    questions = []
    for name, field in _fields(schema).items():
        with _in_property(name):
            questions.append(_question(name, field, name in (schema.get("required") or ())))
    return questions


def questions_from_model(model: type[BaseModel]) -> list[Question]:
    """Turn a flat pydantic model into one question a field. Raises BadInput."""
    schema = _schema_of(model)
    own_matching = _has_own_matching(model.__pydantic_core_schema__)
    for name, field in model.model_fields.items():
        alias = field.validation_alias if isinstance(field.validation_alias, str) else name
        if (listed := schema["properties"].get(alias)) is not None:
            listed.update(_date_rules([field.annotation, *get_args(field.annotation), *field.metadata]))
            if own_matching or not _is_usable(listed):  # `corrections` then has the model check the answer
                listed["pattern"] = None
    return questions_from_schema(schema)


def content_for(schema: Mapping[str, Any], result: Result) -> dict[str, JsonValue]:
    """Return the answers as an object that fits the schema.

    A skipped field gets its default. Without one it is left out, or null if it must be there.
    """
    defaults = {
        name: field["default"] for name, field in _fields(schema).items() if field.get("default") is not None
    }
    return defaults | _answers(schema, result)


def _answers(schema: Mapping[str, Any], result: Result) -> dict[str, JsonValue]:
    content: dict[str, JsonValue] = {}
    for name, field in _fields(schema).items():
        if name in result.values:
            value = result.values[name]
            constants = {as_text(constant): constant for constant, _ in field["choices"]}
            picks = [constants.get(as_text(pick), pick) for pick in (value if field["many"] else [value])]
            content[name] = picks if field["many"] else picks[0]
        elif field["nullable"] and name in (schema.get("required") or ()):
            content[name] = None
    return content


def fill(model: type[Form], result: Result) -> Form:
    """Return the answers as an instance of the model. Raises NotAnswered, or BadInput if it refuses them."""
    with as_bad_input():
        return _validate(model, result)


def corrections(model: type[BaseModel], result: Result) -> list[Question]:
    """Return the questions whose answers the model refuses, each with the reason added, to ask again."""
    try:
        _validate(model, result)
    except ValidationError as invalid:
        problems = {
            error["loc"][:1]: error["msg"].removeprefix("Value error, ") for error in invalid.errors()
        }
        return [
            question.model_copy(update={"question": f"{question.question}\n{problem}"})
            for question in questions_from_model(model)
            if (problem := problems.get((question.id,)) or problems.get(()))
        ]
    return []


def _validate(model: type[Form], result: Result) -> Form:
    if not result.complete:
        raise NotAnswered(result)
    # Through JSON, so that a strict model takes dates and enums too. The model fills in its own defaults.
    return model.model_validate_json(json.dumps(_answers(_schema_of(model), result)))


class _DecimalsAsNumbers(GenerateJsonSchema):
    """pydantic offers a Decimal as a number or a string, and as a string it would take any text."""

    def decimal_schema(self, schema: DecimalSchema) -> Schema:
        either = super().decimal_schema(schema)
        return next((member for member in either.get("anyOf", ()) if member["type"] == "number"), either)


def _schema_of(model: type[BaseModel]) -> Schema:
    try:
        schema = model.model_json_schema(schema_generator=_DecimalsAsNumbers)
    except PydanticUserError:
        raise BadInput("a field's type has no JSON Schema; use plain types", field=model.__name__) from None
    if "properties" not in schema:
        raise BadInput("a form is a model with flat fields", field=model.__name__)
    return schema


def _has_own_matching(core: object) -> bool:
    """Whether a model may take text that fails its schema's pattern, by a rewrite, by `re` or in a union."""
    if isinstance(core, dict):
        return any(map(_has_own_matching, core.values()))
    if isinstance(core, list | tuple):
        return any(map(_has_own_matching, core))
    if isinstance(core, str):
        return core in ("function-before", "function-wrap", "python-re", "union")
    return isinstance(core, re.Pattern)


def _is_usable(listed: Schema) -> bool:
    """Whether the pattern of a model's field, which may be optional, can be checked as the person answers."""
    try:
        for member in (listed, *listed.get("anyOf", ())):
            check_pattern(member.get("pattern", ""))
    except ValueError:
        return False
    return True


def _date_rules(annotations: list[Any]) -> Schema:
    """What pydantic knows of a date or a time and leaves out of the schema."""
    rules: Schema = {"needsZone": any(annotation is AwareDatetime for annotation in annotations)}
    for annotation in annotations:
        for limit, side, steps in (("ge", "Min", 0), ("gt", "Min", 1), ("le", "Max", 0), ("lt", "Max", -1)):
            if isinstance(bound := getattr(annotation, limit, None), date):
                step = timedelta(seconds=1) if isinstance(bound, datetime) else timedelta(days=1)
                rules[f"format{side}imum"] = (bound + steps * step).isoformat()
            elif isinstance(bound, time):
                inside = datetime.combine(date(2000, 1, 1), bound) + timedelta(seconds=steps)
                rules[f"format{side}imum"] = inside.timetz().isoformat()
    return rules


@contextmanager
def _in_property(name: str) -> Iterator[None]:
    try:
        with as_bad_input():
            yield
    except ValueError as error:
        raise BadInput.within(f"properties.{name[:80]}", error) from None
    except (TypeError, AttributeError, LookupError, OverflowError, RecursionError):
        raise BadInput("this is not valid JSON Schema", field=f"properties.{name[:80]}") from None


def _fields(schema: Mapping[str, Any]) -> dict[str, Schema]:
    properties = schema.get("properties") if isinstance(schema, Mapping) else None
    if not isinstance(properties, dict) or not properties:
        raise BadInput('a form needs at least one, as in {"name": {"type": "string"}}', field="properties")
    if len(properties) > MAX_QUESTIONS:
        raise BadInput(
            f"{len(properties)} is over the limit of {MAX_QUESTIONS} questions", field="properties"
        )
    if not isinstance(schema.get("required") or [], list):
        raise BadInput("must be a list of property names", field="required")
    fields = {}
    for name, given in properties.items():
        with _in_property(str(name)):
            field = _flatten(given, schema)
            field["many"] = field["type"] == "array"
            if field["many"]:
                item = _flatten(field.get("items", {}), schema)
                if not item["choices"]:
                    raise ValueError("a list needs an enum of items to pick from; or ask for one string")
                field |= {"type": item["type"], "choices": item["choices"]}
            fields[name] = field
    return fields


def _flatten(field: Schema, root: Mapping[str, Any]) -> Schema:
    """The field without references or unions: one `type`, its `choices`, and whether it is `nullable`."""
    variants = _variants(field | {"title": None}, root)  # any title found there is a choice's
    real = [variant for variant in variants if variant.get("type") != "null"]
    listed = [list(_choices(variant)) for variant in real]
    choices = [choice for some in listed for choice in some if choice[0] is not None]
    nullable = len(real) < len(variants) or len(choices) < sum(map(len, listed))
    if all(listed) and choices:
        if not all(type(constant) in _TYPES for constant, _ in choices):
            raise ValueError("an enum may hold only strings, numbers and booleans")
        kinds = {_TYPES[type(constant)] for constant, _ in choices}
        kind = kinds.pop() if len(kinds) == 1 else "string"
        return field | {"type": kind, "choices": choices, "nullable": nullable}
    # Of a union, the member that takes the most; but a Decimal is a number or a string with a pattern.
    by_type = {
        variant.get("type", "string"): variant for variant, some in zip(real, listed, strict=True) if not some
    }
    if "number" in by_type and "pattern" in by_type.get("string", ()):
        del by_type["string"]
    for kind in ("string", "number", "integer", "boolean", "array"):
        if kind in by_type and "properties" not in by_type[kind]:
            member = by_type[kind] | ({"pattern": _either_pattern(real)} if len(real) > 1 else {})
            return member | field | {"type": kind, "choices": [], "nullable": nullable}
    raise ValueError("a form is flat: ask for each part as a string, number, boolean or enum of its own")


def _either_pattern(members: list[Schema]) -> str | None:
    """The pattern for a text that some member of a union takes, or None if one of them takes any."""
    patterns = []
    for member in members:
        if choices := list(_choices(member)):
            patterns += [f"^{re.escape(constant)}$" for constant, _ in choices if isinstance(constant, str)]
        elif member.get("type", "string") == "string":
            patterns.append(member.get("pattern", ""))
    if not all(patterns):
        return None
    return patterns[0] if len(patterns) == 1 else "|".join(f"(?:{pattern})" for pattern in patterns)


def _variants(field: Schema, root: Mapping[str, Any]) -> list[Schema]:
    found, waiting = [], [field]
    for _ in range(_MAX_STEPS):
        variant = dict(waiting.pop(0).items())
        if len(waiting) > _MAX_STEPS or len(variant) > _MAX_KEYWORDS:
            break
        if "$ref" in variant:
            # A definition's title and description are its class's, not this field's.
            target = _follow(variant.pop("$ref"), root)
            waiting.insert(
                0, {k: v for k, v in target.items() if k not in ("title", "description")} | variant
            )
        elif union := next((key for key in ("anyOf", "oneOf", "allOf") if variant.get(key)), None):
            members = variant.pop(union)
            if union == "allOf" and len(members) > 1:
                raise BadInput("merge its members into one", field="allOf")
            waiting[:0] = [variant | member for member in members[:_MAX_STEPS]]
        elif isinstance(variant.get("type"), list):
            waiting[:0] = [variant | {"type": kind} for kind in variant["type"][:_MAX_STEPS]]
        else:
            found.append(variant)
        if not waiting:
            return found
    raise ValueError(f"it refers to itself, or has over {MAX_OPTIONS} options or {_MAX_KEYWORDS} keywords")


def _follow(reference: str, root: Mapping[str, Any]) -> Schema:
    section, _, name = reference.removeprefix("#/").partition("/")
    if section not in ("$defs", "definitions") or name not in root.get(section, ()):
        raise BadInput("must name an entry of this schema's own $defs", field="$ref")
    target: Schema = root[section][name]
    return target


def _choices(variant: Schema) -> Iterator[tuple[JsonValue, str | None]]:
    if "const" in variant:
        yield variant["const"], variant.get("title")
    elif "enum" in variant:
        constants, titles = variant["enum"], variant.get("enumNames")
        if not isinstance(constants, list) or not 0 < len(constants) <= MAX_OPTIONS + 1:
            raise BadInput(f"must be a list of 1 to {MAX_OPTIONS} options", field="enum")
        if titles and len(titles) != len(constants):
            raise BadInput("must have one name for each entry of enum", field="enumNames")
        yield from zip(constants, titles or [None] * len(constants), strict=True)


def _question(name: str, field: Schema, required: bool) -> Question:
    title = field.get("title") or name.replace("_", " ").strip().capitalize() or name
    description = (field.get("description") or "").strip()
    asked = {
        "id": name,
        "question": description or title,
        "header": title if description and description != title else None,
        "type": field["type"],
        "required": required and not field["nullable"],
    }
    asked |= _choice_fields(field) if field["choices"] else _typed_fields(name, field, title, description)
    default = field.get("default")
    if default not in (None, "", []):
        # pydantic does not hold a default to its field's bounds. Skipping such a field still gives it.
        with suppress(*(() if required and "pattern" not in asked else (ValidationError,))):
            return Question.model_validate(asked | {"default": default})
    return Question.model_validate(asked)


def _choice_fields(field: Schema) -> Schema:
    options = [
        {"label": label or as_text(constant).strip() or '""', "value": constant}
        for constant, label in field["choices"]
    ]
    picked: Schema = {"options": options, "allow_other": False}
    if field["many"]:
        picked |= {
            "multi_select": True,
            "min_items": field.get("minItems", 0),
            "max_items": field.get("maxItems"),
        }
    return picked


def _typed_fields(name: str, field: Schema, title: str, description: str) -> Schema:
    if field["type"] == "boolean":
        return {}
    if field["type"] != "string":
        if "token" not in name.lower():  # a number of tokens
            credentials.refuse_field(name, title)
        return {"multiple_of": field.get("multipleOf")} | {
            side: inclusive_bound(side, field.get(side), field.get(f"exclusive{side.title()}"), field["type"])
            for side in ("minimum", "maximum")
        }
    credentials.refuse_field(name, title, "password" if field.get("writeOnly") else field.get("format") or "")
    credentials.refuse_prompt(f"{title}\n{description}")
    kind = _FORMATS.get(field.get("format", ""), "string")
    common: Schema = {}
    if pattern := field.get("pattern"):
        with in_field("pattern"):
            check_pattern(pattern)
        common["pattern"] = pattern
        if kind not in ("email", "uri") and not takes_ordinary(pattern, kind):
            kind = "string"  # the form wants it written in its own way
    common["type"] = kind
    if kind not in ("date", "date-time", "time"):
        return common | {"min_length": field.get("minLength"), "max_length": field.get("maxLength")}
    return common | {
        "minimum": field.get("formatMinimum"),
        "maximum": field.get("formatMaximum"),
        "needs_zone": kind == "date-time" and field.get("needsZone", True),  # as RFC 3339 does
    }
