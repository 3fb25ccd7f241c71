"""The distribution of max Z, for Z ~ N(0, R).

Write Z = ρ L u, with L Lᵀ = R of rank r, u uniform on the unit sphere, and ρ chi-distributed with r degrees
of freedom. Then max Z = ρ max(L u). The directions u are a fixed antithetic Sobol set and ρ is integrated
exactly, so the result is deterministic, smooth in its argument, and needs no inverse of R.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr, ndtri

from mlesim.arrays import Floats
from mlesim.checks import MAX_MODELS
from mlesim.errors import InputError
from mlesim.inference.sobol import generate_normals

# Sobol point count by maximum rank, capped to bound memory.
_DIRECTIONS = {16: 2**15, 32: 2**16, 64: 2**17, 128: 2**17, 256: 2**16, 512: 2**15, 1024: 2**15}
# Point count for results that are averaged over many trials; quantiles have an error of about 0.01.
_NESTED_DIRECTIONS = dict.fromkeys(_DIRECTIONS, 2**12)
_BLOCK_VALUES = 2**16
_MIN_BLOCK = 2**10
_BINS_PER_UNIT = 32
_TOLERANCE = 1e-6
# The secant method stops at a step, or else a bracket, below these.
_STEP_TOLERANCE, _BRACKET_TOLERANCE = 1e-9, 3e-14


@dataclass(frozen=True)
class MaxNormal:
    """The source of both critical values and adjusted p-values, which are therefore consistent."""

    n_models: int
    rank: int
    projections: Floats
    weights: Floats

    @classmethod
    def from_correlation(cls, correlation: Floats) -> Self:
        return cls._from_leading_models(correlation, [len(correlation)], _DIRECTIONS)[0]

    @classmethod
    def from_nested(cls, correlation: Floats, sizes: Sequence[int]) -> list[Self]:
        """The distribution for the first S models, for each S of the increasing ``sizes``."""
        return cls._from_leading_models(correlation, sizes, _NESTED_DIRECTIONS)

    @classmethod
    def _from_leading_models(cls, correlation: Floats, sizes: Sequence[int], directions: dict[int, int]) -> list[Self]:
        root = compute_matrix_root(correlation)
        rank = root.shape[1]
        projections = _compute_max_projections(root, sizes, _get_normals(rank, directions))
        return [cls.from_projections(size, rank, row) for size, row in zip(sizes, projections, strict=True)]

    @classmethod
    def from_projections(cls, n_models: int, rank: int, projections: Floats) -> Self:
        """``projections`` holds max(L u) for each direction u."""
        return cls(n_models, rank, *_bin_projections(projections, rank))

    def compute_tail(self, statistic: ArrayLike) -> Floats:
        """P(max Z ≥ statistic)."""
        statistic = np.asarray(statistic, dtype=np.float64)
        column = statistic[..., None]
        chi_tail = chdtrc(self.rank, np.maximum(column / self.projections, 0) ** 2)
        given_direction = np.where(self.projections > 0, chi_tail, 1 - chi_tail)
        univariate_tail = ndtr(-statistic)
        # Clip to the univariate tail and Bonferroni's bound; with 1 model the result is exact.
        return np.clip(given_direction @ self.weights, univariate_tail, np.minimum(self.n_models * univariate_tail, 1))

    def compute_quantile(self, level: float) -> float:
        """The c with P(max Z ≤ c) = level."""
        lowest, highest = float(ndtri(level)), float(-ndtri((1 - level) / self.n_models))
        if self.n_models == 1:
            return lowest
        # The tail is nearly linear on the probit scale, so few iterations suffice.
        return _find_root(
            lambda c: float(max(-ndtri(self.compute_tail(c)), lowest - 10)) - lowest, lowest - 1e-3, highest + 1e-3
        )


def _find_root(function: Callable[[float], float], low: float, high: float) -> float:
    """The secant method within a bracket, for an increasing function. Importing scipy.optimize would take longer."""
    previous, previous_value, current = low, function(low), high
    while high - low > _BRACKET_TOLERANCE:
        value = function(current)
        low, high = (current, high) if value < 0 else (low, current)
        step = value * (current - previous) / (value - previous_value) if value != previous_value else np.inf
        if abs(step) < _STEP_TOLERANCE:
            return current - step
        previous, previous_value = current, value
        current = current - step if low < current - step < high else (low + high) / 2
    return current


def critical_value(correlation: ArrayLike, level: float) -> float:
    """The ``level`` quantile of max Z, for Z normal with mean 0 and the given correlation matrix.

    The same input always gives the same digits, and the matrix may be singular.

    Args:
        correlation: A correlation matrix of up to 1,000 models.
        level: A probability; 0.975 gives the critical value of a one-sided test at 2.5%.
    """
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.975; got {level}.")
    matrix = np.atleast_2d(np.asarray(correlation, dtype=np.float64))
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise InputError(f"correlation must be a square matrix; got shape {matrix.shape}.")
    if len(matrix) > MAX_MODELS:
        raise InputError(f"correlation has {len(matrix):,} models; the limit is {MAX_MODELS:,}.")
    if not (np.abs(matrix - matrix.T).max() < _TOLERANCE and np.abs(matrix.diagonal() - 1).max() < _TOLERANCE):
        raise InputError("correlation must be finite and symmetric, with ones on its diagonal.")
    return MaxNormal.from_correlation(matrix).compute_quantile(level)


def compute_matrix_root(correlation: Floats) -> Floats:
    """L with L Lᵀ = correlation; largest eigenvalues first, since leading Sobol dimensions are most uniform."""
    values, vectors = np.linalg.eigh(correlation)
    if values[0] < -_TOLERANCE * len(values):
        raise InputError(f"correlation is not a correlation matrix: it has the eigenvalue {values[0]:.3g}.")
    is_nonzero = values > _TOLERANCE
    root = (vectors[:, is_nonzero] * np.sqrt(values[is_nonzero]))[:, ::-1]
    # LAPACK builds differ in the signs of eigenvectors.
    signs = np.copysign(1, np.sqrt(np.arange(1, len(root) + 1)) @ root)
    return (root * signs).astype(np.float32)


def generate_directions(rank: int) -> Floats:
    """Unit vectors, one a column, that give quantiles with an error of about 0.01."""
    normals = _get_normals(rank, _NESTED_DIRECTIONS).astype(np.float32)
    return normals / np.sqrt(np.einsum("ij,ij->j", normals, normals))


def _get_normals(rank: int, directions: dict[int, int]) -> Floats:
    n_dimensions = min(limit for limit in directions if limit >= rank)
    return generate_normals(n_dimensions, directions[n_dimensions])[:rank] if rank > 1 else np.ones((1, 1))


def _compute_max_projections(root: Floats, sizes: Sequence[int], normals: Floats) -> Floats:
    """max(L u) over the leading rows of L, for each direction and its opposite; one row a size."""
    largest = np.empty((len(sizes), 2, normals.shape[1]), dtype=np.float32)
    step = max(_MIN_BLOCK, _BLOCK_VALUES // len(root))
    for start in range(0, normals.shape[1], step):
        points, block = normals[:, start : start + step], largest[:, :, start : start + step]
        products = root @ points
        for row, (first, last) in zip(block, pairwise([0, *sizes]), strict=True):
            row[0], row[1] = products[first:last].max(axis=0), -products[first:last].min(axis=0)
        block /= np.sqrt(np.einsum("ij,ij->j", points, points))
    for previous, row in pairwise(largest):
        np.maximum(previous, row, out=row)
    return largest.reshape(len(sizes), -1)


def _bin_projections(projections: Floats, rank: int) -> tuple[Floats, Floats]:
    """Bin means and proportions, which reduce `compute_tail` to a few hundred chi-squared tails."""
    bins = ((projections + 1) * np.float32(np.ceil(_BINS_PER_UNIT * rank**0.5))).astype(np.intp)
    counts = np.bincount(bins)
    is_occupied = counts > 0
    means = np.bincount(bins, projections)[is_occupied] / counts[is_occupied]
    return np.where(means == 0, _TOLERANCE, means), counts[is_occupied] / len(projections)
