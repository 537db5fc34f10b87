from collections import Counter
from dataclasses import replace
from itertools import permutations
from random import Random

import numpy as np
import pytest
from helpers import marked, spans_within
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap
from seqeval.metrics import classification_report

import medshot
from medshot import Document, MedshotError, MedshotWarning, Span
from medshot.core.tags import decode_tags
from medshot.evaluation.mistakes import outcomes

pytestmark = pytest.mark.filterwarnings("ignore:.*none in common")


def noisy_corpus(size):
    """Gold and predicted tags, and the same as documents with a character for each token."""
    random, tags = Random(0), ["O", "O", "B-X", "I-X", "B-Y", "I-Y"]
    gold = [random.choices(tags, k=12) for _ in range(size)]
    guess = [[tag if random.random() < 0.8 else random.choice(tags) for tag in row] for row in gold]
    notes = [
        [
            Document("." * 12, [Span(*m) for m in decode_tags(row)], id=n)
            for n, row in enumerate(rows)
        ]
        for rows in (gold, guess)
    ]
    return gold, guess, *notes


def test_exact_scores_equal_seqevals():
    gold_tags, predicted_tags, gold, predicted = noisy_corpus(50)
    result = medshot.evaluate(gold, predicted)
    oracle = classification_report(gold_tags, predicted_tags, output_dict=True)
    for name, score in [*result.labels.items(), ("micro avg", result.micro)]:
        ours = [score.precision, score.recall, score.f1, score.gold]
        assert ours == pytest.approx(list(oracle[name].values()))


def test_the_interval_agrees_with_scipys_bootstrap():
    *_, gold, predicted = noisy_corpus(60)
    each = [medshot.evaluate([g], [p]).micro for g, p in zip(gold, predicted, strict=True)]
    oracle = bootstrap(
        ([s.matched for s in each], [s.gold + s.predicted for s in each]),
        lambda matched, size: 2 * np.sum(matched) / np.sum(size),
        paired=True,
        method="percentile",
        random_state=0,
    )
    interval = medshot.evaluate(gold, predicted).micro.interval
    assert interval == pytest.approx(tuple(oracle.confidence_interval), abs=0.01)
    assert each[0].interval is None


def test_order_changes_nothing():
    *_, gold, predicted = noisy_corpus(20)
    shuffled = [replace(note, spans=note.spans[::-1]) for note in Random(0).sample(predicted, 20)]
    assert medshot.evaluate(gold[::-1], shuffled) == medshot.evaluate(gold, predicted)


@given(*[st.lists(spans_within(12), max_size=4)] * 2)
def test_overlap_matching_is_the_largest_one_to_one(gold, predicted):
    def characters(span):
        return {(i, span.label) for start, end in span.parts for i in range(start, end)}

    fewer, more = sorted([gold, predicted], key=len)
    best = max(
        sum(bool(characters(a) & characters(b)) for a, b in zip(fewer, order, strict=False))
        for order in permutations(more)
    )
    result = medshot.evaluate([Document("." * 12, gold)], [Document("." * 12, predicted)])
    assert result.micro.overlap.matched == best


def test_a_discontinuous_mention_matches_only_its_own_fragments():
    text, split = "vitamins A and D", Span(0, 16, "Drug", fragments=((0, 8), (15, 16)))
    gold = [Document(text, [split])]
    assert medshot.evaluate(gold, gold).micro.f1 == 1
    envelope = medshot.evaluate(gold, [Document(text, [Span(0, 16, "Drug")])]).micro
    assert (envelope.f1, envelope.overlap.f1) == (0, 1)


def test_a_repeated_prediction_counts_once():
    gold = marked("[flu](X)")
    assert medshot.evaluate([gold], [replace(gold, spans=gold.spans * 2)]).micro.precision == 0.5


@pytest.mark.parametrize(
    ("predictions", "cause"),
    [
        ([], "no prediction"),
        ([marked("[cold](X)", id="a")], "another text"),
        ([Document("flu", id="a")], "no spans"),
    ],
)
def test_predictions_that_do_not_line_up_are_refused(predictions, cause):
    with pytest.raises(MedshotError, match=f"gold note a: .*{cause}"):
        medshot.evaluate([marked("[flu](X)", id="a")], predictions)


def test_unannotated_gold_is_not_scored_as_empty():
    predictions = [marked("[flu](X)"), marked("[cold](X)")]
    with pytest.warns(MedshotWarning, match="1 gold note not scored"):
        assert medshot.evaluate([predictions[0], Document("cold")], predictions).micro.f1 == 1


def test_each_error_is_of_one_kind():
    gold = marked("[a](X) [b c](X) [d](X) [e](X) f")
    predicted = marked("[a](X) [b](X) c [d](Y) e [f](X)")
    kinds = sorted(outcome.kind for outcome in outcomes(gold.spans, predicted.spans))
    assert kinds == ["missed", "right", "spurious", "wrong boundary", "wrong label"]


@given(st.lists(spans_within(12), max_size=6), st.lists(spans_within(12), max_size=6))
def test_outcomes_hold_every_mention_once_and_agree_with_the_score(gold, predicted):
    found = list(outcomes(gold, predicted))
    assert Counter(o.gold for o in found if o.gold) == Counter(gold)
    assert Counter(o.predicted for o in found if o.predicted) == Counter(predicted)
    right = Counter(gold) & Counter(predicted)
    assert sum(outcome.kind == "right" for outcome in found) == right.total()


def test_a_label_in_another_case_is_the_same_label():
    with pytest.warns(MedshotWarning, match="'drug' is taken as 'Drug'"):
        assert medshot.evaluate([marked("[a](Drug)")], [marked("[a](drug)")]).micro.f1 == 1


def test_labels_with_nothing_in_common_are_pointed_out():
    with pytest.warns(MedshotWarning, match="none in common"):
        medshot.evaluate([marked("[a](Drug)")], [marked("[a](Medicine)")])
