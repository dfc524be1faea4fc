"""Turns pydantic's errors into one sentence a field, without repeating the input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from yourcall.errors import BadInput

_MOST_REPORTED = 5


@contextmanager
def refusing(rename: Callable[[str], str] = str) -> Iterator[None]:
    """Raise BadInput in place of ValidationError; `rename` gives a field the name that the user knows."""
    try:
        yield
    except ValidationError as invalid:
        errors = invalid.errors(include_url=False, include_input=False)[:_MOST_REPORTED]
        raise BadInput("; ".join(_describe(error, rename) for error in errors)) from None


def _describe(error: ErrorDetails, rename: Callable[[str], str]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:80]}" for part in error["loc"])
    problem = "no such field" if error["type"] == "extra_forbidden" else error["msg"]
    problem = problem.removeprefix("Value error, ")
    field = rename(path.removeprefix("."))
    return f"{field}: {problem}" if field else problem
