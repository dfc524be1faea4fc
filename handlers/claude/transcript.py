"""Reads a session's transcript, which shows an answer at the terminal long before any event does.

Its format is Claude Code's own. A line that is not understood is skipped, and the events then close the card.
"""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from yourcall.handlers.agents.events import CallEnded, Ending, Json
from yourcall.handlers.claude.calls import identify, is_typed

_END_BYTES = 256 * 1024


class Transcript:
    """A transcript, followed from the moment that this is made."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._since = time.time()
        self._offset = self._size()

    def endings(self) -> Iterator[CallEnded]:
        """Yield what has ended since the last call."""
        if self._size() <= self._offset:
            return
        lines, newline, _ = self._read(self._offset).rpartition(b"\n")
        self._offset += len(lines + newline)
        for entry in _entries(lines.splitlines()):
            match entry:
                case {"type": "call-started", "timestamp": at, "toolUseId": id, "name": tool, "input": given}:
                    if self._is_new(at):
                        yield CallEnded(identify(tool, given), Ending.ALLOWED, id)
                case {"type": "declined-call", "call": {"at": at, "id": id, "name": tool, "input": given}}:
                    if self._is_new(at):  # the entry is written again at the next prompt
                        yield CallEnded(identify(tool, given), Ending.REFUSED, id)
                case {"type": "queue-operation", "operation": "enqueue"}:
                    # A message waits for the turn to end: the person's, or that of a background task.
                    yield CallEnded(None, Ending.RETURNED if is_typed(entry.get("content")) else Ending.OVER)

    def title(self) -> str | None:
        """Return the name that the person or Claude gave the session, or else its first prompt."""
        head, tail = self._read(0, _END_BYTES), self._read(max(self._size() - _END_BYTES, 0))
        custom = generated = first_prompt = None
        for entry in _entries(head.splitlines() + tail.splitlines()):
            match entry:
                case {"type": "custom-title", "customTitle": str(title)}:
                    custom = title
                case {"type": "ai-title", "aiTitle": str(title)}:
                    generated = title
                case {"type": "user", "message": {"content": str(prompt)}} if first_prompt is None:
                    first_prompt = None if prompt.startswith("<") else prompt
        return next((title for title in (custom, generated, first_prompt) if title is not None), None)

    def _is_new(self, at: object) -> bool:
        with suppress(ValueError):
            return datetime.fromisoformat(str(at)).timestamp() >= self._since
        return False

    def _size(self) -> int:
        with suppress(OSError):
            return self._path.stat().st_size
        return 0

    def _read(self, offset: int, count: int = -1) -> bytes:
        with suppress(OSError), self._path.open("rb") as stream:
            stream.seek(offset)
            return stream.read(count)
        return b""


def _entries(lines: Iterable[bytes]) -> Iterator[Json]:
    for line in lines:
        with suppress(ValueError, RecursionError):
            yield json.loads(line)
