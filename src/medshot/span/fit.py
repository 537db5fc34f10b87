"""Fit label vectors to span vectors: logistic regression, pulled towards the names' vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medshot.span.encoder import Floats

# The prior's standard deviations, chosen on development data. A few examples hold far more
# entities than real text does, so they have little say in the bias.
_WEIGHT_SPREAD, _BIAS_SPREAD = 0.6, 0.25
_MOST_STEPS, _CLOSE_ENOUGH = 40, 0.02  # In nats that one more step could gain.
_NEGLIGIBLE_CURVATURE = 1e-3


class Evidence(NamedTuple):
    """Spans, each with an answer and a weight for every label."""

    spans: Floats  # Their vectors, each with a last 1 for the bias.
    targets: NDArray[np.bool_]
    weights: Floats

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Fit(NamedTuple):
    vectors: Floats
    covariances: Floats  # How unsure each vector is, by Laplace's approximation.


def with_bias(vectors: Floats) -> Floats:
    return np.column_stack([vectors, np.ones(len(vectors), np.float32)])


def sigmoid(logits: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(np.minimum(-logits, 80)))
    return chances


def fit_vectors(evidence: Evidence, prior: Floats, start: Floats | None = None) -> Fit:
    """Newton's method, for all labels at once. From a nearby `start` it takes a step or two."""
    spans, targets, weights = evidence.spans, evidence.targets.T, evidence.weights.T
    signs, weights = np.where(targets, np.float32(-1), np.float32(1)), weights.copy()
    pull = np.array([*[_WEIGHT_SPREAD] * (prior.shape[1] - 1), _BIAS_SPREAD], np.float32) ** -2
    vectors = (prior if start is None else start).copy()
    wrongness = signs * (vectors @ spans.T)
    covariances = np.zeros((*prior.shape, prior.shape[1]), np.float32)

    def loss(label: int, vector: Floats, wrong: Floats) -> float:
        softplus = np.maximum(wrong, 0) + np.log1p(np.exp(-abs(wrong)))
        return float(weights[label] @ softplus + pull @ (vector - prior[label]) ** 2 / 2)

    moving = list(range(len(prior)))
    for _ in range(_MOST_STEPS):
        chances = sigmoid(wrongness[moving])
        gradients = (weights[moving] * signs[moving] * chances) @ spans
        gradients += pull * (vectors - prior)[moving]
        for label, chance in zip(moving, chances, strict=True):
            curvature = weights[label] * chance * (1 - chance)
            rows = np.flatnonzero(curvature > _NEGLIGIBLE_CURVATURE)
            scaled = spans[rows] * np.sqrt(curvature[rows, None])
            covariances[label] = np.linalg.inv(scaled.T @ scaled + np.diag(pull))
        steps = np.einsum("lij,lj->li", covariances[moving], gradients)
        unsettled = (steps * gradients).sum(1) > 2 * _CLOSE_ENOUGH
        moving, steps = (
            [label for label, goes in zip(moving, unsettled, strict=True) if goes],
            steps[unsettled],
        )
        if not moving:
            break
        for label, step, change in zip(
            moving, steps, signs[moving] * (steps @ spans.T), strict=True
        ):
            before, size = loss(label, vectors[label], wrongness[label]), np.float32(1)
            while size > 1e-3 and (
                loss(label, vectors[label] - size * step, wrongness[label] - size * change) > before
            ):
                size /= 2
            vectors[label] -= size * step
            wrongness[label] -= size * change
    return Fit(vectors, covariances)
