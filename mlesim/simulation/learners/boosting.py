"""Gradient-boosted trees, fitted by xgboost."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import xgboost

from mlesim.arrays import Bools, Floats
from mlesim.simulation.learners.family import Configuration, Family
from mlesim.simulation.learners.prediction import Split, TreeSum, predict_trees

# These two approximations change the fits; `make shortcuts` measures the effect. With 32 bins, accuracy drops by
# more than 0.0005.
_MAX_BINS = 64
_EARLY_STOPPING_ROUNDS = 20
_MARGIN_TOLERANCE = 1e-5
# A text dump lists nodes in preorder, as `0:[f2<-0.35] yes=1,no=2` or `1:leaf=-0.3`.
_NODE_PATTERN = re.compile(r":(?:\[f(\d+)<|leaf=)([^\]\n]+)")


class _Booster(xgboost.Booster):
    def _assign_dmatrix_features(self, data: xgboost.DMatrix) -> None:
        """Override a private method to skip the comparison of feature names, which takes a third of each round."""


def sample_configuration(rng: np.random.Generator, prevalence: float) -> Configuration:
    return {
        "rounds": int(rng.integers(1, 1000, endpoint=True)),
        "max_depth": int(rng.integers(1, 10, endpoint=True)),
        "eta": rng.uniform(0.001, 0.6),
        "gamma": rng.uniform(0, 10),
        "colsample_bytree": rng.uniform(0.3, 0.7),
        "min_child_weight": int(rng.integers(0, 20, endpoint=True)),
        "subsample": rng.uniform(0.25, 1),
    }


def build_parameters(configuration: Configuration, seed: int) -> dict[str, Any]:
    parameters = {name: value for name, value in configuration.items() if name != "rounds"}
    return parameters | {"objective": "binary:logistic", "base_score": 0.5, "seed": seed, "nthread": 1}


def train_booster(matrix: xgboost.DMatrix, configuration: Configuration, seed: int) -> xgboost.Booster:
    """Boost for the configured rounds, or until a block of ``_EARLY_STOPPING_ROUNDS`` rounds has no split."""
    booster = _Booster(build_parameters(configuration, seed) | {"max_bin": _MAX_BINS}, [matrix])
    previous_margins = np.zeros(matrix.num_row())
    for iteration in range(configuration["rounds"]):
        booster.update(matrix, iteration)
        if (iteration + 1) % _EARLY_STOPPING_ROUNDS == 0:
            # Trees without a split add the same constant to every row's margin.
            margins = booster.predict(matrix, output_margin=True, validate_features=False)
            if np.ptp(margins - previous_margins) < _MARGIN_TOLERANCE:
                break
            previous_margins = margins
    return booster


def convert_booster(booster: xgboost.Booster) -> TreeSum:
    model = TreeSum()
    for tree in booster.get_dump():
        model.add_tree(_read_node(iter(_NODE_PATTERN.findall(tree))))
    return model


def _read_node(nodes: Iterator[tuple[str, str]]) -> Split | float:
    feature, value = next(nodes)
    return Split(int(feature), float(value), _read_node(nodes), _read_node(nodes)) if feature else float(value)


def fit_models(
    features: Floats, labels: Bools, configurations: Sequence[Configuration], seeds: Sequence[int]
) -> list[TreeSum]:
    matrix = xgboost.DMatrix(features, labels, nthread=1)
    return [convert_booster(train_booster(matrix, *arguments)) for arguments in zip(configurations, seeds, strict=True)]


BOOSTING = Family("XGB", sample_configuration, fit_models, predict_trees)
