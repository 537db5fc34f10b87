import numpy as np
import pytest
from helpers import EXAMPLES, found, marked

import medshot
from medshot import Document, MedshotError, MedshotWarning, Span


def test_a_few_examples_carry_over_to_new_notes(learned):
    assert found(learned.tag("Gave digoxin for heart failure.")) == [
        ("digoxin", "Med"),
        ("heart failure", "Problem"),
    ]
    assert learned.mentions == {"Med": 3, "Problem": 3}


def test_one_example_is_enough():
    model = medshot.learn([marked("Start [aspirin](Drug).")])
    assert found(model.tag("He stopped taking metformin.")) == [("metformin", "Drug")]


def test_examples_teach_labels_whose_names_say_nothing():
    secret = {"Med": "Q7", "Problem": "Q8"}
    model = medshot.learn(
        Document(note.text, [Span(s.start, s.end, secret[s.label]) for s in note.spans])
        for note in EXAMPLES
    )
    assert found(model.tag("Gave digoxin for pneumonia.")) == [
        ("digoxin", "Q7"),
        ("pneumonia", "Q8"),
    ]


def test_examples_teach_where_a_mention_ends():
    drugs = ["warfarin 5 mg", "atenolol 50 mg", "naproxen 250 mg", "ramipril 10 mg", "senna 15 mg"]
    verbs = ["Started", "She takes", "Continue", "We gave", "He is on"]
    model = medshot.learn(marked(f"{v} [{d}](Drug).") for v, d in zip(verbs, drugs, strict=True))
    assert found(model.tag("Added lisinopril 20 mg.")) == [("lisinopril 20 mg", "Drug")]


def test_an_unannotated_note_is_no_negative_but_an_empty_one_is(learned):
    text = "Gave digoxin for heart failure."
    with pytest.warns(MedshotWarning, match="1 note not used, as unannotated.*: u"):
        unannotated = medshot.learn([*EXAMPLES, Document(text, id="u")])
    assert np.array_equal(unannotated.vectors, learned.vectors)
    assert medshot.learn([*EXAMPLES, *[Document(text, [])] * 5]).tag(text).spans == ()


def test_nested_spans_come_back_when_the_examples_had_them():
    def nested(site):
        text = f"She has {site} pain."
        return Document(text, [Span(8, len(text) - 1, "Symptom"), Span(8, 8 + len(site), "Site")])

    model = medshot.learn(map(nested, ["knee", "chest", "back", "hip"]))
    assert found(model.tag("He has shoulder pain.")) == [
        ("shoulder pain", "Symptom"),
        ("shoulder", "Site"),
    ]


def test_long_mentions_can_be_learned():
    advice = (
        "take one tablet each night with food for the first week and then two each night until it"
    )
    note = marked(f"Plan: [{advice} is gone](Instruction). Review soon.")
    assert found(medshot.learn([note] * 3).tag(note)) == found(note)


@pytest.mark.parametrize(
    ("span", "remark"),
    [
        (Span(0, 16, "Med", fragments=((0, 8), (15, 16))), "not used, as discontinuous: x at 0-16"),
        (Span(8, 9, "Med"), "not used, as blank"),
        (Span(0, 7, "Med"), "widened to whole words"),
        (Span(0, 131, "Med"), "longer than 32 words"),
    ],
)
def test_mentions_that_cannot_be_used_as_marked_are_listed(span, remark):
    with pytest.warns(MedshotWarning, match=f"1 mention .*{remark}"):
        medshot.learn([*EXAMPLES, Document("vitamins A and D" + " or E" * 30, [span], id="x")])


@pytest.mark.parametrize("examples", [[], [Document("a")], [Document("a", [])]])
def test_learning_needs_a_mention(examples):
    with pytest.raises(MedshotError, match="no mention is marked"):
        medshot.learn(examples)


def test_the_same_seed_gives_the_same_model(learned):
    assert np.array_equal(medshot.learn(EXAMPLES).vectors, learned.vectors)


def test_dev_notes_set_the_threshold(learned):
    text = "Gave digoxin, fluids and oxygen for heart failure, poor mobility, low mood and a fall."
    guesses = learned.with_threshold(0.1).tag(text).spans
    dev = [Document(text, [Span(s.start, s.end, s.label) for s in guesses])]
    assert medshot.evaluate(dev, learned).micro.f1 < 1
    tuned = medshot.learn(EXAMPLES, dev=dev)
    assert tuned.dev_f1 == medshot.evaluate(dev, tuned).micro.f1 == 1


def test_spans_within_a_word_and_after_a_zero_width_character_are_learned():
    example = marked("Take\u200b[metformin](Drug)[500mg](Dose) daily.")
    model = medshot.learn([example])
    assert found(model.tag(example.text)) == found(example)
