"""`yourcall hook`: a coding agent's event on stdin, and a decision, or none, on stdout.

It always exits 0. Status 2 would block the tool, whereas no decision leaves the question to the terminal.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress

from yourcall.handlers.agents.adapter import Adapter
from yourcall.handlers.agents.events import Activity, Permission
from yourcall.handlers.agents.options import USAGE, Options, parse
from yourcall.handlers.agents.rules import may_be_remembered
from yourcall.handlers.agents.terminal import Terminal, record
from yourcall.handlers.agents.watchdog import GRACE_S, Watchdog


def main(arguments: list[str], adapters: Sequence[type[Adapter]], grace_s: float = GRACE_S) -> None:
    """Answer the event on stdin through the first adapter that recognises it. Never raises."""
    with suppress(KeyboardInterrupt), Watchdog(grace_s) as watchdog:
        try:
            if adapter := _recognise(adapters, watchdog):
                watchdog.fallback = adapter.undecided
                _answer(adapter, parse(arguments), watchdog)
        except Exception as error:
            watchdog.fail(str(error) or type(error).__name__)


def _recognise(adapters: Sequence[type[Adapter]], watchdog: Watchdog) -> Adapter | None:
    if sys.stdin.isatty():
        raise ValueError(f"a coding agent runs this, with an event on stdin; {USAGE}")
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except json.JSONDecodeError as error:
        raise ValueError(f"stdin is not JSON: {error}") from None
    except RecursionError:  # a model chooses how deep a tool's input nests
        watchdog.reply(next((adapter.UNREADABLE for adapter in adapters if adapter.UNREADABLE), None))
        raise
    if not isinstance(payload, dict):
        raise ValueError("stdin must hold a coding agent's hook event, as a JSON object")
    return next((adapter(payload) for adapter in adapters if adapter.recognises(payload)), None)


def _answer(adapter: Adapter, options: Options, watchdog: Watchdog) -> None:
    # `asking` is imported only for a card: most events need none, and must cost next to nothing.
    event = adapter.read()
    if isinstance(event, Activity):
        contradicting = record(event)
        watchdog.reply(adapter.acknowledge())
        if contradicting:
            from yourcall.handlers.agents.asking import Chat

            Chat(adapter, event.session, options).correct(contradicting)
    elif event:
        with Terminal(adapter, event, options.delay) as terminal:
            watchdog.allow(options.delay)
            if (isinstance(event, Permission) and may_be_remembered(event)) or terminal.let_answer_first():
                from yourcall.handlers.agents.asking import Chat, Race

                Race(Chat(adapter, event.session, options), adapter, event, terminal).run(watchdog)
