"""Run rules on stored instances. Separate from the runner, so that its workers import no learner."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike

import pandas as pd

from mlesim.selection.names import RuleName
from mlesim.selection.rules import Rule, resolve_rule
from mlesim.simulation.instance import Instance
from mlesim.simulation.store.instance_cache import list_instance_loaders
from mlesim.simulation.store.manifest import Manifest
from mlesim.simulation.store.reading import build_frame
from mlesim.simulation.studies import Study
from mlesim.simulation.workers import resolve_worker_count, run_locally
lazy from mlesim.simulation.catalogue import build_comparison, serialize_study


def judge_rules(
    path: str | PathLike[str],
    rules: Sequence[Rule | RuleName | str],
    *,
    subset_size: int | None = None,
    workers: int | None = None,
) -> pd.DataFrame:
    """Run rules on a directory's instances, beside ``default`` and ``within1SE``. Nothing is fitted or stored.

    Each final model is the one that `evaluate` picks with a benchmark 0.05 below the best candidate.

    Args:
        path: ``data`` in a clone, or a directory that ``simulate(..., keep_instances=True)`` wrote.
        rules: Your own rules or names of built-in ones, to run on the pool of all candidates.
        subset_size: Use only the first ``subset_size`` instances.
        workers: Processes on this machine; by default one for each core.

    Returns:
        Rows with the columns of the study ``main``, for each test size that all the instances have.
    """
    loaders, design = list_instance_loaders(path, subset_size), Manifest.read(path).design
    n_candidates = design["n_configurations"] * len(design["families"])
    study = build_comparison(n_candidates, design["n_eval"], [resolve_rule(rule) for rule in rules])
    jobs = (partial(_run_round, study, load_round) for load_round in loaders)
    rows = pd.concat(run_locally(jobs, resolve_worker_count(workers)))
    is_complete = rows.groupby("n_eval")["instance"].transform("nunique") == rows["instance"].nunique()
    return build_frame(rows[is_complete], design, serialize_study(study))


def _run_round(study: Study, load_round: Callable[[], list[Instance]]) -> pd.DataFrame:
    rows: list[list[object]] = []
    for instance in load_round():
        rows += replace(study, n_eval=[size for size in study.n_eval if size in instance.tests]).generate_rows(instance)
    return pd.DataFrame(rows, columns=study.columns)
