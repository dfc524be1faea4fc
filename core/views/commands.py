"""Commands such as /skip, which do what a card's buttons do. The console and the chats share them. Pure."""

import re
from typing import NamedTuple

from yourcall.card import Card
from yourcall.model.buttons import Button, ButtonAction
from yourcall.util.text import fold

COMMAND_ACTIONS = {
    "other": ButtonAction.TYPE,
    "done": ButtonAction.DONE,
    "skip": ButtonAction.SKIP,
    "back": ButtonAction.BACK,
    "decline": ButtonAction.DECLINE,
    "takeover": ButtonAction.TAKE_OVER,
    "approve": ButtonAction.APPROVE,
    "always": ButtonAction.ALWAYS,
    "edit": ButtonAction.EDIT,
    "undo": ButtonAction.UNDO,
    "reject": ButtonAction.REJECT,
    "confirm": ButtonAction.CONFIRM,
}
# People try these on any bot. No button matches them, and they are never meant for the agent.
_COMMON = {"cancel", "stop", "abort", "quit", "exit", "help", "start", "pending"}
_ROOT_FOLDERS = re.compile("/(app|bin|data|dev|etc|home|lib|media|mnt|opt|root|run|srv|tmp|usr|var)")
_SHAPE = re.compile("/[a-z][a-z0-9_]{0,31}")


class Command(NamedTuple):
    """A command's name, without its slash, and the text that follows it."""

    name: str
    text: str

    def button_on(self, card: Card) -> Button | None:
        """The button that it stands for, if the card has it and it can take the text."""
        verb = ButtonAction.EXPLAIN if self.name == "reject" and self.text else COMMAND_ACTIONS.get(self.name)
        button = card.button_for(verb) if verb else None
        return button if button and (button.verb.prompts or not self.text) else None


def read_command(line: str) -> Command | None:
    """The command that a line begins with. A path such as /etc/hosts is none."""
    word, rest = _first_word(line)
    is_known = word.startswith("/") and (word[1:] in COMMAND_ACTIONS or word[1:] in _COMMON)
    return Command(word[1:], rest) if is_known else None


def resembles_command(line: str) -> bool:
    """Whether a line begins with what could be a mistyped command as well as a path."""
    word, _ = _first_word(line)
    return bool(_SHAPE.fullmatch(word) and not _ROOT_FOLDERS.fullmatch(word))


def commands_for(verbs: list[ButtonAction]) -> list[str]:
    """What to type for the buttons that have these verbs."""
    return [f"/{name}" for name, verb in COMMAND_ACTIONS.items() if verb in verbs]


def _first_word(line: str) -> tuple[str, str]:
    word, *rest = line.lstrip("\ufeff").split(maxsplit=1) or [""]
    return fold(word[:40]), "".join(rest)
