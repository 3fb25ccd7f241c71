"""Loading and summarising as many rows as the original study has."""

import gzip
import tempfile
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.timing import Figure, measure_seconds, record_memory
from mlesim import load_results
from mlesim.analysis import decisions, estimation, performance
from mlesim.analysis.monte_carlo import summarise
from mlesim.simulation.store.manifest import FILE_NAME, Manifest
from mlesim.simulation.store.shards import format_csv, get_shard_path, read_body

N_INSTANCES = 72_000


class ResourceUsage(NamedTuple):
    load_seconds: float
    load_peak_gib: float
    summary_seconds: float
    summary_peak_gib: float


def tile_results(source: Path, target: Path) -> None:
    """Repeat the rounds of the study main in ``source`` up to ``N_INSTANCES``, with new instance indices."""
    manifest = Manifest.read(source)
    entry, checksums = manifest.studies["main"], {}
    n_stored_rounds, rows_per_instance = manifest.count_rounds(entry.n_instances), entry.settings["rows_per_instance"]
    (target / "main").mkdir()
    for round_index in range(manifest.count_rounds(N_INSTANCES)):
        lines = read_body(source, manifest, "main", round_index % n_stored_rounds).splitlines(keepends=True)
        body = b"".join(
            b"%d,%s" % (round_index * manifest.n_cells + row // rows_per_instance, line.partition(b",")[2])
            for row, line in enumerate(lines)
        )
        content = gzip.compress(format_csv([entry.settings["columns"]]) + body, compresslevel=1)
        get_shard_path(target, "main", round_index).write_bytes(content)
        checksums[round_index] = zlib.crc32(body)
    entry.n_instances, manifest.studies, manifest.checksums = N_INSTANCES, {"main": entry}, {"main": checksums}
    (target / FILE_NAME).write_bytes(manifest.to_bytes())


def compute_summaries(rows: pd.DataFrame) -> None:
    """Compute the summaries of the study main that the book's figures and tables show."""
    sizes, largest = ["n_candidates", "n_learn", "n_eval"], performance.select_largest_pool(rows)
    within_1se = largest[largest["rule"] == "within1SE"]
    performance.summarise_tasks(rows)
    summarise(rows[rows["rule"] == "within1SE"], "n_selected", sizes)
    summarise(performance.add_shortfall(largest), ["shortfall", "relative_shortfall"], ["rule", *sizes])
    performance.estimate_gains(rows, sizes)
    performance.estimate_gains(rows[rows["rule"].isin(["default", "within1SE"])], ["task", "features", *sizes])
    estimation.estimate_errors(rows, ["rule", *sizes])
    decisions.estimate_rejection_rates(largest, ["rule"])
    decisions.estimate_rejection_rates(largest, ["rule", *sizes])
    decisions.estimate_rejection_rates(rows, ["rule", *sizes], deltas=[0, 5])
    decisions.estimate_rejection_rates(decisions.stack_published_tests(within_1se), ["test", *sizes])
    decisions.estimate_rejection_rates(decisions.stack_methods(within_1se), ["method", *sizes], deltas=[5])


def load_and_summarise(directory: Path, n_instances: int) -> ResourceUsage:
    samples = record_memory()
    start = time.perf_counter()
    rows = load_results(directory, subset_size=n_instances)
    load_seconds, load_gib = time.perf_counter() - start, max(samples)
    return ResourceUsage(load_seconds, load_gib, measure_seconds(compute_summaries, rows), max(samples))


def measure(source: Path) -> Iterator[Figure]:
    with (
        tempfile.TemporaryDirectory() as directory,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as executor,
    ):
        tile_results(source, Path(directory))
        tenth, full = (
            executor.submit(load_and_summarise, Path(directory), n).result() for n in (N_INSTANCES // 10, N_INSTANCES)
        )
    time_ratio = full.summary_seconds / tenth.summary_seconds
    memory_ratio = full.summary_peak_gib / tenth.summary_peak_gib
    yield Figure("Loading 72,000 instances", full.load_seconds, "s", "under 30")
    yield Figure("Memory while loading them", full.load_peak_gib, "GiB", "under 3")
    yield Figure("The book's summaries of them", full.summary_seconds, "s", "under 60")
    yield Figure("Their time, against a tenth of the rows", time_ratio, "×", "about 10 at most")
    yield Figure("Their memory, against a tenth of the rows", memory_ratio, "×", "about 10 at most")
