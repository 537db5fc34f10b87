"""From notes as a file gives them to documents: one annotator's, with offsets that hold."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from medshot.core.document import Document, Span
from medshot.core.errors import MedshotError, located
from medshot.formats.notes import Mark, Note
from medshot.formats.offsets import NEAREST, UNITS, in_code_points, known_unit, nearest
from medshot.formats.options import Options
from medshot.formats.source import Source

EACH_ANNOTATOR = "each"


class Checker:
    """Serves all the files of one reading, since a note may come again in another."""

    def __init__(self, options: Options) -> None:
        self._unit = options.offsets and known_unit(options.offsets)
        self._wanted = options.annotator
        self._annotators: dict[str, None] = {}
        self._versions: dict[int, tuple[str, int]] = {}
        self._ids: set[str] = set()

    def documents(self, source: Source, notes: Iterable[Note]) -> Iterator[Document]:
        for number, note in enumerate(notes, 1):
            name = f"{source.name}-{number}" if note.id is None else note.id
            raw = source.raw
            with source.record(source.place, raw or note.text):
                if note.marks is None or not source.options.annotations:
                    yield Document(note.text, id=name, fields=note.fields)
                else:
                    yield from list(self._annotated(source, note, name))
            source.raw = raw

    def finish(self) -> None:
        if self._annotators and self._wanted not in (None, EACH_ANNOTATOR, *self._annotators):
            known = ", ".join(self._annotators)
            raise MedshotError(f"no annotator is called {self._wanted}; there are {known}")

    def _annotated(self, source: Source, note: Note, name: str | int) -> Iterator[Document]:
        for annotator, marks in _by_annotator(note):
            if annotator is not None:
                self._annotators[annotator] = None
                if self._wanted not in (None, EACH_ANNOTATOR, annotator):
                    source.remark("note", "left out, as another annotator's")
                    continue
            with located(f"note {name}"):
                spans = self._spans(source, note, name, marks)
                if annotator is not None and self._is_repeat(note, annotator, spans):
                    source.remark("note", "read once, as its annotators agree")
                    continue
            each = annotator is not None and self._wanted == EACH_ANNOTATOR
            if not each and str(name) in self._ids:
                source.remark("note", "kept, though an earlier one has the same id", f"({name})")
            self._ids.add(str(name))
            fields = {**note.fields, "annotator": annotator} if each else note.fields
            yield Document(note.text, spans, id=name, fields=fields)

    def _is_repeat(self, note: Note, annotator: str, spans: list[Span]) -> bool:
        if self._wanted is not None:
            return False
        version = hash(frozenset((span.parts, span.label) for span in spans))
        first, theirs = self._versions.setdefault(
            hash((str(note.id), note.text)), (annotator, version)
        )
        if first != annotator and theirs != version:
            raise MedshotError(
                f"annotators {first} and {annotator} marked it differently; pass --annotator with "
                f"one of them, or with {EACH_ANNOTATOR} to keep every version as a note"
            )
        return first != annotator

    def _spans(self, source: Source, note: Note, name: object, marks: Sequence[Mark]) -> list[Span]:
        if self._unit == NEAREST:
            marks = list(_by_quotes(source, note, name, marks))
        else:
            units = [self._unit] if self._unit else note.units
            marks, unit = in_code_points(note.text, marks, units)
            if unit != units[0]:
                source.remark("note", f"corrected, as the offsets {UNITS[unit]}")
        spans = []
        for parts, label, quote, score, fields, _ in marks:
            start, end = min(parts)[0], max(parts)[1]
            covered = note.text[start:end]
            if quote and covered != quote == covered.strip() and len(parts) == 1:
                source.remark(
                    "mention", "trimmed of white space that is not quoted", f"({name} at {start})"
                )
                start += covered.index(quote)
                covered, end, parts = quote, start + len(quote), ()
            spans.append(
                Span(start, end, label, covered, score, fragments=tuple(parts), fields=dict(fields))
            )
        return spans


def _by_quotes(source: Source, note: Note, name: object, marks: Sequence[Mark]) -> Iterator[Mark]:
    with suppress(MedshotError):  # If one unit fits them all, nothing need be searched for.
        marks, _ = in_code_points(note.text, marks, note.units)
    for mark in marks:
        if (found := nearest(note.text, mark)) is not mark:
            fate = (
                "moved to the quoted text" if found else "left out, as the quoted text is not near"
            )
            source.remark("mention", fate, f"({name} at {mark.parts[0][0]})")
        yield from filter(None, [found])


def _by_annotator(note: Note) -> Iterable[tuple[str | None, list[Mark]]]:
    marks: dict[str | None, list[Mark]] = {}
    for mark in note.marks or ():
        marks.setdefault(mark.annotator or note.annotator, []).append(mark)
    if len(marks) > 1 and None in marks:
        marks["(unnamed)"] = marks.pop(None)
    return marks.items() or [(note.annotator, [])]
