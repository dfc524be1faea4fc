"""Reads a patch that an agent wrote: a unified diff, or the format of Codex's `apply_patch`."""

import re
from typing import NamedTuple

_START = re.compile(
    r"""(?x) \s*+ (?: \*\*\*\ Begin\ Patch | diff\ --git\  | @@\ -\d | ---\ .*\n\+\+\+\ .*\n@@
    | (?:diff\ -|Index:\ |={20}|(?:commit|From)\ [0-9a-f]{40}) (?s:.*?) \n@@\ -\d )"""
)
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_CODEX_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)")


class Patch(NamedTuple):
    """A patch's rows as written, and the files that it touches."""

    rows: list[str]
    signs: list[str]  # for each row: "+", "-", " " if it is context, or "" if it is no line of a file
    paths: list[str]
    deleted: list[str]  # those of the paths that it removes


def is_patch(text: str) -> bool:
    """Whether a text is a patch from its very start."""
    return _START.match(text) is not None


def read_patch(text: str) -> Patch:
    """Read a patch. The lengths in its `@@` headers need not be right, since models often miscount."""
    rows = text.split("\n")
    signs: list[str] = []
    paths: list[str] = []
    deleted: list[str] = []
    in_hunk = not is_patch(text)
    old_left = new_left = 0
    for index, row in enumerate(rows):
        sign = ""
        # A hunk's last two rows look like a file's header if they turn "-- a" into "++ b".
        if _is_file_header(rows[index : index + 3]) and not (in_hunk and old_left == new_left == 1):
            in_hunk = False
            old, new = (header[4:].partition("\t")[0].strip() for header in rows[index : index + 2])
            paths.append(old.removeprefix("a/") if new == "/dev/null" else new.removeprefix("b/"))
            if new == "/dev/null":
                deleted.append(paths[-1])
        elif row.startswith("diff "):
            in_hunk = False
            if row.startswith("diff --git a/"):
                paths.append(row.rpartition(" b/")[2].strip())
        elif file := _CODEX_FILE.match(row):
            in_hunk = True
            paths.append(file[1].strip())
            if row.startswith("*** Delete"):
                deleted.append(paths[-1])
        elif row.startswith("@@"):
            in_hunk = True
            hunk = _HUNK.match(row)
            old_left, new_left = map(int, hunk.groups("1")) if hunk else (0, 0)
        elif in_hunk and row.startswith(("+", "-", " ")):
            sign = row[0]
            old_left -= sign != "+"
            new_left -= sign != "-"
        signs.append(sign)
    return Patch(rows, signs, list(dict.fromkeys(paths)), deleted)


def _is_file_header(rows: list[str]) -> bool:
    return len(rows) == 3 and all(map(str.startswith, rows, ("--- ", "+++ ", "@@")))
