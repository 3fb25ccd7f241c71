"""Makes `jupyter-book build book` run the notebooks with papermill, and write the download of their results."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import papermill
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util import logging
from traitlets.config import Config as KernelConfig

from mlesim.errors import MlesimError
from mlesim.report.book_sources import find_project_root, read_project_settings

# Lazy, so that outdated sources fail the version check before they fail an import.
lazy from mlesim.report.notebook import StudyResults
lazy from mlesim.report.parameters import NotebookParameters, read_environment_parameters
lazy from mlesim.simulation.store.manifest import FILE_NAME

_LOGGER = logging.getLogger(__name__)
_MAX_KERNELS = 4
_KERNEL_CONFIG = KernelConfig({"KernelManager": {"transport_encryption": "auto"}})


def execute_notebook(source: Path, output_directory: Path, parameters: dict[str, str]) -> None:
    try:
        papermill.execute_notebook(
            source,
            output_directory / source.name,
            parameters,
            progress_bar=False,
            config=_KERNEL_CONFIG,
            request_save_on_cell_execute=False,
            # A kernel is interrupted before it is shut down, and would log that as an error.
            extra_arguments=["--log-level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        raise MlesimError(f"notebooks/{source.name} failed in cell {error.cell_index}:\n{error}") from None
    except RuntimeError as error:
        # nbclient's DeadKernelError, or jupyter_client's error for a kernel that does not start.
        raise MlesimError(
            f"The kernel of notebooks/{source.name} failed: {error}. If memory ran out, lower MLESIM_SUBSET_SIZE."
        ) from None
    _LOGGER.info("ran notebooks/%s", source.name)


def execute_notebooks(project_root: Path, parameters: dict[str, str]) -> None:
    """Run notebooks/*.ipynb into book/notebooks/, one single-threaded kernel per core."""
    output_directory = project_root / "book" / "notebooks"
    shutil.rmtree(output_directory, ignore_errors=True)
    output_directory.mkdir()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # The largest notebooks tend to be the slowest, so starting them first balances the kernels' load.
    sources = sorted(project_root.glob("notebooks/*.ipynb"), key=lambda path: -path.stat().st_size)
    with ThreadPoolExecutor(min(_MAX_KERNELS, os.process_cpu_count() or 1)) as pool:
        # map cancels the pending notebooks when one raises.
        list(pool.map(lambda source: execute_notebook(source, output_directory, parameters), sources))


def prepare_build(app: Sphinx, config: Config) -> None:
    project_root = Path(app.srcdir).parent
    config.external_toc_path = str(project_root / "_toc.yml")
    os.chdir(project_root)
    try:
        read_project_settings(project_root)
        parameters = read_environment_parameters(os.environ)
        results = StudyResults(NotebookParameters.from_mapping(parameters))
        results.verify_shards()
        execute_notebooks(project_root, parameters)
    except MlesimError as error:
        sys.exit(f"The book was not built. {error}")
    app.connect("build-finished", lambda app, error: write_results_archive(results, Path(app.outdir) / "results.zip"))
    # Sphinx only warns about a missing glue key or link target.
    app.warningiserror = True


def write_results_archive(results: StudyResults, path: Path) -> None:
    """Write the Manual's download: the manifest, the shards and the experiments' tables, without instances."""
    directory = results.directory
    shards = (shard for study in results.manifest.studies for shard in sorted(directory.glob(f"{study}/*.csv.gz")))
    with ZipFile(path, "w", strict_timestamps=False) as archive:
        for member in (directory / FILE_NAME, *shards):
            archive.write(member, Path("data", member.relative_to(directory)))
        root = find_project_root()
        # An experiment is either tables, or a results directory of its own.
        for pattern in ("data/*/*.csv.gz", f"data/*/{FILE_NAME}", "data/*/*/round-*.csv.gz"):
            for member in sorted(root.glob(pattern)):
                if not member.relative_to(root).full_match("data/*/round-*"):
                    archive.write(member, member.relative_to(root))


def hide_injected_cell(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname.startswith("notebooks/"):
        source[0] = source[0].replace('"injected-parameters"', '"remove-cell"')


def list_outdated_pages(app: Sphinx, env: Any, *changes: set[str]) -> list[str]:
    """Rebuild every page, because Markdown pages include values that the notebooks glue."""
    return sorted(env.found_docs)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("config-inited", prepare_build, priority=400)
    app.connect("source-read", hide_injected_cell)
    app.connect("env-get-outdated", list_outdated_pages)
    return {"parallel_read_safe": True}
