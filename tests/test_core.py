from html.parser import HTMLParser
from random import Random

import pytest
from helpers import awkward_text, documents
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from medshot import Document, MedshotError, Span
from medshot.core.files import staged
from medshot.core.tags import decode_tags
from medshot.core.windows import cut_windows
from medshot.core.words import Gap, split_words


def test_a_document_fills_in_the_text_of_its_spans():
    assert Document("😷 fever", [Span(2, 7, "Symptom")]).spans[0].text == "fever"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Span(3, 3, "A"), "empty"),
        (lambda: Span(0, 3, " "), "label"),
        (lambda: Span(0, 9, "A", fragments=((0, 3), (5, 8))), "fragments"),
        (lambda: Document("abc", [Span(0, 4, "A")]), "past the end"),
        (lambda: Document("abc", [Span(0, 2, "A", "bc")]), "other text"),
        (lambda: Document("a" * 20_000_001), "longer than"),
    ],
)
def test_impossible_spans_and_documents_are_refused(make, cause):
    with pytest.raises(MedshotError, match=cause):
        make()


def test_words_part_at_digits_and_keep_their_accents():
    words = split_words("metformin500mg,\r\nMe\u0301nie\u0300re\n\n\u200bx")
    assert words.strings == ["metformin", "500", "mg", ",", "Me\u0301nie\u0300re", "x"]
    assert words.gaps[1:] == [Gap.NONE, Gap.NONE, Gap.NONE, Gap.LINE, Gap.PARAGRAPH]


@given(awkward_text)
def test_words_are_slices_that_leave_out_nothing_visible(text):
    words = split_words(text)
    assert words.strings == [text[a:b] for a, b in zip(words.starts, words.ends, strict=True)]
    assert "".join(words.strings) == "".join(text.replace("\u200b", "").split())


@pytest.mark.parametrize("seed", range(40))
def test_windows_own_every_word_once_and_fit_the_limit(seed):
    random = Random(seed)
    choices = ["word", "Word", ".", "\n\n"][: random.randint(1, 4)]
    words = split_words(" ".join(random.choices(choices, k=random.randint(1, 600))))
    sizes = [random.choice([1, 1, 2, 8]) for _ in words.strings]
    windows = list(cut_windows(words.strings, words.gaps, sizes, 64))
    assert [i for window in windows for i in window.owned] == list(range(len(sizes)))
    for seen, owned in windows:
        assert sum(sizes[i] for i in seen) <= 64
        assert seen.start <= owned.start < owned.stop <= seen.stop


def test_text_without_sentence_ends_has_every_short_span_in_a_window():
    words = split_words("seen by Dr. Shah and " * 200)
    windows = list(cut_windows(words.strings, words.gaps, [1] * 1200, 64))
    assert all(min(window.owned[-1] + 16, 1199) in window.seen for window in windows)


@given(st.lists(st.sampled_from(["O", *(f"{r}-{label}" for r in "BIES" for label in "XY")])))
def test_tags_decode_as_seqeval_does(tags):
    expected = [(start, last + 1, label) for label, start, last in get_entities(tags)]
    assert list(decode_tags(tags)) == expected


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.labels, self._in_label = set(), "", [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._in_label = tag == "span"

    def handle_endtag(self, tag):
        self._in_label = False

    def handle_data(self, data):
        if self._in_label:
            self.labels.append(data)
        else:
            self.text += data


@given(documents())
def test_a_notebook_shows_all_the_text_and_every_mention(document):
    page = Page(document._repr_html_())
    assert page.text == document.text
    assert sorted(page.labels) == sorted(s.label for s in document.spans for _ in s.parts)


def test_markup_in_a_note_or_a_label_stays_text():
    document = Document("<script>alert(1)</script>", [Span(0, 8, '"><img src=x>')])
    assert Page(document._repr_html_()).tags == {"div", "mark", "span"}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out"
    target.write_text("old")
    with pytest.raises(ZeroDivisionError), staged(target) as draft:
        draft.write_text("new")
        raise ZeroDivisionError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
