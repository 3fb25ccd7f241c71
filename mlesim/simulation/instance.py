"""The `Instance` type: the results of all fits on one simulated data set, which are the studies' only input."""

import io
import json
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from mlesim.arrays import Bools, Floats, Ints


class Sample(NamedTuple):
    """Labels, and whether each candidate (column) is correct on each row."""

    labels: Bools
    correct: Bools

    @classmethod
    def from_classes(cls, classes: Bools, labels: Bools) -> Self:
        """``classes`` holds the predicted classes, one row for each candidate."""
        return cls(labels, np.ascontiguousarray((classes == labels).T))


class Truth(NamedTuple):
    """Each candidate's performance on the population."""

    accuracy: Floats
    sensitivity: Floats
    specificity: Floats


_METADATA_FIELDS = ("index", "task", "features", "n_learn", "prevalence", "theta_opt", "families", "configurations")
_TEST_PREFIX = "test_"


@dataclass(frozen=True)
class Instance:
    """One simulated data set, with its candidates' results and their true accuracies.

    Attributes:
        index: The instance's index, from 0.
        task: Its task's name.
        features: Its feature setting.
        n_learn: Its number of learning rows.
        prevalence: The population's proportion of positives.
        theta_opt: The accuracy of the best possible classifier; NaN for a table.
        families: Each candidate's family.
        configurations: Each candidate's hyperparameters.
        tie_order: The candidates in a random order, which breaks every tie.
        validation: The training fits on the validation rows, as ``labels`` and ``correct``.
        tests: The learning fits on the test set of each size.
        train: True ``accuracy``, ``sensitivity`` and ``specificity`` of the training fits.
        learn: The same for the learning fits.
        out_of_fold: Cross-validated results on all learning rows, or None if no study needed them.
    """

    index: int
    task: str
    features: str
    n_learn: int
    prevalence: float
    theta_opt: float
    families: list[str]
    configurations: list[dict[str, Any]]
    tie_order: Ints
    validation: Sample
    tests: dict[int, Sample]
    train: Truth
    learn: Truth
    out_of_fold: Sample | None = None

    @property
    def metadata(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _METADATA_FIELDS}

    @property
    def samples(self) -> dict[str, Sample]:
        """All samples, by their names in the storage formats."""
        samples = {"validation": self.validation} | ({"out_of_fold": self.out_of_fold} if self.out_of_fold else {})
        return samples | {f"{_TEST_PREFIX}{size}": sample for size, sample in self.tests.items()}

    @classmethod
    def from_parts(
        cls, metadata: dict[str, Any], tie_order: Ints, samples: dict[str, Sample], train: Floats, learn: Floats
    ) -> Self:
        test_names = [name for name in samples if name.startswith(_TEST_PREFIX)]
        return cls(
            **metadata,
            tie_order=tie_order,
            validation=samples["validation"],
            tests={int(name.removeprefix(_TEST_PREFIX)): samples[name] for name in test_names},
            train=Truth(*train),
            learn=Truth(*learn),
            out_of_fold=samples.get("out_of_fold"),
        )

    def to_bytes(self) -> bytes:
        """Serialize as an .npz archive. The array names are part of the storage format."""
        arrays: dict[str, Any] = {
            "facts": json.dumps(self.metadata, default=repr).encode(),
            "tie_order": self.tie_order,
            "train": self.train,
            "learn": self.learn,
        }
        arrays |= {name: np.packbits(np.column_stack(sample), axis=1) for name, sample in self.samples.items()}
        buffer = io.BytesIO()
        np.savez(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as archive:
            arrays = dict(archive)
        metadata, tie_order, train, learn = map(arrays.pop, ("facts", "tie_order", "train", "learn"))
        bits = {
            name: np.unpackbits(array, axis=1, count=1 + len(tie_order)).view(bool) for name, array in arrays.items()
        }
        samples = {name: Sample(array[:, 0], array[:, 1:]) for name, array in bits.items()}
        return cls.from_parts(json.loads(metadata.item()), tie_order, samples, train, learn)
