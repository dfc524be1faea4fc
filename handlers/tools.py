"""The tools that a model is given, in plain JSON Schema, and the running of its calls."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

from yourcall.engine.service import AskService
from yourcall.errors import BadInput, YourcallError
from yourcall.handler import QuestionHandler
from yourcall.model.approvals import APPROVAL_ID
from yourcall.model.request import Request
from yourcall.model.result import Result
from yourcall.options import AskOptions
from yourcall.reader import read_model_notice
from yourcall.reader.asks import read_model_approval, read_model_ask
from yourcall.reader.attachments import NAMES
from yourcall.reader.jsontext import decoded
from yourcall.reader.questions import details
from yourcall.reader.spelling import Vocabulary
from yourcall.views.model_text import describe, describe_error, describe_notice

Schema = dict[str, Any]

_NOTICE_WAIT_S = 3.0  # long enough to tell a model of most failures, and under every client's limit
_APPROVAL = Vocabulary(
    ("question", "action", "args", "context", "attachments", "timeout"),
    attachments=" ".join(NAMES),
    action="tool tool_name",
    args="arguments input parameters tool_input",
    timeout="timeout_seconds",
)


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool to offer to a model: its name, when to use it, and the JSON Schema of its arguments."""

    name: str
    description: str
    schema: Schema
    """Self-contained: no `$ref` or unions, which some providers refuse."""

    def definition(self, schema_key: str = "parameters") -> Schema:
        """Return the tool as OpenAI and Gemini take it or, given "input_schema", as Anthropic does."""
        return {"name": self.name, "description": self.description, schema_key: self.schema}


def _text(description: str) -> Schema:
    return {"type": "string", "description": description}


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


_OPTION = _object(
    "label",
    label=_text("One to five words, which fit on a button."),
    description=_text("What will happen if this is chosen, including its cost or risk."),
    preview=_text("Code or a mock-up to compare the options by, shown in fixed width."),
)
_QUESTION = _object(
    "question",
    question=_text("One specific question that makes sense on its own."),
    header=_text("The topic in a word or two."),
    options={
        "type": "array",
        "items": _OPTION,
        "description": "Two to five. Leave out for a typed answer. Never add 'Other': it is always offered.",
    },
    multiSelect={"type": "boolean", "description": "True if several options can be chosen together."},
    type={
        "type": "string",
        "enum": [
            "string",
            "integer",
            "number",
            "boolean",
            "date",
            "date-time",
            "time",
            "email",
            "uri",
            "phone",
        ],
        "description": "What a typed answer must be. It is checked for you.",
    },
    default=_text("An option's label, or a value, to use if nobody answers. Only where that is harmless."),
)
_CONTEXT = _text("What you are doing and why you ask, in a sentence or two. They cannot see your work.")
_ATTACHMENTS = {
    "type": "array",
    "items": _object("name", "text", name=_text("Such as plan.md."), text=_text("The content, not a path.")),
    "description": "Up to five long texts for them to read, such as a plan or a log. They go as files.",
}
_TIMEOUT = {"type": "number", "description": "Seconds for which they can answer: 60 or more. Usually 600."}
_ID = _text("The id that a PENDING result gave.")

ASK = Tool(
    "ask_user_question",
    "Ask the user, who may be away from the computer: the questions reach their phone, and they tap or type "
    "the answers. Ask when a wrong guess would be costly and only they can know: a preference, a trade-off, "
    "a missing fact. Do not ask what you can look up, or whether to carry on.\n"
    "Ask few questions, one to four, all in one call. Make each specific, and about one decision. Offer "
    "options that exclude each other (unless multiSelect) and state the consequence of each. Put the one "
    "that you recommend first, and end its label with '(Recommended)'. Never ask for a password or a key.\n"
    "Only ANSWERED means that the person chose. A DEFAULT is your own fallback, and no other outcome is "
    "consent.",
    _object(
        "questions",
        questions={"type": "array", "items": _QUESTION},
        context=_CONTEXT,
        attachments=_ATTACHMENTS,
        timeout=_TIMEOUT,
    ),
)
APPROVE = Tool(
    "request_approval",
    "Get the user's approval, on their phone, before you do something that is hard to undo, costs money or "
    "affects other people. Give the exact action: the real command, recipients or amounts, never a summary. "
    "They can approve it, edit its arguments, or reject it with a reason.\n"
    "Go ahead only on APPROVED, or on APPROVED WITH EDITS using their arguments. Silence is never approval. "
    "One approval covers one action, once.",
    _object(
        "question",
        question=_text("What you want to do and what will come of it, as a yes-or-no question."),
        action=_object(
            "name",
            name=_text("The tool or operation, such as run_sql."),
            args={
                "type": "object",
                "additionalProperties": True,
                "description": "Its exact arguments, each of which is shown in full.",
            },
        ),
        context=_CONTEXT,
        attachments=_ATTACHMENTS,
        timeout=_TIMEOUT,
    ),
)
NOTIFY = Tool(
    "notify_user",
    "Tell the user something that needs no answer, on their phone: a long job has finished or failed, or "
    "they asked to be told. Each call buzzes them, so do not report routine progress. They cannot reply to "
    f"it: if you need an answer, use {ASK.name}.",
    _object("text", text=_text("The message, in Markdown. Put the outcome first."), attachments=_ATTACHMENTS),
)
WAIT = Tool(
    "wait_for_answer",
    "Keep waiting for a question or approval that came back PENDING. It returns as soon as the person "
    "answers, and sends them nothing new. People can take hours: call it again while the result is PENDING. "
    "If a call timed out before it gave you an id, call this without one to have the ids listed.",
    _object(id=_ID),
)
CANCEL = Tool(
    "cancel_question",
    "Withdraw a PENDING question or approval that you no longer need, so that nobody spends time on it. "
    "If it has been answered meanwhile, you get the answer.",
    _object("id", id=_ID),
)
TOOLS = (ASK, APPROVE)
"""Those that ask. `run_tool` runs NOTIFY too. WAIT and CANCEL are for callers that cannot wait to the end."""


