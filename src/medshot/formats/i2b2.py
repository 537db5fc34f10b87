"""The XML of i2b2 2014 and the MAE tool: the note under TEXT, and mentions under TAGS."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from medshot.core.errors import located
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source
from medshot.formats.values import offset, take, take_range


def matches(element: Element) -> bool:
    return element.find("TEXT") is not None


def read(element: Element, source: Source) -> Iterator[Note]:
    tags = element.find("TAGS")
    marks = None if tags is None else _marks(list(tags.iter()), source)
    yield Note(element.findtext("TEXT") or "", marks, element.get("id", source.name))


def _marks(tags: list[Element], source: Source) -> Iterator[Mark]:
    for tag in tags:
        fields = dict(tag.attrib)
        name = f"tag {fields.get('id', tag.tag)}"
        if fields.get("spans", fields.get("start")) in ("", "-1", "-1~-1"):
            source.remark("tag", "left out, as marking no text", f"({name})")
            continue
        with located(name):
            if "spans" in fields:
                pairs = (pair.partition("~") for pair in fields["spans"].split(","))
                parts = [(offset(a, "spans"), offset(b, "spans")) for a, _, b in pairs]
            elif "start" in fields:
                parts = take_range(fields)
            else:
                continue  # A link, or a group of tags.
        yield Mark(parts, take(fields, "type", str | None) or tag.tag, fields.get("text", ""))
