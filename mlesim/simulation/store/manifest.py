"""The manifest: the settings that produced a directory's rows, their count, and their checksums."""

import hashlib
import json
import platform
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from os import PathLike
from typing import Any, Self

import numpy as np

from mlesim.errors import StoreError
from mlesim.simulation.store.files import expand_path, read_file

FORMAT_VERSION = 1
FILE_NAME = "manifest.json"
_FITTING_LIBRARIES = ("numpy", "scipy", "scikit-learn", "xgboost", "numba")


def get_environment() -> dict[str, str]:
    """The platform and library versions, which must be the same for all rows of a study."""
    return {"platform": f"{platform.system()} {platform.machine()}"} | {
        name: version(name) for name in _FITTING_LIBRARIES
    }


def get_processor() -> str:
    """numpy's name for the processor's highest vector instruction set, on which rounding errors depend."""
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    return [platform.machine(), *extensions.get("baseline", []), *extensions.get("found", [])][-1]


@dataclass
class StudyEntry:
    settings: dict[str, Any]
    environment: dict[str, str]
    processors: list[str] = field(default_factory=list)
    n_instances: int = 0


@dataclass
class Manifest:
    """The field names are keys of the file format.

    ``checksums`` maps a study and a round index to the CRC-32 of that shard's rows. It is optional: mlesim 0.1.0
    does not write it, and ignores it.
    """

    seed: int
    design: dict[str, Any]
    studies: dict[str, StudyEntry] = field(default_factory=dict)
    checksums: dict[str, dict[int, int]] = field(default_factory=dict)

    @property
    def n_cells(self) -> int:
        return len(self.design["tasks"]) * len(self.design["features"]) * len(self.design["n_learn"])

    @property
    def instances_key(self) -> str:
        """A hash of the seed and the design, which together determine the instances."""
        return hashlib.sha256(json.dumps([self.seed, self.design]).encode()).hexdigest()[:12]

    def count_rounds(self, n_instances: int) -> int:
        return -(-n_instances // self.n_cells)

    def list_instance_indices(self, round_index: int) -> range:
        return range(round_index * self.n_cells, (round_index + 1) * self.n_cells)

    def to_bytes(self) -> bytes:
        content = {"format_version": FORMAT_VERSION, "seed": self.seed, "design": self.design}
        content["studies"] = {name: asdict(entry) for name, entry in sorted(self.studies.items())}
        content["checksums"] = {name: dict(sorted(values.items())) for name, values in sorted(self.checksums.items())}
        return json.dumps(content, indent=1).encode() + b"\n"

    @classmethod
    def read(cls, directory: str | PathLike[str]) -> Self:
        path = expand_path(directory) / FILE_NAME
        if not path.is_file():
            raise StoreError(
                f"{directory} holds no results: it has no {FILE_NAME}. Pass another directory, or write results with "
                f"`mlesim simulate --instances 48 --out {directory}`."
            )
        text = read_file(path)
        try:
            content = json.loads(text)
            if (stored_version := content["format_version"]) == FORMAT_VERSION:
                studies = {name: StudyEntry(**entry) for name, entry in content["studies"].items()}
                checksums = {
                    name: {int(index): checksum for index, checksum in values.items()}
                    for name, values in content.get("checksums", {}).items()
                }
                return cls(content["seed"], content["design"], studies, checksums)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise StoreError(f"{path} is damaged ({error!r}). Restore it, or simulate into a new directory.") from None
        raise StoreError(
            f"{path} has format version {stored_version}, and this mlesim reads {FORMAT_VERSION}. Upgrade mlesim."
        )


def list_differences(stored: dict[str, Any], current: dict[str, Any]) -> list[str]:
    # Compared as JSON text, because the order of tasks and families determines the instances.
    return [
        f"{key} (stored: {stored.get(key)}; now: {current.get(key)})"
        for key in stored | current
        if json.dumps(stored.get(key)) != json.dumps(current.get(key))
    ]
