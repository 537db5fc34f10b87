"""Time Medshot and its peers in one run, from raw text to written spans, and print a table.

Usage: python studies/speed.py NOTES STUDENT [SPACY_MODEL]. Each tagger reads the notes from the
start, round and round, for a number of words that suits its speed.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from textwrap import wrap
from typing import NamedTuple

import psutil
from contenders import export_bert
from serving import CLIENTS, COMMAND, started

import medshot

BERT = "dslim/bert-base-NER"
CONTENDERS = [sys.executable, Path(__file__).with_name("contenders.py")]
SHAPES: dict[str, Callable[[list[str]], list[str]]] = {
    "Tweets": lambda notes: [tweet for note in notes for tweet in wrap(note, 140)],
    "Notes": list,
    "One document": lambda notes: ["\n\n".join(notes)],
}
_PARTS = ["heart", "lung", "liver", "kidney", "brain", "skin", "bone", "blood", "eye", "bowel"]
_KINDS = ["disease", "symptom", "drug", "test", "surgery"]
MANY_LABELS = ",".join(f"{part} {kind}" for part in _PARTS for kind in _KINDS)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measured(command: list[object], **variables: str) -> Cost:
    """Memory is the peak of the sum over the process and its children."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen(
        list(map(str, command)), stderr=subprocess.DEVNULL, env=os.environ | variables
    ) as job:
        while job.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, _memory(job))
            with suppress(psutil.TimeoutExpired):
                job.wait(0.1)
    if job.returncode:
        raise SystemExit(f"failed: {command}")
    return Cost(time.perf_counter() - began, peak / 1e6)


def _memory(process: psutil.Process) -> int:
    return sum(part.memory_info().rss for part in [process, *process.children(recursive=True)])


def command(*options: str) -> Callable[[Path, Path], Cost]:
    return lambda source, target: measured([*COMMAND, "tag", source, "-o", target, *options])


def program(name: str, model: object, **variables: str) -> Callable[[Path, Path], Cost]:
    return lambda source, target: measured([*CONTENDERS, name, model, source, target], **variables)


def server(source: Path, target: Path) -> Cost:
    """The clients share the cores with the server, and send up to 32 texts a request."""
    texts, began = [note.text for note in medshot.read(source)], time.perf_counter()
    size = max(1, min(32, len(texts) // (4 * CLIENTS)))
    requests = ({"texts": texts[at : at + size]} for at in range(0, len(texts), size))
    with started("serve", "--port", 0) as client, ThreadPoolExecutor(CLIENTS) as pool:
        answers = pool.map(lambda body: client.post("/tag", json=body).raise_for_status(), requests)
        target.write_bytes(b"\n".join(answer.content for answer in answers))
        memory = max(map(_memory, psutil.Process().children()))
        return Cost(time.perf_counter() - began, memory / 1e6)


def first_words(notes: Iterable[str], words: int) -> Iterator[str]:
    for note in cycle(notes):
        yield note
        if (words := words - len(note.split())) <= 0:
            return


def row(tagger: Callable[[Path, Path], Cost], notes: list[str], folder: Path) -> list[str]:
    def cost(texts: list[str]) -> Cost:
        medshot.write(map(medshot.Document, texts), folder / "in.jsonl")
        return tagger(folder / "in.jsonl", folder / "out.jsonl")

    cold = median(cost(notes[:1]).seconds for _ in range(3))
    costs = {name: cost(shape(notes)) for name, shape in SHAPES.items()}
    words = sum(len(note.split()) for note in notes[1:])
    rates = (f"{words / (seconds - cold):,.0f}" for seconds, _ in costs.values())
    return [*rates, f"{cold:.2f} s", f"{costs['Notes'].megabytes:,.0f} MB"]


def main(path: str, student: str, spacy_model: str = "en_core_web_sm") -> None:
    notes = [note.text for note in medshot.read(path, annotations=False)]
    with TemporaryDirectory() as name:
        folder = Path(name)
        export_bert(BERT, folder)
        one_thread = partial(program, OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        taggers = {
            "transformers pipeline": (program("pipeline", BERT), 6_000),
            "The same, in bfloat16": (program("pipeline-bf16", BERT), 12_000),
            "BERT-base, 8-bit ONNX": (program("bert-onnx", folder), 12_000),
            "spaCy, a process for each core": (one_thread("spacy", spacy_model), 250_000),
            "`medshot tag`": (command(), 80_000),
            "With 3 labels": (command("--labels", "drug,disease,symptom"), 80_000),
            "With 50 labels": (command("--labels", MANY_LABELS), 80_000),
            "The Python API": (program("api", ""), 80_000),
            "The server": (server, 80_000),
            "`medshot tag` with a student": (command("-m", student), 250_000),
            "The Python API with a student": (program("api", student), 250_000),
        }
        print("| Tagger", *SHAPES, "One note, cold", "Memory |", sep=" | ")
        print("|---" * (len(SHAPES) + 3) + "|")
        for title, (tagger, words) in taggers.items():
            cells = row(tagger, list(first_words(notes, words)), folder)
            print("|", " | ".join([title, *cells]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
