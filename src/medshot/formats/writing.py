"""Write documents to a file or a folder, whole or not at all."""

import gzip
import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.files import staged
from medshot.formats.losses import Losses
from medshot.formats.table import Format, writer_for


def write(
    documents: Iterable[Document], path: str | os.PathLike[str], *, format: str | None = None
) -> None:
    """Write in the format that the name implies, and warn of what that format cannot hold."""
    target = Path(path)
    entry = writer_for(target, format)
    if entry.write_folder:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise MedshotError(f"{target}: already exists; brat needs a new or an empty folder")
        with Losses(str(target)) as losses, staged(target) as draft:
            entry.write_folder(documents, draft, losses)
    elif target.is_dir():
        raise MedshotError(f"{target}: is a folder; name a file")
    elif target.exists() and not target.is_file():  # A pipe or a device must not be replaced.
        with target.open("wb") as device:
            write_to(device, documents, entry, str(target))
    else:
        opener = gzip.open if target.suffix.lower() == ".gz" else open
        with staged(target) as draft, opener(draft, "wb") as file:
            write_to(file, documents, entry, str(target))


def write_to(
    file: IO[bytes] | gzip.GzipFile, documents: Iterable[Document], entry: Format, name: str
) -> None:
    if entry.write is None:
        raise MedshotError(f"{name}: this format is a folder of files; name one with -o")
    with Losses(name) as losses:
        file.writelines(text.encode() for text in entry.write(documents, losses))
