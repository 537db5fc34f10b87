import gzip
import json

import pytest
from helpers import found, round_trip

import medshot
from medshot import Document, MedshotError, MedshotWarning, Span

RECORD = {"id": "n1", "text": "Start aspirin.", "spans": [{"start": 6, "end": 13, "label": "Drug"}]}
CORONA2 = {
    "content": "Start aspirin.",
    "annotations": [{"start": 6, "end": 13, "tag_name": "Drug"}],
}
SAMPLES = {
    "jsonl": json.dumps(RECORD) + "\n",
    "one record": json.dumps(RECORD, indent=2),
    "list": json.dumps([RECORD]),
    "corona2": json.dumps({"examples": [CORONA2]}),
    "corona2 indented": json.dumps({"examples": [CORONA2]}, indent=2),
    "conll": "Start\tO\naspirin\tB-Drug\n.\tO\n",
    "conll columns": "# sent_id = 1\nStart VB O\naspirin  NN I-Drug \n. . O\n",
    "pubtator": "7|t|Start\n7|a|aspirin.\n7\t6\t13\taspirin\tDrug\tD001241\n7\tCID\tD1\tD2\n",
}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: f"\n\n{text}\n \n",
    ],
    ids=["clean", "windows", "old mac", "blank lines"],
)
def test_content_tells_the_format(read, sample, saved):
    [document] = read(saved(SAMPLES[sample]))
    assert found(document) == [("aspirin", "Drug")]


def test_content_outweighs_the_name(read):
    assert read(SAMPLES["list"], "notes.jsonl") == read(SAMPLES["jsonl"], "notes.json")


def test_gzipped_files_are_read(read):
    [document] = read(gzip.compress(SAMPLES["conll"].encode()), "notes.tsv.gz")
    assert document.id == "notes-1"
    assert found(document) == [("aspirin", "Drug")]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Blood group O",
        "vitamin B-12\nvitamin B-6\n",
        "{draft} BP ok\r\n",
        "[1] Fever",
        "# Plan\n# Rest\n",
        "Takes vitamin B-12\nHer blood group is O\nWell.",
    ],
)
def test_a_plain_note_is_one_unannotated_document(read, text):
    assert read(text) == [Document(text, None, id="notes")]


def test_conll_sentences_are_documents_unless_there_are_markers(read):
    rows = "a I-X\nb I-X\n\nc I-X\n\n"
    assert [d.text for d in read(rows)] == ["a b", "c"]
    first, second = read(f"{rows}-docstart- -X- O\n\n# B-X\n")
    assert (first.text, found(first)) == ("a b\nc", [("a b", "X"), ("c", "X")])
    assert found(second) == [("#", "X")]


def test_brat_is_read_from_either_file_or_the_folder(read, tmp_path):
    (tmp_path / "n.txt").write_bytes(b"ok\r\nvitamins A and D")
    lines = "T1\tDrug 4 12;19 20\tvitamins D\t\nR1\tx Arg1:T1 Arg2:T1\n#1\tNote T1\tsure\n"
    [document] = read(lines, "n.ann")
    assert document.spans == (
        Span(4, 20, "Drug", "vitamins A and D", fragments=((4, 12), (19, 20))),
    )
    assert medshot.read(tmp_path) == medshot.read(tmp_path / "n.txt") == [document]


def test_a_folder_is_read_in_order_and_names_what_it_skips(tmp_path):
    (tmp_path / "ward").mkdir()
    for name in ["b.txt", "a.txt", "ward/a.txt", ".hidden", "scan.pdf"]:
        (tmp_path / name).write_text("Well.")
    with pytest.warns(MedshotWarning, match="1 file skipped, as of another kind: scan.pdf"):
        assert [document.id for document in medshot.read(tmp_path)] == ["a", "b", "ward/a"]


def test_no_spans_and_empty_spans_differ(read):
    lines = '{"text": "a"}\n{"text": "b", "spans": null}\n{"text": "c", "spans": []}\n'
    assert [document.spans for document in read(lines)] == [None, None, ()]


