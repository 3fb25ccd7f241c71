"""The family of null hypotheses that one simultaneous test covers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mlesim.arrays import Floats, Ints

DEFAULT_ALPHA = 0.025
# One value, or one for each endpoint.
type Null = float | tuple[float, ...]


@dataclass(frozen=True)
class Hypothesis:
    """One null hypothesis per contrast: θ[model] − θ[baseline] ≤ null, or θ[model] ≤ null without baselines.

    Attributes:
        models: The column of the model in each contrast.
        baselines: The column subtracted in each contrast; None against a benchmark.
        null: The value to exceed; None gives bounds and no decision. With several endpoints, a contrast's null
            hypothesis is that it fails on at least one.
        alpha: The one-sided family-wise type 1 error rate.
    """

    models: Ints
    baselines: Ints | None
    null: Null | None
    alpha: float

    @classmethod
    def from_benchmark(cls, models: ArrayLike, benchmark: Null | None, alpha: float = DEFAULT_ALPHA) -> Self:
        return cls(np.asarray(models), None, benchmark, alpha)

    @classmethod
    def from_comparator(cls, models: ArrayLike, comparator: int, margin: Null, alpha: float = DEFAULT_ALPHA) -> Self:
        null = tuple(0 - each for each in margin) if isinstance(margin, tuple) else 0 - margin
        return cls(np.asarray(models), np.full(np.shape(models), comparator), null, alpha)

    @property
    def columns(self) -> Ints:
        """Every column that a contrast uses, in increasing order."""
        return np.union1d(self.models, self.models if self.baselines is None else self.baselines)

    def list_nulls(self, endpoint_count: int) -> list[float]:
        """NaN without a null value."""
        return np.broadcast_to(np.nan if self.null is None else self.null, endpoint_count).tolist()

    def contrast_values(self, values: Floats) -> Floats:
        """Apply the contrasts to the first axis of ``values``."""
        return values[self.models] if self.baselines is None else values[self.models] - values[self.baselines]

    def contrast_covariance(self, covariance: Floats) -> Floats:
        return self.contrast_values(self.contrast_values(covariance).T).T

    def select_contrasts(self, indices: Ints) -> Self:
        baselines = None if self.baselines is None else self.baselines[indices]
        return replace(self, models=self.models[indices], baselines=baselines)

    def reindex_columns(self) -> Self:
        """The same contrasts, for a matrix that holds only `columns`."""
        baselines = None if self.baselines is None else np.searchsorted(self.columns, self.baselines)
        return replace(self, models=np.searchsorted(self.columns, self.models), baselines=baselines)
