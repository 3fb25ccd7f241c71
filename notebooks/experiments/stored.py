"""Tables of the experiments that are too slow to run in every build."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from mlesim.report.book_sources import find_project_root
lazy from mlesim.simulation.workers import resolve_worker_count, run_locally


def get_directory(experiment: str) -> Path:
    return find_project_root() / "data" / experiment


def save_table(experiment: str, name: str, rows: pd.DataFrame) -> None:
    """Write data/EXPERIMENT/NAME.csv.gz with five significant digits. Equal rows give equal bytes."""
    path = _get_table_path(experiment, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.to_csv(path, index=False, float_format="%.5g", compression={"method": "gzip", "mtime": 0})


def load_table(experiment: str, name: str) -> pd.DataFrame | None:
    """Return the stored table, or None if it does not exist."""
    path = _get_table_path(experiment, name)
    return pd.read_csv(path) if path.exists() else None


def describe_missing(experiment: str) -> str:
    return f"This section needs a stored experiment, which `python notebooks/remake.py {experiment}` makes."


def collect_rows(function: Callable[[Any], Iterable[dict[str, Any]]], cases: Iterable[Any]) -> pd.DataFrame:
    """Call ``function`` on each case, on all cores, and concatenate its rows in the order of ``cases``."""
    jobs = (partial(_run_single_threaded, function, case) for case in cases)
    return pd.DataFrame([row for rows in run_locally(jobs, resolve_worker_count(None)) for row in rows])


def _get_table_path(experiment: str, name: str) -> Path:
    return get_directory(experiment) / f"{name}.csv.gz"


def _run_single_threaded(function: Callable[[Any], Iterable[dict[str, Any]]], case: Any) -> list[dict[str, Any]]:
    with threadpool_limits(1):
        return list(function(case))
