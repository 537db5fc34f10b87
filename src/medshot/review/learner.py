"""A model that is refitted after each passage."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from medshot.core.document import Document, Span
from medshot.core.labels import folded
from medshot.core.progress import silent
from medshot.core.remarks import Remarks
from medshot.formats.project import Decision
from medshot.span.evidence import gather_evidence
from medshot.span.examples import make_examples
from medshot.span.features import MAX_WIDTH
from medshot.span.fit import Evidence, fit_vectors
from medshot.span.manifest import Manifest
from medshot.span.model import SpanModel

_LEAST_SHARE = 0.05  # Of the easy negatives. The first passages keep more.


class Learner:
    """Labels start from the vectors that `base` has for them, or else from their names."""

    def __init__(self, base: SpanModel) -> None:
        self._base = base
        self._prior = base.vectors[:0]
        self._evidence: dict[int, list[Evidence]] = {}  # By decision.
        self.model = replace(
            base,
            vectors=self._prior,
            terms={},
            manifest=replace(base.manifest, labels=[], nesting=[]),
        )
        self.covariances = np.zeros(0, np.float32)

    def learn(self, labels: list[str], decisions: Sequence[Decision]) -> None:
        """Catch up with a project's labels, which only grow, and its accepted passages."""
        if len(labels) > len(self._prior):
            self._add(labels)
        accepted = [decision for decision in decisions if decision.spans is not None]
        known, self._evidence = self._evidence, {}
        for number, decision in enumerate(accepted):
            self._evidence[decision.id] = known.get(decision.id) or self._gather(decision, number)
        blank = Evidence(self._prior[:0], *(np.zeros((0, 0), kind) for kind in (bool, np.float32)))
        parts = [blank, *(part for parts in self._evidence.values() for part in parts)]
        evidence = Evidence.joined([_widened(part, len(labels)) for part in parts])
        vectors, self.covariances = fit_vectors(evidence, self._prior, self.model.vectors)
        counts = Counter(label for decision in accepted for _, _, label in decision.spans or ())
        manifest = replace(self.model.manifest, mentions={label: counts[label] for label in labels})
        self.model = replace(self.model, vectors=vectors, manifest=manifest)

    def _add(self, labels: list[str]) -> None:
        base, terms = self._base, dict(self.model.terms)
        rows = {folded(label): row for row, label in enumerate(base.manifest.labels) if label}
        new = []
        for number, label in list(enumerate(labels))[len(self._prior) :]:
            row = rows.get(folded(label))
            new.append(base.by_name([label]).vectors[0] if row is None else base.vectors[row])
            if row is not None and row in base.terms:
                terms[number] = base.terms[row]
        self._prior = np.vstack([self._prior, *new])
        own = base.manifest
        manifest = Manifest(
            [*labels],
            own.threshold,
            own.max_width,
            depth=own.depth if own.depth == "encoder" else "labels",
        )
        self.model = replace(
            self.model,
            manifest=manifest,
            vectors=np.vstack([self.model.vectors, *new]),
            terms=terms,
        )

    def _gather(self, decision: Decision, number: int) -> list[Evidence]:
        model, n_labels = self.model, decision.n_labels
        document = Document(decision.passage.text, [Span(*span) for span in decision.spans or ()])
        # The page draws only whole words, and what is too long to learn is still kept for export.
        examples = make_examples([document], model.labels, model.encoder, Remarks())
        longest = max((m.last - m.first + 1 for e in examples for m in e.positives), default=0)
        width = min(MAX_WIDTH, max(model.manifest.max_width, longest * 3 // 2))
        self.model = replace(model, manifest=replace(model.manifest, max_width=width))
        share = max(_LEAST_SHARE, 10 / (10 + number))
        vectors = model.vectors[:n_labels]
        return gather_evidence(model.encoder, examples, vectors, width, decision.id, silent, share)


def _widened(part: Evidence, n_labels: int) -> Evidence:
    """With no weight for the labels that were added after it."""
    if not (missing := n_labels - part.targets.shape[1]):
        return part
    more = (0, 0), (0, missing)
    return Evidence(part.spans, np.pad(part.targets, more), np.pad(part.weights, more))
