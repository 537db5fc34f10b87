import pytest
import regex
from helpers import documents, found
from hypothesis import given
from hypothesis import strategies as st

from medshot import MedshotError, MedshotWarning
from medshot.formats.notes import Mark
from medshot.formats.offsets import converted

LENGTHS = {
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
    "crlf": lambda text: len(text.replace("\r\n", "\n")),
    "utf-16-crlf": lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
    "graphemes": lambda text: len(regex.findall(r"\X", text)),
}


def edges(document):
    return [(span.start, span.end, span.text) for span in document.spans]


@given(documents(), st.sampled_from(sorted(LENGTHS)))
def test_each_unit_agrees_with_counting_a_prefix(document, unit):
    text, length = document.text, LENGTHS[unit]
    whole = {len(text), *(match.start() for match in regex.finditer(r"\X", text))}
    wanted = [list(s.parts) for s in document.spans if {e for p in s.parts for e in p} <= whole]
    marks = [
        Mark([(length(text[:a]), length(text[:b])) for a, b in parts], "X") for parts in wanted
    ]
    assert [mark.parts for mark in converted(text, marks, unit)] == wanted


def test_utf16_offsets_are_corrected(read):
    record = {"text": "😷 fever", "spans": [{"start": 3, "end": 8, "label": "X", "text": "fever"}]}
    with pytest.warns(MedshotWarning, match="1 note corrected, as the offsets count UTF-16"):
        assert edges(read(record)[0]) == [(2, 7, "fever")]


@pytest.mark.parametrize(
    ("text", "offsets", "start"), [(b"BP ok\r\nasthma", "6 12", 7), (b"BP ok\nasthma", "7 13", 6)]
)
def test_line_endings_that_shifted_are_corrected(read, tmp_path, text, offsets, start):
    (tmp_path / "n.txt").write_bytes(text)
    with pytest.warns(MedshotWarning, match="CRLF"):
        [document] = read(f"T1\tX {offsets}\tasthma\r\n", "n.ann")
    assert edges(document) == [(start, start + 6, "asthma")]


def bioc(*passages):
    def passage(offset, text, start, quote):
        location = {"offset": start, "length": len(quote)}
        annotation = {"infons": {"type": "Drug"}, "text": quote, "locations": [location]}
        return {"offset": offset, "text": text, "annotations": [annotation]}

    return {"documents": [{"id": "1", "passages": [passage(*given) for given in passages]}]}


def test_bioc_may_count_bytes_or_code_points(read):
    with pytest.warns(MedshotWarning, match="UTF-8 bytes"):
        [document] = read(bioc((0, "µg of heparin", 7, "heparin"), (15, "é or PTH", 21, "PTH")))
    assert document.text == "µg of heparin é or PTH"
    assert edges(document) == [(6, 13, "heparin"), (19, 22, "PTH")]
    assert read(bioc((0, "µg of heparin", 6, "heparin"), (14, "é or PTH", 19, "PTH"))) == [document]


def test_a_reading_must_fit_the_whole_note(read):
    spans = [(3, 8, "fever"), (8, 13, "cough")]
    record = {
        "id": "n7",
        "text": "😷 fever cough",
        "spans": [{"start": a, "end": b, "text": text, "label": "X"} for a, b, text in spans],
    }
    with pytest.raises(MedshotError, match=r"note n7: span 3-8 quotes other text.*nearest"):
        read(record)
    with pytest.warns(MedshotWarning, match="1 mention moved to the quoted text"):
        assert edges(read(record, offsets="nearest")[0]) == [(2, 7, "fever"), (8, 13, "cough")]


def test_unquoted_offsets_go_by_word_edges_or_need_a_unit(read):
    with pytest.warns(MedshotWarning, match="UTF-16"):
        [document] = read({"text": "😷 fever now", "label": [[3, 8, "X"]]})
    assert found(document) == [("fever", "X")]
    ambiguous = {"text": "😷😷 a b c", "label": [[5, 6, "X"]]}
    with pytest.raises(MedshotError, match=r"--offsets characters .* or utf-16"):
        read(ambiguous)
    assert found(read(ambiguous, offsets="UTF16")[0]) == [("a", "X")]
    assert found(read(ambiguous, offsets="characters")[0]) == [("b", "X")]


def test_white_space_that_is_not_quoted_is_trimmed(read):
    record = {"text": "a gout b", "spans": [{"start": 2, "end": 7, "label": "X", "text": "gout"}]}
    with pytest.warns(MedshotWarning, match="trimmed"):
        assert edges(read(record)[0]) == [(2, 6, "gout")]
