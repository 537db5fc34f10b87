"""Fit label vectors to annotated notes, and then to the model's own reading of unannotated ones."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.progress import Progress
from medshot.core.remarks import Remarks
from medshot.span.evidence import gather_evidence
from medshot.span.examples import make_examples, nesting_of
from medshot.span.features import MAX_WIDTH, USUAL_WIDTH
from medshot.span.fit import Evidence, fit_vectors
from medshot.span.model import SpanModel

_UNLABELLED_WEIGHT = 1500  # The unannotated text counts for at most this many annotated words,
_MOST_TRUST = 0.1  # and none of its words for more than this.


class Lesson:
    """Annotated notes as `untaught` sees them. It knows the labels only by name."""

    def __init__(
        self, untaught: SpanModel, documents: Sequence[Document], seed: int, progress: Progress
    ) -> None:
        self.untaught, self._seed, self._progress = untaught, seed, progress
        with Remarks() as remarks:
            self._examples = make_examples(documents, untaught.labels, untaught.encoder, remarks)
        positives = [mention for example in self._examples for mention in example.positives]
        if not positives:
            raise MedshotError("none of the marked mentions can be used")
        longest = max(mention.last - mention.first + 1 for mention in positives)
        counts = Counter(mention.label for mention in positives)
        manifest = replace(
            untaught.manifest,
            max_width=min(MAX_WIDTH, max(USUAL_WIDTH, longest * 3 // 2)),
            depth="labels",
            nesting=nesting_of(self._examples),
            mentions={label: counts[number] for number, label in enumerate(untaught.labels)},
        )
        self._evidence = gather_evidence(
            untaught.encoder, self._examples, untaught.vectors, manifest.max_width, seed, progress
        )
        for (
            part
        ) in self._evidence:  # A label that only a term list gave is not marked in the notes.
            part.weights[:, [not counts[row] for row in range(len(untaught.labels))]] = 0
        vectors = fit_vectors(Evidence.joined(self._evidence), untaught.vectors).vectors
        self.model = replace(untaught, vectors=vectors, manifest=manifest)

    def without(self, notes: Container[int]) -> SpanModel:
        """The model that the other annotated notes give, which are counted from 0."""
        pairs = zip(self._examples, self._evidence, strict=True)
        parts = [part for example, part in pairs if example.note not in notes]
        return self._refitted(parts) if parts else self.untaught

    def with_unlabelled(self, texts: Sequence[Document]) -> SpanModel:
        """Self-training. The small weight keeps the model from drifting away from the examples."""
        model = self.model
        tagged = model.tag_many(texts, progress=self._progress)
        examples = make_examples(tagged, model.labels, model.encoder, Remarks())
        words = sum(len(example.window.owned) for example in examples)
        weight = np.float32(min(_MOST_TRUST, _UNLABELLED_WEIGHT / max(words, 1)))
        width = model.manifest.max_width
        guessed = gather_evidence(
            model.encoder, examples, model.vectors, width, self._seed, self._progress, share=0.02
        )
        parts = [part._replace(weights=weight * part.weights) for part in guessed]
        return self._refitted([*self._evidence, *parts])

    def _refitted(self, parts: list[Evidence]) -> SpanModel:
        fit = fit_vectors(Evidence.joined(parts), self.untaught.vectors, self.model.vectors)
        return replace(self.model, vectors=fit.vectors)
