"""Claude Code's adapter for the shared hook. Run as a module, it is the hook for Claude Code alone."""

import gc
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from yourcall.handlers.agents.adapter import Adapter
from yourcall.handlers.agents.events import (
    Activity,
    Allowed,
    Answered,
    CallEnded,
    Denied,
    Ending,
    Event,
    Json,
    Outcome,
    Permission,
    Prompt,
    Question,
    Resumed,
    Session,
    TurnFinished,
    Words,
    checked_call,
)
from yourcall.handlers.agents.hook import main
from yourcall.handlers.agents.marks import MAX_HOOK_START_S, Mark
from yourcall.handlers.claude.calls import (
    AFTER_TOOL,
    PLAN_TOOL,
    QUESTION_TOOL,
    edit_notice,
    edited_mark,
    hosted_mark,
    identify,
    is_typed,
)
from yourcall.handlers.claude.grants import ACCEPT_EDITS, grant_of, offered
from yourcall.handlers.claude.transcript import Transcript

_MAX_RESUMES = 8
"""How many times Claude Code lets a hook continue a turn with no tool call between. It drops one more."""

_ASK_AT_TERMINAL = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}
_REFUSAL = "The user doesn't want to proceed"


class ClaudeCode(Adapter):
    """Claude Code's hook events, and its replies to them."""

    UNREADABLE: ClassVar[Json | None] = _ASK_AT_TERMINAL

    def __init__(self, payload: Json) -> None:
        super().__init__(payload)
        self._name = payload["hook_event_name"]
        self._tool = payload.get("tool_name")
        self._input = payload.get("tool_input")
        self._session = Session("Claude Code", *map(self._text, ("session_id", "cwd", "agent_id")))
        self._transcript = Transcript(Path(self._text("transcript_path") or os.devnull))
        # Before any tool but a question, to say nothing would run a call that the user's rules allow.
        self._is_gate = self._name == "PreToolUse" and self._tool != QUESTION_TOOL

    @staticmethod
    def recognises(payload: Json) -> bool:
        # Codex names its events alike, and adds a turn's id.
        return isinstance(payload.get("hook_event_name"), str) and "turn_id" not in payload

    def read(self) -> Event | None:
        payload, session = self.payload, self._session
        # Copilot loads a project's hooks too, and adds a timestamp. Of the replies, it obeys only a gate's.
        if "timestamp" in payload and not self._is_gate:
            return None
        match self._name:
            case "PreToolUse":
                return self._request(Prompt.NEVER if self._is_gate else Prompt.AFTERWARDS)
            case "PermissionRequest" if not hosted_mark(self._input).count(MAX_HOOK_START_S):
                # A subagent works in the background, and its prompt shows only once the hook has ended.
                return self._request(Prompt.AFTERWARDS if session.thread else Prompt.MEANWHILE)
            case "Elicitation":
                fields = ("message", "mode", "url", "requested_schema")
                form = {name: payload[name] for name in fields if name in payload}
                server = self._text("mcp_server_name")
                return Question(session, form, [server], Prompt.AFTERWARDS, "mcp", asker=server)
            case name if name in AFTER_TOOL:
                ending = Ending.ANSWERED if self._tool == QUESTION_TOOL else Ending.ALLOWED
                return Activity(session, (_ended(payload, ending),))
            case "PostToolBatch":
                calls = payload.get("tool_calls") or ()
                refused = (call for call in calls if str(call.get("tool_response")).startswith(_REFUSAL))
                return Activity(
                    session, tuple(_ended(call, Ending.REFUSED) for call in refused), waits_over=True
                )
            case "UserPromptSubmit" if not _is_scripted():
                typed = is_typed(payload.get("prompt"))
                return Activity(session, typed=typed, waits_over=typed)
            case "Stop" if not _is_scripted() and not self._awaits_subagent():
                return TurnFinished(session, self._text("last_assistant_message") or "", self._can_resume())
            case "StopFailure" if not _is_scripted():
                error = self._text("last_assistant_message") or self._text("error")
                return TurnFinished(session, f"⚠️ {error}", resumable=False)
        return None

    def write(self, outcome: Outcome) -> Json:
        if isinstance(outcome, Resumed):
            Mark("resumed", self._session.id).leave()
            return self._output(additionalContext=outcome.message)
        if self._name == "Elicitation":
            expired = isinstance(outcome, Denied) and outcome.expired
            refusal = {"action": "cancel" if expired else "decline"}
            return self._output(**(outcome.answer if isinstance(outcome, Answered) else refusal))
        if isinstance(outcome, Denied):
            return self._deny(_revision(outcome) if self._tool == PLAN_TOOL else outcome.message)
        return self._allow(Allowed(outcome.answer) if isinstance(outcome, Answered) else outcome)

    def undecided(self, failure: str | None) -> Json | None:
        reply = _ASK_AT_TERMINAL if self._is_gate else {}
        if failure and self._name in ("PermissionRequest", "Elicitation"):
            # Claude Code shows no message from these events, so the session's next event brings it.
            Mark("failure", self._session.id).leave(failure)
        return reply | {"systemMessage": failure} if failure else reply

    def acknowledge(self) -> Json:
        if self._name == "PostToolBatch" and not self._session.thread:
            Mark("resumed", self._session.id).clear()
        reply: Json = {}
        if failure := Mark("failure", self._session.id).take():
            reply["systemMessage"] = failure
        scopes = (self.payload.get("tool_use_id"), self._session.id) if self._name in AFTER_TOOL else ()
        if any(edited_mark(scope, self._input).take() is not None for scope in scopes):
            reply["hookSpecificOutput"] = edit_notice(self._name, self._input)
        return reply

    def poll(self) -> Iterable[CallEnded]:
        return () if self._session.thread else self._transcript.endings()

    def title(self) -> str | None:
        return self._transcript.title()

    def _text(self, field: str) -> str | None:
        return value if isinstance(value := self.payload.get(field), str) else None

    def _request(self, prompt: Prompt) -> Permission | Question:
        session = self._session
        tool, given = checked_call(self._tool, self._input)
        call = identify(tool, given)
        if tool == QUESTION_TOOL:
            asked = {"tool_name": tool, "tool_input": given}
            return Question(session, asked, call, prompt, "claude", self._text("tool_use_id"))
        is_plan = tool == PLAN_TOOL
        grant = grant_of(self._updates(), Words("hook.accept_edits") if is_plan else None)
        return Permission(session, tool, given, call, prompt, not is_plan, grant, is_plan)

    def _updates(self) -> list[Json]:
        """Return what Always allow changes in the session's permissions. A gate can change nothing."""
        if self._is_gate:
            return []
        return (
            [ACCEPT_EDITS] if self._tool == PLAN_TOOL else offered(self.payload.get("permission_suggestions"))
        )

    def _awaits_subagent(self) -> bool:
        """Whether Claude has only paused for work that ends by itself, which a background shell may not."""
        return any(task.get("type") == "subagent" for task in self.payload.get("background_tasks") or ())

    def _can_resume(self) -> bool:
        resumed = Mark("resumed", self._session.id)
        if not self.payload.get("stop_hook_active"):
            resumed.clear()
        # A scheduled prompt fires only in a session that is idle, so the stop must not be held.
        return resumed.count() < _MAX_RESUMES and not self.payload.get("session_crons")

    def _allow(self, allowed: Allowed) -> Json:
        if self._name == "PreToolUse":
            notice = edit_notice(self._name, allowed.args) if allowed.edited else {}
            return self._output(permissionDecision="allow", updatedInput=allowed.args, **notice)
        decision: Json = {"behavior": "allow", "updatedInput": allowed.args}
        if allowed.always:
            decision["updatedPermissions"] = self._updates()
        if allowed.edited:
            edited_mark(self._session.id, allowed.args).leave()
        return self._output(decision=decision)

    def _deny(self, message: str) -> Json:
        if self._name == "PreToolUse":
            return self._output(permissionDecision="deny", permissionDecisionReason=message)
        return self._output(decision={"behavior": "deny", "message": message})

    def _output(self, **fields: object) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self._name, **fields}}


def _ended(call: Json, ending: Ending) -> CallEnded:
    return CallEnded(identify(call.get("tool_name"), call.get("tool_input")), ending, call.get("tool_use_id"))


def _revision(denied: Denied) -> str:
    if not denied.reason:
        return denied.message
    return (
        "REVISE THE PLAN: the person read it and wants changes. Stay in plan mode, update the plan, and "
        f"present it again. Their words: {json.dumps(denied.reason, ensure_ascii=False)}"
    )


def _is_scripted() -> bool:
    """Whether a program runs this session, with `claude -p` or the SDK. Its prompts are not the person's."""
    return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


if __name__ == "__main__":
    gc.set_threshold(50_000)  # imports make no garbage
    main(sys.argv[1:], [ClaudeCode])
    gc.freeze()  # Claude Code waits for the exit, and nothing is worth collecting on the way out
