import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import mlesim
from mlesim.cli import main

INPUTS = Path(__file__).parent.parent / "inputs"
EXAMPLES = INPUTS.parent.parent / "examples"
CLEAN_COUNTS = {"boosting": 37, "forest": 39, "régression": 39}
LONG_COUNTS = {"Model1": 21, "Model2": 29}


@pytest.fixture(autouse=True)
def change_to_inputs(monkeypatch):
    monkeypatch.chdir(INPUTS)


def invoke(line, *arguments):
    return CliRunner().invoke(main, [*shlex.split(line), *map(str, arguments)], catch_exceptions=False)


def invoke_json(line, *arguments):
    result = invoke(line, *arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def get_counts(line):
    """Each model's correct count, and the number of rows."""
    models = invoke_json(f"evaluate {line} --method bonferroni")["models"]
    [row_count] = {row["n"] for row in models.values()}
    return {name: row["correct"] for name, row in models.items()}, row_count


def get_error(line):
    result = invoke(line)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "clean.csv",
        "semicolons.csv",
        "title_and_empty_rows.csv",
        "row_names.csv",
        "case_and_spaces.csv",
        "booleans.tsv",
        "workbook.xlsx",
        "id_column.csv --ignore case_id",
        "id_column.csv --item-column case_id",
        "id_column.csv --models FOREST boosting,régression",
    ],
)
def test_saved_table_matches_clean_table(line):
    assert get_counts(f"{line} --label label") == (CLEAN_COUNTS, 40)


@pytest.mark.parametrize(
    ("line", "counts", "row_count"),
    [
        ("long_format.csv --label truth --model-column .config", LONG_COUNTS, 30),
        ("samples.jsonl --correct --model-column filter", {"loose": 31, "strict": 31}, 40),
        ("no_answer_blank.csv --label answer --missing wrong", {"small": 38, "large": 49}, 60),
        ("no_answer_word.csv --label answer --missing wrong", {"small": 38, "large": 49}, 60),
        ("numeric_answers.csv --label label", {"small": 20, "large": 30}, 40),
        ("thousands.csv --label label", {"model": 36}, 40),
        ("decimal_codes.csv --label label --classes 250.1 250.10 401.1 401.10", {"a": 0}, 100),
        ("inspect_c_i.csv --correct", {"small": 26, "large": 30}, 40),
        ("utf8_classes.csv --label label --classes 猫,狗", {"a": 32}, 40),
        ("stray_quote.tsv --label label --ignore text", {"a": 32}, 40),
        ("far_empty_cell.xlsx --label label", {"m0": 40, "m1": 40}, 40),
        ("formatted_empty_rows.xlsx --label label", {"m0": 40, "m1": 40}, 40),
    ],
)
def test_reported_table_is_read(line, counts, row_count):
    assert get_counts(f"reported/{line}") == (counts, row_count)


