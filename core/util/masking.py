"""Hides secrets, visibly, and never at the price of hiding a command.

A secret is known by its shape or by what stands before it. Shell syntax and paths are never part of what is
hidden, and a value stays in sight if the text around it could run it.
"""

import json
import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import TypeVar, cast

T = TypeVar("T")

_MASK = "‹masked›"

# Secrets that are known by their shape alone.

_TOKEN_SHAPES = r"""(?x) (?=[xgsrA0-9]) (?:                          # how any of them begins, for speed
    (?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[\d\[]m)) (?:               # also after \n, or a colour code
        xox[abeprs]-[A-Za-z0-9-]{10,} | xapp-\d-[A-Za-z0-9-]{10,}    # Slack
      | gh[opsur]_[A-Za-z0-9]{36,} | github_pat_[A-Za-z0-9_]{40,}    # GitHub
      | glpat-[A-Za-z0-9_-]{20,}                                     # GitLab
      | sk-(?=[A-Za-z_-]{0,60}[0-9])                                 # OpenAI, Anthropic, DeepSeek;
           (?=[a-z0-9_-]{0,60}(?:[A-Z]|[a-z0-9]{20}))[A-Za-z0-9_-]{20,}  # not sk-12-some-branch-name
      | [rs]k_(?:live|test)_[A-Za-z0-9]{16,}                         # Stripe
      | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[A-Za-z0-9_-]{35}            # AWS, Google
    ) | (?<![0-9])[0-9]{6,12}:[A-Za-z0-9_-]{35}(?![A-Za-z0-9_-])     # Telegram
    )"""
_LONG_WORD = re.compile(r"(?<!\S)\S{15}")  # no token is shorter
_MAX_COMMAND_CHARS = 220
_MAX_NAME_CHARS = 80

# Secrets that are known by what stands before them, and the pieces of their patterns.

# A name such as DB_PASSWORD, --api-key or client.secret.
_NAME = rf"""(?P<name>(?=[\w.-]{{1,{_MAX_NAME_CHARS}}}+(?![\w.-]))[\w.-]*?
    (?: pass(?:word|wd|phrase) | (?<![a-z])(?:db|ssh|pg)?pass | [_-]pwd | secret | (?<!page_)(?<!page)token
      | (?:api|access|secret|private|signing|encryption|account)[_-]?key | 密码 ))"""
# One word that means nothing to a shell, after any colour codes.
_WORD = r"(?:\x1b\[[\d;]*+m)*+ (?P<value>[\w@%+=:./~^!#-]++)"
_QUOTED = rf"""(?P<quote>\\?["']) {_WORD} (?=(?P=quote))"""
_QUOTE = r"""(?:\\?["'])?"""
# The start of a line that continues no other, with any byte order mark, indent and a diff's + or -.
_LINE_START = r"(?:^\ufeff?|(?<=\n)(?<!\\\n)) [\ \t]*+ (?:[+-]\ *+)?"
# Several words, for the few places where it is certain that they are one value.
_PHRASE = r"[\w@%+=:./~^!#$&*?,-]++(?:\ \w[\w@%+=:.^!#$&*?,-]*+)*+"
_DATABASE_SCHEME = r"\b(?:postgres|postgresql|mysql|mariadb|mssql|mongodb|rediss?|amqps?)(?:\+\w{1,20})?"
# Any arguments between a program's name and one of its options.
_SAME_COMMAND = r"\ (?:[^\n;|&]{0,200}?\ )?"

_KEYWORDS = ("pass", "pwd", "secret", "token", "key", "密码")  # every match of _NAME has one

