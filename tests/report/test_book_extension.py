"""book/_ext/mlesim_book.py, on a project without the book's notebooks."""

import os
import re
import runpy
import shutil
from types import SimpleNamespace
from unittest.mock import Mock, patch
from zipfile import ZipFile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from mlesim.report.notebook import StudyResults
from mlesim.report.parameters import NotebookParameters


@pytest.fixture
def extension(project):
    for notebook in list(project.glob("notebooks/*.ipynb")):
        notebook.unlink()
    return SimpleNamespace(**runpy.run_path(str(project / "book/_ext/mlesim_book.py")))


@pytest.fixture
def prepare_build(extension, project, build_environment):
    def prepare(**variables):
        with patch.dict(os.environ, build_environment | variables, clear=True):
            extension.prepare_build(Mock(srcdir=project / "book"), Mock())

    return prepare


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"MLESIM_SUBSET_SIZE": "9999999"}, "subset_size is 9,?999,?999"),
        ({"MLESIM_SUBSET_SISE": "48"}, "Did you mean MLESIM_SUBSET_SIZE?"),
        ({"MLESIM_SIMULATE": "1", "MLESIM_SUBSET_SIZE": ""}, "requires subset_size"),
        ({"MLESIM_DATA_DIR": "missing"}, "MLESIM_SIMULATE=1"),
    ],
)
def test_invalid_parameters_stop_the_build(prepare_build, variables, message):
    with pytest.raises(SystemExit, match=message):
        prepare_build(**variables)


def test_outdated_sources_stop_the_build(prepare_build, project):
    (project / "mlesim.toml").write_text("subset_size = 48\nsources_version = 1\n")
    with pytest.raises(SystemExit, match="Run `mlesim init NEW_DIR` again"):
        prepare_build()


@pytest.mark.slow
def test_damaged_shard_stops_the_build(prepare_build, project, small_results):
    shutil.copytree(small_results, project / "results")
    (project / "results" / "sizes" / "round-00001.csv.gz").write_bytes(b"truncated")
    with pytest.raises(SystemExit, match=r"round-00001\.csv\.gz is damaged"):
        prepare_build(MLESIM_DATA_DIR="results", MLESIM_SUBSET_SIZE="")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise RuntimeError(subset_size)", r"(?s)notebooks/broken\.ipynb failed in cell 2.*RuntimeError.*: 24"),
        ("import os; os._exit(1)", r"kernel of notebooks/broken\.ipynb failed"),
    ],
)
@pytest.mark.usefixtures("extension")
def test_failed_notebook_is_named(run_jupyter_book, project, code, message):
    cells = [
        new_code_cell("subset_size = None\ndata_dir = None", metadata={"tags": ["parameters"]}),
        new_code_cell(code),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), project / "notebooks/broken.ipynb")
    process = run_jupyter_book(project)
    assert process.returncode == 1
    assert re.search(message, process.stderr), process.stderr


@pytest.mark.slow
def test_results_archive_has_shards_and_experiments_but_no_instances(extension, project, small_results):
    directory = shutil.copytree(small_results, project / "data", dirs_exist_ok=True)
    shutil.copytree(directory / "instances", directory / "packed")
    extension.write_results_archive(StudyResults(NotebookParameters()), project / "results.zip")
    tables = {f"data/{path.parent.name}/{path.name}" for path in directory.glob("*/*.csv.gz")}
    with ZipFile(project / "results.zip") as archive:
        assert set(archive.namelist()) == {
            "data/manifest.json",
            "data/main/round-00002.csv.gz",
            "data/guarantee/grid.csv.gz",
            *tables,
        }
