"""The `Task` type, which draws features and their risks."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

import numpy as np

from mlesim.arrays import Bools, Floats
from mlesim.errors import InputError
lazy from mlesim.simulation.tasks.table import TableTask

_REDUNDANT_CORRELATION = 0.5
# Returns the random stream that has the given key.
type CreateRng = Callable[[str], np.random.Generator]


class Features(StrEnum):
    """Whether each active feature has a correlated, redundant feature. A table's features are as observed."""

    INDEPENDENT = "I"
    REDUNDANT = "R"
    OBSERVED = "observed"


@dataclass(frozen=True)
class Task:
    """A binary outcome of standard normal features.

    Attributes:
        name: The task's name in the results.
        risk: Takes an array with one column a feature, and returns P(Y = 1 | x) for each row.
        n_active: The risk uses the first ``n_active`` features. In the redundant setting, feature
            ``j + n_active`` has correlation 0.5 with active feature ``j``.
        n_features: The number of features that the learners see.
    """

    name: str
    risk: Callable[[Floats], Floats]
    n_active: int = 5
    n_features: int = 50
    has_known_risk: ClassVar[bool] = True

    @staticmethod
    def from_data(name: str, features: Any, labels: Any, *, ignore: Iterable[Hashable] | None = None) -> TableTask:
        """Make a task of a two-class table, which then serves as the population.

        Each instance draws its learning rows without replacement, and its test rows from the others with replacement.
        Missing numbers are imputed, text is one-hot encoded (20 columns at most), and all columns are standardised,
        each time on the fit's own rows. The positive class is 1, or else the rarer one.

        Args:
            name: The task's name in the results.
            features: An array, a data frame or the path of a file; at most a million rows and 1,000 columns.
            labels: Each row's class, or the name of that column.
            ignore: Columns to leave out, such as an identifier.
        """
        return TableTask.from_data(name, features, labels, ignore)

    def draw_learning_data(self, n_learn: int, setting: Features, create_rng: CreateRng) -> tuple[Floats, Bools]:
        rng = create_rng("learning")
        features, risk = self.draw(n_learn, setting, rng)
        return features, rng.random(n_learn) < risk

    def draw_population(
        self, learning: Floats, n_rows: int, setting: Features, create_rng: CreateRng
    ) -> tuple[Floats, Floats]:
        return self.draw(n_rows, setting, create_rng("population"))

    def fit_encoder(self, features: Floats) -> Callable[[Floats], Floats]:
        return np.asarray

    def draw(self, n_rows: int, setting: Features, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draw ``n_rows`` rows of features, in the column-major order that prediction needs, and their risks."""
        columns = rng.standard_normal((self.n_features, n_rows), dtype=np.float32)
        if setting == Features.REDUNDANT:
            redundant = columns[self.n_active : 2 * self.n_active]
            redundant *= (1 - _REDUNDANT_CORRELATION**2) ** 0.5
            redundant += _REDUNDANT_CORRELATION * columns[: self.n_active]
        columns.setflags(write=False)
        risk = np.asarray(self.risk(columns.T), dtype=np.float64)
        if risk.shape != (n_rows,) or not np.all((risk >= 0) & (risk <= 1)):
            raise InputError(
                f"risk of task {self.name!r} must return one number from 0 to 1 for each of {n_rows} rows."
            )
        return columns.T, risk
