import sqlite3
from contextlib import closing
from random import Random

import numpy as np
import pytest
from helpers import EXAMPLES, awkward_text, found
from hypothesis import given

import medshot
from medshot import Document, MedshotError, MedshotWarning
from medshot.core.words import split_words
from medshot.formats.project import Conflict, Passage, Project
from medshot.review.passages import dealt, stretches
from medshot.review.session import Session, open_project


def session_on(folder, texts, labels=("Drug",), model=None):
    passages = dealt([Document(text) for text in texts], Random(0))
    return Session(*open_project(folder, list(labels), model), passages)


@given(awkward_text)
def test_passages_hold_every_word_once(text):
    words = [word for a, b in stretches(text) for word in split_words(text[a:b]).strings]
    assert words == split_words(text).strings


def test_a_repeated_passage_is_dealt_once():
    notes = [
        Document(f"Signed by the doctor on duty, and read aloud to the patient.\n\nDay {n}.")
        for n in range(5)
    ]
    passages = list(dealt(notes, Random(0)))
    assert len(passages) == 6
    assert all(notes[int(p.note) - 1].text[p.start :].startswith(p.text) for p in passages)


def test_the_model_learns_from_each_decision_and_forgets_an_undone_one(tmp_path):
    texts = [
        f"The {thing} was seen by the flimber on the ward." for thing in ("man", "boy", "girl")
    ]
    with session_on(tmp_path / "p", texts, ["Type 1"]) as session:
        before = session.model().vectors
        for text in texts[:2]:
            last = session.decide(Passage(text), [(24, 31, "Type 1")], [], 0)
        assert session.next()["spans"] == [(25, 32, "Type 1")]
        session.undo(last)
        session.undo(last - 1)
        np.testing.assert_allclose(session.model().vectors, before, atol=0.05)


def test_a_doubtful_passage_comes_before_an_empty_or_a_known_one(tmp_path):
    known, doubtful = "She takes aspirin.", "Given zinc, saline, herbal tea and an opioid patch."
    with session_on(
        tmp_path / "p", ["It was a fine day.", "He takes aspirin.", doubtful]
    ) as session:
        session.decide(Passage(known), [(10, 17, "Drug")], [], 0)
        assert session.next()["passage"]["text"] == doubtful


def test_passages_say_nothing_of_a_label_added_later(tmp_path):
    with session_on(tmp_path / "p", ["a"]) as session:
        session.decide(Passage("Aspirin for gout."), [(0, 7, "Drug")], [], 0)
        session.add_label("disease")
        assert found(session.model().tag("Aspirin for gout.")) == [
            ("Aspirin", "Drug"),
            ("gout", "disease"),
        ]
    with pytest.warns(MedshotWarning, match="reviewed before there was a label disease"):
        medshot.read(tmp_path / "p")


def test_a_project_keeps_the_model_that_it_began_from(tmp_path, learned):
    learned.save(tmp_path / "model")
    session_on(tmp_path / "p", ["a"], [], tmp_path / "model").__exit__()
    (tmp_path / "model").rename(tmp_path / "gone")
    with session_on(tmp_path / "p", ["a"], []) as session:
        assert session.model().tag(EXAMPLES[0].text) == learned.tag(EXAMPLES[0].text)


def test_no_decision_is_lost_to_a_later_one(tmp_path):
    project, passage = Project.create(tmp_path / "p"), Passage("gout \ud83d")
    project.add_labels(["X"])
    first = project.decide(passage, [(0, 4, "X")], [], 0)
    with pytest.raises(Conflict):
        project.decide(passage, [], [], 0)
    project.undo(project.decide(passage, None, [], first))
    assert [(note.text, found(note)) for note in medshot.read(tmp_path / "p")] == [
        (passage.text, [("gout", "X")])
    ]


def test_a_newer_project_or_another_folder_is_refused(tmp_path):
    Project.create(tmp_path / "p")
    with closing(sqlite3.connect(tmp_path / "p/review.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(MedshotError, match="format version 2 needs a newer Medshot"):
        Project.create(tmp_path / "p")
    with pytest.raises(MedshotError, match="new or an empty folder"):
        Project.create(tmp_path)


def test_every_passage_comes_up_however_small_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr("medshot.review.chooser.MOST_BLOCKS", 2)
    monkeypatch.setattr("medshot.review.chooser._BLOCK_PASSAGES", 2)
    texts, seen = [f"Took {n} aspirin." for n in range(9)], []
    with session_on(tmp_path / "p", texts) as session:
        while passage := session.next()["passage"]:
            seen.append(passage["text"])
            session.decide(Passage(**passage), None, [], 0)
    assert sorted(seen) == texts
