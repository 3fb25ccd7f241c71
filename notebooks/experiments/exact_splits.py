"""The effect of xgboost's ``tree_method`` on the accuracy and shortlist size of the boosted candidates."""

import numpy as np
import xgboost

import mlesim
from experiments import stored
from experiments.trials import Rows
from mlesim.arrays import Bools
from mlesim.inference.wald import is_close_to_best
from mlesim.simulation.constants import SEED
from mlesim.simulation.generator import InstanceGenerator, compute_population_metrics
from mlesim.simulation.learners import boosting

N_ACCURACY_INSTANCES = 40
N_SHORTLIST_INSTANCES = 96
N_VALIDATION_SETS = 400
# The cells in which the best boosted model is less accurate than the published one.
_ACCURACY_DESIGN = mlesim.Design(tasks=[task for task in mlesim.TASKS if task.name in "CE"], n_learn=[400])


def predict_by_tree_method(generator: InstanceGenerator, stage: str, rows: slice) -> dict[str, Bools]:
    """The boosted candidates' predictions for the population, from the study's fits and from each ``tree_method``."""
    family = boosting.BOOSTING
    configurations, seeds = generator.draw_configurations(family), generator.draw_seeds(family, stage)
    fits = {"ours": generator.fit_candidates(family, stage, *generator.get_learning_rows(rows))}
    for method in ("hist", "exact"):
        matrix = xgboost.DMatrix(*generator.get_learning_rows(rows), nthread=1)
        fits[method] = []
        for configuration, seed in zip(configurations, seeds, strict=True):
            parameters = boosting.build_parameters(configuration, seed) | {"tree_method": method}
            fits[method].append(boosting.convert_booster(xgboost.train(parameters, matrix, configuration["rounds"])))
    return {name: family.predict(models, generator.population[0]) for name, models in fits.items()}


def measure_accuracies(index: int) -> Rows:
    generator = InstanceGenerator(_ACCURACY_DESIGN, SEED, index)
    for name, classes in predict_by_tree_method(generator, "learn", slice(None)).items():
        accuracy = 100 * compute_population_metrics(classes, generator.population[1]).accuracy
        yield {"instance": index, "splits": name, "best": accuracy.max(), "mean": accuracy.mean()}


def measure_shortlist_sizes(index: int) -> Rows:
    generator = InstanceGenerator(mlesim.Design(), SEED, index)
    n_val = generator.design.get_cell(index).n_learn - generator.n_train
    # Average over many validation sets to reduce the Monte Carlo error.
    rows, labels = generator.draw_labelled_rows("validation sets", N_VALIDATION_SETS, n_val)
    for name, classes in predict_by_tree_method(generator, "train", slice(generator.n_train)).items():
        n_correct = (classes[:, rows] == labels).sum(axis=2).T
        sizes = [is_close_to_best(counts, n_val).sum() for counts in n_correct]
        yield {"instance": index, "splits": name, "n_selected": np.mean(sizes)}


def main() -> None:
    stored.save_table("exact_splits", "rows", stored.collect_rows(measure_accuracies, range(N_ACCURACY_INSTANCES)))
    stored.save_table(
        "exact_splits", "shortlists", stored.collect_rows(measure_shortlist_sizes, range(N_SHORTLIST_INSTANCES))
    )
