"""One input file, as the readers see it."""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, count, groupby, islice
from pathlib import Path
from typing import Any, TextIO

from medshot.core.errors import MedshotError, located

MAX_RECORD_CHARACTERS = 256_000_000
_TOO_LARGE = f"over {MAX_RECORD_CHARACTERS:,} characters; split it"
_HEAD_LINES = 200
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # A zero byte, or one that did not decode.

NumberedLines = list[tuple[int, str]]


class Source:
    """The lines of a UTF-8 file, to be read once, with their endings as they are.

    `name` is what its documents' ids are made from. `annotations` is false when only the text
    is wanted, so that faults in the annotations do not matter.
    """

    def __init__(self, path: Path, file: TextIO, name: str, annotations: bool) -> None:
        self.path, self.name, self.annotations = path, name, annotations
        rest = self._checked_lines(file)
        self.head = list(islice(rest, _HEAD_LINES))
        self.lines: Iterator[str] = chain(self.head, rest)

    def at(self, line: int) -> AbstractContextManager[None]:
        return located(f"{self.path}, line {line}")

    def text(self) -> str:
        lines, size = [], 0
        for line in self.lines:
            lines.append(line)
            if (size := size + len(line)) > MAX_RECORD_CHARACTERS:
                raise MedshotError(f"{self.path}: {_TOO_LARGE}")
        return "".join(lines)

    def blocks(self) -> Iterator[NumberedLines]:
        """The runs of lines between blank ones, without their endings."""
        numbered = enumerate((line.rstrip("\r\n") for line in self.lines), 1)
        for blank, block in groupby(numbered, lambda item: not item[1].strip()):
            if not blank:
                yield list(block)

    def _checked_lines(self, file: TextIO) -> Iterator[str]:
        for number in count(1):
            try:
                line = file.readline(MAX_RECORD_CHARACTERS + 1)
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise MedshotError(f"{self.path}: the gzip data is damaged or cut short") from None
            if not line:
                return
            if len(line) > MAX_RECORD_CHARACTERS:
                raise MedshotError(f"{self.path}, line {number}: {_TOO_LARGE}")
            if _NOT_TEXT.search(line):
                raise MedshotError(f"{self.path}, line {number}: not UTF-8 text; save it as UTF-8")
            yield line


@contextmanager
def open_source(path: Path, name: str = "", annotations: bool = True) -> Iterator[Source]:
    """Open a file, gzipped or not, or standard input for the path `-`."""
    opener: Any = open if unzipped(path) == path else gzip.open
    target = os.dup(sys.stdin.fileno()) if str(path) == "-" else path
    with opener(target, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        shown = path if target is path else Path("stdin")
        yield Source(shown, file, name or unzipped(shown).stem, annotations)


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
