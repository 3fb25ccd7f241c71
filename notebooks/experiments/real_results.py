"""The stored results on real data, beside those of the synthetic tasks."""

import pandas as pd

import mlesim
from experiments import findings, stored
from mlesim.analysis.performance import select_largest_pool
from mlesim.report.notebook import StudyResults
from mlesim.simulation.store.manifest import FILE_NAME
lazy from experiments.replication import is_published_design

REAL, SYNTHETIC = "all real", "synthetic"
# The largest test size that every study has.
MAX_TEST_SIZE = 800


def load_rows(results: StudyResults, name: str) -> pd.DataFrame | None:
    """The rows of the study ``name`` for the largest pool; None if there are no results on real data."""
    directories = (results.directory / "real", stored.get_directory("real"))
    directory = next((each for each in directories if (each / FILE_NAME).is_file()), None)
    return directory and select_largest_pool(mlesim.load_results(directory, name))


def stack_sources(results: StudyResults, name: str) -> pd.DataFrame | None:
    """`load_rows`, with the data set in the column ``source``.

    The rows are repeated under `REAL`, and followed by those of ``results`` under `SYNTHETIC` if they have the
    published design.
    """
    if (real := load_rows(results, name)) is None:
        return None
    sources = {str(task): rows for task, rows in real.groupby("task")} | {REAL: real}
    synthetic = results.main if name == "main" else findings.load_rule_study(results, name)
    if synthetic is not None and is_published_design(results):
        sources[SYNTHETIC] = select_largest_pool(synthetic)
    rows = pd.concat([rows.assign(source=source) for source, rows in sources.items()], ignore_index=True)
    return rows[rows["n_eval"] <= MAX_TEST_SIZE].astype({"source": pd.CategoricalDtype(list(sources)), "rule": str})