@dataclass(frozen=True)
class ToolCall:
    """The request that a model's tool call makes."""

    request: Request
    note: str | None = None
    """What was changed in it, which the model should know."""

    @cached_property
    def digest(self) -> str:
        """What two calls have in common if one repeats the other."""
        # Not the timeout: a model whose call was cut off tends to try again with a longer one.
        content = self.request.model_dump_json(include={"questions", "context", "attachments"})
        return hashlib.sha256(content.encode()).hexdigest()

    def describe(self, result: Result) -> str:
        """Return the result as text for the model."""
        text = describe(result, self.request.questions)
        return f"{text}\n{self.note}" if self.note else text


def read_call(
    name: str, arguments: object, default_timeout: float | None = None, **options: Unpack[AskOptions]
) -> ToolCall:
    """Read a call of ASK or APPROVE. `options` override what the model set. Raises BadInput."""
    if name == ASK.name:
        return ToolCall(*read_model_ask(arguments, options, default_timeout))
    if name == APPROVE.name:
        ask = _as_ask(decoded(arguments, "arguments"))
        return ToolCall(*read_model_approval(ask, options, default_timeout))
    raise BadInput(f"there is no tool {name[:80]!r}; use {ASK.name} or {APPROVE.name}")


async def run_tool(
    human: QuestionHandler, name: str, arguments: object, **options: Unpack[AskOptions]
) -> str:
    """Ask, wait to the end, and say what came of it. A refused call is told in words too, not raised.

    `arguments` are the model's, as an object or as JSON text. `options` are yours: `to`, `agent`, `key`…
    """
    try:
        if name == NOTIFY.name:
            return describe_notice(await send_notice(human.service, arguments, **options))
        call = read_call(name, arguments, **options)
        return call.describe(await human.ask_request(call.request))
    except YourcallError as error:
        return describe_error(error)


async def send_notice(service: AskService, arguments: object, **options: Unpack[AskOptions]) -> Result:
    """Run a call of NOTIFY, and return its result after a short wait. Raises BadInput."""
    stored = await service.submit(read_model_notice(arguments, **options))
    return await service.wait(stored.id, _NOTICE_WAIT_S)


def _as_ask(arguments: object) -> dict[str, Any]:
    """Turn APPROVE's arguments into an ask. Unknown ones are shown too: the model takes all as approved."""
    given = {"question": arguments} if isinstance(arguments, str) else arguments or {}
    if not isinstance(given, Mapping):
        raise BadInput('must be an object such as {"question": "Deploy to production?"}', field="arguments")
    fields, rest = _APPROVAL.split({name: value for name, value in given.items() if value != ""}, "")
    action = decoded(fields.get("action"), "action")
    if fields.get("args") is not None:
        named = action if isinstance(action, Mapping) else {"name": action or "action"}
        if named.get("args"):
            raise BadInput("given twice; keep those inside action", field="args")
        action = {**named, "args": fields["args"]}
    context = details({"context": fields.get("context"), **rest})
    question = {"id": APPROVAL_ID, "type": "approval", "question": fields.get("question"), "action": action}
    settings: dict[str, Any] = {name: fields[name] for name in ("attachments", "timeout") if name in fields}
    return {"questions": [question], **({"context": context} if context else {}), **settings}
