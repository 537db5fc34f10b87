import json
import shutil
from itertools import count, islice, pairwise

import numpy as np
import pytest
from helpers import awkward_text, found
from hypothesis import given
from hypothesis import strategies as st

import medshot
from medshot import Document, MedshotError, Span
from medshot.span.decode import Candidate, decode
from medshot.span.model import BUNDLED
from medshot.span.terms import CLASSES, TermList, word_key


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Furosemide 40 mg tablet, take 2 by mouth every morning for 10 days.",
            {
                ("Furosemide", "Drug"),
                ("40 mg", "Strength"),
                ("tablet", "Form"),
                ("2", "Dose"),
                ("by mouth", "Route"),
                ("every morning", "Frequency"),
                ("10 days", "Duration"),
            },
        ),
        (
            "A 61-year-old with asthma denies chest pain. She had an appendectomy on 3 May 2019.",
            {
                ("61-year-old", "Age"),
                ("asthma", "Condition"),
                ("chest pain", "Symptom"),
                ("appendectomy", "Procedure"),
                ("3 May 2019", "Date"),
            },
        ),
        (
            "Creatinine was 2.4 mg/dL. A swab of the left heel grew Serratia marcescens.",
            {
                ("Creatinine", "Test"),
                ("2.4 mg/dL", "Result"),
                ("left heel", "Anatomy"),
                ("Serratia marcescens", "Pathogen"),
            },
        ),
        (
            "Call Imogen Achterberg (MRN 4471902) in Tucson on 520-555-0142 about her ATM variant.",
            {
                ("Imogen Achterberg", "Name"),
                ("4471902", "ID"),
                ("Tucson", "Location"),
                ("520-555-0142", "Contact"),
                ("ATM", "Gene"),
            },
        ),
        ("Ramipril was stopped as it caused angioedema.", {("angioedema", "Adverse event")}),
    ],
)
def test_the_default_labels_find_what_a_clinician_would(bundled, text, expected):
    assert expected <= set(found(bundled.tag(text)))


def test_labels_are_found_by_name_and_keep_their_spelling():
    model = medshot.load(labels="MEDICATION, body_part")
    assert found(model.tag("Ibuprofen helped the ankle.")) == [
        ("Ibuprofen", "MEDICATION"),
        ("ankle", "body_part"),
    ]


@given(awkward_text)
def test_spans_are_ordered_slices_of_any_text(bundled, noise):
    text = f"{noise} Takes warfarin daily. {noise}"
    spans = bundled.tag(text).spans
    assert spans
    assert all(span.text == text[span.start : span.end] for span in spans)
    assert all(left.end <= right.start for left, right in pairwise(spans))


@pytest.mark.parametrize(
    "unit",
    ["He takes warfarin daily. ", "she takes warfarin and sleeps well but ", "- warfarin 5 mg\n"],
)
def test_a_long_document_is_covered_whole(bundled, unit):
    assert found(bundled.tag(unit * 700)).count(("warfarin", "Drug")) == 700


def test_a_notes_spans_do_not_depend_on_its_neighbours(bundled):
    notes = ["Fever and cough.", "", "x" * 5000, " \n", "On aspirin. " * 90, "\ud83d rash"]
    assert list(bundled.tag_many(notes)) == [bundled.tag(note) for note in notes]


def test_tagging_is_lazy(bundled):
    endless = (f"Note {number}" for number in count())
    assert [note.text for note in islice(bundled.tag_many(endless), 2)] == ["Note 0", "Note 1"]


def test_tagging_replaces_spans_and_keeps_the_rest(bundled):
    note = Document("Start aspirin.", [Span(0, 5, "Old")], id=7, fields={"ward": "4B"})
    tagged = bundled.tag(note)
    assert (tagged.id, tagged.fields, found(tagged)) == (7, note.fields, [("aspirin", "Drug")])


