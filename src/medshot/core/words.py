"""Split text into words, the units that a span starts and ends on."""

from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import numpy as np
import regex
from numpy.typing import NDArray

# Letters, digits or one other visible character: "500mg" is two words, so each can be a span.
_WORD = regex.compile(r"(\p{L}[\p{L}\p{M}]*|\p{N}+|[^\s\p{Cc}\p{Cf}\p{Cs}]\p{M}*)")


class Gap(IntEnum):
    """What stands between a word and the one before it."""

    NONE = 0
    SPACE = 1
    LINE = 2
    PARAGRAPH = 3


@dataclass(frozen=True, slots=True)
class Words:
    strings: list[str]
    gaps: list[Gap]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def covering(self, start: int, end: int) -> range:
        """The words that the characters from `start` to `end` touch."""
        return range(self.ends.searchsorted(start, "right"), self.starts.searchsorted(end))


def split_words(text: str) -> Words:
    parts = _WORD.split(text)
    edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    gaps = list(map(_gap, parts[:-1:2]))
    if gaps:
        gaps[0] = Gap.PARAGRAPH
    strings, known = parts[1::2], dict[str, str]()
    strings = list(map(known.setdefault, strings, strings))  # Repeats share their memory.
    return Words(strings, gaps, edges[:-1:2], edges[1::2])


@lru_cache(maxsize=256)
def _gap(space: str) -> Gap:
    if not space:
        return Gap.NONE
    return Gap(min(len(f"{space}.".splitlines()), Gap.PARAGRAPH))
