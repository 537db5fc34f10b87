"""Records of tokens: GLiNER's, with ranges, and Hugging Face's, with a tag for each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from medshot.core.errors import MedshotError
from medshot.core.tags import decode_tags, full_tag
from medshot.formats.notes import Mark, Note
from medshot.formats.source import Source
from medshot.formats.values import Record, each, key_of, take, triple

_TOKENS, TAGS = ("tokens", "words"), ("ner_tags", "ner", "tags", "labels")


def token_marks(
    tokens: Sequence[str], ranges: Iterable[tuple[int, int, str]], shift: int = 0
) -> Iterator[Mark]:
    """Ranges of tokens as marks in those tokens, joined by spaces."""
    starts = list(accumulate((len(token) + 1 for token in tokens), initial=shift))
    for start, stop, label in ranges:
        if not start < stop <= len(tokens):
            raise MedshotError(f"tokens {start} to {stop - 1} are not among the {len(tokens)}")
        yield Mark([(starts[start], starts[stop] - 1)], label)


def matches_gliner(record: Record) -> bool:
    return bool(key_of(record, "tokenized_text"))


def read_gliner(record: Record, source: Source) -> Iterator[Note]:
    tokens, given = _tokens(record, "tokenized_text"), take(record, "ner", object)
    ranges = ((a, b + 1, label) for a, b, label in each(given, "ner", lambda i: [triple(i)]))
    marks = None if given is None else token_marks(tokens, ranges)
    yield Note(" ".join(tokens), marks, take(record, "id", object), record)


def matches_tags(record: Record) -> bool:
    tokens, tags = (record.get(key_of(record, *names) or "") for names in (_TOKENS, TAGS))
    has_tags = isinstance(tags, list) and not any(isinstance(t, list | dict) for t in tags[:1])
    return isinstance(tokens, list) and (has_tags or not key_of(record, "text"))


def read_tags(record: Record, source: Source) -> Iterator[Note]:
    tokens = _tokens(record, key_of(record, *_TOKENS) or "tokens")
    tags = take(record, key_of(record, *TAGS) or "ner_tags", list | None)
    take(record, "text", object)  # Its spacing is not that of the joined tokens.

    def ranges() -> Iterator[tuple[int, int, str]]:
        if len(tags) != len(tokens):
            raise MedshotError(f"there are {len(tokens)} tokens and {len(tags)} tags")
        yield from decode_tags([_named(tag, source.options.tag_names) for tag in tags])

    marks = None if tags is None else token_marks(tokens, ranges())
    yield Note(" ".join(tokens), marks, take(record, "id", object), record)


def _tokens(record: Record, key: str) -> list[str]:
    tokens: list[str] = take(record, key, list)
    if not all(isinstance(token, str) for token in tokens):
        raise MedshotError(f'"{key}" must be a list of strings')
    return tokens


def _named(tag: Any, names: Sequence[str]) -> str:
    if isinstance(tag, str) and not tag.isdecimal():
        return full_tag(tag)
    if not names:
        raise MedshotError("the tags are numbers; name them in order with --tag-names O,B-Drug,...")
    if not (str(tag).isdecimal() and len(str(tag)) < 9 and int(tag) < len(names)):
        raise MedshotError(f"a tag is not a number from 0 to {len(names) - 1}; see --tag-names")
    return full_tag(names[int(tag)])
