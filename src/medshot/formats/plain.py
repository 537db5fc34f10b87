"""Plain text: the whole file is one unannotated note."""

from collections.abc import Iterator

from medshot.core.document import Document
from medshot.core.errors import located
from medshot.formats.source import Source


def read(source: Source) -> Iterator[Document]:
    text = source.text()
    with located(str(source.path)):
        yield Document(text, id=source.name)
