"""The command line, and the commands that send a card. Each imports its work when it runs."""

from collections.abc import Sequence
from typing import Annotated, Unpack

import typer
from typer import Argument, Context, Option, Typer

from yourcall.errors import BadInput, KeyConflict, NotFound, YourcallError
from yourcall.handlers.cli.flags import (
    ApproveFlags,
    AskFlags,
    Command,
    EnvFile,
    Json,
    NotifyFlags,
    pass_env_file,
    with_flags,
)
from yourcall.handlers.cli.output import Exit, emit, print_error
from yourcall.util.text import fold

_TYPER_INTERRUPTED = 130

_app = Typer()


def build_app(argv: Sequence[str] = ()) -> Typer:
    """Return the command line. Given its arguments, it may leave out commands that they do not name."""
    app = Typer(
        callback=_yourcall, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.add_typer(_app)
    # Typer builds every command that it is given, and a card should not wait for that.
    if not (argv and argv[0] in ("ask", "approve", "notify")):
        from yourcall.handlers.cli import other_commands

        app.add_typer(other_commands.app)
    return app


def run(argv: list[str]) -> int:
    """Run a command line and return its exit code. A failure is one line on stderr."""
    # Calling the app itself would install Typer's exception hook, which can print variables that hold tokens.
    command = typer.main.get_command(build_app(argv))
    try:
        code = command.main(argv or ["--help"], "yourcall", standalone_mode=False)
    except typer.TyperException as error:
        path = context.command_path if (context := getattr(error, "ctx", None)) else "yourcall"
        print_error(f"{error.format_message()} (see `{path} --help`)")
        return Exit.BAD_INPUT
    except (YourcallError, OSError) as error:
        print_error(str(error))
        return Exit.BAD_INPUT if isinstance(error, BadInput | KeyConflict | NotFound) else Exit.FAILED
    except SystemExit as stop:  # after a completion, or a write to a closed pipe
        return int(stop.code or Exit.OK)
    if code == _TYPER_INTERRUPTED:
        print_error("interrupted")
        return Exit.FAILED
    return int(code or Exit.OK)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        emit(f"yourcall {version('yourcall')}")
        raise typer.Exit


def _yourcall(
    context: Context,
    env_file: EnvFile = None,
    _: Annotated[bool, Option("--version", callback=_print_version, help="show the version")] = False,
) -> None:
    """An agent asks, a person taps an answer, the agent goes on. Begin with `yourcall setup`."""
    pass_env_file(context, env_file)


@_app.command(cls=Command, epilog="Exits 0 if answered or defaulted, 1 on any other outcome, 2 on bad input.")
@with_flags(AskFlags)
def ask(
    question: Annotated[str | None, Argument(help="what to ask")] = None,
    file: Annotated[str | None, Option("-f", "--file", help="any agent's JSON instead; - for stdin")] = None,
    dialect: Annotated[
        str | None,
        Option(parser=fold, metavar="[NAME]", help="answer as the file's author expects, or as claude, …"),
    ] = None,
    json: Json = False,
    env_file: EnvFile = None,
    **flags: Unpack[AskFlags],
) -> Exit:
    """Ask a question and print the answer."""
    from yourcall.handlers.cli import asking

    if json and dialect is not None:
        raise BadInput("--json and --dialect each choose the output, so give only one")
    return asking.ask(env_file, {"question": question, **flags}, file, dialect, as_json=json)


@_app.command(cls=Command, epilog="Exits 0 if approved unedited, 1 on any other outcome, 2 on bad input.")
@with_flags(ApproveFlags)
def approve(
    question: Annotated[str, Argument(help="what to ask")],
    json: Json = False,
    env_file: EnvFile = None,
    **flags: Unpack[ApproveFlags],
) -> Exit:
    """Ask for approval; exit 0 only if given unedited."""
    from yourcall.handlers.cli import asking

    return asking.approve(env_file, {"question": question, **flags}, as_json=json)


@_app.command(cls=Command, epilog="Exits 0 once it has reached every destination, 1 if not, 2 on bad input.")
@with_flags(NotifyFlags)
def notify(
    text: Annotated[str, Argument(help="the message; - for stdin")],
    json: Json = False,
    env_file: EnvFile = None,
    **flags: Unpack[NotifyFlags],
) -> Exit:
    """Send a message that wants no answer."""
    from yourcall.handlers.cli import notifying

    return notifying.notify(env_file, text, dict(flags), as_json=json)
