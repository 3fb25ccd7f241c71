"""Keep groups within one fold, and learning data out of the test set."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.stats import binom
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from mlesim.arrays import Ints
from mlesim.errors import InputError
from mlesim.io.scoring import normalize_group_names

# The probability that rows which match by chance alone are refused.
_FALSE_REFUSAL_RATE = 1e-4
_MIN_DISTINCT_FRACTION = 0.9


def split_rows(cv: Any, X: Any, y: Any, groups: Ints | None, is_classifier: bool) -> list[tuple[Ints, Ints]]:
    """Folds whose held-out rows are disjoint. A row that the splitter holds out again keeps its first fold."""
    if groups is not None and isinstance(cv, int):
        cv = (StratifiedGroupKFold if is_classifier else GroupKFold)(cv)
    splitter, folds, is_new = check_cv(cv, y, classifier=is_classifier), [], np.ones(len(y), dtype=bool)
    uses_groups = (
        bool(splitter.get_metadata_routing().consumes("split", ["groups"]))
        if hasattr(splitter, "get_metadata_routing")
        else True
    )
    for train, held_out in splitter.split(X, y, groups if uses_groups else None):
        units = np.arange(len(y)) if groups is None else groups
        if np.isin(units[held_out], units[train]).any():
            unit = "row" if groups is None else "group"
            raise InputError(f"cv has a {unit} on both sides of a split. Pass a number of folds, or GroupKFold.")
        if len(rows := np.asarray(held_out)[is_new[held_out]]):
            folds.append((train, rows))
            is_new[rows] = False
    return folds


class SeenData(NamedTuple):
    """What identifies the learning data.

    Attributes:
        row_hashes: The distinct hashes of the feature rows.
        match_rate: An estimate of the probability that a new row equals a learning row, as discrete features can.
        group_names: None without groups.
    """

    row_hashes: np.ndarray
    match_rate: float
    group_names: np.ndarray | None

    @classmethod
    def from_data(cls, X: Any, groups: Any) -> Self:
        features = _convert_features(X)
        hashes, counts = np.unique(_hash_rows(features), return_counts=True)
        repeated_count = counts[counts > 1].sum()
        # A column in which nearly all values differ identifies a row, so that no match is due to chance.
        is_identified = not repeated_count and any(
            column.nunique() > _MIN_DISTINCT_FRACTION * len(column) for _, column in features.items()
        )
        match_rate = 0 if is_identified else (repeated_count + 3) / (len(features) + 3)
        return cls(hashes, match_rate, None if groups is None else _list_group_names(groups))

    def reject_seen_rows(self, X: Any) -> None:
        is_seen = np.isin(_hash_rows(_convert_features(X)), self.row_hashes)
        # Both the rate and the count have a sampling error.
        size = len(is_seen) + len(is_seen) ** 2 / len(self.row_hashes) * (self.match_rate > 0)
        deviations = binom.isf(_FALSE_REFUSAL_RATE, round(size), self.match_rate) - round(size) * self.match_rate
        if is_seen.sum() > len(is_seen) * self.match_rate + deviations:
            raise InputError(
                f"{is_seen.sum():,} of {len(is_seen):,} test rows were seen in fit, the first at position "
                f"{is_seen.argmax()}. Remove them. If they are other items with equal features, "
                "pass allow_repeats=True."
            )

    def reject_seen_groups(self, groups: Any) -> None:
        if self.group_names is None:
            return
        if groups is None:
            raise InputError("groups is required, because fit was given groups.")
        if len(seen := np.intersect1d(self.group_names, _list_group_names(groups))):
            raise InputError(
                f"groups has {len(seen):,} that were seen in fit, such as {seen[0]!r}. Split the data by group, "
                "and give each group its own name."
            )


def _list_group_names(groups: Any) -> np.ndarray:
    return normalize_group_names(pd.unique(np.asarray(groups).ravel()))


def _convert_features(X: Any) -> pd.DataFrame:
    """Numbers in single precision and other values as text, so that the container and its types do not matter."""
    if issparse(X):
        X = X @ np.random.default_rng(0).random((X.shape[1], 2))
    array = np.asarray(X, dtype=object if isinstance(X, list) else None)
    frame = pd.DataFrame(array.reshape(len(array), -1)).infer_objects()
    return frame.astype({name: np.float32 if dtype.kind in "biuf" else str for name, dtype in frame.dtypes.items()})


def _hash_rows(features: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(features, index=False).to_numpy()
