"""The examples in the README and the Manual run as written, and give the values that pandas computes."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import beta

import mlesim
from mlesim.cli import main
from mlesim.simulation.constants import StudyName

ROOT = Path(__file__).parent.parent
DOCS = "\n".join(
    page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("book/manual/*.md")))
)
PYTHON_EXAMPLES = re.findall(r"```python\n(.*?)```", DOCS, re.DOTALL)
COMMAND_EXAMPLES = re.findall(r"^\$ mlesim (.*)", DOCS, re.MULTILINE)


@pytest.fixture(autouse=True)
def change_to_root(monkeypatch):
    monkeypatch.chdir(ROOT)


def read_cells(notebook):
    return json.loads((ROOT / "notebooks" / notebook).read_bytes())["cells"]


def count_correct(path):
    table = pd.read_csv(path)
    return table.drop(columns="label").eq(table["label"], axis=0).sum(), len(table)


def check_readme_evaluation(evaluation):
    counts, row_count = count_correct("examples/test.csv")
    best = counts.max()
    assert (counts[evaluation.final], evaluation.claim_holds) == (best, True)
    assert f"{best} of {row_count}" in " ".join(str(evaluation).split())
    # The simultaneous bound lies between the Bonferroni and the unadjusted Clopper–Pearson bound.
    bonferroni, unadjusted = beta.ppf([0.025 / len(counts), 0.025], best, row_count - best + 1)
    assert bonferroni - 1e-4 < evaluation.table.loc[evaluation.final, "lower"] < unadjusted


def check_input_forms(table, final, claim_holds):
    assert table["estimate"].to_dict() == {"old": 0.75, "new": 1.0}
    assert (final, claim_holds) == ("new", True)


def check_stored_means(means):
    expected = pd.read_csv("data/main/round-00000.csv.gz").groupby("rule")["theta_final"].mean()
    assert means.to_dict() == pytest.approx(expected.to_dict())


def check_iris_error(error):
    # One nearest neighbour has a leave-one-out error of 6 in 150 on iris, and no training error.
    assert error == pytest.approx(0.632 * 6 / 150, abs=0.01)


def check_long_format(final):
    assert final == "new"


def check_grouped_loss(evaluation):
    assert evaluation.table["estimate"].to_dict() == pytest.approx({"forest": 52 / 6, "linear": 147 / 6})
    assert (evaluation.final, evaluation.sample.group_count) == ("forest", 3)


def check_search_evaluation(evaluation):
    assert evaluation.claim_holds
    assert evaluation.table.loc[evaluation.final, "estimate"] > 0.98


# A substring that identifies an example, and the check of the values that it prints.
PYTHON_CHECKS = {
    'test.drop(columns="label")': check_readme_evaluation,
    '"old": ["cat"': check_input_forms,
    "mlesim.load_results(": check_stored_means,
    "long = pd.DataFrame(": check_long_format,
    "prices = ": check_grouped_loss,
    "ShortlistCV(": check_search_evaluation,
    "load_iris(": check_iris_error,
}


def test_examples_and_notebooks_are_found():
    assert [key for key in PYTHON_CHECKS if not any(key in code for code in PYTHON_EXAMPLES)] == []
    assert {line.split()[0] for line in COMMAND_EXAMPLES} == {"shortlist", "plan", "evaluate", "rank"}
    assert ROOT / "notebooks/setup.ipynb" in ROOT.glob("notebooks/*.ipynb")


@pytest.mark.parametrize("code", PYTHON_EXAMPLES, ids=lambda code: code.splitlines()[-1][:30])
def test_python_example_prints_expected_values(code, tmp_path):
    code = code.replace('"report.html"', repr(str(tmp_path / "report.html")))
    checks = [check for key, check in PYTHON_CHECKS.items() if key in code]
    assert len(checks) == 1, "Each example needs one entry in PYTHON_CHECKS."
    printed = []
    exec(code, {"print": printed.append})
    checks[0](*printed)


def run_command(line):
    """Return the text that the example prints, with whitespace normalised, and its --json output."""
    arguments = shlex.split(line)
    results = [CliRunner().invoke(main, [*arguments, *extra], catch_exceptions=False) for extra in ([], ["--json"])]
    assert [result.exit_code for result in results] == [0, 0], results[0].output
    return " ".join(results[0].stdout.split()), json.loads(results[1].stdout)


def list_commands(name):
    return [line for line in COMMAND_EXAMPLES if line.startswith(name)]


def get_option(line, name):
    arguments = shlex.split(line)
    return arguments[arguments.index(name) + 1] if name in arguments else None


@pytest.mark.parametrize("line", list_commands("shortlist"))
def test_shortlist_example_contains_a_best_model(line):
    text, output = run_command(line)
    counts, _ = count_correct(get_option(line, "shortlist"))
    assert text.split() == output["shortlist"]
    assert counts[output["shortlist"]].max() == counts.max()
    assert len(set(output["shortlist"])) == len(output["shortlist"]) < len(counts)


@pytest.mark.slow
@pytest.mark.parametrize("line", list_commands("plan"))
def test_plan_example_reaches_the_requested_power(line):
    text, output = run_command(line)
    n_test, powers = output["n_test"], {row["n_test"]: row["power"] for row in output["curve"]}
    assert f"{n_test:,} test rows" in text
    assert powers[min(powers)] < float(get_option(line, "--power")) <= powers[n_test]
    # Even a model with no errors needs benchmark ** n_test <= alpha.
    assert float(get_option(line, "--benchmark")) ** n_test <= 0.025


@pytest.mark.parametrize("line", [line for line in list_commands("evaluate") if "--metric" not in line])
def test_evaluate_example_reports_the_counts_in_the_file(line):
    text, output = run_command(line)
    counts, row_count = count_correct(get_option(line, "evaluate"))
    baseline, final = counts.get(get_option(line, "--comparator"), 0), output["final"]
    estimates = {name: row["estimate"] for name, row in output["models"].items()}
    assert estimates == pytest.approx({name: (counts[name] - baseline) / row_count for name in estimates})
    assert output["claim_holds"] is output["models"][final]["rejected"] is True
    assert f"{counts[final]} of {row_count}" in text


@pytest.mark.parametrize("line", list_commands("rank"))
def test_rank_example_reports_the_ranks_in_the_file(line):
    counts, _ = count_correct(get_option(line, "rank"))
    ranks = {name: row["rank"] for name, row in run_command(line)[1]["models"].items()}
    assert ranks == counts.rank(ascending=False, method="min").to_dict()


def test_metric_example_reports_the_sensitivity_in_the_file():
    [line] = (line for line in COMMAND_EXAMPLES if "--metric" in line)
    table, (_, output) = pd.read_csv(get_option(line, "evaluate")).query("label == 'M'"), run_command(line)
    sensitivities = {name: row["sensitivity"] for name, row in output["models"].items()}
    assert sensitivities == pytest.approx(table.drop(columns="label").eq("M").mean().to_dict())


@pytest.mark.slow
@pytest.mark.parametrize("notebook", ["own_models.ipynb", "diagnostic_test.ipynb"])
def test_visible_cells_run_without_the_hidden_ones(notebook):
    cells = [cell for cell in read_cells(notebook) if cell["cell_type"] == "code"]
    namespace = {}
    exec("\n".join("".join(cell["source"]) for cell in cells if not cell["metadata"].get("tags")), namespace)
    assert namespace["result"].table.loc[namespace["result"].final, "rejected"]


@pytest.mark.parametrize("study", list(StudyName))
def test_every_stored_column_is_documented(study):
    page = (ROOT / "book/manual/data.md").read_text(encoding="utf-8")
    columns = mlesim.load_results("data", study, subset_size=24).columns
    assert "instance" in columns
    assert [name for name in columns if f"`{name}`" not in page] == []


@pytest.mark.parametrize("notebook", sorted(path.name for path in ROOT.glob("notebooks/*.ipynb")))
def test_notebook_has_no_outputs_and_the_common_parameters(notebook):
    def read_parameter_cells(name):
        return [cell["source"] for cell in read_cells(name) if "parameters" in cell["metadata"].get("tags", ())]

    assert not any(cell.get("outputs") for cell in read_cells(notebook))
    assert read_parameter_cells(notebook) == read_parameter_cells("setup.ipynb") != []
