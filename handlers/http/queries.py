"""What each endpoint takes in its query string."""

from datetime import UTC
from typing import Annotated, Self

from aiohttp import web
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from yourcall.handlers.dialects import AUTO, DIALECTS
from yourcall.model.filters import AskFilter
from yourcall.reader.filters import read_times
from yourcall.util.text import fold
from yourcall.util.validation import as_bad_input

MAX_WAIT_S = 300.0
MAX_PAGE_SIZE = 1000


def _known_dialect(name: str) -> str:
    if (name := fold(name)) not in (AUTO, *DIALECTS):
        raise ValueError(f"use one of {', '.join((AUTO, *DIALECTS))}")
    return name


class Query(BaseModel):
    """Base of the query strings. It refuses unknown parameters."""

    # Ignoring `?allow=` or `?timeout=` would ask something other than what was meant.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, request: web.Request) -> Self:
        """Parse a request's query, ignoring empty values. Raises BadInput."""
        with as_bad_input():
            return cls.model_validate({name: value for name, value in request.query.items() if value})


class PollQuery(Query):
    """The query of a request that may wait for the outcome."""

    wait: Annotated[float, Field(ge=0), AfterValidator(lambda seconds: min(seconds, MAX_WAIT_S))] = Field(
        default=0, description="Seconds to wait for the outcome. More than 300 counts as 300."
    )


class WaitQuery(PollQuery):
    """The query of `GET /v1/asks/{id}`."""

    dialect: Annotated[str, AfterValidator(_known_dialect)] = Field(
        default="",
        description="Adds `reply`, the answer in this agent's own shape. On POST, `auto` is the body's.",
        json_schema_extra={"enum": ["", AUTO, *DIALECTS]},
    )


class AskQuery(WaitQuery):
    """The query of `POST /v1/asks`."""

    strict: bool = Field(default=False, description="Take the body as the schema has it, with no repairs.")


class CancelQuery(Query):
    """The query of `DELETE /v1/asks/{id}`."""

    reason: str = Field(default="", description="Shown on the card, up to 200 characters of it.")


class ListQuery(Query, AskFilter):
    """The query of `GET /v1/asks` and `GET /v1/records`."""

    after: str = Field(default="", pattern="^[0-9a-zA-Z]*$", description="The previous page's `next`.")
    limit: Annotated[int, Field(ge=1), AfterValidator(lambda limit: min(limit, MAX_PAGE_SIZE))] = Field(
        default=100, description="More than 1,000 counts as 1,000."
    )

    @model_validator(mode="before")
    @classmethod
    def _read_times(cls, given: dict[str, object]) -> dict[str, object]:
        return read_times(given, UTC)
