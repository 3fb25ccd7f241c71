"""Estimates, bounds and statistics of single contrasts. A bound takes its critical value from the simultaneous test."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from mlesim.arrays import Floats
from mlesim.inference import exact, wald
from mlesim.inference.method import Method


class Marginals(Protocol):
    @property
    def estimate(self) -> Floats: ...

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats: ...

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats: ...

    def compute_statistic(self, null: ArrayLike) -> Floats:
        """Exceeds a critical value exactly when the lower bound exceeds ``null``."""
        ...


@dataclass(frozen=True)
class ClopperPearson:
    n_correct: Floats
    n: int | Floats

    @property
    def estimate(self) -> Floats:
        return self.n_correct / self.n

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        return exact.compute_clopper_pearson_bound(self.n_correct, self.n, critical_value)

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return 1 - exact.compute_clopper_pearson_bound(self.n - self.n_correct, self.n, critical_value)

    def compute_statistic(self, null: ArrayLike) -> Floats:
        return exact.compute_binomial_statistic(self.n_correct, self.n, null)


@dataclass(frozen=True)
class Tango:
    wins: Floats
    losses: Floats
    n: int

    @property
    def estimate(self) -> Floats:
        return (self.wins - self.losses) / self.n

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        return exact.compute_tango_bound(self.wins, self.losses, self.n, critical_value)

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return 0 - exact.compute_tango_bound(self.losses, self.wins, self.n, critical_value)

    def compute_statistic(self, null: ArrayLike) -> Floats:
        return exact.compute_tango_statistic(self.wins, self.losses, self.n, null)


@dataclass(frozen=True)
class Wald:
    estimate: Floats
    standard_error: Floats

    @classmethod
    def from_accuracy(cls, n_correct: Floats, n: int) -> Self:
        estimate = wald.estimate_accuracy(n_correct, n)
        return cls(estimate, wald.compute_standard_error(estimate, n))

    @classmethod
    def from_difference(cls, wins: Floats, losses: Floats, n: int) -> Self:
        """The contrast of two entries of `wald.estimate_covariance`, written in counts."""
        estimate = (wins - losses) / (n + 2)
        return cls(estimate, np.sqrt(((wins + losses + 1) / (n + 2) - estimate**2) / (n + 3)))

    def compute_lower_bound(self, critical_value: ArrayLike) -> Floats:
        return self.estimate - np.multiply(critical_value, self.standard_error)

    def compute_upper_bound(self, critical_value: ArrayLike) -> Floats:
        return self.estimate + np.multiply(critical_value, self.standard_error)

    def compute_statistic(self, null: ArrayLike) -> Floats:
        return np.subtract(self.estimate, null) / np.maximum(self.standard_error, 1e-150)


def create_marginals(method: Method, wins: Floats, losses: Floats | None, n: int) -> Marginals:
    """Against a benchmark, ``losses`` is None and ``wins`` counts the correct rows."""
    if losses is None:
        return Wald.from_accuracy(wins, n) if method == Method.WALD else ClopperPearson(wins, n)
    return Wald.from_difference(wins, losses, n) if method == Method.WALD else Tango(wins, losses, n)
