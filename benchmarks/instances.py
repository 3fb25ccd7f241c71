"""The time for an instance: against a plain loop, and with one worker against two."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits
from xgboost import Booster

import mlesim
from benchmarks.plain import FITTERS
from benchmarks.timing import SEED, Figure, measure_seconds
from mlesim.simulation import catalogue, runner
from mlesim.simulation.generator import InstanceGenerator

N_INSTANCES, N_SAMPLED_CONFIGURATIONS = 24, 6
LIBRARY_CALLS = {LogisticRegression: "fit", DecisionTreeClassifier: "fit", LinearSVC: "fit", Booster: "update"}
IN_LIBRARIES = "In the libraries' fitting calls"


def time_plain_loop(generator: InstanceGenerator) -> float:
    """Seconds for one instance, extrapolated from the first ``N_SAMPLED_CONFIGURATIONS`` of each family."""
    population, seconds = np.ascontiguousarray(generator.population[0], dtype=np.float64), 0.0
    for family in mlesim.FAMILIES:
        for seed, configuration in enumerate(generator.draw_configurations(family)[:N_SAMPLED_CONFIGURATIONS]):
            for rows in (slice(generator.n_train), slice(None)):
                start = time.perf_counter()
                FITTERS[family.name](*generator.get_learning_rows(rows), configuration, seed).predict(population)
                seconds += time.perf_counter() - start
    return seconds * generator.design.n_configurations / N_SAMPLED_CONFIGURATIONS


def profile_instance(design: mlesim.Design, index: int) -> Counter:
    """Seconds by step, for one instance with every hold-out study. `IN_LIBRARIES` overlaps the other steps."""
    seconds_by_step: Counter = Counter()
    studies = list(catalogue.build_studies(None, design, []).values())

    def wrap_with_timer(function: Callable[..., Any], get_step: Callable[..., str]) -> Callable[..., Any]:
        def call_function(*arguments: Any, **options: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments, **options)
            seconds_by_step[get_step(*arguments)] += time.perf_counter() - start
            return result

        return call_function

    fit_candidates = wrap_with_timer(
        InstanceGenerator.fit_candidates, lambda _, family, *rest: f"Fitting {family.name}"
    )
    # The rows are generated lazily, so formatting them includes the time of the rules.
    format_csv = wrap_with_timer(runner.format_csv, lambda _: "Rules and inference of all studies")
    with ExitStack() as stack:
        stack.enter_context(patch.object(InstanceGenerator, "fit_candidates", fit_candidates))
        stack.enter_context(patch.object(runner, "format_csv", format_csv))
        for owner, name in LIBRARY_CALLS.items():
            stack.enter_context(
                patch.object(owner, name, wrap_with_timer(getattr(owner, name), lambda *_: IN_LIBRARIES))
            )
        total_seconds = measure_seconds(runner.run_job, SEED, index, studies, None, False, design)
    seconds_by_step["Drawing and scoring"] = total_seconds - seconds_by_step.total() + seconds_by_step[IN_LIBRARIES]
    return seconds_by_step


def time_simulation(n_instances: int, workers: int, design: mlesim.Design) -> float:
    with tempfile.TemporaryDirectory() as directory:
        options = {"seed": SEED, "workers": workers, "design": design, "progress": False}
        return measure_seconds(mlesim.simulate, n_instances, directory, **options)


def measure() -> tuple[list[Figure], pd.DataFrame]:
    design, seconds_by_step, plain_seconds = mlesim.Design(), Counter(), 0.0
    # Warm up: imports and compilation happen once in a run of any length.
    for workers in (1, 2):
        time_simulation(4, workers, mlesim.Design(tasks=mlesim.TASKS[:1], n_configurations=10))
    parallel_seconds = time_simulation(N_INSTANCES, 2, design)
    # Interleaved, so that a change in the machine's speed affects both measurements equally.
    for index in range(N_INSTANCES):
        seconds_by_step.update(profile_instance(design, index))
        with threadpool_limits(1):
            plain_seconds += time_plain_loop(InstanceGenerator(design, SEED, index))
    library_seconds, serial_seconds = seconds_by_step.pop(IN_LIBRARIES), seconds_by_step.total()
    profile = pd.DataFrame(seconds_by_step.most_common(), columns=["step", "seconds"])
    return [
        Figure("An instance with one worker", serial_seconds / N_INSTANCES, "s"),
        Figure("An instance in the plain loop", plain_seconds / N_INSTANCES, "s"),
        Figure("A round, against the plain loop", plain_seconds / serial_seconds, "×", "10"),
        Figure("Time outside the libraries' fitting calls", 100 * (1 - library_seconds / serial_seconds), "%", "12"),
        Figure("An instance with two workers", parallel_seconds / N_INSTANCES, "s"),
        Figure("Two workers against one", serial_seconds / parallel_seconds, "×", "1.8"),
    ], profile.assign(share=100 * profile["seconds"] / serial_seconds, seconds=profile["seconds"] / N_INSTANCES)
