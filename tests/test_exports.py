"""What annotation tools export."""

import gzip
import json

import pytest
from helpers import found

import medshot
from medshot import MedshotError, MedshotWarning

TEXT = "Start aspirin ."
SPAN = {"start": 6, "end": 13, "label": "Drug"}
VALUE = {"start": 6, "end": 13, "text": "aspirin", "labels": ["Drug"]}
CHOICE = {"type": "choices", "value": {"choices": ["urgent"]}}
OFFSETS = {"id": 1, "start_offset": 6, "end_offset": 13, "label": "Drug"}
CONCEPT = {"start": "6", "end": "13", "value": "aspirin", "cui": "Drug"}
BIOC = """<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><document><id>1</id><passage><offset>0</offset>
<sentence><offset>0</offset><text>Start</text></sentence>
<sentence><offset>6</offset><text>aspirin .</text><annotation id="1"><infon key="type">Drug</infon>
<location offset="6" length="7"/><text>aspirin</text></annotation></sentence>
</passage></document></collection>"""
WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value

#Text=Start aspirin .
1-1\t0-5\tStart\t_\t_\t
1-2\t6-13\taspirin\t*\tDrug\t
1-3\t14-15\t.\t_\t_\t
"""


def task(*annotations, **more):
    return {"id": 1, "data": {"body": TEXT}, "annotations": list(annotations), **more}


def annotation(who, *values, **more):
    return {"completed_by": who, "result": [CHOICE, *({"value": v} for v in values)], **more}


def medcat(*annotations):
    return {"projects": [{"documents": [{"name": "n", "text": TEXT, "annotations": annotations}]}]}


EXPORTS = {
    "label studio": [task(annotation(1, VALUE))],
    "label studio, old": [{"data": {"text": TEXT}, "completions": [annotation(1, VALUE)]}],
    "label studio, minimal": [{"text": TEXT, "ner": [VALUE], "annotator": 1, "annotation_id": 2}],
    "doccano triples": {"text": TEXT, "label": [[6, 13, "Drug"]]},
    "doccano, old": {"data": TEXT, "labels": [[6, 13, "Drug"]]},
    "doccano entities": {"text": TEXT, "entities": [OFFSETS], "relations": []},
    "doccano users": {"text": TEXT, "annotations": [OFFSETS | {"user": 1}]},
    "prodigy": {"text": TEXT, "spans": [SPAN], "answer": "accept", "_view_id": "ner_manual"},
    "medcat": medcat(CONCEPT),
    "gliner": [{"tokenized_text": TEXT.split(), "ner": [[1, 1, "Drug"]]}],
    "hugging face": {"tokens": TEXT.split(), "ner_tags": ["O", "B-Drug", "O"]},
    "hugging face words": {"words": TEXT.split(), "ner": ["O", "Drug", "O"]},
    "spacy": [[TEXT, {"entities": [[6, 13, "Drug"]]}]],
    "spacy line": [TEXT, {"entities": [[6, 13, "Drug"]]}],
    "bioc": BIOC,
    "i2b2": f'<?xml version="1.0"?><deIdi2b2><TEXT><![CDATA[{TEXT}]]></TEXT>\n<TAGS>'
    '<MED id="P0" start="6" end="13" text="aspirin" TYPE="Drug"/></TAGS></deIdi2b2>',
    "mae": f'<?xml version="1.0"?><T><TEXT>{TEXT}</TEXT><TAGS><Drug spans="6~13"/></TAGS></T>',
    "webanno": WEBANNO,
    "conll io": "Start O\naspirin Drug\n. O\n",
    "conll bioes": "Start O\naspirin S-Drug\n. O\n",
    "smm4h": f"tweet_id\tbegin\tend\ttype\textraction\ttweet\n1\t6\t13\tDrug\taspirin\t{TEXT}\n",
    "typed": "Start [aspirin](Drug) .\n",
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("saved", ["clean", "windows", "gzipped"])
def test_content_tells_which_tool(read, export, saved):
    given = EXPORTS[export]
    text = given if isinstance(given, str) else json.dumps(given, indent=saved == "windows" or None)
    if saved == "gzipped":
        [document] = read(gzip.compress(text.encode()), "notes.gz")
    else:
        [document] = read("\ufeff" + text.replace("\n", "\r\n") if saved == "windows" else text)
    assert (document.text, found(document)) == (TEXT, [("aspirin", "Drug")])


@pytest.mark.parametrize("export", sorted(EXPORTS.keys() - {"typed"}))
def test_texts_alone_can_be_read(read, export):
    assert [(d.text, d.spans) for d in read(EXPORTS[export], annotations=False)] == [(TEXT, None)]


@pytest.mark.parametrize(
    ("export", "spans", "remark"),
    [
        ([task(annotation(1, VALUE, was_cancelled=True))], None, "cancelled"),
        ([task(predictions=[annotation(1, VALUE)])], None, "predictions and drafts are not gold"),
        (EXPORTS["prodigy"] | {"answer": "reject"}, None, "rejected"),
        (EXPORTS["prodigy"] | {"_view_id": "choice"}, None, "not gold"),
        (EXPORTS["prodigy"] | {"spans": [SPAN | {"answer": "reject"}]}, (), "rejected"),
        (medcat(CONCEPT | {"deleted": True}, CONCEPT | {"killed": True}), (), "2 annotations"),
        (medcat(CONCEPT | {"validated": False}), None, "nothing is validated"),
    ],
)
def test_what_no_person_accepted_is_not_gold(read, export, spans, remark):
    with pytest.warns(MedshotWarning, match=remark):
        assert [document.spans for document in read(export)] == [spans]


DISAGREEMENTS = {
    "label studio": [task(annotation("ann", VALUE), annotation("bo"))],
    "minimal": [
        {"id": 1, "text": TEXT, "ner": [VALUE], "annotator": "ann", "annotation_id": 1},
        {"id": 1, "text": TEXT, "annotator": "bo", "annotation_id": 2},
    ],
    "prodigy": [
        EXPORTS["prodigy"] | {"_annotator_id": "ann"},
        EXPORTS["prodigy"] | {"_annotator_id": "bo", "spans": []},
    ],
    "doccano": {
        "text": TEXT,
        "annotations": [OFFSETS | {"user": "ann"}, OFFSETS | {"user": "bo", "label": "X"}],
    },
    "medcat": medcat(CONCEPT | {"user": "ann"}, CONCEPT | {"user": "bo", "cui": "X"}),
    "table": f"text,start,end,label,annotator\n{TEXT},6,13,Drug,ann\n{TEXT},0,5,X,bo\n",
}


@pytest.mark.parametrize("export", DISAGREEMENTS)
def test_annotators_are_never_merged(read, export):
    given = DISAGREEMENTS[export]
    with pytest.raises(MedshotError, match="annotators ann and bo marked it differently"):
        read(given)
    with pytest.warns(MedshotWarning, match="1 note left out, as another annotator's"):
        assert list(map(found, read(given, annotator="ann"))) == [[("aspirin", "Drug")]]
    assert [note.fields["annotator"] for note in read(given, annotator="each")] == ["ann", "bo"]
    with pytest.raises(MedshotError, match="no annotator is called cy; there are ann, bo"):
        read(given, annotator="cy")


def test_annotators_who_agree_give_one_note(read):
    with pytest.warns(MedshotWarning, match="its annotators agree"):
        assert len(read([task(annotation(1, VALUE), annotation(2, VALUE))])) == 1


def test_numbered_tags_take_their_names(read):
    [document] = read({"tokens": ["a", "b"], "ner_tags": [1, 2]}, tag_names=["O", "B-X", "I-X"])
    assert found(document) == [("a b", "X")]


def test_a_note_s_classes_are_no_spans(read):
    [document] = read({"text": "a", "label": ["urgent"], "labels": "x"})
    assert (document.spans, document.fields) == (None, {"label": ["urgent"], "labels": "x"})


def test_webanno_joins_rows_and_reads_parts_of_tokens(read):
    rows = [
        "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.Span|value\n",
        "#Text=😷 a|b x500",
        "1-1\t0-2\t😷\t_",
        "1-2\t3-6\ta\\|b\tA\\_1[1]|B[2]",
        "1-3\t7-11\tx500\tA\\_1[1]",
        "1-3.1\t8-11\t500\tDose",
        "1-3.2\t11-11\t\tEmpty\n",
        "#Text=Next",
        "2-1\t14-18\tNext\t*",
    ]
    with pytest.warns(MedshotWarning, match="1 mention left out, as having zero width"):
        [document] = read("\n".join(rows))
    assert document.text == "😷 a|b x500\n  Next"
    assert found(document) == [("a|b x500", "A_1"), ("a|b", "B"), ("500", "Dose"), ("Next", "Span")]


def test_bionlp_standoff_has_two_files_of_annotations(read, tmp_path):
    (tmp_path / "n.a1").write_text("T1\tDrug 6 13\taspirin\n")
    (tmp_path / "n.a2").write_text("T2\tEvent 0 5\tStart\nE1\tEvent:T2 Theme:T1\n")
    [document] = read(TEXT, "n.txt")
    assert found(document) == [("aspirin", "Drug"), ("Start", "Event")]
    assert medshot.read(tmp_path) == [document]


def test_smm4h_spans_find_their_tweets(read, tmp_path):
    (tmp_path / "tweets.tsv").write_text('101\t"so" dizzy\n102\tfine\n')
    (tmp_path / "class.tsv").write_text("101\tADE\n102\tNoADE\n")
    notes = read("101\tADE\t5\t10\tdizzy\n", "spans.tsv")
    assert list(map(found, notes)) == [[("dizzy", "ADE")], []]
    assert medshot.read(tmp_path) == notes
    with pytest.raises(MedshotError, match="has spans of 999"):
        read("999\tADE\t5\t10\tdizzy\n", "spans.tsv")


def test_typed_examples_nest_and_keep_other_brackets(read):
    first, second = read("[[knee](Site) pain](Symptom) [sic] \\[x\\](y)\n\nWell.\n", "a.md")
    assert (first.text, second.spans) == ("knee pain [sic] [x](y)", ())
    assert found(first) == [("knee pain", "Symptom"), ("knee", "Site")]


def test_a_note_to_be_tagged_keeps_a_chance_bracket(read):
    text = "Pain in the [left](see above) knee."
    assert [note.text for note in read(text, annotations=False)] == [text]


def test_a_stray_inside_tag_is_counted(read):
    with pytest.warns(MedshotWarning, match="1 mention of IOB2 .* opened with I-.*line 3"):
        assert found(read("a B-X\nb O\nc I-X\n")[0]) == [("a", "X"), ("c", "X")]


def test_labels_are_spelled_alike_renamed_and_kept(read):
    typed = "[a](Drug) [b](drug ) [c](ADE) [d](Other)"
    with pytest.warns(MedshotWarning, match="'drug' is taken as 'Drug'"):
        [document] = read(typed, rename={"ade": "Effect"}, keep=["drug", "effect"])
    assert found(document) == [("a", "Drug"), ("b", "Drug"), ("c", "Effect")]
    with pytest.warns(MedshotWarning, match="no mention has the label Dose; there are Drug"):
        read("[a](Drug)", keep=["Dose"])


def test_repeated_ids_are_named(read):
    with pytest.warns(MedshotWarning, match=r"same id: notes.txt record 2 \(7\)"):
        assert len(read([{"id": 7, "text": text, "spans": []} for text in "ab"])) == 2


def test_an_oversized_record_is_refused(read, monkeypatch):
    monkeypatch.setattr("medshot.formats.xml_files.MAX_RECORD_CHARACTERS", 100_000)
    with pytest.raises(MedshotError, match="split it"):
        read(f"<a><TEXT>{'x' * 200_000}</TEXT></a>", "a.xml")
    with pytest.raises(MedshotError, match="longer than 20,000,000"):
        read(f"text\n{'x' * 20_000_001}", "a.csv")
    passage = {"offset": 10**11, "text": "a"}
    with pytest.raises(MedshotError, match="offset is beyond"):
        read({"id": "1", "passages": [passage]})


def test_tokens_beside_a_text_leave_that_text_as_it_is(read):
    record = {"text": "On  aspirin.", "tokens": ["On", "aspirin", "."]}
    [tagged] = read(record | {"ner_tags": ["O", "B-Drug", "O"]})
    assert (tagged.text, tagged.spans[0].start) == (record["text"], 4)
    assert read(record | {"tags": ["urgent"]})[0].fields["tags"] == ["urgent"]
