import numpy as np
import pandas as pd
import polars as pl
import pytest

import mlesim
from mlesim.io.loading import load_table


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame])
@pytest.mark.parametrize("sequence", [list, np.array, pd.Series, pd.Categorical, pl.Series, pd.DataFrame, pl.DataFrame])
def test_containers_give_equal_counts(container, sequence, count_correct):
    predictions = container({"a": [1, 0, 0], "b": [True, False, True], "c": ["1.0", " 1", "0"]})
    for labels in (["1", "0", "1"], [1.0, 0.0, 1.0]):
        assert count_correct(sequence(labels), predictions) == {"a": 2, "b": 3, "c": 1}


@pytest.mark.parametrize(
    "column",
    [
        [1, None],
        [1, np.nan],
        ["1", np.nan],
        ["1", " "],
        ["1", "N/A"],
        pd.array([1, None]),
        pd.Series(pd.Categorical([1, None], categories=[1, 5])),
        pl.Series([1, None]),
        np.ma.array([1, 0], mask=[0, 1]),
    ],
)
def test_missing_prediction_is_rejected_or_counted(column):
    with pytest.raises(mlesim.InputError, match=r"'a' has no value.* in the row with index 1.*missing='wrong'"):
        load_table([1, 0], {"a": column})
    table, _ = load_table([1, 0], {"a": column, "b": [1, 0]}, missing="wrong")
    assert (table.correct.tolist(), table.missing_counts.tolist()) == ([[True, True], [False, True]], [1, 0])


@pytest.mark.parametrize("labels", [np.array([b"a", b"b"]), pd.to_datetime(["2020", "2021"])], ids=["bytes", "dates"])
def test_other_data_types_are_classes(labels, count_correct):
    assert count_correct(labels, {"m": pd.Series(labels[[0, 0]])}) == {"m": 1}


def test_constant_baselines_named_after_their_classes_are_accepted(count_correct):
    assert count_correct(["cat", "dog", "dog"], {name: [name] * 3 for name in ("cat", "dog")}) == {"cat": 1, "dog": 2}


def test_permuted_index_is_aligned(count_correct):
    labels = pd.Series([1, 0, 0], index=[7, 8, 9])
    assert count_correct(labels, pd.DataFrame({"a": labels[::-1]})) == {"a": 3}


@pytest.mark.parametrize(("first", "second"), [([7, 8, 9], [7, 8, 10]), ([2, 0, 1], [0, 1, 2]), ([7, 7, 9], [9, 7, 7])])
def test_ambiguous_indexes_are_rejected(first, second):
    with pytest.raises(mlesim.InputError, match="indexes"):
        load_table(pd.Series([1, 0, 0], index=first), pd.DataFrame({"a": [1, 0, 0]}, index=second))


@pytest.mark.parametrize(
    ("labels", "predictions", "message"),
    [
        (None, np.broadcast_to(True, (2, 1001)), "the limit is 1,000"),
        (None, np.broadcast_to(True, (10_000_001, 1)), "the limit is 10,000,000"),
        (None, np.empty((0, 2), dtype=bool), "no rows"),
        (None, np.ones((2, 2, 2)), "3 dimensions"),
        (None, {}, "no columns"),
        (None, 1, "Expected a sequence"),
        ([1, 0, 1], {"a": [1, 0]}, "3 rows in labels and 2 in model 'a'"),
        ([1, 0], {"a": pd.Series([[1], [0]])}, "lists"),
        ([1, None], {"a": [1, 0]}, "label column has no value"),
        ("label", {"label": [1, 0]}, "no models"),
    ],
)
def test_invalid_input_is_rejected(labels, predictions, message):
    with pytest.raises(mlesim.InputError, match=message):
        load_table(labels, predictions)
