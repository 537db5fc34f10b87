"""Match mentions of one label one to one, as many as can be, whatever their order."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from medshot.core.document import Span


def exact_matches(gold: Sequence[Span], predicted: Sequence[Span]) -> int:
    return (Counter(s.parts for s in gold) & Counter(s.parts for s in predicted)).total()


def overlap_matches(gold: Sequence[Span], predicted: Sequence[Span]) -> int:
    """Two mentions overlap if they share a character; the gaps between fragments do not count."""
    pairs = set(overlapping(gold, predicted))
    if len(pairs) == len({g for g, _ in pairs}) == len({p for _, p in pairs}):
        return len(pairs)
    rows, columns = np.array(list(pairs), np.int32).T
    graph = csr_array((np.ones(len(pairs)), (rows, columns)))
    return int((maximum_bipartite_matching(graph) >= 0).sum())


def overlapping(gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[tuple[int, int]]:
    stretches = sorted(
        (start, end, side, index)
        for side, spans in enumerate((gold, predicted))
        for index, span in enumerate(spans)
        for start, end in span.parts
    )
    still_open: list[list[tuple[int, int]]] = [[], []]
    for start, end, side, index in stretches:
        others = still_open[1 - side] = [item for item in still_open[1 - side] if item[0] > start]
        yield from ((other, index) if side else (index, other) for _, other in others)
        still_open[side].append((end, index))
