"""The two things that a terminal draws and redraws: a menu, and a box to type in."""

from collections.abc import Callable
from typing import Generic, TypeVar

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.layout import BufferControl, FormattedTextControl, Window
from prompt_toolkit.layout.processors import BeforeInput

from yourcall.bots.console.menu import Input, Menu, Row, UnclearLine
from yourcall.bots.console.screen import CHECKBOXES
from yourcall.card import Prompt
from yourcall.model.buttons import ButtonAction
from yourcall.util.translations import translate

T = TypeVar("T")


class Widget(Generic[T]):
    """The windows and key bindings of one interaction, which ends with a result of type T."""

    keys_help: str
    windows: list[Window]

    def __init__(self, initial: str = "") -> None:
        self.buffer = Buffer(document=Document(initial))
        self.keys = KeyBindings()

    def finish(self, result: T) -> None:
        """End the interaction with this result."""
        get_app().exit(result=result)

    def text_window(self) -> Window:
        """Return the line on which the person types."""
        control = BufferControl(self.buffer, input_processors=[BeforeInput("> ", "class:current")])
        return Window(control, wrap_lines=True, dont_extend_height=True)


def _window(fragments: Callable[[], StyleAndTextTuples]) -> Window:
    return Window(FormattedTextControl(fragments), wrap_lines=True, dont_extend_height=True)


class TextBox(Widget[str | None]):
    """Takes the text for a prompt, or gives None if the person leaves it."""

    def __init__(self, prompt: Prompt) -> None:
        super().__init__(prompt.initial)
        self.keys_help = translate("console.keys_prompt", prompt.locale)
        # Under Other, the label is the question, which stands just above.
        label = prompt.title if prompt.question else prompt.label
        heading: StyleAndTextTuples = [("class:title", label), ("class:hint", f"  {prompt.hint}")]
        self.windows = [_window(lambda: heading), self.text_window()]
        self.keys.add("escape")(lambda _: self.finish(None))
        self.keys.add("enter")(lambda _: self._send(prompt))

    def _send(self, prompt: Prompt) -> None:
        text = self.buffer.text
        self.finish(text if text.strip() or prompt.button.verb is not ButtonAction.TYPE else None)


class Picker(Widget[list[Input]]):
    """A menu with a pointer. Enter takes any typed text as a pipe would, or else the row at the pointer."""

    def __init__(self, menu: Menu, *, unexpected: bool) -> None:
        self._initial = "" if unexpected else menu.initial
        super().__init__(self._initial)
        self._menu = menu
        self._pointer = None if unexpected else _first_pointer(menu)
        self._toggled: set[int] = set()
        self._problem = ""
        self.keys_help = menu.text(
            "keys_text" if menu.is_text else "keys_many" if menu.is_multiple else "keys_one"
        )
        self.keys_help += f" · {menu.text('or_type')}" if menu.takes_other else ""
        lines = [self.text_window(), _window(self._draw)]
        self.windows = lines if menu.is_text else lines[::-1]
        untyped = Condition(lambda: not self.buffer.text)
        unchanged = untyped | Condition(lambda: self.buffer.text == self._initial)
        for key, step in (("down", 1), ("tab", 1), ("up", -1), ("s-tab", -1)):
            self.keys.add(key, filter=unchanged)(lambda _, step=step: self._move(step))
        self.keys.add(" ", filter=untyped)(lambda _: self._toggle())
        self.keys.add("escape")(lambda _: self.buffer.reset())
        self.keys.add("enter")(lambda _: self._enter())

    def _is_ticked(self, index: int) -> bool | None:
        ticked = self._menu.rows[index].control.ticked
        return None if ticked is None else ticked != (index in self._toggled)

    def _move(self, step: int) -> None:
        places: list[int | None] = [*range(len(self._menu.rows))]
        if self._menu.is_text or self._pointer is None:
            places.append(None)
        self._pointer = places[(places.index(self._pointer) + step) % len(places)]
        self.buffer.document = Document(self._initial if self._pointer is None else "")

    def _toggle(self) -> None:
        if self._pointer is not None and self._is_ticked(self._pointer) is not None:
            self._toggled ^= {self._pointer}

    def _enter(self) -> None:
        menu, pointer = self._menu, self._pointer
        chosen: Input | None
        if self.buffer.text or pointer is None:
            try:
                chosen = menu.read(self.buffer.text)
            except UnclearLine as problem:
                self._problem = f"⚠️ {problem}"
                self.buffer.reset()
                return
        elif self._is_ticked(pointer) is None:
            chosen = menu.rows[pointer].control.button
        elif any(map(self._is_ticked, range(len(menu.rows)))):
            chosen = menu.card.button_for(ButtonAction.DONE)
        else:
            self._toggle()
            return
        assert chosen
        self.finish([*menu.toggling(self._toggled), chosen])

    def _draw(self) -> StyleAndTextTuples:
        menu = self._menu
        problems = [self._problem] if self._problem else menu.statuses
        fragments: StyleAndTextTuples = []
        for index, row in enumerate(menu.rows):
            fragments += self._row(index, row)
        fragments += [("class:hint", f"{hint}\n") for hint in menu.hints]
        fragments += [("class:problem", f"{problem}\n") for problem in problems]
        style, last = fragments.pop()[:2]
        return [*fragments, (style, last.removesuffix("\n"))]

    def _row(self, index: int, row: Row) -> StyleAndTextTuples:
        box = CHECKBOXES[self._is_ticked(index)]
        description = ("class:hint", f"  {row.description}\n" if row.description else "\n")
        if index != self._pointer or self.buffer.text:
            return [("", f"  {box}{row.label}"), description]
        # The mark keeps the row in view when the list is taller than the terminal.
        return [("[SetCursorPosition]", ""), ("class:current", f"❯ {box}{row.label}"), description]


def _first_pointer(menu: Menu) -> int | None:
    """Return the row to start on. An approval has none, so that a stray Enter approves nothing."""
    if menu.question:
        return None if menu.is_text else 0
    return None if menu.ask.request.has_approval else len(menu.card.choices)
