"""CoNLL: a token on each line with its tag last, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, groupby, islice

from medshot.core.document import Document, Span, name_of
from medshot.core.errors import MedshotError, located
from medshot.core.tags import TAG, decode_tags
from medshot.formats.losses import Losses
from medshot.formats.source import Source
from medshot.formats.standoff import one_line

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
    tagged = [row for row in map(_columns, lines) if len(row) > 1 and TAG.fullmatch(row[-1])]
    # "Blood group O" and "vitamin B-12" end like rows, but stand alone or in ragged prose.
    return (
        len(tagged) > max(1, 0.6 * len(lines))
        and sum(len(row) == len(tagged[0]) for row in tagged) > 0.9 * len(tagged)
        and any(row[-1] == "O" or row[-1].startswith("I-") for row in tagged)
    )


def read(source: Source) -> Iterator[Document]:
    """Tokens are joined by spaces and sentences by line feeds."""
    for number, sentences in enumerate(_groups(_sentences(source)), 1):
        with located(f"{source.path}, document {number}"):
            yield _document(sentences, f"{source.name}-{number}", source.annotations)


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


def _sentences(source: Source) -> Iterator[Sentence]:
    """Yield each sentence, and an empty one for each document marker."""
    for block in source.blocks():
        sentence: Sentence = []
        for number, line in block:
            token, *rest = _columns(line)
            if _is_marker(token):
                yield from filter(None, [sentence])
                yield []
                sentence = []
            elif rest and TAG.fullmatch(rest[-1]):
                if not (token == "#" and "=" in rest):  # As in "# text = Group O".
                    sentence.append((token, rest[-1]))
            elif not (token.startswith("#") and not sentence):
                with source.at(number):
                    raise MedshotError("expected a token, a tab or space, and a tag such as B-Drug")
        yield from filter(None, [sentence])


def _document(sentences: list[Sentence], name: str, annotations: bool) -> Document:
    lines, spans, offset = [], [], 0
    for sentence in sentences:
        tokens, tags = zip(*sentence, strict=True)
        starts = list(accumulate((len(token) + 1 for token in tokens), initial=offset))
        spans += [Span(starts[a], starts[b] - 1, label) for a, b, label in decode_tags(tags)]
        lines.append(" ".join(tokens))
        offset = starts[-1]
    return Document("\n".join(lines), spans if annotations else None, id=name)


def write(documents: Iterable[Document], losses: Losses) -> Iterator[str]:
    """IOB2, with a marker before each document and a sentence for each line of its text."""
    for position, document in enumerate(documents):
        name, text = name_of(document, position), document.text
        if document.spans is None:
            losses.add("unannotated notes will read back as having no entities", name)
        if not text.strip():
            losses.add("blank notes were left out", name)
            continue
        yield f"{_MARKER}\tO\n\n"
        done = 0
        for span in _flat_spans(document, name, losses):
            yield from _outside(text[done : span.start], after_token=done > 0)
            for index, token in enumerate(_TOKEN.findall(span.text)):
                yield f"{token}\t{'I' if index else 'B'}-{one_line(span.label).strip()}\n"
            done = span.end
        yield from _outside(text[done:].rstrip(), after_token=done > 0)
        yield "\n"


def _outside(text: str, after_token: bool) -> Iterator[str]:
    for index, line in enumerate(re.split(r"\s*\n\s*", text if after_token else text.lstrip())):
        yield "\n" * (index > 0) + "".join(f"{token}\tO\n" for token in _TOKEN.findall(line))


def _flat_spans(document: Document, name: str, losses: Losses) -> Iterator[Span]:
    done = 0
    for span in sorted(document.spans or (), key=lambda span: (span.start, -span.end)):
        if span.fragments or span.start < done or not span.text.strip():
            what = "discontinuous, overlapping or blank mentions were left out"
            losses.add(what, f"{name} at {span.start}")
        else:
            done = span.end
            yield span
