"""The keyword arguments that a handler's methods take."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Literal, TypedDict

from yourcall.errors import BadInput

OnAnswer = Callable[[str, list[str]], object]
"""Takes a question's id and its answers. It may be async."""


class NoticeOptions(TypedDict, total=False):
    """The fields that a notice shares with an ask, as keyword arguments."""

    to: str | Sequence[str] | None
    allow: str | Sequence[str] | None
    agent: str | None
    format: Literal["markdown", "plain"]
    attachments: Sequence[Path | bytes | Mapping[str, str | bytes]] | None
    key: str | None
    follows: str | None
    locale: str | None
    metadata: Mapping[str, Any] | None


class AskOptions(NoticeOptions, total=False):
    """The fields of a Request, as keyword arguments."""

    timeout: float | None
    remind_every: float | None
    on_timeout: Literal["default", "remind"]
    context: str | None
    known: Mapping[str, Any]
    extract_from: str | None
    timezone: str | None
    escalate: Sequence[Mapping[str, Any]]
    quorum: int
    requester: str | Sequence[str] | None
    confirm: bool
    callback_url: str | None
    together: bool
    extendable: bool
    lease: float | None
    retry_expired: bool


class Filters(TypedDict, total=False):
    """Which asks to list, as keyword arguments. A time may also be an age, such as "7d"."""

    outcome: str | None
    token: str | None
    agent: str | None
    requester: str | None
    person: str | None
    since: date | timedelta | str | None
    until: date | timedelta | str | None


def refuse_key(options: AskOptions, problem: str = "one approval would let every later call through") -> None:
    """Raise BadInput if options that will be used for many asks hold an idempotency key."""
    if options.get("key"):
        raise BadInput(problem, field="key")
