"""Precision, recall and F1, by exact and by overlapping match."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medshot.core.document import Document, Span
from medshot.evaluation.matching import exact_matches, overlap_matches

_RESAMPLES = 1000


@dataclass(frozen=True)
class Score:
    """Rates from 0 to 1. `interval` is F1's 95% bootstrap interval, given two documents or more."""

    precision: float
    recall: float
    f1: float
    interval: tuple[float, float] | None
    gold: int
    predicted: int
    matched: int


@dataclass(frozen=True)
class Scores(Score):
    """The score by exact match, with the score by overlap beside it."""

    overlap: Score


@dataclass(frozen=True)
class Evaluation:
    documents: int
    micro: Scores
    labels: dict[str, Scores]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def score_pairs(pairs: Sequence[tuple[Document, Document]]) -> Evaluation:
    """Score each gold document against the prediction beside it."""
    rows: dict[str, list[tuple[int, ...]]] = {}
    totals = []
    for gold, predicted in pairs:
        counts = dict(_counts(gold.spans or (), predicted.spans or ()))
        totals.append(tuple(map(sum, zip((0, 0, 0, 0), *counts.values(), strict=True))))
        for label, row in counts.items():
            rows.setdefault(label, []).append(row)
    labels = {label: _scores(rows[label], len(pairs)) for label in sorted(rows)}
    return Evaluation(len(pairs), _scores(totals, len(pairs)), labels)


def exact_f1(pairs: Iterable[tuple[Sequence[Span], Sequence[Span]]]) -> float:
    """Micro F1 alone, from each document's gold and predicted spans."""
    rows = [row[:3] for gold, predicted in pairs for _, row in _counts(gold, predicted)]
    return _score(np.array([(0, 0, 0), *rows]).sum(0), None).f1


def _counts(
    gold: Sequence[Span], predicted: Sequence[Span]
) -> Iterator[tuple[str, tuple[int, ...]]]:
    for label in {span.label for span in (*gold, *predicted)}:
        wanted, found = ([s for s in spans if s.label == label] for spans in (gold, predicted))
        matches = exact_matches(wanted, found), overlap_matches(wanted, found)
        yield label, (len(wanted), len(found), *matches)


def _scores(rows: list[tuple[int, ...]], documents: int) -> Scores:
    """Each row has a document's gold, predicted, exact and overlapping mentions."""
    # Resampling the distinct rows, sorted, is quick and does not depend on the documents' order.
    tally = Counter(rows) + Counter({(0, 0, 0, 0): documents - len(rows)})
    distinct = sorted(tally)
    table, repeats = np.array(distinct), np.array([tally[row] for row in distinct])
    draws = np.random.default_rng(0).multinomial(documents, repeats / documents, _RESAMPLES)
    totals, resampled = repeats @ table, draws @ table
    exact, overlap = (
        _score(totals[[0, 1, column]], resampled[:, [0, 1, column]] if documents > 1 else None)
        for column in (2, 3)
    )
    return Scores(**vars(exact), overlap=overlap)


def _score(counts: NDArray[np.int64], resampled: NDArray[np.int64] | None) -> Score:
    gold, predicted, matched = counts.tolist()
    interval = None
    if resampled is not None and gold + predicted:
        sizes = resampled[:, 0] + resampled[:, 1]
        low, high = np.quantile(2 * resampled[sizes > 0, 2] / sizes[sizes > 0], [0.025, 0.975])
        interval = float(low), float(high)
    precision, recall = matched / max(predicted, 1), matched / max(gold, 1)
    f1 = 2 * matched / max(gold + predicted, 1)
    return Score(precision, recall, f1, interval, gold, predicted, matched)
