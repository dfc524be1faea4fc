"""What a conversation needs of a terminal or a pipe."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager

from yourcall.bots.console.menu import Act, Menu
from yourcall.card import Line, Prompt, Role

BOXES = {None: "", True: "[x] ", False: "[ ] "}
"""What stands before a row, by whether it is ticked."""

INPUT_ENDED = "the console's input ended before an answer"


class Screen(AbstractContextManager["Screen", None], ABC):
    """Reading raises EOFError, with the reason, once nobody can answer any more."""

    def __exit__(self, *_: object) -> None:
        pass

    @abstractmethod
    def show(self, lines: Sequence[Line]) -> None:
        """Write lines that stay."""

    @abstractmethod
    def interject(self, text: str) -> None:
        """Say something without disturbing what is being typed."""

    @abstractmethod
    async def choose(self, menu: Menu, *, unforeseen: bool) -> list[Act]:
        """`unforeseen`: the menu took another's place through no act of the person's."""

    @abstractmethod
    async def type(self, prompt: Prompt) -> str | None:
        """None to go back to the menu."""


def text_of(line: Line) -> str:
    """An action stands behind a bar, so that no argument can pose as another, or as the card."""
    if line.role is Role.CODE:
        return "  │ " + line.plain.replace("\n", "\n  │     ")
    return "  " + line.plain.replace("\n", "\n    ") if line.role is Role.ITEM else line.plain
