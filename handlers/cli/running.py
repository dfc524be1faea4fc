"""Runs an async command with the user's settings, and shows the core's warnings as its own."""

import logging
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar

from yourcall.handlers.cli.output import Exit, print_error
from yourcall.handlers.stopping import run_until_stopped
from yourcall.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")

_warned_causes: set[str] = set()
"""The errors that the latest run has warned of, so that one met by several components is printed once."""


def with_settings(
    work: Callable[Concatenate[Settings, P], Coroutine[Any, Any, Exit]],
) -> Callable[Concatenate[str | None, P], Exit]:
    """Turn an async function that takes settings into a plain one that takes the value of --env-file."""
    return lambda env_file, /, *args, **kwargs: run(work(Settings.load(env_file), *args, **kwargs))


def run(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine until it ends or a signal stops it, and print logged warnings on stderr."""
    log, warnings = logging.getLogger("yourcall"), _WarningPrinter(logging.WARNING)
    log.addHandler(warnings)
    _warned_causes.clear()
    try:
        return run_until_stopped(work)
    finally:
        log.removeHandler(warnings)


def unless_warned(error: str | None) -> str | None:
    """Return a result's error, unless a warning has shown its cause already."""
    return None if error and error.endswith(tuple(_warned_causes)) else error


class _WarningPrinter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        causes = {str(part) for part in record.args or () if isinstance(part, Exception)}
        if not causes & _warned_causes:
            print_error(self.format(record))
        _warned_causes.update(causes)
