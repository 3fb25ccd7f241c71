"""Compatibility with a results directory that mlesim 0.1.0 wrote; see released/generate.py."""

import gzip
import json
import runpy
import shutil
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlesim
from mlesim.simulation.fingerprint import compute_fingerprint
from mlesim.simulation.store.manifest import get_environment
from mlesim.simulation.store.shards import encode_shard

FIXTURE_DIRECTORY = Path(__file__).parent / "released"
RELEASED_RESULTS = FIXTURE_DIRECTORY / "results"
UNCHANGED_STUDIES = ["main", "families", "simple", "sizes"]


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(FIXTURE_DIRECTORY / "generate.py"))


@pytest.fixture
def directory(tmp_path):
    """A copy whose manifest has the current platform and library versions, so that rows can be added anywhere."""
    directory = shutil.copytree(RELEASED_RESULTS, tmp_path / "results")
    manifest = json.loads((directory / "manifest.json").read_text())
    for entry in manifest["studies"].values():
        entry["environment"] = get_environment()
    (directory / "manifest.json").write_text(json.dumps(manifest))
    return directory


@pytest.fixture
def simulate_own(script, directory):
    defaults = {"design": script["DESIGN"], "rules": [script["RULE"]], "workers": 1, "progress": False}
    return lambda n_instances, **options: mlesim.simulate(n_instances, directory, **defaults | options)


def test_fingerprints_are_reproduced(script):
    actual = {name: compute_fingerprint(component, False) for name, component in script["COMPONENTS"].items()}
    assert actual == json.loads((FIXTURE_DIRECTORY / "fingerprints.json").read_text())


@pytest.mark.parametrize("study", [*UNCHANGED_STUDIES, "rules", "cv"])
def test_study_loads(study):
    expected = pd.concat(map(pd.read_csv, sorted((RELEASED_RESULTS / study).iterdir())))
    assert mlesim.load_results(RELEASED_RESULTS, study)[expected.columns].to_dict("list") == expected.to_dict("list")


def test_cached_instances_load_and_match_rows():
    instances = list(mlesim.load_instances(RELEASED_RESULTS))
    expected = mlesim.load_results(RELEASED_RESULTS).groupby("instance")["theta_max"].max()
    np.testing.assert_allclose([instance.learn.accuracy.max() for instance in instances], expected, atol=1e-5)
    assert [instance.out_of_fold.correct.shape for instance in instances] == 4 * [(80, 10)]


@pytest.mark.parametrize("study", UNCHANGED_STUDIES)
def test_cached_instances_reproduce_rows(simulate_own, directory, fitted_stages, study):
    shutil.rmtree(directory / study)
    simulate_own(4, studies=[study])
    assert not fitted_stages
    actual, expected = mlesim.load_results(directory, study), mlesim.load_results(RELEASED_RESULTS, study)
    # The BLAS kernel can change the last stored digit of a critical value.
    exact_columns = expected.columns[: expected.columns.get_loc("critical_value")]
    pd.testing.assert_frame_equal(actual[exact_columns], expected[exact_columns], check_exact=True)
    pd.testing.assert_frame_equal(actual, expected, atol=0.005)


@pytest.mark.skipif(hasattr(zlib, "ZLIBNG_VERSION"), reason="zlib-ng compresses differently from zlib")
def test_same_rows_give_same_shard_bytes():
    content = (RELEASED_RESULTS / "main" / "round-00000.csv.gz").read_bytes()
    header, _, body = gzip.decompress(content).partition(b"\n")
    assert encode_shard(header.decode().split(","), body) == content


def test_unchanged_studies_can_be_extended(simulate_own, directory, fitted_stages, stored_bytes):
    simulate_own(6, studies=UNCHANGED_STUDIES)
    assert {index for index, _ in fitted_stages} == {4, 5}
    assert [mlesim.load_results(directory, study)["instance"].nunique() for study in UNCHANGED_STUDIES] == 4 * [6]
    modified = stored_bytes(RELEASED_RESULTS).items() - stored_bytes(directory).items()
    assert [path.name for path, _ in modified] == ["manifest.json"]


def test_outdated_study_is_rejected_with_working_remedy(simulate_own, directory, stored_bytes):
    original_bytes = stored_bytes(directory)
    with pytest.raises(mlesim.StoreError, match="study rules has version 1, not 2") as error:
        simulate_own(4)
    assert f"delete {directory / 'rules'} and run the same command" in str(error.value)
    assert f"pass studies={UNCHANGED_STUDIES}." in str(error.value)
    assert stored_bytes(directory) == original_bytes
    shutil.rmtree(directory / "rules")
    simulate_own(4)
    studies = json.loads((directory / "manifest.json").read_text())["studies"]
    assert (studies["rules"]["settings"]["version"], studies["cv"]["settings"]["version"]) == (2, 1)
    assert mlesim.load_results(directory, "rules")["instance"].nunique() == 4
