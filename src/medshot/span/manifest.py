"""A span model's fields of `model.json`."""

from dataclasses import dataclass, field

from medshot.core.errors import MedshotError
from medshot.span.features import MAX_WIDTH, USUAL_WIDTH


@dataclass(frozen=True)
class Manifest:
    labels: list[str | None]  # One for each label vector; None competes but is not reported.
    threshold: float = 0.3  # The lowest score that is reported; chosen on development data.
    max_width: int = USUAL_WIDTH  # In words.
    nesting: list[list[int]] = field(default_factory=list)  # Pairs of outer and inner label.
    mentions: dict[str, int] = field(default_factory=dict)
    dev_f1: float | None = None

    def __post_init__(self) -> None:
        if not (0 < self.threshold < 1 and self.max_width in range(1, MAX_WIDTH + 1)):
            raise MedshotError("the threshold or the width of spans is out of range")
