from itertools import product

import numpy as np
import pytest
from helpers import awkward_text, found
from hypothesis import given

import medshot
from medshot import MedshotError
from medshot.span import student as student_module
from medshot.span.manifest import Manifest

DRUGS = ["aspirin", "warfarin", "digoxin", "metformin", "insulin", "heparin"]
PROBLEMS = ["gout", "heart failure", "asthma", "type 2 diabetes", "migraine"]
TEXTS = [
    f"Gave {drug} for {problem} on day {n}."
    for n, (drug, problem) in enumerate(product(DRUGS, PROBLEMS))
]


@pytest.fixture(scope="module")
def distilled(learned):
    return medshot.distil(TEXTS, learned, epochs=60)


def test_a_student_imitates_its_teacher_and_works_as_a_model(distilled, learned, command, tmp_path):
    assert distilled.agreement > 0.9
    distilled.student.save(tmp_path / "small")
    loaded = medshot.load(tmp_path / "small")
    assert loaded.labels == learned.labels
    assert found(loaded.tag(TEXTS[3])) == [("aspirin", "Med"), ("type 2 diabetes", "Problem")]
    assert loaded.tag(TEXTS[3]) == distilled.student.tag(TEXTS[3])
    assert '"Med"' in command("tag", "-m", "small", "--labels", "Med", stdin=TEXTS[0]).stdout


def test_a_long_note_is_tagged_as_if_in_one_piece(distilled, monkeypatch):
    text = " ".join(TEXTS * 9)
    chunked = distilled.student.tag(text)
    monkeypatch.setattr(student_module, "_CHUNK", 10**6)
    assert found(distilled.student.tag(text)) == found(chunked)
    assert len(chunked.spans) > 400


@given(awkward_text)
def test_any_text_can_be_tagged(distilled, text):
    assert distilled.student.tag(text).text == text


def test_spans_are_the_runs_of_likely_roles():
    chances = np.random.default_rng(0).random((12, 2, 4), np.float32)
    wanted = set()
    for first, last, label in product(range(12), range(12), range(2)):
        roles = [0] if first == last else [1, *[2] * (last - first - 1), 3]
        if (
            0 <= last - first < 4
            and min(chances[first + i, label, r] for i, r in enumerate(roles)) >= 0.3
        ):
            wanted.add((first, last, label))
    assert {
        span[1:] for span in student_module._spans(chances, Manifest([], max_width=4))
    } == wanted


def test_there_must_be_something_to_teach(learned):
    with pytest.raises(MedshotError, match="finds nothing"):
        medshot.distil(["Well.", "Fine."], learned)
