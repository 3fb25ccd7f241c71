"""The result type, seed, timer and memory sampler that all benchmarks share."""

import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import psutil

# Used only by the benchmarks, so that no code is tuned to it.
SEED = 60_613


class Figure(NamedTuple):
    """One measurement. The field names are the columns of the stored table."""

    what: str
    value: float
    unit: str
    target: str = ""


def measure_seconds(function: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def record_memory() -> list[float]:
    """A list that a background thread extends with this process's resident memory in GiB, until the process exits."""
    samples = [0.0]

    def sample_memory() -> None:
        while True:
            samples.append(psutil.Process().memory_info().rss / 2**30)
            time.sleep(0.02)

    threading.Thread(target=sample_memory, daemon=True).start()
    return samples
