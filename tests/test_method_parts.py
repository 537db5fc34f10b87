"""The properties that define each published method, against brute force where there is one."""

from itertools import product
from random import Random

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from medshot.methods.fsst import error_directions, onto_null_space
from medshot.methods.parts.abstract_moves import CONLL_MOVES, count_moves, expand_moves
from medshot.methods.parts.collapsed import CollapsedTransitions
from medshot.methods.parts.crf import Crf, Transitions, crf_loss, log_partition, viterbi
from medshot.methods.parts.encoder import WordEncoder
from medshot.methods.parts.neighbours import Neighbours
from medshot.methods.parts.tags import Corpus, Sentence, TagSet
from medshot.methods.protoner import OneLabel, ProtoSettings, draw_episodes, without
from medshot.methods.saner import RelativeBlock, attend

MASK = torch.arange(5) < torch.tensor([5, 3, 1])[:, None]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return WordEncoder.fetch(tiny_encoder).eval()


@pytest.mark.parametrize("seed", range(5))
def test_the_crf_equals_enumeration_whatever_the_padding_holds(seed):
    torch.manual_seed(seed)
    emissions = torch.randn(3, 5, 3) + 50 * torch.randn(3, 5, 3) * ~MASK[:, :, None]
    start, moves, end = transitions = Transitions(torch.randn(3), torch.randn(3, 3), torch.randn(3))
    partitions, best = (
        log_partition(emissions, MASK, transitions),
        viterbi(emissions, MASK, transitions),
    )
    for row, length in enumerate(MASK.sum(1).tolist()):
        paths = torch.tensor(list(product(range(3), repeat=length)))
        scores = start[paths[:, 0]] + end[paths[:, -1]] + moves[paths[:, :-1], paths[:, 1:]].sum(1)
        scores += emissions[row, torch.arange(length), paths].sum(1)
        assert_close(partitions[row], scores.logsumexp(0))
        assert best[row, :length].tolist() == paths[scores.argmax()].tolist()
        loss = crf_loss(emissions[[row]], best[[row]], MASK[[row]], transitions)
        assert_close(loss, -scores.log_softmax(0).max())


def test_with_zero_transitions_the_crf_loss_is_cross_entropy():
    emissions, tags = torch.randn(3, 5, 5), torch.randint(5, (3, 5))
    summed = functional.cross_entropy(emissions[MASK], tags[MASK], reduction="sum")
    assert_close(Crf(TagSet("BIO", 2)).loss(emissions, tags, MASK), summed / 3)


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_decoding_gives_only_tags_that_the_scheme_allows(scheme):
    tags = TagSet(scheme, 2)
    for row in Crf(tags).decode(torch.randn(100, 6, len(tags)), torch.ones(100, 6).bool()).tolist():
        assert tags.encode(Sentence(("w",) * 6, tags.decode(row))) == row


def test_io_tags_merge_touching_mentions():
    tags, sentence = TagSet("IO", 1), Sentence(("a", "b"), [(0, 1, 0), (1, 2, 0)])
    assert tags.decode(tags.encode(sentence)) == [(0, 2, 0)]


def test_a_words_vector_is_that_of_its_first_piece(encoder):
    pieces = encoder.tokenizer.encode("start xyz daily")
    assert pieces.tokens == ["[CLS]", "start", "x", "##y", "##z", "daily", "[SEP]"]
    expected = encoder.model(torch.tensor([pieces.ids]))[0][0, [1, 2, 5]]
    vectors, _ = encoder([("start", "xyz", "daily"), ("the",) * 7])
    assert_close(vectors, expected, atol=0.05, rtol=0)


def test_every_word_of_a_long_or_odd_sentence_gets_a_vector(encoder):
    assert len(encoder([("abc", "\ufffd", "x" * 500) * 100])[0]) == 300


def test_saners_neighbour_weights_sum_to_one_in_any_order():
    states, neighbours = torch.randn(3, 8), torch.randn(3, 4, 8)
    present = torch.arange(4) < torch.tensor([4, 2, 0])[:, None]
    weights, summary = attend(states, neighbours, present)
    assert_close(weights.sum(1), torch.tensor([1.0, 1, 0]))
    assert not summary[2].any()
    assert_close(attend(states, neighbours.flip(1), present.flip(1))[1], summary)


