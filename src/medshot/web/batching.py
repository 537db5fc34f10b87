"""Put the texts of concurrent requests through one model as one stream."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from threading import Thread
from typing import NamedTuple

from medshot.core.document import Document
from medshot.core.model import Model


class _Request(NamedTuple):
    notes: list[Document]
    answer: Future[list[Document]]


class Batcher:
    def __init__(self, model: Model, jobs: int | None) -> None:
        self._model, self._jobs = model, jobs
        self._queue: SimpleQueue[_Request] = SimpleQueue()
        Thread(target=self._serve, daemon=True).start()

    def submit(self, notes: list[Document]) -> Future[list[Document]]:
        answer: Future[list[Document]] = Future()
        if notes:
            self._queue.put(_Request(notes, answer))
        else:
            answer.set_result([])
        return answer

    def _serve(self) -> None:
        while True:
            taken: deque[_Request] = deque()
            done: list[Document] = []
            try:
                for note in self._model.tag_many(
                    self._waiting(self._queue.get(), taken), jobs=self._jobs
                ):
                    done.append(note)
                    if len(done) == len(taken[0].notes):
                        taken.popleft().answer.set_result(done)
                        done = []
            except Exception as error:
                for request in taken:
                    request.answer.set_exception(error)

    def _waiting(self, request: _Request, taken: deque[_Request]) -> Iterator[Document]:
        """Runs on for as long as requests keep coming, and never waits for one."""
        while True:
            if request.answer.set_running_or_notify_cancel():
                taken.append(request)
                yield from request.notes
            try:
                request = self._queue.get_nowait()
            except Empty:
                return
