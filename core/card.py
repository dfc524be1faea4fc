"""What a person sees, in terms that belong to no platform.

Every string here is plain text in the ask's language, and all of it may be an agent's or a person's:
a bot must show it literally. Formatting travels beside the text, in a line's `spans` and `language`, so a bot
that shows only `line.plain` loses no character.
"""

from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from typing import NamedTuple

from yourcall.model.attachments import IMAGES
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.questions import Question
from yourcall.model.result import Status
from yourcall.util.translations import Locale

MAX_LABEL_CHARS = 32
"""No control's label is longer, its tick aside. Labels that had to be cut stand in full in the text."""

MAX_MENTIONS = 10


class Role(StrEnum):
    """What a line is for; each bot chooses how that looks."""

    META = "meta"  # the header, and "2 of 3"
    TITLE = "title"  # who wants which action
    CONTEXT = "context"  # why the agent asks
    QUESTION = "question"
    ITEM = "item"  # an option and its description, or a question and its answer
    CODE = "code"  # an action or its argument: fixed width, with every space kept
    STATUS = "status"  # who is answering, the votes, the outcome
    HINT = "hint"  # how to answer


class Style(Flag):
    """How a span of text looks."""

    PLAIN = 0
    BOLD = auto()
    ITALIC = auto()
    CODE = auto()  # fixed width, within running text
    LINK = auto()  # the text is an http or https address, and leads to itself


class Span(NamedTuple):
    """A run of a line's text in one style. It is never empty."""

    text: str
    style: Style = Style.PLAIN


DIFF = "diff"
"""The language of a unified diff: `@@` headers, then rows that each begin with a space, `+` or `-`."""


@dataclass(frozen=True, slots=True)
class Line:
    """A piece of a card's text. It is never blank, and may hold line breaks. `lead` goes first, in bold."""

    role: Role
    text: str
    lead: str = ""
    spans: tuple[Span, ...] = ()  # the whole of `text`, in order; empty if none of it is styled
    language: str | None = None  # set for a fixed-width block: "python", DIFF, or "" if it has no syntax
    continued: bool = False  # it carries on the text of the line before it
    # The Markdown that it came from, for a file. It is empty if the line before has that.
    source: str | None = field(default=None, compare=False)

    @property
    def is_code(self) -> bool:
        """Whether it is to be shown in fixed width, with every space kept."""
        return self.role is Role.CODE or self.language is not None

    @property
    def styled(self) -> tuple[Span, ...]:
        """The text as spans, whether or not any of it is styled."""
        return self.spans or (Span(self.text),)

    @property
    def joint(self) -> str:
        """What stands between the lead and the text: a colon, unless the lead ends in a sign of its own."""
        if not self.lead:
            return ""
        return " " if self.lead[-1] in "?？:：→.。!！·" else ": "

    @property
    def plain(self) -> str:
        """The lead and the text as one string."""
        return f"{self.lead}{self.joint}{self.text}"

    @property
    def is_heading(self) -> bool:
        """Whether it should stand out. A question that runs to paragraphs reads better if it does not."""
        is_one_piece = not (self.continued or self.is_code or any(Style.BOLD in s.style for s in self.spans))
        return self.role is Role.TITLE or (
            self.role is Role.QUESTION and len(self.text) <= 300 and is_one_piece
        )


class Tone(StrEnum):
    """How strongly a control stands out, on platforms that can style one."""

    PLAIN = "plain"
    PRIMARY = "primary"
    DANGER = "danger"


@dataclass(frozen=True, slots=True)
class Control:
    """A button as the person sees it, with the data that a tap sends back."""

    label: str
    button: Button
    tone: Tone = Tone.PLAIN
    ticked: bool | None = None  # None unless it is a toggle

    @property
    def caption(self) -> str:
        """The label with its tick, for platforms that have only plain buttons."""
        return self.label if self.ticked is None else f"{'☑' if self.ticked else '☐'} {self.label}"


@dataclass(frozen=True, slots=True)
class Deadline:
    """The time at which a card times out. Show `before`, the time in the reader's zone, and `after`."""

    at: float
    before: str
    after: str


class Mention(NamedTuple):
    """A person or a group to ping. It comes from the ask's `allow`, and never from any text."""

    address: str  # the id without its scheme, as `Bot.person` or `Bot.group` spells it
    is_group: bool = False


@dataclass(frozen=True, slots=True)
class Card:
    """The message that shows an ask: lines of text, then controls. Once settled, it has at most Revoke."""

    ask_id: str
    status: Status
    locale: Locale
    summary: str  # who wants what, in one short line, for notifications and lists
    lines: tuple[Line, ...]
    choices: tuple[Control, ...] = ()  # up to 51 of a kind: options, arguments to edit, answers to correct
    actions: tuple[Control, ...] = ()  # up to 5 that move the ask on: Done, Other, Approve, Reject
    exits: tuple[Control, ...] = ()  # up to 4 that step aside: Back, Skip, Take over, Decline
    deadline: Deadline | None = None
    mentions: tuple[Mention, ...] = ()  # up to MAX_MENTIONS, pinged by the post and never by an update
    silent: bool = False  # post it without a notification

    @property
    def controls(self) -> tuple[Control, ...]:
        return self.choices + self.actions + self.exits

    def button_for(self, verb: ButtonAction) -> Button | None:
        """Return the first button that does this, if the card has one."""
        return next((control.button for control in self.controls if control.button.verb is verb), None)


@dataclass(frozen=True, slots=True)
class StackItem:
    """One ask in a stack. Its first line and its labels begin with its number."""

    lines: tuple[Line, ...]
    rows: tuple[tuple[Control, ...], ...]  # up to 9 controls, in rows that fit a phone and must not change
    deadline: Deadline | None = None  # without one, the last line stands in its place


@dataclass(frozen=True, slots=True)
class Stack:
    """One message that shows several short asks, for a chat that has more waiting than it can soon take."""

    summary: str
    heading: Line
    items: tuple[StackItem, ...]
    actions: tuple[Control, ...] = ()  # Approve all
    mentions: tuple[Mention, ...] = ()
    silent: bool = False


@dataclass(frozen=True, slots=True)
class Prompt:
    """A request to type something: a modal on Slack, a ForceReply on Telegram."""

    button: Button  # hand it back with the text, as `Reply.prompt`
    locale: Locale
    title: str  # at most 24 characters
    label: str  # what is asked; at most 1,000
    hint: str = ""  # the format and the bounds; at most 1,000
    initial: str = ""  # the present value, when editing; of any length
    question: Question | None = None  # its type and bounds, where the text is to answer one


@dataclass(frozen=True, slots=True)
class Offer:
    """A person's text that was not taken as an answer, and the button with which they can send it."""

    excerpt: Line
    control: Control


@dataclass(frozen=True, slots=True)
class Note:
    """A message beside a card: a reminder, a page of long text, a prompt or a hint."""

    lines: tuple[Line, ...]
    controls: tuple[Control, ...] = ()
    prompt: Prompt | None = None  # ask the reader's app to open its reply box
    reader: str | None = None  # the one person that it is meant for: keep it private where possible
    silent: bool = False  # notify nobody, and keep it in its card's thread
    mentions: tuple[Mention, ...] = ()


@dataclass(frozen=True, slots=True)
class File:
    """A file that goes with a card: an attachment, or the whole of a text that the card had to cut."""

    name: str
    content: bytes
    media_type: str

    @property
    def is_image(self) -> bool:
        """Whether it is a picture that is safe to show inline."""
        return self.media_type in IMAGES
