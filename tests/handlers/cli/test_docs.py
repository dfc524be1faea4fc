"""The examples in docs/cli.md and docs/console.md, run by a real shell."""

import csv
import json
import sys

import pytest

from tests.docs import examples
from tests.processes import yourcall

ASKING, FROM_A_FILE, NOTIFYING = examples("cli.md", "sh")


@pytest.fixture
def shell(configure, tmp_path):
    async def run(script, typed=""):
        define = f'yourcall() {{ "{sys.executable}" -m yourcall.handlers.cli "$@"; }}\n'
        done = await yourcall(define + script, command=("sh", "-ec"), stdin=typed, cwd=tmp_path)
        assert done.code == 0, done.err
        return done.out

    configure(to="console")
    return run


async def test_asking(shell):
    assert await shell(ASKING, "2\n12\ny\n") == "approve\ndeploying 12 seats to US\n"


async def test_from_a_file(shell):
    assert json.loads(await shell(FROM_A_FILE, "1\n1,3\n")) == {
        "region": ["eu-west-1"],
        "parts": ["API", "Docs"],
    }


async def test_notifying(shell):
    assert await shell(NOTIFYING) == ""


async def test_the_console_from_a_pipe(shell):
    [script] = examples("console.md", "sh")
    assert await shell(script) == "US\nAPI\nDocs\nreject\nnot shipping\n"


async def test_the_console_from_python():
    [source] = examples("console.md")
    assert (await yourcall(source, command=(sys.executable, "-c"), stdin="2\n"))[:2] == (0, "US\n")


async def test_an_audit(shell, tmp_path):
    [script] = examples("audit.md", "sh")
    assert "approved" in await shell(script, "y\n")
    [row] = csv.DictReader((tmp_path / "audit.csv").read_text().splitlines())
    assert (row["arguments"], row["metadata"]) == ('{"amount": 740}', '{"ticket": "T-88"}')
    assert "console:" in row["approved_by"]
