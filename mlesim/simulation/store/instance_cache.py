"""The instances in a results directory, for studies that are run later.

Kept instances are complete, one file each, and are written by ``simulate(..., keep_instances=True)``. Packed
instances have only the smaller test sets, one file a round, and are small enough for version control.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from lzma import LZMAError
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile

from mlesim.checks import validate_integer
from mlesim.errors import StoreError
from mlesim.simulation.instance import Instance
from mlesim.simulation.store.files import expand_path, read_file, write_atomically
from mlesim.simulation.store.manifest import Manifest
from mlesim.simulation.store.packed_format import decode_round


@dataclass(frozen=True)
class InstanceCache:
    """Paths contain ``manifest.instances_key``, so instances of another seed or design are never found."""

    directory: Path
    manifest: Manifest

    def get_instance_path(self, index: int) -> Path:
        return self.directory / "instances" / self.manifest.instances_key / f"{index:07d}.npz"

    def get_packed_path(self, round_index: int) -> Path:
        return self.directory / "packed" / self.manifest.instances_key / f"round-{round_index:05d}.npz.xz"

    def has_round(self, round_index: int) -> bool:
        paths = map(self.get_instance_path, self.manifest.list_instance_indices(round_index))
        return self.get_packed_path(round_index).exists() or all(path.exists() for path in paths)

    def write_instance(self, index: int, content: bytes) -> None:
        write_atomically(self.get_instance_path(index), content)

    def read_packed_round(self, round_index: int) -> list[Instance]:
        if not (path := self.get_packed_path(round_index)).exists():
            return []
        with _decode_file(path) as content:
            instances = decode_round(content, self.manifest.instances_key)
            if [instance.index for instance in instances] != list(self.manifest.list_instance_indices(round_index)):
                raise ValueError("it holds another round's instances")
        return instances

    def find_instances(self, round_index: int) -> dict[int, Instance]:
        """The round's stored instances by index. One that is both kept and packed has the samples of both."""
        instances = {instance.index: instance for instance in self.read_packed_round(round_index)}
        for index in self.manifest.list_instance_indices(round_index):
            if (path := self.get_instance_path(index)).exists():
                with _decode_file(path) as content:
                    if (instance := Instance.from_bytes(content)).index != index:
                        raise ValueError(f"it holds instance {instance.index}")
                packed = instances.get(index, instance)
                instances[index] = replace(instance, out_of_fold=instance.out_of_fold or packed.out_of_fold)
        return instances

    def read_round(self, round_index: int) -> list[Instance]:
        if len(instances := self.find_instances(round_index)) < self.manifest.n_cells:
            raise StoreError(f"Instances of round {round_index} were removed from {self.directory}.")
        return list(instances.values())


@contextmanager
def _decode_file(path: Path) -> Iterator[bytes]:
    content = read_file(path)
    try:
        yield content
    except (BadZipFile, LZMAError, EOFError, LookupError, RuntimeError, ValueError) as error:
        raise StoreError(
            f"The instance file {path} is damaged: {error}. Restore it, or delete it and simulate again with "
            "keep_instances=True."
        ) from None


def list_instance_loaders(
    directory: str | PathLike[str], subset_size: int | None = None
) -> list[Callable[[], list[Instance]]]:
    """Return a picklable function for each consecutive complete round from 0, which reads that round's instances."""
    cache = InstanceCache(expand_path(directory).absolute(), Manifest.read(directory))
    n_cells = cache.manifest.n_cells
    n_stored = n_cells * next(index for index in count() if not cache.has_round(index))
    n_requested = max(n_stored, n_cells) if subset_size is None else validate_integer("subset_size", subset_size)
    if n_requested > n_stored:
        raise StoreError(
            f"{directory} keeps {n_stored} instances, and {n_requested} are required. Add them with "
            f"`mlesim simulate --instances {n_requested} --out {directory} --seed {cache.manifest.seed} "
            "--keep-instances` (for your own design, mlesim.simulate with keep_instances=True)."
        )
    return [partial(cache.read_round, index) for index in range(cache.manifest.count_rounds(n_requested))]


def load_instances(path: str | PathLike[str], *, subset_size: int | None = None) -> Iterator[Instance]:
    """Iterate over the instances in a results directory, in index order.

    Args:
        path: A directory with packed instances, such as ``data``, which have test sets of up to 800 rows; or one
            that ``simulate(..., keep_instances=True)`` wrote, whose instances have all test sets.
        subset_size: Load only the first ``subset_size`` instances, rounded up to a complete round.
    """
    return chain.from_iterable(load_round() for load_round in list_instance_loaders(path, subset_size))
