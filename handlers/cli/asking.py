"""`ask` and `approve`: they turn flags into a request, wait for its result and print it."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from yourcall.errors import BadInput, in_field
from yourcall.handlers.cli.output import Exit, emit, emit_json, print_error, remark
from yourcall.handlers.cli.running import run, unless_warned
from yourcall.handlers.command_handler import CommandHandler
from yourcall.handlers.stopping import lease_for
from yourcall.model.approvals import APPROVAL_ID
from yourcall.model.chat import scheme_of
from yourcall.model.questions import Question, refuse_repeats
from yourcall.model.request import Request
from yourcall.model.result import NotAnswered, Result, Source, Status
from yourcall.reader import load_json, read_request
from yourcall.reader.jsontext import MAX_JSON_BYTES
from yourcall.settings import Section, Settings

_LEASE_S = 10.0
"""An ask without a key is cancelled this many seconds after its process was last heard from."""

_OUTCOMES = {
    Status.EXPIRED: "it ended without a full answer",
    Status.DECLINED: "the person chose not to answer",
    Status.CANCELLED: "the question was withdrawn",
    Status.UNDELIVERED: "the question reached nobody",
}


class _Timing(Section):
    """How long a wait lasts before a terminal is told where the question is."""

    waiting_notice_s: float = 1.0


def ask(
    env_file: str | None, flags: dict[str, Any], file: str | None, dialect: str | None, *, as_json: bool
) -> Exit:
    """Ask the question in `flags`, or those in `file`, and print the answer."""
    settings, data = Settings.load(env_file), _questions(flags, file)
    with settings.texts.in_use():
        request = read_request(data, **request_fields(flags))
        translate = None if dialect is None else _translator(data, request, dialect)
    del data  # it may hold megabytes of attachments, and the wait may take hours
    if translate:
        return _ask_in_dialect(request, settings, translate)
    return _ask_and_print(request, settings, as_json=as_json)


def approve(env_file: str | None, flags: dict[str, Any], *, as_json: bool) -> Exit:
    """Ask for approval of the action in `flags`, and print the decision."""
    settings = Settings.load(env_file)
    question = _given(flags, Question) | {"id": APPROVAL_ID, "type": "approval", "action": _action(flags)}
    return _ask_and_print(read_request([question], **request_fields(flags)), settings, as_json=as_json)


async def ask_and_wait(request: Request, settings: Settings) -> Result:
    """Ask, and return the result. Without a key, the ask does not outlive this process."""
    if not (request.key or request.lease):
        request.lease = lease_for(settings, _LEASE_S)
    try:
        async with CommandHandler(settings=settings) as human:
            return await human.ask_request(request)
    except asyncio.CancelledError:
        if request.key:
            print_error("the question stays open; run this again, with the same key, to wait for it")
        raise


def exit_code(request: Request, result: Result) -> Exit:
    """Return the exit code for a result, and explain on stderr anything but a plain answer."""
    if not result.complete:
        print_error(f"{result.status}: {unless_warned(result.error) or _OUTCOMES[result.status]}")
        if result.status is Status.EXPIRED and request.key and not request.retry_expired:
            print_error("this key keeps its result for a day; add --retry-expired to ask again")
        return Exit.FAILED
    for question in request.questions:
        detail = result.details.get(question.id)
        if detail and detail.source is Source.DEFAULT:
            print_error(f"nobody answered {question.id}, so its default applies")
        elif detail and question.is_approval and result.values[question.id] == "reject":
            print_error(f"rejected by {detail.by}" + (f": {detail.reason}" if detail.reason else ""))
        elif detail and detail.args is not None:
            print_error(f"approved by {detail.by} only with edits, which --json shows")
    return Exit.FAILED if request.has_approval and not result.approved else Exit.OK


async def _ask_with_notice(request: Request, settings: Settings) -> Result:
    """Ask, and tell somebody at a terminal where the question waits unless it is refused at once."""
    to = request.to or settings.to or ([settings.url] if settings.url else ["console"])
    if "console" in to or not sys.stderr.isatty():
        return await ask_and_wait(request, settings)
    waiting = f"Waiting for an answer in {', '.join(to)}."
    if not settings.url and any(scheme_of(name) == "web" for name in to):
        waiting += " The inbox is open while `yourcall serve` runs."
    delay_s = settings.timing(_Timing).waiting_notice_s
    notice = asyncio.get_running_loop().call_later(delay_s, remark, waiting)
    try:
        return await ask_and_wait(request, settings)
    finally:
        notice.cancel()


def _translator(data: Any, request: Request, dialect: str) -> Callable[[Result], Any]:
    from yourcall.handlers.dialects import translator

    return translator(data, request, dialect)


def _ask_in_dialect(request: Request, settings: Settings, translate: Callable[[Result], Any]) -> Exit:
    result = run(_ask_with_notice(request, settings))
    with suppress(NotAnswered):
        answer = translate(result)
        if isinstance(answer, str):
            emit(answer)
        else:
            emit_json(answer)
    return exit_code(request, result)


def _ask_and_print(request: Request, settings: Settings, *, as_json: bool) -> Exit:
    result = run(_ask_with_notice(request, settings))
    if as_json:
        emit_json(result.model_dump(mode="json"))
    elif result.complete and len(request.questions) > 1:
        emit_json(result.answers)
    elif result.complete:
        for answer in result.answers.get(request.questions[0].id, ()):
            emit(answer)
    return exit_code(request, result)


def _given(flags: dict[str, Any], model: type[Question | Request]) -> dict[str, Any]:
    """Return the model's fields that were given as flags, so that the others override nothing."""
    return {name: value for name, value in flags.items() if name in model.model_fields and value is not None}


