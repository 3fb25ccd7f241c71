"""The notebooks' cells, executed in this process without a book build."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer
from traitlets.config import Config

import mlesim
from experiments import leaderboards, stored
from experiments.trials import run_trials

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
STUDY_CHAPTERS = sorted(
    path.stem for path in ROOT.glob("notebooks/*.ipynb") if "load_study_results(" in path.read_text(encoding="utf-8")
)


def execute_cells(name, *, visible_only=False, **parameters):
    """Return the namespace after the code cells, or with ``visible_only`` after the imports and the untagged cells."""
    cells = json.loads((ROOT / f"notebooks/{name}.ipynb").read_bytes())["cells"]
    parameter_cell, import_cell, *others = (cell for cell in cells if cell["cell_type"] == "code")
    namespace = {}
    exec("".join(parameter_cell["source"]), namespace)
    namespace |= parameters
    with rc_context():
        for cell in (import_cell, *(cell for cell in others if not (visible_only and cell["metadata"].get("tags")))):
            exec(compile("".join(cell["source"]), f"{name}.ipynb:{cell['id']}", "exec"), namespace)
    return namespace


def load_first_trial(experiment, table):
    return stored.load_table(experiment, table).query("instance == 0")


@pytest.fixture(scope="module", params=["formula", "table"])
def custom_results(request, tmp_path_factory, small_design):
    if request.param == "table":
        small_design = replace(
            small_design, tasks=[mlesim.Task.from_data("table", *load_breast_cancer(return_X_y=True))]
        )
    rule = mlesim.Rule("<i>first</i>", lambda validation, n_test: [0])
    directory = tmp_path_factory.mktemp("custom")
    return mlesim.simulate(4, directory, design=small_design, rules=[rule], studies=["main"], workers=1, progress=False)


@pytest.fixture
def shell(monkeypatch):
    """An IPython shell, so that `display` publishes MIME bundles. Figures are built but not rasterised."""
    monkeypatch.setattr(Figure, "savefig", lambda *args, **kwargs: None)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    yield InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    InteractiveShell.clear_instance()


def test_study_chapters_are_found():
    assert {"model_performance", "further_results", "summary"} < set(STUDY_CHAPTERS)


@pytest.mark.parametrize("name", STUDY_CHAPTERS)
def test_chapter_runs_on_a_custom_design(name, custom_results, project, shell):
    with capture_output() as captured:
        execute_cells(name, data_dir=custom_results)
    text = "\n".join(
        output.data.get("text/markdown") or "".join(re.findall("<figcaption>.*?<", output.data.get("text/html", "")))
        for output in captured.outputs
    )
    expected = {"model_performance": "&lt;i&gt;first&lt;/i&gt; over default", "further_results": "lack the study"}
    assert expected.get(name, "Monte Carlo") in text
    assert not re.search(r"\b(nan|inf)\b", text)
    pages = "".join(path.read_text(encoding="utf-8") for path in project.glob("book/**/*.md"))
    glued_keys = {output.metadata.get("scrapbook", {}).get("name") for output in captured.outputs}
    assert set(re.findall(rf"\b{name}\.ipynb::(\w+)", pages)) <= glued_keys


def test_alpha_and_delta_set_the_power_but_not_the_replication(shell):
    parameters = {"subset_size": 24, "alpha": 0.1, "delta": 0.025}
    with capture_output():
        power = execute_cells("test_decisions", **parameters)["power"].query("rule == 'default'")
    rows = mlesim.load_results(ROOT / "data", subset_size=24).query("rule == 'default' and n_candidates == 200")
    # With one model, the published test is a z-test.
    lower = rows["estimate"] - norm.isf(0.1) * np.sqrt(rows.eval("estimate * (1 - estimate) / (n_eval + 3)"))
    is_true_positive = np.minimum(lower, rows["theta_final"]) > rows["theta_max"] - 0.025
    np.testing.assert_allclose(power["true_positive"], 100 * is_true_positive.groupby(rows["n_eval"]).mean())
    assert execute_cells("replication", visible_only=True, **parameters)["results"].has_published_test


def test_resampling_cells_reproduce_the_first_stored_trial():
    namespace = execute_cells("resampling", visible_only=True)
    rows = load_first_trial("resampling", "estimators").query("learner == 'nearest neighbour'").set_index("estimator")
    expected = dict((rows["truth"] + rows["miss"]) / 100) | {"true error": rows["truth"].iloc[0] / 100}
    assert namespace["estimates"] == pytest.approx(expected, abs=1e-4)
    rows = load_first_trial("resampling", "stability").query("rows == '50 rows' and folds == 2").set_index("splitter")
    assert namespace["shuffle_sd"] == pytest.approx(dict(rows["spread"] / 100), abs=1e-4)


def test_leakage_cells_reproduce_the_first_stored_trial_and_the_screening_leak():
    namespace = execute_cells("leakage", visible_only=True)
    rows = load_first_trial("leakage", "tuning").query("settings == 16").set_index("of")
    assert namespace["tuning_errors"] == pytest.approx(dict(rows["error"] / 100), abs=1e-4)
    rows = load_first_trial("leakage", "searches").query("settings == 8").set_index("search")
    assert namespace["search_errors"] == pytest.approx(dict(rows["error"] / 100), abs=1e-4)
    accuracies = run_trials(namespace["score_screening"], 12, seed_key="screening").mean()
    assert accuracies["before the folds"] > 0.95
    assert accuracies["inside the folds"] == pytest.approx(0.5, abs=0.08)


def test_bias_variance_cells_reproduce_the_first_stored_trial_and_the_decomposition():
    namespace = execute_cells("bias_variance", visible_only=True)
    X, y, sizes = namespace["X"], namespace["y"], namespace["selected_sizes"]
    design, true_coefficients = np.column_stack([np.ones(60), X]), np.isin(range(21), [1, 2, 3])
    fits = {size: np.pad(np.linalg.lstsq(design[:, : size + 1], y)[0], (0, 20 - size)) for size in range(1, 21)}
    true_errors = pd.Series({size: 1 + np.sum((fit - true_coefficients) ** 2) for size, fit in fits.items()})
    rows = load_first_trial("bias_variance", "criteria").query("truth == 'three features matter'")
    expected = rows.set_index("criterion").loc[sizes.index, "excess"]
    np.testing.assert_allclose(100 * (true_errors[sizes] / true_errors.min() - 1), expected, atol=1e-2)
    means = run_trials(namespace["vary_flexibility"], 5, seed_key="decomposition").groupby(["model", "size"]).mean()
    np.testing.assert_allclose(means.eval("`squared bias` + variance + noise"), means["measured error"], rtol=0.02)


def test_leaderboard_scores_use_public_rows_and_true_accuracy():
    instance = next(mlesim.load_instances(ROOT / "data", subset_size=24))
    public, private = instance.tests[200].correct.mean(axis=0), instance.learn.accuracy
    leader = max(instance.tie_order, key=public.__getitem__)
    assert next(leaderboards.compare_ranks(instance))["private_rank"] == 1 + sum(private > private[leader])
    *_, last = leaderboards.measure_selection_bias(instance)
    assert last["overstated"] == pytest.approx(100 * (public[leader] - private[leader]))
    regrets = {row["choice"]: row["regret"] for row in leaderboards.compare_final_choices(instance)}
    assert regrets["leaderboard"] == pytest.approx(100 * (private.max() - private[leader]))


def test_remake_lists_the_make_targets_for_an_unknown_name():
    command = [sys.executable, ROOT / "notebooks/remake.py", "unknown"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    [targets] = re.findall(r"^EXPERIMENTS := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    [choices] = re.findall(r"choose from (.*)\)", process.stderr)
    assert (process.returncode, set(re.findall(r"\w+", choices))) == (2, set(targets.split()))
