"""PubTator: `id|t|title`, `id|a|abstract`, then a tab-separated row for each mention."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import MedshotError
from medshot.formats.losses import Losses
from medshot.formats.source import NumberedLines, Source
from medshot.formats.standoff import one_line, quoted_span

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
_MENTION = re.compile(r"([^\t]+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]+)\t?([^\t]*).*")
_RELATION = re.compile(r"[^\t]+\t[A-Za-z][^\t]*\t[^\t]+\t[^\t]+.*")


def recognises(head: list[str]) -> bool:
    matches = (_TEXT.match(line) for line in head[:10] if line.strip())
    return any(match and match[2] == "t" for match in matches)


def read(source: Source) -> Iterator[Document]:
    return (parse(source, record) for record in records(source))


def records(source: Source) -> Iterator[NumberedLines]:
    """The lines of each document. A title line starts one, with or without a blank before it."""
    record: NumberedLines = []
    for number, line in chain.from_iterable(source.blocks()):
        if record and (match := _TEXT.match(line)) and match[2] == "t":
            yield record
            record = []
        record.append((number, line))
    if record:
        yield record


def parse(source: Source, record: NumberedLines) -> Document:
    (first, line), *rest = record
    with source.at(first):
        if not (title := _TEXT.match(line)) or title[2] != "t":
            raise MedshotError("expected a PubTator title line: id|t|title")
    name, text = title[1], title[3]
    if rest and (abstract := _TEXT.match(rest[0][1])):
        text += f" {abstract[3]}" if abstract[3] else ""
        del rest[0]
    spans = []
    for number, line in rest:
        with source.at(number):
            if not line.startswith(f"{name}\t"):
                raise MedshotError("expected a row that starts with the title's id and a tab")
            if source.annotations and not _RELATION.fullmatch(line):
                spans.append(_span(line, text))
    with source.at(first):
        return Document(text, spans if source.annotations else None, id=name)


def _span(line: str, text: str) -> Span:
    if not (match := _MENTION.fullmatch(line)):
        raise MedshotError("expected a mention: id, start, end, text and type, separated by tabs")
    _, start, end, quote, label, concept = match.groups()
    fields = {"concept": concept} if concept else {}
    return quoted_span(text, [(int(start), int(end))], label.strip(), quote, fields)


def write(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    for position, document in enumerate(documents):
        given = name_of(document, position)
        name, text = one_line(given).replace("|", "_").strip() or "_", one_line(document.text)
        if name != given:
            losses.add("ids were changed to fit a row", name)
        if text != document.text:
            losses.add("line breaks and tabs became spaces", name)
        if document.spans is None:
            losses.add("unannotated notes will read back as having no entities", name)
        # The title is the first sentence; the space after it is PubTator's separator.
        title, abstract = (*re.split(r"(?<=[.?!]) (?=\S)", text, maxsplit=1), "")[:2]
        yield f"{name}|t|{title}\n{name}|a|{abstract}\n"
        for span in document.spans or ():
            if span.fragments:
                losses.add("discontinuous mentions were left out", f"{name} at {span.start}")
                continue
            row = [
                name,
                span.start,
                span.end,
                span.text,
                span.label,
                span.fields.get("concept", ""),
            ]
            yield "\t".join(one_line(str(cell)) for cell in row) + "\n"
        yield "\n"
