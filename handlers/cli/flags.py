"""The flags that several commands share, and how the words of a command line are told apart."""

import re
from collections.abc import Callable
from inspect import Parameter, signature
from typing import Annotated, Any, Literal, TypedDict, TypeVar, get_args

from typer import Argument, BadParameter, Context, Option
from typer.core import TyperCommand, TyperOption

from yourcall.util.text import fold

F = TypeVar("F", bound=Callable[..., object])

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765

_FLAG = re.compile(r"-(?!\d*\.?\d+$)[^ ]+")
"""A word that begins with a dash is a flag, unless it is a number or has a space."""

_Type = Literal[
    "string", "integer", "number", "boolean", "date", "date-time", "time", "email", "uri", "phone"
]
_Status = Literal["pending", "answered", "defaulted", "expired", "declined", "cancelled", "undelivered"]


def _one_of(choices: Any) -> Any:
    """Return an option that takes one of a Literal's values, in any letter case."""
    names = get_args(choices)

    def read(text: str) -> str:
        if fold(text) not in names:
            raise BadParameter(f"choose one of {', '.join(names)}")
        return fold(text)

    return Option(parser=read, metavar="NAME", help=", ".join(names), autocompletion=lambda: list(names))


def positive(text: str | int) -> int:
    """Read a count, which may be written in any script's digits."""
    if not str(text).strip().isdecimal() or int(text) < 1:
        raise BadParameter("must be a whole number, 1 or more")
    return int(text)


def _port(text: str | int) -> int:
    if not str(text).strip().isdecimal() or int(text) > 65535:
        raise BadParameter("must be a number from 0 to 65535")
    return int(text)


EnvFile = Annotated[str | None, Option(metavar="FILE", help="read settings here, not from your config file")]
Json = Annotated[bool, Option("--json", help="print everything as JSON, whatever the outcome")]
Host = Annotated[str, Option(metavar="ADDRESS", help="where the server listens")]
Port = Annotated[int, Option(parser=_port, metavar="N", help="the server's port")]
AskId = Annotated[str, Argument(parser=fold, metavar="ID", help="as `yourcall list` shows it")]
ExportFormat = Annotated[str, _one_of(Literal["jsonl", "csv"])]


class FilterFlags(TypedDict, total=False):
    """The flags of `list` and `export` that choose asks."""

    status: Annotated[str, _one_of(Literal[_Status, "all"])]
    outcome: Annotated[str, _one_of(Literal["approved", "edited", "rejected", _Status])]
    token: Annotated[str, Option(metavar="NAME", help="asked with this token")]
    agent: Annotated[str, Option(metavar="NAME", help="asked by this agent")]
    requester: Annotated[str, Option(metavar="WHO", help="asked for this person, such as slack:U123")]
    person: Annotated[str, Option(metavar="WHO", help="answered, edited, voted or was refused")]
    since: Annotated[str, Option(metavar="TIME", help="asked then or later: 7d, 2027-01-04, …")]
    until: Annotated[str, Option(metavar="TIME", help="asked before then; a day is included")]


class NotifyFlags(TypedDict, total=False):
    """The flags of `notify`, `ask` and `approve`. Each is named after the field that it sets."""

    to: Annotated[list[str], Option(metavar="WHERE", help="slack:C123, telegram:42, web, console, …")]
    agent: Annotated[str, Option(metavar="NAME", help="who it is from")]
    format: Annotated[str, _one_of(Literal["markdown", "plain"])]
    attachments: Annotated[list[str], Option("--attach", metavar="FILE", help="up to 5, and 10 MiB in all")]
    key: Annotated[str, Option(help="with the same key, a second run joins the first one")]
    metadata: Annotated[list[str], Option("--meta", metavar="NAME=TEXT", help="for the record; not shown")]
    follows: Annotated[str, Option(metavar="ID", help="follow up that ask, in the same chats")]
    locale: Annotated[str, Option(metavar="LANGUAGE", help="of the card's own words: en, zh or one added")]


class SharedFlags(NotifyFlags, total=False):
    """The further flags of both `ask` and `approve`."""

    header: Annotated[str, Option(metavar="TEXT", help="a title")]
    allow: Annotated[list[str], Option(metavar="WHO", help="who may answer: slack:U123, …, or anyone")]
    requester: Annotated[list[str], Option(metavar="WHO", help="whom it is for; they cannot approve it")]
    timeout: Annotated[str, Option(metavar="TIME", help="90, 2h or never (10m; never on the console)")]
    on_timeout: Annotated[str, Option(metavar="WHAT", help="default: use the defaults; remind: keep waiting")]
    remind_every: Annotated[str, Option(metavar="TIME", help="or never (half of the timeout)")]
    escalate: Annotated[list[str], Option(metavar="TIME=WHERE", help="then ask there too")]
    context: Annotated[str, Option(metavar="TEXT", help="why")]
    retry_expired: Annotated[bool, Option("--retry-expired", help="ask again if this key's ask expired")]
    callback_url: Annotated[str, Option(metavar="URL", help="send the signed result there too")]


