import errno
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.dummy import DummyClassifier

import mlesim
from mlesim.cli import main
from mlesim.simulation.generator import InstanceGenerator
from mlesim.simulation.store.instance_cache import list_instance_loaders


@pytest.mark.slow
def test_bytes_do_not_depend_on_worker_count(simulate_small, small_results, tmp_path, stored_bytes):
    assert stored_bytes(simulate_small(6, tmp_path, workers=2)) == stored_bytes(small_results)


def test_bytes_do_not_depend_on_order_of_runs(simulate_small, small_results, tmp_path, stored_bytes):
    simulate_small(1, tmp_path, studies="sizes")
    assert mlesim.load_results(tmp_path, "sizes")["instance"].nunique() == 2
    assert stored_bytes(simulate_small(6, tmp_path)) == stored_bytes(small_results)


def test_cached_instances_replace_fitting(simulate_small, directory, small_results, fitted_stages, stored_bytes):
    shutil.rmtree(directory / "rules")
    assert stored_bytes(simulate_small(6, directory)) == stored_bytes(small_results)
    assert not fitted_stages


def test_keep_instances_warns_before_refitting(simulate_small, directory, fitted_stages, caplog):
    simulate_small(6, directory, keep_instances=True)
    assert not caplog.records
    next(directory.glob("instances/*/0000003.npz")).unlink()
    fits_at_warning = []
    with caplog.filtering(lambda record: fits_at_warning.append(set(fitted_stages)) or True):
        simulate_small(6, directory, keep_instances=True)
    assert "were not saved. 1 of them will be fitted again" in caplog.text
    assert fits_at_warning == [set()]
    assert fitted_stages == {(3, "train"), (3, "learn")}


def test_home_directory_is_expanded(simulate_small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert simulate_small(1, "~/results", studies=["main"], keep_instances=True) == tmp_path / "home" / "results"
    assert len(list_instance_loaders("~/results")) == 1
    assert [instance.index for instance in mlesim.load_instances("~/results")] == [0, 1]
    assert set(mlesim.load_results("~/results")["instance"]) == {0, 1}
    result = CliRunner().invoke(main, ["simulate", "--instances", "1", "--out=~/results"])
    assert f"Cannot add to {tmp_path / 'home' / 'results'}" in result.stderr
    assert list(tmp_path.iterdir()) == [tmp_path / "home"]


@pytest.mark.parametrize("flag", ["--instances", "--workers", "--seed"])
def test_command_line_names_invalid_flag(flag, tmp_path):
    result = CliRunner().invoke(main, ["simulate", "--instances", "1", "--out", str(tmp_path), flag, "-1"])
    assert result.exit_code == 2
    assert f"Invalid value for '{flag}'" in result.stderr


@pytest.mark.parametrize(("successful_writes", "expected_instances"), [(1, 0), (2, 0), (4, 0), (7, 0), (9, 2)])
def test_full_disk_loses_no_rounds(
    simulate_small, small_results, tmp_path, monkeypatch, successful_writes, expected_instances, stored_bytes
):
    # The writes are the manifest and then, for each round, the manifest, five shards and the manifest.
    shutil.copytree(small_results / "instances", tmp_path / "instances")
    remaining_writes = iter(range(successful_writes))

    def raise_when_full(descriptor):
        if next(remaining_writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_when_full)
        with pytest.raises(mlesim.StoreError, match="No space left"):
            simulate_small(6, tmp_path)
    assert mlesim.load_results(tmp_path)["instance"].nunique() == expected_instances
    assert stored_bytes(simulate_small(6, tmp_path)) == stored_bytes(small_results)


def test_failing_instance_is_named_and_completed_rounds_remain(simulate_small, tmp_path, monkeypatch):
    generate = InstanceGenerator.generate_instance
    monkeypatch.setattr(
        InstanceGenerator, "generate_instance", lambda self: 1 / 0 if self.index == 3 else generate(self)
    )
    with pytest.raises(
        mlesim.InstanceError, match=r"Instance 3 \(task C, features R, n_learn 120\).*ZeroDivisionError"
    ):
        simulate_small(6, tmp_path, studies=["main"])
    assert set(mlesim.load_results(tmp_path)["instance"]) == {0, 1}


def test_single_class_error_leaves_directory_usable(simulate_small, small_design, tmp_path):
    design = replace(small_design, tasks=[mlesim.Task("constant", lambda x: np.zeros(len(x)))])
    with pytest.raises(mlesim.OneClassError, match=r"Instance 0 .*n_learn 120.* have class 0"):
        simulate_small(2, tmp_path, design=design)
    simulate_small(2, tmp_path, studies=["main"])
    assert set(mlesim.load_results(tmp_path)["instance"]) == {0, 1}


def test_invalid_hyperparameter_is_named(simulate_small, small_design, tmp_path):
    family = mlesim.estimator_family("dummy", DummyClassifier(), lambda rng, prevalence: {"strategy": "guess"})
    with pytest.raises(mlesim.InstanceError, match="strategy"):
        simulate_small(2, tmp_path, design=replace(small_design, families=[family]))
