"""The `yourcall` command. Each subcommand imports only what it needs: agents start it for every question."""

import sys
from collections.abc import Sequence
from importlib import import_module

from yourcall.errors import BadInput, KeyConflict, NotFound, YourcallError
from yourcall.handlers.cli.grammar import parse
from yourcall.handlers.cli.output import Exit, complain


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    module, _, function = arguments.command.partition(".")
    try:
        return int(getattr(import_module(f"{__name__}.{module}"), function)(arguments))
    except (BadInput, KeyConflict, NotFound) as error:
        complain(str(error))
        return Exit.BAD_INPUT
    except YourcallError as error:
        complain(str(error))
    except KeyboardInterrupt:
        complain("interrupted")
    except BrokenPipeError:
        sys.stdout = None  # or Python would try to flush it again as it exits
    return Exit.FAILED
