"""Tables of numbers and of groups, in every layout."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mlesim
from mlesim.io.loading import load_table
from mlesim.io.table import TableKind


def load_numbers(labels, predictions, **options):
    return load_table(labels, predictions, kind=TableKind.NUMBERS, **options)[0]


@pytest.mark.parametrize(
    "text",
    [
        "label,m\n1250.5,-0.25\n2,1e3\n",
        "Prices\n\nLabel;m\n1250,5;-0,25\n\n2;1000\n",
        "label;m\n1.250,5;−0,25\n2;1.000\n",
        "label\tm\n1 250,5\t-,25\n2\t1 000\n",
        'label,m\n"1,250.50",-25%\n2.00,"1,000"\n',
    ],
)
def test_number_formats_give_the_same_values(text, write_file):
    table = load_numbers("label", write_file(text))
    assert (table.labels.tolist(), table.predictions[:, 0].tolist()) == ([1250.5, 2], [-0.25, 1000])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label;m\n1,250;2,500\n3;4\n", "thousands or decimals"),
        ("label;m\n1,5;2.5\n3,25;4\n", "'2.5' in row 2"),
        ("label,m\n1,2\n3,4 kg\n", "'4 kg' in row 3"),
        ("label,m\n1,2\nNA,4\n", "label column has no value in row 3"),
        (",label,m\na,1,2\nb,3,4\nc,3,5\nAverage:,2.3,3.7\n", "total or a mean"),
        ("label,m\n1,2\n3,4\n1,2\n3,4\n1,2\n9,14\n", "total or a mean"),
        ("label,m\n1,2\n3,4\n1,2\n3,4\n1,2\n1.8,2.8\n", "total or a mean"),
        ("label,m\n1,2\n3,NA\n", "no value .'NA'. in row 3"),
    ],
)
def test_unclear_numbers_are_rejected(text, message, write_file):
    with pytest.raises(mlesim.InputError, match=message):
        load_numbers("label", write_file(text))


@pytest.mark.parametrize("title", ["", "Losses\n\n"])
@pytest.mark.parametrize("first_rows", [[[3, 5], [4, 7]], [[0.3, 0.5], [2, 2]], [[0, 1], [2, 3]]])
@pytest.mark.parametrize("rest", [[[0, 1]] * 9, [[6, 8]] * 9 + [[1, 0]], [[0.25, 0.75]] * 9])
def test_header_is_found_above_results(title, first_rows, rest, write_file):
    text = title + "a,b\n" + "".join(f"{a},{b}\n" for a, b in first_rows + rest)
    assert load_numbers(None, write_file(text)).predictions.tolist() == first_rows + rest


@pytest.fixture(params=[12, 400])
def visits(request, rng):
    """With 400 rows the columns are continuous, and with 12 they are categoricals."""
    values = rng.normal(size=(request.param, 3)).round(8)
    return pd.DataFrame(values, columns=["label", "a", "b"]).assign(
        patient=[f"p{row // 3}" for row in range(len(values))]
    )


@pytest.mark.parametrize("layout", ["csv", "comma", "parquet", "jsonl", "xlsx", "long", "long frame", "files"])
def test_every_layout_gives_the_same_result(visits, layout, tmp_path):
    expected = mlesim.evaluate(visits["label"], visits[["a", "b"]], metric="mae", groups=visits["patient"].to_numpy())
    source, options = tmp_path / "table", {}
    long = visits.reset_index(names="item").melt(["item", "label", "patient"], var_name="model")
    match layout:
        case "csv" | "comma":
            visits.to_csv(source, **({"sep": ";", "decimal": ","} if layout == "comma" else {}))
        case "parquet":
            pl.DataFrame(visits.to_dict("list")).write_parquet(source)
        case "jsonl":
            visits.to_json(source, orient="records", lines=True)
        case "xlsx":
            visits.to_excel(source := source.with_suffix(".xlsx"), index=False)
        case "long" | "long frame":
            long.sample(frac=1, random_state=0).to_csv(source, index=False)
            source, options = source if layout == "long" else long, {"model_column": "model"}
        case "files":
            source.mkdir()
            for name, rows in long.groupby("model"):
                rows.drop(columns="model").to_csv(source / f"{name}.csv", index=False)
    result = mlesim.evaluate(*mlesim.read_predictions(source, label="label", groups="patient", **options), metric="mae")
    assert result.sample.group_count == visits["patient"].nunique()
    pd.testing.assert_frame_equal(result.table, expected.table, rtol=1e-6)


def test_last_row_equal_to_the_mean_is_accepted_if_its_value_repeats():
    assert len(load_numbers(None, {"m": [0, 1, 0.5, 0, 1, 0.5]}).predictions) == 6


def test_text_far_below_long_decimals_is_named(rng, write_file):
    text = pd.DataFrame(rng.random((500, 2)), columns=["label", "m"]).to_csv(index=False) + "0.5,failed\n"
    with pytest.raises(mlesim.InputError, match="'failed' in row 502"):
        load_numbers("label", write_file(text))


@pytest.mark.parametrize("kind", [TableKind.SCORES, TableKind.NUMBERS])
@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("nr", np.arange(40), "identifier"),
        ("subject_id", np.arange(40) ** 2, "identifier"),
        ("fold", np.arange(40) % 5, "setting"),
        ("y_true", np.arange(40) >= 20, "repeats the labels"),
    ],
)
def test_numeric_column_that_is_no_model_is_rejected(kind, name, values, message, rng):
    frame = pd.DataFrame({"label": (np.arange(40) >= 20).astype(int), "m": rng.random(40), name: values})
    with pytest.raises(mlesim.InputError, match=message):
        load_table("label", frame, kind=kind)
    assert len(load_table("label", frame, kind=kind, models=["m", name])[0].model_names) == 2


def test_repeated_items_are_accepted_as_groups(rng, write_file):
    frame = pd.DataFrame({"doc_id": np.repeat(np.arange(30), 3), "m": rng.integers(2, size=90)})
    for source in (frame, write_file(frame.to_csv(index=False))):
        with pytest.raises(mlesim.InputError, match="pass groups='doc_id'"):
            load_table(None, source)
        table, _ = load_table(None, source, groups="doc_id")
        assert (table.model_names, len(set(table.groups))) == (["m"], 30)


def test_groups_of_read_predictions_survive_a_selection_of_models(visits):
    labels, predictions = mlesim.read_predictions(visits, label="label", groups="patient")
    assert load_numbers(labels, predictions[["b"]]).groups.max() + 1 == visits["patient"].nunique()


def test_spellings_of_a_group_are_merged():
    table, _ = load_table(None, {"m": [1, 0, 1, 0, 1]}, groups=["P1", "p1 ", "007", 7, "7.0"])
    assert table.groups.tolist() == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, None, 2], "no value"),
        (["a", "NA", "b"], "no value"),
        ([1, 1, 1], "same value"),
        ([1, 2], "2 rows in groups"),
    ],
)
def test_invalid_groups_are_rejected(groups, message):
    with pytest.raises(mlesim.InputError, match=message):
        load_table(None, {"m": [1, 0, 1]}, groups=groups)