# Pairs of keywords and a pattern that ends with the secret, in the group `value`. To save time, a pattern is
# tried only on lines that have one of its keywords. So it must match within a line, and may look no further
# than two characters before that line and the first visible one after it.
# The order matters: each sees earlier masks.
_SECRETS_IN_CONTEXT = (
    # postgres://app:SECRET@db
    (("://",), r"""://[\w.%+@~-]*+: (?P<value>[\w%+=:.~^!*,@-]+) (?=@)"""),
    # The same with / ? # $ or &. In any but a database's address, those may begin a path that has an @.
    (
        ("://",),
        rf"""{_DATABASE_SCHEME}://[\w.%+~-]*+: (?!\d*+[,/?#$&]) (?P<value>[\w%+=:.~^!*,/?#-]++)
            (?=(?:[$&][^\s@]{{0,200}}+)?@)""",
    ),
    # export PASSWORD='SEVERAL WORDS', at the very start
    (
        _KEYWORDS,
        rf"""\A(?:export\ )? {_NAME} = (?P<quote>'|"(?![^"]*\$)) (?P<value>{_PHRASE}) (?=(?P=quote))""",
    ),
    # PGPASSWORD=SECRET
    (_KEYWORDS, rf"""(?<![\w./$-]) {_NAME} = {_QUOTE} {_WORD}"""),
    # password = "SECRET"
    (_KEYWORDS, rf"""(?<![\w./$-]) {_NAME} \ +:?=\ * {_QUOTED}"""),
    # {"password": "SECRET"}, inside other text
    (_KEYWORDS, rf"""(?<![^\s{{,]) {_QUOTE} {_NAME} {_QUOTE} :\ * {_QUOTED} (?=(?P=quote)(?:[,}}]|\s+}}))"""),
    # password: SECRET, on a line of its own
    (_KEYWORDS, rf"""{_LINE_START} {_NAME} (?::|\ +=)\ + {_QUOTE} {_WORD} (?={_QUOTE}\ *+(?:\r?\n|\Z))"""),
    # **Password:** SECRET, on a line of its own
    (_KEYWORDS, rf"""{_LINE_START} \*\* {_NAME} (?::\*\*|\*\*:)\ + {_WORD} (?=\ *+(?:\r?\n|\Z))"""),
    # "password": "SECRET", on a line of its own, as in an edit to a JSON file
    (_KEYWORDS, rf"""{_LINE_START} "{_NAME}":\ *+ {_QUOTED} (?="\ *+(?:\r?\n|\Z))"""),
    # --password SECRET
    (_KEYWORDS, rf"""(?<!\S)(?=--) (?!--(?:no|ask|with|use|prompt|show)-) {_NAME} \ + {_QUOTE} {_WORD}"""),
    # -H 'X-Api-Key: SECRET'
    (_KEYWORDS, rf"""(?:-H|--header)\ *["'] {_NAME} :\ * {_WORD}"""),
    # Authorization: Basic SECRET
    (
        ("authorization",),
        rf"""\bauthorization {_QUOTE} :\ * {_QUOTE} (?:bearer|basic|token|bot)\ + {_WORD}""",
    ),
    # Bearer SECRET, if it is long and has a digit
    (("bearer",), rf"""\bbearer\ (?=[a-z._-]{{0,40}}\d)(?=[\w.~+/-]{{16}}) {_WORD}"""),
    # ALTER USER app PASSWORD 'SECRET'
    (("password", "identified"), rf"""(?<=\ )(?:password|identified\ by)\ (?=') {_QUOTED}"""),
    # curl -u app:SECRET
    (("curl",), rf"""\bcurl {_SAME_COMMAND} (?-i:-u\ ?|--user[\ =]) {_QUOTE} [\w.@-]*+: {_WORD}"""),
    # mysql -pSECRET
    (("mysql", "mariadb"), rf"""\b(?:mysql|mariadb)[a-z]{{0,8}} {_SAME_COMMAND} (?-i:-p) {_QUOTE} {_WORD}"""),
    # sshpass -p SECRET, docker login -p SECRET
    (
        ("sshpass", "login"),
        rf"""\b(?:sshpass\ | (?:docker|az)\ login {_SAME_COMMAND}) -p\ ? {_QUOTE} {_WORD}""",
    ),
    # redis-cli -a SECRET
    (("redis-cli",), rf"""\bredis-cli {_SAME_COMMAND} -a\ {_QUOTE} {_WORD}"""),
)
_ALL_KEYWORDS = {keyword for keywords, _ in _SECRETS_IN_CONTEXT for keyword in keywords}
# Any keyword, in lower case. Those of a name count only at its end, and an address only if it has a user.
_CLUE = "|".join(
    [rf"{end}(?![a-z0-9_.-])" for end in (*_KEYWORDS, "password", "passwd", "passphrase")]
    + [r"://(?:[^\s/@]*+|[^\s:@]{0,80}+:[^\s@]{1,200}+)@", *sorted(_ALL_KEYWORDS - {*_KEYWORDS, "://"})]
)

# A PEM private key: its header lines, and then its lines of base64.
_KEY_BLOCK = r"""(?x) (-----BEGIN\ [A-Z\ ]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----
      (?:\s++(?:Proc-Type|DEK-Info|Version|Comment):.*+)*+)
    ((?: (?:[\r\n]|\\[rn])++ [\ \t]*+ [A-Za-z0-9+/=]++ (?=[\r\n]|\\[rn]|\Z) )++)"""
_KEY_LINE = r"\\[rn]|([A-Za-z0-9+/=]+)"

# What stays visible, because hiding it could hide what an action does.

