"""The commands that set yourcall up, run it and look into it. Each imports its work when it runs."""

from collections.abc import Callable
from typing import Annotated, Any, Unpack

from typer import Argument, Option, Typer

from yourcall.errors import BadInput, in_field
from yourcall.handlers.cli.flags import (
    DEFAULT_HOST,
    DEFAULT_PORT,
    AskId,
    Command,
    EnvFile,
    ExportFormat,
    FilterFlags,
    Host,
    Json,
    PolicyFlags,
    Port,
    pass_env_file,
    positive,
    with_flags,
)
from yourcall.handlers.cli.output import Exit, emit, remark
from yourcall.util.text import fold

app = Typer()


@app.command("list", cls=Command)
@with_flags(FilterFlags)
def list_asks(
    limit: Annotated[int, Option(parser=positive, metavar="N", help="at most this many")] = 100,
    after: Annotated[str | None, Option(metavar="ID", help="those made after this one")] = None,
    json: Json = False,
    env_file: EnvFile = None,
    **filters: Unpack[FilterFlags],
) -> Exit:
    """List the open asks, or all that match some filters."""
    from yourcall.handlers.cli import records

    return records.list_asks(env_file, filters, limit, after, as_json=json)


@app.command(cls=Command)
def show(ask_id: AskId, json: Json = False, env_file: EnvFile = None) -> Exit:
    """Show an ask's record: who asked, edited and decided."""
    from yourcall.handlers.cli import records

    return records.show(env_file, ask_id, as_json=json)


@app.command(cls=Command)
@with_flags(FilterFlags)
def export(format: ExportFormat = "jsonl", env_file: EnvFile = None, **filters: Unpack[FilterFlags]) -> Exit:
    """Print the record of every ask, for an audit."""
    from yourcall.handlers.cli.export import export

    return export(env_file, filters, format)


@app.command(cls=Command)
def cancel(
    ask_id: AskId,
    reason: Annotated[str | None, Option(metavar="TEXT", help="for the card to say")] = None,
    json: Json = False,
    env_file: EnvFile = None,
) -> Exit:
    """Withdraw an ask and close its cards."""
    from yourcall.handlers.cli import records

    return records.cancel(env_file, ask_id, reason, as_json=json)


@app.command(cls=Command)
def prune(
    older_than: Annotated[str, Option(metavar="TIME", help="such as 90d")], env_file: EnvFile = None
) -> Exit:
    """Delete old settled asks and their audit trails."""
    from yourcall.handlers.cli import records

    return records.prune(env_file, older_than)


@app.command(cls=Command)
def serve(host: Host = DEFAULT_HOST, port: Port = DEFAULT_PORT, env_file: EnvFile = None) -> None:
    """Run the API, the webhooks and the web inbox."""
    from yourcall.handlers.http import server
    from yourcall.settings import Settings

    server.run(Settings.load(env_file), host, port)


@app.command(cls=Command)
def mcp(env_file: EnvFile = None) -> None:
    """Run the MCP server on stdio."""
    from yourcall.settings import Settings

    try:
        from yourcall.handlers.mcp import server
    except ModuleNotFoundError as error:
        raise BadInput(f"mcp needs the package {error.name}: install yourcall's 'mcp' extra") from None
    server.run(Settings.load(env_file))


@app.command()
def hook(
    delay: Annotated[float, Option(metavar="SECONDS", help="how long the card waits for the terminal")] = 0,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="deny after this long")] = None,
    limit: Annotated[float | None, Option(metavar="SECONDS", help="then leave it to the terminal")] = None,
    env_file: EnvFile = None,
) -> None:
    """Answer a coding agent's hook event from stdin."""
    # Declared for help and completion only: `main` runs the hook without loading Typer.


@app.command(cls=Command)
def away(
    off: Annotated[bool, Option("--off", help="you are back")] = False, env_file: EnvFile = None
) -> None:
    """Say that you have left the keyboard, so coding agents ask in chat at once."""
    from yourcall.handlers.agents.presence import set_away

    set_away(not off)
    remark(
        "Back: coding agents ask at the terminal first."
        if off
        else "Away until you next use an agent's terminal. Requests and finished turns go to chat at once."
    )


