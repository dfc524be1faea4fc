"""A coding agent's event as an ask, and the ask's result as an outcome for the agent."""

import re
from typing import Any

from yourcall.errors import YourcallError, in_field
from yourcall.handlers.agents.events import (
    Allowed,
    Answered,
    Denied,
    Outcome,
    Permission,
    Question,
    Resumed,
    Session,
    TurnFinished,
    Waiting,
    Words,
)
from yourcall.handlers.agents.marks import digest
from yourcall.handlers.agents.options import Options
from yourcall.handlers.agents.rules import RULE_S, rule_key
from yourcall.handlers.destinations import destinations
from yourcall.handlers.dialects import AUTO, answer_in_dialect, translator
from yourcall.handlers.stopping import lease_for
from yourcall.model.approvals import Decision
from yourcall.model.questions import MAX_TEXT_CHARS, Remember
from yourcall.model.request import Request
from yourcall.model.result import Result, Status
from yourcall.reader import read_model_call, read_request, seconds
from yourcall.settings import Settings
from yourcall.util.text import one_line, shorten, well_formed
from yourcall.util.translations import Locale, translate
from yourcall.views.model_text import describe

LEASE_S = 20.0
"""How long the card of a process that was killed stays open."""

_REMINDER_S = 600.0
_MAX_GRANT_CHARS = 1000


def name_of(session: Session, title: str | None) -> str:
    """Return a card's name for a session. Its tag tells apart two with the same folder and title."""
    project = re.split(r"[/\\]", (session.folder or "").rstrip("/\\"))[-1]
    parts = (session.agent, one_line(project, 60), one_line(title or "", 40))
    tag = f" ({digest(session.id)[:4]})" if session.id else ""
    return well_formed(" · ".join(filter(None, parts)) + tag)


def request_for(event: Waiting, agent: str, settings: Settings, options: Options) -> Request:
    """Build the ask for an event. Raises BadInput if the event or a setting is bad."""
    with in_field("YOURCALL_HOOK_TIMEOUT"):
        given = options.timeout or settings.variables.get("hook_timeout")
        timeout = seconds(given) if given else None
    fields: dict[str, Any] = {
        "to": destinations(settings),
        "agent": agent,
        "timeout": timeout,
        "remind_every": min((timeout or options.limit) / 2, _REMINDER_S),
        "lease": lease_for(settings, LEASE_S),
        "extendable": False,  # the agent's limit on a hook is fixed
    }
    if isinstance(event, Permission):
        return read_request([_approval(event, settings.locale)], **fields)
    if isinstance(event, TurnFinished):
        fields |= {"context": last_message(event), "remind_every": None}
        return read_request([translate("hook.reply", settings.locale)], **fields)
    if event.asker:
        fields["context"] = translate("hook.asker", settings.locale, name=one_line(event.asker, 80))
    request = read_model_call(event.payload, **fields)
    translator(event.payload, request, event.dialect or AUTO)  # this suits the request to its dialect
    if event.call_id:
        request.key = f"hook:{digest([event.session.id, event.call_id])}"
    return request


def last_message(event: TurnFinished) -> str:
    """Return the agent's last message, as far as an ask can hold it."""
    return shorten(well_formed(event.message), MAX_TEXT_CHARS // 2)


def outcome_of(event: Waiting, request: Request, result: Result) -> Outcome | None:
    """Return what the agent is to do, or None for nothing. Raises YourcallError if the ask failed."""
    if result.status not in (Status.ANSWERED, Status.DECLINED, Status.EXPIRED):
        raise YourcallError(": ".join(filter(None, (result.status.upper(), result.error))))
    id, message = request.questions[0].id, describe(result, request.questions)
    if isinstance(event, TurnFinished):
        return Resumed(result.answers[id][0]) if result.status is Status.ANSWERED else None
    if result.status is not Status.ANSWERED:
        return Denied(message, expired=result.status is Status.EXPIRED)
    if isinstance(event, Question):
        return Answered(answer_in_dialect(event.payload, request, result, event.dialect), message)
    detail = result.details[id]
    if result.approved:
        remember = request.questions[0].remember
        return Allowed(event.args, always=bool(detail.always and remember and remember.external))
    if result.values[id] == Decision.EDIT and detail.args:
        return Allowed(detail.args, edited=True)
    return Denied(message, detail.reason)


def _approval(event: Permission, locale: Locale) -> dict[str, Any]:
    action = {"name": event.tool, "args": event.args, "show": {"plan": "markdown"} if event.is_plan else {}}
    approval = {"action": action, "editable": event.editable, "remember": _remember(event, locale)}
    if event.is_plan:
        approval["question"] = translate("hook.plan", locale)
        approval["explain_label"] = translate("hook.revise", locale)
    return approval


def _remember(event: Permission, locale: Locale) -> Remember | None:
    """Offer the agent's own grant if the card can state all of it, or else a rule for this very call."""

    def text_of(words: Words) -> str:
        return translate(words.key, locale, **words.blanks)

    if grant := event.grant:
        covers = translate("hook.separator", locale).join(map(text_of, grant.covers))
        label = translate("hook.in_session", locale, covers=covers)
        if len(label) <= _MAX_GRANT_CHARS:
            button = text_of(grant.button) if grant.button else None
            return Remember(key=rule_key(event), label=label, external=True, button=button)
    if event.is_plan or not event.session.id:
        return None
    return Remember(key=rule_key(event), label=translate("hook.this_call", locale), seconds=RULE_S)
