import numpy as np
import pandas as pd
import polars as pl
import pytest

import mlesim
from mlesim.io.loading import load_table


def draw_frame(rng, labels, error_rate=0.2):
    """Labels and two models, each wrong with probability ``error_rate``."""
    class_count = max(labels) + 1
    models = {name: (labels + (rng.random(len(labels)) < error_rate)) % class_count for name in "ab"}
    return pd.DataFrame({"label": labels, **models})


def count_matches(frame):
    return {name: (frame[name] == frame["label"]).sum() for name in "ab"}


@pytest.fixture
def frame(rng):
    return draw_frame(rng, rng.integers(2, size=200))


@pytest.mark.parametrize("convert", [pd.Series.copy, np.array, list, lambda labels: pl.Series(list(labels))])
@pytest.mark.parametrize("name", ["label", "label.1", "label_right", "y_true", "Ground Truth", "gold"])
def test_label_copy_is_rejected_unless_named(convert, name, frame, count_correct):
    labels, predictions = convert(frame["label"]), frame.rename(columns={"label": name})
    with pytest.raises(mlesim.InputError, match=f"'{name}' repeats the labels"):
        load_table(labels, predictions)
    assert count_correct(labels, predictions, ignore=[name]) == count_matches(frame)
    assert count_correct(labels, predictions, models=[name]) == {name: 200}


def test_source_column_of_the_labels_is_rejected_under_any_name(frame):
    frame = frame.rename(columns={"label": "spam"})
    polars_frame = pl.DataFrame(frame.to_dict("list"))
    for labels, predictions in [(frame["spam"].to_numpy(), frame), (polars_frame["spam"], polars_frame)]:
        with pytest.raises(mlesim.InputError, match="'spam' repeats the labels"):
            load_table(labels, predictions)


def test_perfect_model_assigned_from_the_labels_is_accepted(frame, count_correct):
    predictions = frame.assign(perfect=frame["label"]).drop(columns="label")
    assert count_correct(frame["label"].to_numpy(), predictions)["perfect"] == 200


@pytest.mark.parametrize("name", ["new", "perfect", "y_pred", "label_svm", "model_v2", "in_context", "top_n"])
def test_perfect_model_and_constant_baseline_are_accepted(name, frame, count_correct, write_file):
    labels = frame["label"].to_numpy()
    predictions = {"a": frame["a"].to_numpy(), name: labels, "always_0": np.zeros(200)}
    expected = {"a": count_matches(frame)["a"], name: 200, "always_0": (labels == 0).sum()}
    outcomes = pd.DataFrame(predictions).eq(labels, axis=0)
    assert count_correct(labels, predictions, comparator="always_0") == expected
    assert count_correct(labels, pd.DataFrame(predictions)) == expected
    assert count_correct(None, outcomes) == count_correct(None, write_file(outcomes.to_csv())) == expected


@pytest.mark.parametrize(("name", "value"), [("is_test", "1"), ("weight", "1"), ("epoch", "1"), ("reviewed", "yes")])
def test_constant_flag_is_rejected_unless_named(name, value, write_file, read_counts):
    path = write_file(f"a,{name}\n1,{value}\n0,{value}\n")
    with pytest.raises(mlesim.InputError, match=f"'{name}' is constant"):
        read_counts(path, label=None)
    assert read_counts(path, label=None, models=["a", name]) == {"a": 1, name: 2}


@pytest.mark.parametrize("permutation", [[1, 0], [1, 2, 0], [0, 1, 3, 2]])
def test_comparator_with_permuted_classes_is_rejected_unless_declared(permutation, rng, count_correct):
    frame = draw_frame(rng, rng.integers(len(permutation), size=200), 0.1)
    frame["b"] = np.array(permutation)[frame["b"]]
    with pytest.raises(mlesim.InputError, match=r"comparator 'b'.*swapped"):
        load_table("label", frame, comparator="b")
    assert count_correct("label", frame, comparator="b", classes=permutation) == count_matches(frame)


@pytest.mark.parametrize("probabilities", [[0.5, 0.5], [0.95, 0.05], [0.1] * 10])
def test_guessing_comparator_is_accepted(probabilities, rng, count_correct):
    for _ in range(30):
        labels, predicted = rng.choice(len(probabilities), size=(2, 300), p=probabilities)
        counts = count_correct(labels, {"a": labels[::-1], "b": predicted, "c": np.ones(300)}, comparator="b")
        assert counts["b"] == (labels == predicted).sum()


