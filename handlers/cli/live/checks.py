"""One check for each kind of card. A check returns if all went well, or raises Failed or NotTested."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable

from yourcall.handlers.cli.live.session import POLL_S, Failed, NotTested, Session
from yourcall.model.chat import scheme_of
from yourcall.model.result import Result, Source
from yourcall.util import plugins
from yourcall.util.text import fold

Check = Callable[[Session], Awaitable[None]]

_DIFF = "--- a/plan.txt\n+++ b/plan.txt\n@@ -1,2 +1,2 @@\n Release on\n-Monday\n+Tuesday\n"
_GREEN_SQUARE = (
    "iVBORw0KGgoAAAANSUhEUgAAAGAAAABgAQMAAADYVuV7AAAAA1BMVEUuoEPUe/rzAAAAEk"
    "lEQVR42mNgGAWjYBSMguEJAATgAAH4jcwqAAAAAElFTkSuQmCC"
)
_LONG_LINES = 150
_RULE_S = 300  # so that a rule soon ends by itself if this process is killed
_STACKED = 3


async def _notice(session: Session) -> None:
    notice_id = await session.notify(session.text("notice"))
    await session.delivery(notice_id, session.wait_s)
    await session.human.wait(notice_id, session.wait_s)
    await session.check_destinations(notice_id)


async def _choice(session: Session) -> None:
    question = _choosing(session, session.text("choice"), "good", "bad")
    _expect_good(await session.ask(question, context=session.text("choice_seen")))


async def _multi_select(session: Session) -> None:
    question = _colours(session, session.text("multi_select")) | {"multi_select": True}
    _expect(await session.ask(question, context=session.text("multi_select_seen")), ["red", "blue"])


async def _typed_text(session: Session) -> None:
    question = {"id": "q", "question": session.text("text")}
    result = await session.ask(question, context=session.text("text_seen"))
    if fold(result.values["q"]).replace(" ", "") != fold(session.text("words")).replace(" ", ""):
        raise Failed("the text that came is not the one that was asked for")


async def _edited_approval(session: Session) -> None:
    action = {"name": "example", "args": {"change": _DIFF, "copies": 1}, "show": {"change": "diff"}}
    question = _approval(session.text("editing")) | {"action": action}
    result = await session.ask(question, context=session.text("editing_seen"), timeout=2 * session.wait_s)
    if result.approved:
        raise NotTested("it was approved without an edit")
    if result.details["q"].args != {"change": _DIFF, "copies": 2}:
        raise Failed("the arguments that came are not those that were asked for")


async def _long_text(session: Session) -> None:
    middle = _LONG_LINES // 2
    rows = (f"{n:3} {session.text('blue' if n == middle else 'filler')}" for n in range(1, _LONG_LINES + 1))
    question = _colours(session, session.text("long_text", line=middle))
    context = "\n".join(["```", *rows, "```"])
    _expect(await session.ask(question, context=context, timeout=2 * session.wait_s), "blue")


async def _attachment(session: Session) -> None:
    files = [
        {"name": "colour.txt", "text": session.text("red")},
        {"name": "square.png", "base64": _GREEN_SQUARE},
    ]
    question = _colours(session, session.text("attachment"))
    _expect(await session.ask(question, context=session.text("attachment_seen"), attachments=files), "red")


async def _always_allow(session: Session) -> None:
    remember = {"key": f"doctor-{secrets.token_hex(8)}", "label": session.text("rule"), "seconds": _RULE_S}
    granted = await session.ask(_approval(session.text("always_allow")) | {"remember": remember})
    if not granted.details["q"].always:
        raise NotTested("it was approved only once")
    session.rule_id = granted.id
    again = await session.submit(_approval(session.text("covered")) | {"remember": remember})
    detail = (await session.human.wait(again, 0)).details.get("q")
    if not (detail and detail.source is Source.REMEMBERED):
        if "revoked" in await session.trail(granted.id):
            raise NotTested("it was revoked before a second approval could be tried")
        raise Failed("the next approval was not covered")


async def _revoke(session: Session) -> None:
    if not session.rule_id:
        raise NotTested("nothing was always allowed")
    began = time.monotonic()
    while "revoked" not in await session.trail(session.rule_id):
        if time.monotonic() - began > session.wait_s:
            raise NotTested("no tap came")
        await asyncio.sleep(POLL_S)
    session.answered_s = time.monotonic() - began
    if any(rule.id == session.rule_id for rule in await session.human.rules()):
        raise Failed("the rule is still in force")


async def _reminder(session: Session) -> None:
    question = _choosing(session, session.text("reminder"), "good", "bad")
    result = await session.ask(question, remind_every=session.wait_s / 5)
    _expect_good(result)
    if "extended" not in await session.trail(result.id):
        raise NotTested("the reminder's button was not tapped")


async def _stack(session: Session) -> None:
    known = set(map(scheme_of, session.destinations)) & set(plugins.installed("bots"))
    if not any(plugins.load("bots", scheme).max_stack > 1 for scheme in known):
        raise NotTested("this platform has no stacks")
    if not session.human.settings.pacing:
        raise NotTested("there are no stacks with YOURCALL_PACING=off")
    question = _approval(session.text("stack", count=_STACKED))
    actions = ({"name": "example", "args": {"number": number + 1}} for number in range(_STACKED))
    ids = await asyncio.gather(
        *(session.submit(question | {"action": each}, together=True) for each in actions)
    )
    messages = {str((await session.delivery(ask_id, session.wait_s)).data["message"]) for ask_id in ids}
    if len(messages) == _STACKED and len(session.destinations) == 1:
        raise Failed("they came as separate cards")
    await asyncio.gather(*(session.answer(ask_id, session.wait_s) for ask_id in ids))


async def _closed_cards(session: Session) -> None:
    if not session.people:
        raise NotTested("no card was answered")
    _expect_good(await session.ask(_choosing(session, session.text("closing"), "good", "bad")))


CHECKS: dict[str, Check] = {
    "Notice": _notice,
    "Choice": _choice,
    "Multi-select": _multi_select,
    "Typed text": _typed_text,
    "Diff and edit": _edited_approval,
    "Long text": _long_text,
    "Attachment": _attachment,
    "Always allow": _always_allow,
    "Revoke": _revoke,
    "Reminder": _reminder,
    "Stack": _stack,
    "Closed cards": _closed_cards,
}


def _choosing(session: Session, question: str, *values: str) -> dict[str, object]:
    options = [{"label": session.text(value), "value": value} for value in values]
    return {"id": "q", "question": question, "options": options, "allow_other": False}


def _colours(session: Session, question: str) -> dict[str, object]:
    return _choosing(session, question, "red", "green", "blue")


def _approval(question: str) -> dict[str, object]:
    return {"id": "q", "type": "approval", "question": question}


def _expect(result: Result, value: object) -> None:
    if result.values["q"] != value:
        raise Failed(f"the answer should have been {value}, and was {result.values['q']}")


def _expect_good(result: Result) -> None:
    if result.values["q"] != "good":
        raise Failed("the person says that it looks wrong")