def test_selecting_labels_filters_the_full_result(bundled):
    text = "Rash from penicillin; no fever or cough."
    wanted = [(s.text, "symptom") for s in bundled.tag(text).spans if s.label == "Symptom"]
    assert wanted
    assert found(medshot.load(BUNDLED, labels=["symptom"]).tag(text)) == wanted
    with pytest.raises(MedshotError, match="no label Colour; it has Condition"):
        medshot.load(BUNDLED, labels=["Colour"])


def test_a_saved_model_is_self_contained_and_holds_no_note(learned, tmp_path):
    learned.save(tmp_path / "first")
    medshot.load(tmp_path / "first").save(tmp_path / "first")
    moved = shutil.move(tmp_path / "first", tmp_path / "moved")
    model, text = medshot.load(moved), "Gave digoxin for heart failure."
    assert model.encoder.folder.is_relative_to(moved)
    assert model.tag(text) == learned.tag(text)
    files = [path for path in moved.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".onnx", ".safetensors"}
    assert not any(b"zebediah" in path.read_bytes().lower() for path in files)


def test_saving_never_replaces_other_files(learned, tmp_path):
    (tmp_path / "notes.txt").write_text("keep")
    with pytest.raises(MedshotError, match=r"holds notes\.txt"):
        learned.save(tmp_path)


def test_a_newer_or_damaged_model_is_refused(learned, tmp_path):
    learned.save(tmp_path)
    (tmp_path / "encoder/spans.onnx").write_bytes(b"cut")
    with pytest.raises(MedshotError, match="damaged"):
        medshot.load(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"format_version": 2}))
    with pytest.raises(MedshotError, match="upgrade Medshot"):
        medshot.load(tmp_path)


def test_the_bundled_model_is_small():
    assert 1e6 < sum(path.stat().st_size for path in BUNDLED.rglob("*")) <= 60e6


@given(st.lists(st.tuples(st.floats(-2, 2), st.integers(0, 30), st.integers(0, 5)), max_size=20))
def test_decoding_takes_the_best_spans_that_are_apart(drawn):
    candidates, taken = [Candidate(x, first, first + n, 0) for x, first, n in drawn], []
    for new in sorted(candidates, reverse=True):
        if all(new.last < old.first or old.last < new.first for old in taken):
            taken.append(new)
    assert decode(candidates, []) == sorted(taken, key=lambda span: span.first)


def test_a_note_that_agrees_in_parts_loses_no_mention(bundled, monkeypatch):
    monkeypatch.setattr("medshot.span.model._MOST_TO_AGREE", 10)
    spans = bundled.tag("She takes aspirin for her angina. " * 100).spans
    assert [span.text for span in spans] == ["aspirin", "angina"] * 100


def test_decoding_nests_only_the_labels_that_may():
    outer, inner, crossing = Candidate(3, 0, 3, 0), Candidate(2, 1, 1, 1), Candidate(1, 3, 4, 1)
    assert decode([inner, crossing, outer], []) == [outer]
    assert decode([inner, crossing, outer], [[1, 0]]) == [outer]
    assert decode([inner, crossing, outer], [[0, 1]]) == [outer, inner]


phrases = st.lists(st.sampled_from("abc"), min_size=1, max_size=4)


@given(st.lists(phrases, min_size=1), st.lists(st.sampled_from("abcd"), min_size=1))
def test_term_flags_equal_a_plain_search(terms, words):
    expected = np.zeros((len(words), 4, len(CLASSES)))
    for term in terms:
        roles = [0] if len(term) == 1 else [1, *[2] * (len(term) - 2), 3]
        for start in range(len(words)):
            if words[start : start + len(term)] == term:
                expected[range(start, start + len(term)), roles, CLASSES.index("gene")] = 1
    term_list = TermList.build({"gene": [" ".join(term).upper() for term in terms]})
    assert (term_list.flags(list(map(word_key, words))) == expected.reshape(len(words), -1)).all()
