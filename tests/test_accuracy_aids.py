"""What `learn` can use besides examples, and what it says of its result."""

from itertools import product

import numpy as np
import pytest
from helpers import EXAMPLES, found, marked
from scipy.optimize import minimize

import medshot
from medshot import MedshotError
from medshot.formats.term_lists import read_terms
from medshot.span.agreement import agreed
from medshot.span.decode import Candidate
from medshot.span.fit import Evidence, fit_vectors, with_bias

DRUGS, PROBLEMS = ["aspirin", "warfarin", "digoxin", "insulin"], ["gout", "asthma", "a cold", "flu"]
NOTES = [
    marked(f"[Gave](Verb) [{d}](Drug) for [{p}](Problem).") for d, p in product(DRUGS, PROBLEMS)
]


def test_newton_s_method_finds_what_a_general_optimiser_does():
    random = np.random.default_rng(0)
    spans, prior = (
        with_bias(random.normal(size=(200, 5)).astype("f")),
        random.normal(size=(2, 6)).astype("f"),
    )
    targets, weights = random.random((200, 2)) < 0.2, random.random((200, 2), "f")

    def loss(flat):
        vectors = flat.reshape(2, 6)
        pull = (((vectors - prior) / [*[0.6] * 5, 0.25]) ** 2).sum() / 2
        return (weights * np.logaddexp(0, (1 - 2 * targets) * (spans @ vectors.T))).sum() + pull

    fit = fit_vectors(Evidence(spans, targets, weights), prior)
    assert loss(fit.vectors) < minimize(loss, prior.ravel().astype(float)).fun + 0.05


def test_repeats_agree_and_an_abbreviation_follows_its_long_form():
    words = ["Wilson", "disease", "(", "WD", ")", ";", "WD", "or", "not"]
    candidates = [
        Candidate(3, 0, 1, 0),
        Candidate(-1.5, 3, 3, 0),
        Candidate(-2, 6, 6, 0),
        Candidate(-1.5, 8, 8, 0),
    ]
    assert [c.first for c in agreed(candidates, words, -0.85)] == [0, 3, 6]
    assert agreed(candidates[1:], words, -0.85) == []


def test_a_higher_threshold_only_removes_spans():
    text = "Gave digoxin, fluids and oxygen for heart failure, poor mobility, low mood and a fall."
    low, high = (medshot.load(labels="drug", threshold=t).tag(text).spans for t in (0.1, 0.8))
    assert high == tuple(span for span in low if span.score >= 0.8) != low
    with pytest.raises(MedshotError, match="above 0 and below 1"):
        medshot.load(threshold=1)


def test_a_description_gives_a_code_its_meaning():
    text = "She takes warfarin for gout."
    model = medshot.load(labels=["X17"], descriptions={"x17": "a drug or medicine"})
    assert (
        found(model.tag(text))
        == [("warfarin", "X17")]
        != found(medshot.load(labels="X17").tag(text))
    )
    with pytest.raises(MedshotError, match="Y is described, but the labels are X17"):
        medshot.load(labels=["X17"], descriptions={"Y": "a drug"})


def test_terms_raise_their_spans_and_are_saved(learned, tmp_path):
    text = "He was given green tea today."
    medshot.learn(EXAMPLES, terms={"med": ["Green Tea"]}).save(tmp_path / "m")
    with_terms, without = (
        m.with_threshold(0.01).tag(text) for m in (medshot.load(tmp_path / "m"), learned)
    )
    [ours], theirs = (
        [s.score for s in d.spans if s.text == "green tea"] for d in (with_terms, without)
    )
    assert ours > max(theirs, default=0) + 0.1
    assert not [path for path in tmp_path.rglob("*.*") if b"green tea" in path.read_bytes().lower()]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("drugs.txt", "aspirin\r\n\r\nB12, oral\r\n"),
        ("a.txt", "aspirin\tDrug\nB12, oral\tDrug\n"),
        ("a.csv", 'aspirin,Drug\n"B12, oral",Drug\n'),
        ("a.csv", "\ufeffMy list;\nLABEL;Term\nDrug;aspirin\n;\nDrug;B12, oral\n"),
    ],
)
def test_term_lists_are_read_however_they_were_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_terms(tmp_path / name, "", ["Drug", "Other"], None) == {
        "Drug": ["aspirin", "B12, oral"]
    }


def test_unlabelled_text_moves_the_model_and_keeps_the_examples(learned):
    model = medshot.learn(EXAMPLES, unlabelled=[note.text for note in NOTES])
    assert not np.allclose(model.vectors, learned.vectors)
    assert [found(model.tag(note)) for note in EXAMPLES] == list(map(found, EXAMPLES))


def test_cross_validation_scores_notes_that_were_held_out(learned):
    assert learned.estimate is None
    settings = {"depth": "labels"}
    estimate = medshot.learn(NOTES, settings=settings).estimate
    assert estimate.names_f1 < estimate.low <= estimate.f1 <= estimate.high
    # A label that only one note has cannot be learned while that note is held out.
    odd = marked("Seen [on](Zq) the ward.")
    assert "Zq" in found(medshot.learn([*NOTES, odd], settings=settings).tag(odd))[0]
    assert medshot.learn([*NOTES, odd], settings=settings).estimate.neediest == ["Zq"]


def test_enough_examples_train_the_whole_encoder(command, tmp_path, bundled):
    medshot.write(NOTES, tmp_path / "notes.jsonl")
    said = command("learn", "notes.jsonl", "-o", "m", "--set", "epochs=6").stdout
    assert "The whole encoder was trained" in said
    assert "Cross-validated F1" in said
    model = medshot.load(tmp_path / "m")
    assert found(model.tag("Gave heparin for angina.")) == [
        ("Gave", "Verb"),
        ("heparin", "Drug"),
        ("angina", "Problem"),
    ]
    graphs = {(m.encoder.folder / "spans.onnx").read_bytes() for m in (model, bundled)}
    assert len(graphs) == 2


def test_the_encoder_learns_from_unlabelled_text_too():
    plain, helped = (
        medshot.learn(NOTES[:5], unlabelled=texts, settings={"epochs": 6})
        for texts in (None, [note.text for note in NOTES[5:]])
    )
    assert not np.allclose(plain.vectors, helped.vectors)
    assert medshot.evaluate(NOTES, helped).micro.f1 > 0.9


def test_another_encoder_can_be_trained(tiny_encoder, tmp_path):
    settings = {"encoder": tiny_encoder, "epochs": 150, "learning_rate": 0.003}
    medshot.learn(NOTES, settings=settings).save(tmp_path / "m")
    assert medshot.evaluate(NOTES, medshot.load(tmp_path / "m")).micro.f1 > 0.8


@pytest.mark.parametrize(
    ("notes", "installed", "tunes"), [(5, True, True), (16, False, False), (4, True, False)]
)
def test_the_depth_goes_by_the_data_and_the_extra(monkeypatch, notes, installed, tunes):
    tuned = []
    monkeypatch.setattr("medshot.learner.has_extra", lambda extra: installed)
    monkeypatch.setattr(
        "medshot.training.tuning.tune_encoder", lambda model, *_: tuned.append(1) or model
    )
    medshot.learn(NOTES[:notes])
    assert bool(tuned) == tunes
