"""Read the members of the packed corpora."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        if archive.suffix == ".zip":
            shutil.unpack_archive(archive, folder)
        else:
            shutil.unpack_archive(archive, folder, filter="data")
        yield Path(folder)


def member_text(archive: Path, pattern: str) -> str:
    with unpacked(archive) as folder:
        return next(folder.rglob(pattern)).read_text("utf-8")
