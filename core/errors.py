"""What a caller can be told instead of an answer."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from yourcall.result import Result


class YourcallError(Exception):
    """Base of every error that yourcall raises on purpose."""


class BadInput(YourcallError, ValueError):
    """The ask or a setting was refused, and nothing was posted. The message names the field."""


class TooLarge(BadInput):
    """The request is over the size limit."""


class KeyConflict(YourcallError):
    """The idempotency key already belongs to an ask with other content."""


class TooManyAsks(YourcallError):
    """The token has reached its cap on open asks."""


class NotFound(YourcallError, LookupError):
    """No such ask, as far as this token may know."""

    @classmethod
    def of(cls, ask_id: str) -> "NotFound":
        return cls(f"there is no ask with the id {ask_id[:80]!r}")


class Unavailable(YourcallError):
    """The database or the server cannot be used just now; nothing was acknowledged."""


class NotAnswered(YourcallError):
    """The ask ended without an answer that the caller may act on."""

    def __init__(self, result: "Result") -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        outcome = "not approved as asked" if self.result.complete else self.result.status
        return f"ask {self.result.id}: {outcome}" + (f": {self.result.error}" if self.result.error else "")
