"""`notify`: it sends a message that wants no answer, and waits until that is out."""

from typing import Any

from yourcall.handler import DELIVERY_WAIT_S
from yourcall.handlers.cli.asking import request_fields
from yourcall.handlers.cli.output import Exit, emit_json, print_error
from yourcall.handlers.cli.running import run, unless_warned
from yourcall.handlers.command_handler import CommandHandler
from yourcall.model.request import MAX_REQUEST_BYTES
from yourcall.model.result import Result, Status
from yourcall.settings import Section, Settings


class _Timing(Section):
    """How long the command waits for its message to go out."""

    notify_wait_s: float = DELIVERY_WAIT_S


def notify(env_file: str | None, text: str, flags: dict[str, Any], *, as_json: bool) -> Exit:
    """Send the text, or stdin if it is a dash, and say so on stderr unless it reached every destination."""
    settings = Settings.load(env_file)
    result = run(_send(settings, _read_stdin() if text == "-" else text, request_fields(flags)))
    if as_json:
        emit_json(result.model_dump(mode="json"))
    if result.status is Status.DELIVERED and not result.error:
        return Exit.OK
    if result.status is Status.PENDING:
        sender = "the server" if settings.url else "any yourcall process on this database"
        print_error(f"not delivered yet. It is stored, and {sender} will keep trying for a day")
    else:
        outcome = "not delivered everywhere" if result.status is Status.DELIVERED else result.status.value
        error = unless_warned(result.error)
        print_error(f"{outcome}: {error}" if error else outcome)
    return Exit.FAILED


async def _send(settings: Settings, text: str, fields: dict[str, Any]) -> Result:
    async with CommandHandler(settings=settings) as human:
        return await human.notify(text, wait=settings.timing(_Timing).notify_wait_s, **fields)


def _read_stdin() -> str:
    with open(0, "rb", closefd=False) as stream:
        return stream.read(MAX_REQUEST_BYTES + 1).decode("utf-8-sig", errors="replace")
