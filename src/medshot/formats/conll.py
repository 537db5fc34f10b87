"""CoNLL: a token on each line with its tag last, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from medshot.core.document import Document, Span, name_of
from medshot.core.remarks import Remarks
from medshot.core.tags import TAG, decode_tags, full_tag
from medshot.formats.losses import one_line, remark_if_unannotated
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source
from medshot.formats.token_lists import token_marks

_MARKER = "-DOCSTART-"
_FIRST_MARKER_WITHIN = 20_000  # Sentences. A file with none by then streams as sentences.
# Punctuation leaves the edges of a word, but not its middle: "(IL-2)," gives ( IL-2 ) and a comma.
_TOKEN = re.compile(r"""[^\s(\[",;:](?:\S*[^\s)\]",;:.?!])?|\S""")

Sentence = list[tuple[str, str]]


def recognises(head: list[str]) -> bool:
    """Most lines must end in a tag, so that one damaged line is an error and not a plain note."""
    lines = [line for line in head if line.strip() and not line.startswith("#")]
    if any(_is_marker(line) for line in lines):
        return True
    rows = [row for row in map(_columns, lines) if len(row) > 1]
    tagged = [row for row in rows if TAG.fullmatch(row[-1])]
    if len(rows) == len(lines) > 3 and _has_bare_labels(head):
        tagged = rows if 3 * len(tagged) > len(rows) else tagged
    # "Blood group O" and "vitamin B-12" end like rows, but stand alone or in ragged prose.
    return (
        len(tagged) > max(1, 0.6 * len(lines))
        and sum(len(row) == len(tagged[0]) for row in tagged) > 0.9 * len(tagged)
        and any(row[-1] == "O" or row[-1].startswith("I-") for row in tagged)
    )


def read(source: Source) -> Iterator[Note]:
    """Tokens are joined by spaces and sentences by line feeds."""
    for number, sentences in enumerate(_groups(_sentences(source)), 1):
        source.place = f"document {number}"
        yield _note(sentences)


def _groups(sentences: Iterator[Sentence]) -> Iterator[list[Sentence]]:
    """The sentences of each document. The first marker may be the second document's."""
    opening: list[Sentence] = []
    for sentence in islice(sentences, _FIRST_MARKER_WITHIN):
        if not sentence:
            runs = groupby(chain(opening, [sentence], sentences), bool)
            yield from (list(run) for is_text, run in runs if is_text)
            return
        opening.append(sentence)
    yield from ([sentence] for sentence in chain(opening, sentences) if sentence)


def _is_marker(line: str) -> bool:
    return line.upper().startswith(_MARKER)


def _columns(line: str) -> list[str]:
    line = line.strip(" \t\r\n")
    return re.split(r" *\t[ \t]*" if "\t" in line else " +", line)


def _has_bare_labels(head: list[str]) -> bool:
    """Whether the tags are O and labels with no prefix, as IO is often written."""
    tags = {row[-1] for row in map(_columns, head) if len(row) > 1 and not row[0].startswith("#")}
    return "O" in tags and not any(map(TAG.fullmatch, tags - {"O"}))


def _sentences(source: Source) -> Iterator[Sentence]:
    """Yield each sentence, and an empty one for each document marker."""
    bare, opens_with_b = _has_bare_labels(source.head), False
    for block in source.blocks():
        sentence: Sentence = []
        for number, line in block:
            token, *rest = _columns(line)
            is_comment = token.startswith("#") and not sentence
            if _is_marker(token):
                yield from filter(None, [sentence])
                yield []
                sentence = []
            elif rest and (TAG.fullmatch(rest[-1]) or (bare and not is_comment)):
                if token == "#" and "=" in rest:  # As in "# text = Group O".
                    continue
                tag, before = full_tag(rest[-1]), sentence[-1][1] if sentence else "O"
                opens_with_b |= tag[0] == "B" and before == "O"
                if opens_with_b and tag[0] == "I" and tag[1:] != before[1:]:
                    fate = "of IOB2 or BIOES opened with I-, and taken to start there"
                    source.remarks.add("mention", fate, f"{source.path.name} line {number}")
                sentence.append((token, tag))
            elif not is_comment:
                cause = "expected a token, a tab or space, and a tag such as B-Drug"
                raise source.error(cause, f"line {number}")
        yield from filter(None, [sentence])


def _note(sentences: list[Sentence]) -> Note:
    lines, offset = [], 0
    marks: list[Mark] = []
    for sentence in sentences:
        tokens, tags = zip(*sentence, strict=True)
        marks += token_marks(tokens, decode_tags(tags), offset)
        lines.append(" ".join(tokens))
        offset += len(lines[-1]) + 1
    return Note("\n".join(lines), marks)


def write(documents: Iterable[Document], remarks: Remarks) -> Iterator[str]:
    """IOB2, with a marker before each document and a sentence for each line of its text."""
    for position, document in enumerate(documents):
        name, text = name_of(document, position), document.text
        remark_if_unannotated(document, name, remarks)
        if not text.strip():
            remarks.add("note", "left out, as blank", name)
            continue
        yield f"{_MARKER}\tO\n\n"
        done = 0
        for span in _flat_spans(document, name, remarks):
            yield from _outside(text[done : span.start], after_token=done > 0)
            for index, token in enumerate(_TOKEN.findall(span.text)):
                yield f"{token}\t{'I' if index else 'B'}-{one_line(span.label).strip()}\n"
            done = span.end
        yield from _outside(text[done:].rstrip(), after_token=done > 0)
        yield "\n"


def _outside(text: str, after_token: bool) -> Iterator[str]:
    for index, line in enumerate(re.split(r"\s*\n\s*", text if after_token else text.lstrip())):
        yield "\n" * (index > 0) + "".join(f"{token}\tO\n" for token in _TOKEN.findall(line))


def _flat_spans(document: Document, name: str, remarks: Remarks) -> Iterator[Span]:
    done = 0
    for span in sorted(document.spans or (), key=lambda span: (span.start, -span.end)):
        if span.fragments or span.start < done or not span.text.strip():
            fate = "left out, as discontinuous, overlapping or blank"
            remarks.add("mention", fate, f"{name} at {span.start}")
        else:
            done = span.end
            yield span
