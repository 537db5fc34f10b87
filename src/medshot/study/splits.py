"""A corpus in its parts: for training, for early stopping and for testing."""

from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.relabelling import Relabeller
from medshot.core.sampling import up_to_words
from medshot.formats import brat
from medshot.formats.reading import read
from medshot.formats.source import suffix_of

_PART_NAMES = {"train": "train", "training": "train", "dev": "dev", "devel": "dev"}
_PART_NAMES |= {"valid": "dev", "validation": "dev", "test": "test"}


class Split(NamedTuple):
    train: list[Document]
    dev: list[Document]
    test: list[Document]


def read_split(path: Path, **reading: Any) -> Split:
    """A folder with parts named train, test and perhaps dev; or else any corpus, as `train`."""
    parts: dict[str, list[Path]] = {"train": [], "dev": [], "test": []}
    for child in sorted(path.iterdir()) if path.is_dir() else []:
        part = _PART_NAMES.get(child.name.lower().split(".")[0])
        if part and suffix_of(child) not in brat.SUFFIXES:
            parts[part].append(child)
    if not (parts["train"] and parts["test"]):
        return Split(read(path, **reading), [], [])
    if twins := next((paths for paths in parts.values() if len(paths) > 1), None):
        raise MedshotError(f"{path}: cannot choose between {twins[0].name} and {twins[1].name}")
    alike = Relabeller()
    notes = ((note for file in files for note in read(file, **reading)) for files in parts.values())
    return Split(*(list(alike(part)) for part in notes))


def fold(split: Split, number: int, folds: int) -> Split:
    """Pool the annotated documents, and hold out one of `folds` shares, always the same ones."""
    pool = [document for part in split for document in part if document.spans is not None]
    if len(pool) < folds:
        raise MedshotError(
            f"{folds} annotated documents are needed to hold out one part in {folds}"
        )
    Random(0).shuffle(pool)
    return Split([d for i, d in enumerate(pool) if i % folds != number], [], pool[number::folds])


def capped(documents: list[Document], most_words: int | None) -> list[Document]:
    return up_to_words(documents, most_words, Random(0))
