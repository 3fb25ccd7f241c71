"""The sufficient statistic of independent correct-or-wrong rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mlesim.arrays import Bools, Floats
from mlesim.inference import wald
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.marginals import Marginals, create_marginals
from mlesim.inference.method import Method


@dataclass(frozen=True)
class JointCounts:
    """For each pair of columns, the number of units on which both are correct."""

    counts: Floats
    unit_count: int

    @classmethod
    def from_correct(cls, correct: Bools) -> Self:
        return cls(wald.count_jointly_correct(correct), len(correct))

    def count_wins_and_losses(self, hypothesis: Hypothesis) -> tuple[Floats, Floats | None]:
        """Rows on which only the model, or only its baseline, is correct. Without baselines: correct rows and None."""
        correct_counts, models, baselines = self.counts.diagonal(), hypothesis.models, hypothesis.baselines
        if baselines is None:
            return correct_counts[models], None
        both_correct = self.counts[models, baselines]
        return correct_counts[models] - both_correct, correct_counts[baselines] - both_correct

    def estimate_covariance(self, hypothesis: Hypothesis, method: Method) -> Floats:
        return hypothesis.contrast_covariance(wald.estimate_covariance(self.counts, self.unit_count))

    def create_marginals(self, hypothesis: Hypothesis, method: Method) -> Marginals:
        return create_marginals(method, *self.count_wins_and_losses(hypothesis), self.unit_count)

    def project_marginals(self, hypothesis: Hypothesis, method: Method, estimates: Floats, ratio: float) -> Marginals:
        n = max(1, round(ratio * self.unit_count))
        totals = np.round(n * estimates)
        if hypothesis.baselines is None:
            return create_marginals(method, totals, None, n)
        discordant = np.maximum(n * self._estimate_discordance(hypothesis), abs(totals))
        return create_marginals(method, (discordant + totals) / 2, (discordant - totals) / 2, n)

    def project_variance(self, hypothesis: Hypothesis, truth: Floats) -> Floats:
        floor = 0 if hypothesis.baselines is None else self._estimate_discordance(hypothesis)[:, None]
        return (abs(truth).clip(floor) - truth**2) / self.unit_count

    def get_limits(self, hypothesis: Hypothesis) -> tuple[float, float]:
        return 0 if hypothesis.baselines is None else -1, 1

    def _estimate_discordance(self, hypothesis: Hypothesis) -> Floats:
        wins, losses = self.count_wins_and_losses(hypothesis)
        assert losses is not None
        return (wins + losses + 1) / (self.unit_count + 2)