@pytest.mark.parametrize("ordering", ["random", "sorted", "cyclic"])
@pytest.mark.parametrize("error_rate", [0, 0.2])
def test_stacked_folds_are_accepted(ordering, error_rate, rng, count_correct, read_counts, write_file):
    ordered = {"sorted": np.arange(60) // 20, "cyclic": np.arange(60) % 3}
    folds = [draw_frame(rng, ordered.get(ordering, rng.integers(3, size=60)), error_rate) for _ in range(5)]
    stacked = pd.concat(folds)
    expected = count_matches(stacked)
    assert count_correct("label", stacked) == read_counts(write_file(stacked.to_csv())) == expected
    assert count_correct(None, stacked[["a", "b"]].eq(stacked["label"], axis=0)) == expected
    with_keys = pd.concat(folds, keys=range(5), names=["fold", "row"])
    assert count_correct("label", with_keys) == expected
    assert count_correct("label", with_keys.reset_index(), ignore=["fold", "row"]) == expected


def test_many_rows_with_few_patterns_are_accepted(rng, count_correct):
    frame = draw_frame(rng, rng.integers(2, size=50_000))
    metadata = {"site": np.arange(50_000) % 10, "age": rng.integers(90, size=50_000), "id": np.arange(50_000)}
    metadata["subclass"] = frame["label"] * 20 + rng.integers(20, size=50_000)
    assert count_correct("label", frame.assign(**metadata), models=["a", "b"]) == count_matches(frame)


def test_repeated_items_are_rejected_unless_allowed(frame, rng, count_correct):
    rerun = draw_frame(rng, frame["label"].to_numpy())
    for repeated in (
        pd.concat([frame, frame]),
        pd.concat([frame, rerun]),
        frame.sample(200, replace=True, random_state=0),
        pd.concat([frame, frame]).reset_index(names="Unnamed: 0"),
        pd.concat([frame, frame]).reset_index(names="file"),
        pd.concat([frame, frame[:1]]).reset_index(names="case_id"),
    ):
        with pytest.raises(mlesim.InputError, match=r"repeats: .*allow_repeats=True"):
            load_table("label", repeated, models=["a", "b"])
        accepted = mlesim.read_predictions(repeated, label="label", models=["a", "b"], allow_repeats=True)
        assert count_correct(*accepted) == count_matches(repeated)


@pytest.mark.parametrize(("item", "model"), [("rowIndex", "k"), ("file", "model"), ("x", "z")])
def test_long_table_is_not_read_as_one_model(item, model, frame, count_correct):
    long = frame.reset_index(names=item).melt([item, "label"], var_name=model)
    with pytest.raises(mlesim.InputError, match=f"item_column='{item}', model_column='{model}', value_column='value'"):
        load_table("label", long, models=["value"])
    wide = mlesim.read_predictions(long, label="label", item_column=item, model_column=model, value_column="value")
    assert count_correct(*wide) == count_matches(frame)


def test_compound_key_resolves_restarting_identifiers(write_file, read_counts):
    rows = (f"{task},{index},{index % 2}\n" for task in ("law", "math") for index in range(10))
    path = write_file("task,doc_id,a\n" + "".join(rows))
    for options in ({"models": ["a"]}, {"item_column": "doc_id", "ignore": ["task"]}):
        with pytest.raises(mlesim.InputError, match=r"item_column=\['doc_id', 'task'\]"):
            read_counts(path, label=None, **options)
    assert read_counts(path, label=None, item_column=["doc_id", "task"]) == {"a": 10}


@pytest.mark.parametrize("key", ["item", "id", "question_id", ""])
def test_more_models_than_items_is_accepted(key, rng, write_file, read_counts):
    outcomes = pd.DataFrame(rng.integers(2, size=(10, 30)), index=list("pqrstuvwxz")).add_prefix("net")
    path = write_file(outcomes.to_csv(index_label=key))
    assert read_counts(path, label=None, ignore=[key] if key else []) == outcomes.sum().to_dict()


@pytest.mark.parametrize(("key", "prefix", "item_count"), [("model", "t", 3), ("name", "t", 30), ("", "item_", 30)])
def test_models_in_rows_are_rejected_until_named(key, prefix, item_count, rng, write_file, read_counts):
    outcomes = pd.DataFrame(rng.integers(2, size=(5, item_count)), index=list("pqrst")).add_prefix(prefix)
    path = write_file(outcomes.to_csv(index_label=key))
    with pytest.raises(mlesim.InputError, match=f"Are the rows models.*model_column='{key or 'index'}'"):
        read_counts(path, label=None)
    assert read_counts(path, label=None, model_column=key or "index") == outcomes.sum(axis=1).to_dict()
    assert read_counts(path, label=None, item_column=key or "index") == outcomes.sum().to_dict()


@pytest.mark.parametrize("name", ["single", "five", "twenty", "degenerate"])
def test_reference_tables_are_accepted(name, root, count_correct):
    path = root / f"tests/reference/{name}.csv"
    frame = pd.read_csv(path)
    assert count_correct("label", path) == frame.drop(columns="label").eq(frame["label"], axis=0).sum().to_dict()
