"""The first call of every notebook: validate its parameters, and load or simulate the study's results."""

import hashlib
import site
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from mlesim.analysis.decisions import convert_level
from mlesim.checks import validate_integer
from mlesim.errors import StoreError
from mlesim.inference.hypothesis import DEFAULT_ALPHA
from mlesim.report.book_sources import PACKAGE_DIRECTORY, SETTINGS_FILE, find_project_root, read_project_settings
from mlesim.report.parameters import NotebookParameters
from mlesim.simulation.constants import DELTA, StudyName
from mlesim.simulation.store.manifest import FILE_NAME, Manifest, get_environment
from mlesim.simulation.store.reading import count_rounds_to_load, load_results
from mlesim.simulation.store.shards import read_body
lazy from mlesim.simulation.runner import simulate


def initialize_notebook(namespace: Mapping[str, Any]) -> None:
    """Validate the project and the parameters in ``namespace``, and make the `experiments` package importable."""
    project_root = find_project_root()
    read_project_settings(project_root)
    site.addsitedir(str(project_root / "notebooks"))
    NotebookParameters.from_notebook(namespace)


def load_study_results(namespace: Mapping[str, Any], *, use_published_test: bool = False) -> StudyResults:
    """With ``use_published_test``, the parameters ``alpha`` and ``delta`` are ignored."""
    initialize_notebook(namespace)
    parameters = NotebookParameters.from_notebook(namespace)
    return StudyResults(replace(parameters, alpha=DEFAULT_ALPHA, delta=DELTA) if use_published_test else parameters)


class StudyResults:
    """The results that a notebook reports on. Each study is loaded on first use."""

    def __init__(self, parameters: NotebookParameters) -> None:
        project_root = find_project_root()
        settings = read_project_settings(project_root)
        self.directory = project_root / Path(parameters.data_dir).expanduser()
        is_stored = (self.directory / FILE_NAME).is_file()
        if settings and parameters.data_dir == "data" and not is_stored:
            # A directory from `mlesim init` simulates until it has stored results.
            size = parameters.subset_size or settings.get("subset_size")
            size = validate_integer(f"subset_size in {SETTINGS_FILE}", size)
            parameters = replace(parameters, simulate=True, subset_size=size)
        if parameters.simulate:
            self.directory = _simulate_cached(parameters, project_root)
        elif not is_stored:
            raise StoreError(
                f"{self.directory} has no {FILE_NAME}. Set data_dir (MLESIM_DATA_DIR) to a results directory, or "
                "simulate with MLESIM_SIMULATE=1 MLESIM_SUBSET_SIZE=48 (in papermill, -p simulate 1 -p subset_size 48)."
            )
        self.parameters, self.manifest = parameters, Manifest.read(self.directory)
        self._load_study = cache(self._read_study)
        self.alpha, self.alpha_percent = parameters.alpha, round(100 * parameters.alpha, 9)
        self.delta_points = round(100 * parameters.delta, 9)
        # The design's test size nearest to 400, which the text quotes.
        self.typical_n_eval: int = min(self.manifest.design["n_eval"], key=lambda size: abs(size - 400))
        self.n_instances = self.manifest.n_cells * self._count_rounds("main")
        if not self.n_instances:
            raise StoreError(f"{self.directory} holds 0 complete rounds. Run `mlesim simulate` until it stores one.")

    @property
    def has_published_test(self) -> bool:
        return (self.alpha, self.parameters.delta) == (DEFAULT_ALPHA, DELTA)

    @property
    def main(self) -> pd.DataFrame:
        return self._load_study("main")

    def get_study(self, name: str) -> pd.DataFrame | None:
        """Return the study's rows, or None if it has none."""
        entry = self.manifest.studies.get(name)
        return self._load_study(name) if entry and entry.n_instances else None

    def verify_shards(self) -> None:
        """Read every shard in the subset, and raise `StoreError` for a missing or damaged one."""
        for study in self.manifest.studies:
            for round_index in range(self._count_rounds(study)):
                read_body(self.directory, self.manifest, study, round_index)

    def describe_basis(self) -> str:
        origin = "simulated for this build" if self.parameters.simulate else "from the stored results"
        test = f" It uses α = {self.alpha_percent:g}%, and δ = {self.delta_points:g} points for power."
        return (
            f"*This page rests on {self.n_instances:,} instances, {origin}, unless it says otherwise."
            f"{'' if self.has_published_test else test} "
            "“±” marks one Monte Carlo standard error; figures' bands and error bars are 95% intervals.*"
        )

    def describe_instance_count(self, rows: pd.DataFrame) -> str:
        """Return " (in N instances)" if ``rows`` has another instance count than the page, or else ""."""
        n_instances = rows["instance"].nunique()
        return "" if n_instances == self.n_instances else f" (in {n_instances:,} instances)"

    @staticmethod
    def describe_missing_study(name: str) -> str:
        return (
            f"These results lack the study `{name}`; add it to a results directory with "
            f"`mlesim simulate --instances N --out DIR --study {name}`."
        )

    def _read_study(self, name: str) -> pd.DataFrame:
        rows = load_results(self.directory, name, subset_size=self.parameters.subset_size)
        # In rules and cv the final model depends on the level and the benchmark, so they keep their own.
        is_converted = self.alpha != DEFAULT_ALPHA and name not in (StudyName.RULES, StudyName.CV)
        return convert_level(rows, self.alpha) if is_converted else rows

    def _count_rounds(self, study: str) -> int:
        return count_rounds_to_load(self.directory, self.manifest, study, self.parameters.subset_size)


def _simulate_cached(parameters: NotebookParameters, project_root: Path) -> Path:
    """Simulate into a directory keyed on the seed, the library versions and the package's source."""
    n_instances = parameters.subset_size or 0
    cache_key = hashlib.sha256(f"{parameters.seed} {get_environment()}".encode())
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        cache_key.update(path.read_bytes())
    directory = project_root / ".simulated" / cache_key.hexdigest()[:12]
    with FileLock(directory.with_suffix(".lock")):
        studies = Manifest.read(directory).studies.values() if (directory / FILE_NAME).exists() else ()
        if min((entry.n_instances for entry in studies), default=0) < n_instances:
            simulate(n_instances, directory, seed=parameters.seed, workers=parameters.workers)
    return directory
