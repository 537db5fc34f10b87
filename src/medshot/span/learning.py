"""From annotated notes to a model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.labels import labels_of
from medshot.core.progress import Progress
from medshot.span.encoder import Encoder, Floats, Scored
from medshot.span.examples import Example, make_examples, nesting_of
from medshot.span.features import MAX_WIDTH, USUAL_WIDTH
from medshot.span.fit import fit_vectors
from medshot.span.manifest import Manifest
from medshot.span.model import SpanModel
from medshot.span.runtime import in_parallel

_SAMPLE_WORDS = 10_000  # Beyond this many words, a smaller share of the negatives is kept.


def learn_labels(
    encoder: Encoder, documents: Sequence[Document], seed: int, progress: Progress
) -> SpanModel:
    labels = labels_of(documents)
    examples = make_examples(documents, labels, encoder)
    positives = [mention for example in examples for mention in example.positives]
    if not positives:
        raise MedshotError("none of the marked mentions can be used")
    longest = max(mention.last - mention.first + 1 for mention in positives)
    max_width = min(MAX_WIDTH, max(USUAL_WIDTH, longest * 3 // 2))
    prior = encoder.name_vectors(labels)
    share = min(1, _SAMPLE_WORDS / sum(len(example.window.owned) for example in examples))

    def sample(number: int) -> tuple[Floats, NDArray[np.bool_], Floats]:
        example = examples[number]
        scored = encoder.score(example.words, example.window, prior, max_width)
        return _sample_spans(example, scored, share, np.random.default_rng([seed, number]))

    samples = []
    for example, part in zip(examples, in_parallel(sample, range(len(examples))), strict=True):
        samples.append(part)
        progress("words", len(example.window.owned))
    spans, targets, weights = map(np.concatenate, zip(*samples, strict=True))
    del samples
    vectors = fit_vectors(spans, targets, weights, prior, progress)

    counts = Counter(mention.label for mention in positives)
    mentions = {label: counts[number] for number, label in enumerate(labels)}
    manifest = Manifest(
        [*labels], max_width=max_width, nesting=nesting_of(examples), mentions=mentions
    )
    return SpanModel(encoder, vectors, manifest)


def _sample_spans(
    example: Example, scored: Scored, share: float, random: np.random.Generator
) -> tuple[Floats, NDArray[np.bool_], Floats]:
    """Every mention, and a sample of the other spans, each weighted to stand for those left out.

    A span is likelier to be kept if it is short, shares an end with a mention, or scores well.
    """
    first, last, logits, vectors = scored
    targets, known = np.zeros(logits.shape, bool), np.ones(logits.shape, bool)
    near = np.zeros(len(first), bool)
    for mention in example.mentions:
        opens, closes = first - mention.first, mention.last - last
        near |= ((opens == 0) | (closes == 0)) & (abs(opens + closes) <= 3)
        if mention.usable:
            targets[:, mention.label] |= (opens == 0) & (closes == 0)
        else:
            known[:, mention.label] &= (opens < 0) | (closes < 0)
    chance = np.where(near, share**0.25, share * np.where(last - first < 3, 1, 0.2))
    chance = np.minimum(1, chance + 100 * expit(logits.max(1)) + targets.any(1))
    kept = random.random(len(first)) < chance
    weights = (known | targets)[kept] / chance[kept, None]
    return vectors[kept], targets[kept], weights.astype(np.float32)
