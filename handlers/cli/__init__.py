"""The `yourcall` command. Each subcommand imports only what it needs: agents start it for every question."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from yourcall.handlers.detaching import exit_code_of, run_detachable

_SENDING_COMMANDS = ("ask", "approve", "notify", "hook", "cancel", "rules")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit code. Without `argv`, run as the process's entry point."""
    if argv is not None:
        return _run(list(argv))
    _prepare_process()
    words = sys.argv[1:]
    if (at := _command_index(words)) is not None and words[at] in _SENDING_COMMANDS:
        # These end soon, and make fewer objects than this on the way to a card.
        gc.set_threshold(200_000)
        # A thin client runs no bot, so it needs no child. The config file is not read until after the fork.
        if os.environ.get("YOURCALL_URL", "").strip():
            os._exit(exit_code_of(lambda: _run(words)))
        return run_detachable(lambda: _run(words))
    return _run(words)


def _run(words: list[str]) -> int:
    if (at := _command_index(words)) is not None and words[at] == "hook":
        if {"-h", "--help"}.isdisjoint(words):
            # Typer is slow to load and exits 2 on misuse, which an agent takes as a denial of the call.
            from yourcall.handlers.agents import hook
            from yourcall.handlers.cli.hook import ADAPTERS

            hook.main(words[:at] + words[at + 1 :], ADAPTERS)
            return 0
        words = ["hook", "--help"]
    from yourcall.handlers.cli.commands import run

    return run(words)


def _command_index(words: list[str]) -> int | None:
    for index, word in enumerate(words):
        if not word.startswith("-") and words[index - 1 : index] != ["--env-file"]:
            return index
    return None


def _prepare_process() -> None:
    # An answer must not be lost to a locale that cannot spell it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Either may be closed, and `print` would take a missing stderr to mean stdout.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    # pydantic would search every installed package for plugins, which are meant for other programs' models.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Imports make no garbage, and none is worth collecting on the way out.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
