"""What every method's model can do, and the folder that it is saved as."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.files import staged
from medshot.core.progress import Progress, silent

MANIFEST = "model.json"
FORMAT_VERSION = 1


class Estimate(NamedTuple):
    """How well the examples' labels were found under cross-validation. Rates are from 0 to 1."""

    f1: float
    low: float  # The ends of its 95% interval.
    high: float
    names_f1: float  # From the labels' names alone, on the same notes.
    notes: int
    neediest: list[str]  # The labels that most need more examples.


class Model(ABC):
    """An extractor. Get one from `medshot.load` or `medshot.learn`."""

    @property
    @abstractmethod
    def labels(self) -> list[str]: ...

    @property
    @abstractmethod
    def mentions(self) -> dict[str, int]:
        """How many mentions each label was learned from."""

    @property
    def dev_f1(self) -> float | None:
        """F1 on the dev notes that guided learning, if there were any."""
        return None

    @property
    def estimate(self) -> Estimate | None:
        """What cross-validation said, if there were notes enough."""
        return None

    def with_threshold(self, threshold: float) -> Self:
        """The same model, reporting the mentions whose score is at least this."""
        raise MedshotError("the published methods take each word's best tag, and no threshold")

    @abstractmethod
    def only(self, labels: list[str]) -> Self:
        """The same model, reporting only `labels`, spelled as they are here."""

    def tag(self, note: str | Document) -> Document:
        """The note with the mentions that the model finds, in place of any that it had."""
        [document] = self.tag_many([note])
        return document

    def tag_many(
        self,
        notes: Iterable[str | Document],
        *,
        jobs: int | None = None,
        progress: Progress = silent,
    ) -> Iterator[Document]:
        """Tag a stream of notes, lazily and in order, on every core or on `jobs` of them."""
        if isinstance(notes, str):
            raise MedshotError("tag_many takes a list of notes; use tag for one")
        documents = (note if isinstance(note, Document) else Document(note) for note in notes)
        return self._tag(documents, jobs, progress)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained folder, in place of the model that is there, if any."""
        refuse_other_contents(Path(path))
        with staged(Path(path)) as draft:
            draft.mkdir()
            fields = self._write(draft)
            manifest = {"format_version": FORMAT_VERSION, **fields, "files": _files(draft)}
            (draft / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")

    @abstractmethod
    def _tag(
        self, documents: Iterable[Document], jobs: int | None, progress: Progress
    ) -> Iterator[Document]: ...

    @abstractmethod
    def _write(self, folder: Path) -> dict[str, Any]:
        """Write the method's own files, and return its fields of the manifest, `method` first."""


def is_model_folder(path: Path) -> bool:
    return (path / MANIFEST).is_file()


@contextmanager
def opened_model(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Give the method and its fields of the manifest, and name the folder in any error inside."""
    if not is_model_folder(folder):
        raise MedshotError(f"{folder}: not a model folder, as it has no {MANIFEST}")
    try:
        fields = json.loads((folder / MANIFEST).read_text("utf-8"))
        if (version := fields.pop("format_version")) != FORMAT_VERSION:
            raise MedshotError(
                f"format version {version} is not {FORMAT_VERSION}; upgrade Medshot to open it"
            )
        if missing := [name for name in fields.pop("files") if not (folder / name).is_file()]:
            raise MedshotError(f"damaged: {missing[0]} is missing")
        yield fields.pop("method"), fields
    except MedshotError as error:
        raise MedshotError(f"{folder}: {error}") from None
    except ModuleNotFoundError:
        raise
    except Exception as error:  # The libraries' errors for a damaged file share no base.
        raise MedshotError(f"{folder}: damaged ({type(error).__name__})") from None


def refuse_other_contents(folder: Path) -> None:
    """Saving replaces the whole folder, so it must hold nothing but a model."""
    if folder.exists() and not folder.is_dir():
        raise MedshotError(f"{folder}: is a file, and a model needs a folder")
    try:
        own = {MANIFEST, *json.loads((folder / MANIFEST).read_text("utf-8"))["files"]}
    except (OSError, ValueError, LookupError, TypeError):
        own = set()
    if others := [name for name in _files(folder) if name not in own]:
        raise MedshotError(
            f"{folder}: holds {others[0]}, which is no part of a model; name another"
        )


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if not path.is_dir() and path.name != ".DS_Store")
    return sorted(path.relative_to(folder).as_posix() for path in paths)
