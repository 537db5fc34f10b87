import gzip
import json
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from helpers import documents, found, marked
from hypothesis import given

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


@pytest.fixture
def read(tmp_path):
    def read_text(content, name="notes.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return medshot.read(tmp_path / name, **options)

    return read_text


def round_trip(notes, name):
    with TemporaryDirectory() as folder:
        medshot.write(notes, Path(folder, name))
        return medshot.read(Path(folder, name))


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
    rows = "a B-X\nb I-X\n\nc I-X\n\n"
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
    with pytest.warns(MedshotWarning, match="skipped 1 file of other kinds: scan.pdf"):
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
        ("a.txt", "1|t|SECRET\n1\t0\t3\tRET\tX\n", "line 2: span 0-3 quotes other text"),
        ("a.txt", b"ok\nSECRET caf\xe9", "line 2: not UTF-8"),
        ("a.txt", "SECRET".encode("utf-16-le"), "not UTF-8"),
        ("a.txt.gz", gzip.compress(b"SECRET")[:-9], "damaged or cut short"),
        ("a.csv", "id,text\n1,SECRET\n", "not in a format that Medshot reads"),
        ("a.ann", "T1\tX 0 6\tSECRET\n", "no .txt file beside it"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_named_and_not_quoted(read, name, content, message):
    with pytest.raises(MedshotError, match=message) as caught:
        read(content, name)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("name", ["out.jsonl", "out.json", "out.jsonl.gz", "brat"])
@given(document=documents())
def test_lossless_formats_round_trip(name, document):
    assert round_trip([document], name) == [document]


@given(documents(fragments=False))
def test_pubtator_keeps_offsets(document):
    with warnings.catch_warnings(action="ignore"):
        [back] = round_trip([document], "out.pubtator")
    assert [(s.parts, s.label) for s in back.spans] == [(s.parts, s.label) for s in document.spans]
    assert back.text.split() == document.text.split()


@given(documents())
def test_conll_keeps_each_mention_or_warns(document):
    def letters(notes):
        return sorted(("".join(s.text.split()), s.label) for note in notes for s in note.spans)

    with warnings.catch_warnings(record=True, action="always") as caught:
        back = round_trip([document], "out.conll")
    assert (letters(back) == letters([document])) or caught
    assert set(letters(back)) <= set(letters([document]))
    assert "".join(word for note in back for word in note.text.split()) == "".join(
        document.text.split()
    )


def test_conll_keeps_its_tokens_and_sentences(read, tmp_path):
    rows = "-DOCSTART-\tO\n\nIL-2\tB-Gene\nrose\tO\n3.5\tO\n\nLow\tO\nNa+\tB-Lab test\n\n"
    medshot.write(read(rows), tmp_path / "out.conll")
    assert (tmp_path / "out.conll").read_text() == rows


def test_conll_parts_tokens_at_the_edges_of_mentions():
    [back] = round_trip([marked("Take [metformin](Drug)[500mg](Dose), daily.")], "out.conll")
    assert back == marked("Take [metformin](Drug) [500mg](Dose) , daily .", id="out-1")


def test_a_writer_says_what_it_left_out(tmp_path):
    nested = Document("left knee pain", [Span(0, 14, "Symptom"), Span(5, 9, "Site")], id="n1")
    with pytest.warns(MedshotWarning, match=r"overlapping .* left out \(1\): n1 at 5"):
        medshot.write([nested], tmp_path / "out.conll")


def test_an_id_cannot_lead_out_of_a_brat_folder(tmp_path):
    with pytest.warns(MedshotWarning, match="escaped"):
        medshot.write([Document("a", [], id="../x")], tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len(medshot.read(tmp_path / "out")) == 1


def test_brat_neither_overwrites_a_note_nor_a_folder(tmp_path):
    with pytest.raises(MedshotError, match="two documents have the id"):
        medshot.write([Document("a", id="x"), Document("b", id="x")], tmp_path / "out")
    assert not list(tmp_path.iterdir())
    (tmp_path / "mine.txt").write_text("keep")
    with pytest.raises(MedshotError, match="empty folder"):
        medshot.write([Document("a")], tmp_path)
