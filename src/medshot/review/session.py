"""A project being reviewed. The database is the truth, and the model follows it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import RLock
from typing import Any, Self

from medshot.core.document import Document, Span
from medshot.core.errors import MedshotError
from medshot.core.model import opened_model
from medshot.core.words import split_words
from medshot.formats.project import Decision, Mention, Passage, Project
from medshot.review.chooser import MOST_BLOCKS, Chooser
from medshot.review.learner import Learner
from medshot.span.model import SpanModel, open_span_model

View = dict[str, Any]

MOST_LABELS = 100
_BASE = "starting-model"
_BLOCKS_AT_START = 4


def open_project(folder: Path, labels: list[str], model: Path | None) -> tuple[Project, SpanModel]:
    """A project keeps a copy of the model that it began from, if that is not the bundled one."""
    given = None
    if model:
        with opened_model(model) as (method, fields):
            if method != "span":
                raise MedshotError(f"only a span model can go on learning, and this is {method}")
            given = SpanModel.load(model, fields)
    project = Project.create(folder)
    if given:
        given.save(folder / _BASE)
    base = open_span_model(folder / _BASE) if (folder / _BASE).exists() else None
    project.add_labels(labels or project.labels() or (base or open_span_model()).labels)
    if base is None:
        base = open_span_model()
        # The default labels have vectors of their own. Any other set is found by name, as in `tag`.
        if project.labels()[: len(base.labels)] != base.labels:
            base = base.by_name(project.labels())
    return project, base


class Session:
    def __init__(self, project: Project, base: SpanModel, passages: Iterator[Passage]) -> None:
        self.project, self._learner = project, Learner(base)
        self._chooser, self._lock = Chooser(passages, base), RLock()
        self._decisions: list[Decision] = []
        self._state: object = None
        self._current: Passage | None = None
        self._reader = ThreadPoolExecutor(1)
        self._catch_up()
        for _ in range(_BLOCKS_AT_START):
            self._read_more()
        for _ in range(MOST_BLOCKS - _BLOCKS_AT_START):
            self._reader.submit(self._read_more)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.shutdown(cancel_futures=True)

    def model(self) -> SpanModel:
        with self._lock:
            self._catch_up()
            return self._learner.model

    def next(self) -> View:
        """The same passage until it is decided, so that a reload goes on where it was."""
        with self._lock:
            model, done = self.model(), {decision.key for decision in self._decisions}
            if self._current is None or self._current.key in done:
                self._current = self._chooser.best(model, self._learner.covariances, done)
                self._reader.submit(self._read_more)
            if self._current is None:
                return self.summary() | {"passage": None}
            found = [(s.start, s.end, s.label) for s in model.tag(self._current.text).spans or ()]
            return self._view(self._current, found, found, 0)

    def earlier(self, position: int) -> View:
        with self._lock:
            self._catch_up()
            if not 0 <= position < len(self._decisions):
                return self.next()
            decision = self._decisions[position]
            spans = decision.suggested if decision.spans is None else decision.spans
            view = self._view(decision.passage, spans, decision.suggested, decision.id)
            return view | {"skipped_before": decision.spans is None}

    def decide(
        self,
        passage: Passage,
        spans: Sequence[Mention] | None,
        suggested: Sequence[Mention],
        version: int,
    ) -> int:
        marked = Document(passage.text, [Span(*span) for span in [*(spans or ()), *suggested]])
        if {span.label for span in marked.spans or ()} - set(self.project.labels()):
            raise MedshotError("a span has a label that the project lacks")
        return self.project.decide(passage, spans and sorted(set(spans)), suggested, version)

    def undo(self, id: int) -> View:
        decision, version = self.project.undo(id)
        spans = decision.suggested if decision.spans is None else decision.spans
        with self._lock:
            self._current = self._current if version else decision.passage
            return self._view(decision.passage, spans, decision.suggested, version)

    def add_label(self, name: str) -> View:
        if not (name := " ".join(name.split())).isprintable() or not 0 < len(name) <= 100:
            raise MedshotError("a label needs a name, of up to 100 characters")
        if len(self.project.labels()) >= MOST_LABELS:
            raise MedshotError(f"a project can have {MOST_LABELS} labels")
        self.model().by_name([name])  # Fails now, and not at every later start, if it cannot.
        self.project.add_labels([name])
        return self.summary()

    def summary(self) -> View:
        with self._lock:
            mentions = self.model().mentions
            accepted = [d for d in self._decisions if d.spans is not None]
            return {
                "labels": [{"name": name, "mentions": count} for name, count in mentions.items()],
                "accepted": len(accepted),
                "decided": len(self._decisions),
                # For each passage: the model's right spans, and its spans and the user's together.
                "curve": [
                    (
                        len({*d.suggested} & {*(d.spans or ())}),
                        len(d.suggested) + len(d.spans or ()),
                    )
                    for d in accepted
                ],
            }

    def _view(
        self, passage: Passage, spans: Sequence[Mention], suggested: Sequence[Mention], version: int
    ) -> View:
        summary, words = self.summary(), split_words(passage.text)
        keys = [decision.key for decision in self._decisions]
        return summary | {
            "passage": passage._asdict(),
            "key": passage.key,
            "position": keys.index(passage.key) if passage.key in keys else len(keys),
            "words": list(zip(words.starts.tolist(), words.ends.tolist(), strict=True)),
            "spans": spans,
            "suggested": suggested,
            "version": version,
        }

    def _catch_up(self) -> None:
        self._decisions = self.project.decisions()
        labels = self.project.labels()  # Read second, so that it has every label that they use.
        if (state := (labels, [decision.id for decision in self._decisions])) != self._state:
            self._learner.learn(labels, self._decisions)
            self._state = state

    def _read_more(self) -> None:
        self._chooser.read_more(self._learner.model, {d.key for d in self._decisions})
