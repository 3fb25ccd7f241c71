"""The miss rates of `rank_models`, beside arch's model confidence set, on models with known ranks."""

import zlib
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri
lazy from arch.bootstrap import MCS

from experiments import stored
from mlesim.arrays import Bools, Floats, Ints
from mlesim.inference.ranks import PairwiseTest
from mlesim.metrics.aggregation import estimate_endpoint
from mlesim.metrics.catalogue import METRICS

ALPHA, TRIAL_COUNT, RESAMPLE_COUNT = 0.05, 600, 1000
# The bootstrap is slow, so it runs on the first trials only; this is their number by the number of models.
BOOTSTRAP_TRIAL_COUNTS = {3: 200, 20: 100, 100: 15}
PATTERNS = ("all tied", "some tied", "near-copies")


class Cell(NamedTuple):
    metric: str
    pattern: str
    n_models: int
    n_eval: int


def list_shortfalls(cell: Cell) -> Floats:
    """Each model's distance from the best on the latent scale. Unless all are tied, a third are, or 2 of 3."""
    steps = np.maximum(np.arange(cell.n_models) - max(cell.n_models // 3 - 1, 1), 0)
    # The worst model is several standard errors behind, at every test size.
    return (cell.pattern != "all tied") * steps / steps.max() * 8 / cell.n_eval**0.5


def draw_sample(cell: Cell, rng: np.random.Generator) -> tuple[Any, Any, Ints | None]:
    """Labels, predictions and groups. Near-copies form three clusters; the AUC's rows come in pairs."""
    shape, shortfalls = (cell.n_eval, cell.n_models), list_shortfalls(cell)
    latent = 0.5**0.5 * (rng.standard_normal((cell.n_eval, 1)) + rng.standard_normal(shape))
    if cell.pattern == "near-copies":
        clusters = np.arange(cell.n_models) * 3 // max(cell.n_models, 6)
        latent = 0.98**0.5 * latent[:, clusters] + 0.02**0.5 * rng.standard_normal(shape)
    if cell.metric == "accuracy":
        return np.ones(cell.n_eval, dtype=bool), latent + ndtri(0.85) > shortfalls, None
    if cell.metric == "mae":
        return np.zeros(cell.n_eval), latent * np.exp(shortfalls / 2), None
    groups = np.arange(cell.n_eval) // 2
    labels = groups % 3 == 0
    return labels, 0.8 * latent[2 * groups] + 0.6 * latent + np.outer(labels, 1.5 - shortfalls), groups


def run_bootstrap(correct: Bools, rng: np.random.Generator) -> list[int] | None:
    """The best set of arch's MCS; None if it fails, as it does for two models with equal results."""
    procedure = MCS(1.0 - correct, ALPHA, RESAMPLE_COUNT, block_size=1, seed=rng)
    try:
        with np.errstate(divide="ignore", invalid="ignore"):
            procedure.compute()
    except RuntimeError:
        return None
    return procedure.included


def run_cell(cell: Cell, trial_count: int = TRIAL_COUNT) -> Iterator[dict[str, Any]]:
    rng, bootstrap_rng = np.random.default_rng(zlib.crc32(str(tuple(cell)).encode())).spawn(2)
    shortfalls, [endpoint] = list_shortfalls(cell), METRICS[cell.metric].endpoints
    # Tied models may take any of their ranks, so an interval must contain them all.
    lowest, highest = (
        1 + (shortfalls < shortfalls[:, None]).sum(axis=1),
        (shortfalls <= shortfalls[:, None]).sum(axis=1),
    )
    best = set(np.flatnonzero(shortfalls == 0))
    for trial in range(trial_count):
        sample = draw_sample(cell, rng)
        estimate = estimate_endpoint(endpoint, *sample)
        test = PairwiseTest(estimate, np.argsort(-estimate.unit_values.mean(axis=0), kind="stable"), ALPHA)
        (rank_lower, rank_upper), best_set = test.compute_rank_bounds(), test.find_best_set()
        row = {"rank_miss": int(any((rank_lower > lowest) | (rank_upper < highest)))}
        row |= {"set_miss": int(not best <= set(best_set)), "set_size": len(best_set)}
        if cell.metric == "accuracy" and trial < BOOTSTRAP_TRIAL_COUNTS[cell.n_models]:
            included = run_bootstrap(sample[1], bootstrap_rng)
            row["arch_failure"] = int(included is None)
            row |= {} if included is None else {"arch_miss": int(not best <= set(included)), "arch_size": len(included)}
        yield cell._asdict() | {"instance": trial} | row


def generate_cells() -> Iterator[Cell]:
    yield from map(Cell._make, product(["accuracy"], PATTERNS, BOOTSTRAP_TRIAL_COUNTS, (30, 200, 2000)))
    yield from map(Cell._make, product(["roc_auc", "mae"], PATTERNS, [3, 20], (30, 500)))


def main() -> None:
    stored.save_table("ranks", "trials", stored.collect_rows(run_cell, generate_cells()))
