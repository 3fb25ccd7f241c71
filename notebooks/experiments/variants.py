"""The effect of dividing by n + 3 in place of n + 2 in the standard error of `within1SE`, on n validation rows."""

from functools import partial

import mlesim
from experiments import stored
from experiments.instances import map_instances
from experiments.trials import Rows
from mlesim.arrays import Bools, Ints
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.method import Method
from mlesim.inference.wald import is_close_to_best
from mlesim.selection.procedure import run_procedure
from mlesim.selection.rules import WITHIN_1SE

TEST_SIZES = (100, 200, 400, 800)


def count_close_models(validation: Bools, offset: int) -> int:
    """The number of models within one standard error of the best, if its variance is divided by n + ``offset``."""
    n_val = len(validation)
    return int(is_close_to_best(validation.sum(axis=0), n_val, ((n_val + 2) / (n_val + offset)) ** 0.5).sum())


def select_shortlist(validation: Bools, n_test: int, offset: int) -> Ints:
    # With offset ≥ 2 the band is no wider than that of within1SE, whose shortlist is sorted by accuracy.
    return WITHIN_1SE.select_shortlist(validation, n_test)[: count_close_models(validation, offset)]


def compare_variants(instance: mlesim.Instance) -> Rows:
    validation = instance.validation.correct[:, instance.tie_order]
    hypothesis = Hypothesis.from_benchmark(instance.tie_order, None)
    for offset in (2, 3):
        rule = mlesim.Rule(f"n + {offset}", partial(select_shortlist, offset=offset))
        for n_eval in TEST_SIZES:
            outcome = run_procedure(rule, validation, instance.tests[n_eval].correct, hypothesis, Method.WALD)
            yield {
                "variant": rule.name,
                "n_eval": n_eval,
                "n_close": count_close_models(validation, offset),
                "accuracy": 100 * instance.learn.accuracy[outcome.final_column],
            }


def main() -> None:
    stored.save_table("variants", "rows", map_instances(compare_variants))
