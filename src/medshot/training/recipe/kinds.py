"""The kinds of entity that each corpus teaches: kinds.toml, UMLS types and MeSH headings."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from medshot.core.document import Document
from medshot.training.batches import Kind
from medshot.training.recipe.vocabularies import Heading

_UNLINKED = "unlinked"
_MESH_DEPTH = 3
_FEWEST_MENTIONS = 12


def listed_kinds(corpora: Sequence[str]) -> Iterator[Kind]:
    table = tomllib.loads(files(__package__).joinpath("kinds.toml").read_text("utf-8"))
    for role in ("default", "named"):
        for names, marks in table[role].items():
            for corpus in corpora:
                if (labels := marks.get(corpus, marks.get("elsewhere"))) is not None:
                    sure = frozenset(label for label in labels.split() if label[0] != "?")
                    unsure = frozenset(label[1:] for label in labels.split() if label[0] == "?")
                    yield Kind(role, tuple(names.split("; ")), corpus, sure, unsure)
    for corpus, singles in table["single"].items():
        for label, name in singles.items():
            yield Kind("named", (name,), corpus, frozenset([label]))


def semantic_kinds(groups_file: Path) -> Iterator[Kind]:
    """MedMentions' semantic types and their groups."""
    groups = defaultdict(set)
    for line in groups_file.read_text("utf-8").splitlines():
        _, group, code, name = line.split("|")
        groups[group].add(code)
        yield Kind("minor", (name,), "medmentions", frozenset([code]))
    for group, codes in groups.items():
        yield Kind("minor", (f"UMLS group: {group}",), "medmentions", frozenset(codes))


def with_topics(
    documents: Sequence[Document], headings: Sequence[Heading]
) -> tuple[list[Document], list[Kind]]:
    """Label each MedMentions mention that is a MeSH term with the headings above that term.

    This gives hundreds of narrow kinds, such as "lung diseases", which teach the model to read
    names that it has not seen. Drug classes (D27) are not above their drugs, so are left out.
    """
    names = {number: heading.names for heading in headings for number in heading.tree_numbers}
    topics = {
        name.lower(): sorted(
            {
                ".".join(number.split(".")[:depth])
                for number in heading.tree_numbers
                if number[0] in "ABCDEF" and not number.startswith("D27")
                for depth in range(1, _MESH_DEPTH + 1)
            }
        )
        for heading in headings
        for name in heading.names
    }
    labelled = [
        replace(
            document,
            spans=[
                replace(span, label=label)
                for span in document.spans or ()
                for label in [span.label, *(topics.get(span.text.lower()) or [_UNLINKED])]
            ],
        )
        for document in documents
    ]
    counts = Counter(span.label for document in labelled for span in document.spans or ())
    numbers = defaultdict(set)  # One heading can stand at several places in the tree.
    for number, count in counts.items():
        if count >= _FEWEST_MENTIONS and names.get(number):
            numbers[tuple(names[number][:4])].add(number)
    return labelled, [
        Kind("minor", heading, "medmentions", frozenset(places), frozenset([_UNLINKED]))
        for heading, places in numbers.items()
    ]
