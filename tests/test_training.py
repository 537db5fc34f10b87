import subprocess
import sys
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np
import onnx
import pytest
import torch
from helpers import found, marked
from miniature import LEAKED, make_corpora
from torch import nn

import medshot
from medshot import Document, MedshotError, Span
from medshot.core.words import Gap, split_words
from medshot.span.features import Featuriser
from medshot.span.model import TEMPER, sloped
from medshot.span.terms import TermList
from medshot.training import augment
from medshot.training.batches import Kind, group_examples, make_batch
from medshot.training.export import export, tuned_encoder
from medshot.training.loop import Checkpoint, Schedule, train
from medshot.training.network import span_logits
from medshot.training.pretrained import fetch_encoder
from medshot.training.recipe.leakage import EvaluationText
from medshot.training.recipe.merging import with_merges
from medshot.training.recipe.mixture import Mixture
from medshot.training.recipe.narrowing import feed_forward_layers, narrow
from medshot.training.weights import Weights

NOTE = "Start aspirin 81 mg daily; the patient denies chest pain."


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    make_corpora(folder / "corpora")
    (folder / "held-out.txt").write_text(LEAKED)
    return folder


def both_logits(weights, model):
    """One note's logits from PyTorch and from the exported graph."""
    words = split_words(NOTE)
    [window] = model.encoder.windows(words)
    scored = model.encoder.score(words, window, sloped(model.vectors, 1 / TEMPER), 20)
    pieces, *rest = map(torch.tensor, weights.featuriser.features(words.strings, words.gaps))
    edges = (torch.tensor(edge + 1) for edge in (scored.first, scored.last))
    with torch.no_grad():
        spans = weights.spans.eval()(weights.table[pieces][None], *(x[None] for x in rest), *edges)
        return span_logits(spans, torch.stack([*weights.labels.values()])).numpy(), scored.logits


def test_the_exported_graphs_compute_what_the_networks_do(tiny_encoder, tmp_path):
    weights = Weights.from_encoder(tiny_encoder, TermList.build({"drug": ["aspirin"]}))
    for parameter in (weights.spans.traits, weights.spans.widths):
        nn.init.normal_(parameter)
    weights.labels["Drug"] = torch.randn(257)
    export(weights, tmp_path, eight_bit=False)
    model = medshot.load(tmp_path)
    np.testing.assert_allclose(*both_logits(weights, model), atol=1e-3)
    embeddings = weights.table[weights.featuriser.name_pieces("the drug")][None]
    expected = weights.names.eval()(embeddings).detach()
    np.testing.assert_allclose(model.encoder.name_vectors(["the drug"]), expected, atol=1e-4)


def test_the_bundled_weights_come_back_into_pytorch(bundled):
    ours, theirs = both_logits(Weights.from_model(bundled), bundled)
    # Not equal, since only the graph rounds its activations.
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.99
    assert (ours > 0).sum() >= 4
    assert (theirs[ours > 1] > 0).all()


def test_a_change_of_less_than_half_a_level_reaches_the_tuned_graph(bundled):
    torch.manual_seed(0)
    weights = Weights.from_model(bundled)
    layer = weights.spans.roles.weight.data
    start = layer.clone()
    nudge = 0.2 * layer.abs().amax(1, keepdim=True) / 64 * torch.randn_like(layer).sign()
    layer += nudge
    tuned = replace(bundled, encoder=tuned_encoder(weights, bundled.encoder))
    arrived = Weights.from_model(tuned).spans.roles.weight.data - start
    assert (arrived * nudge).sum() / (nudge * nudge).sum() == pytest.approx(1, abs=0.05)
    ours, theirs = both_logits(weights, tuned)
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.99


def test_no_two_products_of_the_weights_overflow_16_bits(bundled):
    """As they would on an x86 processor without 8-bit dot-product instructions."""
    for encoder in bundled.encoder, tuned_encoder(Weights.from_model(bundled), bundled.encoder):
        tensors = onnx.load(encoder.folder / "spans.onnx").graph.initializer
        levels = [onnx.numpy_helper.to_array(t) for t in tensors if t.name.endswith(".levels")]
        assert 2 * 255 * max(abs(matrix.astype(int)).max() for matrix in levels) < 2**15


def test_the_recipe_builds_a_model_that_tags(inputs, tiny_encoder, tmp_path):
    options = ["--encoder", tiny_encoder, "--partner", tiny_encoder]
    options += ["--evaluation", "held-out.txt", "--epochs", "1"]
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "medshot.training.recipe",
            "corpora",
            "-o",
            tmp_path / "m",
            *options,
        ],
        cwd=inputs,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "drugprot: 1 documents, and 1 left out" in done.stderr
    assert "maccrobat: 150 documents" in done.stderr
    model = medshot.load(tmp_path / "m")
    assert model.labels == medshot.load().labels
    assert len(model.tag(NOTE).spans) < 5  # It has at least learned that most spans are nothing.
    assert len(model.encoder.featuriser.features(["dose"], [Gap.SPACE]).pieces) == 3
    assert b"site-packages" not in (tmp_path / "m/encoder/spans.onnx").read_bytes()


