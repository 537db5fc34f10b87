"""A span model's fields of `model.json`."""

import math
from dataclasses import dataclass, field

from medshot.core.errors import MedshotError
from medshot.core.model import Estimate
from medshot.span.features import MAX_WIDTH, USUAL_WIDTH


@dataclass(frozen=True)
class Manifest:
    labels: list[str | None]  # One for each label vector; None competes but is not reported.
    threshold: float = 0.3  # The lowest score that is reported; chosen on development data.
    max_width: int = USUAL_WIDTH  # In words.
    nesting: list[list[int]] = field(default_factory=list)  # Pairs of outer and inner label.
    mentions: dict[str, int] = field(default_factory=dict)
    depth: str = "names"  # What the examples trained: nothing, the labels, or the encoder too.
    dev_f1: float | None = None
    estimate: Estimate | None = None

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise MedshotError("the threshold must be above 0 and below 1")
        if self.max_width not in range(1, MAX_WIDTH + 1):
            raise MedshotError("the width of spans is out of range")
        object.__setattr__(self, "estimate", self.estimate and Estimate(*self.estimate))

    @property
    def lowest_logit(self) -> float:
        return math.log(self.threshold / (1 - self.threshold))
