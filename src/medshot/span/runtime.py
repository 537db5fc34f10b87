"""ONNX Runtime, with its telemetry off, and the threads that keep it busy."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

# The official builds report to Microsoft from the moment they load, unless this is set first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

Job = TypeVar("Job")
Result = TypeVar("Result")


def open_graph(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A window for each core is faster than cores for a window.
    options.enable_mem_pattern = False  # It would keep a plan for every shape of window.
    options.log_severity_level = 4
    # Fused with the addition before it, layer normalisation is several times slower.
    return onnxruntime.InferenceSession(
        path.read_bytes(),
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],
    )


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
    """Like `map`, on every core that the process may use, reading only a little ahead."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(cores) as pool:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 8 * cores:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
