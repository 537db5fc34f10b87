"""The formats, and how a file's name and content choose among them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.formats import brat, conll, corona2, html, json_list, jsonl, plain, pubtator
from medshot.formats.losses import Losses
from medshot.formats.source import Source, unzipped

Reader = Callable[[Source], Iterator[Document]]


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    read: Reader | None = None
    recognises: Callable[[list[str]], bool] | None = None
    write: Callable[[Iterable[Document], Losses], Iterator[str]] | None = None
    write_folder: Callable[[Iterable[Document], Path, Losses], None] | None = None


# In the order in which content is tried.
FORMATS = {
    "corona2": Format((), corona2.read, corona2.recognises),
    "jsonl": Format((".jsonl", ".ndjson"), jsonl.read, jsonl.recognises, jsonl.write),
    "json": Format((".json",), json_list.read, json_list.recognises, json_list.write),
    "pubtator": Format((".pubtator",), pubtator.read, pubtator.recognises, pubtator.write),
    "conll": Format((".conll", ".iob", ".bio"), conll.read, conll.recognises, conll.write),
    "brat": Format((), brat.read, write_folder=brat.write),
    "text": Format((), plain.read),
    "html": Format((".html", ".htm"), write=html.write),
}
READABLE = [name for name, entry in FORMATS.items() if entry.read]
WRITABLE = [name for name, entry in FORMATS.items() if entry.write or entry.write_folder]

# Read as one plain note, these would give a result that looks right and is not.
FOREIGN_SUFFIXES = {
    *(".csv", ".xls", ".xlsx", ".ods", ".parquet", ".db", ".conf", ".zip", ".tar"),
    *(".xml", ".html", ".htm", ".rtf", ".doc", ".docx", ".odt", ".pdf", ".png", ".jpg", ".jpeg"),
}


def suffix_of(path: Path) -> str:
    return unzipped(path).suffix.lower()


def reader_for(source: Source, name: str | None) -> Reader:
    name = name or _recognise(source)
    if name not in FORMATS or not (reader := FORMATS[name].read):
        raise MedshotError(f"cannot read the format {name}; choose from {', '.join(READABLE)}")
    return reader


def _recognise(source: Source) -> str:
    suffix = suffix_of(source.path)
    if suffix == ".txt" and brat.partner(source.path, ".ann"):
        return "brat"
    for name, entry in FORMATS.items():
        if entry.recognises and entry.recognises(source.head):
            return name
    if suffix == ".tsv":
        raise unsupported(source.path)
    return _by_suffix(suffix) or "text"


def unsupported(path: Path) -> MedshotError:
    return MedshotError(
        f"{path}: not in a format that Medshot reads ({', '.join(READABLE)}); "
        "if it is one plain note, pass --format text"
    )


def writer_for(target: Path, name: str | None) -> Format:
    if not name and target.is_dir():
        name = "brat"
    elif not name and not target.suffix:
        name = "jsonl" if target.exists() else "brat"  # Such as /dev/null, or a new folder.
    name = name or _by_suffix(suffix_of(target))
    if name not in WRITABLE:
        suffixes = ", ".join(entry.suffixes[0] for entry in FORMATS.values() if entry.write)
        raise MedshotError(
            f"{target}: cannot tell what to write; end the name in {suffixes}, name a folder "
            f"for brat, or pass --to with one of {', '.join(WRITABLE)}"
        )
    return FORMATS[name]


def _by_suffix(suffix: str) -> str | None:
    return next((name for name, entry in FORMATS.items() if suffix in entry.suffixes), None)
