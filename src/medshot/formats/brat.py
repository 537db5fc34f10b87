"""brat standoff: a `.txt` file with the note, and an `.ann` file beside it."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import MedshotError, located
from medshot.formats.losses import Losses
from medshot.formats.source import Source, open_source
from medshot.formats.standoff import one_line, quoted_span

_MENTION = re.compile(r"T\S*\s+([^\t]+?) (\d{1,12} \d{1,12}(?:; ?\d{1,12} \d{1,12})*)\s(.*)")
_OTHER = re.compile(r"[REAMN#*]\S*\s")


def partner(path: Path, suffix: str) -> Path | None:
    """The other file of the pair, if it is there."""
    others = (path.with_suffix(suffix), path.with_suffix(suffix.upper()))
    return next(filter(Path.is_file, others), None)


def read(source: Source) -> Iterator[Document]:
    """Read the pair whose `.txt` file is `source`."""
    text, spans = source.text(), None
    if source.annotations:
        path = partner(source.path, ".ann")
        if path is None:
            raise MedshotError(f"{source.path}: no .ann file beside it")
        with open_source(path) as annotations:
            spans = list(_spans(annotations, text))
    with located(str(source.path)):
        document = Document(text, spans, id=source.name)
    yield document


def _spans(source: Source, text: str) -> Iterator[Span]:
    for number, line in enumerate(source.lines, 1):
        with source.at(number):
            if match := _MENTION.match(line.lstrip(" ")):
                label, offsets, quoted = match.groups()
                parts = [(int(a), int(b)) for a, b in map(str.split, offsets.split(";"))]
                yield quoted_span(text, parts, label, quoted)
            elif line.strip() and not _OTHER.match(line):
                raise MedshotError("expected a brat line: T1, a tab, label start end, a tab, text")


def write(documents: Iterable[Document], folder: Path, losses: Losses) -> None:
    folder.mkdir()
    for position, document in enumerate(documents):
        name = name_of(document, position)
        # Escaped, so that an id such as "../x" or ".x" names a visible file in this folder.
        stem = re.sub(r"^\.|^$", "%2E", quote(name, safe=" #", errors="surrogatepass"))
        if stem != name:
            losses.add("ids were escaped to make file names", stem)
        if (folder / f"{stem}.txt").exists():
            raise MedshotError(f"two documents have the id {name}, and brat names files by id")
        (folder / f"{stem}.txt").write_text(document.text, "utf-8", newline="")
        if document.spans is not None:
            lines = (_line(n, s, document.text, losses) for n, s in enumerate(document.spans, 1))
            (folder / f"{stem}.ann").write_text("".join(lines), "utf-8", newline="")


def _line(number: int, span: Span, text: str, losses: Losses) -> str:
    label = re.sub(r"\s", "_", span.label)
    if label != span.label:
        losses.add("spaces in labels became underscores", label)
    offsets = ";".join(f"{start} {end}" for start, end in span.parts)
    quoted = " ".join(one_line(text[start:end]) for start, end in span.parts)
    return f"T{number}\t{label} {offsets}\t{quoted}\n"
