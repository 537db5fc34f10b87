"""The public corpora of pre-training, read from the files that their authors publish."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from medshot.core.document import Document, Span
from medshot.core.errors import MedshotError, warn
from medshot.formats import brat, conll, pubtator
from medshot.formats.source import open_source
from medshot.training.recipe.archives import unpacked

MACCROBAT_TRAINING_REPORTS = 150  # By file name. The other 50 test the bundled model.


def read_corpora(folder: Path) -> dict[str, list[Document]]:
    aioner = folder / "aioner"
    return {
        "medmentions": _conll(folder.glob("medmentions/*.conll.gz")),
        "maccrobat": _brat(folder / "maccrobat/dataset.tar.gz"),
        "chia": _brat(folder / "chia/chia_without_scope.zip"),
        "lct": _brat(folder / "lct/nic.tar.gz"),
        "tac": list(_drug_labels(folder / "tac2017-adr/TAC2017.tar.gz")),
        "drugprot": _pubtator(aioner.glob("DrugProt*")),
        "nlm-chem": _pubtator(aioner.glob("NLMchem*")),
        "nlm-gene": _pubtator(aioner.glob("NLMgene*")),
        "linnaeus": _pubtator(aioner.glob("Linnaeus*")),
        "craft": _conll(folder.glob("craft/*.tsv.gz")),
        "bionlp11id": _conll(folder.glob("bionlp11id/*.tsv.gz")),
    }


def _or_nothing(read: Callable[[], Document]) -> list[Document]:
    """A few published documents have wrong offsets, and are left out."""
    try:
        return [read()]
    except MedshotError as error:
        warn(f"left out {error}")
        return []


def _brat(archive: Path) -> list[Document]:
    def pair(path: Path) -> Document:
        with open_source(path) as source:
            return next(brat.read(source))

    with unpacked(archive) as folder:
        paths = sorted(folder.rglob("*.txt"))
        return [document for path in paths for document in _or_nothing(partial(pair, path))]


def _pubtator(paths: Iterable[Path]) -> list[Document]:
    documents = []
    for path in sorted(paths):
        with open_source(path) as source:
            for record in pubtator.records(source):
                documents += _or_nothing(partial(pubtator.parse, source, record))
    return documents


def _conll(paths: Iterable[Path]) -> list[Document]:
    documents: list[Document] = []
    for path in sorted(paths):
        with open_source(path) as source:
            documents += conll.read(source)
    # These are abstracts and articles, whose sentences did not stand on lines of their own.
    return [replace(document, text=document.text.replace("\n", " ")) for document in documents]


def _drug_labels(archive: Path) -> Iterator[Document]:
    with unpacked(archive) as folder:
        labels = [ElementTree.parse(path) for path in sorted(folder.rglob("*.xml"))]
    for label in labels:
        for section in label.iter("Section"):
            # The makers' telephone numbers are not marked, and must not pass for negatives.
            text = re.sub(r"To report SUSPECTED.*", lambda m: " " * len(m[0]), section.text or "")
            mentions = label.iterfind(f".//Mention[@section='{section.get('id')}']")
            yield Document(text, [span for m in mentions for span in _mention(m, text)])


def _mention(element: ElementTree.Element, text: str) -> Iterator[Span]:
    starts, lengths = (map(int, element.attrib[key].split(",")) for key in ("start", "len"))
    parts = sorted((start, start + length) for start, length in zip(starts, lengths, strict=True))
    start, end = parts[0][0], parts[-1][1]
    if text[start:end].strip():
        yield Span(start, end, element.attrib["type"], fragments=tuple(parts))
