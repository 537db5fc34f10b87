import gzip
import json
import os
import re
import subprocess
import tarfile
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import islice
from threading import Thread

import pytest
from helpers import EXAMPLES, found, marked

import medshot
from medshot import Document, MedshotError, Span
from medshot.core.progress import silent
from medshot.methods.parts.encoder import WordEncoder
from medshot.study.catalogue import CATALOGUE, public_corpus
from medshot.study.comparison import compare
from medshot.study.conversions import CONVERSIONS
from medshot.study.plan import Plan
from medshot.study.results import Results
from medshot.study.splits import Split, fold

DRUGS = ["aspirin", "digoxin", "senna", "warfarin", "insulin", "heparin", "morphine", "lithium"]
NOTES = [marked(f"Day {n}: we gave [{drug}](Drug) again.", id=n) for n, drug in enumerate(DRUGS)]
CORPORA = {"mine": Split(NOTES[:5], [], NOTES[5:])}


@pytest.fixture
def rendered(tmp_path, chromium):
    """A page's body once Chromium has run its scripts."""

    def render(page):
        flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        flags += ["--disable-component-update", "--no-sandbox" * (os.geteuid() == 0)]
        words = [
            chromium,
            *filter(None, flags),
            f"--user-data-dir={tmp_path}/profile",
            "--dump-dom",
        ]
        done = subprocess.run([*words, page.as_uri()], capture_output=True, text=True, check=True)
        return done.stdout[done.stdout.rindex("<h1>") :]

    return render


def test_inspect_counts_and_audits(command, tmp_path):
    marks = [(0, 9, "A"), (0, 9, "A"), (0, 10, "A"), (5, 14, "B"), (9, 10, "A"), (11, 14, "B")]
    notes = [
        Document("left knee pain", [Span(*m) for m in marks]),
        Document("a", []),
        Document("b"),
    ]
    medshot.write(notes, tmp_path / "notes.jsonl")
    assert json.loads(command("inspect", "notes.jsonl", "--json").stdout) == {
        "documents": 3,
        "unannotated": 1,
        "without_mentions": 1,
        "mentions": 6,
        "labels": {"A": 4, "B": 2},
        "audit": {
            "duplicates": 1,
            "duplicates_after_trimming": 1,
            "blank": 1,
            "stray_whitespace": 1,
            "cut_words": 1,
            "overlaps": 9,
            "nested": 6,
            "overlaps_across_labels": 4,
        },
    }


def test_the_inspection_page_draws_its_charts_and_keeps_markup_as_text(command, tmp_path, rendered):
    markup = '<a href="x">y</a></script><img src=x>'
    medshot.write(
        [*EXAMPLES, Document(markup, [Span(0, len(markup), markup)])], tmp_path / "n.jsonl"
    )
    command("inspect", "n.jsonl", "-o", "report.html")
    body = re.sub(r' data-[\w-]+="[^"]*"', "", rendered(tmp_path / "report.html"))
    assert body.count("js-plotly-plot") == 4
    assert ">Problem</text>" in body
    assert not re.search("<a |<img", body)


def test_compare_writes_its_reports_and_adds_to_them(command, tmp_path, rendered):
    medshot.write(NOTES, tmp_path / "mine.jsonl")
    common = ["compare", "mine.jsonl", "-o", "out", "--budgets", "1,all", "--folds", "2"]
    command(*common)
    log = command(*common, "--methods", "span,rnn", "--set", "rnn.epochs=1").stderr
    assert re.findall(r"mine.jsonl, (\w+)", log) == ["rnn"] * 4
    assert "| span | 1-shot | 100.0 ± 0.0 |" in (tmp_path / "out/report.md").read_text("utf-8")
    assert len(json.loads((tmp_path / "out/results.json").read_text())["runs"]) == 8
    assert rendered(tmp_path / "out/report.html").count("js-plotly-plot") == 3


def test_a_comparison_resumes_and_redoes_only_what_changed(tmp_path):
    def run(epochs, corpora=CORPORA):
        plan = Plan(["rnn"], ["1", "50%"], 2, settings={"rnn": {"epochs": epochs}})
        return compare(corpora, plan, tmp_path, silent)

    stopped = run(1)
    assert len(list(islice(stopped, 3))) == 3
    stopped.close()
    assert [done.key for done in run(1)] == [("mine", "rnn", "50%", 1)]
    assert len(list(run(2))) == len(Results.load(tmp_path).runs) == 4
    with pytest.raises(MedshotError, match="other documents"):
        list(run(2, {"mine": Split(NOTES[:4], [], NOTES[4:])}))


def test_only_the_span_model_is_compared_with_no_examples(tmp_path):
    [run] = compare(CORPORA, Plan(["rnn", "span"], ["0"], 1), tmp_path, silent)
    assert (run.method, run.training_words, run.f1) == ("span", 0, 1)
    with pytest.raises(MedshotError, match="only span"):
        Plan(["rnn"], ["0"], 1)


def test_a_source_is_trained_once_and_a_test_set_encoded_once(tiny_encoder, tmp_path, monkeypatch):
    encoded, forward = [], WordEncoder.forward
    monkeypatch.setattr(WordEncoder, "forward", lambda e, s: encoded.extend(s) or forward(e, s))
    monkeypatch.setattr("medshot.study.comparison._speed", lambda *_: 1.0)
    methods = ["nnshot", "structshot"]
    settings = {method: {"encoder": tiny_encoder, "epochs": 1} for method in methods}
    plan = Plan(methods, ["1", "2"], 2, settings=settings, sources=[EXAMPLES])
    assert len(list(compare(CORPORA, plan, tmp_path, silent))) == 8
    assert sum("lithium" in words for words in encoded) == 1
    assert sum("Zebediah" in words for words in encoded) == 1


