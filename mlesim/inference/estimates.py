"""The output of a metric, which is all that inference knows of it. Larger values are always better."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mlesim.arrays import Floats, Results
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.marginals import Marginals
from mlesim.inference.method import Method


class Moments(Protocol):
    """A summary of the models' results on independent units: `JointCounts` or `InfluenceMoments`."""

    @property
    def unit_count(self) -> int:
        """The number of units that limit the first model's precision."""
        ...

    def estimate_covariance(self, hypothesis: Hypothesis, method: Method) -> Floats:
        """The covariance matrix of the contrasts' estimates."""
        ...

    def create_marginals(self, hypothesis: Hypothesis, method: Method) -> Marginals: ...

    def project_marginals(self, hypothesis: Hypothesis, method: Method, estimates: Floats, ratio: float) -> Marginals:
        """The marginals of a sample that is ``ratio`` times as large, and has the given ``estimates``."""
        ...

    def project_variance(self, hypothesis: Hypothesis, truth: Floats) -> Floats:
        """The variance of an estimate from a sample of this size; ``truth`` has one row for each contrast."""
        ...

    def get_limits(self, hypothesis: Hypothesis) -> tuple[float, float]:
        """The range of a contrast's true value."""
        ...


class MetricEstimate(NamedTuple):
    """One endpoint of a metric, for all models.

    Attributes:
        unit_values: One row for each independent unit (a row or a group), and one column for each model. A column's
            mean is the model's estimate. These are pseudo-values, or for plain accuracy the correct-or-wrong matrix.
        moments: The summary that the test uses.
    """

    unit_values: Results
    moments: Moments


def average_endpoints(estimates: Sequence[MetricEstimate]) -> Results:
    """The unit values by which a rule ranks the models."""
    if len(estimates) == 1:
        return estimates[0].unit_values
    average = np.zeros_like(estimates[0].unit_values, dtype=float)
    for estimate in estimates:
        average += estimate.unit_values
    average /= len(estimates)
    return average


class Link(NamedTuple):
    """An increasing function from the mean that is bounded to the value that is reported."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    derivative: Callable[[Floats], Floats]
