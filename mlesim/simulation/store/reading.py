"""Load a study's shards as a data frame."""

import io
from collections.abc import Iterable
from itertools import batched
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from mlesim.checks import validate_integer
from mlesim.errors import InputError, StoreError
from mlesim.inference import wald
from mlesim.simulation.store.files import expand_path
from mlesim.simulation.store.manifest import Manifest
from mlesim.simulation.store.shards import read_body

_SHARDS_PER_BATCH = 64
_INTEGER_COLUMNS = {"instance", "n_learn", "n_candidates", "block", "n_eval", "n_selected", "correct"}


def load_results(path: str | PathLike[str], study: str = "main", *, subset_size: int | None = None) -> pd.DataFrame:
    """Load one study of a results directory as tidy rows.

    Args:
        path: A directory that `simulate` wrote.
        study: The study's name.
        subset_size: Load only the first ``subset_size`` instances, rounded up to a complete round of the design's
            cells. It must not exceed the instance count of ``main``; a study with fewer instances returns all it has.
    """
    directory = expand_path(path)
    manifest = Manifest.read(directory)
    n_rounds = count_rounds_to_load(directory, manifest, study, subset_size)
    settings = manifest.studies[study].settings
    dtypes = _build_dtypes(manifest.design, settings)
    # Only float columns have missing values: "NA" is a valid name for a task, family or rule.
    na_values = {column: ["", "nan"] for column, dtype in dtypes.items() if dtype is float}

    def parse_shards(round_indices: Iterable[int]) -> pd.DataFrame:
        content = io.BytesIO(b"".join(read_body(directory, manifest, study, index) for index in round_indices))
        return pd.read_csv(content, names=list(dtypes), dtype=dtypes, na_values=na_values, keep_default_na=False)

    batches = list(batched(range(n_rounds), _SHARDS_PER_BATCH, strict=False)) or [()]
    return build_frame(pd.concat(map(parse_shards, batches)), manifest.design, settings)


def build_frame(rows: pd.DataFrame, design: dict[str, Any], settings: dict[str, Any]) -> pd.DataFrame:
    """Set the dtypes of ``rows`` from a serialized design and study, and add the derived columns."""
    rows = rows.astype(_build_dtypes(design, settings)).reset_index(drop=True)
    correct, n_eval, critical_value = (rows[name].to_numpy() for name in ("correct", "n_eval", "critical_value"))
    rows["estimate"] = wald.estimate_accuracy(correct, n_eval)
    rows["corrected"] = wald.compute_lower_bound(correct, n_eval, rows["median_critical_value"].to_numpy())
    rows["lower"] = wald.compute_lower_bound(correct, n_eval, critical_value)
    if "family" in rows:
        rows["dependence"] = wald.compute_dependence(critical_value, rows["n_selected"].to_numpy())
    return rows


def count_rounds_to_load(directory: Path, manifest: Manifest, study: str, subset_size: int | None) -> int:
    if study not in manifest.studies:
        raise StoreError(
            f"{directory} has no study {study!r}; it has {', '.join(manifest.studies)}. "
            f"Add a study with `mlesim simulate --instances N --out {directory} --study NAME`."
        )
    entry = manifest.studies[study]
    n_instances = entry.n_instances
    if subset_size is not None:
        n_stored = manifest.studies.get("main", entry).n_instances
        if validate_integer("subset_size", subset_size) > n_stored:
            raise InputError(
                f"subset_size is {subset_size}, but {directory} holds {n_stored} instances. Pass {n_stored} or "
                f"fewer, or add instances with `mlesim simulate --instances {subset_size} --out {directory}`."
            )
        n_instances = min(n_instances, subset_size)
    return manifest.count_rounds(n_instances)


def _build_dtypes(design: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    categories = {"task": design["tasks"], "features": design["features"], "rule": settings["rules"]}
    for column in settings["pools"][0].keys() - _INTEGER_COLUMNS:
        categories[column] = dict.fromkeys(pool[column] for pool in settings["pools"])
    dtypes = {column: pd.CategoricalDtype(list(names)) for column, names in categories.items()}
    return {column: dtypes.get(column, int if column in _INTEGER_COLUMNS else float) for column in settings["columns"]}
