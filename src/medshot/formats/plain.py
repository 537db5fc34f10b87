"""Plain text: the whole file is one unannotated note."""

from collections.abc import Iterator

from medshot.formats.notes import Note
from medshot.formats.source import Source


def read(source: Source) -> Iterator[Note]:
    yield Note(source.text(), id=source.name)
