"""The formats, and how a file's name and content choose among them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.remarks import Remarks
from medshot.formats import (
    bioc,
    brat,
    conll,
    delimited,
    excel,
    html,
    inline,
    json_files,
    label_studio,
    parquet,
    plain,
    project,
    pubtator,
    records,
    smm4h,
    spacy_data,
    webanno,
    xml_files,
)
from medshot.formats.notes import Note
from medshot.formats.source import Source, UnknownFormat, suffix_of

Reader = Callable[[Source], Iterator[Note]]


@dataclass(frozen=True)
class Writer:
    """One of: lines of text, a binary file, or a folder of files."""

    lines: Callable[[Iterable[Document], Remarks], Iterator[str]] | None = None
    binary: Callable[[Iterable[Document], IO[bytes], Remarks], None] | None = None
    folder: Callable[[Iterable[Document], Path, Remarks], None] | None = None


READERS: dict[str, Reader] = {
    "text": plain.read,
    "inline": inline.read,
    **dict.fromkeys(["jsonl", "json", "spacy", *json_files.DIALECTS], json_files.read),
    "bioc": lambda source: (xml_files if _is_xml(source) else json_files).read(source),
    "i2b2": xml_files.read,
    "brat": brat.read,
    "conll": conll.read,
    "pubtator": pubtator.read,
    "webanno": webanno.read,
    "smm4h": smm4h.read,
    "csv": delimited.read,
    "tsv": delimited.read,
    "excel": excel.read,
    "parquet": parquet.read,
    "review": project.read,
}
WRITERS = {
    "jsonl": Writer(records.write_lines),
    "json": Writer(records.write_list),
    "csv": Writer(delimited.write),
    "tsv": Writer(partial(delimited.write, separator="\t")),
    "parquet": Writer(binary=parquet.write),
    "conll": Writer(conll.write),
    "brat": Writer(folder=brat.write),
    "pubtator": Writer(pubtator.write),
    "bioc": Writer(bioc.write_xml),
    "bioc-json": Writer(bioc.write_json),
    "label-studio": Writer(label_studio.write),
    "docbin": Writer(binary=spacy_data.write),
    "html": Writer(html.write),
}
_SUFFIXES = {
    **{f".{name}": name for name in ("jsonl", "json", "csv", "tsv", "parquet", "conll")},
    ".ndjson": "jsonl",
    ".iob": "conll",
    ".bio": "conll",
    ".pubtator": "pubtator",
    ".xml": "bioc",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".spacy": "docbin",
    ".html": "html",
    ".htm": "html",
}
# Read as one plain note, these would give a result that looks right and is not.
FOREIGN_SUFFIXES = {
    *(".xls", ".ods", ".db", ".conf", ".zip", ".tar", ".tgz", ".spacy", ".xmi", ".dtd", ".key"),
    *(".html", ".htm", ".rtf", ".doc", ".docx", ".odt", ".pdf", ".png", ".jpg", ".jpeg"),
}


def reader_for(source: Source) -> Reader:
    name = _spelled(source.options.format or _recognise(source), READERS)
    if name not in READERS:
        raise MedshotError(f"cannot read the format {name}; choose from {', '.join(READERS)}")
    return READERS[name]


def _spelled(name: str, known: Iterable[str]) -> str:
    return next((k for k in known if k.replace("-", "") == name.lower().replace("-", "")), name)


def _is_xml(source: Source) -> bool:
    opening = source.opening.removeprefix(b"\xef\xbb\xbf").lstrip()
    return opening.startswith((b"<?xml", b"<collection")) or suffix_of(source.path) == ".xml"


def _recognise(source: Source) -> str:
    suffix = suffix_of(source.path)
    if suffix in FOREIGN_SUFFIXES:
        raise UnknownFormat(
            f"{source.path}: not in a format that Medshot reads; unpack an archive, save a sheet "
            "as .xlsx or CSV and a document as plain text, or pass --format"
        )
    if source.path.name == project.FILE:
        return "review"
    if suffix == ".txt" and brat.annotation_files(source.path):
        return "brat"
    if source.opening.startswith(b"PK\3\4") or _SUFFIXES.get(suffix) == "excel":
        return "excel"
    if source.opening.startswith(b"PAR1\x15") or suffix == ".parquet":
        return "parquet"
    if _is_xml(source):
        return "bioc"
    head = source.head
    if suffix == ".csv":
        return "csv"
    for name, module in [("json", json_files), ("webanno", webanno), ("pubtator", pubtator)]:
        if module.recognises(head):
            return name
    if delimited.recognises(source):
        return "csv"
    if conll.recognises(head):
        return "conll"
    if smm4h.recognises(source):
        return "smm4h"
    is_typed = inline.recognises(head, source.options.annotations)
    return _SUFFIXES.get(suffix) or ("inline" if is_typed else "text")


def writer_for(target: Path, name: str | None) -> Writer:
    if not name and target.is_dir():
        name = "brat"
    elif not name and not target.suffix:
        name = "jsonl" if target.exists() else "brat"  # Such as /dev/null, or a new folder.
    name = _spelled(name or _SUFFIXES.get(suffix_of(target), ""), WRITERS)
    if name == "bioc" and suffix_of(target) == ".json":
        name = "bioc-json"
    if name not in WRITERS:
        suffixes = ", ".join(suffix for suffix, name in _SUFFIXES.items() if name in WRITERS)
        raise MedshotError(
            f"{target}: cannot tell what to write; end the name in {suffixes}, name a folder "
            f"for brat, or pass --to with one of {', '.join(WRITERS)}"
        )
    return WRITERS[name]
