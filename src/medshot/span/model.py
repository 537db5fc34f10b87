"""The span model: an encoder, and a vector for each label."""

import math
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from medshot.core.document import Document, Span, as_document
from medshot.core.errors import MedshotError
from medshot.core.files import staged
from medshot.core.labels import folded
from medshot.core.progress import Progress, silent
from medshot.core.windows import Window
from medshot.core.words import Words, split_words
from medshot.span import encoder, manifest
from medshot.span.decode import Candidate, decode
from medshot.span.encoder import Encoder, Floats
from medshot.span.manifest import Manifest
from medshot.span.runtime import in_parallel

BUNDLED = Path(__file__).parent / "bundled"
NAMES_THRESHOLD = 0.3
_VECTORS, _ENCODER = "labels.safetensors", "encoder"
_CONTENTS = {manifest.FILE, _VECTORS, _ENCODER, *(f"{_ENCODER}/{name}" for name in encoder.FILES)}


class _Job(NamedTuple):
    document: Document
    words: Words
    window: Window


@dataclass(frozen=True, eq=False)
class Model:
    """An extractor. Get one from `medshot.load` or `medshot.learn`."""

    encoder: Encoder = field(repr=False)
    vectors: Floats = field(repr=False)
    manifest: Manifest

    @property
    def labels(self) -> list[str]:
        return [label for label in self.manifest.labels if label is not None]

    def tag(self, note: str | Document) -> Document:
        """The note with the mentions that the model finds, in place of any that it had."""
        [document] = self.tag_many([note])
        return document

    def tag_many(
        self, notes: Iterable[str | Document], *, progress: Progress = silent
    ) -> Iterator[Document]:
        """Tag a stream of notes, in order, on every core."""
        if isinstance(notes, str):
            raise MedshotError("tag_many takes a list of notes; use tag for one")
        found: list[Candidate] = []
        for (document, words, window), candidates in in_parallel(self._search, self._jobs(notes)):
            found += candidates
            progress("words", len(window.owned))
            if window.owned.stop == len(words.strings):
                yield replace(document, spans=list(self._spans(document.text, words, found)))
                found = []

    def _jobs(self, notes: Iterable[str | Document]) -> Iterator[_Job]:
        for document in map(as_document, notes):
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

    def by_name(self, labels: list[str]) -> "Model":
        """A model on the same encoder that finds `labels` from their names alone."""
        vectors = self.encoder.name_vectors(labels)
        return Model(self.encoder, vectors, Manifest([*labels], NAMES_THRESHOLD))

    def only(self, labels: list[str]) -> "Model":
        """The same model, reporting only `labels`, spelled as they are here."""
        wanted = {folded(label): label for label in labels}
        known = set(map(folded, self.labels))
        if unknown := [label for key, label in wanted.items() if key not in known]:
            raise MedshotError(
                f"the model has no label {', '.join(unknown)}; it has {', '.join(self.labels)}"
            )
        reported = [label and wanted.get(folded(label)) for label in self.manifest.labels]
        return replace(self, manifest=replace(self.manifest, labels=reported))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained folder, in place of the model that is there, if any."""
        folder = Path(path)
        refuse_other_contents(folder)
        with staged(folder) as draft:
            (draft / _ENCODER).mkdir(parents=True)
            for name in encoder.FILES:
                shutil.copyfile(self.encoder.folder / name, draft / _ENCODER / name)
            (draft / _VECTORS).write_bytes(save({"vectors": np.ascontiguousarray(self.vectors)}))
            self.manifest.save(draft)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        if not (folder / manifest.FILE).is_file():
            raise MedshotError(f"{folder}: not a model folder, as it has no {manifest.FILE}")
        try:
            described = Manifest.load(folder)
            model = cls(
                Encoder(folder / _ENCODER), load_file(folder / _VECTORS)["vectors"], described
            )
            if model.vectors.shape != (len(described.labels), model.encoder.label_width):
                raise MedshotError(f"{_VECTORS} does not go with the labels and the encoder")
        except Exception as error:  # The libraries' errors for a damaged file share no base.
            cause = str(error) if isinstance(error, MedshotError) else f"damaged: {error!r}"
            raise MedshotError(f"{folder}: {cause}") from None
        return model


def refuse_other_contents(folder: Path) -> None:
    """Saving replaces the whole folder, so it must hold nothing but a model."""
    if folder.exists() and not folder.is_dir():
        raise MedshotError(f"{folder}: is a file, and a model needs a folder")
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        is_ours = name in _CONTENTS and (folder / _VECTORS).exists()
        if not is_ours and path.name != ".DS_Store":
            raise MedshotError(f"{folder}: holds {name}, which is no part of a model; name another")
