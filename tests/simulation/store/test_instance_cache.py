import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mlesim
from experiments.instances import pack_instances
from mlesim.simulation.store.instance_cache import list_instance_loaders

MAX_TEST_SIZE = 400


@pytest.fixture(scope="module")
def design(small_design):
    """The study sizes needs only the packed test sets, and main needs a larger one."""
    return replace(small_design, n_eval=[100, 8000])


@pytest.fixture(scope="module")
def source(simulate_small, design, tmp_path_factory):
    """Two rounds of kept instances; the first has out-of-fold results."""
    directory = tmp_path_factory.mktemp("source")
    simulate_small(4, directory, design=design, studies=["main", "sizes"], keep_instances=True)
    return simulate_small(2, directory, design=design, studies=["cv"], keep_instances=True)


@pytest.fixture
def packed(source, tmp_path):
    """The same results, with packed instances only."""
    directory = shutil.copytree(source, tmp_path / "packed", ignore=shutil.ignore_patterns("instances"))
    pack_instances(source, directory, max_test_size=MAX_TEST_SIZE)
    return directory


def read_packed_files(directory):
    return {path.name: path.read_bytes() for path in directory.glob("packed/*/*")}


def test_packed_instances_equal_originals(source, packed):
    instances = list(mlesim.load_instances(packed))
    assert [instance.out_of_fold is not None for instance in instances] == [True, True, False, False]
    for actual, original in zip(instances, mlesim.load_instances(source), strict=True):
        expected = replace(original, tests={size: original.tests[size] for size in (50, 100, 200, 400)})
        np.testing.assert_equal(vars(actual), vars(expected))
        # The serialization also covers dtypes, key order and the sign of zero.
        assert actual.to_bytes() == expected.to_bytes()


def test_packing_is_deterministic(source, packed, tmp_path):
    pack_instances(source, tmp_path / "repeated", MAX_TEST_SIZE)
    assert len(read_packed_files(packed)) == 2
    assert read_packed_files(tmp_path / "repeated") == read_packed_files(packed)


def test_loaders_are_picklable_and_return_rounds(packed):
    loaders = pickle.loads(pickle.dumps(list_instance_loaders(packed, None)))
    assert [[instance.index for instance in load_round()] for load_round in loaders] == [[0, 1], [2, 3]]
    assert len(list_instance_loaders(packed, 1)) == 1
    with pytest.raises(mlesim.StoreError, match="keeps 4 instances, and 5 are required"):
        list_instance_loaders(packed, 5)


def test_unpacked_and_packed_instances_are_merged(source, packed):
    shutil.copytree(source / "instances", packed / "instances")
    assert [8000 in instance.tests for instance in mlesim.load_instances(packed)] == 4 * [True]
    first = next(mlesim.load_instances(source))
    next(packed.glob("instances/*/0000000.npz")).write_bytes(replace(first, out_of_fold=None).to_bytes())
    next(packed.glob("instances/*/0000001.npz")).unlink()
    assert next(mlesim.load_instances(packed)).to_bytes() == first.to_bytes()
    assert [8000 in instance.tests for instance in mlesim.load_instances(packed)] == [True, False, True, True]
    assert set(mlesim.judge_rules(packed, [], workers=1)["n_eval"]) == {100}


def test_instance_removed_after_listing_raises_store_error(directory):
    instances = mlesim.load_instances(directory)
    next(directory.glob("instances/*/0000003.npz")).unlink()
    with pytest.raises(mlesim.StoreError, match="round 1 were removed"):
        list(instances)


def test_instances_of_other_seed_are_never_used(simulate_small, design, source, packed, tmp_path):
    other = simulate_small(2, tmp_path / "other", design=design, seed=1, studies=["families"])
    shutil.copytree(source / "instances", other / "instances")
    shutil.copytree(packed / "packed", other / "packed")
    with pytest.raises(mlesim.StoreError, match="keeps 0 instances"):
        mlesim.load_instances(other)
    simulate_small(2, other, design=design, seed=1, studies=["families"], keep_instances=True)
    pack_instances(other, tmp_path / "other_packed")
    shutil.copy(*tmp_path.glob("other_packed/packed/*/*"), next(packed.glob("packed/*")))
    with pytest.raises(mlesim.StoreError, match="another seed or design"):
        list(mlesim.load_instances(packed))


@pytest.mark.parametrize(
    ("study", "expected_stages"), [("sizes", set()), ("main", {(i, s) for i in range(4) for s in ("train", "learn")})]
)
def test_simulate_fits_only_if_packed_test_sizes_are_insufficient(
    simulate_small, design, source, packed, fitted_stages, study, expected_stages
):
    shutil.rmtree(packed / study)
    simulate_small(4, packed, design=design, studies=[study])
    assert fitted_stages == expected_stages
    pd.testing.assert_frame_equal(mlesim.load_results(packed, study), mlesim.load_results(source, study))


def test_simulate_fits_only_folds_that_are_not_packed(simulate_small, design, source, packed, fitted_stages):
    shutil.rmtree(packed / "cv")
    simulate_small(4, packed, design=design, studies=["cv"])
    assert fitted_stages == {(2, "fold"), (3, "fold")}
    actual = mlesim.load_results(packed, "cv", subset_size=2)
    pd.testing.assert_frame_equal(actual, mlesim.load_results(source, "cv"))


def test_keep_instances_saves_complete_instances_beside_packed_ones(simulate_small, design, source, packed):
    simulate_small(2, packed, design=design, studies=["sizes"], keep_instances=True)
    np.testing.assert_equal(vars(next(mlesim.load_instances(packed))), vars(next(mlesim.load_instances(source))))


CORRUPTIONS = {
    "empty": lambda content, other: b"",
    "truncated": lambda content, other: content[:-10],
    "bit flipped": lambda content, other: content[:400] + bytes([content[400] ^ 1]) + content[401:],
    "other index": lambda content, other: other,
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize("subdirectory", ["packed", "instances"])
def test_corrupt_file_raises_store_error(source, packed, subdirectory, corruption):
    shutil.copytree(source / "instances", packed / "instances")
    path, other, *_ = sorted(packed.glob(f"{subdirectory}/*/*"))
    path.write_bytes(CORRUPTIONS[corruption](path.read_bytes(), other.read_bytes()))
    with pytest.raises(mlesim.StoreError, match=f"{path.name} is damaged"):
        list(mlesim.load_instances(packed))


def test_loading_imports_no_learner(packed):
    script = (
        "import sys, mlesim; print(len(list(mlesim.load_instances(sys.argv[1]))), "
        "{'sklearn', 'xgboost', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, packed], text=True).strip() == "4 set()"
