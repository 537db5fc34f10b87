"""Choose among overlapping spans."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple


class Candidate(NamedTuple):
    logit: float
    first: int
    last: int
    label: int


def decode(candidates: Iterable[Candidate], nesting: Container[list[int]]) -> list[Candidate]:
    """Take the best first, then each that fits with those taken. Return them in text order.

    Two spans fit if they are apart, or if one is within the other and `nesting` has their
    labels, the outer one first.
    """
    return [
        candidate
        for rivals in _overlapping(candidates)
        for candidate in (_best_of(rivals, nesting) if rivals[1:] else rivals)
    ]


def _overlapping(candidates: Iterable[Candidate]) -> Iterator[list[Candidate]]:
    group: list[Candidate] = []
    reach = -1
    for candidate in sorted(candidates, key=attrgetter("first")):
        if group and candidate.first > reach:
            yield group
            group = []
        group.append(candidate)
        reach = max(reach, candidate.last)
    if group:
        yield group


def _best_of(candidates: list[Candidate], nesting: Container[list[int]]) -> list[Candidate]:
    chosen = []
    covering: dict[int, list[Candidate]] = defaultdict(list)
    for candidate in sorted(candidates, reverse=True):
        words = range(candidate.first, candidate.last + 1)
        if all(
            _holds(other, candidate, nesting) or _holds(candidate, other, nesting)
            for word in words
            for other in covering[word]
        ):
            chosen.append(candidate)
            for word in words:
                covering[word].append(candidate)
    return sorted(chosen, key=lambda span: (span.first, -span.last, span.label))


def _holds(outer: Candidate, inner: Candidate, nesting: Container[list[int]]) -> bool:
    # Within one label, a doubtful span inside another is mostly a second guess at its edges.
    return (
        [outer.label, inner.label] in nesting
        and outer.first <= inner.first
        and inner.last <= outer.last
        and (outer.label != inner.label or min(outer.logit, inner.logit) > 0)
    )
