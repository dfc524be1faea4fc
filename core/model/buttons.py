"""What a button says when it is tapped."""

import re
import zlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from yourcall.util.text import well_formed


class ButtonAction(StrEnum):
    """What a button does. The comment beside a member says what the button's `arg` is."""

    PICK = "pick"  # the option
    TICK = "tick"  # the option
    UNTICK = "untick"  # the option, or the number of options to drop what was typed under Other
    DONE = "done"
    TYPE = "type"
    MEANT = "meant"  # the `checksum` of one reading of a reply
    SKIP = "skip"
    BACK = "back"
    DECLINE = "decline"
    TAKE_OVER = "takeover"
    APPROVE = "approve"  # the revision that the card showed
    ALWAYS = "always"  # the revision that the card showed
    REVOKE = "revoke"
    REJECT = "reject"
    EXPLAIN = "explain"
    EDIT = "edit"
    EDIT_ARG = "arg"  # the argument
    UNDO = "undo"  # the revision that the card showed
    CORRECT = "correct"  # the question to answer again
    CONFIRM = "confirm"  # the revision that the card showed
    MORE_TIME = "time"  # the reminder that offered it
    OPEN = "open"  # 0, or on a placeholder its number
    APPROVE_ALL = "all"  # the number of asks in the stack
    SEND = "send"  # which of the person's held texts

    @property
    def prompts(self) -> bool:
        """Whether the person has something to type next."""
        return self in (ButtonAction.TYPE, ButtonAction.EXPLAIN, ButtonAction.EDIT_ARG)

    @property
    def agrees(self) -> bool:
        """Whether it agrees to all that its card shows."""
        return self in (ButtonAction.APPROVE, ButtonAction.ALWAYS, ButtonAction.CONFIRM)


def checksum(text: str) -> int:
    """A number that stands for a text, fits in a button, and is never 0."""
    return zlib.crc32(well_formed(text).encode()) % 999_999_999 + 1


# At most 58 ASCII bytes, within the 64 of Telegram's callback data.
_PACKED = re.compile(r"([0-9a-z]{1,32}):([0-9]{1,2}):([a-z]{1,8}):([0-9]{1,9})(?::([0-9]{1,2}))?")


@dataclass(frozen=True, slots=True)
class Button:
    """The data behind a button. It names its ask and question, so a stale or doubled tap is harmless."""

    ask_id: str
    step: int
    verb: ButtonAction
    arg: int = 0
    place: int = 0  # of its ask in a stack, counted from 1

    def pack(self) -> str:
        """Return the button as the short text that a platform sends back with a tap."""
        packed = f"{self.ask_id}:{self.step}:{self.verb}:{self.arg}"
        return f"{packed}:{self.place}" if self.place else packed

    @classmethod
    def is_packed(cls, data: str) -> bool:
        """Whether `unpack` can read this."""
        try:
            cls.unpack(data)
        except ValueError:
            return False
        return True

    @classmethod
    def unpack(cls, data: str) -> Self:
        """Read what `pack` wrote, or raise ValueError. The data comes from a device, and may be anything."""
        if not (parts := _PACKED.fullmatch(data)):
            raise ValueError("not a yourcall button")
        return cls(parts[1], int(parts[2]), ButtonAction(parts[3]), int(parts[4]), int(parts[5] or 0))
