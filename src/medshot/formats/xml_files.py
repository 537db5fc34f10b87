"""XML, read without entities or fetching. The root's children tell BioC from i2b2's layout."""

import io
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import ErrorString

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from medshot.formats import bioc, i2b2
from medshot.formats.notes import Note
from medshot.formats.source import MAX_RECORD_CHARACTERS, TOO_LARGE, Source, UnknownFormat

_DEEPEST = 50


def read(source: Source) -> Iterator[Note]:
    found = 0
    for element in _elements(source):
        is_bioc = element.tag == "document" and element.find("passage") is not None
        if not (is_bioc or i2b2.matches(element)):
            continue
        found += 1
        with source.record(f"document {found}"):
            if is_bioc:
                yield from bioc.read_document(bioc.as_json(element), source)
            else:
                yield from i2b2.read(element, source)
        element.clear()
    if not found and element.tag != "collection":
        raise UnknownFormat(f"{source.path}: this XML is neither BioC nor i2b2's TEXT and TAGS")


class _Metered:
    """Refuses to read on, once one document is too large."""

    def __init__(self, source: Source) -> None:
        encoding = source.options.encoding
        self._file: Any = io.TextIOWrapper(source.file, encoding) if encoding else source.file
        self._source, self.size = source, 0

    def read(self, size: int = -1) -> Any:
        # In growing parts, or the parser would scan one huge value again for each.
        part = self._file.read(max(size, self.size // 4))
        self.size += len(part)
        if self.size > MAX_RECORD_CHARACTERS:
            raise self._source.error(f"a document has {TOO_LARGE}")
        return part


def _elements(source: Source) -> Iterator[Element]:
    """The root's children as each ends, and then the root."""
    file, depth = _Metered(source), 0
    try:
        for event, element in iterparse(file, ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > _DEEPEST:
                raise source.error(f"the XML is nested more than {_DEEPEST} deep")
            if event == "end" and depth <= 1:
                file.size *= element.tag != "document"
                yield element
    except DefusedXmlException:
        raise source.error("the XML declares entities, which are not expanded") from None
    except ParseError as error:
        cause = f"not valid XML ({ErrorString(error.code)})"
        raise source.error(cause, f"line {error.position[0]}") from None
    except (LookupError, UnicodeError):
        raise source.error("the XML is not in its stated encoding; pass --encoding") from None
