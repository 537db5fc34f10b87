"""The student: a small convolutional tagger that `distil` trains to imitate another model."""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from medshot.core.document import Document
from medshot.core.parallel import in_parallel
from medshot.core.progress import Progress
from medshot.core.words import Gap, Words, split_words
from medshot.span.decode import Candidate
from medshot.span.encoder import TOKENIZER, Floats
from medshot.span.features import N_SHAPES, Featuriser
from medshot.span.manifest import Manifest
from medshot.span.runtime import open_graph
from medshot.span.scoring import ScoringModel
from medshot.span.terms import TermList

SLOTS = 5  # Pieces of a word: its first three and its last two.
N_STYLES = N_SHAPES * len(Gap)
ROLES = "SBIE"  # A word is a whole mention, or its beginning, inside or end.
_GRAPH, _TERMS = "student.onnx", "terms.safetensors"
_CHUNK, _MARGIN = 1024, 64  # Words. The margin covers the longest span and what its words see.
_RECORD = struct.Struct(f"={SLOTS + 2}q")


class Inputs(NamedTuple):
    pieces: NDArray[np.int64]  # words, slots; 0 for an empty one
    styles: NDArray[np.int64]
    flags: NDArray[np.uint8]


class WordCoder:
    """The student's input, in the same way for training and for tagging."""

    def __init__(self, featuriser: Featuriser) -> None:
        self.featuriser = featuriser
        self._record = lru_cache(maxsize=200_000)(self._packed)

    def __call__(self, words: Sequence[str], gaps: Sequence[Gap]) -> Inputs:
        table = np.frombuffer(b"".join(map(self._record, words)), np.int64).reshape(len(words), -1)
        styles = table[:, SLOTS] * len(Gap) + np.frombuffer(bytes(gaps), np.uint8)
        return Inputs(table[:, :SLOTS].copy(), styles, self.featuriser.terms.flags(table[:, -1]))

    def _packed(self, word: str) -> bytes:
        pieces, shape, key = self.featuriser.describe(word)
        del pieces[3:-2]
        return _RECORD.pack(*pieces, *[0] * (SLOTS - len(pieces)), shape, key)


class _Job(NamedTuple):
    document: Document
    words: Words
    start: int


@dataclass(frozen=True, eq=False)
class StudentModel(ScoringModel):
    coder: WordCoder = field(repr=False)
    graph: bytes = field(repr=False)
    session: Any = field(repr=False)

    @classmethod
    def of(cls, manifest: Manifest, coder: WordCoder, graph: Path) -> Self:
        return cls(manifest, coder, graph.read_bytes(), open_graph(graph))

    def _tag(
        self, documents: Iterable[Document], jobs: int | None, progress: Progress
    ) -> Iterator[Document]:
        found: list[Candidate] = []
        for (document, words, start), candidates in in_parallel(
            self._search, _jobs(documents), jobs
        ):
            found += candidates
            progress("words", min(_CHUNK, len(words.strings) - start))
            if start + _CHUNK >= len(words.strings):
                yield self._tagged(document, words, found)
                found = []

    def _search(self, job: _Job) -> tuple[_Job, list[Candidate]]:
        if not job.words.strings:
            return job, []
        seen = slice(max(0, job.start - _MARGIN), job.start + _CHUNK + _MARGIN)
        inputs = self.coder(job.words.strings[seen], job.words.gaps[seen])
        [chances] = self.session.run(None, inputs._asdict())
        return job, [
            Candidate(logit, first + seen.start, last + seen.start, label)
            for logit, first, last, label in _spans(chances, self.manifest)
            if job.start <= first + seen.start < job.start + _CHUNK
        ]

    def _write(self, folder: Path) -> dict[str, Any]:
        featuriser = self.coder.featuriser
        (folder / _GRAPH).write_bytes(self.graph)
        featuriser.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        terms: dict[str, Any] = {
            "hashes": featuriser.terms.hashes,
            "classes": featuriser.terms.classes,
        }
        save_file(terms, folder / _TERMS)
        return {"method": "student", **asdict(self.manifest)}

    @classmethod
    def load(cls, folder: Path, fields: dict[str, Any]) -> Self:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        coder = WordCoder(Featuriser(tokenizer, TermList(**load_file(folder / _TERMS))))
        return cls.of(Manifest(**fields), coder, folder / _GRAPH)


def _jobs(documents: Iterable[Document]) -> Iterator[_Job]:
    for document in documents:
        words = split_words(document.text)
        yield from (_Job(document, words, at) for at in range(0, len(words.strings) or 1, _CHUNK))


def _spans(chances: Floats, manifest: Manifest) -> Iterator[tuple[float, int, int, int]]:
    """A span is as likely as its least likely word. `chances` is by word, label and role."""
    likely = chances >= manifest.threshold
    places = zip(*(axis.tolist() for axis in np.nonzero(likely)), strict=True)
    growing: dict[tuple[int, int], list[tuple[int, float]]] = {}  # By label and next word.
    for (word, label, role), chance in zip(places, chances[likely].tolist(), strict=True):
        before = [(word, 1.0)] if ROLES[role] in "SB" else growing.get((label, word), [])
        spans = [
            (first, min(least, chance))
            for first, least in before
            if word - first < manifest.max_width
        ]
        if ROLES[role] in "BI":
            growing.setdefault((label, word + 1), []).extend(spans)
        else:
            yield from ((math.log(p / (1.00001 - p)), first, word, label) for first, p in spans)
