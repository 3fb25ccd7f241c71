"""The validated options of a claim, which `plan` and `evaluate` share."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np

from mlesim.checks import validate_choice, validate_proportion
from mlesim.errors import InputError
from mlesim.inference.hypothesis import Hypothesis, Null
from mlesim.inference.method import Method
from mlesim.metrics.estimation import Scorer

_MIN_ALPHA = 1e-6


class ColumnNames(NamedTuple):
    estimate: str
    corrected: str
    lower: str
    upper: str


@dataclass(frozen=True)
class ClaimOptions:
    """``benchmark`` and ``margin`` are pairs for a metric with two endpoints."""

    benchmark: Null | None
    comparator: Hashable | None
    margin: Null
    alpha: float
    method: Method
    scorer: Scorer

    @classmethod
    def from_arguments(
        cls,
        benchmark: object,
        comparator: Hashable | None,
        margin: object,
        alpha: object,
        method: object,
        scorer: Scorer,
    ) -> Self:
        if benchmark is not None and comparator is not None:
            raise InputError(f"Pass benchmark= or comparator=, not both; got {benchmark!r} and {comparator!r}.")
        options = cls(
            None if benchmark is None else validate_threshold("benchmark", benchmark, scorer),
            comparator,
            validate_threshold("margin", margin, scorer),
            validate_alpha(alpha),
            validate_choice("method", method, Method),
            scorer,
        )
        if np.any(options.margin) and comparator is None:
            raise InputError(f"margin of {margin} needs a comparator. With a benchmark, relax the benchmark itself.")
        return options

    @property
    def has_comparator(self) -> bool:
        return self.comparator is not None

    @property
    def sign(self) -> int:
        return self.scorer.sign

    @property
    def null(self) -> Null | None:
        """The value to beat, on the scale of the result's table."""
        return _scale(self.margin, -self.sign) if self.has_comparator else self.benchmark

    @property
    def column_names(self) -> list[ColumnNames]:
        """The columns of each endpoint in a result's table."""
        names = [endpoint.name for endpoint in self.scorer.metric.endpoints]
        if len(names) == 1:
            return [ColumnNames(*ColumnNames._fields)]
        return [ColumnNames(name, *(f"{name}_{field}" for field in ColumnNames._fields[1:])) for name in names]

    def list_nulls(self) -> list[float]:
        """`null` for each endpoint; empty with nothing to beat."""
        return [] if self.null is None else np.atleast_1d(self.null).tolist()

    def create_hypothesis(self, model_names: list[Hashable]) -> Hypothesis:
        """One contrast for each column of a table but the comparator's."""
        models = [column for column, name in enumerate(model_names) if name != self.comparator]
        if self.comparator is None:
            null = None if self.benchmark is None else _scale(self.benchmark, self.sign)
            return Hypothesis.from_benchmark(models, null, self.alpha)
        return Hypothesis.from_comparator(models, model_names.index(self.comparator), self.margin, self.alpha)

    def to_dict(self) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in ("benchmark", "comparator", "margin", "alpha")}
        return settings | {"method": str(self.method)} | self.scorer.to_dict()


def validate_alpha(alpha: object) -> float:
    return validate_proportion("alpha", alpha, _MIN_ALPHA, 0.5, include_minimum=True)


def _scale(value: Null, factor: int) -> Null:
    # Adding 0.0 turns −0.0 into 0.0.
    return tuple(factor * each + 0.0 for each in value) if isinstance(value, tuple) else factor * value + 0.0


def validate_threshold(name: str, value: object, scorer: Scorer) -> Null:
    """One value for each endpoint. A single margin serves them all."""
    endpoints = [endpoint.name for endpoint in scorer.metric.endpoints]
    values = list(value) if isinstance(value, tuple | list | np.ndarray) else [value]
    values *= len(endpoints) if name == "margin" and len(values) == 1 else 1
    if len(values) != len(endpoints):
        expected = f"a pair ({', '.join(endpoints)})" if len(endpoints) > 1 else "one number"
        raise InputError(f"{name} must be {expected} for metric={str(scorer.name)!r}; got {value!r}.")
    maximum = 1 if scorer.metric.is_bounded else inf
    numbers = tuple(validate_proportion(name, each, 0, maximum, include_minimum=name == "margin") for each in values)
    return numbers if len(numbers) > 1 else numbers[0]
