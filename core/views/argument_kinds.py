"""Recognises by their names the arguments that tools commonly take: a path, a command, old and new text."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

_PATHS = {
    "path",
    "filepath",
    "file",
    "filename",
    "targetfile",
    "absolutepath",
    "relativepath",
    "notebookpath",
}
_COMMANDS = {"command", "cmd", "commandline", "shellcommand"}
_CONTENTS = {"content", "contents", "text", "filetext", "filecontent", "code", "source"}

# The word that marks the old text, and the words that may stand in its place to mark the new.
_OLD_AND_NEW = {
    "old": ("new",),
    "before": ("after",),
    "search": ("replace", "replacement"),
    "find": ("replace", "replacement", "replacewith"),
    "original": ("new", "modified", "updated", "replacement"),
    "target": ("replacement",),
}
_TEXT_WORDS = {"", "string", "str", "block", *_CONTENTS}

_EXTENSIONS = {
    "c": "c h",
    "cpp": "cc cpp cxx hpp",
    "csharp": "cs",
    "docker": "dockerfile",
    "hcl": "hcl tf tfvars",
    "html": "htm html",
    "ini": "cfg ini",
    "javascript": "cjs js mjs",
    "kotlin": "kt kts",
    "makefile": "makefile mk",
    "markdown": "markdown md",
    "perl": "pl",
    "powershell": "ps1",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "shell": "bash sh zsh",
    "typescript": "mts ts",
    "xml": "svg xml",
    "yaml": "yaml yml",
}
_OWN_EXTENSIONS = "css dart go graphql java json jsx lua php r scala scss sql swift toml tsx vue"
_LANGUAGES = {extension: name for name, listed in _EXTENSIONS.items() for extension in listed.split()}
_LANGUAGES |= {name: name for name in _OWN_EXTENSIONS.split()}


def bare_name(name: str) -> str:
    """Return a name without its case style, so that `old_text` and `oldText` are the same."""
    return name.replace("-", "").replace("_", "").replace(" ", "").lower()


def is_command(name: str) -> bool:
    """Whether an argument of this name holds a shell command."""
    return bare_name(name) in _COMMANDS


def is_content(name: str) -> bool:
    """Whether an argument of this name holds a file's text."""
    return bare_name(name) in _CONTENTS


def path_name(args: Mapping[str, JsonValue]) -> str | None:
    """Return the name of the argument that holds a file's path, if exactly one does."""
    names = [name for name, value in args.items() if isinstance(value, str) and bare_name(name) in _PATHS]
    return names[0] if len(names) == 1 else None


def language_of(path: str) -> str | None:
    """Return the language that a file's name suggests."""
    return _LANGUAGES.get(re.split(r"[./\\]", path[-20:])[-1].lower())


def text_pairs(args: Mapping[str, JsonValue]) -> dict[str, str]:
    """Return the names of the arguments that hold an old text, each with the name of its new text."""
    texts = {name: value for name, value in args.items() if isinstance(value, str)}
    unpaired = {bare_name(name): name for name in texts}
    pairs = {}
    for bare, old in list(unpaired.items()):
        word = next((word for word in _OLD_AND_NEW if bare.startswith(word) or bare.endswith(word)), None)
        if word is None or bare not in unpaired:
            continue
        partners = (bare.replace(word, other, 1) for other in _OLD_AND_NEW[word])
        new = next((unpaired[partner] for partner in partners if partner in unpaired), None)
        if new is None or texts[old] == texts[new]:
            continue
        # `old_name` and `new_name` are a renaming, and `before` and `after` may be a range of dates.
        is_text = bare.replace(word, "", 1) in _TEXT_WORDS and (bare != "before" or path_name(args))
        if is_text or "\n" in texts[old] or "\n" in texts[new]:
            pairs[old] = new
            del unpaired[bare], unpaired[bare_name(new)]
    return pairs