@pytest.mark.parametrize(
    ("name", "label", "options", "fragments"),
    [
        ("id_column.csv", "label", {}, ["case_id", "--ignore"]),
        ("probabilities.csv", "label", {}, ["forest", "scores"]),
        ("missing_prediction.csv", "label", {}, ["boosting", "row 8", "--missing wrong"]),
        ("other_coding.csv", "label", {}, ["malignant", "benign", "0, 1"]),
        ("shifted_coding.csv", "label", {}, ["forest", "has 2", "--classes"]),
        ("reported/label_copy.csv", "label", {}, ["'label.1' repeats the labels", "--models"]),
        ("reported/constant_flag.csv", None, {}, ["is_test", "--models"]),
        ("reported/swapped_comparator.csv", "label", {"comparator": "old"}, ["22 of 200", "swapped", "--classes"]),
        ("reported/repeated_rows.csv", "label", {}, ["200 items, each 4 times", "--allow-repeats"]),
        ("reported/each_item_twice.csv", None, {"ignore": "doc_id,filter"}, ["'doc_id' repeats"]),
        ("reported/long_format.csv", "truth", {"models": ".pred_class"}, ["long format"]),
        ("reported/samples.jsonl", None, {}, ["'doc_id' repeats", "--model-column filter"]),
        ("reported/models_in_rows.csv", None, {"ignore": "userid"}, ["Are the rows models?"]),
        ("reported/no_answer_blank.csv", "answer", {}, ["small", "row 6", "--missing wrong"]),
        ("reported/no_answer_word.csv", "answer", {}, ["'none'", "row 6", "--missing wrong"]),
        ("reported/decimal_codes.csv", "label", {}, ["'250.1'", "'250.10'", "--classes"]),
        ("reported/uncalculated_formulas.xlsx", "label", {}, ["rows 32 to 41 hold formulas with no saved value"]),
    ],
)
def test_all_entry_points_reject_with_the_same_cause(name, label, options, fragments):
    flags = "".join(f" --{keyword} {value}" for keyword, value in options.items())
    message = get_error(f"evaluate {name} {f'--label {label}' if label else '--correct'}{flags}")
    assert [fragment for fragment in fragments if fragment not in message] == []
    assert not re.search(r"\w=|read_predictions", message)
    with pytest.raises(mlesim.InputError) as from_path:
        mlesim.evaluate(label, name, **options)
    reader_options = {keyword: value for keyword, value in options.items() if keyword != "comparator"}
    with pytest.raises(mlesim.InputError) as from_reader:
        table = mlesim.read_predictions(name, label=label, **reader_options)
        mlesim.evaluate(*table, comparator=options.get("comparator"))
    assert str(from_path.value) == str(from_reader.value)
    assert "--" not in str(from_path.value)
    assert str(from_path.value).partition(". ")[0] in message


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("long_format.csv --label truth --models .pred_class", LONG_COUNTS),
        ("each_item_twice.csv --correct --ignore doc_id filter", {"loose": 31, "strict": 31}),
        ("models_in_rows.csv --correct --ignore userid", {"net-11": 29}),
        ("models_in_rows.csv --correct", {"net-11": 29}),
        ("no_answer_word.csv --label answer", {"small": 38, "large": 49}),
        ("stray_quote.tsv --label label", {"a": 32}),
    ],
)
def test_first_suggested_flags_give_the_right_counts(line, expected):
    flags = re.search(r"pass (--.*?)[.;]\s", get_error(f"evaluate reported/{line}"))[1]
    assert get_counts(f"reported/{line} {flags}")[0].items() >= expected.items()


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("label_copy.csv", "--models a b label.1"),
        ("repeated_rows.csv", "--allow-repeats"),
        ("swapped_comparator.csv", "--comparator old --classes 0 1"),
    ],
)
def test_override_scores_every_row(name, flags):
    frame = pd.read_csv(f"reported/{name}")
    counts, row_count = get_counts(f"reported/{name} --label label {flags}")
    assert (counts["a"], row_count) == ((frame["a"] == frame["label"]).sum(), len(frame))


@pytest.mark.parametrize(("benchmark", "claim_holds"), [(0.8, True), (0.99, False)])
def test_evaluate_matches_binomial_test_and_exits_with_zero(benchmark, claim_holds):
    content = invoke_json(f"evaluate clean.csv --label label --models forest --alpha 0.05 --benchmark {benchmark}")
    reference = stats.binomtest(39, 40, benchmark, alternative="greater")
    row = content["models"]["forest"]
    assert (content["final"], content["claim_holds"]) == ("forest", claim_holds)
    assert row["p_value"] == pytest.approx(reference.pvalue, abs=1e-4)
    assert row["lower"] == pytest.approx(reference.proportion_ci(0.95).low, abs=1e-4)


def test_evaluate_passes_all_options_to_the_library():
    test, validation = EXAMPLES / "test.csv", EXAMPLES / "validation.csv"
    options = {"comparator": "logistic_1", "margin": 0.02, "alpha": 0.05, "method": "wald", "rule": "within1SE"}
    flags = "".join(f" --{keyword} {value}" for keyword, value in options.items())
    line = f"evaluate --models svm_1 svm_5 --label label{flags}"
    expected = mlesim.evaluate("label", test, models=["svm_1", "svm_5"], validation=("label", validation), **options)
    assert invoke_json(line, test, "--validation", validation) == expected.to_dict()
    assert invoke(line, test, "--validation", validation).stdout == f"{expected}\n"


def test_plan_passes_all_options_to_the_library():
    path = EXAMPLES / "validation.csv"
    expected = mlesim.plan("label", path, models=["svm_1"], benchmark=0.9, power=0.7)
    assert invoke_json("plan --models svm_1 --label label --benchmark 0.9 --power 0.7", path) == expected.to_dict()


def test_shortlist_prints_names_and_reports_missing_answers():
    line = "shortlist reported/no_answer_blank.csv --label answer --n-test 100 --rule default --missing wrong"
    result = invoke(line)
    assert result.stdout == "large\n"
    assert "Missing answers counted as wrong: 3," in result.stderr
    assert invoke_json(line)["shortlist"] == ["large"]


def test_several_files_are_one_model_each(tmp_path):
    for name, table in pd.read_csv("reported/long_format.csv").groupby(".config"):
        table.drop(columns=".config").to_csv(tmp_path / f"{name}.csv.gz", index=False)
    files = shlex.join(map(str, tmp_path.iterdir()))
    assert get_counts(f"{files} --label truth") == (LONG_COUNTS, 30)
    assert get_counts(f"{shlex.quote(str(tmp_path))} --label truth") == (LONG_COUNTS, 30)


