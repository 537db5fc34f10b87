"""The span model: an encoder, and a vector for each label."""

import math
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save

from medshot.core.document import Document, Span
from medshot.core.errors import MedshotError
from medshot.core.labels import selected
from medshot.core.model import Model, opened_model
from medshot.core.progress import Progress
from medshot.core.windows import Window
from medshot.core.words import Words, split_words
from medshot.span import encoder
from medshot.span.decode import Candidate, decode
from medshot.span.encoder import Encoder, Floats
from medshot.span.manifest import Manifest
from medshot.span.runtime import in_parallel

BUNDLED = Path(__file__).parent / "bundled"
_VECTORS, _ENCODER = "labels.safetensors", "encoder"


class _Job(NamedTuple):
    document: Document
    words: Words
    window: Window


@dataclass(frozen=True, eq=False)
class SpanModel(Model):
    encoder: Encoder = field(repr=False)
    vectors: Floats = field(repr=False)
    manifest: Manifest

    @property
    def labels(self) -> list[str]:
        return [label for label in self.manifest.labels if label is not None]

    @property
    def mentions(self) -> dict[str, int]:
        return self.manifest.mentions

    @property
    def dev_f1(self) -> float | None:
        return self.manifest.dev_f1

    def _tag(self, documents: Iterable[Document], progress: Progress) -> Iterator[Document]:
        jobs = self._jobs(documents)
        found: list[Candidate] = []
        for (document, words, window), candidates in in_parallel(self._search, jobs):
            found += candidates
            progress("words", len(window.owned))
            if window.owned.stop == len(words.strings):
                yield replace(document, spans=list(self._spans(document.text, words, found)))
                found = []

    def _jobs(self, documents: Iterable[Document]) -> Iterator[_Job]:
        for document in documents:
            words = split_words(document.text)
            windows = self.encoder.windows(words) if words.strings else [Window(range(0), range(0))]
            yield from (_Job(document, words, window) for window in windows)

    def _search(self, job: _Job) -> tuple[_Job, list[Candidate]]:
        if not job.window.owned:
            return job, []
        threshold, width = self.manifest.threshold, self.manifest.max_width
        first, last, logits, _ = self.encoder.score(job.words, job.window, self.vectors, width)
        above = np.flatnonzero(logits >= math.log(threshold / (1 - threshold)))
        rows, labels = np.divmod(above, len(self.vectors))
        columns = (logits[rows, labels], first[rows], last[rows], labels)
        return job, list(map(Candidate, *(column.tolist() for column in columns)))

    def _spans(self, text: str, words: Words, candidates: list[Candidate]) -> Iterator[Span]:
        for logit, first, last, number in decode(candidates, self.manifest.nesting):
            if label := self.manifest.labels[number]:
                start, end = int(words.starts[first]), int(words.ends[last])
                yield Span(start, end, label, text[start:end], round(1 / (1 + math.exp(-logit)), 4))

    def by_name(self, labels: list[str]) -> Self:
        """A model on the same encoder that finds `labels` from their names alone."""
        vectors = self.encoder.name_vectors(labels)
        return replace(self, vectors=vectors, manifest=Manifest([*labels]))

    def only(self, labels: list[str]) -> Self:
        reported = selected(self.manifest.labels, labels)
        return replace(self, manifest=replace(self.manifest, labels=reported))

    def _write(self, folder: Path) -> dict[str, Any]:
        (folder / _ENCODER).mkdir()
        for name in encoder.FILES:
            shutil.copyfile(self.encoder.folder / name, folder / _ENCODER / name)
        (folder / _VECTORS).write_bytes(save({"vectors": np.ascontiguousarray(self.vectors)}))
        return {"method": "span", **asdict(self.manifest)}

    @classmethod
    def load(cls, folder: Path, fields: dict[str, Any]) -> Self:
        manifest, vectors = Manifest(**fields), load_file(folder / _VECTORS)["vectors"]
        model = cls(Encoder(folder / _ENCODER), vectors, manifest)
        if vectors.shape != (len(manifest.labels), model.encoder.label_width):
            raise MedshotError(f"{_VECTORS} does not go with the labels and the encoder")
        return model


def open_span_model(folder: Path = BUNDLED) -> SpanModel:
    with opened_model(folder) as (_, fields):
        return SpanModel.load(folder, fields)
