"""Which of two installations keeps a bot that both are set up to use: the one that listened first.

They share no database, and so no lock. A bot learns from its platform that something else is connected, and
asks its `ExclusiveUse` whether to stay.
"""

import asyncio
import math
import time

LINGER_S = 180.0
"""For how long a platform is taken to go on counting a connection that died without being closed."""


class ExclusiveUse:
    """Whether this installation had a bot to itself lately. Any other connection is then newer, or dead."""

    def __init__(self) -> None:
        self.checked = asyncio.Event()
        """Set once cards need wait no longer to learn whether the bot can listen."""
        self._until = 0.0

    @property
    def alone(self) -> bool:
        """Whether the bot is connected, and has found no other connection."""
        return self._until == math.inf

    @property
    def came_first(self) -> bool:
        """Whether the bot is to stay when it meets another connection."""
        return time.monotonic() < self._until

    def confirm(self) -> None:
        """The platform has shown that there is no other connection."""
        self._until = math.inf

    def mark_uncertain(self) -> None:
        """The connection has ended, or has met another."""
        self._until = min(self._until, time.monotonic() + LINGER_S)

    def reset(self, seconds: float = 0) -> None:
        """Count as the first for just this much longer."""
        self._until = time.monotonic() + seconds
