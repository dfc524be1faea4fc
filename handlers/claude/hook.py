"""`yourcall hook`: one of Claude Code's events on stdin, and a decision, or none, on stdout.

It always exits 0. Status 2 would block the tool, whereas no decision leaves the question to the terminal.
"""

import gc
import json
import sys
from pathlib import Path
from typing import Any

from yourcall.handlers.claude.marks import AFTER_TOOL, HOOK_START, Mark, edit_remark

BEFORE_TOOL = ("PreToolUse", "PermissionRequest")


def run(env_file: str | Path | None = None, timeout: str | float | None = None) -> None:
    """Never raises: whatever goes wrong is told on stderr."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        if not isinstance(event, dict):
            raise ValueError("stdin must hold one of Claude Code's hook events, as a JSON object")
        name = event.get("hook_event_name")
        if name in AFTER_TOOL:
            _after_tool(event)
        elif name == "PermissionRequest" and Mark.hosted(event.get("tool_input")).is_there(HOOK_START):
            _give_up("yourcall is asking about this call already")
        elif name in BEFORE_TOOL:
            # Only now: the events above come after every tool call, and must cost next to nothing.
            from yourcall.handlers.claude.events import answer_on_stdout

            answer_on_stdout(event, env_file, timeout)
    except json.JSONDecodeError as error:
        _give_up(f"stdin is not JSON: {error}")
    except (Exception, KeyboardInterrupt) as error:
        _give_up(str(error) or type(error).__name__)


def main(arguments: list[str]) -> None:
    """Without argparse, which exits with status 2."""
    words = [word for argument in arguments for word in _split(argument)]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - {"--env-file", "--timeout"}:
        _give_up("the options are --env-file FILE and --timeout SECONDS")
    else:
        run(options.get("--env-file"), options.get("--timeout"))


def _after_tool(event: dict[str, Any]) -> None:
    Mark.awaited(event).take()
    ran = event.get("tool_input")
    if any(Mark.edited(event.get(scope), ran).take() for scope in ("tool_use_id", "session_id")):
        print(json.dumps({"hookSpecificOutput": edit_remark(event["hook_event_name"], ran)}))


def _split(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def _give_up(cause: str) -> None:
    print(f"yourcall hook: no decision: {cause}", file=sys.stderr)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # imports make no garbage
    main(sys.argv[1:])
