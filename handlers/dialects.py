"""An ask's answer in the shape that its asker expects. Silence never comes out as an answer."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import JsonValue

from yourcall.errors import BadInput
from yourcall.model.request import Request
from yourcall.model.result import NotAnswered, Result, Status
from yourcall.reader.attachments import without_attachments
from yourcall.reader.dialects import WRITERS, mcp, recognise
from yourcall.reader.dialects.base import Exchange, Payload
from yourcall.util.text import fold

DIALECTS = tuple(WRITERS)
AUTO = "auto"
"""Stands for the dialect that the request itself is written in."""


def answer_in_dialect(data: Any, request: Request, result: Result, dialect: str | None = None) -> JsonValue:
    """Return the result of `request`, which was read from `data`, as its asker expects it.

    The dialect is that of `data` unless one is named. Raises NotAnswered where it cannot express silence.
    """
    return _answer(recognise(data), request, result, dialect)


def _answer(payload: Payload, request: Request, result: Result, dialect: str | None) -> JsonValue:
    name = fold(dialect) if dialect else payload.dialect
    if name not in WRITERS:
        raise BadInput(f"use one of {', '.join(DIALECTS)}", field="dialect")
    if result.status is Status.PENDING and name != "yourcall":
        raise NotAnswered(result)
    return WRITERS[name](Exchange(payload, request.questions, result))


def translator(data: Any, request: Request, dialect: str) -> Callable[[Result], JsonValue]:
    """Return a function that does `answer_in_dialect` once there is a result.

    Call this before asking: it changes `request` to suit the dialect, and refuses one that does not fit.
    """
    payload = recognise(data)
    if request.attachments:  # the function is kept for as long as the wait lasts
        body, envelope = map(without_attachments, (payload.body, payload.envelope))
        payload = payload._replace(body=body, envelope=envelope)
    # A keyed ask must stay the very request that its key was stored with.
    if fold(dialect) in (AUTO, "mcp") and payload.dialect == "mcp" and request.key is None:
        mcp.drop_timeout_defaults(request)
    translate = partial(_answer, payload, request, dialect=None if dialect == AUTO else dialect)
    with suppress(NotAnswered):
        translate(Result(id="", status=Status.EXPIRED))
    return translate
