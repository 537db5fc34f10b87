"""The taggers that `speed.py` times, each a program from JSON Lines of texts to those of spans.

Usage: python studies/contenders.py NAME MODEL INPUT OUTPUT. Each imports only what it needs.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

CORES = len(os.sched_getaffinity(0))
_PASSAGE = re.compile(r"(?s).{1,300}(?=\s|$)|.{1,300}")
Found = list[tuple[int, int, str]]


def api(model: str, texts: list[str]) -> Iterator[Found]:
    import medshot

    for note in medshot.load(model or None).tag_many(texts):
        yield [(span.start, span.end, span.label) for span in note.spans or ()]


def spacy_ner(model: str, texts: list[str]) -> Iterator[Found]:
    """Forked workers send back spans alone. With `n_process`, whole documents would come back."""
    _spacy_model(model)

    def tag(passages: list[str]) -> Iterator[Found]:
        batches = (passages[at : at + 32] for at in range(0, len(passages), 32))
        with ProcessPoolExecutor(CORES, get_context("fork")) as pool:
            for found in pool.map(partial(_spacy_batch, model), batches):
                yield from found

    return _by_passage(tag, texts)


@cache
def _spacy_model(name: str) -> Any:
    import spacy

    unused = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
    return spacy.load(name, exclude=unused)


def _spacy_batch(model: str, passages: list[str]) -> list[Found]:
    docs = _spacy_model(model).pipe(passages)
    return [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in docs]


def pipeline(model: str, texts: list[str], dtype: str = "float32") -> Iterator[Found]:
    import transformers

    tagger: Any = transformers.pipeline(
        "token-classification", model, dtype=dtype, aggregation_strategy="simple", batch_size=16
    )

    def tag(passages: list[str]) -> Iterator[Found]:
        for entities in tagger(passages):
            yield [(e["start"], e["end"], e["entity_group"]) for e in entities]

    return _by_passage(tag, texts)


def bert_onnx(folder: str, texts: list[str]) -> Iterator[Found]:
    """With the run-time settings that suit Medshot best, and one stream for each core."""
    import numpy as np
    from tokenizers import Tokenizer

    from medshot.core.tags import decode_tags
    from medshot.span.runtime import open_graph

    graph = open_graph(Path(folder, "bert.onnx"))
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_padding()
    tags = json.loads(Path(folder, "config.json").read_text("utf-8"))["id2label"]

    def spans(offsets: list[tuple[int, int]], row: list[int]) -> Found:
        named = [tags[str(n)] if a < b else "O" for n, (a, b) in zip(row, offsets, strict=True)]
        return [(offsets[i][0], offsets[j - 1][1], label) for i, j, label in decode_tags(named)]

    def tag_batch(passages: list[str]) -> list[Found]:
        batch = tokenizer.encode_batch(passages)
        inputs = {
            "pieces": np.array([passage.ids for passage in batch]),
            "mask": np.array([passage.attention_mask for passage in batch]),
        }
        rows = zip(batch, graph.run(None, inputs)[0].argmax(2).tolist(), strict=True)
        return [spans(passage.offsets, row) for passage, row in rows]

    def tag(passages: list[str]) -> Iterator[Found]:
        batches = (passages[at : at + 6] for at in range(0, len(passages), 6))
        with ThreadPoolExecutor(CORES) as pool:
            for found in pool.map(tag_batch, batches):
                yield from found

    return _by_passage(tag, texts)


def export_bert(model: str, folder: Path) -> None:
    """Write what `bert_onnx` reads."""
    import torch
    from torch.export import Dim
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    from medshot.training.quantise import quantised_for_export

    bert = AutoModelForTokenClassification.from_pretrained(model, attn_implementation="eager")
    torch.onnx.export(
        quantised_for_export(bert).eval(),
        (torch.ones(2, 7, dtype=torch.long), torch.ones(2, 7, dtype=torch.long)),
        folder / "bert.onnx",
        input_names=["pieces", "mask"],
        dynamic_shapes=[{0: Dim.DYNAMIC, 1: Dim.DYNAMIC}] * 2,
        external_data=False,
        verbose=False,
    )
    AutoTokenizer.from_pretrained(model).save_pretrained(folder)
    bert.config.save_pretrained(folder)


def _by_passage(tag: Callable[[list[str]], Iterable[Found]], texts: list[str]) -> Iterator[Found]:
    """Cut the texts at spaces, and tag the passages in order of length."""
    places = [
        (number, match) for number, text in enumerate(texts) for match in _PASSAGE.finditer(text)
    ]
    places.sort(key=lambda place: len(place[1][0]))
    found: list[Found] = [[] for _ in texts]
    for (number, match), spans in zip(places, tag([m[0] for _, m in places]), strict=True):
        found[number] += [(a + match.start(), b + match.start(), label) for a, b, label in spans]
    return map(sorted, found)


TAGGERS: dict[str, Callable[[str, list[str]], Iterator[Found]]] = {
    "api": api,
    "spacy": spacy_ner,
    "pipeline": pipeline,
    "pipeline-bf16": partial(pipeline, dtype="bfloat16"),
    "bert-onnx": bert_onnx,
}

if __name__ == "__main__":
    name, given, source, target = sys.argv[1:]
    with Path(source).open(encoding="utf-8") as lines:
        read = [json.loads(line)["text"] for line in lines]
    with Path(target).open("w", encoding="utf-8") as output:
        for text, spans in zip(read, TAGGERS[name](given, read), strict=True):
            print(json.dumps({"text": text, "spans": spans}), file=output)
