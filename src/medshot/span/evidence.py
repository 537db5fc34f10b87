"""The spans of annotated windows, sampled and weighted for fitting."""

from collections.abc import Sequence

import numpy as np

from medshot.core.parallel import in_parallel
from medshot.core.progress import Progress
from medshot.span.encoder import Encoder, Floats
from medshot.span.examples import Example
from medshot.span.features import placed
from medshot.span.fit import Evidence, sigmoid, with_bias

_SAMPLE_WORDS = 10_000  # Beyond this many words, a smaller share of the negatives is kept.


def gather_evidence(
    encoder: Encoder,
    examples: Sequence[Example],
    vectors: Floats,
    max_width: int,
    seed: int,
    progress: Progress,
    share: float | None = None,
) -> list[Evidence]:
    """For each window, every mention and a sample of the other spans, weighted to stand for all.

    A span is likelier to be kept if it is short, shares an end with a mention, or scores well.
    """
    words = sum(len(example.window.owned) for example in examples)
    rate = share or min(1, _SAMPLE_WORDS / max(words, 1))

    def sample(number: int) -> Evidence:
        example = examples[number]
        first, last, logits, spans = encoder.score(
            example.words, example.window, vectors, max_width
        )
        exact, near, inside = placed(first, last, [(m.first, m.last) for m in example.mentions])
        usable = np.array([mention.usable for mention in example.mentions], bool)
        labels = np.eye(len(vectors), dtype=bool)[[mention.label for mention in example.mentions]]
        targets, unknown = (exact & usable) @ labels, (inside & ~usable) @ labels
        chance = np.where(near.any(1), rate**0.25, rate * np.where(last - first < 3, 1, 0.2))
        chance = np.minimum(1, chance + 30 * sigmoid(logits.max(1)) + targets.any(1))
        kept = np.random.default_rng([seed, number]).random(len(first)) < chance
        weights = (targets | ~unknown)[kept] / chance[kept, None]
        return Evidence(with_bias(spans[kept]), targets[kept], weights.astype(np.float32))

    parts = []
    samples = in_parallel(sample, range(len(examples)), len(examples))
    for example, part in zip(examples, samples, strict=True):
        parts.append(part)
        progress("words", len(example.window.owned))
    return parts