class AskFlags(SharedFlags, total=False):
    """The flags of `ask` that set a field of the question or the request."""

    options: Annotated[list[str], Option("-o", "--option", metavar="LABEL", help="one for each option")]
    multi_select: Annotated[bool, Option("--multi", help="several options may be picked")]
    allow_other: Annotated[bool, Option(" /--no-other", help="take no answer but the options")]
    default: Annotated[list[str], Option(metavar="VALUE", help="the answer if time runs out")]
    required: Annotated[bool, Option(" /--optional", help="the question may be skipped")]
    type: Annotated[str, _one_of(_Type)]
    minimum: Annotated[str, Option("--min", metavar="VALUE", help="the least number, or the earliest date")]
    maximum: Annotated[str, Option("--max", metavar="VALUE", help="the greatest number, or the latest date")]
    pattern: Annotated[str, Option(metavar="REGEX", help="what a typed answer must match")]
    id: Annotated[str, Option(help="the question's name in the result (q1)")]
    known: Annotated[list[str], Option(metavar="ID=VALUE", help="an answer not to ask for again")]
    timezone: Annotated[str, Option(metavar="ZONE", help="in which tomorrow is read: Asia/Shanghai, …")]
    extract_from: Annotated[str, Option(metavar="TEXT", help="text that may hold answers already")]
    confirm: Annotated[bool, Option("--confirm", help="show a summary to confirm or correct")]


class ApproveFlags(SharedFlags, total=False):
    """The flags of `approve` that describe the action and how it is approved."""

    action: Annotated[str, Option(metavar="NAME", help="what would be done")]
    arg: Annotated[list[str], Option(metavar="NAME=TEXT", help="one for each argument")]
    args: Annotated[str, Option(metavar="JSON", help="arguments of any type, as an object")]
    show: Annotated[list[str], Option(metavar="NAME=HOW", help="show it as markdown, diff or a language")]
    editable: Annotated[bool, Option(" /--no-edit", help="the arguments cannot be changed")]
    remember: Annotated[str, Option(metavar="KEY", help="offer Always allow, for later runs with this key")]
    quorum: Annotated[int, Option(parser=positive, metavar="N", help="how many people must approve (1)")]


class PolicyFlags(TypedDict, total=False):
    """The flags of `token add` that limit what the token may ask."""

    to: Annotated[list[str], Option(metavar="WHERE", help="the only places that it may send to")]
    allow: Annotated[list[str], Option(metavar="WHO", help="the only people and groups that may answer it")]
    quorum: Annotated[int, Option(parser=positive, metavar="N", help="the fewest people who must approve")]


def pass_env_file(context: Context, env_file: EnvFile = None) -> None:
    """Make an --env-file that comes before a subcommand the subcommand's default."""
    context.default_map = {context.invoked_subcommand or "": {"env_file": env_file}}


def with_flags(flags: type) -> Callable[[F], F]:
    """Show Typer a command's `**flags` as one option for each key of a TypedDict, None if not given."""

    def expand(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in flags.__annotations__.items()
        ]
        command.__signature__ = signature(command).replace(parameters=[*own, *added])
        return command

    return expand


class Command(TyperCommand):
    """A command whose question may begin with a dash, and whose `--dialect` may go without a value.

    It also refuses a flag in place of a value, so that `--key $UNSET --json` makes no key of "--json".
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # the shell is completing an unfinished line
            return super().parse_args(ctx, args)
        options = [param for param in self.params if isinstance(param, TyperOption)]
        take_values = {name for option in options if not option.is_flag for name in option.opts}
        flags: list[str] = []
        arguments: list[str] = []
        words = args[::-1]
        while words and (word := words.pop()) != "--":
            name, equals, value = word.partition("=")
            if name not in take_values:
                (flags if _FLAG.fullmatch(word) or word[:2] in take_values else arguments).append(word)
            elif equals:
                flags += [name, value]
            elif words and not _FLAG.fullmatch(words[-1]):
                flags += [name, words.pop()]
            elif name == "--dialect":
                flags += [name, "auto"]
            else:
                ctx.fail(f"{name} needs a value")
        return super().parse_args(ctx, [*flags, "--", *arguments, *reversed(words)])
