"""One input file, as the readers see it."""

import gzip
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain, count, groupby, islice
from pathlib import Path
from typing import IO

from medshot.core.errors import MedshotError, located

MAX_RECORD_BYTES = 256_000_000
_HEAD_LINES = 200

NumberedLines = list[tuple[int, str]]


class Source:
    """The lines of a UTF-8 file, to be read once, with their endings as they are.

    `name` is what its documents' ids are made from. `annotations` is false when only the text
    is wanted, so that faults in the annotations do not matter.
    """

    def __init__(self, path: Path, stream: IO[bytes], name: str, annotations: bool) -> None:
        self.path, self.name, self.annotations = path, name, annotations
        rest = self._decode(stream)
        self.head = list(islice(rest, _HEAD_LINES))
        self.lines = chain(self.head, rest)

    def at(self, line: int) -> AbstractContextManager[None]:
        return located(f"{self.path}, line {line}")

    def text(self) -> str:
        lines, size = [], 0
        for line in self.lines:
            lines.append(line)
            if (size := size + len(line)) > MAX_RECORD_BYTES:
                raise MedshotError(f"{self.path}: over {MAX_RECORD_BYTES:,} bytes; split it")
        return "".join(lines)

    def blocks(self) -> Iterator[NumberedLines]:
        """The runs of lines between blank ones, without their endings."""
        numbered = enumerate((line.rstrip("\r\n") for line in self.lines), 1)
        for blank, block in groupby(numbered, lambda item: not item[1].strip()):
            if not blank:
                yield list(block)

    def _decode(self, stream: IO[bytes]) -> Iterator[str]:
        for number in count(1):
            try:
                raw = stream.readline(MAX_RECORD_BYTES + 1)
                line = raw.decode("utf-8-sig" if number == 1 else "utf-8")
            except UnicodeDecodeError:
                cause = "not UTF-8 text; save the file as UTF-8"
            except (gzip.BadGzipFile, EOFError, zlib.error):
                cause = "the gzip data is damaged or cut short"
            else:
                if not raw:
                    return
                if len(raw) <= MAX_RECORD_BYTES and "\0" not in line:
                    yield line
                    continue
                cause = (
                    "holds a zero byte, so it is not UTF-8 text; save the file as UTF-8"
                    if "\0" in line
                    else f"over {MAX_RECORD_BYTES:,} bytes; split it"
                )
            # Raised out here, since the decoder's own error holds the bytes of the note.
            raise MedshotError(f"{self.path}, line {number}: {cause}")


@contextmanager
def open_source(path: Path, name: str = "", annotations: bool = True) -> Iterator[Source]:
    """Open a file, gzipped or not, or standard input for the path `-`."""
    opened: AbstractContextManager[IO[bytes]]
    if str(path) == "-":
        path, opened = Path("stdin"), nullcontext(sys.stdin.buffer)
    elif path.suffix.lower() == ".gz":
        opened = gzip.open(path)  # type: ignore[assignment]  # noqa: SIM115
    else:
        opened = path.open("rb")
    with opened as stream:
        yield Source(path, stream, name or unzipped(path).stem, annotations)


def unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
