"""Generate an instance: draw its data, fit its candidates, and compute their true accuracies."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sklearn

from mlesim.arrays import Bools, Floats, Ints
from mlesim.errors import OneClassError
from mlesim.simulation._jit import sum_predicted_positives
from mlesim.simulation.design import Design
from mlesim.simulation.instance import Instance, Sample, Truth
from mlesim.simulation.learners.family import Configuration, Family

N_FOLDS = 5


@dataclass(frozen=True)
class InstanceGenerator:
    """Draws the parts of instance ``index``. Each part has its own random stream, and is independent of call order."""

    design: Design
    seed: int
    index: int

    def create_rng(self, stream_key: str) -> np.random.Generator:
        """The values of ``stream_key`` are part of the storage format: changing one changes the results."""
        spawn_key = (self.index, zlib.crc32(stream_key.encode()))
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=spawn_key))

    @cached_property
    def learning_data(self) -> tuple[Any, Bools]:
        """The features here and in `population` are the input of an encoder."""
        task, setting, n_learn = self.design.get_cell(self.index)
        return task.draw_learning_data(n_learn, setting, self.create_rng)

    @cached_property
    def population(self) -> tuple[Any, Floats]:
        task, setting, _ = self.design.get_cell(self.index)
        return task.draw_population(self.learning_data[0], self.design.n_population, setting, self.create_rng)

    @property
    def n_train(self) -> int:
        return 3 * self.design.get_cell(self.index).n_learn // 4

    def draw_configurations(self, family: Family) -> list[Configuration]:
        rng = self.create_rng(f"configurations {family.name}")
        _, labels = self.get_learning_rows(slice(self.n_train))
        return [family.sample(rng, float(labels.mean())) for _ in range(self.design.n_configurations)]

    def draw_seeds(self, family: Family, stage: str) -> list[int]:
        rng = self.create_rng(f"fits {family.name} {stage}")
        return rng.integers(2**31, size=self.design.n_configurations).tolist()

    def draw_labelled_rows(self, stream_key: str, *shape: int) -> tuple[Ints, Bools]:
        """Draw population row indices with replacement, and new labels, so that their expected accuracy is θ."""
        rng, (_, risk) = self.create_rng(stream_key), self.population
        rows = rng.integers(len(risk), size=shape)
        return rows, rng.random(shape) < risk[rows]

    def get_learning_rows(self, rows: slice | Ints) -> tuple[Any, Bools]:
        features, labels = self.learning_data[0][rows], self.learning_data[1][rows]
        if labels.all() or not labels.any():
            raise OneClassError(
                f"All {len(labels)} rows of a training sample have class {int(labels[0])}, so no classifier can "
                "be fitted. Increase n_learn, or use a task with a larger minority class."
            )
        return features, labels

    def fit_candidates(self, family: Family, stage: str, features: Floats, labels: Bools) -> list[object]:
        configurations, seeds = self.draw_configurations(family), self.draw_seeds(family, stage)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            return family.fit(features, labels, configurations, seeds)

    def predict_stage(self, stage: str, rows: slice | Ints, *samples: Any) -> Iterator[list[Bools]]:
        """Fit the encoder and all candidates to ``rows``. For each family, yield its classes on each sample."""
        features, labels = self.get_learning_rows(rows)
        features, *encoded = map(self.design.get_cell(self.index).task.fit_encoder(features), (features, *samples))
        for family in self.design.families:
            models = self.fit_candidates(family, stage, features, labels)
            yield [family.predict(models, sample) for sample in encoded]

    def generate_instance(self) -> Instance:
        design, cell = self.design, self.design.get_cell(self.index)
        (features, labels), (population, risk) = self.learning_data, self.population
        validation_rows = slice(self.n_train, None)
        test_sets = {size: self.draw_labelled_rows(f"test {size}", size) for size in design.test_sizes}
        validation_classes, train_metrics, learn_metrics = [], [], []
        test_classes: dict[int, list[Bools]] = {size: [] for size in test_sets}
        for validated, classes in self.predict_stage(
            "train", slice(self.n_train), features[validation_rows], population
        ):
            validation_classes.append(validated)
            train_metrics.append(compute_population_metrics(classes, risk))
        for [classes] in self.predict_stage("learn", slice(None), population):
            learn_metrics.append(compute_population_metrics(classes, risk))
            for size, (rows, _) in test_sets.items():
                test_classes[size].append(classes.take(rows, axis=1))
        return Instance(
            index=self.index,
            task=cell.task.name,
            features=str(cell.features),
            n_learn=cell.n_learn,
            prevalence=float(risk.mean()),
            theta_opt=float(np.maximum(risk, 1 - risk).mean()) if cell.task.has_known_risk else np.nan,
            families=[family.name for family in design.families for _ in range(design.n_configurations)],
            configurations=[entry for family in design.families for entry in self.draw_configurations(family)],
            tie_order=self.create_rng("ties").permutation(len(design.families) * design.n_configurations),
            validation=Sample.from_classes(np.vstack(validation_classes), labels[validation_rows]),
            tests={size: Sample.from_classes(np.vstack(test_classes[size]), test_sets[size][1]) for size in test_sets},
            train=Truth(*np.hstack(train_metrics)),
            learn=Truth(*np.hstack(learn_metrics)),
        )

    def compute_out_of_fold(self) -> Sample:
        features, labels = self.learning_data
        rows = np.arange(len(labels))
        # The rows are independent draws, so consecutive folds are random folds.
        classes = [
            np.vstack(
                [each for [each] in self.predict_stage(f"fold {index}", np.setdiff1d(rows, fold), features[fold])]
            )
            for index, fold in enumerate(np.array_split(rows, N_FOLDS))
        ]
        return Sample.from_classes(np.hstack(classes), labels)


def compute_population_metrics(classes: Bools, risk: Floats) -> Truth:
    """Compute the expected accuracy, sensitivity and specificity of each row of ``classes`` under ``risk``."""
    true_positives, predicted_positives = sum_predicted_positives(classes, risk).T
    positives, negatives = risk.sum(), len(risk) - risk.sum()
    true_negatives = negatives - (predicted_positives - true_positives)
    return Truth((true_positives + true_negatives) / len(risk), true_positives / positives, true_negatives / negatives)
