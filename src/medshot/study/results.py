"""The runs of a comparison, kept in `results.json` as each one finishes."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from medshot.core.errors import MedshotError
from medshot.core.files import staged

FILE = "results.json"


@dataclass(frozen=True)
class Run:
    corpus: str
    method: str
    budget: str
    seed: int  # Under cross-validation, the fold too.
    recipe: str  # A hash of the data and settings, which tells whether the run is still valid.
    settings: dict[str, Any]
    training_words: int
    precision: float
    recall: float
    f1: float
    f1_by_label: dict[str, float]
    learning_seconds: float
    words_a_second: float
    remarks: list[str]

    @property
    def key(self) -> tuple[str, str, str, int]:
        return self.corpus, self.method, self.budget, self.seed


@dataclass
class Results:
    corpora: dict[str, dict[str, Any]] = field(default_factory=dict)
    runs: dict[tuple[str, str, str, int], Run] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).exists():
            return cls()
        try:
            stored = json.loads((folder / FILE).read_text("utf-8"))
            runs = [Run(**run) for run in stored["runs"]]
            return cls(stored["corpora"], {run.key: run for run in runs})
        except (LookupError, TypeError, ValueError):
            raise MedshotError(f"{folder / FILE}: not the results of a comparison") from None

    def save(self, folder: Path) -> None:
        stored = {"corpora": self.corpora, "runs": list(map(asdict, self.runs.values()))}
        with staged(folder / FILE) as draft:
            draft.write_text(json.dumps(stored, indent=1) + "\n", "utf-8")
