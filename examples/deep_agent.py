"""A deep agent that asks before it plans, delegates the writing, and gets its shell command approved.

    pip install ".[langgraph]" deepagents
    python examples/deep_agent.py

The questions go wherever `yourcall setup` sends them, or else to this terminal. The model is scripted,
unless ANTHROPIC_API_KEY is set or DEEP_AGENT_MODEL names one, as `provider:model`.
"""

import asyncio
import os
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any, Self

from deepagents import create_deep_agent
from deepagents.backends import LocalShellBackend
from langchain.agents.middleware import TodoListMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

from yourcall import QuestionHandler
from yourcall.handlers.frameworks.langgraph import Human

TASK = "Write the release notes for 2.0, which adds offline mode, and pack them for the release."
INSTRUCTIONS = """\
Before anything else, ask your clarifying questions with ask_user_question, all in one call.
Then write a to-do list that follows from the answers, and keep it up to date.
Delegate all writing to the writer. Pack the notes with one shell command, using relative paths."""


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with QuestionHandler() as handler:
            human = Human(handler, agent="Release agent")
            agent = create_deep_agent(
                model=real_model() or ScriptedModel(script=lead()),
                system_prompt=INSTRUCTIONS,
                tools=[human.ask_tool],
                middleware=[TodoListMiddleware()],
                subagents=[
                    {
                        "name": "writer",
                        "description": "Writes a document to a file.",
                        "system_prompt": "Write what you are asked for, briefly, with write_file.",
                        "model": real_model() or ScriptedModel(script=writer()),
                    }
                ],
                backend=LocalShellBackend(folder, env={"PATH": os.environ["PATH"]}),
                interrupt_on={"execute": True},  # for the writer too
                checkpointer=InMemorySaver(),
            )
            state = await human.run(agent, {"messages": TASK}, {"configurable": {"thread_id": "release"}})
        for todo in state.get("todos", []):
            print("[x]" if todo["status"] == "completed" else "[ ]", todo["content"])
        print(state["messages"][-1].text)
        print("Files made:", ", ".join(sorted(file.name for file in Path(folder).iterdir())) or "none")


def real_model() -> str | None:
    claude = "anthropic:claude-sonnet-4-6" if os.environ.get("ANTHROPIC_API_KEY") else None
    return os.environ.get("DEEP_AGENT_MODEL") or claude


# The rest stands in for a model. A script yields each reply, and is sent the message that answers it.

Script = Generator[AIMessage | None, str, None]

QUESTIONS = [
    {
        "header": "Readers",
        "question": "Who are the release notes for?",
        "options": [
            {"label": "Customers", "description": "Benefits, in plain words"},
            {"label": "Developers", "description": "API changes and migration steps"},
        ],
    },
    {
        "header": "Format",
        "question": "How should they be packed?",
        "options": [
            {"label": "Compressed", "description": "A .tar.gz, for the download page"},
            {"label": "Plain", "description": "A .tar, for the build to add to"},
        ],
        "allowOther": False,
    },
]


def lead() -> Script:
    yield None
    answers = yield call("ask_user_question", questions=QUESTIONS, context=TASK)
    if not answers.startswith("ANSWERED"):
        yield AIMessage(f"I have not started.\n{answers}")
        return
    readers, packing = (line.split('"')[3] for line in answers.splitlines()[1:3])
    command = "tar cf notes.tar notes.md" if packing == "Plain" else "tar czf notes.tar.gz notes.md"
    plan = [f"Write the notes for: {readers}", f"Pack them: {packing}"]
    yield todos(plan, done=0)
    yield call("task", subagent_type="writer", description=plan[0])
    yield todos(plan, done=1)
    outcome = yield call("execute", command=command)
    packed = "exit code 0" in outcome
    yield todos(plan, done=1 + packed)
    yield AIMessage("The notes are written and packed." if packed else f"The notes are not packed. {outcome}")


def writer() -> Script:
    brief = yield None
    yield call("write_file", file_path="/notes.md", content=f"# 2.0\n\n<!-- {brief} -->\nWorks offline.\n")
    yield AIMessage("The notes are in notes.md.")


def todos(plan: list[str], done: int) -> AIMessage:
    states = ["completed"] * done + ["pending"] * (len(plan) - done)
    return call("write_todos", todos=[{"content": c, "status": s} for c, s in zip(plan, states, strict=True)])


def call(tool: str, **args: Any) -> AIMessage:
    return AIMessage("", tool_calls=[{"id": os.urandom(8).hex(), "name": tool, "args": args}])


class ScriptedModel(BaseChatModel):
    script: Any

    def model_post_init(self, context: Any) -> None:
        next(self.script)

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.script.send(messages[-1].text))])


if __name__ == "__main__":
    asyncio.run(main())
