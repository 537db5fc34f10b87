from collections import Counter
from random import Random

import pytest
from helpers import documents, found, marked
from hypothesis import given
from hypothesis import strategies as st

import medshot
from medshot import MedshotWarning
from medshot.core.words import split_words
from medshot.evaluation.sampling import greedy_sample, sentences_of


@pytest.mark.filterwarnings("ignore:.*not sampled, as blank")
@given(st.lists(st.text("ABC", max_size=4).map(Counter)), st.integers(1, 5), st.booleans())
def test_each_label_reaches_its_shots_and_pruning_leaves_nothing_spare(counts, shots, prune):
    def is_enough(indices):
        held = sum((counts[index] for index in indices), Counter())
        return all(held[label] >= min(shots, n) for label, n in sum(counts, Counter()).items())

    chosen = greedy_sample(counts, shots, Random(0), prune)
    assert is_enough(chosen)
    assert len(set(chosen)) == len(chosen)
    assert not (prune and any(is_enough(set(chosen) - {index}) for index in chosen))


def test_the_rarest_label_is_drawn_first_and_credits_the_others():
    assert greedy_sample([*[Counter("A")] * 9, Counter("AB")], 1, Random(0), prune=False) == [9]


@pytest.mark.filterwarnings("ignore:.*not sampled, as blank")
@given(documents())
def test_sentences_keep_every_mention_of_words(document):
    kept = [mention for sentence in sentences_of([document]) for mention in found(sentence)]
    assert sorted(kept) == sorted(m for m in found(document) if split_words(m[0]).strings)


def test_a_sample_is_made_of_sentences_and_names_scarce_labels():
    note = marked(
        "Dr. Shah gave [senna](Drug) today. All is quiet.\nThen [a. B](Odd) came.", id="n"
    )
    with pytest.warns(MedshotWarning, match=r"fewer than 2 .* Drug \(1\), Odd \(1\)"):
        drawn = medshot.sample([note], shots=2)
    assert drawn == [
        marked("Dr. Shah gave [senna](Drug) today.", id="n#1"),
        marked("Then [a. B](Odd) came.", id="n#3"),
    ]


def test_the_command_draws_a_seeded_fraction(command, tmp_path):
    medshot.write([marked(f"Take [drug{n}](Drug).") for n in range(40)], tmp_path / "all.jsonl")
    first, again, other = (
        command("sample", "all.jsonl", "--fraction", "0.1", "--seed", seed, "-o", "-").stdout
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert len(first.splitlines()) == 4
