"""The stored experiments of "Splitting and resampling"."""

from itertools import product

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier

from experiments.trials import (
    N_NEW_ROWS,
    Rows,
    compute_error_percent,
    convert_to_error_percent,
    draw_seed,
    draw_two_classes,
    store_trials,
)
from mlesim.resampling import bootstrap_errors

N_ROWS, N_BOOTSTRAPS, N_SHUFFLES = 60, 50, 30


def compare_estimators(rng: np.random.Generator) -> Rows:
    """Yield each estimate minus the true error, as ``miss``."""
    (X, y), new_data, random_state = draw_two_classes(rng, N_ROWS), draw_two_classes(rng, N_NEW_ROWS), draw_seed(rng)
    splitters = {
        "hold-out": StratifiedShuffleSplit(1, test_size=1 / 3, random_state=random_state),
        "subsampling": StratifiedShuffleSplit(20, test_size=1 / 3, random_state=random_state),
        "10-fold": StratifiedKFold(10),
        "repeated 10-fold": RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=random_state),
        "leave-one-out": LeaveOneOut(),
    }
    learners = {"linear discriminant": LinearDiscriminantAnalysis(), "nearest neighbour": KNeighborsClassifier(1)}
    for learner, model in learners.items():
        truth = compute_error_percent(model.fit(X, y), *new_data)
        results = {
            name: (convert_to_error_percent(cross_val_score(model, X, y, cv=cv)), cv.get_n_splits(X))
            for name, cv in splitters.items()
        }
        errors = bootstrap_errors(model, X, y, n_splits=N_BOOTSTRAPS, random_state=random_state)
        results |= {
            "naive bootstrap": (100 * errors.naive, N_BOOTSTRAPS),
            "leave-one-out bootstrap": (100 * errors.leave_one_out, N_BOOTSTRAPS),
            ".632 bootstrap": (100 * errors.point632, N_BOOTSTRAPS + 1),
            ".632+ bootstrap": (100 * errors.point632_plus, N_BOOTSTRAPS + 1),
        }
        for name, (estimate, n_fits) in results.items():
            yield {"learner": learner, "estimator": name, "fits": n_fits, "truth": truth, "miss": estimate - truth}


def measure_stability(rng: np.random.Generator) -> Rows:
    """Yield the standard deviation of the cross-validated error over shuffles, as ``spread``."""
    model = LinearDiscriminantAnalysis()
    for n_rows in (50, 200, 800):
        X, y = draw_two_classes(rng, n_rows, prevalence=0.3)
        for n_folds, (name, splitter) in product((2, 5, 10), {"plain": KFold, "stratified": StratifiedKFold}.items()):
            shuffles = (splitter(n_folds, shuffle=True, random_state=draw_seed(rng)) for _ in range(N_SHUFFLES))
            errors = [convert_to_error_percent(cross_val_score(model, X, y, cv=cv)) for cv in shuffles]
            yield {"rows": f"{n_rows} rows", "folds": n_folds, "splitter": name, "spread": np.std(errors, ddof=1)}


def main() -> None:
    store_trials("resampling", "estimators", compare_estimators, 150)
    store_trials("resampling", "stability", measure_stability, 12)
