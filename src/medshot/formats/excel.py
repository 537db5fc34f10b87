"""Excel workbooks. Every sheet with a column of text is read."""

import io
import warnings
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile, ZipFile

from medshot.formats.notes import Note
from medshot.formats.sheets import read_rows
from medshot.formats.source import Source, UnknownFormat

_MOST_BYTES, _MOST_GROWTH = 2_000_000_000, 300  # Unpacked. Real text grows about tenfold.
_CELL_LIMIT = 32_767


def read(source: Source) -> Iterator[Note]:
    from openpyxl import load_workbook

    packed = io.BytesIO(source.file.read())
    try:
        size = sum(member.file_size for member in ZipFile(packed).infolist())
        if size > min(_MOST_BYTES, 50_000_000 + _MOST_GROWTH * len(packed.getbuffer())):
            raise source.error(f"unpacks to {size:,} bytes, which is too large; save it as CSV")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of styles.
            book = load_workbook(packed, read_only=True, data_only=True)
    except (BadZipFile, LookupError, OSError, SyntaxError, TypeError) as error:
        raise UnknownFormat(f"{source.path}: not a workbook ({type(error).__name__})") from None
    refusals = {}
    for sheet in book.worksheets:
        try:
            yield from read_rows(_rows(sheet, source), source)
        except UnknownFormat as refusal:
            refusals[sheet.title] = refusal
    if len(refusals) == len(book.worksheets):
        raise next(iter(refusals.values()), UnknownFormat(f"{source.path}: has no sheets"))
    for title in refusals:
        source.remarks.add("sheet", "left out, as having no column of text", title)


def _rows(sheet: Any, source: Source) -> Iterator[tuple[str, list[Any]]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state too small a size, which would hide rows.
    try:
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            place = f"sheet {sheet.title}, row {number}"
            if any(isinstance(cell, str) and len(cell) == _CELL_LIMIT for cell in row):
                source.remarks.add("row", "may have been cut short by Excel's limit", place)
            yield place, [unescape(cell) if isinstance(cell, str) else cell for cell in row]
    except (BadZipFile, LookupError, SyntaxError, ValueError):
        raise source.error("the workbook is damaged", f"sheet {sheet.title}") from None
