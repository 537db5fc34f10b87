"""Put each gold document beside its prediction."""

from collections import defaultdict, deque
from collections.abc import Sequence

from medshot.core.alignment import warn_if_predicted
from medshot.core.document import Document, name_of
from medshot.core.errors import MedshotError, warn
from medshot.core.relabelling import Relabeller
from medshot.core.wording import counted, some_of


def pair_up(
    gold: Sequence[Document], predictions: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """Pair by text, which is what offsets refer to. Ids, then order, part notes of equal text."""
    warn_if_predicted(gold)
    labels = dict.fromkeys(span.label for document in gold for span in document.spans or ())
    alike = Relabeller(known=reversed(labels))
    gold, predictions = list(alike(gold)), list(alike(predictions))
    by_id: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for position, document in enumerate(predictions):
        by_id[document.text, str(document.id)].append(position)
    partners = [_next(by_id[document.text, str(document.id)]) for document in gold]
    by_text: dict[str, deque[int]] = defaultdict(deque)
    for position in sorted(set(range(len(predictions))).difference(partners)):
        by_text[predictions[position].text].append(position)

    pairs, unannotated = [], []
    for position, (document, partner) in enumerate(zip(gold, partners, strict=True)):
        name = name_of(document, position)
        partner = _next(by_text[document.text]) if partner is None else partner
        if document.spans is None:
            unannotated.append(name)
        elif partner is None:
            same_id = document.id is not None and any(p.id == document.id for p in predictions)
            cause = "its prediction has another text" if same_id else "no prediction has its text"
            raise MedshotError(f"gold note {name}: {cause}")
        elif predictions[partner].spans is None:
            raise MedshotError(f"gold note {name}: its prediction has no spans, not even []")
        else:
            pairs.append((document, predictions[partner]))
    if not pairs:
        raise MedshotError("none of the gold notes is annotated")
    if unannotated:
        number = counted(len(unannotated), "gold note")
        warn(f"{number} not scored, as unannotated: {some_of(unannotated)}")
    wanted, found = (
        {span.label for pair in pairs for span in pair[side].spans or ()} for side in (0, 1)
    )
    if wanted and found and not wanted & found:
        warn(
            f"the gold labels ({some_of(sorted(wanted))}) and the predicted ones "
            f"({some_of(sorted(found))}) have none in common; --rename maps one to another"
        )
    if extra := [name_of(predictions[p], p) for left in by_text.values() for p in left]:
        warn(f"{counted(len(extra), 'prediction')} not scored, having no gold: {some_of(extra)}")
    return pairs


def _next(positions: deque[int]) -> int | None:
    return positions.popleft() if positions else None
