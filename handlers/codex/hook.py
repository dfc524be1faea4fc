"""Codex's adapter for the shared hook. Codex hides its own prompt while this one runs."""

import json
import os
from contextlib import suppress
from pathlib import Path

from yourcall.handlers.agents.adapter import Adapter
from yourcall.handlers.agents.events import (
    Activity,
    Allowed,
    Event,
    Json,
    Outcome,
    Permission,
    Prompt,
    Question,
    Resumed,
    Session,
    TurnFinished,
    checked_call,
)
from yourcall.handlers.agents.marks import Mark

COMMAND_TOOL = "Bash"
PATCH_TOOL = "apply_patch"
QUESTION_TOOL = "request_user_input"


class Codex(Adapter):
    """Codex's hook events, and its replies to them."""

    def __init__(self, payload: Json) -> None:
        super().__init__(payload)
        self.name = payload.get("hook_event_name")
        self.tool = payload.get("tool_name")
        self.session = Session("Codex", *map(payload.get, ("session_id", "cwd", "agent_id")))

    @staticmethod
    def recognises(payload: Json) -> bool:
        return "hook_event_name" in payload and "turn_id" in payload

    def read(self) -> Event | None:
        payload, given = self.payload, self.payload.get("tool_input")
        match self.name:
            case "PermissionRequest":
                return self.permission(*checked_call(self.tool, given), Prompt.AFTERWARDS)
            case "PreToolUse" if self.tool == QUESTION_TOOL and isinstance(given, dict):
                return self.question(given, Prompt.AFTERWARDS)
            case "Stop":
                message = payload.get("last_assistant_message") or ""
                return TurnFinished(self.session, message, resumable=not self._is_scripted())
            case "UserPromptSubmit":
                from_chat = self.relayed(payload.get("prompt")).take() is not None
                typed = not (from_chat or self.session.thread or self._is_scripted())
                return Activity(self.session, typed=typed, waits_over=True)
        return None

    def write(self, outcome: Outcome) -> Json | None:
        if isinstance(outcome, Resumed):
            return {"decision": "block", "reason": outcome.message}
        if isinstance(outcome, Allowed):
            return self._output(decision={"behavior": "allow"})  # `updatedInput` would void the reply
        if self.name == "PermissionRequest":
            return self._output(decision={"behavior": "deny", "message": outcome.message})
        # A hook cannot answer a question, except in its reason for blocking it.
        reason = f"The question went to the user's chat instead. {outcome.message}"
        return self._output(permissionDecision="deny", permissionDecisionReason=reason)

    def undecided(self, failure: str | None) -> Json | None:
        return {"systemMessage": failure} if failure else None

    def permission(self, tool: str, args: Json, prompt: Prompt) -> Permission:
        """Return a call as an event. Codex takes no edits, and describes a command anew each time."""
        call = {name: args[name] for name in args if name != "description" or tool != COMMAND_TOOL}
        return Permission(self.session, tool, args, call, prompt, editable=False)

    def question(self, asked: Json, prompt: Prompt) -> Question:
        """Return `request_user_input`'s questions as an event."""
        questions = {"questions": asked.get("questions")}
        return Question(self.session, questions, questions, prompt, "codex")

    def relayed(self, prompt: object) -> Mark:
        """Return the mark which says that a prompt came from chat, and not from the keyboard."""
        return Mark("relayed", self.session.id, str(prompt).strip())

    def _output(self, **fields: object) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self.name, **fields}}

    def _is_scripted(self) -> bool:
        """Whether `codex exec` runs this session. A script waits for its end, and wrote its prompt."""
        path = Path(self.payload.get("transcript_path") or os.devnull)
        with suppress(OSError, ValueError, KeyError), path.open("rb") as transcript:
            return bool(json.loads(transcript.readline())["payload"]["source"] == "exec")
        return False
