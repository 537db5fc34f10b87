"""spaCy's training data: `[text, {"entities": ...}]` pairs are read, and a DocBin is written."""

from collections.abc import Iterable
from itertools import pairwise
from typing import IO, TYPE_CHECKING, Any

from medshot.core.document import Document, name_of
from medshot.core.extras import require_extra
from medshot.core.remarks import Remarks
from medshot.formats.losses import continuous
from medshot.formats.notes import Mark, Note
from medshot.formats.values import Record, each, triple

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

SPANS_KEY = "sc"  # Where spaCy's span categoriser looks.


def read_pair(text: str, marked: Record) -> Note:
    entities = marked.get("entities")
    return Note(text, None if entities is None else each(entities, "entities", triple_marks))


def triple_marks(item: object) -> list[Mark]:
    start, end, label = triple(item)
    return [Mark([(start, end)], label)]


def write(documents: Iterable[Document], file: IO[bytes], remarks: Remarks) -> None:
    require_extra("spacy")
    import spacy
    from spacy.tokens import DocBin
    from spacy.util import filter_spans

    language, collection = spacy.blank("en"), DocBin(store_user_data=True)
    for position, document in enumerate(documents):
        name, doc = name_of(document, position), _tokenised(document, language)
        doc.user_data["id"] = document.id
        spans: list[Any] = [
            doc.char_span(s.start, s.end, s.label) for s in continuous(document, name, remarks)
        ]
        if document.spans is not None:
            doc.spans[SPANS_KEY], doc.ents = spans, filter_spans(spans)
            for _ in range(len(spans) - len(doc.ents)):
                remarks.add("mention", f'only in doc.spans["{SPANS_KEY}"], as overlapping', name)
        collection.add(doc)
    file.write(collection.to_bytes())


def _tokenised(document: Document, language: "Language") -> "Doc":
    """spaCy's own tokens, cut further at the edges of the mentions."""
    from spacy.tokens import Doc

    text, tokens = document.text, language.tokenizer(document.text)
    starts = {span.start for span in document.spans or ()}
    ends = {span.end for span in document.spans or ()}
    # A space that opens or closes a mention must be a token, and not trail one.
    trailing = {token.idx + len(token) for token in tokens if token.whitespace_}
    trailing -= starts | {end - 1 for end in ends}
    edges = sorted(
        {len(text), *starts, *ends, *(e for t in tokens for e in (t.idx, t.idx + len(t)))}
    )
    parts = [(start, end) for start, end in pairwise(edges) if start not in trailing]
    words, spaces = [text[a:b] for a, b in parts], [end in trailing for _, end in parts]
    return Doc(language.vocab, words, spaces)
