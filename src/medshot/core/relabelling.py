"""Rename and filter labels, and spell alike those that differ only in letter case or spacing."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from medshot.core.document import Document
from medshot.core.errors import warn
from medshot.core.labels import folded


class Relabeller(dict[str, str | None]):
    """Maps each label met to its new name, or to None. A label's first spelling is kept."""

    def __init__(
        self, rename: Mapping[str, str] = {}, keep: Iterable[str] = (), known: Iterable[str] = ()
    ) -> None:
        keep = [keep] if isinstance(keep, str) else list(keep)
        self._asked = [*rename, *keep]
        self._rename = {folded(old): new for old, new in rename.items()}
        self._keep = set(map(folded, keep))
        self._spellings = {folded(label): label for label in [*rename.values(), *known]}

    def __missing__(self, label: str) -> str | None:
        key = folded(self._rename.get(folded(label), label))
        spelling = self._spellings.setdefault(key, label.strip())
        if self._keep and key not in self._keep:
            return self.setdefault(label, None)
        if spelling != label and folded(label) not in self._rename:
            warn(f"the label {label!r} is taken as {spelling!r}")
        return self.setdefault(label, spelling)

    def __call__(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            spans = document.spans or ()
            if any(self[span.label] != span.label for span in spans):
                kept = [replace(s, label=label) for s in spans if (label := self[s.label])]
                document = replace(document, spans=kept)
            yield document

    def warn_of_unmet(self) -> None:
        met = {folded(label) for pair in self.items() for label in pair if label}
        if self and (unmet := [label for label in self._asked if folded(label) not in met]):
            warn(f"no mention has the label {', '.join(unmet)}; there are {', '.join(self)}")
