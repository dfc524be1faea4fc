"""Values as people type them: read where there is one reading, and otherwise offered or refused with the fix.

`parse` is strict, and is for values that a program gives. `interpret` and `find_fields` read what people say.
"""

from yourcall.model.values.base import MAX_TEXT_CHARS, Ambiguous, BadReply, as_text
from yourcall.model.values.bounds import check_bounds, check_count, hint
from yourcall.model.values.choices import named_choices
from yourcall.model.values.interpreting import interpret, interpret_choice, is_bare, is_clean
from yourcall.model.values.parsing import parse, parse_like
from yourcall.model.values.patterns import check_pattern, takes_ordinary
from yourcall.model.values.sentences import find_fields
from yourcall.model.values.speech import Situation
from yourcall.model.values.within import offer_within

__all__ = [
    "MAX_TEXT_CHARS",
    "Ambiguous",
    "BadReply",
    "Situation",
    "as_text",
    "check_bounds",
    "check_count",
    "check_pattern",
    "find_fields",
    "hint",
    "interpret",
    "interpret_choice",
    "is_bare",
    "is_clean",
    "named_choices",
    "offer_within",
    "parse",
    "parse_like",
    "takes_ordinary",
]
