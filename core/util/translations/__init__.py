"""The catalogue of everything that yourcall itself says to a person.

Each TOML file is a topic, with an entry's languages side by side. The key `card.other` is the entry `other`
in card.toml. A bot keeps its own topic in its own folder. A caller's `Texts` come before the catalogue's.
"""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeAlias

from yourcall.errors import BadInput
from yourcall.util.text import fold

Locale: TypeAlias = str
"""A language tag as `language_tag` spells it, such as `en` or `pt-BR`."""

BUILT_IN = ("en", "zh")

TOPICS = {file.stem: file for file in Path(__file__).parent.glob("*.toml")}

_TAG = re.compile("[a-z]{2,3}(-[a-z0-9]{1,8}){0,6}")


def add_topic(name: str, package_file: str) -> None:
    """Register the translations.toml that lies beside a package's `__file__`."""
    TOPICS[name] = Path(package_file).with_name("translations.toml")


@cache
def topic(name: str) -> dict[str, dict[Locale, str]]:
    """Return a topic's entries, each with its text in every built-in language."""
    import tomllib  # a thin client has nothing to translate

    return tomllib.loads(TOPICS[name].read_text(encoding="utf-8"))


def language_tag(text: str) -> Locale:
    """Return a tag in its usual spelling, as `pt-BR` for `pt_br.UTF-8`. Raises ValueError."""
    tag = fold(text[:100]).partition(".")[0].replace("_", "-")
    if not _TAG.fullmatch(tag):
        raise ValueError("must be a language tag, such as en, zh or pt-BR")
    public, mark, private = tag.partition("-x-")
    language, *parts = public.split("-")
    cased = (part.upper() if len(part) == 2 else part.title() if len(part) == 4 else part for part in parts)
    return "-".join([language, *cased]) + mark + private


def base_language(locale: Locale) -> Locale:
    """The `pt` of `pt-BR`."""
    return locale.partition("-")[0]


def _lineage(locale: Locale) -> Iterator[Locale]:
    """The tag, and then what is left as each of its parts is dropped: `zh-Hant-TW`, `zh-Hant`, `zh`."""
    while locale:
        yield locale
        locale = locale.rpartition("-")[0]


@dataclass(frozen=True, slots=True)
class Texts:
    """The catalogue with a caller's own texts, which are held by language and key. `read_texts` makes one."""

    own: Mapping[Locale, Mapping[str, str]] = field(default_factory=dict)
    _found: dict[tuple[str, Locale], str] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __hash__(self) -> int:
        return len(self.own)  # quick, and a process has few to tell apart

    @property
    def languages(self) -> list[Locale]:
        return list(dict.fromkeys([*BUILT_IN, *self.own]))

    def resolve(self, locale: Locale) -> Locale:
        """Return the language for a tag: itself, one that it narrows, or another variety of its language.

        Raises ValueError, which lists the languages.
        """
        languages = self.languages
        varieties = (known for known in languages if base_language(known) == base_language(locale))
        # A private tag such as en-x-guest is the caller's own, so one that is not known is misspelt.
        for tag in [locale] if "-x-" in locale else [*_lineage(locale), *varieties]:
            if tag in languages:
                return tag
        raise ValueError(f"must be one of {', '.join(languages)}; YOURCALL_TEXTS can add a language")

    def template(self, key: str, locale: Locale) -> str:
        """Return a key's text with its blanks unfilled. What a language lacks is in English."""
        if (key, locale) not in self._found:
            self._found[key, locale] = self._look_up(key, locale)
        return self._found[key, locale]

    def _look_up(self, key: str, locale: Locale) -> str:
        name, _, entry = key.partition(".")
        built_in = topic(name)[entry]
        for tag in _lineage(locale):
            if text := self.own.get(tag, {}).get(key) or built_in.get(tag):
                return text
        return self.own.get("en", {}).get(key) or built_in["en"]

    def words_for(self, said: bool, locale: Locale) -> set[str]:
        """Return what can be typed for yes, or for no, as `bare_word` spells it. A button's label is one."""
        entry = "yes" if said else "no"
        words = split_list(self.template(f"values.{entry}_words", locale))
        return set(map(bare_word, [self.template(f"card.{entry}", locale), *words]))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Have `translate` use these texts, in every thread. Raises BadInput if it is using others."""
        with _lock:
            if _in_use and _in_use[0] != self:
                raise BadInput(
                    "another handler in this process is open with different texts",
                    field="texts",
                    fix="give both the same, and let their asks differ by `locale`",
                )
            _in_use.append(self)
        try:
            yield
        finally:
            with _lock:
                _in_use.remove(self)


# The texts of each open handler, all equal. They belong to the process, because cards are made by pure
# functions of an ask, also in the tasks and threads of an attached bot's host.
_in_use: list[Texts] = []
_lock = threading.Lock()
_BUILT_IN_TEXTS = Texts()


def current_texts() -> Texts:
    """Return the texts that are in use. A cache of translated text needs them in its key."""
    return next(iter(_in_use), _BUILT_IN_TEXTS)


def translate(key: str, locale: Locale, /, **blanks: object) -> str:
    """Return the text for a key such as `card.other`, with its blanks filled in."""
    return current_texts().template(key, locale).format_map(blanks)


def split_list(text: str) -> list[str]:
    """Return the items of an entry that is a list, such as `values.months`."""
    return [item for part in re.split("[,，、،]", text) if (item := part.strip())]


def bare_word(text: str) -> str:
    """Normalise a word for comparing, without the marks that end a sentence."""
    return fold(text).strip(" .!¡。।") or text


@dataclass(frozen=True, slots=True)
class Phrase:
    """Something to say, from code that does not know the reader's language."""

    key: str
    blanks: dict[str, str | int | float] = field(default_factory=dict)

    def text(self, locale: Locale = "en") -> str:
        """Return the phrase in this language."""
        return translate(self.key, locale, **self.blanks)