# Shown even under a secret's name: a path, an option, a variable, a setting or a well-known program.
_NEVER_MASKED = r"""(?xi) [-/~=%$] | \./ | .*\.\./ | (?:
      true|false|yes|no|on|off|none|null|required|optional|bearer|basic|str|string
    | rm|mv|cp|dd|sh|bash|zsh|sudo|su|env|eval|exec|curl|wget|nc|ssh|git|kill|killall|pkill|chmod|chown|shred
    | reboot|shutdown|halt|poweroff|mkfs[.\w]*
    | python[.\d]*|perl|ruby|node|docker|kubectl|terraform|drop|delete
    ) (?:\ |$)"""
# A bare `token` or `secret` may name a currency or a stored secret, and `max_token` is a count.
_ORDINARY_WITH_NAME = r"(?i)-*(?:token|secret) (?:\D{1,19}|.{1,5}|0x[0-9a-f]{40})|.*token \d{1,9}"
# A use of a variable, as in $NAME, %NAME%, environ["NAME"], {name} or system(name).
# PowerShell's $env:NAME= is an assignment.
_VARIABLE_USE = r"""(?xi) (?!\$env:\w++\ *=) (?: \$\{?\#?(?:env:)? | \$\(\(\ ? | % | printenv[ ]
    | env(?:iron)?(?:\.get)?[.\[(]\W{0,2}
    | (?: \{\{?\ ? | (?:exec[a-z]{0,8}|system|popen|run|call|spawn)\(\W{0,3} )
      (?!\w++["']?\ ?[:=]) ) (\w++)"""
# With these, a text can run a value without naming it.
_RUNS_ANY_VALUE = r"""(?x) (?<![\w.-])(?:eval|iex)(?:\(|\ .{0,200}[$`]) | \$\{! | \$\{?_\b
    | \b(?:declare|local|typeset)\ -n | \b(?:ba|z|da|k)?sh\ -c\ .{0,200}\$\{?[0-9@*]"""
# A text that both prints and runs what is printed, as in `env | sh`, can run any value too.
_PRINTS = r"(?<![\w.-])(?:echo|printf|printenv|env|set|export -p|cat)\b|<<"
_RUNS_OUTPUT = r"""(?x)
      \|\ *+(?:sudo\ )?[\w/]{0,20}?\b(?:(?:ba|z|da|k)?sh|python3?|perl|node|xargs|cut|sed|awk|tr|base64)\b
    | (?:^|[\n;&|]|-c)\ *+["']?(?:\$\(|`(?!`)) | <\("""
_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'


