"""Keep the cores busy with a stream of work, in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores(limit: int | None = None) -> int:
    """How many cores the process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    allowed = len(affinity(0)) if affinity else os.cpu_count() or 1
    return min(allowed, limit or allowed)


def in_order(
    pool: Executor, work: Callable[[Job], Result], jobs: Iterable[Job], ahead: int
) -> Iterator[Result]:
    """Like `pool.map`, but reading only a little ahead."""
    running: deque[Future[Result]] = deque()
    for job in jobs:
        running.append(pool.submit(work, job))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def in_parallel(
    work: Callable[[Job], Result], jobs: Iterable[Job], limit: int | None = None
) -> Iterator[Result]:
    """Like `map`, with a thread for each core."""
    if (threads := cores(limit)) == 1:
        yield from map(work, jobs)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(pool, work, jobs, 8 * threads)
