import pytest
import torch
from helpers import EXAMPLES, found, marked
from torch.testing import assert_close

import medshot
from medshot import Document, MedshotError, Span
from medshot.core.errors import collected_warnings
from medshot.core.methods import METHODS
from medshot.methods.parts.tags import Corpus

SCRATCH = ["rnn", "lstm", "bilstm", "transformer"]
PLAIN = ["the", "patient", "is", "well", "today", "and", "at", "home", "with", "family"]
DRUGS = ["aspirin", "digoxin", "beta blocker", "senna", "fish oil"]
TEN = [
    marked(f"{PLAIN[n]} start [{DRUGS[n % 5]}](Drug) {PLAIN[-n]} for [{PLAIN[n - 3]}itis](Problem)")
    for n in range(10)
]
SOURCE = [marked(f"{word} [mumps](Illness) in [left arm](Site) daily") for word in PLAIN]


@pytest.fixture(scope="module")
def learn(tiny_encoder):
    """Learn with settings that suit the tiny encoder, and return the model and its remarks."""
    encoder = {"encoder": tiny_encoder}
    fine_tuning = encoder | {"learning_rate": 0.01, "epochs": 40}
    small = {
        "saner": fine_tuning
        | {"similarity": tiny_encoder, "heads": 2, "head_width": 16, "epochs": 90},
        "fs-st": fine_tuning | {"epochs": 20, "learning_rate": 0.003},
        "protoner": encoder | {"epochs": 1, "episodes": 60, "hidden_width": 16, "dropout": 0},
    } | {method: {"learning_rate": 0.01, "epochs": 60} for method in SCRATCH}

    def run(method, examples=TEN, settings=(), **options):
        settings = small.get(method, fine_tuning) | dict(settings)
        with collected_warnings() as remarks:
            model = medshot.learn(examples, method=method, settings=settings, **options)
        return model, list(map(str, remarks))

    return run


@pytest.mark.parametrize("method", list(METHODS)[1:])
def test_each_method_learns_saves_loads_and_tags(learn, method, tmp_path):
    model, _ = learn(method)
    assert medshot.evaluate(TEN, model).micro.f1 >= (1 if method in SCRATCH else 0.8)
    with collected_warnings() as remarks:
        model.save(tmp_path)
    notes = [*TEN, "", "Unseen words, and aspirin. " * 50, "no stop " * 300]
    assert list(medshot.load(tmp_path).tag_many(notes)) == list(model.tag_many(notes))
    assert found(medshot.load(tmp_path, labels="drug").tag(TEN[0])) == [("aspirin", "drug")]

    holds_words = any(b"digoxin" in path.read_bytes() for path in tmp_path.rglob("*.*"))
    assert bool(remarks) == (holds_words or method in ("nnshot", "structshot"))


@pytest.mark.parametrize("method", SCRATCH)
def test_padding_changes_nothing_and_only_two_way_models_look_ahead(learn, method):
    emissions = learn(method, settings={"epochs": 1})[0].tagger.emissions
    short, long = ("start", "aspirin"), ("start", "aspirin", "for", "the", "patient")
    both = emissions([short, long])
    assert_close(both[0, :2], emissions([short])[0])
    assert torch.allclose(both[0, :2], both[1, :2]) == (method in ("rnn", "lstm"))


def test_nnshot_recovers_its_examples_and_so_does_structshot_with_flat_transitions(learn):
    nearest, flat = learn("nnshot")[0], learn("structshot", settings={"tau": 0})[0]
    assert medshot.evaluate(TEN, nearest).micro.f1 == 1
    assert list(flat.tag_many(SOURCE)) == list(nearest.tag_many(SOURCE))


