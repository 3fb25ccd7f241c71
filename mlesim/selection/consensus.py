"""The rule `consensus`, version 2: rank models by accuracy and by agreement with the other good models.

Labels are noisy, and a vote of good models is less so. A cluster of near-copies votes as one model, so that it cannot
outvote a better model of another kind. The constants were fitted on instances and pools of other seeds than the
stored ones; a change requires new versions of the studies `rules` and `cv`. The chapter "Open questions" states the
rule in full.
"""

import numpy as np
from scipy.special import softmax

from mlesim.arrays import Bools, Floats, Ints
from mlesim.inference.wald import count_jointly_correct, is_close_to_best

_KERNEL_BANDWIDTH = 0.7
_SMOOTHING = 0.8
_DISAGREEMENT_PENALTY = 0.5
_SELF_VOTE_DISCOUNT = 2 / 3
# Validation rows describe fits to fewer rows than the fits that are tested.
_VALIDATION_ROW_WEIGHT = 2 / 3
_MAX_STANDARD_ERRORS = 4
_LENGTH_FACTOR = 1.5
_ACCURACY_STRIDE = 3
_WEIGHT_TEMPERATURE = 0.15
_DEFICIT_PENALTY = 0.5
_UNIFORM_WEIGHT = 0.1
# Rounding makes equal merits equal in any order of summation, so that ties are broken by column order.
_DECIMALS = 6


def select_shortlist(validation: Bools, n_test: int) -> Ints:
    columns, counts = _filter_candidates(validation)
    merit_rank, accuracy_rank = _rank(_compute_merit(counts, len(validation))), _rank(counts.diagonal())
    order = np.argsort(np.minimum(merit_rank + 0.5, _ACCURACY_STRIDE * accuracy_rank), kind="stable")
    return columns[order[: round(_LENGTH_FACTOR * n_test**0.5)]]


def select_highest_merit(validation: Bools, n_test: int) -> Ints:
    """A shortlist of one, which leaves no choice to the test set."""
    columns, counts = _filter_candidates(validation)
    return columns[[_compute_merit(counts, len(validation)).argmax()]]


def compute_weights(validation: Bools) -> Floats:
    counts, row_count = count_jointly_correct(validation), len(validation)
    correct, best = counts.diagonal(), counts.diagonal().argmax()
    # In paired standard errors.
    deficit = (correct[best] - correct) / np.sqrt(_count_disagreements(counts)[best] + 1)
    logits = _compute_merit(counts, row_count) / (_WEIGHT_TEMPERATURE * row_count**0.5) - _DEFICIT_PENALTY * deficit
    return (1 - _UNIFORM_WEIGHT) * softmax(logits) + _UNIFORM_WEIGHT / len(counts)


def pick_final(validation: Bools, test: Bools) -> int:
    counts = count_jointly_correct(test) + _VALIDATION_ROW_WEIGHT * count_jointly_correct(validation)
    return int(_compute_merit(counts, len(test) + _VALIDATION_ROW_WEIGHT * len(validation)).argmax())


def _filter_candidates(validation: Bools) -> tuple[Ints, Floats]:
    """The columns that neither duplicate an earlier one nor lie far below the best, and their joint counts."""
    counts = count_jointly_correct(validation)
    is_duplicate = np.tril(_count_disagreements(counts) == 0, -1).any(axis=1)
    columns = np.flatnonzero(~is_duplicate & is_close_to_best(counts.diagonal(), len(validation), _MAX_STANDARD_ERRORS))
    return columns, counts[np.ix_(columns, columns)]


def _compute_merit(counts: Floats, row_count: float) -> Floats:
    correct, disagreements = counts.diagonal(), _count_disagreements(counts)
    similarity = np.exp(-disagreements / (_KERNEL_BANDWIDTH * row_count**0.5))
    density = similarity.sum(axis=1)
    smoothed = (1 - _SMOOTHING) * correct + _SMOOTHING * similarity @ correct / density
    votes = softmax(correct / row_count**0.25 - np.log(density))
    distance = disagreements @ votes / (1 - _SELF_VOTE_DISCOUNT * votes)
    return (smoothed - _DISAGREEMENT_PENALTY * distance).round(_DECIMALS)


def _count_disagreements(counts: Floats) -> Floats:
    return np.add.outer(counts.diagonal(), counts.diagonal()) - 2 * counts


def _rank(values: Floats) -> Ints:
    """0 for the largest value."""
    return np.argsort(np.argsort(-values, kind="stable"))
