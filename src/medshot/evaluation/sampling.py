"""Draw few-shot examples from a corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from medshot.core.alignment import align
from medshot.core.document import Document, name_of
from medshot.core.errors import MedshotError, warn
from medshot.core.remarks import Remarks
from medshot.core.sentences import split_sentences

Label = TypeVar("Label", str, int)


def greedy_sample(
    counts: Sequence[Counter[Label]], shots: int, random: Random, prune: bool = True
) -> list[int]:
    """The sampler of Yang and Katiyar (2020), given each sentence's mentions of each label.

    Rarest label first, draw sentences until it has `shots` mentions, crediting all that they
    hold. Pruning then drops any sentence that is not needed, which makes the set minimal.
    """
    available: Counter[Label] = Counter()
    for count in counts:
        available.update(count)
    chosen: list[int] = []
    held: Counter[Label] = Counter()
    for label in sorted(available, key=lambda label: (available[label], label)):
        taken = set(chosen)
        pool = [index for index, count in enumerate(counts) if count[label] and index not in taken]
        random.shuffle(pool)
        while held[label] < shots and pool:
            chosen.append(pool.pop())
            held += counts[chosen[-1]]
    for index in chosen.copy() if prune else []:
        if all(held[label] - number >= shots for label, number in counts[index].items()):
            chosen.remove(index)
            held -= counts[index]
    return sorted(chosen)


def sample(
    documents: Iterable[Document],
    *,
    shots: int | None = None,
    fraction: float | None = None,
    seed: int = 0,
    prune: bool = True,
) -> list[Document]:
    """Sentences with `shots` mentions of each label, or a random `fraction` of the sentences."""
    if (shots is None) == (fraction is None):
        raise MedshotError("give either a number of shots or a fraction")
    if (shots is not None and shots < 1) or (fraction is not None and not 0 < fraction <= 1):
        raise MedshotError("shots must be 1 or more, and a fraction above 0 and at most 1")
    pool, random = list(sentences_of(documents)), Random(seed)
    counts = [Counter(span.label for span in sentence.spans or ()) for sentence in pool]
    if not any(counts):
        raise MedshotError("no mention is marked, so there is nothing to sample")
    if shots is None:
        size = max(1, round((fraction or 0) * len(pool)))
        return [pool[index] for index in sorted(random.sample(range(len(pool)), size))]
    chosen = greedy_sample(counts, shots, random, prune)
    held = sum((counts[index] for index in chosen), Counter[str]())
    if scarce := [f"{label} ({number})" for label, number in held.items() if number < shots]:
        warn(f"fewer than {shots} mentions exist, and all were taken, of {', '.join(scarce)}")
    return [pool[index] for index in chosen]


def sentences_of(documents: Iterable[Document]) -> Iterator[Document]:
    """Each sentence of the annotated documents, as a document. No mention is cut or changed."""
    remarks = Remarks()
    for position, document in enumerate(documents):
        name = name_of(document, position)
        if document.spans is None:
            remarks.add("note", "not sampled, as unannotated", name)
            continue
        [(words, mentions)] = align([document], Remarks())
        for _ in range(len(document.spans) - len(mentions)):
            remarks.add("mention", "not sampled, as blank", name)
        waiting = sorted(mentions, key=lambda mention: -mention.at.start)
        for number, sentence in enumerate(split_sentences(words, (m.at for m in mentions)), 1):
            spans = []
            while waiting and waiting[-1].at.start in sentence:
                spans.append(waiting.pop().span)
            start = min([int(words.starts[sentence.start]), *(span.start for span in spans)])
            end = max([int(words.ends[sentence[-1]]), *(span.end for span in spans)])
            moved = [
                replace(
                    span,
                    start=span.start - start,
                    end=span.end - start,
                    fragments=tuple((a - start, b - start) for a, b in span.fragments),
                )
                for span in spans
            ]
            yield Document(document.text[start:end], moved, id=f"{name}#{number}")
    remarks.report()
