"""Turns typed text into answers. An approval is never answered here."""

from collections.abc import Mapping

from pydantic import JsonValue

from yourcall.model import values
from yourcall.model.builder import Refusal, TransitionBuilder
from yourcall.model.buttons import Button, ButtonAction
from yourcall.model.events import (
    Typed,
)
from yourcall.model.questions import Question
from yourcall.model.result import Source, Status
from yourcall.model.state import Reading
from yourcall.model.values import Ambiguous, BadReply
from yourcall.model.values.choices import named_choices
from yourcall.model.values.interpreting import interpret, interpret_choice, is_clean
from yourcall.model.values.sentences import find_fields
from yourcall.model.values.speech import Situation
from yourcall.model.values.within import offer_within
from yourcall.util.translations import Phrase

EXTRACTION_TIMEOUT_S = 20.0


class TypedAnswers:
    """Reads a reply as a choice, a value or a sentence that holds several, or else says why it cannot."""

    def __init__(self, builder: TransitionBuilder) -> None:
        self.builder = builder
        self.ask = builder.ask
        self.state = builder.state
        self.from_form = False

    def reply(self, question: Question, typed: Typed, *, prompted: bool) -> None:
        """Answer the question on the card with a text, or tell its writer why not."""
        try:
            self.read_reply(question, typed, prompted=prompted)
        except BadReply as bad:
            self.refuse_reply(question, offer_within(question, typed.text, self.situation, bad))

    def read_reply(self, question: Question, typed: Typed, *, prompted: bool) -> None:
        draft, self.from_form = self.state.draft, typed.from_form
        # After Other, "2" means two, not the second option.
        picks = (
            named_choices(question, typed.text, by_number=not prompted, locale=self.ask.locale)
            if question.choices
            else None
        )
        # A new text takes the place of a ticked one, and the person must see that before it is sent.
        if question.multi_select and (prompted or (draft.other is not None and not picks)):
            draft.typing = draft.problem = None
            if picks:
                draft.ticked = tuple(sorted({*draft.ticked, *picks}))
            else:
                draft.other = values.parse(question, typed.text)
        elif picks:
            self.builder.answer(question, question.value_of(picks), Source.OPTION)
        elif question.choices and not prompted and self.pick_as_meant(question, typed.text):
            pass
        elif not typed.can_extract and (found := self.fields_in(question, typed.text)):
            self.fill_from_sentence(found)
        elif typed.loose and question.choices and not prompted:
            raise Refusal("use_buttons")
        elif typed.can_extract and self.needs_extractor(question, typed.text):
            draft.reading = Reading(typed.person, typed.text, self.builder.now + EXTRACTION_TIMEOUT_S)
            self.builder.record("reading", question=question.id)
        else:
            self.answer_as_typed(question, typed.text)

    @property
    def situation(self) -> Situation:
        return Situation(
            self.builder.now,
            self.builder.request.timezone or (self.builder.person.timezone if self.builder.person else None),
            has_picker=self.from_form,
        )

    def pick_as_meant(self, question: Question, text: str) -> bool:
        """Answer with the choice that a text means without naming it, and return whether there is one."""
        if (pick := interpret_choice(question, text, self.situation)) is not None:
            self.builder.answer(question, question.value_of([pick]), Source.OPTION, inferred=True)
        return pick is not None

    def fields_in(self, question: Question, text: str) -> dict[str, JsonValue | BadReply]:
        """What a reply says to each unanswered question, if it plainly answers several."""
        missing = [other for _, other in self.builder.unanswered()]
        if self.ask.correcting or len(missing) < 2 or (is_clean(question, text) and not question.options):
            return {}
        found = find_fields(missing, text, self.situation)
        # Text that is aimed at a choice, and does not name it, is the person's own answer to it.
        is_plain = len(found) > 1 and (question.id in found or question.type != "string")
        return found if is_plain and (question.id in found or self.builder.valid_extracted(found)) else {}

    def fill_from_sentence(self, found: Mapping[str, JsonValue | BadReply]) -> None:
        self.builder.fill_extracted(found)
        self.builder.advance()
        if (question := self.ask.question) and question.id in found:
            problem = found[question.id]
            self.builder.notice = self.state.draft.problem = (
                problem.phrase if isinstance(problem, BadReply) else Phrase("notice.no_such_option")
            )

    def answer_as_typed(self, question: Question, text: str) -> None:
        value = self.parse_reply(question, text)
        self.builder.answer(question, value, Source.TEXT, inferred=not is_clean(question, text))

    def parse_reply(self, question: Question, text: str) -> JsonValue:
        if question.options and not question.takes_other:
            raise BadReply(Phrase("notice.no_such_option"))
        if question.multi_select:
            return question.value_of(self.state.draft.ticked, values.parse(question, text))
        return interpret(question, text, self.situation)

    def refuse_reply(self, question: Question, bad: BadReply) -> None:
        """Offer the readings of a reply, which costs no attempt, or else count it."""
        if isinstance(bad, Ambiguous):
            self.builder.keep_readings(question, bad)
            self.builder.notice = self.state.draft.problem = bad.phrase
            self.builder.record("ambiguous_reply", question=question.id, readings=list(bad.readings))
        else:
            self.count_bad_reply(question, bad.phrase)

    def count_bad_reply(self, question: Question, problem: Phrase) -> None:
        draft = self.state.draft
        draft.attempts += 1
        self.builder.record("bad_reply", question=question.id, problem=problem.text())
        if draft.attempts == question.max_attempts - 1:
            problem = Phrase("values.last_attempt", {"problem": problem.text(self.ask.locale)})
        if draft.attempts < question.max_attempts:
            self.builder.notice = draft.problem = problem
            if question.takes_other or not question.choices:
                self.builder.prompt = Button(self.ask.id, self.state.step, ButtonAction.TYPE)
            return
        self.builder.notice = Phrase("notice.out_of_attempts")
        if self.ask.correcting:
            self.builder.advance()
        elif question.default is not None:
            self.builder.fill_default(self.state.step, question)
            self.builder.advance()
        elif not question.required:
            self.builder.answer(question, None, Source.TEXT)
        else:
            self.builder.person = None
            self.builder.settle(Status.EXPIRED)

    def needs_extractor(self, question: Question, text: str) -> bool:
        """Whether a reply is worth the extractor's time."""
        if self.ask.correcting or (text.isascii() and len(text.split()) < 2):
            return False
        try:
            self.parse_reply(question, text)
        except Ambiguous:  # the person can tell which is meant, where a model would guess
            return bool(self.fields_in(question, text))
        except BadReply:
            return True
        others = (other for _, other in self.builder.unanswered() if other is not question)
        return question.type == "string" and any(not other.is_approval for other in others)

    def finish_extraction(self, reading: Reading, found: Mapping[str, JsonValue]) -> None:
        """Take what the extractor has found in a reply, which is nothing if it failed."""
        question = self.builder.questions[self.state.step]
        self.builder.person, self.state.draft.reading = reading.person, None
        usable = self.builder.valid_extracted(found)
        try:
            # The person's own words stand, unless they answer other questions too.
            if all(other is question for other, _ in usable):
                return self.answer_as_typed(question, reading.text)
        except BadReply as bad:
            if not usable:
                return self.refuse_reply(question, bad)
        self.builder.fill_extracted(found)
        return self.builder.advance()
