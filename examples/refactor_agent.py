"""An agent that asks before it refactors: what to aim for, and what to add while it is there.

    python examples/refactor_agent.py
    printf '2\\n1,3\\n' | python examples/refactor_agent.py

It asks in Slack or Telegram after `yourcall setup`, and until then in this terminal.
"""

import asyncio
import sys

from yourcall import Option, Question, QuestionHandler, YourcallError

ORIGINAL = """\
def shared(a, b):
    r = []
    for x in a:
        if x in b:
            r.append(x)
    return r
"""

BODIES = {
    "performance": "    wanted = set(second)\n    return [item for item in first if item in wanted]\n",
    "readability": "    return [item for item in first if item in second]\n",
}

QUESTIONS = [
    Question(
        id="focus",
        header="Focus",
        question="What should the refactor of shared() aim for?",
        options=[
            Option(label="Speed", description="Linear time; items must be hashable", value="performance"),
            Option(label="Readability", description="The same algorithm in one line", value="readability"),
        ],
        allow_other=False,
        default="readability",
    ),
    Question(
        id="extras",
        header="Extras",
        question="What should I add while I am there?",
        options=[
            Option(label="Type hints", value="types"),
            Option(label="A docstring", value="docstring"),
            Option(label="A test", value="test"),
        ],
        multi_select=True,
        required=False,
    ),
]


def refactor(focus: str, extras: list[str]) -> str:
    """Stands in for the model that a real agent would call here."""
    signature = "(first: list, second: list) -> list" if "types" in extras else "(first, second)"
    code = f"def shared{signature}:\n"
    if "docstring" in extras:
        code += '    """The items of `first` that are also in `second`, in order."""\n'
    code += BODIES[focus]
    if "test" in extras:
        code += "\n\ndef test_shared():\n    assert shared([3, 1, 2], [2, 3]) == [3, 2]\n"
    for wish in extras:
        if wish not in ("types", "docstring", "test"):  # typed under Other
            code += f"\n# TODO: {wish!r}\n"
    return code


async def main() -> None:
    async with QuestionHandler() as human:
        configured = human.settings.to or human.settings.url
        print(f"I am about to refactor this:\n\n{ORIGINAL}", flush=True)
        if configured:
            print("I have sent you two questions, and am waiting for your answers.", flush=True)
        answers = await human.handle(QUESTIONS, agent="Refactor agent", to=None if configured else "console")
    [focus], extras = answers["focus"], answers.get("extras", [])
    print(f"\nRefactored for {focus}:\n\n{refactor(focus, extras)}", end="")


if __name__ == "__main__":
    try:
        asyncio.run(main())
    except YourcallError as error:
        sys.exit(f"I have changed nothing: {error}")
    except KeyboardInterrupt:
        sys.exit("I have changed nothing: interrupted")
