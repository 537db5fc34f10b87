"""Read documents from a file, a folder or standard input."""

import errno
import os
from collections.abc import Iterator
from pathlib import Path

from medshot.core.document import Document
from medshot.core.errors import MedshotError, warn
from medshot.core.wording import counted, some_of
from medshot.formats import brat
from medshot.formats.source import open_source, unzipped
from medshot.formats.table import FOREIGN_SUFFIXES, reader_for, suffix_of, unsupported


def read(path: str | os.PathLike[str], *, format: str | None = None) -> list[Document]:
    """The documents of a file or a folder. Name and content tell the format, unless it is given."""
    return list(stream(path, format=format))


def stream(
    path: str | os.PathLike[str], *, format: str | None = None, annotations: bool = True
) -> Iterator[Document]:
    """As `read`, one document at a time. `annotations=False` reads the texts alone."""
    root = Path(path)
    if str(root) != "-" and not root.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(root))
    if root.is_dir():
        files = _folder_files(root, format)
    elif suffix_of(root) in FOREIGN_SUFFIXES and not format:
        raise unsupported(root)
    else:
        files = [_note_file(root)]

    def documents() -> Iterator[Document]:
        for file in files:
            inside = unzipped(file.relative_to(root)) if root in file.parents else None
            name = inside.with_suffix("").as_posix() if inside else ""
            with open_source(file, name, annotations) as source:
                yield from reader_for(source, format)(source)

    return documents()


def files_of(path: Path) -> list[Path]:
    """Every file that reading `path` may open."""
    if path.is_dir():
        return [path, *(f for f in _visible_files(path) if suffix_of(f) not in FOREIGN_SUFFIXES)]
    return [path, *filter(None, (brat.partner(path, suffix) for suffix in (".txt", ".ann")))]


def _note_file(path: Path) -> Path:
    """For brat's annotation file, the text file beside it."""
    if path.suffix.lower() != ".ann":
        return path
    if text := brat.partner(path, ".txt"):
        return text
    raise MedshotError(f"{path}: no .txt file beside it")


def _folder_files(folder: Path, format: str | None) -> list[Path]:
    files, foreign = set(), []
    for path in _visible_files(folder):
        if suffix_of(path) in FOREIGN_SUFFIXES and format in (None, "brat"):
            foreign.append(str(path.relative_to(folder)))
        else:
            files.add(_note_file(path))
    if foreign:
        warn(
            f"{folder}: skipped {counted(len(foreign), 'file')} of other kinds: {some_of(foreign)}"
        )
    if not files:
        raise MedshotError(f"{folder}: the folder has no files that Medshot reads")
    return sorted(files)


def _visible_files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links to folders are followed, unless they lead in a circle."""
    above |= {folder.resolve()}
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in above:
            yield from _visible_files(path, above)
