"""The study's shipped instances, for the experiments that need more than its rows."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

import mlesim
from experiments import stored
from mlesim.report.book_sources import find_project_root
from mlesim.simulation.store.files import write_atomically
from mlesim.simulation.store.instance_cache import InstanceCache, list_instance_loaders
from mlesim.simulation.store.manifest import Manifest
from mlesim.simulation.store.packed_format import encode_round

INSTANCE_COUNT, CROSS_VALIDATED_COUNT = 960, 480


def map_instances(
    function: Callable[[mlesim.Instance], Iterable[dict[str, Any]]], count: int = INSTANCE_COUNT
) -> pd.DataFrame:
    """The rows that ``function`` gives for each of the first ``count`` instances, with its index and cell."""

    def map_round(load_round: Callable[[], list[mlesim.Instance]]) -> Iterable[dict[str, Any]]:
        for instance in load_round():
            cell = {name: getattr(instance, name) for name in ("task", "features", "n_learn")}
            yield from ({"instance": instance.index} | cell | row for row in function(instance))

    return stored.collect_rows(map_round, list_instance_loaders(find_project_root() / "data", count))


def pack_instances(source_directory: Path, target_directory: Path, max_test_size: int = 800) -> None:
    """Pack the instances of ``source_directory``, without the test sets that have more than ``max_test_size`` rows."""
    manifest = Manifest.read(source_directory)
    for round_index, load_round in enumerate(list_instance_loaders(source_directory)):
        instances = [
            replace(instance, tests={size: test for size, test in instance.tests.items() if size <= max_test_size})
            for instance in load_round()
        ]
        content = encode_round(instances, manifest.instances_key, manifest.design["n_population"])
        write_atomically(InstanceCache(target_directory, manifest).get_packed_path(round_index), content)


def main() -> None:
    """Refit the shipped instances, and pack them into data/."""
    with TemporaryDirectory() as directory:
        mlesim.simulate(CROSS_VALIDATED_COUNT, directory, studies=["cv"], keep_instances=True)
        mlesim.simulate(INSTANCE_COUNT, directory, studies=["families"], keep_instances=True)
        pack_instances(Path(directory), find_project_root() / "data")
