"""Measure every speed target in one run, print the figures, and store them for the book."""

import platform
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import commands, critical_values, instances, metrics, ranking, reading, scale
from mlesim.simulation.store.manifest import get_processor
from mlesim.simulation.workers import resolve_worker_count
from notebooks.experiments import stored


def main() -> None:
    figures = list(commands.measure())
    with threadpool_limits(1):
        figures += critical_values.measure()
    figures += [*metrics.measure(), *ranking.measure()]
    instance_figures, profile = instances.measure()
    measured = pd.DataFrame([*instance_figures, *figures, *scale.measure(Path("data")), *reading.measure()])
    print(measured.round(4).to_string(index=False), profile.round(2).to_string(index=False), sep="\n\n")
    machine = f"{resolve_worker_count(None)} cores ({get_processor()}) under {platform.system()}"
    stored.save_table("speed", "measured", measured.assign(machine=machine))
    stored.save_table("speed", "profile", profile)


if __name__ == "__main__":
    main()
