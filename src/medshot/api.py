"""Load, learn and evaluate. SciPy is slow to import, so it waits until one of them needs it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.labels import label_list
from medshot.core.progress import Progress, silent
from medshot.formats.reading import read
from medshot.span.model import BUNDLED, Model

if TYPE_CHECKING:
    from medshot.evaluation.scores import Evaluation

Documents = Iterable[Document] | str | os.PathLike[str]


def load(
    path: str | os.PathLike[str] | None = None, *, labels: str | Iterable[str] | None = None
) -> Model:
    """Open a model folder, or the bundled model with its default clinical labels.

    Without `path`, `labels` are any types to find by name. With it, they select among its labels.
    """
    model = Model.load(BUNDLED if path is None else Path(path))
    if labels is None:
        return model
    return model.by_name(label_list(labels)) if path is None else model.only(label_list(labels))


def learn(
    examples: Documents,
    *,
    dev: Documents | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Model:
    """Fit a model to annotated notes. What cannot be used is reported as a `MedshotWarning`.

    `dev` is other annotated notes, on which the threshold for scores is then chosen.
    """
    from medshot.span.learning import learn_labels

    held_out = None if dev is None else _annotated(dev, "the dev notes")
    model = learn_labels(load().encoder, _annotated(examples, "the examples"), seed, progress)
    if held_out is None:
        return model
    from medshot.evaluation.tuning import tune_threshold

    return tune_threshold(model, held_out, progress)


def evaluate(
    gold: Documents, predictions: Model | Documents, *, progress: Progress = silent
) -> "Evaluation":
    """Score a model, or the notes that something has tagged, against annotated notes."""
    from medshot.evaluation.pairing import pair_up
    from medshot.evaluation.scores import score_pairs

    documents = _documents(gold)
    if isinstance(predictions, Model):
        predictions = predictions.tag_many(documents, progress=progress)
    return score_pairs(pair_up(documents, _documents(predictions)))


def _documents(given: Documents) -> list[Document]:
    documents = read(given) if isinstance(given, str | os.PathLike) else list(given)
    if not all(isinstance(document, Document) for document in documents):
        raise MedshotError("expected a path or a list of Document objects")
    return documents


def _annotated(given: Documents, what: str) -> list[Document]:
    documents = _documents(given)
    if not any(span.text.strip() for document in documents for span in document.spans or ()):
        place = given if isinstance(given, str | os.PathLike) else what
        raise MedshotError(
            f"{place}: no mention is marked; at least one note needs spans, such as "
            '"spans": [{"start": 6, "end": 13, "label": "Drug"}]'
        )
    return documents
