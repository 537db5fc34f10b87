"""From each public corpus's own files, by name and in the catalogue's order, to documents."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from io import BufferedReader, BytesIO, StringIO
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from medshot.core.document import Document, Span
from medshot.core.remarks import Remarks
from medshot.formats import conll, pubtator
from medshot.formats.checking import Checker
from medshot.formats.options import Options
from medshot.formats.source import Source
from medshot.formats.table import Reader
from medshot.study.splits import Split

Files = dict[str, str]

_PHEE_ROLES = {"Drug": "Drug", "Dosage": "Dosage", "Route": "Route", "Freq": "Frequency"}
_PHEE_ROLES |= {"Duration": "Duration", "Disorder": "Reason"}
_E3C_TYPES = {"CLINENTITY": "Disorder", "BODYPART": "Body part", "ACTOR": "Person"}
_E3C_TYPES |= {"RML": "Test result", "TIMEX3": "Time"}
_NCBI_CLASSES = ("SpecificDisease", "DiseaseClass", "Modifier", "CompositeMention")


def _document(name: str, text: str, marks: Iterable[tuple[int, int, str]]) -> Document:
    return Document(text, [Span(*mark) for mark in sorted(set(marks))], id=name)


def _in_order(parts: list[list[Document]]) -> Split:
    return Split(parts[0], parts[1] if len(parts) == 3 else [], parts[-1])


def _alternating(documents: list[Document]) -> Split:
    return Split(documents[::2], [], documents[1::2])


def _standard(read: Reader, labels: Mapping[str, str], files: Files) -> Split:
    """Files in a format of ours. `labels` renames those to keep."""

    def relabelled(document: Document) -> Document:
        marks = (
            (s.start, s.end, labels[s.label]) for s in document.spans or () if s.label in labels
        )
        return _document(str(document.id), document.text, marks)

    def documents(name: str, text: str) -> list[Document]:
        file, options = BufferedReader(BytesIO(text.encode())), Options()
        source = Source(Path(name), file, Path(name).stem, options, Remarks())
        return list(map(relabelled, Checker(options).documents(source, read(source))))

    return _in_order([documents(*file) for file in files.items()])


def _phee(files: Files) -> Split:
    """The treatment's roles and the effects of adverse events, but no discontinuous mentions."""

    def marks(record: Any) -> Iterator[tuple[int, int, str]]:
        for event in (event for group in record["annotations"] for event in group["events"]):
            roles = [
                (label, event.get("Treatment", {}).get(key)) for key, label in _PHEE_ROLES.items()
            ]
            if event["event_type"] == "Adverse_event":
                roles.append(("Adverse drug event", event.get("Effect")))
            for label, role in roles:
                for texts, starts in zip(role["text"], role["start"], strict=True) if role else ():
                    if len(texts) == 1:
                        yield starts[0], starts[0] + len(texts[0]), label

    parts = [map(json.loads, StringIO(text)) for text in files.values()]
    return _in_order([[_document(r["id"], r["context"], marks(r)) for r in part] for part in parts])


def _asq_phi(files: Files) -> Split:
    """The file gives values without offsets, so each is taken at its first match."""
    [content], documents = files.values(), []
    for number, block in enumerate(content.split("===QUERY===")[1:]):
        text, tags = (part.strip() for part in block.split("===PHI_TAGS==="))
        straight = text.replace("’", "'")  # Texts and values do not always agree on it.
        found = (
            (straight.find(tag["value"].replace("’", "'")), tag)
            for tag in map(json.loads, tags.splitlines())
        )
        marks = (
            (at, at + len(tag["value"]), tag["identifier_type"]) for at, tag in found if at >= 0
        )
        documents.append(_document(str(number), text, marks))
    return _alternating(documents)


def _e3c(files: Files) -> Split:
    training = set(re.findall(r"EN\d+", files.pop("train_test_split.txt")))
    split = Split([], [], [])
    for name, content in files.items():
        elements = [(e.tag.partition("}")[2], e.attrib) for e in ElementTree.fromstring(content)]
        text = next(fields["sofaString"] for tag, fields in elements if tag == "Sofa")
        marks = (
            (int(fields["begin"]), int(fields["end"]), _E3C_TYPES[tag])
            for tag, fields in elements
            if tag in _E3C_TYPES
        )
        document = _document(Path(name).stem, text, marks)
        (split.train if document.id in training else split.test).append(document)
    return split


def _corona2(files: Files) -> Split:
    """Only what a person marked, without white space at its edges."""

    def marks(example: Any) -> Iterator[tuple[int, int, str]]:
        for mark in example["annotations"]:
            if mark["human_annotations"] and (words := mark["value"].strip()):
                start = mark["start"] + mark["value"].index(words)
                yield start, start + len(words), mark["tag_name"]

    examples = json.loads(files["Corona2.json"])["examples"]
    return _alternating([_document(str(n), e["content"], marks(e)) for n, e in enumerate(examples)])


_JNLPBA_LABELS = {"protein": "Protein", "DNA": "DNA", "RNA": "RNA"}
_JNLPBA_LABELS |= {"cell_type": "Cell type", "cell_line": "Cell line"}

CONVERSIONS: dict[str, Callable[[Files], Split]] = {
    "phee": _phee,
    "asq-phi": _asq_phi,
    "e3c": _e3c,
    "bc2gm": partial(_standard, conll.read, {"GENE": "Gene"}),
    "psytar": partial(_standard, conll.read, {"ADR": "Adverse drug reaction"}),
    "ncbi-disease": partial(_standard, pubtator.read, dict.fromkeys(_NCBI_CLASSES, "Disease")),
    "bc5cdr": partial(_standard, pubtator.read, {"Chemical": "Chemical", "Disease": "Disease"}),
    "jnlpba": lambda files: _standard(
        conll.read,
        _JNLPBA_LABELS,
        # Without its document markers, so that each sentence is a document, as in BC2GM.
        {name: re.sub(r"(?m)^-DOCSTART-.*", "", text) for name, text in files.items()},
    ),
    "corona2": _corona2,
}
