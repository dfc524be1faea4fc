"""Runs the examples in the documentation, as they stand there."""

import ast
import inspect
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def examples(page, language="python"):
    """The fenced blocks in one language on a page of docs/, in order."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)


async def run(source, **names):
    """Execute an example, which may await at its top level, and return its globals."""
    scope = {"__name__": "example", **names}
    running = eval(compile(source, "<example>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), scope)
    if inspect.isawaitable(running):
        await running
    return scope
