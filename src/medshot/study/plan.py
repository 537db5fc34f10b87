"""What a comparison is to run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.evaluation.sampling import sample

NAMES_ONLY = "0"


@dataclass(frozen=True)
class Plan:
    methods: Sequence[str]
    budgets: Sequence[str]  # Shots, as "5"; a share of the sentences, as "10%"; or "all".
    seeds: int
    folds: int | None = None  # Cross-validate, with a run for each fold in place of each seed.
    train_words: int | None = None
    dev_words: int | None = None
    test_words: int | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # By method.
    sources: Sequence[list[Document]] = ()
    device: str = "cpu"

    def __post_init__(self) -> None:
        for budget in self.budgets:
            if not re.fullmatch(r"all|0|[1-9]\d*|[1-9]\d?%", budget):
                raise MedshotError(
                    f"a budget is a number of shots, a percentage or all, not {budget}"
                )
        if NAMES_ONLY in self.budgets and "span" not in self.methods:
            raise MedshotError("only span works from label names alone, with a budget of 0")
        for method in self.settings.keys() - set(self.methods):
            raise MedshotError(f"settings were given for {method}, which is not being compared")


def is_few_shot(budget: str) -> bool:
    return budget.isdecimal()


def budget_order(budget: str) -> tuple[bool, int]:
    return not is_few_shot(budget), 100 if budget == "all" else int(budget.rstrip("%"))


def examples_for(budget: str, train: list[Document], seed: int) -> list[Document]:
    if budget == NAMES_ONLY:
        return []
    if is_few_shot(budget):
        return sample(train, shots=int(budget), seed=seed)
    return train if budget == "all" else sample(train, fraction=int(budget[:-1]) / 100, seed=seed)
