"""The page that `medshot evaluate` writes."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from medshot.core.document import Document, name_of
from medshot.core.wording import counted
from medshot.evaluation.mistakes import Outcome, outcomes
from medshot.evaluation.scores import Evaluation
from medshot.study.pages import Table, page

_CONTEXT = 60  # Characters on each side.
_KINDS = {
    "missed": "Gold mentions that no prediction touches, or only one that is paired with another.",
    "spurious": "Predictions that touch no gold mention, or only one that is paired with another.",
    "wrong boundary": "The label is right, and the two overlap.",
    "wrong label": "The two overlap, with different labels.",
}


def error_page(pairs: Sequence[tuple[Document, Document]], scores: Evaluation, name: str) -> str:
    rows: dict[str, list[list[Any]]] = {kind: [] for kind in _KINDS}
    confusion: Counter[tuple[str | None, ...]] = Counter()
    for position, (gold, predicted) in enumerate(pairs):
        for outcome in outcomes(gold.spans or (), predicted.spans or ()):
            labels = tuple(span.label if span else None for span in outcome)
            confusion[labels] += 1
            if outcome.kind != "right":
                start = min(span.start for span in outcome if span)
                cells = [name_of(gold, position), start, _in_context(gold.text, outcome)]
                rows[outcome.kind].append([*(label or "" for label in labels), *cells])
    headings = ["Gold", "Predicted", "Note", "At", "In context"]
    errors = [
        Table(f"{kind.capitalize()} ({len(found):,})", headings, _by_label(found), _KINDS[kind])
        for kind, found in rows.items()
    ]
    summary = (
        f"Exact F1 is {100 * scores.micro.f1:.1f} on {counted(scores.documents, 'note')}. Below, "
        "gold mentions are highlighted and predictions are underlined."
    )
    return page(name, summary, [_scores(scores), _confusion(confusion, [*scores.labels]), *errors])


def _by_label(rows: list[list[Any]]) -> list[list[Any]]:
    return sorted(rows, key=lambda row: row[:2])


def _scores(scores: Evaluation) -> Table:
    rows = [
        [
            label,
            s.gold,
            s.predicted,
            *(f"{100 * r:.1f}" for r in (s.precision, s.recall, s.f1, s.overlap.f1)),
        ]
        for label, s in [*scores.labels.items(), ("All (micro)", scores.micro)]
    ]
    return Table(
        "Scores", ["Label", "Gold", "Found", "Precision", "Recall", "F1", "Overlap F1"], rows
    )


def _confusion(counts: Counter[tuple[str | None, ...]], labels: list[str]) -> Table:
    rows = [
        [gold or "(spurious)", *(counts[gold, predicted] or "" for predicted in [*labels, None])]
        for gold in [*labels, None]
    ]
    note = "Gold labels run down, and predicted ones across. A wrong boundary counts as its label."
    return Table("Confusion between labels", ["", *labels, "(missed)"], rows, note)


def _in_context(text: str, outcome: Outcome) -> Markup:
    gold, predicted = (span.parts if span else () for span in outcome)
    edges = sorted({edge for part in (*gold, *predicted) for edge in part})
    edges = [max(0, edges[0] - _CONTEXT), *edges, min(len(text), edges[-1] + _CONTEXT)]
    pieces = []
    for start, end in pairwise(edges):
        piece = Markup.escape(text[start:end].replace("\r", "").replace("\n", " "))
        for parts, tag in ((predicted, "<u>{}</u>"), (gold, "<mark>{}</mark>")):
            if any(left <= start < end <= right for left, right in parts):
                piece = Markup(tag).format(piece)
        pieces.append(piece)
    return Markup().join(["…" * (edges[0] > 0), *pieces, "…" * (edges[-1] < len(text))])
