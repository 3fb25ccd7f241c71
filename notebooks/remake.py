"""Rerun a stored experiment, and overwrite its results in data/."""

from argparse import ArgumentParser
from importlib import import_module

EXPERIMENTS = (
    "bias_variance",
    "exact_splits",
    "guarantee",
    "instances",
    "leaderboards",
    "leakage",
    "metric_guarantee",
    "metric_populations",
    "pools",
    "promise",
    "ranked_instances",
    "ranks",
    "real",
    "resampling",
    "ties",
    "unlike",
    "variants",
)
# Experiments whose module in experiments/ has another name.
MODULE_NAMES = {"unlike": "additional_tasks"}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EXPERIMENTS)
    name = parser.parse_args().name
    import_module(f"experiments.{MODULE_NAMES.get(name, name)}").main()
