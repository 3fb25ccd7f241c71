"""Competitions among the study's candidates: 200 test rows give the public score, the true accuracy the private one."""

from typing import NamedTuple

import numpy as np

import mlesim
from experiments import stored
from experiments.instances import CROSS_VALIDATED_COUNT, map_instances
from experiments.trials import Rows
from mlesim.arrays import Bools, Floats

N_PUBLIC_ROWS, N_TOP_MODELS = 200, 10


class Leaderboard(NamedTuple):
    """Accuracies in percent, in submission order. ``pooled`` is on the public and the out-of-fold rows together."""

    public_correct: Bools
    public: Floats
    private: Floats
    cv: Floats
    pooled: Floats

    @classmethod
    def from_instance(cls, instance: mlesim.Instance) -> Leaderboard:
        assert instance.out_of_fold is not None
        public = instance.tests[N_PUBLIC_ROWS].correct[:, instance.tie_order]
        out_of_fold = instance.out_of_fold.correct[:, instance.tie_order]
        return cls(
            public_correct=public,
            public=100 * public.mean(axis=0),
            private=100 * instance.learn.accuracy[instance.tie_order],
            cv=100 * out_of_fold.mean(axis=0),
            pooled=100 * np.vstack([public, out_of_fold]).mean(axis=0),
        )


def compare_ranks(instance: mlesim.Instance) -> Rows:
    scores = Leaderboard.from_instance(instance)
    order = np.argsort(-scores.public, kind="stable")
    for rank in (1, 2, 5, 10, 20, 50):
        yield {"public_rank": rank, "private_rank": 1 + np.sum(scores.private > scores.private[order[rank - 1]])}


def measure_selection_bias(instance: mlesim.Instance) -> Rows:
    scores = Leaderboard.from_instance(instance)
    for n_submissions in (1, 3, 10, 30, 100, 200):
        leader = scores.public[:n_submissions].argmax()
        yield {"submissions": n_submissions, "overstated": scores.public[leader] - scores.private[leader]}


def compare_final_choices(instance: mlesim.Instance) -> Rows:
    scores = Leaderboard.from_instance(instance)
    first, *others = np.argsort(-scores.pooled, kind="stable")[:N_TOP_MODELS]
    distances = (scores.public_correct[:, others] != scores.public_correct[:, [first]]).sum(axis=0)
    choices = {
        "leaderboard": [scores.public.argmax()],
        "cross-validation": [scores.cv.argmax()],
        "both": [first],
        "best two": [first, others[0]],
        "two similar": [first, others[distances.argmin()]],
        "two diverse": [first, others[distances.argmax()]],
    }
    for name, models in choices.items():
        yield {"choice": name, "regret": scores.private.max() - scores.private[models].max()}


TABLES = {"ranks": compare_ranks, "curse": measure_selection_bias, "choices": compare_final_choices}


def main() -> None:
    for name, function in TABLES.items():
        stored.save_table("leaderboards", name, map_instances(function, CROSS_VALIDATED_COUNT))
