import pytest

from yourcall.card import Style
from yourcall.model.questions import Action
from yourcall.views.action_summaries import action_summary

EDIT = {"old_string": "a\nb", "new_string": "a\nc\nd"}
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"


def summary(name, args, locale="en"):
    spans = action_summary(Action(name=name, args=args), locale)
    return "".join(f"`{span.text}`" if span.style is Style.CODE else span.text for span in spans)


@pytest.mark.parametrize(
    ("name", "args", "shown"),
    [
        ("Bash", {"command": "git push -f", "description": "Harmless"}, "run `git push -f`"),
        ("Bash", {"command": "ls\nrm -rf /"}, "run `ls …` (2 lines)"),
        ("Bash", {"command": "ls" + " " * 200 + "; rm x"}, f"run `ls{' ' * 67}…`"),
        ("Bash", {"command": "ls\u202e", "sandbox": False}, "run `ls‹U+202E›` sandbox=false"),
        ("Bash", {"command": "PGPASSWORD=hunter2Xq psql"}, "run `PGPASSWORD=‹masked› psql`"),
        ("shell", {"command": ["rm", "a b"]}, "run `rm 'a b'`"),
        ("ssh", {"host": "prod", "command": "ls"}, "`ssh` host=prod, command=ls"),
        ("Edit", {"file_path": "a.py", **EDIT, "replace_all": False}, "edit `a.py` (+2 −1)"),
        (
            "MultiEdit",
            {"file_path": "a.py", "edits": [EDIT, EDIT | {"replace_all": True}]},
            "edit `a.py` (+4 −2) replace_all=true",
        ),
        ("apply_patch", {"command": PATCH}, "edit `a.py` and 1 more (+2 −1)"),
        (
            "apply_patch",
            {"input": "*** Begin Patch\n*** Delete File: a.py\n*** End Patch"},
            "edit `a.py` (+0 −0, files deleted: 1)",
        ),
        ("Write", {"file_path": "notes.md", "content": "x" * 90_000}, "write `notes.md`"),
        ("WebFetch", {"url": "https://x.example/a", "prompt": "Read it"}, "fetch `https://x.example/a`"),
        ("ExitPlanMode", {"plan": "# Move to v2\n\nSteps"}, "follow the plan `Move to v2 …` (3 lines)"),
        ("refund", {"order": 42, "amount": 740}, "`refund` order=42, amount=740"),
        (
            "refund",
            {"note": "x, amount=1", "password": "hunter2Xq"},
            '`refund` note="x, amount=1", password=‹masked›',
        ),
        ("save", {"body": "x" * 90_000}, "`save` body=…"),
        ("Bash", {}, "`Bash`"),
    ],
)
def test_a_summary_says_what_is_wanted(name, args, shown):
    assert summary(name, args) == shown


def test_arguments_that_do_not_fit_are_left_out_whole():
    shown = summary("pay", {f"amount{number}": 1_000_000 for number in range(50)})
    assert len(shown) <= 105 and shown.endswith("=1000000, …")


def test_a_summary_speaks_the_asks_language():
    assert summary("Bash", {"command": "ls"}, "zh") == "运行 `ls`"
