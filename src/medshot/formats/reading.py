"""Read documents from a file, a folder or standard input."""

import codecs
import errno
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.relabelling import Relabeller
from medshot.core.remarks import Remarks
from medshot.formats import brat, project, smm4h
from medshot.formats.checking import Checker
from medshot.formats.options import BadRecord, Options
from medshot.formats.source import Source, UnknownFormat, open_source, partner, suffix_of, unzipped
from medshot.formats.table import FOREIGN_SUFFIXES, reader_for


def read(path: str | os.PathLike[str], **options: Any) -> list[Document]:
    """The documents of a file or a folder. `options` say what name and content do not tell."""
    return list(stream(path, **options))


def stream(path: str | os.PathLike[str], **options: Any) -> Iterator[Document]:
    """As `read`, one document at a time. `annotations=False` reads the texts alone."""
    root, given = Path(path), Options(**options)
    if str(root) != "-" and not root.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(root))
    if (root / project.FILE).is_file():
        root /= project.FILE
    try:
        codecs.lookup(given.encoding or "utf-8")
    except LookupError:
        raise MedshotError(f"no encoding is called {given.encoding}; try cp1252") from None
    return _documents(root, given, Checker(given))


def _documents(root: Path, options: Options, checker: Checker) -> Iterator[Document]:
    relabelled, is_folder, files_read = Relabeller(options.rename, options.keep), root.is_dir(), 0
    n_files = sum(1 for _ in _note_files(root, options)) if is_folder and options.watch else 1
    with Remarks(str(root) if is_folder else "") as remarks:
        for done, file in enumerate(
            _note_files(root, options) if is_folder else [_note_file(root)]
        ):
            inside = unzipped(file.relative_to(root)) if is_folder else None
            name = inside.with_suffix("").as_posix() if inside else ""
            try:
                with open_source(file, options, remarks, name) as source:
                    if options.watch:
                        options.watch(partial(_share_read, source, done, n_files))
                    yield from relabelled(checker.documents(source, reader_for(source)(source)))
                files_read += 1
            except MedshotError as error:
                if is_folder and isinstance(error, UnknownFormat) and not options.text_column:
                    remarks.add("file", "skipped, as of another kind", str(inside))
                elif is_folder and options.on_bad:
                    options.on_bad(BadRecord(str(file), str(error), ""))
                    files_read += 1
                else:
                    raise
        if not files_read:
            raise MedshotError(f"{root}: the folder has no files that Medshot reads")
        checker.finish()
    relabelled.warn_of_unmet()


def _share_read(source: Source, files_done: int, n_files: int) -> float:
    return (files_done + (source.share_read() or 0)) / n_files


def files_of(path: Path) -> Iterator[Path]:
    """Every file that reading `path` may open."""
    yield path
    if path.is_dir():
        yield from (f for f in _visible_files(path) if suffix_of(f) not in FOREIGN_SUFFIXES)
    elif path.name:
        yield from filter(None, (partner(path, suffix) for suffix in (".txt", *brat.SUFFIXES)))
        yield from filter(None, (smm4h.partner(path, *names) for names in smm4h.PAIRINGS))


def _note_file(path: Path) -> Path:
    """For a file of annotations alone, the file of text beside it."""
    if suffix_of(path) not in brat.SUFFIXES:
        return smm4h.partner(path, "spans", "tweets") or path
    if text := partner(path, ".txt"):
        return text
    raise MedshotError(f"{path}: no .txt file beside it")


def _note_files(folder: Path, options: Options) -> Iterator[Path]:
    for path in _visible_files(folder):
        is_brats_own = options.format == "brat" and suffix_of(path) == ".conf"
        if (
            not (is_brats_own or smm4h.partner(path, "class", "tweets"))
            and _note_file(path) == path
        ):
            yield path


def _visible_files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links to folders are followed, unless in a circle. Review projects are passed by."""
    above |= {folder.resolve()}
    for name in sorted(os.listdir(folder)):  # noqa: PTH208 (names take less memory than paths)
        if name.startswith((".", "__MACOSX", "~$")) or name.endswith((".resume", ".skipped")):
            continue
        if not (path := folder / name).is_dir():
            yield path
        elif path.resolve() not in above and not (path / project.FILE).exists():
            yield from _visible_files(path, above)
