"""docs/own-bot.md: a bot in a package of its own is found, and keeps the contract."""

import os
import re
import shlex
import shutil
import subprocess
import sys

from tests.docs import ROOT, examples, run

BUILD = "from setuptools import build_meta; build_meta.build_wheel('dist')"


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


def test_the_example_passes_the_suite_from_outside_the_package(tmp_path):
    project = shutil.copytree(ROOT / "examples" / "own_bot", tmp_path / "own_bot")
    python("-c", BUILD, cwd=project)
    shutil.unpack_archive(next((project / "dist").glob("*.whl")), installed := tmp_path / "installed", "zip")
    (project / "yourcall_lobby.py").unlink()

    *_, suite, option = shlex.split(examples("own-bot.md", "sh")[0])
    outside = {
        "cwd": project,
        "env": os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (installed, project)))},
    }
    report = python("-m", "pytest", ROOT / suite, option, "-v", "-p", "no:cacheprovider", **outside)

    outcomes = re.findall(r"::test_\w+(\S*) ([A-Z]+)", report)
    assert len(outcomes) > 80
    assert all("lobby" in parameters and outcome == "PASSED" for parameters, outcome in outcomes)


def test_the_page_shows_the_examples_own_entry_point():
    assert examples("own-bot.md", "toml")[0] in (ROOT / "examples" / "own_bot" / "pyproject.toml").read_text()


async def test_the_smallest_bot_answers(capsys):
    scope = await run(examples("own-bot.md")[0])

    assert scope["answers"] == {"q1": ["EU"]}
    assert "Answered by Ada" in capsys.readouterr().out
