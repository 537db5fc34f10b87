"""Choose a model's threshold on held-out notes."""

from collections.abc import Sequence
from dataclasses import replace

from medshot.core.document import Document
from medshot.core.progress import Progress
from medshot.evaluation.pairing import pair_up
from medshot.evaluation.scores import exact_f1
from medshot.span.model import SpanModel

_THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def tune_threshold(model: SpanModel, dev: Sequence[Document], progress: Progress) -> SpanModel:
    """Of equally good thresholds, keep the nearest to the model's own."""
    # Decoding takes the best spans first, so a higher threshold only removes some from this.
    generous = model.with_threshold(_THRESHOLDS[0])
    pairs = pair_up(dev, list(generous.tag_many(dev, progress=progress)))

    def f1_at(threshold: float) -> float:
        return exact_f1(
            (gold.spans or (), [s for s in found.spans or () if (s.score or 0) >= threshold])
            for gold, found in pairs
        )

    own = model.manifest.threshold
    best = max(sorted({own, *_THRESHOLDS}, key=lambda threshold: abs(threshold - own)), key=f1_at)
    return replace(model, manifest=replace(model.manifest, threshold=best, dev_f1=f1_at(best)))
