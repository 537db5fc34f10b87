"""Tag on several processes, since threads share one interpreter for all but the encoder."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, groupby
from threading import Thread

from medshot.core.document import Document
from medshot.core.errors import MedshotError
from medshot.core.model import Model
from medshot.core.parallel import cores, in_order
from medshot.core.progress import Progress
from medshot.jobs.rows import Row, as_rows, with_rows
from medshot.span.scoring import ScoringModel

_BEFORE_PROCESSES = 1_000_000  # Characters. Less is done before workers would repay their start.
_CHUNK, _LONG_NOTE = 30_000, 300_000
_SHORT_NOTE = 200  # A shorter one counts as this many characters, for its fixed costs.

_model: Model  # A worker's.


def tag_on_cores(
    model: Model,
    load: Callable[[], Model],
    notes: Iterable[Document],
    jobs: int | None,
    progress: Progress,
) -> Iterator[Document]:
    """As `model.tag_many`. `load` gives the same model in a spawned process."""
    notes, workers = iter(notes), cores(jobs)
    first = next(_chunks(notes, _BEFORE_PROCESSES), [])
    is_small = sum(map(_size, first)) < _BEFORE_PROCESSES
    if is_small or workers == 1 or not isinstance(model, ScoringModel):  # PyTorch has threads.
        yield from model.tag_many(chain(first, notes), jobs=jobs, progress=progress)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (load,))
    try:
        for is_long, run in groupby(chain(first, notes), lambda n: len(n.text) > _LONG_NOTE):
            if is_long:  # Its windows can be shared among threads, but not among processes.
                yield from model.tag_many(run, jobs=jobs, progress=progress)
            else:
                yield from _on_pool(pool, run, workers, progress)
    except BrokenProcessPool:
        raise MedshotError("a worker was killed, perhaps for memory; try fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _on_pool(
    pool: ProcessPoolExecutor, notes: Iterable[Document], workers: int, progress: Progress
) -> Iterator[Document]:
    sent: deque[list[Document]] = deque()

    def texts() -> Iterator[list[str]]:
        for chunk in _chunks(notes, _CHUNK):
            sent.append(chunk)
            yield [note.text for note in chunk]

    for words, rows in in_order(pool, _work, texts(), 2 * workers):
        progress("words", words)
        yield from map(with_rows, sent.popleft(), rows)


def _chunks(notes: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    chunk, size = [], 0
    for note in notes:
        chunk.append(note)
        if (size := size + _size(note)) >= characters:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _size(note: Document) -> int:
    return max(len(note.text), _SHORT_NOTE)


def _start(load: Callable[[], Model]) -> None:
    global _model
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt means.
    Thread(target=_end_with_parent, daemon=True).start()
    _model = load()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(texts: list[str]) -> tuple[int, list[list[Row]]]:
    words: list[int] = []
    tagged = _model.tag_many(texts, jobs=1, progress=lambda _, amount: words.append(amount))
    rows = list(map(as_rows, tagged))
    return sum(words), rows
