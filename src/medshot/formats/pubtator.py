"""PubTator: `id|t|title`, `id|a|abstract`, then a tab-separated row for each mention."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from medshot.core.document import Document, name_of
from medshot.core.errors import MedshotError
from medshot.core.remarks import Remarks
from medshot.formats.losses import continuous, one_line, remark_if_unannotated
from medshot.formats.notes import Mark, Note
from medshot.formats.source import NumberedLines, Source

_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
_MENTION = re.compile(r"([^\t]+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]+)\t?([^\t]*).*")
_RELATION = re.compile(r"[^\t]+\t[A-Za-z][^\t]*\t[^\t]+\t[^\t]+.*")


def recognises(head: list[str]) -> bool:
    matches = (_TEXT.match(line) for line in head[:10] if line.strip())
    return any(match and match[2] == "t" for match in matches)


def read(source: Source) -> Iterator[Note]:
    for record in _records(source):
        with source.record(f"line {record[0][0]}", "\n".join(line for _, line in record)):
            yield _note(record)


def _records(source: Source) -> Iterator[NumberedLines]:
    """The lines of each document. A title line starts one, with or without a blank before it."""
    record: NumberedLines = []
    for number, line in chain.from_iterable(source.blocks()):
        if record and (match := _TEXT.match(line)) and match[2] == "t":
            yield record
            record = []
        record.append((number, line))
    if record:
        yield record


def _note(record: NumberedLines) -> Note:
    (_, line), *rest = record
    if not (title := _TEXT.match(line)) or title[2] != "t":
        raise MedshotError("expected a PubTator title line: id|t|title")
    name, text = title[1], title[3]
    if rest and (abstract := _TEXT.match(rest[0][1])):
        text += f" {abstract[3]}" if abstract[3] else ""
        del rest[0]
    for number, line in rest:
        if not line.startswith(f"{name}\t"):
            raise MedshotError(f"line {number} should start with the title's id and a tab")
    return Note(text, (_mark(*row) for row in rest if not _RELATION.fullmatch(row[1])), name)


def _mark(number: int, line: str) -> Mark:
    if not (match := _MENTION.fullmatch(line)):
        raise MedshotError(f"line {number} should have id, start, end, text and type, with tabs")
    _, start, end, quote, label, concept = match.groups()
    fields = {"concept": concept} if concept else {}
    return Mark([(int(start), int(end))], label.strip(), quote, fields=fields)


def write(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    for position, document in enumerate(documents):
        given = name_of(document, position)
        name, text = one_line(given).replace("|", "_").strip() or "_", one_line(document.text)
        if name != given:
            remarks.add("id", "changed to fit a row", name)
        if text != document.text:
            remarks.add("note", "given spaces for line breaks and tabs", name)
        remark_if_unannotated(document, name, remarks)
        # The title is the first sentence; the space after it is PubTator's separator.
        title, abstract = (*re.split(r"(?<=[.?!]) (?=\S)", text, maxsplit=1), "")[:2]
        yield f"{name}|t|{title}\n{name}|a|{abstract}\n"
        for span in continuous(document, name, remarks):
            row = name, span.start, span.end, span.text, span.label, span.fields.get("concept", "")
            yield "\t".join(one_line(str(cell)) for cell in row) + "\n"
        yield "\n"
