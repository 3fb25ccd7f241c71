"""The study on real data: a pilot that selects the data sets, and the simulation into data/real."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import mlesim
from experiments import stored
from experiments.real_data_sets import DATA_SETS, DataSet

INSTANCE_COUNT, CROSS_VALIDATED_COUNT = 1200, 240
MIN_ROWS, MIN_PILOT_GAIN = 10_000, 0.02
PILOT_ROWS, PILOT_DRAWS = 400, 10


def run_pilot(data_set: DataSet) -> Iterator[dict[str, Any]]:
    """The mean true accuracy of the better of two untuned models. It uses no candidate and no rule of the study."""
    features, labels = data_set.load()
    task, rng = mlesim.Task.from_data(data_set.name, features, labels), np.random.default_rng(0)
    models = LogisticRegression(max_iter=1000), RandomForestClassifier(random_state=0)
    accuracies = []
    for _ in range(PILOT_DRAWS):
        learning, population = np.split(rng.permutation(len(labels)), [PILOT_ROWS])
        encode_rows = task.fit_encoder(learning)
        training, test = ((encode_rows(rows), task.labels[rows]) for rows in (learning, population))
        accuracies.append([model.fit(*training).score(*test) for model in models])
    best = np.array(accuracies)[:, np.mean(accuracies, axis=0).argmax()]
    yield {
        "task": data_set.name,
        "n_rows": len(labels),
        "n_features": features.shape[1],
        "prevalence": labels.mean(),
        "pilot_gain": best.mean() - max(labels.mean(), 1 - labels.mean()),
        "pilot_gain_error": best.std(ddof=1) / np.sqrt(PILOT_DRAWS),
    }


def build_design(pilot: pd.DataFrame) -> mlesim.Design:
    names = set(pilot.query("is_included")["task"])
    return mlesim.Design(
        tasks=[mlesim.Task.from_data(each.name, *each.load()) for each in DATA_SETS if each.name in names]
    )


def main() -> None:
    """Run the pilot, and simulate the rounds that data/real lacks."""
    pilot = stored.collect_rows(run_pilot, DATA_SETS)
    pilot["is_included"] = (pilot["n_rows"] >= MIN_ROWS) & (pilot["pilot_gain"] >= MIN_PILOT_GAIN)
    stored.save_table("real_pilot", "data_sets", pilot)
    design, directory = build_design(pilot), stored.get_directory("real")
    studies = ["main", "families", "simple", "sizes", "rules"]
    mlesim.simulate(CROSS_VALIDATED_COUNT, directory, design=design, studies=[*studies, "cv"])
    mlesim.simulate(INSTANCE_COUNT, directory, design=design, studies=studies)
