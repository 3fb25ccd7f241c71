"""From the values of rows to a `MetricEstimate`: means by stratum, and influence values summed by group."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csc_array

from mlesim.arrays import Bools, Floats, Ints
from mlesim.inference.counts import JointCounts
from mlesim.inference.estimates import Link, MetricEstimate
from mlesim.inference.influence import InfluenceMoments
from mlesim.metrics.rows import RowValues

_BLOCK_VALUES = 2**21
IDENTITY = Link(np.positive, np.positive, np.ones_like)


class Endpoint(NamedTuple):
    """One number that a metric tests.

    Attributes:
        name: Its name in text and in the columns of a result.
        score_rows: A function in `mlesim.metrics.rows`.
        tail_factor: None if its rows' values lie on [0, 1]. Otherwise they are negated losses; see `InfluenceMoments`.
        link: Maps their mean to the metric, or to minus the metric for a loss.
        unit: The rows that limit its precision, in the plural.
        required_classes: Which of "positive" and "negative" the labels must have.
    """

    name: str
    score_rows: Callable[[Any, Any], RowValues]
    tail_factor: float | None = None
    link: Link = IDENTITY
    unit: str = "rows"
    required_classes: tuple[str, ...] = ()

    @property
    def is_bounded(self) -> bool:
        return self.tail_factor is None


def estimate_endpoint(endpoint: Endpoint, labels: Any, predictions: Any, groups: Ints | None) -> MetricEstimate:
    """``groups`` numbers the groups from 0 without gaps; None makes each row a group."""
    labels, model_count = None if labels is None else labels[:, None], predictions.shape[1]
    step, blocks, cells = max(1, _BLOCK_VALUES // len(predictions)), [], None
    for start in range(0, model_count, step):
        rows = endpoint.score_rows(labels, predictions[:, start : start + step])
        if cells is None:
            cells = _Cells(rows.strata, groups, len(predictions))
            unit_values = np.empty((cells.group_count, model_count), order="F")
        unit_values[:, start : start + step], block = _summarise_block(rows, cells)
        blocks.append(block)
    means, unit_counts, leverage, largest_loss, unobserved_loss = np.hstack([block.statistics for block in blocks])
    estimates, weights = endpoint.link.forward(means), np.sum([block.weights for block in blocks], axis=0)
    # In place, because the matrix may have 50 million values.
    unit_values *= len(unit_values) * endpoint.link.derivative(means)
    unit_values += estimates
    outcomes = [block.outcomes for block in blocks if block.outcomes is not None]
    if endpoint.is_bounded and endpoint.link is IDENTITY and len(outcomes) == len(blocks):
        correct = np.hstack(outcomes)
        return MetricEstimate(
            correct if len(correct) == len(unit_values) else unit_values, JointCounts.from_correct(correct)
        )
    largest_loss = None if endpoint.is_bounded else largest_loss
    weights /= max(weights.sum(), 1e-300)
    moments = InfluenceMoments(
        estimates,
        unit_values,
        weights,
        unit_counts,
        leverage,
        largest_loss,
        unobserved_loss,
        endpoint.tail_factor or 1,
        endpoint.link,
    )
    return MetricEstimate(unit_values, moments)


class _Cells:
    """The combinations of a group and a stratum that have rows."""

    def __init__(self, strata: Ints | None, groups: Ints | None, row_count: int) -> None:
        self.strata = np.zeros(row_count, dtype=int) if strata is None else np.unique(strata, return_inverse=True)[1]
        self.stratum_count, self.group_count = self.strata.max() + 1, row_count
        self.groups: Any = slice(None)
        self.sum_rows: Callable[[Floats], Floats] = np.asarray
        self.sum_by_group: Callable[[Floats], Floats] = np.asarray
        if groups is not None:
            keys, cell_of_row = np.unique(groups.astype(int) * self.stratum_count + self.strata, return_inverse=True)
            self.groups, self.strata = np.divmod(keys, self.stratum_count)
            self.group_count = groups.max() + 1
            self.sum_rows, self.sum_by_group = _create_summation(cell_of_row), _create_summation(self.groups)
        self.sum_by_stratum = _create_summation(self.strata)

    def expand_strata(self, values: Floats) -> Floats:
        """From one row for each stratum to one for each cell, in the column-major order of the predictions."""
        return values.T.take(self.strata, axis=1).T if self.stratum_count > 1 else values


def _create_summation(codes: Ints) -> Callable[[Floats], Floats]:
    """A function that sums the rows of a matrix by code."""
    if not codes.any():
        return lambda values: values.sum(axis=0, keepdims=True)
    return csc_array((np.ones(len(codes)), codes, np.arange(len(codes) + 1))).__matmul__


class _Block(NamedTuple):
    """``statistics`` has the rows mean, unit count, leverage, largest and unobserved loss; see `InfluenceMoments`."""

    statistics: Floats
    weights: Floats
    outcomes: Bools | None


def _summarise_block(rows: RowValues, cells: _Cells) -> tuple[Floats, _Block]:
    included = np.ones((len(rows.values), 1)) if rows.included is None else rows.included.astype(float)
    values = np.asarray(rows.values, dtype=float) if rows.included is None else rows.values * included
    sizes, totals = cells.sum_rows(included), cells.sum_rows(values)
    stratum_sizes, unit_counts = np.maximum(cells.sum_by_stratum(sizes), 1), cells.sum_by_stratum(np.sign(sizes))
    means = cells.sum_by_stratum(totals) / stratum_sizes
    row_weights = (1 if rows.is_paired else 1 / cells.stratum_count) / stratum_sizes
    scales = row_weights * np.sqrt(unit_counts / np.maximum(unit_counts - 1, 1))
    influence: Floats = totals - sizes * cells.expand_strata(means)
    influence *= cells.expand_strata(scales)
    influence, weights = cells.sum_by_group(influence), cells.sum_by_group(sizes * cells.expand_strata(row_weights))
    leverage = (cells.sum_by_stratum(sizes * weights[cells.groups]) / stratum_sizes).max(axis=0)
    # With no included row, as in the precision of a model that predicts no positive, nothing is known.
    leverage = np.where(unit_counts.all(axis=0), leverage, 1e9)
    losses = -leverage * (totals / np.maximum(sizes, 1)).min(axis=0), leverage * rows.typical_loss
    statistics = np.array(np.broadcast_arrays(means.mean(axis=0), unit_counts.min(axis=0), leverage, *losses))
    return influence, _Block(statistics, weights.sum(axis=1), _find_outcomes(rows, cells, sizes, totals))


def _find_outcomes(rows: RowValues, cells: _Cells, sizes: Floats, totals: Floats) -> Bools | None:
    """The units' correct-or-wrong matrix, if they are equally large and each is entirely right or wrong."""
    if cells.stratum_count > 1 or rows.is_model_specific:
        return None
    size, totals = sizes.max(), totals[sizes[:, 0] > 0]
    return totals > 0 if ((sizes == 0) | (sizes == size)).all() and ((totals == 0) | (totals == size)).all() else None
