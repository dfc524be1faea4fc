"""Derives from an ask what people see: its card, its prompts and its reminder. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase

from yourcall.card import MAX_LABEL_CHARS, Card, Control, Deadline, Line, Note, Offer, Prompt, Role, Tone
from yourcall.desk import Reaction
from yourcall.model import values
from yourcall.model.approvals import can_edit
from yourcall.model.buttons import Button, ButtonAction, checksum
from yourcall.model.events import Transition
from yourcall.model.questions import Option, Question
from yourcall.model.result import Status
from yourcall.model.standing_approvals import offers_always, rules_of
from yourcall.model.state import Answer, Ask, Draft
from yourcall.model.timeouts import would_expire
from yourcall.util.masking import Masker
from yourcall.util.text import one_line, readable, reveal_invisible, sanitize, shorten
from yourcall.util.translations import translate
from yourcall.views.actions import action_lines
from yourcall.views.answers import answer_text, in_full, labels_of, outcome_text, value_text
from yourcall.views.headings import asker_lead, heading_of, lines_of, summary_of, wanted
from yourcall.views.people import requester_lines, vote_lines
from yourcall.views.standing_approvals import always_label, granted_lines, offer_line

_EXCERPT_END_CHARS = 200


def card_of(ask: Ask, *, alone: bool = False, stacked: bool = False) -> Card:
    """Return the ask's card.

    Set `alone` if only one person will see it, to leave out Take over. In a stack the asks have numbers,
    so `stacked` gives long options letters instead.
    """
    return _CardBuilder(ask, alone, stacked).build()


def deadline_of(ask: Ask) -> Deadline | None:
    """Return the deadline on an open ask's card, without building the rest."""
    return _CardBuilder(ask, alone=False, stacked=False).deadline(ask.question)


def continued_card(ask: Ask) -> Card:
    """Return what stays of a card that goes on below a typed reply: the latest answer, and no buttons."""
    answers, questions = ask.state.answers, ask.request.questions
    given = [question for question in questions if question.id in answers and answers[question.id].by]
    line = Line(Role.ITEM, summary_of(ask))
    if ask.question and ask.state.draft.problem:  # it has moved down with the same question
        line = Line(Role.ITEM, wanted(ask, ask.question))
    elif latest := max(reversed(given), key=lambda question: answers[question.id].at, default=None):
        answer = one_line(answer_text(latest, answers[latest.id], ask.locale), 200)
        line = Line(Role.ITEM, answer, wanted(ask, latest))
    lines = (line, Line(Role.STATUS, translate("card.continued", ask.locale)))
    return Card(ask.id, ask.state.status, ask.locale, summary_of(ask), lines)


def prompt_of(ask: Ask, button: Button) -> Prompt:
    """Return the prompt that a button such as Other or Reject with reason opens."""
    question, locale = ask.request.questions[button.step], ask.locale
    if button.verb is ButtonAction.EXPLAIN:
        label = translate("card.own_reason" if question.explain_label else "card.reason", locale)
        return Prompt(button, locale, one_line(_explain_label(ask, question), 24), label)
    if button.verb is ButtonAction.EDIT_ARG:
        name, value = list(ask.args.items())[button.arg]
        label = translate("card.new_value", locale, name=one_line(reveal_invisible(name), 200))
        text = values.as_text(value)
        initial = text if Masker(text).argument(name, text) == text else ""  # an edit may have added a secret
        return Prompt(button, locale, translate("card.edit", locale), label, initial=initial)
    title = one_line(question.header or "", 24) or translate(
        "card.other" if question.options else "card.answer", locale
    )
    label = shorten("\n".join(line.text for line in lines_of(ask, question.question, Role.QUESTION)), 1000)
    earlier = ask.earlier_text if button.step == ask.state.step else None
    initial = "" if earlier is None else values.as_text(earlier)
    return Prompt(button, locale, title, label, _hint(ask, question), initial, question)


def reaction_of(transition: Transition) -> Reaction:
    """Return what to show the person whose tap or text caused this transition."""
    ask, notice = transition.ask, transition.notice
    if notice and not (ask.is_open or ask.request.notice):
        notice = replace(notice, blanks={**notice.blanks, "outcome": outcome_text(ask)})
    return Reaction(
        one_line(notice.text(ask.locale), 200) if notice else None,
        prompt_of(ask, transition.prompt) if transition.prompt else None,
    )