def test_records_from_a_spreadsheet_are_read(read):
    [document] = read(
        '{"ID": 4, "Text": "a b", "Spans": [{"start": "2", "end": 3.0, "Label": "X"}]}'
    )
    assert document == Document("a b", [Span(2, 3, "X")], id=4)


def test_other_fields_survive(read):
    record = RECORD | {"ward": {"name": "4B"}, "spans": [RECORD["spans"][0] | {"cui": "C1"}]}
    [document] = round_trip(read(json.dumps(record)), "out.jsonl")
    assert (document.fields, document.spans[0].fields) == ({"ward": {"name": "4B"}}, {"cui": "C1"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "SECRET', r"a.jsonl, line 2: not valid JSON"),
        ("a.jsonl", '{"note": "SECRET"}', r'line 1: "text" is missing'),
        ("a.jsonl", '["SECRET"]', "must be a JSON object"),
        ("a.jsonl", '{"text": "SECRET", "spans": [{"start": 0, "end": 2}]}', 'item 1 .*"label"'),
        ("a.jsonl", '{"text": "SECRET", "spans": [{"start": 0.5}]}', '"start" must be a whole'),
        ("a.jsonl", '{"text": "", "x": ' + "[" * 100_000, "nested too deeply"),
        ("a.txt", '{"text": "SECRET\n{"text": "a"}', "a.txt, line 1: not valid JSON"),
        ("a.json", '[{"text": "a"},\n {"text": SECRET}]', "a.json: not valid JSON at line 2"),
        ("a.txt", "a O\nb B-X\nSECRET\nc O\nd O\n", "a.txt, line 3: expected a token"),
        ("a.txt", "1|t|SECRET\n1\t0\t3\tRET\tX\n", "line 1: note 1: span 0-3 quotes other text"),
        ("a.txt", b"ok\nSECRET caf\xe9", "line 2: not UTF-8"),
        ("a.txt", "SECRET".encode("utf-16-le"), "not UTF-8"),
        ("a.txt.gz", gzip.compress(b"SECRET")[:-9], "damaged or cut short"),
        ("a.docx", "SECRET", "not in a format that Medshot reads"),
        ("a.csv", "SECRET,b\n1,2\n", "no column is called text.*--text-column"),
        ("a.csv", "kind,stuff\nProgress note,SECRET\n", "no column is called text"),
        ("a.csv", "note,report\nSECRET,b\n", "in note or report; choose with --text-column"),
        ("a.csv", "id,text\n1,SECRET, and more\n", "line 2: it has more cells"),
        ("a.csv", 'id,text\n1,"SECRET\n2,b\n', "line 2: a quotation mark is not closed"),
        ("a.csv", b"id,text\n1,SECRET caf\xe9\n", "line 2: not UTF-8.*--encoding"),
        ("a.csv", "text,start,end,label\nSECRET,0,2,X\nb,x,1,X", 'line 3: "start" must be'),
        ("a.xlsx", "SECRET", "not a workbook"),
        ("a.parquet", "SECRET", "not Parquet"),
        ("a.xml", "<a><TEXT>SECRET</a>", "line 1: not valid XML"),
        ("a.xml", "<note>SECRET</note>", "neither BioC nor i2b2"),
        ("a.xml", "<a>" * 100_000, "nested more than 50 deep"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "SECRET">]><a><TEXT>&b;</TEXT></a>', "entities"),
        ("a.txt", "Start [SECRET](Drug) for [pain](Symptom", "line 1: column 31: expected"),
        ("a.json", '{"tokens": ["SECRET"], "ner_tags": [1]}', "--tag-names"),
        ("a.json", '{"tokens": ["SECRET"], "ner_tags": []}', "1 tokens and 0 tags"),
        ("a.json", '[{"tokenized_text": ["SECRET"], "ner": [[0, 1, "X"]]}]', "not among the 1"),
        ("a.json", '[{"data": {"text": "https://host/SECRET.txt"}}]', "address of its text"),
        ("a.ann", "T1\tX 0 6\tSECRET\n", "no .txt file beside it"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named_and_not_quoted(read, name, content, message):
    with pytest.raises(MedshotError, match=message) as caught:
        read(content, name)
    assert "SECRET" not in str(caught.value)