@pytest.mark.parametrize(
    ("line", "fragment"),
    [
        ("evaluate clean.csv", "either --label COLUMN or --correct"),
        ("evaluate absent.csv --correct", "Cannot read absent.csv"),
        ("evaluate clean.csv --correct", "pass --label label in place of --correct."),
        ("evaluate clean.csv --label label --benchmark 90", "--benchmark must lie between 0 and 1"),
        ("evaluate clean.csv --label label --comparator x", "no column 'x' for --comparator."),
        ("evaluate clean.csv --label label --encoding x", "Pass --encoding."),
        ("evaluate clean.csv --label label --validation clean.csv", "omit --validation."),
        ("evaluate clean.csv --label label --validation workbook.xlsx --validation-sheet x", "for --validation-sheet."),
        ("shortlist clean.csv --label label --n-test 0", "--n-test must be an integer"),
        ("plan clean.csv --label label", "--benchmark or --comparator is required"),
    ],
)
def test_error_names_the_flag(line, fragment):
    assert fragment in get_error(line)


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("evaluate --benchmark 0.5 0.6", {"benchmark": (0.5, 0.6)}),
        ("evaluate --comparator a --margin 0.1 --validation {path}.2", {"comparator": "a", "margin": 0.1}),
        ("plan --benchmark 0.5 0.6", {"benchmark": (0.5, 0.6)}),
    ],
)
def test_metric_and_groups_reach_the_library(flags, options, rng, tmp_path):
    labels = rng.choice(["ill", "well"], 200)
    frame = pd.DataFrame({name: np.where(rng.random(200) < 0.85, labels, labels[::-1]) for name in "ab"})
    frame = frame.assign(label=labels, site=np.arange(200) // 4)
    for suffix in ("", ".2"):
        frame.to_csv(tmp_path / f"table{suffix}", index=False)
    common = "--label label --groups site --metric sensitivity_specificity --positive-class ill"
    output = invoke_json(f"{flags.format(path=tmp_path / 'table')} {tmp_path / 'table'} {common}")
    options = options | {"groups": "site", "metric": "sensitivity_specificity", "positive_class": "ill"}
    assert output["groups"] == 50
    assert output["statement"] == getattr(mlesim, flags.split()[0])("label", frame, **options).statement


def test_loss_needs_no_label_flag(tmp_path):
    (path := tmp_path / "losses.csv").write_text("a,b\n3,1.5\n4,2\n5,2.5\n")
    assert invoke_json(f"evaluate {path} --metric loss")["models"]["b"]["estimate"] == 2
    assert invoke_json(f"shortlist {path} --metric loss --n-test 9")["shortlist"] == ["b"]


def test_rank_matches_the_library_and_writes_a_report(tmp_path):
    path, report = EXAMPLES / "test.csv", tmp_path / "ranks.html"
    output = invoke_json(f"rank {path} --label label --metric f1 --positive-class M --alpha 0.1 --report {report}")
    assert output == mlesim.rank_models("label", path, metric="f1", positive_class="M", alpha=0.1).to_dict()
    assert "(test.csv)" in report.read_text(encoding="utf-8")


def test_report_cannot_overwrite_a_table(tmp_path):
    (path := tmp_path / "table.csv").write_text("a,b\n1,0\n")
    assert "must end in .html" in get_error(f"evaluate {path} --correct --report {path}")
    assert path.read_text() == "a,b\n1,0\n"


def test_plan_from_assumptions_matches_the_library():
    output = invoke_json("plan --expected 0.9 0.95 --benchmark 0.7 0.8 --prevalence 0.3 --n-models 2 --power 0.9")
    expected = mlesim.compute_sample_size((0.9, 0.95), benchmark=(0.7, 0.8), prevalence=0.3, n_models=2, power=0.9)
    assert (output["n_test"], output["statement"]) == (expected.n_test, expected.statement)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plan clean.csv --expected 0.9 --benchmark 0.8", "FILE cannot be used with --expected"),
        ("plan --expected 0.9 --comparator a", "--comparator cannot be used with --expected"),
        ("plan clean.csv --correct --benchmark 0.8 --n-models 3", "--n-models cannot be used without --expected"),
        ("plan --expected 0.9", "--benchmark is required"),
        ("plan --benchmark 0.9", "Missing argument"),
    ],
)
def test_plan_rejects_options_of_its_other_mode(line, message):
    assert message in get_error(line)
