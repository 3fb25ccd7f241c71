import numpy as np
import pandas as pd
import pytest

import mlesim
from mlesim.io.loading import load_table, load_validation


def test_boolean_matrix_matches_general_path(rng):
    matrix = rng.random((50, 4)) < 0.8
    matrix[:, 0], matrix[:, 1] = True, matrix[:, 2]
    for predictions in (matrix, matrix.astype(int), matrix.tolist()):
        table, comparator = load_table(None, predictions, comparator=3)
        assert (table.model_names, comparator, table.labels) == ([0, 1, 2, 3], 3, None)
        assert np.array_equal(table.correct, matrix)
        assert not np.shares_memory(table.correct, matrix)


def test_table_is_sorted_by_model_and_class():
    table, _ = load_table(["dog", "cat", "dog"], {"b": ["dog", None, "cat"], "a": ["cat"] * 3}, missing="wrong")
    assert (table.model_names, table.class_names, table.labels.tolist()) == (["a", "b"], ["cat", "dog"], [1, 0, 1])
    selected = table.select_models(["b"])
    assert (selected.correct.tolist(), selected.missing_counts.tolist()) == ([[True], [False], [False]], [1])


@pytest.mark.parametrize("read", [pd.read_csv, str])
def test_models_and_ignore_select_columns(read, inputs, count_correct):
    source = read(inputs / "id_column.csv")
    assert count_correct("label", source, ignore="case_id") == {"boosting": 37, "forest": 39, "régression": 39}
    assert count_correct("label", source, models=["FOREST"], comparator="boosting") == {"boosting": 37, "forest": 39}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["a"], "ignore": ["b"]}, "not both"),
        ({"models": ["c"]}, "no column 'c' for models="),
        ({"comparator": "c"}, "no column 'c' for comparator="),
        ({"comparator": "a", "ignore": ["b"]}, "no other model"),
        ({"missing": "drop"}, "missing must be one of error, wrong"),
        ({"classes": [0, 1]}, "requires labels"),
    ],
)
def test_invalid_options_are_rejected(options, message):
    with pytest.raises(mlesim.InputError, match=message):
        mlesim.evaluate(None, {"a": [1, 0], "b": [0, 1]}, **options)


def test_validation_reads_only_the_test_models():
    test, _ = load_table(None, {"a": [1, 0], "b": [0, 1]})
    predictions = {"id": ["x", "y", "z"], "B": [1, 1, None], "a": [0, 0, 1]}
    table = load_validation((None, predictions), test, missing="wrong")
    assert table.model_names == ["a", "b"]
    assert (table.correct.sum(axis=0).tolist(), table.missing_counts.tolist()) == ([1, 2], [0, 1])
    with pytest.raises(mlesim.InputError, match="In the validation data: There is no column 'b'"):
        load_validation((None, {"a": [1]}), test)


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist, pd.DataFrame, lambda array: dict(enumerate(array.T))])
def test_unnamed_validation_columns_must_match(convert, rng):
    matrix = rng.random((200, 5)) < 0.7
    test, _ = load_table(None, matrix[:100, :4])
    assert np.array_equal(load_validation((None, convert(matrix[100:, :4])), test).correct, matrix[100:, :4])
    with pytest.raises(mlesim.InputError, match="unnamed test models"):
        load_validation((None, convert(matrix[100:])), test)
    with pytest.raises(mlesim.InputError, match="validation data are the test data"):
        load_validation((None, convert(matrix[99::-1, :4])), test)
