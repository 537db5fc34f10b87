"""Simulate `medshot review`, answering from gold labels: chosen passages against random ones.

Usage: python studies/review.py DATA_FOLDER CHART.svg [dev]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from medshot.core.document import Document
from medshot.core.labels import labels_of
from medshot.core.windows import Window
from medshot.core.words import Words
from medshot.evaluation.scores import exact_f1
from medshot.formats.project import Decision, Passage
from medshot.review.chooser import MOST_BLOCKS, Chooser
from medshot.review.learner import Learner
from medshot.review.passages import dealt
from medshot.span.encoder import Encoder, Floats, Scored
from medshot.span.model import SpanModel, open_span_model
from medshot.study.catalogue import public_corpus
from medshot.study.splits import capped

CORPORA = ("phee", "asq-phi", "e3c", "psytar", "ncbi-disease", "bc5cdr", "bc2gm", "jnlpba")
SEEDS, PASSAGES, POOL_WORDS, TEST_WORDS = 3, 100, 40_000, 10_000
SHARES = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1])  # Of the words in 100 random passages.


class Remembering(Encoder):
    """Encodes each window once, as the runs differ only in their label vectors."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._scored: dict[object, Scored] = {}

    def score(self, words: Words, window: Window, labels: Floats, max_width: int) -> Scored:
        key = (*words.strings[window.seen.start : window.seen.stop], window, max_width)
        if key not in self._scored:
            self._scored[key] = super().score(words, window, labels, max_width)
        scored = self._scored[key]
        return scored._replace(logits=scored.vectors @ labels[:, :-1].T + labels[:, -1])


def reviewed(
    base: SpanModel, pool: list[Document], seed: int, choose: bool
) -> Iterator[tuple[int, SpanModel]]:
    """The words read so far, and the model, after each passage."""
    learner, passages = Learner(base), dealt(pool, Random(seed))
    chooser, decisions, words = Chooser(passages, base), list[Decision](), 0
    learner.learn(base.labels, decisions)
    for _ in range(MOST_BLOCKS * choose):
        chooser.read_more(learner.model, ())
    while True:
        yield words, learner.model
        done = {decision.key for decision in decisions}
        passage = (
            chooser.best(learner.model, learner.covariances, done) if choose else next(passages)
        )
        assert passage is not None
        gold = gold_in(passage, pool[int(passage.note)])
        decisions.append(Decision(len(decisions), passage.key, passage, gold, [], len(base.labels)))
        learner.learn(base.labels, decisions)
        words += len(passage.text.split())


def gold_in(passage: Passage, note: Document) -> list[tuple[int, int, str]]:
    moved = ((s.start - passage.start, s.end - passage.start, s.label) for s in note.spans or ())
    return [
        (start, end, label)
        for start, end, label in moved
        if start >= 0 and end <= len(passage.text)
    ]


def curves(name: str, data: Path, part: str) -> tuple[float, NDArray[np.float64]]:
    """The words in 100 random passages, and mean F1 at each share of them: random, then chosen."""
    corpus, bundled = public_corpus(name, data), open_span_model()
    pool, test = corpus.train, corpus.test
    if part == "dev":
        pool, test = (pool, corpus.dev) if corpus.dev else (pool[::2], pool[1::2])
    pool = [replace(note, id=number) for number, note in enumerate(capped(pool, POOL_WORDS))]
    test = capped(test, TEST_WORDS)
    base = replace(bundled, encoder=Remembering(bundled.encoder.folder)).by_name(labels_of(pool))

    def f1(model: SpanModel) -> float:
        found = replace(model, manifest=replace(model.manifest, max_width=16)).tag_many(
            test, jobs=1
        )
        return 100 * exact_f1(
            (a.spans or (), b.spans or ()) for a, b in zip(test, found, strict=True)
        )

    budgets, scores = [], []
    for seed in range(SEEDS):
        at_random = list(islice(reviewed(base, pool, seed, False), PASSAGES + 1))
        budget = at_random[-1][0]
        chosen = []
        for step in reviewed(base, pool, seed, True):
            if step[0] > budget:
                break
            chosen.append(step)
        budgets.append(budget)
        scores.append(
            [
                [
                    f1([model for words, model in run if words <= share * budget][-1])
                    for share in SHARES
                ]
                for run in (at_random, chosen)
            ]
        )
    return float(np.mean(budgets)), np.mean(scores, 0)


def chart(results: dict[str, NDArray[np.float64]]) -> str:
    parts = []
    for number, (name, scores) in enumerate(results.items()):
        low, high = np.floor(scores.min()), np.ceil(scores.max())
        xs, (random, chosen) = 30 + 170 * SHARES, 140 - 110 * (scores - low) / (high - low)
        parts += [
            f'<g transform="translate({220 * (number % 4)} {25 + 175 * (number // 4)})">',
            f'<text x="30" y="18" font-weight="600">{name}</text>',
            f'<text x="5" y="34">{high:.0f}</text><text x="5" y="144">{low:.0f}</text>',
            *(f'<text x="{27 + 1.55 * n}" y="158">{n}%</text>' for n in (0, 50, 100)),
            f'<path d="M30 28V142H200M30 {random[-1]:.0f}H200" stroke="#ccc" fill="none"/>',
        ]
        for ys, style in [(random, '"#E69F00" stroke-dasharray="5 3"'), (chosen, '"#0072B2"')]:
            points = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True))
            parts.append(
                f'<polyline points="{points}" fill="none" stroke-width="2" stroke={style}/>'
            )
        parts.append("</g>")
    title = "F1 by words read, as a share of 100 random passages. Solid: chosen. Dashed: random."
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 375" font-size="12"',
            ' font-family="sans-serif"><rect width="880" height="375" fill="#fff"/>',
            f'<text x="30" y="18">{title}</text>',
            *parts,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    data, picture, part, *_ = *sys.argv[1:], "test"
    results = {}
    print("| Corpus | Words | Names | Random, half | All | Chosen, half | All | Reached at |")
    for name in CORPORA:
        words, results[name] = curves(name, Path(data), part)
        random, chosen = results[name]
        reached = [f"{share:.0%}" for share in SHARES[chosen >= random[-1]]] or ["not reached"]
        cells = " | ".join(f"{f1:.1f}" for f1 in (random[0], *random[[5, -1]], *chosen[[5, -1]]))
        print(f"| {name} | {words:,.0f} | {cells} | {reached[0]} |", flush=True)
    Path(picture).write_text(chart(results), "utf-8")
