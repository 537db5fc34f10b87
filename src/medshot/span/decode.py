"""Choose among overlapping spans."""

from collections import defaultdict
from collections.abc import Container, Iterable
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
