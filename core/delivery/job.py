"""The work of bringing one destination up to date with one ask."""

import asyncio
from dataclasses import dataclass, field

from yourcall.delivery.plan import Plan
from yourcall.delivery.retry import Retry
from yourcall.model.chat import Message


@dataclass(slots=True, eq=False)
class Job:
    """What the sender keeps of a delivery from one call to the next."""

    ask_id: str
    destination: str
    owner: str  # the token that asked
    started_at: float  # by the event loop's clock
    is_awaited: bool = False  # its asker has just had an answer, so that person is waiting for this card
    in_burst: bool = False  # it has waited among more messages than its chat could soon take
    stale: bool = True  # the ask has changed since the plan was made
    plan: Plan | None = None
    retry: Retry = field(default_factory=Retry)
    ticket: asyncio.Future[bool] | None = None  # its place in a queue, if a change may call for a better one
    in_doubt: set[Message] = field(default_factory=set)  # their edits failed, and may yet have taken effect
