"""What the span model and its student share: a manifest, and spans chosen by their scores."""

import math
from dataclasses import dataclass, replace
from typing import Self

from medshot.core.document import Document, Span
from medshot.core.labels import selected
from medshot.core.model import Estimate, Model
from medshot.core.words import Words
from medshot.span.decode import Candidate, decode
from medshot.span.manifest import Manifest


@dataclass(frozen=True, eq=False)
class ScoringModel(Model):
    manifest: Manifest

    @property
    def labels(self) -> list[str]:
        return [label for label in self.manifest.labels if label is not None]

    @property
    def mentions(self) -> dict[str, int]:
        return self.manifest.mentions

    @property
    def dev_f1(self) -> float | None:
        return self.manifest.dev_f1

    @property
    def estimate(self) -> Estimate | None:
        return self.manifest.estimate

    def only(self, labels: list[str]) -> Self:
        reported = selected(self.manifest.labels, labels)
        return replace(self, manifest=replace(self.manifest, labels=reported))

    def with_threshold(self, threshold: float) -> Self:
        return replace(self, manifest=replace(self.manifest, threshold=threshold))

    def _tagged(self, document: Document, words: Words, candidates: list[Candidate]) -> Document:
        spans, text = [], document.text
        for logit, first, last, number in decode(candidates, self.manifest.nesting):
            if label := self.manifest.labels[number]:
                start, end = words.starts.item(first), words.ends.item(last)
                score = round(1 / (1 + math.exp(-logit)), 4)
                spans.append(Span(start, end, label, text[start:end], score))
        return Document(text, spans, id=document.id, fields=document.fields)