def test_an_epoch_is_seeded_and_holds_no_evaluation_text(inputs):
    def texts(evaluation):
        mixture = Mixture.read(inputs / "corpora", evaluation)
        return [document.text for _, document in islice(mixture.epoch(Random(0)), 200)]

    first = texts([])
    assert texts([]) == first
    longest = max(first, key=len)
    assert longest not in texts([longest])


def test_unlabelled_text_is_checked_for_evaluation_text_too(inputs):
    mixture = Mixture.read(inputs / "corpora", [LEAKED])
    texts = [d.text for corpus, d in mixture.epoch(Random(0), unlabelled=True) if corpus == "text"]
    assert texts == ["Start aspirin daily.", "Gout hurts."]


def test_a_merged_window_is_what_the_student_reads_from_the_text(bundled):
    merging, words = bundled.encoder.featuriser, split_words("Metoprolol 25mg for hypertension.")
    plain = Featuriser(merging.tokenizer, merging.terms).features(words.strings, words.gaps)
    direct = merging.features(words.strings, words.gaps)
    assert len(direct.pieces) < len(plain.pieces)
    np.testing.assert_equal(tuple(with_merges(plain, merging)), tuple(direct))


def test_narrowing_loses_nothing_when_neurons_repeat_each_other(tiny_encoder, monkeypatch):
    monkeypatch.setattr("medshot.training.recipe.narrowing._AT_A_TIME", 1)
    encoder, _ = fetch_encoder(tiny_encoder)
    [(up, down)] = feed_forward_layers(encoder)
    torch.manual_seed(0)
    nn.init.normal_(down.weight, std=0.3)
    up.weight.data[32:], up.bias.data[32:] = up.weight.data[:32], up.bias.data[:32]
    sample, fresh = torch.randn(2, 20, 50, 32)
    before = encoder(inputs_embeds=fresh)[0]
    narrow(encoder, 32, lambda: encoder(inputs_embeds=sample))
    assert len(up.weight) == 32
    torch.testing.assert_close(encoder(inputs_embeds=fresh)[0], before, atol=0.03, rtol=0)


def test_evaluation_text_is_recognised_however_it_is_tokenised():
    evaluation = EvaluationText([LEAKED, "IL-2 levels rose (p<0.05) in mice.", "It rose."])
    assert evaluation.occurs_in(f"Later, {LEAKED[9:].upper()}")
    assert evaluation.occurs_in("Thus IL - 2 levels rose ( p < 0 . 05 ) in mice again")
    assert not evaluation.occurs_in("It rose. Apixaban was stopped on the third day since it fell.")


def test_edits_keep_mentions_in_place():
    note = marked("Took [aspirin](Drug), for [gout](Reason).")
    edits = [(5, 12, Document("naproxen sodium")), (12, 12, marked(" on [1 May](Date)"))]
    edited = augment.edited(note, edits)
    assert edited.text == "Took naproxen sodium on 1 May, for gout."
    assert found(edited) == [("naproxen sodium", "Drug"), ("gout", "Reason"), ("1 May", "Date")]


def test_a_batch_marks_mentions_and_leaves_doubtful_spans_unscored(bundled):
    note = Document("a b c d", [Span(2, 3, "Drug"), Span(4, 7, "Vague")])
    kinds = [
        Kind("named", ("gene",), "other", frozenset(["Drug"])),
        Kind("named", ("drug",), "ours", frozenset(["Drug"]), frozenset(["Vague"])),
    ]
    [group] = group_examples([("ours", note)], bundled.encoder.featuriser, Random(0))
    batch = make_batch(*group, kinds, np.random.default_rng(0))
    spans = torch.stack([batch.first, batch.last], 1)
    assert batch.kinds == [1]
    assert spans[batch.targets[:, 0] == 1].tolist() == [[2, 2]]
    assert spans[batch.weights[:, 0] == 0].tolist() == [[3, 3], [3, 4], [4, 4]]


class Regression(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Dropout(), nn.Linear(4, 1))

    def forward(self, batch):
        return (self.layers(batch) - 1).square().mean()


def trained(path, steps=None, seed=0):
    model, checkpoint = Regression(), Checkpoint(path, {"seed": seed}, every_seconds=0)
    optimiser = torch.optim.AdamW(model.parameters(), 0.1)
    batches, schedule = torch.randn(5, 8, 4), Schedule(3, 0.1, True, clip=list)
    run = train(model, optimiser, lambda _: batches, schedule, seed=seed, checkpoint=checkpoint)
    return len(list(islice(run, steps))), model.layers[1].weight.tolist()


@pytest.mark.parametrize("stop", [5, 7])
def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, stop):
    steps, unbroken = trained(tmp_path / "whole")
    assert trained(tmp_path / "broken", stop)[1] != unbroken
    assert trained(tmp_path / "broken") == (steps - stop, unbroken)
    with pytest.raises(MedshotError, match="other settings"):
        trained(tmp_path / "broken", seed=1)
