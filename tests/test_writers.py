import csv
import datetime
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet
import pytest
import spacy
from helpers import documents, marked, round_trip
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

import medshot
from medshot import Document, MedshotError, MedshotWarning, Span

LOSSLESS = ["jsonl", "json", "jsonl.gz", "csv", "tsv", "csv.gz", "parquet", "xml"]


def several(**options):
    lists = st.lists(documents(**options), min_size=1, max_size=3)
    return lists.map(lambda notes: [replace(d, id=f"n{i}") for i, d in enumerate(notes)])


@pytest.mark.parametrize(
    ("name", "format"),
    [*((f"out.{end}", None) for end in LOSSLESS), ("out", "brat"), ("out.json", "bioc")],
)
@given(notes=several())
def test_lossless_formats_round_trip(name, format, notes):
    assert round_trip(notes, name, format) == notes


@given(several(fragments=False))
def test_label_studio_gets_predictions_and_no_gold(notes):
    assert round_trip(notes, "out.json", "label-studio", predictions=True) == notes
    with pytest.warns(MedshotWarning, match="predictions and drafts are not gold"):
        assert {note.spans for note in round_trip(notes, "out.json", "label-studio")} == {None}


@given(documents(fragments=False))
def test_spacy_reads_every_span_from_a_docbin(document):
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        medshot.write([document], Path(folder, "out.spacy"))
        [doc] = DocBin().from_disk(Path(folder, "out.spacy")).get_docs(spacy.Vocab())
    assert doc.text == document.text
    spans = [(span.start_char, span.end_char, span.label_) for span in doc.spans["sc"]]
    assert spans == [(span.start, span.end, span.label) for span in document.spans]
    assert bool(doc.ents) == bool(spans)


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2 kg", "@me", " =1", "\t=1", "'=1"])
def test_no_cell_is_a_formula(tmp_path, text):
    note = Document(text, [Span(0, len(text), "=X")], id="=id", fields={"=ward": text})
    medshot.write([note], tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert medshot.read(tmp_path / "out.csv") == [note]


def test_a_table_grows_in_proportion_to_its_note(tmp_path):
    note = Document("pain " * 2000, [Span(at, at + 4, "X") for at in range(0, 10_000, 5)], id="a")
    medshot.write([note], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").stat().st_size < 10 * len(note.text)


def test_parquet_keeps_the_types_of_other_columns(tmp_path):
    fields = {"seen": datetime.date(2020, 5, 3), "bed": 4, "ward": "B"}
    notes = [Document("a", [Span(0, 1, "X", score=0.5)], id="1", fields=fields)]
    assert round_trip(notes, "out.parquet") == notes
    medshot.write(notes, tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["bed"].to_pylist() == [4]
    assert round_trip(notes, "out.jsonl")[0].fields["seen"] == "2020-05-03"


def test_xml_says_which_characters_it_cannot_hold():
    with pytest.warns(MedshotWarning, match="control characters"):
        [back] = round_trip([marked("page\f[fever](X)", id="a")], "out.xml")
    assert back == marked("page [fever](X)", id="a")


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
    with pytest.warns(MedshotWarning, match=r"1 mention left out, as .* overlapping .*: n1 at 5"):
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
