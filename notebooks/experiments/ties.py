"""The effect of breaking ties between a tree's splits at random, as scikit-learn does and rpart does not."""

from dataclasses import replace

import mlesim
from experiments import stored
from experiments.trials import Rows
from mlesim.inference import wald
from mlesim.inference.hypothesis import DEFAULT_ALPHA
from mlesim.selection.rules import WITHIN_1SE
from mlesim.simulation.constants import SEED
from mlesim.simulation.generator import InstanceGenerator
from mlesim.simulation.learners.cart import CART

N_INSTANCES = 96
_SINGLE_SEED_CART = replace(
    CART, fit=lambda X, y, configurations, seeds: CART.fit(X, y, configurations, [seeds[0]] * len(seeds))
)


def compare_seeding(index: int) -> Rows:
    for name, family in {"many": CART, "one": _SINGLE_SEED_CART}.items():
        instance = InstanceGenerator(mlesim.Design(families=[family]), SEED, index).generate_instance()
        shortlist = WITHIN_1SE.select_shortlist(instance.validation.correct, 8000)
        correlation = wald.estimate_correlation(instance.tests[8000].correct[:, shortlist])
        critical_value = mlesim.critical_value(correlation, 1 - DEFAULT_ALPHA)
        yield {
            "instance": index,
            "seeds": name,
            "dependence": wald.compute_dependence(critical_value, len(shortlist)),
            "best": 100 * instance.learn.accuracy.max(),
        }


def main() -> None:
    stored.save_table("ties", "rows", stored.collect_rows(compare_seeding, range(N_INSTANCES)))
