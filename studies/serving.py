"""Time the server against the command, and the review page's answer to a decision.

Usage: python studies/serving.py NOTES. They should be a few hundred clinical notes.
"""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from random import Random
from statistics import quantiles
from tempfile import TemporaryDirectory
from typing import Any

import httpx

import medshot
from medshot.formats.project import Project
from medshot.formats.records import to_record
from medshot.review.passages import dealt

COMMAND = [sys.executable, "-m", "medshot"]
CLIENTS, POOL, REVIEWED, TIMED = 32, 10_000, 500, 20


@contextmanager
def started(*words: object) -> Iterator[httpx.Client]:
    with subprocess.Popen([*COMMAND, *map(str, words)], stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout
        [(root, token)] = re.findall(r"(http://[^/]+)/\w*(?:\?token=(\S+))?", job.stdout.readline())
        headers = {"authorization": f"Bearer {token or 'none'}"}
        try:
            with httpx.Client(base_url=root, headers=headers, timeout=None) as client:
                yield client
        finally:
            job.kill()


def time_server(texts: list[str], folder: Path) -> None:
    words = sum(len(text.split()) for text in texts)
    medshot.write(map(medshot.Document, texts), folder / "in.jsonl")
    began = time.perf_counter()
    subprocess.run([*COMMAND, "tag", folder / "in.jsonl", "-o", folder / "out.jsonl"], check=True)
    print(f"command: {words / (time.perf_counter() - began):,.0f} words a second")
    with started("serve", "--port", 0) as client, ThreadPoolExecutor(CLIENTS) as pool:

        def spans(text: str) -> Any:
            return client.post("/tag", json={"texts": [text]}).json()["documents"][0]["spans"]

        client.get("/health")
        began = time.perf_counter()
        answers = list(pool.map(spans, texts))
        print(f"server: {words / (time.perf_counter() - began):,.0f} words a second")
    wanted = [to_record(note)["spans"] for note in medshot.read(folder / "out.jsonl")]
    equal = sum(a == b for a, b in zip(answers, wanted, strict=True))
    print(f"equal answers: {equal} of {len(texts)}")


def time_review(texts: list[str], folder: Path) -> None:
    """With the default labels. The earlier decisions accept the model's own spans."""
    model, project = medshot.load(), Project.create(folder / "project")
    project.add_labels(model.labels)
    notes = [medshot.Document(texts[number % len(texts)]) for number in range(POOL)]
    medshot.write(notes, folder / "pool.jsonl")
    for passage in islice(dealt(notes, Random(1)), REVIEWED):
        spans = [(s.start, s.end, s.label) for s in model.tag(passage.text).spans or ()]
        project.decide(passage, spans, spans, 0)
    began, waits = time.perf_counter(), []
    with started("review", folder / "pool.jsonl", "--project", project.folder) as client:
        view = client.get("/api/passage").json()
        print(f"review: first passage after {time.perf_counter() - began:.1f} s")
        time.sleep(10)  # Until the sample of passages is at its full size.
        for _ in range(TIMED):
            verdict = {key: view[key] for key in ("passage", "suggested", "version")}
            began = time.perf_counter()
            view = client.post("/api/decisions", json=verdict | {"spans": view["spans"][1:]}).json()
            waits.append(time.perf_counter() - began)
            time.sleep(0.3)
    print(f"review: next passage after {quantiles(waits)[1]:.2f} s, at worst {max(waits):.2f} s")


if __name__ == "__main__":
    given = [note.text for note in medshot.read(sys.argv[1], annotations=False)]
    with TemporaryDirectory() as name:
        time_server(given, Path(name))
        time_review(given, Path(name))
