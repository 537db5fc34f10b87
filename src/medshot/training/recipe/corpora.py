"""The public corpora of pre-training, read from the files that their authors publish."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from medshot.core.document import Document, Span
from medshot.core.errors import warn
from medshot.formats.options import BadRecord
from medshot.formats.reading import read
from medshot.training.recipe.archives import unpacked

MACCROBAT_TRAINING_REPORTS = 150  # By file name. The other 50 test the bundled model.
_ANSWER_WORDS = 500  # A few answers are so long that their subjects would crowd out the others.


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


def read_texts(folder: Path) -> list[Document]:
    """Notes of visits and answers for patients, which have no labels."""
    with unpacked(folder / "aci-bench.tar.gz") as notes:
        tables = sorted(path for path in notes.rglob("*.csv") if "metadata" not in path.name)
        visits = [d.text for path in tables for d in read(path, text_column="note")]
    with unpacked(folder / "medquad.tar.gz") as pages:
        trees = map(ElementTree.parse, sorted(pages.rglob("*.xml")))
        answers = [answer.text or "" for tree in trees for answer in tree.iter("Answer")]
    answers = [" ".join(answer.split()[:_ANSWER_WORDS]) for answer in answers]
    return list(map(Document, dict.fromkeys(filter(None, visits + answers))))


def _read(paths: Iterable[Path], format: str) -> list[Document]:
    """A few published documents have wrong offsets, and are left out."""

    def leave_out(bad: BadRecord) -> None:
        warn(f"left out {bad.place}: {bad.error}")

    return [note for path in sorted(paths) for note in read(path, format=format, on_bad=leave_out)]


def _brat(archive: Path) -> list[Document]:
    with unpacked(archive) as folder:
        return _read(folder.rglob("*.txt"), "brat")


def _pubtator(paths: Iterable[Path]) -> list[Document]:
    return _read(paths, "pubtator")


def _conll(paths: Iterable[Path]) -> list[Document]:
    # These are abstracts and articles, whose sentences did not stand on lines of their own.
    return [replace(note, text=note.text.replace("\n", " ")) for note in _read(paths, "conll")]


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