@app.command(cls=Command)
def setup(
    target: Annotated[
        str,
        Argument(
            parser=fold,
            help="telegram, slack, dingtalk or web, else it asks; "
            "or an agent: claude-code, codex, opencode, gemini, copilot or cursor",
        ),
    ] = "",
    host: Host = DEFAULT_HOST,
    port: Port = DEFAULT_PORT,
    undo: Annotated[bool, Option("--undo", help="an agent: remove what this added")] = False,
    project: Annotated[bool, Option("--project", help="claude-code: only in ./.claude")] = False,
    timeout: Annotated[str | None, Option(metavar="TIME", help="an agent: give up after this long")] = None,
    questions_only: Annotated[
        bool, Option("--questions-only", help="an agent: leave permission requests to the terminal")
    ] = False,
    env_file: EnvFile = None,
) -> Exit:
    """Connect a platform or a coding agent."""
    from yourcall.handlers.cli.setup import AGENTS, CLAUDE_CODE, HOOKED_AGENTS, set_up_agent, set_up_platform

    for flag, given, targets in (
        ("undo", undo, AGENTS),
        ("timeout", timeout is not None, AGENTS),
        ("questions-only", questions_only, HOOKED_AGENTS),
        ("project", project, (CLAUDE_CODE,)),
    ):
        if given and target not in targets:
            raise BadInput(f"--{flag} goes only with `yourcall setup {'|'.join(targets)}`")
    if target in AGENTS:
        return set_up_agent(
            env_file, target, timeout, undo=undo, project=project, questions_only=questions_only
        )
    return set_up_platform(env_file, target, host, port)


@app.command(cls=Command)
def doctor(
    live: Annotated[bool, Option("--live", help="post each kind of card, and report what worked")] = False,
    to: Annotated[
        str | None, Option(metavar="WHERE", help="with --live: the chat, if not your usual")
    ] = None,
    wait: Annotated[
        int, Option(parser=positive, metavar="S", help="with --live: seconds for each card")
    ] = 40,
    env_file: EnvFile = None,
) -> Exit:
    """Check everything, and print the fix for each problem."""
    if live:
        from yourcall.handlers.cli.live import try_cards

        return try_cards(env_file, to, wait)
    if to:
        raise BadInput("--to goes with --live")
    from yourcall.handlers.cli.doctor import diagnose

    return diagnose(env_file)


@app.command(cls=Command)
def texts(
    language: Annotated[str, Argument(help="the one to change or add, such as pt-BR")] = "en",
    env_file: EnvFile = None,
) -> None:
    """Print all that is said to people, as a file for YOURCALL_TEXTS."""
    from yourcall.util.translations import language_tag
    from yourcall.util.translations.own import starting_file

    # It reads no settings, since it is the way to mend a file of texts that is refused.
    with in_field("LANGUAGE"):
        emit(starting_file(language_tag(language)))


rules_app = Typer(help="Manage standing approvals.", callback=pass_env_file)
app.add_typer(rules_app, name="rules")


@rules_app.command("list", cls=Command)
def list_rules(json: Json = False, env_file: EnvFile = None) -> Exit:
    """List those in force."""
    from yourcall.handlers.cli import rules

    return rules.list_rules(env_file, as_json=json)


@rules_app.command("revoke", cls=Command)
def revoke_rules(
    name: Annotated[str | None, Argument(metavar="ID|KEY")] = None,
    everything: Annotated[bool, Option("--all", help="every one in force")] = False,
    env_file: EnvFile = None,
) -> Exit:
    """End some, so that the person is asked again."""
    from yourcall.handlers.cli import rules

    return rules.revoke(env_file, name, everything=everything)


@with_flags(PolicyFlags)
def _add_token(
    name: str,
    env_file: EnvFile = None,
    new_policy: Annotated[bool, Option("--new-policy", help="drop the limits that the name had")] = False,
    **flags: Any,
) -> Exit:
    """Make a token, and print it. Any earlier one stops working, and its limits carry over."""
    from yourcall.handlers.cli import access

    return access.add_token(env_file, name, flags, new_policy)


def _add_person(name: str, env_file: EnvFile = None) -> Exit:
    """Print a personal sign-in link; any earlier one stops working."""
    from yourcall.handlers.cli import access

    return access.add_person(env_file, name)


def _add_credential_commands(noun: str, summary: str, add: Callable[..., Exit]) -> None:
    group = Typer(help=summary, callback=pass_env_file)
    app.add_typer(group, name=noun)
    group.command("add", cls=Command)(add)

    @group.command("list", cls=Command, help="List the names.")
    def list_names(env_file: EnvFile = None) -> Exit:
        from yourcall.handlers.cli import access

        return access.list_names(env_file, noun)

    @group.command(cls=Command, help="End a name's access at once.")
    def revoke(name: str, env_file: EnvFile = None) -> Exit:
        from yourcall.handlers.cli import access

        return access.revoke(env_file, noun, name)


_add_credential_commands("token", "Manage agents' tokens.", _add_token)
_add_credential_commands("person", "Manage web sign-ins.", _add_person)
