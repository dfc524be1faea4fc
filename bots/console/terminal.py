"""The console in a terminal. A card's text scrolls like any output; only its menu is redrawn."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any, Self, TypeVar

from prompt_toolkit.application import Application, run_in_terminal
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent, merge_key_bindings
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import print_formatted_text
from prompt_toolkit.styles import Style

from yourcall.bots.console.layout import Fragment
from yourcall.bots.console.menu import Input, Menu
from yourcall.bots.console.screen import INPUT_ENDED, Screen
from yourcall.bots.console.widgets import Picker, TextBox, Widget
from yourcall.card import Prompt
from yourcall.util.terminal import restorers, restoring_on_signals
from yourcall.util.translations import Locale, translate

T = TypeVar("T")

# The terminal's own colours, so that it reads on light and dark alike.
_STYLE = Style.from_dict(
    {
        "meta": "dim",
        "hint": "dim",
        "title": "bold ansicyan",
        "question": "bold",
        "current": "bold ansicyan",
        "problem": "ansiyellow",
        "strong": "bold",
        "emphasis": "italic",
        "literal": "ansimagenta",
        "link": "underline",
        "margin": "dim",
        "added": "ansigreen",
        "removed": "ansired",
        "hunk": "ansicyan",
        "syntax.keyword": "ansimagenta",
        "syntax.name.function": "ansiblue",
        "syntax.name.class": "ansiblue",
        "syntax.name.tag": "ansiblue",
        "syntax.literal.string": "ansiyellow",
        "syntax.literal.number": "ansicyan",
        "syntax.comment": "dim",
        "syntax.generic.heading": "bold",
        "syntax.generic.subheading": "bold",
    }
)


class Terminal(Screen):
    """A screen with menus that the arrow keys move through."""

    def __init__(self, waiting: Callable[[], int]) -> None:
        """`waiting` counts the asks in the queue behind this one."""
        self._waiting = waiting
        self.has_colour = not os.environ.get("NO_COLOR")
        self._style = _STYLE if self.has_colour else Style([])
        self._input = create_input(sys.stdin)
        self._output = Vt100_Output.from_pty(sys.stderr, enable_bell=True)
        self._output.enable_cpr = False  # a late reply would be typed at the shell
        self._application: Application[Any] | None = None
        self._notice = ""
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        # Raw from the first card to the last, or keys pressed between two menus would be echoed.
        self._cleanup.enter_context(self._input.raw_mode())
        self._cleanup.enter_context(restoring_on_signals())
        restorers.add(self._restore)
        self._cleanup.callback(restorers.discard, self._restore)
        return self

    def __exit__(self, *_: object) -> None:
        clear_typeahead(self._input)
        self._cleanup.close()

    def write(self, fragments: Iterable[Fragment]) -> None:
        if self._application:  # its menu is drawn again below the text
            self._application.renderer.erase()
            self._application.invalidate()
        print_formatted_text(self._output, list(fragments), self._style)

    def show_notice(self, text: str) -> None:
        self._notice = text
        self._output.bell()

    async def choose(self, menu: Menu, *, unexpected: bool) -> list[Input]:
        return await self._run(Picker(menu, unexpected=unexpected), menu.ask.locale)

    async def type(self, prompt: Prompt) -> str | None:
        return await self._run(TextBox(prompt), prompt.locale)

    async def _run(self, widget: Widget[T], locale: Locale) -> T:
        def footer() -> str:
            waiting = translate("console.waiting", locale, count=count) if (count := self._waiting()) else ""
            return " · ".join(filter(None, (widget.keys_help, waiting, self._notice)))

        foot = Window(
            FormattedTextControl(footer), style="class:hint", wrap_lines=True, dont_extend_height=True
        )
        application: Application[T] = Application(
            Layout(HSplit([*widget.windows, foot]), focused_element=widget.buffer),
            key_bindings=merge_key_bindings([widget.keys, _common_keys()]),
            style=self._style,
            erase_when_done=True,
            refresh_interval=1,
            input=self._input,
            output=self._output,
        )
        application.ttimeoutlen = application.timeoutlen = 0.1  # how long Esc takes to tell from an arrow
        self._application = application
        try:
            return await application.run_async(handle_sigint=False, set_exception_handler=False)
        except EOFError:
            raise EOFError(INPUT_ENDED) from None
        finally:
            self._application = None

    def _restore(self) -> None:
        with suppress(OSError, RuntimeError):
            if self._application:
                self._application.renderer.erase()
        self._cleanup.close()


def _suspend() -> None:
    os.kill(0, signal.SIGTSTP)
    # Another thread may take the signal, and this one must not go on to make the terminal raw.
    time.sleep(0.1)


def _common_keys() -> KeyBindings:
    """Bind Ctrl-C, Ctrl-Z and Ctrl-D, which a raw terminal leaves to the program."""
    keys = KeyBindings()

    @keys.add("c-c")
    def interrupt(event: KeyPressEvent) -> None:
        event.app.key_processor.empty_queue()  # nothing typed after it may count
        os.kill(os.getpid(), signal.SIGINT)

    @keys.add("c-z")
    def suspend(event: KeyPressEvent) -> None:
        if sys.platform != "win32":
            run_in_terminal(_suspend)

    @keys.add("c-d")
    def end(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.delete()
        else:
            event.app.exit(exception=EOFError())

    return keys