def _questions(flags: dict[str, Any], file: str | None) -> Any:
    question = _given(flags, Question)
    if file is not None:
        if question:
            raise BadInput("--file holds the questions, so it goes without a question or its flags")
        return _read(file)
    if "question" not in question:
        raise BadInput('there is nothing to ask: try `yourcall ask "Which region?" -o EU -o US`, or --file')
    if "options" in question:
        question["options"] = [{"label": label} for label in question["options"]]
    return [question]


def _read(file: str) -> Any:
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
            content = stream.read(MAX_JSON_BYTES + 1)
        data = load_json(content)
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}") from None
    except BadInput as error:
        raise BadInput(f"{'stdin' if file == '-' else file}: {error}") from None
    if file == "-" and os.isatty(2):
        # The questions have used up the pipe, so a console's answers must come from the keyboard.
        with suppress(OSError), Path("/dev/tty").open("rb") as keyboard:
            os.dup2(keyboard.fileno(), sys.stdin.fileno())
    return data


def request_fields(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the request's fields that were given as flags, in the forms that the reader takes."""
    fields = _given(flags, Request)
    for name in fields.keys() & {"to", "allow", "requester"}:
        fields[name] = ",".join(fields[name])
    if "attachments" in fields:
        fields["attachments"] = [Path(file) for file in fields["attachments"]]
    if "escalate" in fields:
        fields["escalate"] = [{"after": after, "to": to} for after, to in _pairs(flags, "escalate")]
    if "metadata" in fields:
        pairs = _pairs({"meta": fields["metadata"]}, "meta")
        refuse_repeats("the name", (name for name, _ in pairs), field="--meta")
        fields["metadata"] = dict(pairs)
    if "known" in fields:
        known: dict[str, list[str]] = {}
        for question_id, value in _pairs(flags, "known"):
            known.setdefault(question_id, []).append(value)
        fields["known"] = known
    return fields


def _action(flags: dict[str, Any]) -> dict[str, Any] | None:
    texts = _pairs(flags, "arg")
    with in_field("--args"):
        args = {} if flags["args"] is None else load_json(flags["args"])
        if not isinstance(args, dict):
            raise BadInput('give an object, such as {"replicas": 3}')
        refuse_repeats("the argument", [*args, *(name for name, _ in texts)])
    name, args = flags["action"], args | dict(texts)
    show = dict(_pairs(flags, "show"))
    return {"name": name or "action", "args": args, "show": show} if name or args or show else None


def _pairs(flags: dict[str, Any], flag: str) -> list[tuple[str, str]]:
    """Split each NAME=VALUE that was given for a repeated flag."""
    pairs = []
    for text in flags[flag] or ():
        name, equals, value = text.partition("=")
        if not (equals and name.strip()):
            raise BadInput(f"{text[:80]!r} needs an = between its two parts", field=f"--{flag}")
        pairs.append((name.strip(), value))
    return pairs
