"""What writers share when their format cannot hold something."""

from collections.abc import Iterator

from medshot.core.document import Document, Span
from medshot.core.remarks import Remarks

COLUMNS_FROM = 1000  # The notes whose fields decide the columns of a table.
_BREAKS = dict.fromkeys(map(ord, "\t\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029"), " ")


def one_line(text: str) -> str:
    """The text with a space for each tab and line break, so that offsets still hold."""
    return text.translate(_BREAKS)


def continuous(document: Document, name: str, remarks: Remarks) -> Iterator[Span]:
    """The spans, for a format that cannot hold discontinuous ones."""
    for span in document.spans or ():
        if span.fragments:
            remarks.add("mention", "left out, as discontinuous", f"{name} at {span.start}")
        else:
            yield span


def remark_if_unannotated(document: Document, name: str, remarks: Remarks) -> None:
    if document.spans is None:
        remarks.add("unannotated note", "will read back as having no entities", name)
