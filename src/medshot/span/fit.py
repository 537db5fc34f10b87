"""Fit label vectors to span vectors: logistic regression, pulled towards the names' vectors."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from medshot.core.progress import Progress
from medshot.span.encoder import Floats

# The prior's standard deviations, chosen on development data. A few examples hold far more
# entities than real text does, so they have little say in the bias.
_WEIGHT_SPREAD, _BIAS_SPREAD = 0.8, 0.25


def fit_vectors(
    spans: Floats, targets: NDArray[np.bool_], weights: Floats, prior: Floats, progress: Progress
) -> Floats:
    """`targets` and `weights` have a row for each span, and a column for each row of `prior`."""
    spread = np.array([*[_WEIGHT_SPREAD] * spans.shape[1], _BIAS_SPREAD], np.float32)
    signs = np.where(targets, np.float32(-1), np.float32(1))

    def vectors_at(steps: NDArray[np.float64]) -> Floats:
        return prior + steps.reshape(prior.shape).astype(np.float32) * spread

    def loss_and_gradient(steps: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        progress("fitting steps", 1)
        vectors = vectors_at(steps)
        wrongness = signs * (spans @ vectors[:, :-1].T + vectors[:, -1])
        loss = (weights * np.logaddexp(0, wrongness)).sum(dtype=np.float64)
        errors = weights * signs * expit(wrongness)
        gradient = np.column_stack([errors.T @ spans, errors.sum(0)]) * spread
        return loss + steps @ steps / 2, gradient.ravel() + steps

    options = {"maxiter": 300, "ftol": 1e-5}
    start = np.zeros(prior.size)
    return vectors_at(
        minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    )
