"""How a bot takes part in `yourcall setup` and `yourcall doctor`."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from yourcall.settings import Settings


class Dialogue(Protocol):
    """The operator's terminal."""

    def say(self, text: str) -> None: ...

    def link(self, url: str, *, qr: bool = False) -> None: ...

    async def ask(self, question: str, *, secret: bool = False) -> str: ...

    async def choose(self, question: str, options: Mapping[str, str]) -> str:
        """Takes value -> label, and returns the value."""


@dataclass(frozen=True, slots=True)
class Finding:
    """The outcome of one check. It is a problem if it has a fix."""

    subject: str
    detail: str
    fix: str | None = None


class Guide(ABC):
    """Registered under its bot's scheme in the entry-point group `yourcall.guides`."""

    title: str

    @abstractmethod
    async def set_up(self, settings: Settings, dialogue: Dialogue) -> dict[str, str | None]:
        """Walk the operator through it, and return the YOURCALL_ variables to save. Raises BadInput."""

    @abstractmethod
    def examine(self, settings: Settings) -> AsyncIterator[Finding]:
        """Check the configured bot without disturbing a process that is using it."""