def offer_of(ask: Ask, text: str, prompt: Button | None, button: Button) -> Offer:
    """Quotes both ends of a long text, so that its writer can see whether all of it has arrived."""
    text, question = sanitize(text), ask.question
    if len(text) > 2 * _EXCERPT_END_CHARS:
        text = f"{text[:_EXCERPT_END_CHARS]}\n…\n{text[-_EXCERPT_END_CHARS:]}"
    control = Control(translate("card.send_held", ask.locale), button, Tone.PRIMARY)
    if question and prompt and prompt.verb is ButtonAction.EXPLAIN:
        label = _caption(question.explain_label or "")
        control = Control(label or translate("card.send_reason", ask.locale), button, Tone.DANGER)
    return Offer(Line(Role.CONTEXT, text), control)


def reminder_of(ask: Ask) -> Note:
    """Return the ask's reminder, with More time if the deadline can be extended."""
    line = Line(Role.STATUS, translate("card.reminder", ask.locale, summary=summary_of(ask)))
    more_time = Button(ask.id, ask.state.step, ButtonAction.MORE_TIME, ask.state.reminders)
    return Note(
        (line,), (Control(translate("card.more_time", ask.locale), more_time),) if ask.can_extend else ()
    )


def option_lines(ask: Ask, option: Option, lead: str = "") -> list[Line]:
    """Return the lines of an option's description and preview, if it has them."""
    lines = list(lines_of(ask, option.description or "", Role.ITEM, lead))
    if (preview := sanitize(option.preview or "").strip("\n")).strip():
        lines.append(Line(Role.ITEM, preview, "" if lines else lead, language=""))
    return lines


def _explain_label(ask: Ask, question: Question) -> str:
    return _caption(question.explain_label or "") or translate("card.explain", ask.locale)


def _hint(ask: Ask, question: Question) -> str:
    hints = [phrase.text(ask.locale) for phrase in values.hint(question)]
    return one_line(" ".join([*hints, question.placeholder or ""]), 400)


def _caption(label: str) -> str:
    return one_line(label, MAX_LABEL_CHARS)


