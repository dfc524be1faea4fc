"""Finds where two sequences of lines differ, in about linear time.

difflib is quadratic or worse on repetitive text, which an agent may well send. Here the nth copy of a line is
paired with its nth copy on the other side, the longest run of pairs that are in order is kept, and the gaps
between them are compared again. The result is always correct, though not always the shortest.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

_MAX_PASSES = 5


class Change(NamedTuple):
    """The positions of some old lines, and of the new lines that replace them. Either may be empty."""

    old: range
    new: range


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    """Return the changes that turn `old` into `new`, in order."""
    return list(_narrow(old, new, Change(range(len(old)), range(len(new))), _MAX_PASSES))


def common_ends(old: str, new: str) -> tuple[int, int]:
    """Return how many characters two texts share at their start, and how many of the rest at their end."""
    start = _common_start(old, new)
    return start, _common_start(old[start:][::-1], new[start:][::-1])


def _common_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _narrow(old: Sequence[str], new: Sequence[str], change: Change, passes: int) -> Iterator[Change]:
    left, right = change
    while left and right and old[left[0]] == new[right[0]]:
        left, right = left[1:], right[1:]
    while left and right and old[left[-1]] == new[right[-1]]:
        left, right = left[:-1], right[:-1]
    kept = _longest_in_order(_pairs(old, new, Change(left, right))) if passes and left and right else []
    if not kept:
        if left or right:
            yield Change(left, right)
        return
    old_start, new_start = left.start, right.start
    for old_stop, new_stop in [*kept, (left.stop, right.stop)]:
        if old_start < old_stop or new_start < new_stop:
            gap = Change(range(old_start, old_stop), range(new_start, new_stop))
            yield from _narrow(old, new, gap, passes - 1)
        old_start, new_start = old_stop + 1, new_stop + 1


def _pairs(old: Sequence[str], new: Sequence[str], change: Change) -> list[tuple[int, int]]:
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for index in change.new:
        places[new[index]].append(index)
    return [(index, copies.popleft()) for index in change.old if (copies := places.get(old[index]))]


def _longest_in_order(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose new positions increase, by patience sorting."""
    tops: list[int] = []
    piles = []
    for _, place in pairs:
        pile = bisect_left(tops, place)
        tops[pile : pile + 1] = [place]
        piles.append(pile)
    kept: list[tuple[int, int]] = []
    for pair, pile in zip(reversed(pairs), reversed(piles), strict=True):
        if pile == len(tops) - len(kept) - 1:
            kept.append(pair)
    return kept[::-1]
