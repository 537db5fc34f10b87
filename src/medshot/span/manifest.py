"""`model.json`, which describes a model folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from medshot.core.errors import MedshotError
from medshot.span.features import MAX_WIDTH, USUAL_WIDTH

FILE = "model.json"
FORMAT_VERSION = 1
_HEADER = {"format_version": FORMAT_VERSION, "method": "span"}


@dataclass(frozen=True)
class Manifest:
    labels: list[str | None]  # One for each label vector; None competes but is not reported.
    threshold: float  # The lowest score that is reported.
    max_width: int = USUAL_WIDTH  # In words.
    nesting: list[tuple[int, int]] = field(default_factory=list)  # Outer and inner label.
    mentions: dict[str, int] = field(default_factory=dict)  # How many each label was fitted to.
    dev_f1: float | None = None

    def __post_init__(self) -> None:
        if not (0 < self.threshold < 1 and self.max_width in range(1, MAX_WIDTH + 1)):
            raise MedshotError("the threshold or the width of spans is out of range")

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(_HEADER | asdict(self), indent=2) + "\n", "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        stored: dict[str, Any] = json.loads((folder / FILE).read_text("utf-8"))
        header = {key: stored.pop(key) for key in _HEADER}
        if header != _HEADER:
            raise MedshotError(
                f"a {header['method']} model of format version {header['format_version']}, and "
                f"this Medshot reads span models of version {FORMAT_VERSION}; upgrade Medshot"
            )
        stored["nesting"] = [(outer, inner) for outer, inner in stored["nesting"]]
        return cls(**stored)
