"""Ranks with simultaneous intervals, and the set of models that may be the best.

All pairs form one family, whose statistic is max |Z_i − Z_j| / se_ij. The best set is a model confidence set: the
worst model is dropped while that statistic, over the models that are left, is significant.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import ndtr
lazy from scipy.spatial.distance import cdist

from mlesim.arrays import Bools, Floats, Ints
from mlesim.inference.estimates import MetricEstimate
from mlesim.inference.exact import compute_mid_p_statistic
from mlesim.inference.hypothesis import Hypothesis
from mlesim.inference.marginals import Marginals, Tango
from mlesim.inference.max_normal import MaxNormal, compute_matrix_root, generate_directions
from mlesim.inference.method import Method

_MIN_DEVIATION = 1e-3
# Up to this many right-or-wrong rows, the normal distribution would make the best set needlessly large.
_MAX_FLIPPED_ROWS, _FLIP_COUNT = 500, 4096
# The statistics at which the tail is computed, for interpolation between them.
_TAIL_NODES = np.concatenate([np.arange(0, 7, 0.05), np.arange(7, 37)])


@dataclass(frozen=True)
class PairwiseTest:
    """The two-sided simultaneous test of all pairs of models.

    Attributes:
        estimate: The metric on the test set.
        order: The models from the highest estimate to the lowest.
        alpha: The probability that any pair's interval misses, and separately that the best set misses.
    """

    estimate: MetricEstimate
    order: Ints
    alpha: float

    @cached_property
    def hypothesis(self) -> Hypothesis:
        """One contrast for each pair: the model with the higher estimate minus the other."""
        models, baselines = self.order[np.array(np.triu_indices(len(self.order), 1))]
        return Hypothesis(models, baselines, 0.0, self.alpha)

    @cached_property
    def marginals(self) -> Marginals:
        return self.estimate.moments.create_marginals(self.hypothesis, Method.EXACT)

    @cached_property
    def statistics(self) -> Floats:
        return self.marginals.compute_statistic(0.0)

    @cached_property
    def critical_value(self) -> float:
        return self._reference.compute_quantile(1 - self.alpha)

    @cached_property
    def rejected(self) -> Bools:
        return self.statistics > self.critical_value

    def compute_p_values(self) -> Floats:
        # With the critical value among the nodes, p < α exactly for the rejected pairs.
        nodes = np.sort([*_TAIL_NODES, self.critical_value])
        return np.exp(np.interp(self.statistics, nodes, np.log(self._reference.compute_tail(nodes) + 1e-300)))

    def compute_rank_bounds(self) -> tuple[Ints, Ints]:
        """1 plus the number of models shown to be better, and the number of models less those shown to be worse."""
        count, rejected = len(self.order), self.rejected
        better, worse = (
            np.bincount(np.asarray(each)[rejected], minlength=count)
            for each in (self.hypothesis.baselines, self.hypothesis.models)
        )
        return 1 + better, count - worse

    def find_best_set(self) -> Ints:
        """In the order of the estimates."""
        survivors, statistics = self._elimination
        size = len(survivors)
        while size > 1 and self._is_significant(statistics[size - 1], size):
            size -= 1
        return self.order[np.isin(self.order, survivors[:size]) & (self.compute_rank_bounds()[0][self.order] == 1)]

    @cached_property
    def _elimination(self) -> tuple[Ints, Floats]:
        """The models in the reverse order of their elimination, and the statistic that eliminates each."""
        statistics, marginals = self.statistics, self.marginals
        if isinstance(marginals, Tango):
            # The best set needs no bounds, so it can use a test of equality that is less conservative than Tango's.
            wins, losses = marginals.wins, marginals.losses
            statistics = (wins - losses) / np.sqrt(np.maximum(wins + losses, 1))
            statistics = statistics if self._uses_sign_flips else compute_mid_p_statistic(wins, losses)
        count = len(self.order)
        # Row i and column j: the evidence that the model at position i of order is worse than the one at j.
        evidence = np.full((count, count), -np.inf)
        evidence.T[np.triu_indices(count, 1)] = statistics
        positions, largest = np.zeros(count, dtype=int), np.full(count, -np.inf)
        for size in range(count, 1, -1):
            position, other = divmod(int(evidence.argmax()), count)
            positions[size - 1], largest[size - 1] = position, evidence[position, other]
            evidence[position] = evidence[:, position] = -np.inf
        return self.order[positions], largest

    @cached_property
    def _projections(self) -> Floats:
        root = self._root[self._elimination[0]]
        return _accumulate_ranges(root @ generate_directions(root.shape[1]), cdist(root, root))

    @cached_property
    def _flipped_statistics(self) -> Floats:
        """McNemar's statistics with random signs on the rows, which have the discreteness of the observed ones."""
        correct = self.estimate.unit_values[:, self._elimination[0]].astype(np.float32)
        # Sorted, so that the order of the rows does not matter.
        columns = correct[np.lexsort(correct.T)].T
        return _accumulate_ranges(columns @ _generate_signs()[: len(correct)], cdist(columns, columns))

    @property
    def _uses_sign_flips(self) -> bool:
        return self.estimate.unit_values.dtype == bool and len(self.estimate.unit_values) <= _MAX_FLIPPED_ROWS

    @cached_property
    def _root(self) -> Floats:
        """A root of the covariance of the models' deviations from their mean, scaled far above rounding errors."""
        models = Hypothesis.from_benchmark(np.arange(len(self.order)), None)
        covariance = self.estimate.moments.estimate_covariance(models, Method.EXACT)
        centred = covariance - covariance.mean(axis=0) - covariance.mean(axis=1, keepdims=True) + covariance.mean()
        return compute_matrix_root(100 * centred / centred.diagonal().mean())

    @cached_property
    def _reference(self) -> MaxNormal:
        return self._create_reference(len(self.order))

    def _create_reference(self, size: int) -> MaxNormal:
        return MaxNormal.from_projections(size * (size - 1), self._root.shape[1], self._projections[size - 1])

    def _is_significant(self, statistic: float, size: int) -> bool:
        if self._uses_sign_flips:
            # A mid-p value: ties count half.
            gaps = self._flipped_statistics[size - 1] - statistic
            return bool(np.mean(np.heaviside(gaps.round(4), 0.5)) < self.alpha)
        # Bonferroni's bound decides most steps without the reference distribution.
        is_certain = size * (size - 1) * ndtr(-statistic) < self.alpha
        return bool(is_certain or self._create_reference(size).compute_tail(statistic) < self.alpha)


def _accumulate_ranges(points: Floats, deviations: Floats) -> Floats:
    """Row m: for each column of ``points``, the largest standardised difference among its first m + 1 rows."""
    scales = np.where(deviations > _MIN_DEVIATION, 1 / np.maximum(deviations, _MIN_DEVIATION), 0).astype(np.float32)
    largest = np.zeros_like(points)
    for row in range(1, len(points)):
        differences = points[:row] - points[row]
        differences *= scales[row, :row, None]
        np.maximum(largest[row - 1], np.abs(differences, out=differences).max(axis=0), out=largest[row])
    return largest


@cache
def _generate_signs() -> Floats:
    return np.random.default_rng(0).choice(np.array([-1, 1], dtype=np.float32), (_MAX_FLIPPED_ROWS, _FLIP_COUNT))