@pytest.mark.parametrize("pairwise", [True, False])
def test_reordering_labels_permutes_fs_sts_emissions(learn, pairwise):
    tagger = learn("fs-st", settings={"epochs": 1, "pairwise": pairwise})[0].tagger
    labels, sentences = support = tagger._support
    reordered, swap = Corpus(labels[::-1], [s.keeping([1, 0]) for s in sentences]), [0, 3, 4, 1, 2]
    first, second = (
        tagger._emissions([("start", "it")], corpus, *tagger._describe(corpus, torch.tensor(rows)))
        for corpus, rows in [(support, range(5)), (reordered, swap)]
    )
    assert_close(second, first[:, :, swap], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("method", ["structshot", "fs-st", "protoner"])
def test_training_on_a_source_counts_and_can_be_reused(learn, method, tmp_path):
    quick = {"epochs": 1} | ({"episodes": 4} if method != "structshot" else {})
    alone, remarks = learn(method, settings=quick)
    assert any("episodes from the examples" in r for r in remarks) == (method != "structshot")
    first, remarks = learn(method, settings=quick, sources=[SOURCE])
    assert not remarks
    with collected_warnings():
        first.save(tmp_path)
    quick["encoder"] = "never-fetched"
    reused, _ = learn(method, settings=quick, sources=[tmp_path])

    def source_weights(model):
        tagger, part = model.tagger, model.tagger.encoders
        if method == "protoner":
            part = tagger.warmed or tagger.singles[0].network
        return torch.nn.utils.parameters_to_vector(part.parameters())

    assert torch.equal(source_weights(reused), source_weights(first))
    assert not torch.equal(source_weights(alone), source_weights(first))


def test_saner_takes_a_glove_file(learn, tmp_path):
    (tmp_path / "glove.txt").write_text("aspirin 1 0\nsenna 0.9 0.1\nthe 0 1\n")
    model, _ = learn("saner", settings={"similarity": str(tmp_path / "glove.txt"), "neighbours": 1})
    assert model.tagger.data == {
        "words": ["aspirin", "senna", "the"],
        "width": 2,
        "trained": [0, 1],
    }
    assert found(model.tag(TEN[0]))[0] == ("aspirin", "Drug")


def test_training_takes_the_minimum_of_steps_and_stops_early_on_dev(learn):
    def steps(**options):
        taken = []
        model, _ = learn("lstm", progress=lambda unit, _: taken.append(unit), **options)
        return len(taken), model.dev_f1

    assert steps(settings={"epochs": 2, "min_steps": 9}) == (9, None)
    stopped_at, f1 = steps(settings={"epochs": 300, "patience": 2}, dev=TEN[:3])
    assert stopped_at < 150
    assert f1 == 1


def test_a_seed_decides_the_model(learn):
    first, again, other = (learn("rnn", settings={"epochs": 1}, seed=s)[0] for s in (0, 0, 1))
    assert first.tag(TEN[0]) == again.tag(TEN[0]) != other.tag(TEN[0])


def test_mentions_that_tags_cannot_hold_are_listed(learn):
    nested = Document("left knee pain", [Span(0, 14, "Symptom"), Span(5, 9, "Site")], id="n")
    _, [remark] = learn("rnn", [nested], {"epochs": 1})
    assert remark == "1 mention not used, as discontinuous or overlapping another: n at 0-14"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gpt"}, "choose from span, bert-linear"),
        ({"settings": {"heads": 2}}, "span has no setting heads"),
        ({"method": "rnn", "terms": {"Med": ["a"]}}, "takes no terms"),
        ({"method": "rnn", "settings": {"epoch": 2}}, "no setting epoch; it has epochs"),
        ({"method": "rnn", "settings": {"epochs": "many"}}, "epochs: input should be a valid int"),
        ({"method": "rnn", "sources": [SOURCE]}, "takes no source"),
        ({"method": "rnn", "device": "abacus"}, "no device abacus"),
        (
            {"method": "nnshot", "settings": {"encoder": "/no/such/folder"}},
            "cannot load the encoder",
        ),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(MedshotError, match=message):
        medshot.learn(EXAMPLES, **options)


def test_the_commands_take_a_published_method(command, tiny_encoder, tmp_path):
    medshot.write(TEN, tmp_path / "ten.jsonl")
    options = ["--method", "structshot", "--encoder", tiny_encoder, "--set", "tau=0"]
    assert (
        "holds a vector for every word" in command("learn", "ten.jsonl", "-o", "m", *options).stdout
    )
    assert '"f1": 1.0' in command("evaluate", "ten.jsonl", "-m", "m", "--json").stdout
    listing = command("methods").stdout
    assert all(name in listing for name in METHODS)