def test_saners_encoder_ignores_left_padding_but_not_direction():
    block, states = RelativeBlock(2, 4, 0), torch.randn(1, 7, 8)
    alone = block(states[:, 3:], torch.ones(1, 4).bool())
    assert_close(block(states, torch.arange(7)[None] >= 3)[:, 3:], alone)
    assert not torch.allclose(block(states[:, 3:].flip(1), torch.ones(1, 4).bool()).flip(1), alone)


def test_neighbours_are_the_nearest_other_words():
    vectors = torch.tensor([[1.0, 0], [9, 1], [1, 1], [-1, 0]])
    assert Neighbours([*"abcd"], vectors, 2)(["a", "z"], None) == {"a": [1, 2], "z": []}


@pytest.mark.parametrize(("scheme", "n_labels"), list(product(["io", "bio"], [1, 2, 6])))
def test_structshots_rows_sum_to_one(scheme, n_labels):
    start, moves, _ = expand_moves(CONLL_MOVES[scheme], n_labels, 0.05)
    assert_close(torch.cat([start[None], moves]).exp().sum(1), torch.ones(n_labels + 2))


def test_structshots_first_inside_row():
    row = expand_moves(CONLL_MOVES["io"], 3, 0.05).moves[1].exp()
    assert row.tolist() == pytest.approx([0.2876, 0.2769, 0.2178, 0.2178], abs=1e-4)


def test_counting_on_bio_takes_a_mentions_second_word_for_another_label():
    corpus = Corpus(["X"], [Sentence(("w",) * 5, [(1, 4, 0)])])
    assert count_moves(corpus, "io") == [[1, 0, 0], [0, 1, 0], [1 / 3, 2 / 3, 0]]
    assert count_moves(corpus, "bio")[2] == [1 / 3, 1 / 3, 1 / 3]


def test_tapnets_projection_is_onto_the_errors_null_space():
    prototypes = torch.randn(5, 16) * torch.tensor([1, 1, 0, 1, 1])[:, None]  # One tag is absent.
    errors = error_directions(prototypes.requires_grad_(), torch.randn(5, 16))
    projection = onto_null_space(torch.eye(16), errors)
    null_space = torch.linalg.svd(errors.detach().double()).Vh[5:].T.float()
    assert_close(errors @ projection, torch.zeros(5, 16), atol=1e-4, rtol=0)
    assert_close(null_space.T @ null_space, torch.eye(11))
    assert_close(projection, null_space @ null_space.T, atol=1e-4, rtol=0)
    assert projection.requires_grad


@pytest.mark.parametrize("n_labels", [1, 3])
def test_divided_transitions_sum_to_one(n_labels):
    start, moves, _ = CollapsedTransitions()(n_labels, divide=True)
    assert_close(torch.cat([start[None], moves]).exp().sum(1), torch.ones(2 * n_labels + 2))


def test_collapsed_transitions_use_thirteen_scores_and_treat_labels_alike():
    moves, swapped = CollapsedTransitions()(2, divide=False).moves, [0, 3, 4, 1, 2]
    assert len(moves.unique()) == 13
    assert_close(moves[swapped][:, swapped], moves)


def test_protoner_has_no_prototype_for_outside(encoder):
    single = OneLabel(ProtoSettings(), "X", encoder).eval()
    single.look_at([Sentence(("the", "aspirin"), [(1, 2, 0)])])
    at_prototype = single.emissions([("the", "aspirin")])[0, 1]
    assert at_prototype.tolist() == pytest.approx([-4, 0, -100], abs=1e-6)
    assert single.logits(single.prototypes[0] + 1).argmax() == 0


def test_protoners_source_episodes_never_mark_the_target():
    corpus = Corpus(["X", "Y"], [Sentence(("x", "y"), [(0, 1, 0), (1, 2, 1)])] * 6)
    target = [Sentence(("target",), [(0, 1, 0)])] * 2
    episodes = draw_episodes(
        target, [], without(corpus, ["x"]).sentences, ProtoSettings(), Random(0)
    )
    marked = [{s.words[m[0]] for s in e.support + e.queries for m in s.mentions} for e in episodes]
    assert marked.count({"y"}) + marked.count({"target"}) == 300
    assert 120 < marked.count({"y"}) < 180
