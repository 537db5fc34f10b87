"""Say of each mention whether it was found, and if not, what went wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from medshot.core.document import Span
from medshot.evaluation.matching import overlapping


class Outcome(NamedTuple):
    gold: Span | None
    predicted: Span | None

    @property
    def kind(self) -> str:
        if self.gold is None or self.predicted is None:
            return "missed" if self.gold else "spurious"
        if self.gold.label != self.predicted.label:
            return "wrong label"
        return "right" if self.gold.parts == self.predicted.parts else "wrong boundary"


def outcomes(gold: Sequence[Span], predicted: Sequence[Span]) -> Iterator[Outcome]:
    """Each mention is in one outcome. Those most alike are paired first."""

    def unlikeness(pair: tuple[int, int]) -> tuple[object, ...]:
        ours, theirs = gold[pair[0]], predicted[pair[1]]
        distance = abs(ours.start - theirs.start) + abs(ours.end - theirs.end)
        return ours.parts != theirs.parts, ours.label != theirs.label, distance, pair

    taken: dict[str, set[int]] = defaultdict(set)
    for ours, theirs in sorted(set(overlapping(gold, predicted)), key=unlikeness):
        if ours not in taken["gold"] and theirs not in taken["predicted"]:
            taken["gold"].add(ours)
            taken["predicted"].add(theirs)
            yield Outcome(gold[ours], predicted[theirs])
    yield from (Outcome(span, None) for i, span in enumerate(gold) if i not in taken["gold"])
    yield from (Outcome(None, s) for i, s in enumerate(predicted) if i not in taken["predicted"])
