"""Values as people type them: read where there is one reading, and otherwise offered or refused with the fix.

The names here are strict, and are for values that a program gives. What people say is read by
`interpreting`, `choices`, `sentences` and `within`, which a thin client need not import.
"""

from yourcall.model.values.base import MAX_TEXT_CHARS, Ambiguous, BadReply, as_text
from yourcall.model.values.bounds import check_bounds, check_count, hint, inclusive_bound
from yourcall.model.values.parsing import parse, parse_like
from yourcall.model.values.patterns import check_pattern, takes_ordinary

__all__ = [
    "MAX_TEXT_CHARS",
    "Ambiguous",
    "BadReply",
    "as_text",
    "check_bounds",
    "check_count",
    "check_pattern",
    "hint",
    "inclusive_bound",
    "parse",
    "parse_like",
    "takes_ordinary",
]
