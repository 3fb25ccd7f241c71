"""The stored experiments of "Leakage and nested resampling"."""

import numpy as np
from scipy.stats import loguniform
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, cross_val_score
from sklearn.svm import SVC

from experiments.trials import (
    N_NEW_ROWS,
    Rows,
    compute_error_percent,
    convert_to_error_percent,
    draw_seed,
    draw_two_classes,
    store_trials,
)

_RANGES = {"C": (1e-2, 1e3), "gamma": (1e-4, 10)}


def compare_tuning_estimates(rng: np.random.Generator) -> Rows:
    (X, y), new_data = draw_two_classes(rng, 60, shift=0.4), draw_two_classes(rng, N_NEW_ROWS, shift=0.4)
    distributions, random_state = {name: loguniform(*bounds) for name, bounds in _RANGES.items()}, draw_seed(rng)
    for n_iter in (1, 4, 16):
        search = RandomizedSearchCV(SVC(), distributions, n_iter=n_iter, random_state=random_state).fit(X, y)
        errors = {
            "true": compute_error_percent(search, *new_data),
            "best tuned score": convert_to_error_percent(search.best_score_),
            "nested cross-validation": convert_to_error_percent(cross_val_score(search, X, y)),
        }
        yield from ({"settings": n_iter, "of": name, "error": error} for name, error in errors.items())


def compare_searches(rng: np.random.Generator) -> Rows:
    """Both searches also vary ``tol``, a hyperparameter with almost no effect."""
    (X, y), new_data = draw_two_classes(rng, 100), draw_two_classes(rng, N_NEW_ROWS)
    ranges = _RANGES | {"tol": (1e-4, 1e-2)}
    distributions = {name: loguniform(*bounds) for name, bounds in ranges.items()}
    for n_steps in (2, 3, 4):
        grid = {name: np.geomspace(*bounds, 2 * n_steps + 1)[1::2] for name, bounds in ranges.items()}
        searches = {
            "grid": GridSearchCV(SVC(), grid, cv=3),
            "random": RandomizedSearchCV(SVC(), distributions, n_iter=n_steps**3, cv=3, random_state=draw_seed(rng)),
        }
        for name, search in searches.items():
            yield {"settings": n_steps**3, "search": name, "error": compute_error_percent(search.fit(X, y), *new_data)}


def main() -> None:
    store_trials("leakage", "tuning", compare_tuning_estimates, 100)
    store_trials("leakage", "searches", compare_searches, 80)
