"""BioC, as XML or JSON. Passages and sentences are laid out at their offsets as one text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from medshot.core.document import MAX_CHARACTERS, Document, name_of
from medshot.core.errors import MedshotError, located
from medshot.core.labels import UNNAMED_LABEL
from medshot.core.remarks import Remarks
from medshot.formats.losses import remark_if_unannotated
from medshot.formats.notes import Mark, Note
from medshot.formats.offsets import NEAREST, converted, known_unit, length_in
from medshot.formats.records import json_list
from medshot.formats.source import Source
from medshot.formats.values import Record, as_object, offset, take, take_objects

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def matches(record: Record) -> bool:
    return isinstance(record.get("passages"), list) and "text" not in record


def as_json(element: Element) -> Record:
    """A document, or any part of one, in the shape of BioC's JSON."""
    record: Record = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag == "infon":
            record["infons"][child.get("key")] = child.text
        elif child.tag in ("id", "offset", "text"):
            record[child.tag] = child.text or ""
        elif child.tag in ("passage", "sentence", "annotation", "location"):
            record.setdefault(f"{child.tag}s", []).append(as_json(child))
    return record


def read_document(document: Record, source: Source) -> Iterator[Note]:
    name = take(document, "id", str | int | None) or None
    with located(f"note {name}"):
        annotations, pieces = take_objects(document, "annotations"), []
        for passage in take_objects(document, "passages"):
            sentences = take_objects(passage, "sentences")
            for part in [passage] if passage.get("text") or not sentences else sentences:
                if text := take(part, "text", str | None):
                    pieces.append((offset(part.get("offset"), "offset"), text))
            for part in [passage, *sentences]:
                annotations += take_objects(part, "annotations")
        marks = list(_marks(annotations, source)) if source.options.annotations else []
        if marks and not pieces:
            raise MedshotError("its passage text is empty, so no annotation can be placed")
        # The specification counts bytes, and many writers count code points.
        given = source.options.offsets
        units = ["characters", "bytes", "utf-16"]
        if given and known_unit(given) != NEAREST:
            units = [known_unit(given)]
        texts = {unit: text for unit in units if (text := _laid_out(pieces, unit)) is not None}
        if marks and not texts:
            raise MedshotError("its passages overlap at their offsets")
    unit = next((u for u, text in texts.items() if converted(text, marks, u) is not None), "")
    text = texts.get(unit, next(iter(texts.values()), " ".join(text for _, text in pieces)))
    # A unit that is not the first is reported, once the first has failed on this text too.
    yield Note(text, marks, name, units=list(dict.fromkeys([units[0], unit or units[0]])))


def _laid_out(pieces: list[tuple[int, str]], unit: str) -> str | None:
    parts, size = [], 0
    for start, text in sorted(pieces):
        if start > 4 * MAX_CHARACTERS:
            raise MedshotError(f"a passage's offset is beyond {MAX_CHARACTERS:,} characters")
        if start < size:
            return None
        parts += [" " * (start - size), text]
        size = start + length_in(text, unit)
    return "".join(parts)


def _marks(annotations: list[Record], source: Source) -> Iterator[Mark]:
    for annotation in annotations:
        name = f"annotation {annotation.get('id')}"
        with located(name):
            infons = as_object(annotation.get("infons") or {}, '"infons"')
            places = [
                (offset(place.get("offset"), "offset"), offset(place.get("length"), "length"))
                for place in take_objects(annotation, "locations")
            ]
            label = take(infons, "type", str | None) or UNNAMED_LABEL
            annotator = take(infons, "annotator", str | None)
            quote = take(annotation, "text", str | None) or ""
        if places:
            parts = [(start, start + length) for start, length in places]
            yield Mark(parts, label, quote, None, infons, annotator)
        else:
            source.remark("annotation", "left out, as having no location", f"({name})")


def _records(documents: Iterable[Document], remarks: Remarks) -> Iterator[Record]:
    """Each note is one passage, and offsets count code points, as PubTator's do."""
    for position, document in enumerate(documents):
        name, text = name_of(document, position), document.text
        remark_if_unannotated(document, name, remarks)
        annotations = [
            {
                "id": str(number),
                "infons": {**{k: str(v) for k, v in span.fields.items()}, "type": span.label},
                "text": " ".join(text[start:end] for start, end in span.parts),
                "locations": [{"offset": a, "length": b - a} for a, b in span.parts],
            }
            for number, span in enumerate(document.spans or (), 1)
        ]
        empty: Record = {"infons": {}, "relations": []}
        passage = {"offset": 0, "text": text, "sentences": [], "annotations": annotations, **empty}
        yield {"id": name, "passages": [passage], "annotations": [], **empty}


def write_json(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    yield '{"source": "Medshot", "date": "", "key": "", "infons": {}, "documents": '
    yield from json_list(_records(documents, remarks))
    yield "}\n"


def write_xml(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    def safe(text: Any) -> str:
        return escape(_NOT_IN_XML.sub(" ", text), {"\r": "&#13;", '"': "&quot;"})

    yield '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n'
    yield "<collection><source>Medshot</source><date/><key/>\n"
    for record in _records(documents, remarks):
        [passage] = record["passages"]
        if _NOT_IN_XML.search(passage["text"]):
            remarks.add("note", "given spaces for control characters that XML bans", record["id"])
        yield f"<document><id>{safe(record['id'])}</id><passage><offset>0</offset>"
        yield f"<text>{safe(passage['text'])}</text>\n"
        for annotation in passage["annotations"]:
            yield f'<annotation id="{annotation["id"]}">'
            for key, value in annotation["infons"].items():
                yield f'<infon key="{safe(key)}">{safe(value)}</infon>'
            for place in annotation["locations"]:
                yield '<location offset="{offset}" length="{length}"/>'.format(**place)
            yield f"<text>{safe(annotation['text'])}</text></annotation>\n"
        yield "</passage></document>\n"
    yield "</collection>\n"
