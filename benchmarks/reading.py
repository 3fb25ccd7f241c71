"""Time and memory of `mlesim evaluate` on large files, against `pandas.read_csv`."""

import gzip
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.timing import SEED, Figure
from mlesim.io.limits import MAX_ROWS, MAX_UNPACKED_WORKBOOK_BYTES

CLASSES = pl.Series(["benign", "malignant", "unclear"])
WIDE_SHAPE, LONG_SHAPE = (1_000_000, 50), (500_000, 20)


def draw_predictions(row_count: int, model_count: int) -> pl.DataFrame:
    rng = np.random.default_rng(SEED)
    labels = rng.integers(len(CLASSES), size=row_count)
    codes = {f"model_{index}": (labels + (rng.random(row_count) < 0.1)) % len(CLASSES) for index in range(model_count)}
    categories = CLASSES.cast(pl.Enum(CLASSES))
    return pl.DataFrame({name: categories.gather(column) for name, column in {"label": labels, **codes}.items()})


def run_python(*arguments: object, exit_code: int = 0) -> tuple[float, float]:
    """The wall time in seconds and the peak resident memory in GiB of a new Python process."""
    start, peak_bytes = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.01)
        if process.returncode != exit_code:
            output.seek(0)
            raise RuntimeError(f"{arguments} exited with {process.returncode}: {output.read().decode()}")
    return time.perf_counter() - start, peak_bytes / 2**30


def run_evaluate(path: Path, *options: str, exit_code: int = 0) -> tuple[float, float]:
    arguments = ("-m", "mlesim", "evaluate", path, "--label", "label", "--benchmark", "0.85", *options)
    return run_python(*arguments, exit_code=exit_code)


def measure_wide(path: Path) -> Iterator[Figure]:
    draw_predictions(*WIDE_SHAPE).write_csv(path)
    read_csv = ("-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
    runs = [(*run_evaluate(path), run_python(*read_csv)[0]) for _ in range(3)]
    duration, memory, pandas_duration = np.median(runs, axis=0)
    subject = f"evaluate on {WIDE_SHAPE[0]:,} rows of {WIDE_SHAPE[1]} text columns"
    yield Figure(subject, duration, "s")
    yield Figure(f"{subject}, relative to pandas.read_csv", duration / pandas_duration, "×", "at most 1")
    yield Figure(f"{subject}, peak memory", memory, "GiB", "under 1.2")


def measure_long(path: Path) -> Iterator[Figure]:
    wide = draw_predictions(*LONG_SHAPE).with_row_index("item")
    wide.unpivot(index=["item", "label"], variable_name="model").write_csv(path)
    duration, _ = run_evaluate(path, "--item-column", "item", "--model-column", "model", "--value-column", "value")
    yield Figure(f"evaluate on {LONG_SHAPE[0] * LONG_SHAPE[1]:,} rows in long format", duration, "s", "under 15")


def measure_refusals(directory: Path) -> Iterator[Figure]:
    rows, workbook = directory / "rows.csv.gz", directory / "large.xlsx"
    rows.write_bytes(gzip.compress(b"label,a\n" + b"1,1\n" * 2 * MAX_ROWS, 1))
    with zipfile.ZipFile(workbook, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(MAX_UNPACKED_WORKBOOK_BYTES + 1))
    for subject, path in {"too many rows": rows, "a workbook that unpacks too large": workbook}.items():
        yield Figure(f"refusal of {subject}", run_evaluate(path, exit_code=2)[0], "s", "under 2")


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as directory:
        yield from measure_wide(Path(directory, "predictions.csv"))
        yield from measure_long(Path(directory, "predictions.csv"))
        yield from measure_refusals(Path(directory))


if __name__ == "__main__":
    for figure in measure():
        print(*(f"{field:.3g}" if isinstance(field, float) else field for field in figure), sep="\t")
