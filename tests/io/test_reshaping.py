import json

import numpy as np
import pandas as pd
import pytest

import mlesim

LAYOUT = {"item_column": "id", "model_column": "model", "value_column": "value"}


@pytest.fixture
def wide(rng):
    return pd.DataFrame(rng.choice(["cat", "dog", "fox"], (50, 4)), columns=["label", "a", "b", "c"]).rename_axis("id")


@pytest.fixture
def long(wide):
    return wide.reset_index().melt(["id", "label"], var_name="model").sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture
def expected(wide):
    return wide[["a", "b", "c"]].eq(wide["label"], axis=0).sum().to_dict()


@pytest.mark.parametrize("layout", [LAYOUT, {"model_column": "model"}])
def test_long_table_matches_wide_table(layout, long, wide, write_file):
    labels, predictions = mlesim.read_predictions(write_file(long.to_csv()), label="label", **layout)
    restored = predictions.assign(label=labels).astype(str).rename(index=int).sort_index()
    pd.testing.assert_frame_equal(restored[wide.columns], wide, check_index_type=False)


def test_models_and_ignore_select_among_long_models(long, expected, read_counts):
    long["seconds"] = np.arange(len(long))
    del expected["b"]
    assert read_counts(long, models=["a", "c"], **LAYOUT) == expected
    assert read_counts(long, ignore=["seconds,b"], model_column="model") == expected
    with pytest.raises(mlesim.InputError, match=r"value_column=.*'value', 'seconds'"):
        read_counts(long, model_column="model")


def test_absent_record_is_named_or_counted_as_wrong(long, expected, read_counts):
    record = long.query("value == label").iloc[0]
    with pytest.raises(mlesim.InputError, match=f"'{record['model']}' has no value in the row with id {record['id']}"):
        read_counts(long.drop(record.name), **LAYOUT)
    expected[record["model"]] -= 1
    assert read_counts(long.drop(record.name), missing="wrong", **LAYOUT) == expected


def test_repeated_record_is_named(long, read_counts):
    with pytest.raises(mlesim.InputError, match=f"id {long['id'][0]} is repeated for model '{long['model'][0]}'"):
        read_counts(pd.concat([long, long[:1]]), **LAYOUT)


@pytest.mark.parametrize(("column", "value", "message"), [("label", "owl", "has the labels"), ("id", None, "no value")])
def test_inconsistent_record_is_rejected(column, value, message, long, read_counts):
    long.loc[0, column] = value
    with pytest.raises(mlesim.InputError, match=message):
        read_counts(long, **LAYOUT)


def test_transposed_table_with_a_row_of_labels(wide, expected, write_file, read_counts):
    assert read_counts(write_file(wide.T.to_csv(index_label="model")), model_column="model") == expected


def test_transposed_files_with_the_same_models_are_named_by_file(write_file, read_counts):
    paths = [write_file("model,q1,q2\na,1,0\nb,1,1\n", name) for name in ("x.csv", "y.csv")]
    assert read_counts(paths, label=None, model_column="model") == {"x/a": 1, "x/b": 2, "y/a": 1, "y/b": 2}


def test_files_are_joined_on_the_item_column(long, expected, write_file, read_counts, tmp_path):
    tables = {name: table.drop(columns="model") for name, table in long.groupby("model")}
    paths = [
        write_file(tables["a"].to_csv(index=False), "a.csv"),
        write_file(tables["b"].to_json(orient="records", lines=True), "b.jsonl"),
        write_file(tables["c"].rename(columns={"value": "c"}).to_csv(index=False, sep="\t"), "c.tsv"),
    ]
    write_file("notes", "README.md")
    assert read_counts(paths) == read_counts(tmp_path, item_column="id") == expected
    with pytest.raises(mlesim.InputError, match=r"In 'c'.*no column 'id'|c.tsv"):
        read_counts([*paths[:2], write_file("label,c\ncat,cat\n", "c.tsv")], item_column="id")


def test_files_without_an_item_column_are_not_joined_by_position(write_file, read_counts):
    with pytest.raises(mlesim.InputError, match="item_column="):
        read_counts([write_file("label,value\n1,1\n", name) for name in ("a.csv", "b.csv")])


def test_long_files_are_concatenated(long, expected, write_file, read_counts):
    paths = [write_file(part.to_csv(index=False), f"{index}.csv") for index, part in enumerate((long[:70], long[70:]))]
    assert read_counts(paths, **LAYOUT) == expected


def test_harness_directory_with_filters(write_file, read_counts, tmp_path):
    for model, count in {"small": 3, "large": 6}.items():
        records = (
            {"doc_id": index, "doc": {"question": "?"}, "filter": name, "exact_match": float(index < count + bonus)}
            for name, bonus in (("strict", 0), ("flexible", 1))
            for index in range(10)
        )
        write_file("\n".join(map(json.dumps, records)), f"{model}/samples_gsm8k_{count}.jsonl")
        write_file("{}", f"{model}/results.json")
    options = {"label": None, "item_column": "doc_id", "value_column": "exact_match"}
    with pytest.raises(mlesim.InputError, match=r"is repeated for model 'large'.*model_column="):
        read_counts(tmp_path, **options)
    expected = {"small/strict": 3, "small/flexible": 4, "large/strict": 6, "large/flexible": 7}
    assert read_counts(tmp_path, model_column="filter", **options) == expected
