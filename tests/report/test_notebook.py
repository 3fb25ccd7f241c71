import subprocess
import sys

import pandas as pd
import pytest

import mlesim
from experiments.replication import is_published_design
from mlesim.report import notebook
from mlesim.report.notebook import initialize_notebook, load_study_results


def test_initialize_notebook_adds_to_the_import_path_once(project):
    initialize_notebook({})
    # IPython would display any other return value on a cell's last line.
    assert initialize_notebook({}) is None
    assert sys.path.count(str(project / "notebooks")) == 1


def test_subset_is_rounded_up_to_a_complete_round(project, root):
    results = load_study_results({"subset_size": 25, "data_dir": root / "data"})
    assert results.n_instances == results.main["instance"].nunique() == 48
    assert "rests on 48 instances, from the stored results" in results.describe_basis()
    assert results.describe_instance_count(results.main) == ""
    assert results.describe_instance_count(pd.DataFrame({"instance": [0, 0, 1]})) == " (in 2 instances)"
    assert (is_published_design(results), results.typical_n_eval, results.get_study("absent")) == (True, 400, None)


@pytest.mark.slow
def test_new_project_simulates_once_outside_data(project, small_design, monkeypatch):
    requested_sizes = []

    def simulate_small_design(n_instances, directory, *, seed, workers):
        requested_sizes.append(n_instances)
        mlesim.simulate(n_instances, directory, design=small_design, studies=["main"], workers=1, progress=False)

    monkeypatch.setattr(notebook, "simulate", simulate_small_design)
    settings = project / "mlesim.toml"
    settings.write_text(settings.read_text().replace("48", "2"))
    first, second = load_study_results({}), load_study_results({})
    assert requested_sizes == [2]
    assert first.directory == second.directory
    assert first.directory.parent == project / ".simulated"
    assert "rests on 2 instances, simulated for this build" in second.describe_basis()
    assert not is_published_design(second)


@pytest.mark.slow
def test_papermill_rejects_misspelt_parameter(root, tmp_path):
    command = [sys.executable, "-m", "papermill", root / "notebooks/own_study.ipynb", "out.ipynb"]
    process = subprocess.run([*command, "-p", "subset_sise", "48"], cwd=tmp_path, capture_output=True, check=False)
    assert (process.returncode, b"Did you mean subset_size?" in process.stderr) == (1, True)
