"""Tells Claude when a person has changed its call.

An `allow` carries no words, so Claude would believe that its own arguments had run. Whoever allows an edited
call leaves an empty file, named by a digest, for the hook that fires once the tool has run.
"""

import hashlib
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Final

AFTER_TOOL: Final = ("PostToolUse", "PostToolUseFailure")


def mark(scope: object, tool_input: object) -> None:
    """`scope` is the id of the call or, where an event has none, of the session."""
    with suppress(OSError):  # the person's decision stands all the same
        _marker(scope, tool_input).touch(mode=0o600, exist_ok=False)


def was_marked(event: dict[str, Any]) -> bool:
    """True once for each mark."""
    for scope in (event.get("tool_use_id"), event.get("session_id")):
        with suppress(FileNotFoundError):
            _marker(scope, event.get("tool_input")).unlink()
            return True
    return False


def telling(event_name: str, tool_input: object) -> dict[str, Any]:
    """A hook's `hookSpecificOutput`."""
    from yourcall.handlers.outcomes import describe_edited_run

    return {"hookEventName": event_name, "additionalContext": describe_edited_run(tool_input)}


def _marker(scope: object, tool_input: object) -> Path:
    digest = hashlib.sha256(json.dumps([scope, tool_input], sort_keys=True).encode()).hexdigest()
    return Path(tempfile.gettempdir()) / f"yourcall-edit-{digest}"
