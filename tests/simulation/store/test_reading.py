import numpy as np
import pandas as pd
import pytest

import mlesim
from mlesim.simulation.store.manifest import Manifest
from mlesim.simulation.store.reading import build_frame
from mlesim.simulation.store.shards import format_csv
from mlesim.simulation.store.writing import ResultsWriter


def read_first_shard(directory, study):
    return pd.read_csv(directory / study / "round-00000.csv.gz")


def test_pandas_reads_shard_without_options(small_results):
    shard, rows = read_first_shard(small_results, "main"), mlesim.load_results(small_results, subset_size=1)
    assert shard.to_dict("list") == rows[shard.columns].to_dict("list")


@pytest.mark.parametrize("study", ["main", "families"])
def test_build_frame_matches_load_results(small_results, study):
    manifest, rows = Manifest.read(small_results), read_first_shard(small_results, study).astype(object)
    actual = build_frame(rows.set_axis(rows.index[::-1]), manifest.design, manifest.studies[study].settings)
    pd.testing.assert_frame_equal(actual, mlesim.load_results(small_results, study, subset_size=1), check_exact=True)


def test_derived_columns_match_formulas(small_results):
    rows = mlesim.load_results(small_results)
    estimate = (rows["correct"] + 1) / (rows["n_eval"] + 2)
    standard_error = np.sqrt(estimate * (1 - estimate) / (rows["n_eval"] + 3))
    np.testing.assert_allclose(rows["estimate"], estimate)
    np.testing.assert_allclose(rows["corrected"], estimate - rows["median_critical_value"] * standard_error)
    np.testing.assert_allclose(rows["lower"], estimate - rows["critical_value"] * standard_error)


def test_additional_numeric_column_and_name_na_are_loaded(small_results, tmp_path):
    manifest, rows = Manifest.read(small_results), read_first_shard(small_results, "main")
    rows = rows.assign(task="NA", p_value=np.resize([0.5, np.nan], len(rows)))
    settings = manifest.studies["main"].settings | {"columns": list(rows)}
    writer = ResultsWriter(tmp_path, 1, manifest.design | {"tasks": {"NA": "built in"}}, {"main": settings})
    writer.add_round(0, {"main": format_csv(rows.itertuples(index=False))})
    actual = mlesim.load_results(tmp_path)
    pd.testing.assert_series_equal(actual["p_value"], rows["p_value"])
    assert set(actual["task"]) == {"NA"}


@pytest.mark.parametrize("subset_size", [0, -2, 7, 2.5, "4", True])
def test_invalid_subset_size_is_rejected(small_results, subset_size):
    with pytest.raises(mlesim.InputError, match="subset_size"):
        mlesim.load_results(small_results, subset_size=subset_size)


@pytest.mark.parametrize(("content", "message"), [('{"format_version": 2}', "format version 2"), ("{", "damaged")])
def test_invalid_manifest_is_rejected(tmp_path, content, message):
    (tmp_path / "manifest.json").write_text(content)
    with pytest.raises(mlesim.StoreError, match=message):
        mlesim.load_results(tmp_path)