@pytest.mark.parametrize("method", ["fs-st", "protoner"])
def test_episodic_methods_are_compared_with_a_source(tiny_encoder, tmp_path, method):
    settings = {method: {"encoder": tiny_encoder, "epochs": 1, "episodes": 2}}
    plan = Plan([method], ["1"], 2, settings=settings, sources=[EXAMPLES])
    runs = list(compare(CORPORA, plan, tmp_path, silent))
    assert not any("no source" in remark for run in runs for remark in run.remarks)
    assert (len(runs), len(list((tmp_path / "sources").iterdir()))) == (2, 1)


def test_folds_test_each_document_once_and_never_train_on_it():
    folds = [fold(CORPORA["mine"], number, 3) for number in range(3)]
    assert sorted(note.id for split in folds for note in split.test) == list(range(8))
    assert all(sorted(n.id for n in split.train + split.test) == list(range(8)) for split in folds)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A local server with a small stand-in for one corpus of the catalogue."""
    content = b"BRCA1\tB-GENE\nrose\tO\n"
    files = dict.fromkeys(["data/train.tsv", "data/test.tsv"], sha256(content).hexdigest())
    monkeypatch.setitem(CATALOGUE, "bc2gm", {"commit": "owner/repository/abc", "files": files})
    folder = tmp_path / "site/owner/repository/abc/data"
    folder.mkdir(parents=True)
    for name in ("train.tsv", "test.tsv"):
        (folder / name).write_bytes(content)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", folder
        server.shutdown()


def test_a_corpus_is_downloaded_only_on_request_and_then_kept(served, tmp_path):
    with pytest.raises(MedshotError, match="pass --download"):
        public_corpus("bc2gm", tmp_path)
    split = public_corpus("bc2gm", tmp_path, served[0])
    assert found(split.test[0]) == [("BRCA1", "Gene")]
    assert public_corpus("bc2gm", tmp_path) == split


def test_a_changed_download_is_refused_and_not_kept(served, tmp_path):
    (served[1] / "train.tsv").write_text("other")
    with pytest.raises(MedshotError, match="SHA-256 differs"):
        public_corpus("bc2gm", tmp_path, served[0])
    assert not (tmp_path / "bc2gm").exists()


def test_local_copies_may_be_gzipped_or_packed(served, tmp_path):
    (tmp_path / "bc2gm").mkdir()
    (tmp_path / "bc2gm/train.tsv.gz").write_bytes(
        gzip.compress((served[1] / "train.tsv").read_bytes())
    )
    with tarfile.open(tmp_path / "bc2gm/rest.tar.gz", "w:gz") as archive:
        archive.add(served[1] / "test.tsv", "inner/test.tsv")
    assert list(map(len, public_corpus("bc2gm", tmp_path))) == [1, 0, 1]


def role(text, start):
    return {"text": [[text]], "start": [[start]]}


EVENT = {
    "event_type": "Adverse_event",
    "Effect": role("rash", 0),
    "Treatment": {"Drug": role("senna", 8)},
}
MARK = {"start": 7, "value": " senna", "tag_name": "Medicine", "human_annotations": [{}]}
XMI = '<x xmlns:c="c"><c:Sofa sofaString="rash on senna"/><c:CLINENTITY begin="0" end="4"/></x>'


@pytest.mark.parametrize(
    ("name", "files", "expected"),
    [
        (
            "phee",
            {
                "a": json.dumps(
                    {"id": 1, "context": "rash on senna", "annotations": [{"events": [EVENT]}]}
                )
            },
            [("rash", "Adverse drug event"), ("senna", "Drug")],
        ),
        (
            "asq-phi",
            {"a": '===QUERY===\nHi Bo\n===PHI_TAGS===\n{"identifier_type":"NAME","value":"Bo"}'},
            [("Bo", "NAME")],
        ),
        ("e3c", {"train_test_split.txt": "'EN1'", "EN1.xml": XMI}, [("rash", "Disorder")]),
        (
            "corona2",
            {
                "Corona2.json": json.dumps(
                    {
                        "examples": [
                            {
                                "content": "rash on senna",
                                "annotations": [
                                    MARK,
                                    MARK,
                                    MARK | {"start": 0, "human_annotations": []},
                                ],
                            }
                        ]
                    }
                )
            },
            [("senna", "Medicine")],
        ),
    ],
)
def test_corpora_with_formats_of_their_own_are_converted(name, files, expected):
    assert found(CONVERSIONS[name](files).train[0]) == expected


def test_the_error_report_sorts_errors_and_keeps_text_as_text(command, tmp_path, rendered):
    script = "<script>document.body.remove()</script>"
    medshot.write(
        [marked(f"{script} [knee pain](A) [rash](A) [gout](B) ok")], tmp_path / "gold.csv"
    )
    medshot.write([marked(f"{script} knee [pain](A) [rash](C) gout [ok](A)")], tmp_path / "p.jsonl")
    command("evaluate", "gold.csv", "--predictions", "p.jsonl", "--rename", "C=B", "-o", "r.html")
    body = rendered(tmp_path / "r.html")
    for heading in ["Missed (1)", "Spurious (1)", "Wrong boundary (1)", "Wrong label (1)"]:
        assert heading in body
    assert "<mark>knee </mark><mark><u>pain</u></mark>" in body
    assert "&lt;script&gt;" in body
