"""brat and BioNLP standoff: a `.txt` file with the note, and its annotations in files beside it."""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import MedshotError
from medshot.core.remarks import Remarks
from medshot.formats.losses import one_line
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source, open_source, partner

SUFFIXES = (".ann", ".a1", ".a2")
_MENTION = re.compile(r"T\S*\s+([^\t]+?) (\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)\s(.*)")
_OTHER = re.compile(r"[REAMN#*]\S*\s")
_LONGEST_NAME = 200


def annotation_files(path: Path) -> list[Path]:
    """brat's own file, or else BioNLP's two."""
    if own := partner(path, ".ann"):
        return [own]
    return [found for suffix in SUFFIXES[1:] if (found := partner(path, suffix))]


def read(source: Source) -> Iterator[Note]:
    """Read the note whose `.txt` file is `source`."""
    text, marks = source.text(), None
    if source.options.annotations:
        if not (paths := annotation_files(source.path)):
            raise source.error("no .ann file beside it")
        marks = [mark for path in paths for mark in _marks(path, source)]
    yield Note(text, marks, source.name)


def _marks(path: Path, note: Source) -> Iterator[Mark]:
    with open_source(path, note.options) as source:
        for number, line in enumerate(source.lines, 1):
            if match := _MENTION.match(line.lstrip(" ")):
                label, offsets, quoted = match.groups()
                parts = [(int(a), int(b)) for a, b in map(str.split, offsets.split(";"))]
                yield Mark(parts, label, quoted.rstrip("\t\r"))
            elif line.strip() and not _OTHER.match(line):
                cause = "expected a brat line: T1, a tab, label start end, a tab, text"
                raise source.error(cause, f"line {number}")


def write(documents: Iterable[Document], folder: Path, remarks: Remarks) -> None:
    folder.mkdir()
    for position, document in enumerate(documents):
        name = name_of(document, position)
        # Escaped, so that an id such as "../x" or ".x" names a visible file in this folder.
        stem = re.sub(r"^\.|^$", "%2E", quote(name, safe=" #", errors="surrogatepass"))
        if len(stem) > _LONGEST_NAME:
            stem = stem[: _LONGEST_NAME - 16] + sha256(stem.encode()).hexdigest()[:16]
        if stem != name:
            remarks.add("id", "escaped to make a file's name", stem)
        if (folder / f"{stem}.txt").exists():
            raise MedshotError(f"two documents have the id {name}, and brat names files by id")
        # A reader takes the first byte-order mark for the file's own.
        text = "\ufeff" * document.text.startswith("\ufeff") + document.text
        (folder / f"{stem}.txt").write_text(text, "utf-8", newline="")
        if document.spans is not None:
            lines = (_line(n, s, document.text, remarks) for n, s in enumerate(document.spans, 1))
            (folder / f"{stem}.ann").write_text("".join(lines), "utf-8", newline="")


def _line(number: int, span: Span, text: str, remarks: Remarks) -> str:
    label = re.sub(r"\s", "_", span.label)
    if label != span.label:
        remarks.add("mention", "given underscores for the spaces in the label", label)
    offsets = ";".join(f"{start} {end}" for start, end in span.parts)
    quoted = " ".join(one_line(text[start:end]) for start, end in span.parts)
    return f"T{number}\t{label} {offsets}\t{quoted}\n"