class Masker:
    """Masks parts of one text, such as the arguments of an action, each in the light of the whole."""

    def __init__(self, whole: str) -> None:
        self.whole = whole

    def text(self, text: str) -> str:
        """The text with its secrets masked. JSON stays JSON."""
        if _is_json(text):
            return self._mask_json(text)
        lowered = text.lower()
        if _LONG_WORD.search(text):
            text = _compiled(_TOKEN_SHAPES).sub(lambda token: token[0][:4] + _MASK, text)
        if not (present := _keywords_in(lowered)):
            return text
        if "private key" in lowered and not self._runs_values:
            text = re.sub(
                _KEY_BLOCK, lambda block: block[1] + re.sub(_KEY_LINE, _mask_key_line, block[2]), text
            )
        return "".join(self._mask_lines(text, present))

    def argument(self, name: str, value: str) -> str:
        """Mask the value of an argument or a JSON key, whose name may say that it is a secret."""
        masked = self.text(value)
        if masked != value:
            return masked
        if name.lower() == "authorization":
            return self.text(f"{name}: {value}").removeprefix(f"{name}: ")
        named = len(name) <= _MAX_NAME_CHARS and _names_secret(name) and re.fullmatch(_PHRASE, value)
        return _MASK if named and self._can_hide(name, value) else value

    def _mask_lines(self, text: str, present: set[str]) -> Iterator[str]:
        """Yield the text, with the patterns of the `present` keywords tried where there is a clue."""
        wanted = [entry for entry in _SECRETS_IN_CONTEXT if present.intersection(entry[0])]
        folded, done = _folded(text), 0
        while clue := _compiled(_CLUE).search(folded, done):
            start = text.rfind("\n", 0, clue.start()) + 1
            end = text.find("\n", clue.end()) + 1 or len(text)
            visible = _compiled(r"\S").search(text, end)
            before, after = text[max(start - 2, 0) : start], text[end : visible.end() if visible else None]
            line, in_line = before + text[start:end] + after, _keywords_in(folded[start:end])
            for keywords, pattern in wanted:
                if in_line.intersection(keywords):
                    line = _compiled(pattern, "(?ix)").sub(self._mask_match, line)
            yield from (text[done:start], line[len(before) : len(line) - len(after)])
            done = end
        yield text[done:]

    def _mask_json(self, text: str) -> str:
        name, name_end, command = "", 0, ""
        argument = cache(self.argument)  # keys repeat, and so do many values

        def mask_string(found: re.Match[str]) -> str:
            nonlocal name, name_end, command
            value, between = _string_of(found[0]), text[name_end : found.start()].strip()
            is_named = between == ":" or (between == "," and name.startswith("--"))
            masked = argument(name if is_named else "", value)
            # A list may be a command, as in ["mysql", "-p…"], where an option needs its program's name.
            command = f"{command[-_MAX_COMMAND_CHARS:]} " if between == "," else ""
            if command and "-" in (name[:1], masked[:1]):
                whole = self.text(command + masked)
                masked = whole.removeprefix(command) if whole.startswith(command) else masked
            name, name_end, command = value, found.end(), command + masked
            if masked == value:
                return found[0]
            return json.dumps(masked, ensure_ascii=False).encode(errors="backslashreplace").decode()

        return re.sub(_JSON_STRING, mask_string, text)

    def _mask_match(self, found: re.Match[str]) -> str:
        value = found["value"]
        # The start of a token that is already masked tells its kind. A word before a bracket is code.
        if found.string.startswith((_MASK, "(", "["), found.end()):
            return found[0]
        can_hide = self._can_hide(found.groupdict().get("name", ""), value)
        return found[0].removesuffix(value) + _MASK if can_hide else found[0]

    def _can_hide(self, name: str, value: str) -> bool:
        if re.match(_NEVER_MASKED, value) or re.fullmatch(_ORDINARY_WITH_NAME, f"{name} {value}"):
            return False
        return not self._runs_values and name.lower().rpartition(".")[2] not in self._used_variables

    @cached_property
    def _used_variables(self) -> set[str]:
        return {name.lower() for name in re.findall(_VARIABLE_USE, self._unescaped)}

    @cached_property
    def _runs_values(self) -> bool:
        text = self._unescaped
        runs_output = re.search(_PRINTS, text) and re.search(_RUNS_OUTPUT, text)
        return bool(runs_output or re.search(_RUNS_ANY_VALUE, text))

    @cached_property
    def _unescaped(self) -> str:
        """The whole, or if it is JSON then its strings, one a line."""
        if not _is_json(self.whole):
            return self.whole
        return "\n".join(map(_string_of, re.findall(_JSON_STRING, self.whole)))


def mask(text: str) -> str:
    """Mask the secrets in any text, which may also be an argument's name, a space and its value."""
    masker = Masker(text)
    masked = masker.text(text)
    if masked == text and (pair := re.fullmatch(r"(?s)([\w.-]+) (.+)", text)):
        return f"{pair[1]} {masker.argument(pair[1], pair[2])}"
    return masked


def mask_json(value: T) -> T:
    """Mask the secrets in a JSON value, whose keys may say what is one. It keeps its shape."""
    if not (value and isinstance(value, str | list | dict)):
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Nearly every value has no trace of a secret, and an export masks millions.
    if not (_keywords_in(text.lower()) or re.search(_TOKEN_SHAPES, text)):
        return value
    masked = Masker(text).text(text)
    return cast(T, masked if isinstance(value, str) else json.loads(masked))


@lru_cache(maxsize=256)
def _names_secret(name: str) -> bool:
    """The same few names come up in action after action."""
    return bool(name and _compiled(_NAME, "(?ix)").fullmatch(name))


def _keywords_in(lowered: str) -> set[str]:
    return {keyword for keyword in _ALL_KEYWORDS if keyword in lowered}


def _folded(text: str) -> str:
    """Lower case of the same length. A pattern that ignores case takes these letters for i and s."""
    return text.replace("İ", "i").replace("ı", "i").replace("ſ", "s").lower()


@cache
def _compiled(pattern: str, flags: str = "") -> re.Pattern[str]:
    """Compile on first use, since most processes need few of the patterns."""
    return re.compile(flags + pattern)


def _string_of(literal: str) -> str:
    return str(json.loads(literal)) if "\\" in literal else literal[1:-1]


def _mask_key_line(line: re.Match[str]) -> str:
    """Mask a line of a private key. A path can look like base64 too, but has fewer capitals."""
    text = line[1]
    is_key = text and (text.endswith("=") or 8 * sum(map(str.isupper, text)) >= len(text))
    return _MASK if is_key else line[0]


def _is_json(text: str) -> bool:
    if not text.startswith(("{", "[")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
