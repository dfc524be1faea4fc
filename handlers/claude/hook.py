"""`yourcall hook`: one of Claude Code's events on stdin, and a decision, or none, on stdout.

It always exits 0. Status 2 would block the tool, whereas no decision leaves the question to the terminal.
"""

import json
import sys
from pathlib import Path

from yourcall.handlers.claude import edits

BEFORE_TOOL = ("PreToolUse", "PermissionRequest")


def run(env_file: str | Path | None = None, timeout: str | float | None = None) -> None:
    """Never raises: whatever goes wrong is told on stderr."""
    try:
        event = json.loads(sys.stdin.buffer.read())
        if not isinstance(event, dict):
            raise ValueError("stdin must hold one of Claude Code's hook events, as a JSON object")
        name = event.get("hook_event_name")
        if name in edits.AFTER_TOOL and edits.was_marked(event):
            print(json.dumps({"hookSpecificOutput": edits.telling(name, event["tool_input"])}))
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


def _split(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--") else [argument]


def _give_up(cause: str) -> None:
    print(f"yourcall hook: no decision: {cause}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
