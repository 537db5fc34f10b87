"""Estimate by cross-validation how well label vectors will do on new notes."""

from collections.abc import Sequence
from random import Random

from medshot.core.document import Document
from medshot.core.model import Estimate
from medshot.core.progress import Progress
from medshot.core.sampling import up_to_words
from medshot.span.learning import Lesson

FEWEST_NOTES, FEWEST_MENTIONS = 8, 30
_FOLDS = 5
_SCORED_WORDS = 20_000
_WEAK, _MOST_NAMED = 0.8, 3


def cross_validate(
    lesson: Lesson, documents: Sequence[Document], progress: Progress
) -> Estimate | None:
    """None if there are too few notes to tell. Sentences drawn from one note stay together."""
    notes = [document for document in documents if document.spans is not None]
    groups: dict[object, list[int]] = {}
    for number, note in enumerate(notes):
        origin = note.id.partition("#")[0] if isinstance(note.id, str) else note.text
        groups.setdefault(origin or note.text, []).append(number)
    if len(groups) < FEWEST_NOTES or sum(lesson.model.mentions.values()) < FEWEST_MENTIONS:
        return None
    from medshot.evaluation.scores import score_pairs

    order = Random(0).sample(list(groups.values()), len(groups))
    gold: list[Document] = []
    found: list[Document] = []
    for fold in range(_FOLDS):
        held_out = [number for group in order[fold::_FOLDS] for number in group]
        scored = up_to_words([notes[n] for n in held_out], _SCORED_WORDS // _FOLDS, Random(0))
        gold += scored
        found += lesson.without(set(held_out)).tag_many(scored, progress=progress)
    by_name = lesson.untaught.tag_many(gold, progress=progress)
    scores, names = (score_pairs(list(zip(gold, own, strict=True))) for own in (found, by_name))
    # More examples do most for a label that is both poor and rare.
    needs = {
        label: (1 - score.f1) / (1 + lesson.model.mentions[label]) ** 0.25
        for label, score in scores.labels.items()
        if score.f1 < _WEAK
    }
    neediest = sorted(needs, key=lambda label: -needs[label])[:_MOST_NAMED]
    low, high = scores.micro.interval or (0, 1)
    return Estimate(scores.micro.f1, low, high, names.micro.f1, len(gold), neediest)
