"""A task whose population is a user's two-class table."""

import hashlib
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mlesim.arrays import Bools, Floats, Ints
from mlesim.io.features import load_features
from mlesim.simulation.tasks.task import CreateRng, Features

_MAX_CATEGORIES = 20
# In standard deviations of the fit's rows; it keeps an outlier within single precision.
_MAX_MAGNITUDE = 1e6


@dataclass(frozen=True, eq=False)
class TableTask:
    """What `Task.from_data` returns. An instance's features are row indices, until an encoder is fitted to them.

    Attributes:
        name: The task's name in the results.
        values: Numbers, with NaN for missing ones, and the codes of text values.
        is_text: Whether each column of ``values`` holds codes.
        labels: Whether each row is positive.
    """

    name: str
    values: Floats = field(repr=False)
    is_text: Bools = field(repr=False)
    labels: Bools = field(repr=False)
    has_known_risk: ClassVar[bool] = False

    @classmethod
    def from_data(cls, name: str, features: Any, labels: Any, ignore: Iterable[Hashable] | None) -> Self:
        source = Path(features).expanduser() if isinstance(features, str | PathLike) else features
        values, is_text, is_positive = load_features(source, labels, ignore)
        # Powers of two change no digit, and keep the squares of extreme scales finite.
        exponents = np.frexp(np.nan_to_num(abs(values)).max(axis=0))[1] * ~is_text
        return cls(name, np.ldexp(values, -exponents), is_text, is_positive)

    def compute_checksum(self) -> str:
        # Every NaN is hashed as the same bytes.
        parts = np.nan_to_num(self.values, nan=np.inf, posinf=np.inf), self.is_text, self.labels
        return "table " + hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()

    def draw_learning_data(self, n_learn: int, setting: Features, create_rng: CreateRng) -> tuple[Ints, Bools]:
        rows = create_rng("learning").choice(len(self.labels), n_learn, replace=False)
        return rows, self.labels[rows]

    def draw_population(
        self, learning: Ints, n_rows: int, setting: Features, create_rng: CreateRng
    ) -> tuple[Ints, Floats]:
        """All other rows, whatever ``n_rows`` is. A row's risk is its label, so true accuracies are exact."""
        rows = np.delete(np.arange(len(self.labels)), learning)
        return rows, self.labels[rows].astype(float)

    def fit_encoder(self, rows: Ints) -> Callable[[Ints], Floats]:
        """Impute, encode text, drop constant columns and standardise, with statistics of ``rows`` alone."""
        imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        one_hot = OneHotEncoder(
            handle_unknown="infrequent_if_exist", max_categories=_MAX_CATEGORIES, sparse_output=False
        )
        columns = make_column_transformer((imputer, ~self.is_text), (one_hot, self.is_text))
        pipeline = make_pipeline(columns, VarianceThreshold(), StandardScaler()).fit(self.values[rows])

        def encode_rows(other_rows: Ints) -> Floats:
            encoded = pipeline.transform(self.values[other_rows]).clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
            return np.asfortranarray(encoded, dtype=np.float32)

        return encode_rows
