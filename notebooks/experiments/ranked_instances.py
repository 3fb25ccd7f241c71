"""`rank_models` on the study's candidates, whose true ranks are known."""

import numpy as np
import pandas as pd

import mlesim
from experiments import stored
from experiments.instances import map_instances
from experiments.trials import Rows
from mlesim.arrays import Bools

INSTANCE_COUNT, MODEL_COUNT, TEST_SIZES, EXAMPLE_SIZE = 240, 20, (100, 400, 800), 800


def select_candidates(instance: mlesim.Instance, n_eval: int) -> tuple[pd.DataFrame, pd.Series]:
    """The test results and true accuracies of a random set of candidates."""
    columns = instance.tie_order[:MODEL_COUNT]
    names = [f"{instance.families[column]} {column}" for column in columns]
    correct: Bools = instance.tests[n_eval].correct[:, columns]
    return pd.DataFrame(correct, columns=names), pd.Series(instance.learn.accuracy[columns], names)


def check_ranking(instance: mlesim.Instance) -> Rows:
    for n_eval in TEST_SIZES:
        correct, accuracy = select_candidates(instance, n_eval)
        ranking, best = mlesim.rank_models(None, correct), set(accuracy.index[accuracy == accuracy.max()])
        table = ranking.table.loc[accuracy.index]
        lowest, highest = (accuracy.rank(ascending=False, method=method) for method in ("min", "max"))
        yield {
            "n_eval": n_eval,
            "leader_is_best": 100 * (ranking.table.index[0] in best),
            "rank_miss": 100 * np.any((table["rank_lower"] > lowest) | (table["rank_upper"] < highest)),
            "set_miss": 100 * (not best <= set(ranking.best_set)),
            "set_size": len(ranking.best_set),
        }


def list_example_rows(instance: mlesim.Instance) -> Rows:
    if instance.index == 0:
        correct, accuracy = select_candidates(instance, EXAMPLE_SIZE)
        for name, values in correct.items():
            yield from (
                {"model": name, "truth": accuracy[name], "item": i, "correct": int(v)} for i, v in values.items()
            )


def main() -> None:
    stored.save_table("ranked_instances", "rows", map_instances(check_ranking, INSTANCE_COUNT))
    example = map_instances(list_example_rows, 1)
    stored.save_table("ranked_instances", "example", example[["model", "truth", "item", "correct"]])
