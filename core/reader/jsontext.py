"""JSON as text: a whole request, or a part of one that a model encoded once too often."""

import json
import math
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from pydantic import BaseModel

from yourcall.errors import BadInput, TooLarge
from yourcall.model.attachments import MAX_ATTACHED_BYTES
from yourcall.model.request import MAX_REQUEST_BYTES
from yourcall.model.values.base import MAX_DEPTH, check_depth, trim

# "[urgent] Deploy?" and "{name} or not?" are questions, not broken JSON.
_OPENING = re.compile(r"""(?:```(?:json)?\s*)?(?:\{\s*["'}]|\[\s*(?:[{"']|\[\s*[{"]|\]$))""")
_PIECE = r"""(?x) ```json | "(?:[^"\\]|\\.)*+"? | </?[\w:]++>
    | (?P<opens>[\[{]) | (?P<closes>[\]}]) | (?P<word>\w++) | (?P<asks>[?？]$)"""
_MAX_NUMBER_DIGITS = 400
_STRING = rb'(?s)"(?:[^"\\]++|\\.)*+"?'

MAX_JSON_BYTES = MAX_REQUEST_BYTES + 3 * MAX_ATTACHED_BYTES
"""The longest JSON of an ask with attachments. Escaped as ASCII, text can take three times its bytes."""
TOO_LARGE = (
    f"the request is over the limit of 1 MiB ({MAX_REQUEST_BYTES:,} bytes), "
    "besides 10 MiB of attachments; shorten it"
)


def load_json(data: bytes | str) -> Any:
    """Parse JSON, with or without a Markdown fence. Raises BadInput with the line and cause, or TooLarge."""
    if len(data) > MAX_JSON_BYTES:
        raise TooLarge(TOO_LARGE)
    try:
        if isinstance(data, str):
            data = data.encode()
        if len(data) > MAX_REQUEST_BYTES:
            _check_long(data)
        value = json.loads(
            _unfenced(data),
            object_pairs_hook=_object,
            parse_float=_float,
            parse_int=_int,
            parse_constant=_float,
        )
        if data.count(b"[") + data.count(b"{") > MAX_DEPTH:
            check_depth(value)
        _ENCODER.encode(value).encode()  # JSON can spell half of a character, and nothing can store it
    except TooLarge:
        raise
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid JSON: {_cause(error)}") from None
    return value


def check_size(data: object) -> None:
    """Raise TooLarge if the data would be over the size limit as JSON, or BadInput if it is not JSON."""
    try:
        size = len(_ENCODER.encode(data).encode())
    except (ValueError, TypeError, RecursionError) as error:
        raise BadInput(f"the request is not JSON data: {_cause(error)}") from None
    _check_bytes(size)


def decoded(value: Any, field: str) -> Any:
    """Parse a string that is meant as a JSON list or object. Return any other value as it is."""
    if not isinstance(value, str) or not _OPENING.match(text := trim(value)):
        return value
    try:
        return load_json(text)
    except BadInput as error:
        if is_prose(text):
            return value
        raise BadInput(
            f"this string is {error}. Pass a real array or object, not a string", field=field
        ) from None


def is_prose(text: str) -> bool:
    """Tell whether there are words outside the brackets, as in `{"retries": 3} - is this right?`."""
    depth = 0
    for piece in re.finditer(_PIECE, text):
        depth += (piece.lastgroup == "opens") - (piece.lastgroup == "closes")
        if piece.lastgroup == "asks" or (piece.lastgroup == "word" and depth <= 0):
            return True
    return False


def _unfenced(data: bytes) -> bytes:
    """Models wrap JSON in a Markdown fence."""
    if not data.lstrip().startswith(b"```"):
        return data
    return data.strip().removeprefix(b"```").removeprefix(b"json").removesuffix(b"```")


def _check_long(data: bytes) -> None:
    """Only attachments can make JSON long, and they are strings, which are quick to parse."""
    if len(data) > MAX_JSON_BYTES or not re.search(rb'(?i)attachments?\\?"', data):
        raise TooLarge(TOO_LARGE)
    in_strings = 0
    for string in re.finditer(_STRING, data):
        _check_bytes(string.start() - in_strings)
        in_strings += string.end() - string.start() - len('""')
    _check_bytes(len(data) - in_strings)


def _check_bytes(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise TooLarge(TOO_LARGE)


def _cause(error: Exception) -> str:
    match error:
        case json.JSONDecodeError() if not error.doc.strip():
            return 'it is empty; send an object such as {"question": "Which region?"}'
        case json.JSONDecodeError():
            return f"line {error.lineno}, column {error.colno}: {_syntax_hint(error)}"
        case UnicodeDecodeError():
            line = error.object.count(b"\n", 0, error.start) + 1
            return f"line {line} is not {error.encoding.upper()}; save it as UTF-8"
        case UnicodeEncodeError():
            return "it holds half of a character (a lone surrogate); send whole characters"
        case RecursionError():
            return f"nested more than {MAX_DEPTH} levels deep"
    return str(error)


def _syntax_hint(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos : error.pos + 1]
    if found in ("}", "]") and error.doc[: error.pos].rstrip().endswith(","):
        return f"remove the comma before {found}"
    if found in ("/", "#"):
        return "JSON has no comments"
    if found in ("'", "“", "”"):
        return 'use straight double quotes (")'
    return error.msg.removesuffix(" at")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):  # keeping the last would silently drop options, or an allow-list
        for name, value in pairs:
            if value is not fields[name] and value != fields[name]:
                raise ValueError(f"the field {name[:80]!r} is given twice; keep one")
    return fields


def _float(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a finite number")
    return number


def _int(text: str) -> int:
    if len(text) > _MAX_NUMBER_DIGITS:
        raise ValueError(f"a number has more than {_MAX_NUMBER_DIGITS} digits; send it as a string")
    return int(text)


def _plain(value: object) -> object:
    match value:
        case BaseModel():
            return value.model_dump(exclude_defaults=True)
        case date():
            return value.isoformat()
        case Mapping():
            return dict(value)
    raise TypeError(f"it holds a {type(value).__name__}; use strings, numbers, lists and dicts")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)
