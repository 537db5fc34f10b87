"""Labels as people type them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from medshot.core.document import Document
from medshot.core.errors import MedshotError, warn

UNNAMED_LABEL = "Entity"  # For a format that marks mentions without a type.


def folded(label: str) -> str:
    return " ".join(label.replace("_", " ").casefold().split())


def as_words(label: str) -> str:
    """A label's name as it would be read: `Sign_symptom`, `MedicalCondition`."""
    return re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", label)


def labels_of(documents: Iterable[Document]) -> list[str]:
    labels = sorted({span.label for document in documents for span in document.spans or ()})
    warn_of_lookalikes(labels)
    return labels


def selected(labels: list[str | None], wanted: list[str]) -> list[str | None]:
    """Each of `labels` as `wanted` spells it, or None if it is not wanted."""
    spellings = {folded(label): label for label in wanted}
    known = list(filter(None, labels))
    if unknown := [label for key, label in spellings.items() if key not in map(folded, known)]:
        raise MedshotError(
            f"the model has no label {', '.join(unknown)}; it has {', '.join(known)}"
        )
    return [label and spellings.get(folded(label)) for label in labels]


def label_list(labels: str | Iterable[str]) -> list[str]:
    """Distinct labels, from a list or from one string with commas."""
    distinct: dict[str, str] = {}
    for label in labels.split(",") if isinstance(labels, str) else labels:
        if label.strip():
            distinct.setdefault(folded(label), label.strip())
    if not distinct:
        raise MedshotError('no labels given; name some, as in "drug,adverse event"')
    return list(distinct.values())


def warn_of_lookalikes(labels: Iterable[str]) -> None:
    spellings = defaultdict(list)
    for label in sorted(set(labels)):
        spellings[folded(label)].append(repr(label))
    for alike in spellings.values():
        if len(alike) > 1:
            warn(
                f"{' and '.join(alike)} count as different labels; spell them alike if they are one"
            )
