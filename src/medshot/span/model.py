"""The span model: an encoder, and a vector for each label."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from safetensors.numpy import load_file, save

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.labels import folded
from medshot.core.model import opened_model
from medshot.core.parallel import in_parallel
from medshot.core.progress import Progress
from medshot.core.remarks import Remarks
from medshot.core.windows import Window
from medshot.core.words import Words, split_words
from medshot.span import encoder
from medshot.span.agreement import FLOOR, agreed
from medshot.span.decode import Candidate
from medshot.span.encoder import Encoder, Floats, Scored
from medshot.span.manifest import Manifest
from medshot.span.scoring import ScoringModel
from medshot.span.terms import LONGEST, TermList, term_hash

Item = TypeVar("Item")

BUNDLED = Path(__file__).parent / "bundled"
_VECTORS, _TERMS, _ENCODER = "labels.safetensors", "terms of label ", "encoder"
_MOST_TO_AGREE = 50_000  # Candidates. To save memory, a book-length note agrees in parts.
_TERM_BONUS = 2.0  # Added to the logit of a span that is in the user's terms for the label.
_DESCRIPTION_SHARE = 1 / 3  # Beside a name that means something. Beside a code, it is all.
# Trained vectors are too sure of text unlike theirs, so their logits are drawn together.
TEMPER, _PIVOT = 0.5, -1.2  # Like the others, chosen on development data.


def sloped(vectors: Floats, slope: float) -> Floats:
    """Label vectors whose logits are `slope` times as far from the pivot."""
    drawn = vectors * np.float32(slope)
    drawn[:, -1] += (1 - slope) * _PIVOT
    return drawn


class _Job(NamedTuple):
    document: Document
    words: Words
    window: Window


@dataclass(frozen=True, eq=False)
class SpanModel(ScoringModel):
    encoder: Encoder = field(repr=False)
    vectors: Floats = field(repr=False)
    terms: Mapping[int, TermList] = field(default_factory=dict, repr=False)  # By label.

    def _tag(
        self, documents: Iterable[Document], jobs: int | None, progress: Progress
    ) -> Iterator[Document]:
        found: list[Candidate] = []
        settled: list[Candidate] = []
        for job, candidates in in_parallel(self._search, self._jobs(documents), jobs):
            document, words, window = job
            found += candidates
            progress("words", len(window.owned))
            is_done = window.owned.stop == len(words.strings)
            if is_done or len(found) > _MOST_TO_AGREE:
                settled += agreed(found, words.strings, self.manifest.lowest_logit)
                found = []
            if is_done:
                yield self._tagged(document, words, settled)
                settled = []

    def _jobs(self, documents: Iterable[Document]) -> Iterator[_Job]:
        for document in documents:
            words = split_words(document.text)
            windows = self.encoder.windows(words) if words.strings else [Window(range(0), range(0))]
            yield from (_Job(document, words, window) for window in windows)

    def _search(self, job: _Job) -> tuple[_Job, list[Candidate]]:
        if not job.window.owned:
            return job, []
        scored = self.encoder.score(job.words, job.window, self.vectors, self.manifest.max_width)
        first, last, logits, _ = scored
        if self.terms:
            self._favour_terms(job, scored)
        above = np.flatnonzero(logits >= min(FLOOR, self.manifest.lowest_logit))
        rows, labels = np.divmod(above, len(self.vectors))
        columns = (logits[rows, labels], first[rows], last[rows], labels)
        return job, list(map(Candidate, *(column.tolist() for column in columns)))

    def _favour_terms(self, job: _Job, scored: Scored) -> None:
        seen = job.window.seen
        keys = self.encoder.featuriser.keys(job.words.strings[seen.start : seen.stop])
        spans = (scored.first - seen.start) * len(seen) + scored.last - seen.start
        for label, terms in self.terms.items():
            first, last, _ = terms.matches(keys)
            scored.logits[np.isin(spans, first * len(seen) + last), label] += _TERM_BONUS

    def by_name(self, labels: list[str], descriptions: Mapping[str, str] = {}) -> Self:
        """A model on the same encoder that finds `labels` from their names and descriptions."""
        vectors = self.encoder.name_vectors(labels)
        for row, description in enumerate(_for_each(labels, descriptions, "described")):
            if description and description.strip():
                share = (
                    _DESCRIPTION_SHARE if self.encoder.featuriser.reads_as_words(labels[row]) else 1
                )
                vectors[row] += share * (self.encoder.name_vectors([description])[0] - vectors[row])
        return replace(
            self, vectors=sloped(vectors, TEMPER), manifest=Manifest([*labels]), terms={}
        )

    def with_terms(self, terms: Mapping[str, Iterable[str]]) -> Self:
        lists = {}
        with Remarks() as remarks:
            for row, own in enumerate(_for_each(self.labels, terms, "given terms")):
                hashes = list(map(term_hash, [own] if isinstance(own, str) else own or ()))
                for number in (n for n, found in enumerate(hashes, 1) if found is None):
                    fate = f"not used, as blank or longer than {LONGEST} words"
                    remarks.add("term", fate, f"number {number} of {self.labels[row]}")
                if usable := list(filter(None, hashes)):
                    lists[row] = TermList.plain(np.array(usable, np.uint64))
        return replace(self, terms=lists)

    def _write(self, folder: Path) -> dict[str, Any]:
        (folder / _ENCODER).mkdir()
        for name in encoder.FILES:
            if name != encoder.NAMES_GRAPH or (self.encoder.folder / name).exists():
                shutil.copyfile(self.encoder.folder / name, folder / _ENCODER / name)
        tensors = {f"{_TERMS}{row}": terms.hashes for row, terms in self.terms.items()}
        vectors = np.ascontiguousarray(self.vectors)
        (folder / _VECTORS).write_bytes(save({"vectors": vectors, **tensors}))
        return {"method": "span", **asdict(self.manifest)}

    @classmethod
    def load(cls, folder: Path, fields: dict[str, Any]) -> Self:
        manifest, tensors = Manifest(**fields), load_file(folder / _VECTORS)
        vectors = tensors.pop("vectors")
        terms = {int(k.removeprefix(_TERMS)): TermList.plain(v) for k, v in tensors.items()}
        model = cls(manifest, Encoder(folder / _ENCODER), vectors, terms)
        if vectors.shape != (len(manifest.labels), model.encoder.label_width):
            raise MedshotError(f"{_VECTORS} does not go with the labels and the encoder")
        return model


def _for_each(labels: list[str], given: Mapping[str, Item], what: str) -> list[Item | None]:
    by_key = {folded(label): value for label, value in given.items()}
    if unknown := [label for label in given if folded(label) not in map(folded, labels)]:
        raise MedshotError(f"{unknown[0]} is {what}, but the labels are {', '.join(labels)}")
    return [by_key.get(folded(label)) for label in labels]


def open_span_model(folder: Path = BUNDLED) -> SpanModel:
    with opened_model(folder) as (_, fields):
        return SpanModel.load(folder, fields)
