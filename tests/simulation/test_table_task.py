import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

import mlesim
from mlesim.cli import main
from mlesim.simulation.generator import InstanceGenerator


@pytest.fixture
def table(rng):
    signal, colour = rng.normal(size=400), rng.choice(["red", "Red ", "blue", "green", None], 400)
    columns = {"huge": 1e200 * signal, "tiny": 1e-200 * rng.normal(size=400), "constant": 3, "colour": colour}
    columns |= {"gaps": np.where(rng.random(400) < 0.3, np.nan, rng.integers(5, size=400)), "empty": np.nan}
    return pd.DataFrame(columns | {"label": np.where(signal + (colour == "blue") > 0.6, "ill", "well")})


def create_design(table, **options):
    task = mlesim.Task.from_data("table", table, "label")
    return mlesim.Design(**{"tasks": [task], "n_learn": [120], "n_eval": [100], "n_configurations": 3} | options)


def test_built_in_families_learn_from_text_gaps_and_extreme_scales(table):
    instance = InstanceGenerator(create_design(table), 0, 0).generate_instance()
    assert pd.Series(instance.learn.accuracy).groupby(instance.families).max().median() > 0.85
    assert np.isnan(instance.theta_opt)


def test_true_accuracy_is_exact_on_the_rows_that_were_not_learned(table):
    constant = mlesim.estimator_family("constant", DummyClassifier(strategy="constant", constant=1), lambda *_: {})
    generator = InstanceGenerator(create_design(table, families=[constant], n_eval=[100_000]), 0, 0)
    instance, rows = generator.generate_instance(), generator.learning_data[0]
    assert len(set(rows)) == 120
    expected = table["label"].drop(rows).eq("ill").mean()
    assert instance.learn.accuracy == pytest.approx(expected)
    assert instance.tests[100_000].correct.mean() == pytest.approx(expected, abs=0.006)


def test_memorising_model_gains_nothing_on_noise(rng):
    nearest = mlesim.estimator_family("nearest", KNeighborsClassifier(1), lambda *_: {})
    table = pd.DataFrame({"x": rng.random(600), "label": rng.integers(2, size=600)})
    generator = InstanceGenerator(create_design(table, families=[nearest], n_learn=[300]), 0, 0)
    assert generator.generate_instance().learn.accuracy.max() < 0.6
    assert generator.compute_out_of_fold().correct.mean() < 0.6


def test_encoder_depends_only_on_the_rows_that_it_is_fitted_to(table):
    changed, rows = table.copy(), np.arange(100)
    changed.loc[100:, ["huge", "gaps", "colour"]] = [3e205, 9, "amber"]
    tasks = (mlesim.Task.from_data("table", each, "label") for each in (table, changed))
    original, other = (task.fit_encoder(rows)(rows) for task in tasks)
    np.testing.assert_array_equal(original, other)
    # Three numbers, an indicator of gaps, three colours and no colour.
    np.testing.assert_allclose([original.mean(axis=0), original.std(axis=0)], [[0] * 8, [1] * 8], atol=1e-5)


def test_manifest_has_a_checksum_that_a_changed_cell_breaks(table, tmp_path):
    design, options = create_design(table, families=mlesim.FAMILIES[:1]), {"workers": 1, "progress": False}
    mlesim.simulate(2, tmp_path, design=design, keep_instances=True, **options)
    assert json.loads((tmp_path / "manifest.json").read_bytes())["design"]["tasks"]["table"].startswith("table ")
    rows = mlesim.load_results(tmp_path)
    assert rows["theta_opt"].isna().all()
    assert set(mlesim.judge_rules(tmp_path, ["consensus"])["instance"]) == set(rows["instance"]) == {0, 1}
    table.loc[7, "constant"] = 4
    with pytest.raises(mlesim.StoreError, match="tasks"):
        mlesim.simulate(3, tmp_path, design=replace(design, tasks=create_design(table).tasks), **options)


def test_command_line_passes_a_file_as_the_design(table, tmp_path, monkeypatch):
    table, calls = pd.concat([table] * 4, ignore_index=True).drop(columns=["huge", "tiny"]), []
    table.to_csv(path := tmp_path / "clinic.csv", sep=";", decimal=",", index_label="id")
    monkeypatch.setattr(mlesim, "simulate", lambda *arguments, design, **options: calls.append(design))
    arguments = [
        "simulate",
        "--instances",
        "2",
        "--out",
        str(tmp_path / "out"),
        "--data",
        str(path),
        "--label",
        "label",
    ]
    assert "--ignore id" in CliRunner().invoke(main, arguments).stderr
    assert CliRunner().invoke(main, [*arguments, "--ignore", "id"]).exit_code == 0
    [[task]] = (design.tasks for design in calls)
    assert (task.name, task.compute_checksum()) == ("clinic", create_design(table).tasks[0].compute_checksum())


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": np.arange(400) % 3}, "2 classes; the labels have 3"),
        ({"label": 1}, "the labels have 1"),
        ({"label": [None] + [0, 1] * 199 + [0]}, "label column has no value"),
        ({"nr": np.arange(400)[::-1]}, "like an identifier"),
        ({"patient_id": np.arange(400) ** 2}, "like an identifier"),
        ({"name": [f"p{row}" for row in range(400)]}, "like an identifier"),
        ({"copy": lambda table: table["label"] == "well"}, "repeats the labels"),
        ({"age": ["old", *np.arange(399) % 50]}, "'old' in the row with index 0"),
        ({"huge": 1, "tiny": 1, "colour": "red", "gaps": 1}, "no column that varies"),
    ],
)
def test_invalid_table_is_rejected(columns, message, table):
    with pytest.raises(mlesim.InputError, match=message):
        create_design(table.assign(**columns))


def test_invalid_design_is_rejected(table):
    with pytest.raises(mlesim.InputError, match=r"has 400 rows\. 201 learning rows require at least 402"):
        create_design(table, n_learn=[201])
    with pytest.raises(mlesim.InputError, match="mixes formulas and tables"):
        mlesim.Design(tasks=[*create_design(table).tasks, *mlesim.TASKS])
