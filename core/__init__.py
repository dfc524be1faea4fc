"""An agent asks a structured question, a person taps an answer, and the agent goes on."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from yourcall.blocking import approve, ask
    from yourcall.errors import (
        BadInput,
        KeyConflict,
        NotAnswered,
        NotFound,
        TooManyAsks,
        Unavailable,
        YourcallError,
    )
    from yourcall.gate import requires_approval
    from yourcall.handler import QuestionHandler
    from yourcall.questions import Action, Option, Question
    from yourcall.result import Result, Source, Status
    from yourcall.settings import Settings

__all__ = [
    "Action",
    "BadInput",
    "KeyConflict",
    "NotAnswered",
    "NotFound",
    "Option",
    "Question",
    "QuestionHandler",
    "Result",
    "Settings",
    "Source",
    "Status",
    "TooManyAsks",
    "Unavailable",
    "YourcallError",
    "approve",
    "ask",
    "requires_approval",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Loaded on first use, lightest first: every hook and command pays for what this package imports.
        if name in __all__:
            for module in ("errors", "result", "questions", "settings", "handler", "blocking", "gate"):
                if found := getattr(import_module(f"yourcall.{module}"), name, None):
                    return found
        raise AttributeError(f"module 'yourcall' has no attribute {name!r}")
