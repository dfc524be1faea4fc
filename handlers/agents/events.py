"""What any coding agent tells the hook, and what the hook has for it in return.

These are named tuples because dataclasses take longer to import than the rest of the hook.
"""

from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from typing import Any, NamedTuple

from yourcall.errors import BadInput

Json = dict[str, Any]


def checked_call(tool: object, tool_input: object) -> tuple[str, Json]:
    """Return a tool's name and input as an event gave them, or raise BadInput if either is malformed."""
    if not isinstance(tool, str) or not isinstance(tool_input, dict):
        raise BadInput("a tool call needs the tool's name, and its input as an object")
    return tool, tool_input


class Session(NamedTuple):
    """One conversation with an agent. `thread` names a subagent within it."""

    agent: str
    id: str | None
    folder: str | None
    thread: str | None = None


class Prompt(Enum):
    """When the agent's terminal asks the person too."""

    MEANWHILE = auto()
    """While the hook runs. The first answer wins."""
    AFTERWARDS = auto()
    """Only if the hook decides nothing. With `--delay`, it decides nothing for somebody at the keyboard."""
    NEVER = auto()
    """The hook is the only gate, so the card never waits."""


class Ending(StrEnum):
    """How a wait ended outside the chat. Each is an entry in hook.toml, which the closed card shows."""

    ALLOWED = "allowed"
    REFUSED = "refused"
    ANSWERED = "answered"
    RETURNED = "returned"
    """The person is back at the keyboard."""
    OVER = "over"
    """The agent no longer waits, and the cause is not known."""
    LEFT = "left"
    """The hook's time is up, and the terminal has the request."""


class Words(NamedTuple):
    """The key of a translation, and the texts for its blanks."""

    key: str
    blanks: Mapping[str, str] = {}


class Grant(NamedTuple):
    """What the agent itself will allow from now on, if the person taps Always allow."""

    covers: tuple[Words, ...]
    button: Words | None = None


class Permission(NamedTuple):
    """The agent wants to call a tool.

    `call` is any JSON that tells this call from others, and `CallEnded` repeats it. Without a `grant`, Always
    allow covers the same tool and `call` in this session and folder. A plan's text is its argument `plan`.
    """

    session: Session
    tool: str
    args: Json
    call: object
    prompt: Prompt
    editable: bool = True
    grant: Grant | None = None
    is_plan: bool = False


class Question(NamedTuple):
    """The agent asks something. `payload` is JSON in a dialect that the reader knows.

    The answer comes back in `dialect`, or else in the payload's own. With a `call_id`, a hook that is
    registered twice asks once. `asker` names an MCP server that asks through the agent.
    """

    session: Session
    payload: Json
    call: object
    prompt: Prompt
    dialect: str | None = None
    call_id: str | None = None
    asker: str | None = None


class TurnFinished(NamedTuple):
    """The agent has stopped. Unless it is `resumable`, its message is sent as a notice."""

    session: Session
    message: str
    resumable: bool = True


class CallEnded(NamedTuple):
    """A call was decided, in chat or at the terminal. With an `id`, it may be reported more than once."""

    call: object
    ending: Ending
    id: str | None = None


class Activity(NamedTuple):
    """Something happened that needs no card.

    `typed` says that the person used the terminal, and `waits_over` that nothing in this thread waits now.
    """

    session: Session
    ended: tuple[CallEnded, ...] = ()
    typed: bool = False
    waits_over: bool = False


Waiting = Permission | Question | TurnFinished
Event = Waiting | Activity


class Allowed(NamedTuple):
    """Run the call with `args`. `always` says that the person also gave the permission's `grant`."""

    args: Json
    edited: bool = False
    always: bool = False


class Denied(NamedTuple):
    """The person refused or declined, or with `expired` the timeout passed. `message` tells the model so."""

    message: str
    reason: str | None = None
    expired: bool = False


class Answered(NamedTuple):
    """A question's answer in its dialect, and as a `message` for a model."""

    answer: Any
    message: str


class Resumed(NamedTuple):
    """The person replied to a finished turn."""

    text: str

    @property
    def message(self) -> str:
        """The reply, with a line that tells the model where it came from."""
        return f"The user replied from their chat:\n\n{self.text}"


Outcome = Allowed | Denied | Answered | Resumed