class _CardBuilder:
    """Collects the lines and controls of one card, from top to bottom."""

    def __init__(self, ask: Ask, alone: bool, stacked: bool) -> None:
        self.ask = ask
        self.state = ask.state
        self.request = ask.request
        self.alone = alone
        self.stacked = stacked
        self.lines: list[Line] = []
        self.choices: list[Control] = []
        self.actions: list[Control] = []

    def build(self) -> Card:
        ask, question = self.ask, self.ask.question
        if self.request.notice:
            return self.build_notice()
        if not ask.is_open:
            return self.build_settled()
        if question is None:
            self.add_summary()
        else:
            self.add_heading(question)
            self.add_inferred(question)
            if question.is_approval:
                self.add_approval(question)
            else:
                self.add_question(question)
        self.add_progress()
        return Card(
            ask.id,
            self.state.status,
            ask.locale,
            summary_of(ask),
            tuple(self.lines),
            tuple(self.choices),
            tuple(self.actions),
            tuple(self.exits(question)),
            self.deadline(question),
        )

    def build_notice(self) -> Card:
        """A notice looks the same from first to last, so it is never edited."""
        ask = self.ask
        self.add_prose(Role.QUESTION, self.request.questions[0].question, asker_lead(ask))
        self.add_prose(Role.CONTEXT, self.request.context)
        return Card(ask.id, Status.DELIVERED, ask.locale, summary_of(ask), tuple(self.lines))

    def build_settled(self) -> Card:
        ask, questions = self.ask, self.request.questions
        if len(questions) == 1:
            self.add_heading(questions[0])
        else:
            self.add_line(Role.TITLE, self.text("questions", count=len(questions)), asker_lead(ask))
            self.lines += requester_lines(ask)
            self.add_prose(Role.CONTEXT, self.request.context)
        self.add_answers()
        self.add_line(Role.STATUS, outcome_text(ask))
        card = Card(
            ask.id, self.state.status, ask.locale, summary_of(ask), (*self.lines, *granted_lines(ask))
        )
        if not (rules := rules_of(ask)):
            return card
        revoke = Control(translate("standing.revoke", ask.locale), self.button(ButtonAction.REVOKE))
        until = Deadline(
            max(rule.until for rule in rules), translate("standing.until", ask.locale), self.text("full_stop")
        )
        return replace(card, actions=(revoke,), deadline=until)

    def text(self, entry: str, **blanks: object) -> str:
        return translate(f"card.{entry}", self.ask.locale, **blanks)

    def add_line(self, role: Role, text: str, lead: str = "") -> None:
        if text.strip():
            self.lines.append(Line(role, text, lead))

    def add_prose(self, role: Role, text: str | None, lead: str = "") -> None:
        if text:
            self.lines += lines_of(self.ask, text, role, lead)

    def button(self, verb: ButtonAction, arg: int = 0) -> Button:
        return Button(self.ask.id, self.state.step, verb, arg)

    def control(self, entry: str, verb: ButtonAction, arg: int = 0, tone: Tone = Tone.PLAIN) -> Control:
        return Control(self.text(entry), self.button(verb, arg), tone)

    def add_heading(self, question: Question) -> None:
        """Begin with who wants what, since a push notification shows little more than the first line."""
        self.lines += heading_of(self.ask, question)
        meta = [sanitize(readable(question.header or "")).strip()]
        asked = [other.id for other in self.request.questions if other.id not in self.request.known]
        if len(asked) > 1 and question.id in asked:
            meta.append(self.text("progress", number=asked.index(question.id) + 1, total=len(asked)))
        self.add_line(Role.META, " · ".join(filter(None, meta)))
        self.lines += requester_lines(self.ask)
        self.add_prose(Role.CONTEXT, self.request.context)

    def add_inferred(self, current: Question) -> None:
        """Show back what was read from words such as "tomorrow", while it can still be corrected."""
        for question in self.request.questions:
            if (
                question is not current
                and (answer := self.state.answers.get(question.id))
                and answer.inferred
            ):
                title = one_line(question.header or wanted(self.ask, question), 80)
                value = one_line(in_full(question, answer.value, self.ask.locale), 200)
                self.add_line(Role.META, f"✓ {title} → {value}")

    def add_question(self, question: Question) -> None:
        draft = self.state.draft
        labels = labels_of(question, self.ask.locale)
        marked = self.marked(labels)
        if marked != labels or any(option.description or option.preview for option in question.options):
            for lead, option in zip(marked, question.options, strict=True):
                self.lines += option_lines(self.ask, option, lead) or [Line(Role.ITEM, lead)]
        for index, caption in enumerate(map(_caption, marked)):
            ticked = index in draft.ticked if question.multi_select else None
            verb = (
                ButtonAction.PICK if ticked is None else ButtonAction.UNTICK if ticked else ButtonAction.TICK
            )
            self.choices.append(Control(caption, self.button(verb, index), ticked=ticked))
        if draft.other is not None:
            other = _caption(values.as_text(draft.other))
            self.choices.append(Control(other, self.button(ButtonAction.UNTICK, len(labels)), ticked=True))
        for value in self.state.readings.get(question.id, ()):
            label = _caption(in_full(question, value, self.ask.locale, short=True))
            self.choices.append(
                Control(label, self.button(ButtonAction.MEANT, checksum(values.as_text(value))))
            )
        if question.multi_select:
            self.add_line(Role.HINT, self.text("pick_many"))
            self.actions.append(self.control("done", ButtonAction.DONE, tone=Tone.PRIMARY))
        if question.takes_other:
            self.actions.append(self.control("other", ButtonAction.TYPE))
        elif not labels:
            self.actions.append(self.control("answer", ButtonAction.TYPE, tone=Tone.PRIMARY))
        if question.multi_select or not labels:
            self.add_line(Role.HINT, _hint(self.ask, question))
        if draft.other is None and (earlier := self.ask.earlier_text) is not None:
            self.add_line(Role.HINT, self.text("earlier", answer=one_line(values.as_text(earlier), 200)))

    def add_approval(self, question: Question) -> None:
        draft, revision = self.state.draft, self.state.revision
        self.lines += self.action_lines(question, draft)
        approve = "approve_edited" if draft.args else "approve"
        self.actions.append(self.control(approve, ButtonAction.APPROVE, revision, Tone.PRIMARY))
        self.actions.append(self.control("reject", ButtonAction.REJECT, tone=Tone.DANGER))
        if draft.editing or draft.args:
            self.add_line(Role.HINT, self.text("pick_argument"))
            self.add_choices([f"✎ {reveal_invisible(name)}" for name in self.ask.args], ButtonAction.EDIT_ARG)
            self.actions.append(self.control("undo", ButtonAction.UNDO, revision))
        elif can_edit(question):
            self.actions.append(self.control("edit", ButtonAction.EDIT))
        self.actions.append(Control(_explain_label(self.ask, question), self.button(ButtonAction.EXPLAIN)))
        if question.remember and offers_always(self.ask):
            self.lines.append(offer_line(question.remember, self.ask.locale))
            always = always_label(question.remember, self.ask.locale)
            self.actions.append(Control(always, self.button(ButtonAction.ALWAYS, revision)))

    def action_lines(self, question: Question, edit: Draft | Answer | None) -> list[Line]:
        lines = [*action_lines(question, edit.args if edit else None, self.ask.locale)]
        if edit and edit.editor:
            lines.append(Line(Role.STATUS, self.text("edited_by", name=one_line(edit.editor.name, 80))))
        return lines

    def add_summary(self) -> None:
        self.add_line(Role.QUESTION, self.text("check"), asker_lead(self.ask))
        self.lines += requester_lines(self.ask)
        self.add_prose(Role.CONTEXT, self.request.context)
        if len(self.request.questions) == 1:
            self.add_prose(Role.CONTEXT, self.request.questions[0].question)
        self.add_answers()
        self.add_line(Role.HINT, self.text("pick_answer"))
        titles = [f"✎ {each.header or wanted(self.ask, each)}" for each in self.request.questions]
        self.add_choices(titles, ButtonAction.CORRECT)
        self.actions.append(self.control("confirm", ButtonAction.CONFIRM, self.state.revision, Tone.PRIMARY))

    def marked(self, labels: Sequence[str]) -> Sequence[str]:
        """Return the labels, each after a number or a letter if buttons could not tell them apart."""
        if all(_caption(label) == label for label in labels) and len(set(labels)) == len(labels):
            return labels
        if self.stacked:
            return [f"{letter}) {label}" for letter, label in zip(ascii_lowercase, labels, strict=False)]
        return [f"{number}. {label}" for number, label in enumerate(labels, 1)]

    def add_choices(self, labels: Sequence[str], verb: ButtonAction) -> None:
        captions = map(_caption, self.marked(labels))
        self.choices += (Control(caption, self.button(verb, index)) for index, caption in enumerate(captions))

    def add_answers(self) -> None:
        questions, locale = self.request.questions, self.ask.locale
        for step, question in enumerate(questions):
            answer = self.state.answers.get(question.id)
            if len(questions) > 1:
                text = answer_text(question, answer, locale, signed=self.request.quorum > 1)
                self.add_line(Role.ITEM, text, wanted(self.ask, question))
            is_unapproved_edit = step == self.state.step and not (answer and answer.by)
            self.lines += self.action_lines(question, self.state.draft if is_unapproved_edit else answer)
            shown_as_outcome = question.is_approval and self.state.status not in (
                Status.PENDING,
                Status.DEFAULTED,
            )
            if len(questions) == 1 and answer and (answer.reason or not shown_as_outcome):
                self.add_line(Role.ITEM, answer_text(question, answer, locale), "→")

    def add_progress(self) -> None:
        draft, holder = self.state.draft, self.state.holder
        if holder and not self.alone:
            self.add_line(Role.STATUS, self.text("held", name=one_line(holder.name, 80)))
        if self.request.quorum > 1:
            self.lines += vote_lines(self.ask)
        if draft.reading:
            self.add_line(Role.STATUS, self.text("reading"))
        elif draft.problem:
            self.add_line(Role.STATUS, f"⚠️ {sanitize(draft.problem.text(self.ask.locale))}")

    def exits(self, question: Question | None) -> Iterator[Control]:
        if self.ask.previous_step is not None:
            yield self.control("back", ButtonAction.BACK)
        if question and not question.required:
            yield self.control("skip", ButtonAction.SKIP)
        if self.state.holder and not self.alone:
            yield self.control("take_over", ButtonAction.TAKE_OVER)
        if self.request.quorum > 1:
            yield Control(translate("people.abstain", self.ask.locale), self.button(ButtonAction.DECLINE))
        # Beside Reject, Decline would be a second way to say no.
        elif not (question and question.is_approval):
            yield self.control("decline", ButtonAction.DECLINE)

    def deadline(self, question: Question | None) -> Deadline | None:
        at = self.state.deadline
        if at is None:
            return None
        if self.request.on_timeout == "remind":
            return Deadline(at, self.text("wanted_by"), self.text("then_remind"))
        return Deadline(at, self.text("until"), self.timeout_text(question))

    def timeout_text(self, question: Question | None) -> str:
        if question and question.is_approval:
            return self.text("then_not_approved")
        if question is None or would_expire(self.ask):
            return self.text("then_expires")
        if question.default is None:
            return self.text("then_moves_on")
        default = value_text(question, question.default, self.ask.locale)
        return self.text("then_default", default=one_line(default, 100))
