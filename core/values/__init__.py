"""Values as people type them: read where there is one reading, and otherwise refused with the fix."""

from yourcall.values.bounds import check_bounds, check_count, hint
from yourcall.values.choices import named_choices
from yourcall.values.parsing import parse, parse_like
from yourcall.values.typed import MAX_TEXT, BadReply, as_text, blaming

__all__ = [
    "MAX_TEXT",
    "BadReply",
    "as_text",
    "blaming",
    "check_bounds",
    "check_count",
    "hint",
    "named_choices",
    "parse",
    "parse_like",
]
