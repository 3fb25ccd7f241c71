"""The `Family` type."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlesim.arrays import Bools, Floats

type Configuration = dict[str, Any]
type Sampler = Callable[[np.random.Generator, float], Configuration]


@dataclass(frozen=True)
class Family:
    """A learning algorithm, with a distribution over its hyperparameters.

    Attributes:
        name: The family's name in the results.
        sample: Draws one configuration, given a generator and the proportion of positives in the training rows.
        fit: ``fit(features, labels, configurations, seeds)`` returns one fitted model for each configuration.
        predict: ``predict(models, features)`` returns their classes, one row for each model.
    """

    name: str
    sample: Sampler
    fit: Callable[[Floats, Bools, Sequence[Configuration], Sequence[int]], list[Any]]
    predict: Callable[[Sequence[Any], Floats], Bools]
