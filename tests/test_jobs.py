import json
import resource
import subprocess
import sys
import time
from itertools import islice

import pytest

import medshot
from medshot import Document, MedshotWarning
from medshot.cli.messages import ProgressLine
from medshot.core.progress import silent
from medshot.jobs import workers
from medshot.jobs.journal import Journal

TEXTS = [f"Day {n}: took {n} mg of warfarin for a cough. " * (1 + n % 3) for n in range(150)]
LINES = [json.dumps({"id": n, "text": text, "ward": "B"}) + "\n" for n, text in enumerate(TEXTS)]
TAG = [sys.executable, "-m", "medshot", "tag", "in.jsonl", "-o", "out.jsonl"]


@pytest.fixture(scope="module")
def unbroken(bundled):
    return list(
        bundled.tag_many(Document(t, id=n, fields={"ward": "B"}) for n, t in enumerate(TEXTS))
    )


@pytest.fixture
def notes(tmp_path):
    def save(lines=LINES):
        (tmp_path / "in.jsonl").write_text("".join(lines))

    save()
    return save


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_killed_job_resumes_to_the_same_output(command, tmp_path, notes, unbroken):
    side = tmp_path / "out.jsonl.resume"
    with subprocess.Popen([*TAG, "--jobs", "1"], cwd=tmp_path) as job:
        while job.poll() is None and not (side.exists() and side.stat().st_size > 1000):
            time.sleep(0.002)
        job.kill()
    assert not (tmp_path / "out.jsonl").exists()
    assert b"warfarin" not in side.read_bytes()
    side.write_bytes(side.read_bytes()[:-5])  # As if killed in the middle of a line.
    command(*TAG[3:], "--resume")
    assert medshot.read(tmp_path / "out.jsonl") == unbroken
    assert names(tmp_path) == ["in.jsonl", "out.jsonl"]


def test_finished_work_is_not_done_again(tmp_path, bundled):
    notes, asked = [Document(text) for text in TEXTS[:9]], []

    def tag(notes):
        for note in notes:
            asked.append(note)
            yield bundled.tag(note)

    journal = Journal(tmp_path / "out")
    with (
        pytest.warns(MedshotWarning, match="4 notes done"),
        pytest.raises(KeyboardInterrupt),
        journal.opened("model", resume=False),
    ):
        list(islice(journal.tagged(notes, tag), 4))
        raise KeyboardInterrupt
    journal = Journal(tmp_path / "out")
    with journal.opened("model", resume=True):
        assert list(journal.tagged(notes, tag)) == list(bundled.tag_many(notes))
    assert asked == notes


def test_a_broken_record_can_be_mended_and_a_changed_job_is_refused(
    command, tmp_path, notes, unbroken
):
    job = ["tag", "in.jsonl", "-o", "out.parquet"]
    notes([*LINES[:40], '{"text": SECRET}\n', *LINES[41:50]])
    message = command(*job, fails=True).stderr
    assert "in.jsonl, line 41: not valid JSON" in message
    assert "40 notes done" in message
    assert "has changed" in command(*job, "--resume", "--labels", "drug", fails=True).stderr
    notes([*LINES[:7], LINES[7].replace("cough", "fever"), *LINES[8:50]])
    assert "input has changed at note 7" in command(*job, "--resume", fails=True).stderr
    notes(LINES[:50])
    command(*job, "--resume")
    assert [note.spans for note in medshot.read(tmp_path / "out.parquet")] == [
        n.spans for n in unbroken[:50]
    ]


def test_broken_records_can_be_set_aside(command, tmp_path, unbroken):
    bad = [b'{"text": 5}\n', b'{"text": "caf\xe9"}\n', b"{\n"]
    (tmp_path / "in.jsonl").write_bytes(b"".join([LINES[0].encode(), *bad, LINES[1].encode()]))
    assert "3 records set aside" in command(*TAG[3:], "--skip-bad").stderr
    assert medshot.read(tmp_path / "out.jsonl") == unbroken[:2]
    skipped = list(map(json.loads, (tmp_path / "out.jsonl.skipped").read_text().splitlines()))
    assert [entry["record"].encode("utf-8", "surrogateescape") for entry in skipped] == bad
    assert skipped[0]["place"] == "in.jsonl, line 2"


def test_a_full_disk_loses_nothing(command, tmp_path, notes, unbroken):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    done = subprocess.run(TAG, cwd=tmp_path, preexec_fn=small_disk, capture_output=True, text=True)
    assert done.returncode == 1
    assert "go on with --resume" in done.stderr
    assert names(tmp_path) == ["in.jsonl", "out.jsonl.resume"]
    command(*TAG[3:], "--resume")
    assert medshot.read(tmp_path / "out.jsonl") == unbroken


def test_spans_do_not_depend_on_processes_or_neighbours(bundled, unbroken, monkeypatch):
    for name, value in {"_BEFORE_PROCESSES": 500, "_CHUNK": 400, "_LONG_NOTE": 130}.items():
        monkeypatch.setattr(workers, name, value)
    monkeypatch.setattr(workers, "cores", lambda limit: 2)
    notes = [Document(n.text, id=n.id, fields=n.fields) for n in unbroken[:40]]
    assert list(workers.tag_on_cores(bundled, medshot.load, notes, None, silent)) == unbroken[:40]
    assert list(bundled.tag_many(notes[::-1], jobs=1)) == unbroken[39::-1]


def test_many_short_notes_go_to_workers_as_a_few_long_ones_do():
    first = next(workers._chunks([Document("BP ok")] * 10_000, workers._BEFORE_PROCESSES))
    assert len(first) == 5_000


def test_progress_gives_the_rate_and_the_time_left(tmp_path, notes, monkeypatch, capsys):
    clock, shares = iter([0, 0, 10]), iter([0.1, 0.3])
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    progress = ProgressLine(rated="words")
    progress.watch(lambda: next(shares))
    progress("words", 0)
    progress("words", 5000)
    assert capsys.readouterr().err == "5,000 words in 10 s, 500 a second, about 35 s left\n"


def test_reading_says_how_far_it_has_come(tmp_path, notes):
    notes(LINES * 20)
    gauges = []
    shares = [gauges[-1]() for _ in medshot.stream(tmp_path / "in.jsonl", watch=gauges.append)]
    assert shares == sorted(shares)
    assert shares[0] < 0.2 < 0.4 < shares[1500] < 0.6 < shares[-1] == 1
