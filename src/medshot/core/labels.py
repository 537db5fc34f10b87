"""Labels as people type them."""

from collections import defaultdict
from collections.abc import Iterable

from medshot.core.errors import MedshotError, warn


def folded(label: str) -> str:
    return " ".join(label.replace("_", " ").casefold().split())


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
