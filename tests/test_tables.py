import csv
import io
import json
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from helpers import found, marked

import medshot
from medshot import Document, MedshotError, MedshotWarning

LONG = 'Takes "aspirin"; no pain,\nno fever'
BY_NOTE = [["id", "text", "ward"], ["a", LONG, "4B"], ["b", "Well, thanks", "2"]]
BY_MENTION = [
    ["id", "text", "start", "end", "label"],
    ["a", LONG, 7, 14, "Drug"],
    ["b", "Well, thanks", None, None, None],
    ["a", LONG, 20, 24, "Symptom"],
]
NOTES = [
    Document(LONG, id="a", fields={"ward": "4B"}),
    Document("Well, thanks", id="b", fields={"ward": "2"}),
]
MENTIONS = [
    marked('Takes "[aspirin](Drug)"; no [pain](Symptom),\nno fever', id="a"),
    marked("Well, thanks", id="b"),
]
LAYOUTS = {
    "clean": lambda rows: rows,
    "title": lambda rows: [["Notes"], ["Exported on 3 May", "by me"], [], *rows],
    "empty rows": lambda rows: [part for row in rows for part in (row, [None] * len(row), [])],
    "capitals": lambda rows: [[f" {n.upper()}" if n != "ward" else n for n in rows[0]], *rows[1:]],
    "empty column": lambda rows: [[None, *row, None] for row in rows],
    "repeated header": lambda rows: [*rows[:2], rows[0], *rows[2:]],
}


def delimited(rows, separator=",", ending="\r\n"):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator=ending).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAVERS = {
    "a.csv": lambda rows: delimited(rows, ending="\n"),
    "windows.csv": lambda rows: "\ufeff" + delimited(rows, ";"),
    "hinted.csv": lambda rows: "sep=|\n" + delimited(rows, "|"),
    "a.tsv": lambda rows: delimited(rows, "\t"),
    "a.xlsx": lambda rows: workbook(one=rows),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("rows", "wanted"), [(BY_NOTE, NOTES), (BY_MENTION, MENTIONS)])
def test_a_table_reads_the_same_however_it_was_saved(read, name, layout, rows, wanted):
    assert read(SAVERS[name](LAYOUTS[layout](rows)), name) == wanted


@pytest.mark.parametrize(("rows", "wanted"), [(BY_NOTE, NOTES), (BY_MENTION, MENTIONS)])
def test_parquet_is_a_table_too(tmp_path, rows, wanted):
    table = pyarrow.Table.from_pylist([dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert medshot.read(tmp_path / "a.parquet") == wanted


def test_parquet_from_hugging_face_names_its_own_tags(tmp_path):
    features = {"ner_tags": {"feature": {"names": ["O", "B-Drug"]}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.table({"tokens": [["on", "aspirin"]], "ner_tags": [[0, 1]]}, metadata=metadata)
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert found(medshot.read(tmp_path / "a.parquet")[0]) == [("aspirin", "Drug")]


def test_columns_and_encoding_can_be_named(read):
    content = "MRN;Befund;text\n007;Café;x\n".encode("cp1252")
    [note] = read(content, "a.csv", encoding="cp1252", text_column="befund", id_column="mrn")
    assert note == Document("Café", id="007", fields={"input_text": "x"})
    with pytest.raises(MedshotError, match="no column is called nr"):
        read("text\na\n", "a.csv", id_column="nr")


def test_a_table_typed_with_spaces_after_its_commas_keeps_its_offsets(read):
    notes = read(
        'id, text, start, end, label\na, "Has gout, now", 4E+00, 8.0, X\nb, Well, , ,\n', "a.csv"
    )
    assert notes == [marked("Has [gout](X), now", id="a"), marked("Well", id="b")]


def test_a_row_may_hold_its_spans_as_json(read):
    spans = json.dumps([{"start": 0, "end": 1, "label": "X"}])
    notes = read(delimited([["NoteText", "spans"], ["a", spans], ["b", "[]"], ["c", ""]]), "a.csv")
    assert [note.spans and found(note) for note in notes] == [[("a", "X")], (), None]


def test_dates_called_start_and_end_are_no_offsets(read):
    rows = "text,start,end,type\nWell,2020-01-01,2020-01-03,stay\nWell,2021-01-01,,stay\n"
    assert [note.spans for note in read(rows, "a.csv")] == [None, None]


def test_a_note_that_reads_like_a_header_is_still_a_note(read):
    assert [note.text for note in read("note\nFever\nText\n", "a.csv")] == ["Fever", "Text"]


def test_tabs_with_no_quoting_keep_their_quotation_marks(read):
    notes = read('id\ttext\n1\t"so" dizzy\n2\t"unclosed\n', "a.tsv")
    assert [note.text for note in notes] == ['"so" dizzy', '"unclosed']


def test_every_sheet_with_text_is_read_and_the_others_are_named(read):
    book = workbook(about=[["Made in May"]], one=[["text"], ["a_x000D_\nb"]], two=[["Note"], [5]])
    with pytest.warns(MedshotWarning, match="1 sheet left out.*: about"):
        assert [note.text for note in read(book, "a.xlsx")] == ["a\r\nb", "5"]


def test_a_workbook_that_unpacks_to_too_much_is_refused(read):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(90_000_000))
    with pytest.raises(MedshotError, match="too large"):
        read(file.getvalue(), "a.xlsx")
