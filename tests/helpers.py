import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import strategies as st

import medshot
from medshot import Document, Span


def marked(markup, **options):
    """A document from `Started [aspirin](Drug).`"""
    text, spans = "", []
    for before, mention, label in re.findall(r"([^[]*)(?:\[(.+?)\]\((.+?)\))?", markup):
        text += before + mention
        if mention:
            spans.append(Span(len(text) - len(mention), len(text), label))
    return Document(text, spans, **options)


def round_trip(notes, name, format=None, **reading):
    with TemporaryDirectory() as folder:
        medshot.write(notes, Path(folder, name), format=format)
        return medshot.read(Path(folder, name), **reading)


@contextmanager
def running(*words, cwd, **options):
    """A command that starts a server, and the address that it prints."""
    command = [sys.executable, "-m", "medshot", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=cwd, **pipes, **options) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())
            assert address, process.stderr.read()
            yield process, address[0]
        finally:
            process.kill()


def found(document):
    return [(span.text, span.label) for span in document.spans]


EXAMPLES = [
    marked("Started [warfarin](Med) for [atrial fibrillation](Problem).", id="a"),
    marked("She takes [levothyroxine](Med) for [hypothyroidism](Problem).", id="b"),
    marked("Zebediah Quixote has [gout](Problem), and uses [allopurinol](Med).", id="c"),
    marked("Seen in clinic today. No concerns.", id="d"),
]

_UNITS = [*"=;'", *'ab Z19.,-#|<&"\t\n\r', "\r\n", "é", "e\u0301", "😷", "\u200b", "\u2028"]
awkward_text = st.lists(st.sampled_from(_UNITS), max_size=60).map("".join)


@st.composite
def spans_within(draw, length, labels=("A", "B"), fragments=True):
    n_edges = draw(st.sampled_from([2, 2, 4] if fragments and length > 2 else [2]))
    edges = sorted(draw(st.sets(st.integers(0, length), min_size=n_edges, max_size=n_edges)))
    parts = tuple(zip(edges[::2], edges[1::2], strict=True))
    return Span(edges[0], edges[-1], draw(st.sampled_from(labels)), fragments=parts)


@st.composite
def documents(draw, fragments=True):
    text = draw(awkward_text)
    spans = draw(st.lists(spans_within(len(text), fragments=fragments), max_size=5)) if text else []
    return Document(text, spans, id="n1")
