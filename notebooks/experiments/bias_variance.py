"""The stored experiment of "Bias, variance and analytic estimates"."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

from experiments.trials import Rows, draw_seed, store_trials
from mlesim import resampling

N_ROWS, NOISE_VARIANCE = 60, 1.0
SIZES = np.arange(1, 21)
TRUE_SLOPES = {
    "three features matter": 1.0 * (SIZES <= 3),
    "all matter, less and less": 1.5 / SIZES,
    "all matter a little": np.full(len(SIZES), 0.4),
}


def compare_criteria(rng: np.random.Generator) -> Rows:
    """Yield by how many percent each criterion's model exceeds the lowest true error, as ``excess``."""
    X = rng.standard_normal((N_ROWS, len(SIZES)))
    leverages = np.cumsum(np.linalg.qr(np.column_stack([np.ones(N_ROWS), X])).Q ** 2, axis=1).T[1:]
    for truth, slopes in TRUE_SLOPES.items():
        y, random_state = X @ slopes + NOISE_VARIANCE**0.5 * rng.standard_normal(N_ROWS), draw_seed(rng)
        subsets = [X[:, :size] for size in SIZES]
        models = [LinearRegression().fit(subset, y) for subset in subsets]
        # The features are independent and standard normal, so the true error has a closed form.
        coefficients = np.array([np.pad(model.coef_, (0, len(SIZES) - len(model.coef_))) for model in models])
        intercepts = np.array([model.intercept_ for model in models])
        true_errors = NOISE_VARIANCE + intercepts**2 + np.sum((coefficients - slopes) ** 2, axis=1)
        residuals = np.array([y - model.predict(subset) for model, subset in zip(models, subsets, strict=True)])
        errors, n_parameters = np.mean(residuals**2, axis=1), SIZES + 1
        likelihoods = resampling.gaussian_log_likelihood(errors, N_ROWS)
        scores = {
            "Cp": resampling.cp(errors, n_parameters, N_ROWS, errors[-1] * N_ROWS / (N_ROWS - n_parameters[-1])),
            "AIC": resampling.aic(likelihoods, n_parameters),
            "BIC and MDL": resampling.bic(likelihoods, n_parameters, N_ROWS),
            "VC bound": resampling.vc_bound(errors, n_parameters, N_ROWS),
            "GCV": resampling.gcv(errors, n_parameters, N_ROWS),
            "leave-one-out": list(map(resampling.leave_one_out_error, residuals, leverages, strict=True)),
            "10-fold": [
                -cross_val_score(LinearRegression(), subset, y, cv=10, scoring="neg_mean_squared_error").mean()
                for subset in subsets
            ],
            ".632 bootstrap": [
                resampling.bootstrap_errors(
                    LinearRegression(), subset, y, n_splits=25, random_state=random_state
                ).point632
                for subset in subsets
            ],
        }
        for name, score in scores.items():
            excess = 100 * (true_errors[np.argmin(score)] / true_errors.min() - 1)
            yield {"truth": truth, "criterion": name, "excess": excess}


def main() -> None:
    store_trials("bias_variance", "criteria", compare_criteria, 100)
