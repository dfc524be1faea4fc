"""A card as a list to choose from, and what a typed line means on it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from string import ascii_lowercase

from yourcall.card import Control, Deadline, Role, Tone
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.state import Ask
from yourcall.model.values import BadReply
from yourcall.model.values.choices import named_choices
from yourcall.model.values.numbers import truth
from yourcall.util.text import fold, one_line
from yourcall.util.translations import translate
from yourcall.views.answers import labels_of
from yourcall.views.cards import card_of, option_lines, prompt_of
from yourcall.views.commands import Command, commands_for, read_command

_MAX_ROW_CHARS = 200
_NUMBERS = re.compile(r"[-#(]?\d+[.)]?(?:[\s,、;]+[-#(]?\d+[.)]?)*[,、;]?")


@dataclass(frozen=True, slots=True)
class TypedText:
    """Text that the person typed, with the button that prompted for it if there was one."""

    text: str
    prompt: Button | None = None


Input = Button | TypedText


class UnclearLine(Exception):
    """A line that means nothing on this menu. It costs no attempt, and the message is for the person."""


@dataclass(frozen=True, slots=True)
class Row:
    """One line of a menu: a control of the card, and the number that selects it."""

    control: Control
    number: int | None = None
    description: str = ""

    @property
    def verb(self) -> ButtonAction:
        return self.control.button.verb

    @property
    def label(self) -> str:
        return f"{self.number}. {self.control.label}" if self.number else self.control.label


class Menu:
    """The current card of an ask, split into text to print and rows to choose from."""

    def __init__(self, ask: Ask) -> None:
        self.ask = ask
        self.card = card = card_of(ask, alone=len(ask.request.stages) == 1)
        question = ask.question
        self.question = question if ask.is_open and question and not question.is_approval else None
        """None at an approval or a summary, where only a row can be chosen."""
        redrawn = (Role.STATUS, Role.HINT) if ask.is_open else ()
        self.body = [line for line in card.lines if line.role not in redrawn]
        """The lines that are written once. The rest of the card is drawn with the rows."""
        self.statuses = [line.text for line in card.lines if line.role is Role.STATUS]
        hints = (line.text for line in card.lines if line.role is Role.HINT)
        # A screen has its own words for how to pick.
        self.hints = [hint for hint in hints if hint != translate("card.pick_many", ask.locale)]
        # Letters stand for the readings of a reply, since a number may be the answer itself.
        meant = (
            control for control in card.choices if self.is_text and control.button.verb is ButtonAction.MEANT
        )
        self._readings = dict(zip(ascii_lowercase, meant, strict=False))
        self.statuses += [
            self.text("reading", letter=letter, value=control.label)
            for letter, control in self._readings.items()
        ]
        self.hints += [_deadline(card.deadline)] if card.deadline else []
        self.rows = self._answers() if self.question else self._decisions()
        self.rows += map(Row, card.exits)

    @property
    def numbered(self) -> list[Row]:
        return [row for row in self.rows if row.number]

    @property
    def is_multiple(self) -> bool:
        return self.question is not None and self.question.multi_select

    @property
    def is_text(self) -> bool:
        return self.question is not None and not self.question.choices

    @property
    def takes_other(self) -> bool:
        return self.question is not None and self.question.takes_other

    @property
    def initial(self) -> str:
        """The text with which a text question's box opens: the earlier answer, after Back or a correction."""
        button = self.card.button_for(ButtonAction.TYPE) if self.is_text else None
        return prompt_of(self.ask, button).initial if button else ""

    @property
    def commands(self) -> list[str]:
        """The commands that select the rows that have no number."""
        return commands_for([row.verb for row in self.rows if not row.number])

    def text(self, entry: str, **blanks: object) -> str:
        """Return an entry of the console's catalogue in the ask's language."""
        return translate(f"console.{entry}", self.ask.locale, **blanks)

    def warn(self, notice: str) -> None:
        """Add a notice to the status lines, unless they already have it."""
        if not any(notice in status for status in self.statuses):
            self.statuses.append(f"⚠️ {notice}")

    def toggling(self, rows: Collection[int]) -> list[Input]:
        """Return the taps that tick or untick these rows."""
        return [self.rows[index].control.button for index in sorted(rows)]

    def read(self, line: str) -> Input:
        """Interpret a typed line as a tap or an answer, or raise UnclearLine."""
        line = line.replace("\ufeff", "").strip()
        if not line:
            raise UnclearLine(self.text("blank"))
        if command := read_command(line):
            return self._command(command)
        if self.question is None:
            return self._decision(fold(line))
        if reading := self._readings.get(fold(line)):
            return reading.button
        if not self.is_text and _NUMBERS.fullmatch(fold(line)):
            self._check_numbers(line)
        return TypedText(line)

    def _answers(self) -> list[Row]:
        question, card = self.question, self.card
        assert question
        if not question.choices:
            return []
        labels = labels_of(question, self.ask.locale)
        details = [option_lines(self.ask, option) for option in question.options] or [[], []]
        notes = ["\n".join(line.text for line in lines).strip() for lines in details]
        texts = [label + note for label, note in zip(labels, notes, strict=True)]
        has_code = any(line.is_code for lines in details for line in lines)
        if has_code or any(len(text) > _MAX_ROW_CHARS or "\n" in text for text in texts):
            # A menu cannot scroll as the terminal can, so these stay in the body, in full.
            labels, notes = [one_line(label, 60) for label in labels], [""] * len(labels)
        else:
            self.body = [line for line in self.body if line.role is not Role.ITEM]
        # Where a label is itself a number, no number stands for a position.
        by_number = self._names_choice("#1")
        rows = [
            Row(replace(control, label=label), number if by_number else None, note)
            for number, (control, label, note) in enumerate(zip(card.choices, labels, notes, strict=False), 1)
        ]
        return rows + [Row(control) for control in card.choices[len(rows) :] + card.actions]

    def _decisions(self) -> list[Row]:
        return [
            Row(replace(control, label=control.label.removeprefix(f"{number}. ")), number)
            for number, control in enumerate(self.card.choices + self.card.actions, 1)
        ]

    def _command(self, command: Command) -> Input:
        button = command.button_on(self.card)
        if button is None:
            raise UnclearLine(self.text("not_offered", command=one_line(" ".join(command), 60)))
        return TypedText(command.text, button) if command.text else button

    def _decision(self, word: str) -> Button:
        for row in self.numbered:
            if word in (str(row.number), f"{row.number}.", fold(row.control.label)):
                return row.control.button
        tone = {True: Tone.PRIMARY, False: Tone.DANGER, None: None}[truth(word)]
        for control in self.card.actions:
            if control.tone is tone:
                return control.button
        raise UnclearLine(self.text("no_such_number", count=len(self.numbered)))

    def _names_choice(self, text: str) -> bool:
        assert self.question
        try:
            return named_choices(self.question, text, by_number=True, locale=self.ask.locale) is not None
        except BadReply:
            return True  # it names several choices, and the engine explains that

    def _check_numbers(self, line: str) -> None:
        """Refuse numbers that name no choice, so that a typo does not become an answer under Other."""
        if self._names_choice(line):
            return
        several = len(re.findall(r"\d+", line)) > 1 and not self.is_multiple
        entry = "no_such_label" if not self.numbered else "only_one" if several else "no_such_number"
        problem = self.text(entry, count=len(self.numbered))
        raise UnclearLine(f"{problem} {self.text('as_other')}" if self.takes_other else problem)


def _deadline(deadline: Deadline) -> str:
    at = datetime.fromtimestamp(deadline.at)
    shown = f"{at:%H:%M:%S}" if at.date() == datetime.now().date() else f"{at:%Y-%m-%d %H:%M}"
    return deadline.before + shown + deadline.after
