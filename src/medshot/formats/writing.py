"""Write documents to a file or a folder, whole or not at all."""

import gzip
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.files import staged
from medshot.core.remarks import Remarks
from medshot.formats.table import Writer, writer_for


def write(
    documents: Iterable[Document], path: str | os.PathLike[str], *, format: str | None = None
) -> None:
    """Write in the format that the name implies, and warn of what that format cannot hold."""
    write_as(documents, Path(path), writer_for(Path(path), format))


def write_as(
    documents: Iterable[Document], target: Path, writer: Writer, stage: Path | None = None
) -> None:
    if writer.folder:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise MedshotError(f"{target}: already exists; brat needs a new or an empty folder")
        with _writing(str(target)) as remarks, staged(target, stage) as draft:
            writer.folder(documents, draft, remarks)
    elif target.is_dir():
        raise MedshotError(f"{target}: is a folder; name a file")
    elif target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
        with target.open("wb") as device:
            write_to(device, documents, writer, str(target))
    else:
        opener: Any = gzip.open if target.suffix.lower() == ".gz" else open
        with staged(target, stage) as draft, opener(draft, "wb") as file:
            write_to(file, documents, writer, str(target))


def write_to(file: IO[bytes], documents: Iterable[Document], writer: Writer, name: str) -> None:
    with _writing(name) as remarks:
        if writer.lines:
            file.writelines(text.encode() for text in writer.lines(documents, remarks))
        elif writer.binary:
            writer.binary(documents, file, remarks)
        else:
            raise MedshotError(f"{name}: this format is a folder of files; name one with -o")


@contextmanager
def _writing(name: str) -> Iterator[Remarks]:
    try:
        with Remarks(name) as remarks:
            yield remarks
    except UnicodeEncodeError:
        cause = "a note holds half of a surrogate pair, which only JSON can store"
        raise MedshotError(f"{name}: {cause}") from None
