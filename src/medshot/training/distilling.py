"""Distil any model into a student, and measure the two on notes that the student never saw."""

import time
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from medshot.core.document import Document
from medshot.core.errors import MedshotError, warn
from medshot.core.model import Model
from medshot.core.progress import Progress
from medshot.core.sampling import up_to_words, word_count
from medshot.evaluation.scores import exact_f1
from medshot.training.student import train_student

_MOST_WORDS, _HELD_OUT_WORDS, _HELD_OUT_SHARE = 1_000_000, 20_000, 0.05


class Distilled(NamedTuple):
    student: Model
    agreement: float  # Exact-span F1 against the teacher.
    teacher_speed: float  # In words a second.
    student_speed: float
    training_words: int
    held_out_words: int


def distil_from(
    teacher: Model, texts: Iterable[Document], epochs: int | None, seed: int, progress: Progress
) -> Distilled:
    notes, words = {}, 0
    for note in texts:
        if words >= _MOST_WORDS:
            warn(f"the first {words:,} words were enough, and the rest were not read")
            break
        if note.text.strip() and note.text not in notes:
            notes[note.text] = Document(note.text)
            words += word_count([note])
    if len(notes) < 2:
        raise MedshotError("distilling needs two notes or more, and does well with thousands")
    size = min(_HELD_OUT_WORDS, int(words * _HELD_OUT_SHARE))
    held_out = [notes.pop(n.text) for n in up_to_words([*notes.values()], size, Random(seed))]
    taught = list(teacher.tag_many(notes.values(), progress=progress))
    if not any(note.spans for note in taught):
        raise MedshotError("the model finds nothing in these notes, so there is nothing to teach")
    student = train_student(taught, teacher.labels, epochs, seed, progress)
    (wanted, slow), (found, fast) = (_timed(model, held_out) for model in (teacher, student))
    agreement = exact_f1((a.spans or (), b.spans or ()) for a, b in zip(wanted, found, strict=True))
    return Distilled(student, agreement, slow, fast, word_count(taught), word_count(held_out))


def _timed(model: Model, notes: list[Document]) -> tuple[list[Document], float]:
    started = time.perf_counter()
    tagged = list(model.tag_many(notes))
    return tagged, word_count(notes) / (time.perf_counter() - started)
