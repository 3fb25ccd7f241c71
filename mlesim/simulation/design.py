"""The `Design` type: the tasks, sample sizes and learner families from which instances are generated."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from mlesim.checks import MAX_MODELS, validate_choice, validate_integer, validate_unique
from mlesim.errors import InputError
from mlesim.simulation.fingerprint import compute_fingerprint
from mlesim.simulation.learners.boosting import BOOSTING
from mlesim.simulation.learners.cart import CART
from mlesim.simulation.learners.elastic_net import ELASTIC_NET
from mlesim.simulation.learners.family import Family
from mlesim.simulation.learners.svm import SVM
from mlesim.simulation.tasks import TASKS, Features, Task
from mlesim.simulation.tasks.table import TableTask

# Increment this whenever the same seed would give other fits, and remake the stored results.
METHOD_VERSION = 1
FAMILIES = (ELASTIC_NET, CART, SVM, BOOSTING)
SIZES_N_EVAL = (50, 100, 200, 400)
_MAX_ROWS = 1_000_000
_SYNTHETIC_FEATURES = (Features.INDEPENDENT, Features.REDUNDANT)


class Cell(NamedTuple):
    task: Task | TableTask
    features: Features
    n_learn: int

    def __str__(self) -> str:
        return f"task {self.task.name}, features {self.features}, n_learn {self.n_learn}"


@dataclass(frozen=True, kw_only=True)
class Design:
    """The published design, or your own if you pass any argument.

    Attributes:
        tasks: The prediction tasks: either formulas, or tables from `Task.from_data`, which ignore ``features`` and
            ``n_population``.
        features: ``"I"`` for independent features, ``"R"`` for redundant ones.
        n_learn: Numbers of learning rows; three quarters train and one quarter validates.
        n_eval: Numbers of test rows.
        families: The learner families.
        n_configurations: Random configurations of each family; at most 1,000 candidates in all.
        n_population: Rows on which true accuracies are computed. Each size is at most a million.
    """

    tasks: Sequence[Task | TableTask] = TASKS
    features: Sequence[Features | str] = _SYNTHETIC_FEATURES
    n_learn: Sequence[int] = (400, 800)
    n_eval: Sequence[int] = (100, 200, 400, 800, 8000)
    families: Sequence[Family] = FAMILIES
    n_configurations: int = 50
    n_population: int = 100_000

    def __post_init__(self) -> None:
        for name in ("tasks", "features", "n_learn", "n_eval", "families"):
            if not hasattr(getattr(self, name), "__len__"):
                raise InputError(f"{name} must be a list, even with one entry; got {getattr(self, name)!r}.")
        validate_unique("tasks", [task.name for task in self.tasks])
        validate_unique("families", [family.name for family in self.families])
        validate_unique("features", self._feature_settings)
        validate_unique("n_learn", [validate_integer("n_learn", n, 4, _MAX_ROWS) for n in self.n_learn])
        validate_unique("n_eval", [validate_integer("n_eval", n, 1, _MAX_ROWS) for n in self.n_eval])
        validate_integer("n_configurations", self.n_configurations, 1, MAX_MODELS // len(self.families))
        validate_integer("n_population", self.n_population, 1, _MAX_ROWS)
        if len({task.has_known_risk for task in self.tasks}) > 1:
            raise InputError("tasks mixes formulas and tables. Simulate each kind into its own directory.")
        for task in self.tasks:
            if isinstance(task, TableTask):
                if len(task.labels) < 2 * max(self.n_learn):
                    raise InputError(
                        f"Task {task.name!r} has {len(task.labels):,} rows. {max(self.n_learn):,} learning rows "
                        f"require at least {2 * max(self.n_learn):,}, so that as many remain for the population."
                    )
            elif Features.OBSERVED in self._feature_settings:
                raise InputError(f"features must be I or R for task {task.name!r}; got {self.features!r}.")
            elif Features.REDUNDANT in self._feature_settings and 2 * task.n_active > task.n_features:
                raise InputError(
                    f"Redundant features require n_features ≥ 2 × n_active; task {task.name!r} has "
                    f"n_features={task.n_features} and n_active={task.n_active}."
                )

    @property
    def _feature_settings(self) -> list[Features]:
        if not self.tasks[0].has_known_risk:
            return [Features.OBSERVED]
        return [validate_choice("features", setting, Features) for setting in self.features]

    @property
    def cells(self) -> list[Cell]:
        return [Cell(*cell) for cell in product(self.tasks, self._feature_settings, map(int, self.n_learn))]

    def get_cell(self, index: int) -> Cell:
        return self.cells[index % len(self.cells)]

    @property
    def test_sizes(self) -> list[int]:
        return sorted({*map(int, self.n_eval), *SIZES_N_EVAL})

    def serialize(self) -> dict[str, Any]:
        return {
            "method_version": METHOD_VERSION,
            "tasks": {task.name: _identify_task(task) for task in self.tasks},
            "features": [str(setting) for setting in self._feature_settings],
            "n_learn": [int(n) for n in self.n_learn],
            "n_eval": [int(n) for n in self.n_eval],
            "families": {family.name: compute_fingerprint(family, family in FAMILIES) for family in self.families},
            "n_configurations": int(self.n_configurations),
            "n_population": int(self.n_population),
        }


def _identify_task(task: Task | TableTask) -> str:
    return task.compute_checksum() if isinstance(task, TableTask) else compute_fingerprint(task, task in TASKS)
