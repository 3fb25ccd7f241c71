from pathlib import Path

import pytest

from mlesim.io.loading import load_table
from mlesim.io.reading import read_predictions


@pytest.fixture(scope="session")
def inputs():
    return Path(__file__).parent.parent / "inputs"


@pytest.fixture(scope="session")
def count_correct():
    """Each model's number of correct rows."""

    def count(labels, predictions, **options):
        table, _ = load_table(labels, predictions, **options)
        return dict(zip(table.model_names, table.correct.sum(axis=0).tolist(), strict=True))

    return count


@pytest.fixture(scope="session")
def read_counts(count_correct):
    def read(path, label="label", missing="error", **options):
        return count_correct(*read_predictions(path, label=label, **options), missing=missing)

    return read


@pytest.fixture
def write_file(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
