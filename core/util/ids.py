"""Identifiers that sort by age."""

import re
import secrets
import time

_latest = 0


def serial() -> int:
    """Microseconds since 1970, but never the same twice in one process."""
    global _latest
    _latest = max(_latest + 1, time.time_ns() // 1000)
    return _latest


def new_id() -> str:
    """Return a new id of 24 hex digits, which sorts after older ones."""
    return f"{serial():013x}{secrets.token_hex(6)[1:]}"


def is_id(text: str) -> bool:
    """Whether `new_id` could have made this, here or in another installation."""
    return re.fullmatch("[0-9a-f]{24}", text) is not None
