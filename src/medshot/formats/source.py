"""One input file, as the readers see it."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, count, groupby, islice
from pathlib import Path
from stat import S_ISREG
from typing import Any

from medshot.core.errors import MedshotError
from medshot.core.remarks import Remarks
from medshot.formats.options import BadRecord, Options

MAX_RECORD_CHARACTERS = 256_000_000
TOO_LARGE = f"over {MAX_RECORD_CHARACTERS:,} characters; split it"
_HEAD_LINES = 200
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # A zero byte, or one that did not decode.

NumberedLines = list[tuple[int, str]]


class UnknownFormat(MedshotError):
    """A file that holds no notes, as far as can be told."""


class Source:
    """A file to be read once: as bytes, or as lines with their endings as they are.

    `name` is what its documents' ids are made from. `place` is the record being read.
    """

    def __init__(
        self, path: Path, file: Any, name: str, options: Options, remarks: Remarks
    ) -> None:
        self.path, self.file, self.name = path, file, name
        self.options, self.remarks = options, remarks
        self.place, self.raw = "", ""
        self.share: float | None = None  # How far a reader has come that does not stream its file.

    def share_read(self) -> float | None:
        if self.share is not None or self.file.closed:
            return self.share
        status = os.fstat(descriptor := self.file.fileno())
        return (
            os.lseek(descriptor, 0, os.SEEK_CUR) / status.st_size
            if S_ISREG(status.st_mode) and status.st_size
            else None
        )

    @cached_property
    def opening(self) -> bytes:
        return bytes(self.file.peek(200)[:200])

    @cached_property
    def head(self) -> list[str]:
        return list(islice(self._decoded, _HEAD_LINES))

    @cached_property
    def unchecked_lines(self) -> Iterator[str]:
        """For a reader that passes each record's text to `record`, which checks it."""
        return chain(self.head, self._decoded)

    @property
    def lines(self) -> Iterator[str]:
        for number, line in enumerate(self.unchecked_lines, 1):
            if _NOT_TEXT.search(line):
                raise MedshotError(f"{self.path}, line {number}: {self._not_text}")
            yield line

    def text(self) -> str:
        lines, size = [], 0
        for line in self.lines:
            lines.append(line)
            if (size := size + len(line)) > MAX_RECORD_CHARACTERS:
                raise MedshotError(f"{self.path}: {TOO_LARGE}")
        return "".join(lines)

    def blocks(self) -> Iterator[NumberedLines]:
        """The runs of lines between blank ones, without their endings."""
        numbered = enumerate((line.rstrip("\r\n") for line in self.lines), 1)
        for blank, block in groupby(numbered, lambda item: not item[1].strip()):
            if not blank:
                yield list(block)

    def error(self, cause: str, place: str = "") -> MedshotError:
        return MedshotError(f"{self.path}{', ' * bool(place)}{place}: {cause}")

    @contextmanager
    def record(self, place: str, raw: str = "") -> Iterator[None]:
        """Name `place` in an error inside, or else set the record aside and go on."""
        self.place, self.raw = place, raw
        try:
            yield
        except MedshotError as error:
            if self.options.on_bad is None:
                raise self.error(str(error), place) from None
            self.options.on_bad(
                BadRecord(f"{self.path}{', ' * bool(place)}{place}", str(error), raw)
            )

    def check_decoded(self, text: str) -> None:
        if ("\0" in text or not text.isascii()) and _NOT_TEXT.search(text):
            raise MedshotError(self._not_text)

    def remark(self, noun: str, fate: str, detail: str = "") -> None:
        self.remarks.add(noun, fate, " ".join(filter(None, [self.path.name, self.place, detail])))

    @property
    def _not_text(self) -> str:
        return (
            f"not {self.options.encoding or 'UTF-8'} text; save it as UTF-8, or pass --encoding, "
            "such as cp1252 or utf-16"
        )

    @cached_property
    def _decoded(self) -> Iterator[str]:
        encoding = self.options.encoding or "utf-8"
        text = self.file = io.TextIOWrapper(self.file, encoding, "surrogateescape", "")
        for number in count(1):
            try:
                line = text.readline(MAX_RECORD_CHARACTERS + 1)
            except UnicodeError:
                raise self.error(self._not_text, f"line {number}") from None
            if not line:
                return
            if len(line) > MAX_RECORD_CHARACTERS:
                raise self.error(TOO_LARGE, f"line {number}")
            yield line.removeprefix("\ufeff") if number == 1 else line


@contextmanager
def open_source(
    path: Path, options: Options | None = None, remarks: Remarks | None = None, name: str = ""
) -> Iterator[Source]:
    """Open a file, gzipped or not, or standard input for the path `-`."""
    opener: Any = open if unzipped(path) == path else gzip.open
    target = os.dup(sys.stdin.fileno()) if str(path) == "-" else path
    shown = path if target is path else Path("stdin")
    try:
        with opener(target, "rb") as file:
            name = name or unzipped(shown).stem
            source = Source(shown, file, name, options or Options(), remarks or Remarks())
            try:
                yield source
            finally:
                source.file.close()  # By now it may be a decoder around the file.
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise MedshotError(f"{shown}: the compressed data is damaged or cut short") from None


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def suffix_of(path: Path) -> str:
    return unzipped(path).suffix.lower()


def partner(path: Path, suffix: str) -> Path | None:
    """The file of the same name with another suffix, if it is there."""
    endings = (ending + zipped for ending in (suffix, suffix.upper()) for zipped in ("", ".gz"))
    others = (path.with_name(unzipped(path).stem + ending) for ending in endings)
    return next(filter(Path.is_file, others), None)
