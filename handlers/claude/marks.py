"""What the processes that deal with one tool call tell each other: empty files, named by a digest.

A mark never allows anything, so one that is lost costs no more than a spare card or a missing remark.
"""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Final, Self

import platformdirs

AFTER_TOOL: Final = ("PostToolUse", "PostToolUseFailure")
HOOK_START = 15.0
"""The longest that a hook takes to start."""
LONGEST_WAIT = 7 * 24 * 3600  # Claude Code's timers overflow at 2³¹ ms


class Mark:
    def __init__(self, *about: object) -> None:
        digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode()).hexdigest()
        self._file = platformdirs.user_cache_path("yourcall", appauthor=False) / "marks" / digest

    @classmethod
    def edited(cls, call_or_session: object, tool_input: object) -> Self:
        """A person changed the call. An `allow` carries no words, so the hook after the tool says it."""
        return cls("edited", call_or_session, tool_input)

    @classmethod
    def awaited(cls, event: dict[str, Any]) -> Self:
        """A hook waits for permission. If the terminal gives it first, Claude Code does not tell the hook."""
        return cls("awaited", event.get("session_id"), event.get("tool_input"))

    @classmethod
    def hosted(cls, tool_input: object) -> Self:
        """The prompt tool or the SDK's callback is asking. Claude Code runs the hook beside them."""
        return cls("hosted", tool_input)

    def leave(self) -> bool:
        """Whether it could be left."""
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file.touch()
            self._sweep()
            return True
        return False

    def take(self) -> bool:
        """Whether it was there."""
        with suppress(OSError):
            self._file.unlink()
            return True
        return False

    def is_there(self, left_within: float = float("inf")) -> bool:
        with suppress(OSError):
            return time.time() - self._file.stat().st_mtime < left_within
        return False

    @contextmanager
    def held(self) -> Iterator[bool]:
        try:
            yield self.leave()
        finally:
            self.take()

    def _sweep(self) -> None:
        """Remove what was left by processes that ended first."""
        for file in self._file.parent.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - file.stat().st_mtime > LONGEST_WAIT:
                    file.unlink()


def edit_remark(event_name: str, tool_input: object) -> dict[str, Any]:
    """A hook's `hookSpecificOutput`."""
    from yourcall.handlers.outcomes import describe_edited_run

    return {"hookEventName": event_name, "additionalContext": describe_edited_run(tool_input)}
