"""The side file of a long job, from which a stopped one goes on.

Its first line says which model is at work. Each other line has a note's checksum and its spans'
offsets, and no text: on resuming, the input is read again and the output written again.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import file_digest, sha256
from importlib.metadata import version
from pathlib import Path
from shutil import rmtree
from typing import BinaryIO

from medshot.core.document import Document, name_of
from medshot.core.errors import MedshotError, warn
from medshot.core.wording import counted
from medshot.jobs.rows import as_rows, with_rows

Tagging = Callable[[Iterable[Document]], Iterable[Document]]

_TOO_MUCH_TO_LOSE = 1_000_000  # Bytes, which stand for about ten seconds of work or more.


def fingerprint(model_folder: Path, *choices: object) -> str:
    digest = sha256(repr((version("medshot"), choices)).encode())
    for path in sorted(model_folder.rglob("*.*")):
        if path.is_file() and not path.name.startswith("."):
            with path.open("rb") as file:
                digest.update(file_digest(file, "sha256").digest())
    return digest.hexdigest()


class Journal:
    def __init__(self, output: Path) -> None:
        output = output.resolve()
        self.path = output.with_name(f"{output.name}.resume")
        self.stage = output.with_name(f".{output.name}.unfinished")  # For the output's draft.
        self._done = 0

    @contextmanager
    def opened(self, model: str, resume: bool) -> Iterator[None]:
        """The side file stays only if the job fails with some of its work done."""
        header = (json.dumps({"medshot_job": 1, "model": model}) + "\n").encode()
        keeps = self.path.exists() and self._may_keep(header, resume)
        if resume and not self.path.exists():
            warn(f"{self.path} is not there, so the job starts from its beginning")
        rmtree(self.stage, ignore_errors=True)
        self.stage.mkdir(0o700, parents=True)
        try:
            with self.path.open("r+b" if keeps else "w+b") as self._file:
                self._file.write(header)
                self._file.flush()
                yield
            self.path.unlink()
        except BaseException as error:
            if self._done:
                kept = f"{counted(self._done, 'note')} done and kept in {self.path}"
                tell = error.add_note if isinstance(error, Exception) else warn
                tell(f"{kept}; go on with --resume")
            elif not keeps:
                self.path.unlink(missing_ok=True)
            raise
        finally:
            rmtree(self.stage, ignore_errors=True)

    def _may_keep(self, header: bytes, resume: bool) -> bool:
        with self.path.open("rb") as file:
            found = file.readline(len(header))
        if found and not found.startswith(header[: min(len(found), 15)]):
            raise MedshotError(f"{self.path}: is in the way of this job's side file; move it")
        if not resume and self.path.stat().st_size > _TOO_MUCH_TO_LOSE:
            raise MedshotError(
                f"{self.path}: holds an unfinished job; pass --resume, or delete it to start again"
            )
        if resume and not header.startswith(found):
            raise MedshotError(
                f"{self.path}: the model, its labels or its threshold has changed since the job "
                "began; delete this file to start again"
            )
        return resume

    def tagged(self, notes: Iterable[Document], tag: Tagging) -> Iterator[Document]:
        """The notes that are done, and then the others as `tag` finishes them."""
        notes = iter(notes)
        for checksum, rows in _entries(self._file):
            if (note := next(notes, None)) is None or _checksum(note) != checksum:
                place = f"at note {name_of(note, self._done)}" if note else "by being cut short"
                self._done = 0
                raise MedshotError(
                    f"the input has changed {place} since the job began; restore it, or delete "
                    f"{self.path} to start again"
                )
            self._done += 1
            yield with_rows(note, rows)
        failures: list[Exception] = []
        for note in tag(_until_failure(notes, failures)):
            self._file.write(json.dumps([_checksum(note), as_rows(note)]).encode() + b"\n")
            self._file.flush()
            self._done += 1
            yield note
        for failure in failures:
            raise failure


def _entries(file: BinaryIO) -> Iterator[list]:  # type: ignore[type-arg]
    """Read up to the first line that a kill or a full disk tore, and cut the file there."""
    end = file.tell()
    for line in file:
        try:
            entry = json.loads(line if line.endswith(b"\n") else b"")
        except ValueError:
            break
        end += len(line)
        yield entry
    file.seek(end)
    file.truncate()


def _until_failure(notes: Iterator[Document], failures: list[Exception]) -> Iterator[Document]:
    """End the stream at a broken record, so that the notes before it are still finished."""
    try:
        yield from notes
    except (MedshotError, OSError) as failure:
        failures.append(failure)


def _checksum(note: Document) -> str:
    content = f"{note.id!r} {note.fields!r} {note.text}"
    return sha256(content.encode("utf-8", "surrogatepass")).hexdigest()[:16]
