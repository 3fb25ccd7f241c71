"""Add shards to a results directory, so that it can be loaded at any time."""

import zlib
from pathlib import Path
from typing import Any

from mlesim.errors import StoreError
from mlesim.simulation.store.files import read_file, write_atomically
from mlesim.simulation.store.manifest import (
    FILE_NAME,
    Manifest,
    StudyEntry,
    get_environment,
    get_processor,
    list_differences,
)
from mlesim.simulation.store.shards import encode_shard, get_shard_path, list_stored_rounds, read_body


class ResultsWriter:
    """Adds shards to a locked ``directory``, only under the seed, design and study settings in its manifest."""

    def __init__(self, directory: Path, seed: int, design: dict[str, Any], studies: dict[str, dict[str, Any]]) -> None:
        self.directory, self.manifest, self._study_names = directory, Manifest(seed, design), list(studies)
        if (directory / FILE_NAME).exists():
            self._merge_manifest(Manifest.read(directory))
        elif any(directory.glob("*/round-*.csv.gz")):
            raise StoreError(f"{directory} has shards but no {FILE_NAME}. Restore it, or choose another directory.")
        for name, settings in studies.items():
            if name not in self.manifest.studies:
                self.manifest.studies[name] = StudyEntry(settings, get_environment())
                self.manifest.checksums[name] = {}
            self._validate_study(name, settings)

    def _merge_manifest(self, stored: Manifest) -> None:
        # A study without shards starts again: its subdirectory was deleted, or its first round failed.
        studies = {
            name: entry
            for name, entry in stored.studies.items()
            if list_stored_rounds(self.directory / name) or (entry.n_instances and name not in self._study_names)
        }
        if studies:
            self._require_equal("it", *({"seed": each.seed, **each.design} for each in (stored, self.manifest)))
            self.manifest.studies = studies
            self.manifest.checksums = {name: values for name, values in stored.checksums.items() if name in studies}

    def _validate_study(self, name: str, settings: dict[str, Any]) -> None:
        stored = self.manifest.studies[name].settings
        if stored["version"] != settings["version"]:
            others = [other for other in self._study_names if other != name]
            raise StoreError(
                f"Cannot add to {self.directory}: its study {name} has version {stored['version']}, not "
                f"{settings['version']}. To remake it, delete {self.directory / name} and run the same command again."
                + (f" To keep it and extend the other studies, pass studies={others}." if others else "")
            )
        self._require_equal(f"its study {name}", stored, settings)

    def _require_equal(self, subject: str, stored: dict[str, Any], current: dict[str, Any]) -> None:
        if differences := list_differences(stored, current):
            raise StoreError(
                f"Cannot add to {self.directory}: {subject} was made under another {'; '.join(differences)}. "
                "Use the stored settings, or simulate into a new directory."
            )

    def prepare_rounds(self, n_rounds: int) -> list[list[str]]:
        """Validate the stored shards and record their checksums. Return, for each round, the studies to run."""
        missing_studies: list[list[str]] = [[] for _ in range(n_rounds)]
        for name in self._study_names:
            checksums = {
                index: zlib.crc32(read_body(self.directory, self.manifest, name, index))
                for index in list_stored_rounds(self.directory / name)
            }
            self.manifest.checksums[name] = self.manifest.checksums.get(name, {}) | checksums
            if missing_rounds := [index for index in range(n_rounds) if index not in checksums]:
                entry = self.manifest.studies[name]
                self._require_equal(f"its study {name}", entry.environment, get_environment())
                entry.processors = sorted({*entry.processors, get_processor()})
            for index in missing_rounds:
                missing_studies[index].append(name)
        self._write_manifest()
        return missing_studies

    def add_round(self, round_index: int, bodies: dict[str, bytes]) -> None:
        # Checksums are written first, so that the manifest lists every shard even if the process is killed.
        for name, body in bodies.items():
            self.manifest.checksums[name][round_index] = zlib.crc32(body)
        self._write_manifest()
        for name, body in bodies.items():
            columns = self.manifest.studies[name].settings["columns"]
            write_atomically(get_shard_path(self.directory, name, round_index), encode_shard(columns, body))
        self._write_manifest()

    def _write_manifest(self) -> None:
        """Update the instance counts from the shards on disk, which include any from an interrupted run."""
        for name in self._study_names:
            entry = self.manifest.studies[name]
            while get_shard_path(self.directory, name, self.manifest.count_rounds(entry.n_instances)).exists():
                entry.n_instances += self.manifest.n_cells
        path, content = self.directory / FILE_NAME, self.manifest.to_bytes()
        if not path.exists() or read_file(path) != content:
            write_atomically(path, content)
