"""Fit the same configurations on the same data with and without the shortcuts, and store both.

The plain fits are made once: delete data/shortcuts/plain.csv.gz to make them again.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.plain import FITTERS
from mlesim import FAMILIES, Design
from mlesim.arrays import Bools, Floats
from mlesim.simulation.generator import InstanceGenerator
from mlesim.simulation.learners import boosting, cart
from mlesim.simulation.learners.family import Configuration
from mlesim.simulation.learners.prediction import Hyperplane, TreeSum
from notebooks.experiments import stored
from notebooks.experiments.shortcuts import compare_fits

N_INSTANCES = 48
SEED = 31


def convert_model(family: str, model: Any, configuration: Configuration) -> Hyperplane | TreeSum:
    """Convert for batch prediction, which the tests show to equal each library's own predictions."""
    match family:
        case "EN":
            weights = model[-1].coef_[0] / model[0].scale_
            return Hyperplane(weights, model[-1].intercept_[0] - weights @ model[0].mean_)
        case "SVM":
            return Hyperplane(model.coef_[0], model.intercept_[0])
        case "XGB":
            return boosting.convert_booster(model.get_booster())
    pruned = TreeSum()
    pruned.add_tree(cart.prune_tree(model.tree_, configuration["complexity"]))
    return pruned


def fit_plain_models(
    family: str,
    features: Floats,
    labels: Bools,
    configurations: Sequence[Configuration],
    seeds: Sequence[int],
) -> list[Hyperplane | TreeSum]:
    return [
        convert_model(family, FITTERS[family](features, labels, configuration, seed), configuration)
        for configuration, seed in zip(configurations, seeds, strict=True)
    ]


def list_candidates(design: Design, index: int) -> list[dict[str, Any]]:
    instance = InstanceGenerator(design, SEED, index).generate_instance()
    columns = {
        "instance": index,
        "family": instance.families,
        "theta": instance.learn.accuracy,
        "n_val": len(instance.validation.labels),
        "correct": instance.validation.correct.sum(axis=0),
    }
    return pd.DataFrame(columns).to_dict("records")


def store_candidates(name: str, design: Design) -> None:
    stored.save_table("shortcuts", name, stored.collect_rows(partial(list_candidates, design), range(N_INSTANCES)))


def main() -> None:
    if stored.load_table("shortcuts", "plain") is None:
        store_candidates(
            "plain",
            Design(families=[replace(family, fit=partial(fit_plain_models, family.name)) for family in FAMILIES]),
        )
    store_candidates("fast", Design())
    print(
        compare_fits(stored.load_table("shortcuts", "plain"), stored.load_table("shortcuts", "fast")).to_string(
            index=False
        )
    )


if __name__ == "__main__":
    main()
