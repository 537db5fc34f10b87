"""Run methods on corpora, at several budgets and seeds, skipping what is already done."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextvars import Context
from dataclasses import asdict
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from medshot import api
from medshot.core.document import Document
from medshot.core.errors import MedshotError, collected_warnings, located
from medshot.core.extras import has_extra
from medshot.core.labels import labels_of
from medshot.core.memory import remembering
from medshot.core.model import Model
from medshot.core.progress import Progress
from medshot.core.sampling import word_count
from medshot.formats.records import to_record
from medshot.learner import Settings
from medshot.span.model import open_span_model
from medshot.study.plan import NAMES_ONLY, Plan, examples_for, is_few_shot
from medshot.study.results import Results, Run
from medshot.study.splits import Split, capped, fold

_HELD_OUT_PARTS = 5  # A corpus with no test part gives up one part in this many.
_TIMED_WORDS = 2000


def compare(
    corpora: Mapping[str, Split], plan: Plan, folder: Path, progress: Progress
) -> Iterator[Run]:
    """Yield each new run, once it is safely in the folder's results."""
    results, runner = Results.load(folder), _Runner(plan, folder, progress)
    for name, whole in corpora.items():
        with located(name):
            splits = [_split_for(whole, plan, seed) for seed in range(plan.folds or plan.seeds)]
        facts = _facts(splits[0]) | {"folds": plan.folds}
        if results.corpora.setdefault(name, facts) != facts:
            raise MedshotError(f"{folder}: holds runs on other documents of {name}; name another")
        with remembering():
            for budget, (seed, split) in product(plan.budgets, enumerate(splits)):
                for method in ["span"] if budget == NAMES_ONLY else plan.methods:
                    key, recipe = (name, method, budget, seed), runner.recipes[method]
                    if key in results.runs and results.runs[key].recipe == recipe:
                        continue
                    with located(f"{name}, {method}, {budget}"):
                        results.runs[key] = runner.run(split, *key)
                    results.save(folder)
                    yield results.runs[key]


def _split_for(whole: Split, plan: Plan, seed: int) -> Split:
    if plan.folds:
        whole = fold(whole, seed, plan.folds)
    elif not whole.test:
        whole = fold(whole, 0, _HELD_OUT_PARTS)
    limits = plan.train_words, plan.dev_words or plan.test_words, plan.test_words
    return Split(*map(capped, whole, limits))


def _facts(split: Split) -> dict[str, Any]:
    labels = Counter(span.label for document in split.test for span in document.spans or ())
    return {
        "documents": _hash([list(map(to_record, part)) for part in split]),
        "train_words": word_count(split.train),
        "train_mentions": sum(len(document.spans or ()) for document in split.train),
        "test_words": word_count(split.test),
        "test_mentions": dict(labels.most_common()),
    }


def _hash(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class _Runner:
    def __init__(self, plan: Plan, folder: Path, progress: Progress) -> None:
        self._plan, self._folder, self._progress = plan, folder, progress
        self._source_hash = _hash([list(map(to_record, source)) for source in plan.sources])
        self._source_recipes: dict[str, tuple[str, dict[str, Any]]] = {}
        self.recipes = {method: self._recipe(method) for method in plan.methods}

    def _recipe(self, method: str) -> str:
        """Also checks the settings, so that a slip shows before hours of other runs."""
        if method == "span":
            chosen = Settings.checked(self._plan.settings.get(method, {}))
            return _hash([open_span_model().vectors.tolist(), asdict(chosen), has_extra("train")])
        from medshot.methods.learning import checked_settings, source_recipe

        given = self._plan.settings.get(method, {})
        settings = checked_settings(method, given).model_dump()
        if self._plan.sources and (recipe := source_recipe(method, given)):
            self._source_recipes[method] = recipe
            return _hash([settings, self._source_hash])
        return _hash(settings)

    def run(self, split: Split, corpus: str, method: str, budget: str, seed: int) -> Run:
        plan, settings = self._plan, dict(self._plan.settings.get(method, {}))
        with collected_warnings() as remarks:
            sources = self._sources(method)
            examples = examples_for(budget, split.train, seed)
            started = time.perf_counter()
            if budget == NAMES_ONLY:
                model = api.load(labels=labels_of(split.train))
            else:
                model = api.learn(
                    examples,
                    method=method,
                    # A dev set would hold far more annotations than a few-shot budget allows.
                    dev=None if is_few_shot(budget) else split.dev or None,
                    seed=seed,
                    settings=settings,
                    sources=sources,
                    device=plan.device,
                    progress=self._progress,
                )
            seconds = time.perf_counter() - started
            scores = api.evaluate(split.test, model, progress=self._progress)
        return Run(
            *(corpus, method, budget, seed, self.recipes[method], settings, word_count(examples)),
            *(scores.micro.precision, scores.micro.recall, scores.micro.f1),
            {label: score.f1 for label, score in scores.labels.items() if score.gold},
            seconds,
            Context().run(_speed, model, capped(split.test, _TIMED_WORDS)),  # With no memory.
            list(map(str, remarks)),
        )

    def _sources(self, method: str) -> list[list[Document] | Model]:
        """The source corpora, and the model trained on them, which is made only once."""
        if method not in self._source_recipes:
            return []
        from medshot.methods.learning import learn_method

        plan, (family, settings) = self._plan, self._source_recipes[method]
        path = self._folder / "sources" / f"{family}-{_hash([settings, self._source_hash])}"
        if not path.exists():
            options: dict[str, Any] = {"device": plan.device, "seed": 0, "progress": self._progress}
            learn_method(family, [], [], plan.sources, settings, **options).save(path)
        return [api.load(path, device=plan.device), *plan.sources]


def _speed(model: Model, documents: list[Document]) -> float:
    started = time.perf_counter()
    return word_count(list(model.tag_many(documents))) / (time.perf_counter() - started)
