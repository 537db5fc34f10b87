"""Cover a text of any length with windows that an encoder can take."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from medshot.core.sentences import opens_sentence
from medshot.core.words import Gap


class Window(NamedTuple):
    """The encoder reads the words `seen`, and answers for the spans that start in `owned`."""

    seen: range
    owned: range


def cut_windows(
    words: Sequence[str], gaps: Sequence[Gap], sizes: Iterable[int], limit: int
) -> Iterator[Window]:
    """Yield windows of at most `limit` in total word size. Each word is owned exactly once.

    A window ends with a sentence if it can. Otherwise it overlaps the next, so that a span of
    up to a quarter of `limit` is always seen whole. No word may be over an eighth of `limit`.
    """
    before = array("q", accumulate(sizes, initial=0))
    start = first_owned = 0
    while first_owned < len(words):
        stop = bisect_right(before, before[start] + limit) - 1
        earliest = bisect_left(before, before[start] + limit // 3)
        cuts = range(stop, earliest, -1)
        cut = next((i for i in cuts if i == len(words) or opens_sentence(words, gaps, i)), None)
        if cut or stop == len(words):
            stop = next_start = next_owned = cut or stop
        else:
            next_owned = bisect_right(before, before[stop] - limit // 4) - 1
            next_start = bisect_left(before, before[next_owned] - limit // 12)
        yield Window(range(start, stop), range(first_owned, next_owned))
        start, first_owned = next_start, next_owned
