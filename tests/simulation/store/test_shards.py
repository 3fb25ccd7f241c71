import errno
import gzip
import json
import shutil
from pathlib import Path

import pytest

import mlesim

CORRUPTIONS = {
    "missing": lambda path: path.unlink(),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-20]),
    "empty": lambda path: path.write_bytes(b""),
    "row removed": lambda path: path.write_bytes(
        gzip.compress(b"".join(gzip.decompress(path.read_bytes()).splitlines(True)[:-1]))
    ),
    "value edited": lambda path: path.write_bytes(
        gzip.compress(gzip.decompress(path.read_bytes()).replace(b".", b".1"))
    ),
    "other round": lambda path: shutil.copy(path.with_name("round-00000.csv.gz"), path),
}


@pytest.fixture(scope="module")
def other_seed(simulate_small, tmp_path_factory):
    return simulate_small(4, tmp_path_factory.mktemp("other_seed"), seed=1, studies=["main"])


def remove_checksums(directory):
    manifest = json.loads((directory / "manifest.json").read_text())
    del manifest["checksums"]
    (directory / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_shard_is_named_and_can_be_remade(simulate_small, directory, small_results, corruption, stored_bytes):
    shard = directory / "main" / "round-00002.csv.gz"
    CORRUPTIONS[corruption](shard)
    with pytest.raises(mlesim.StoreError, match=r"round-00002.csv.gz is (missing|damaged).*mlesim simulate"):
        mlesim.load_results(directory)
    shard.unlink(missing_ok=True)
    assert stored_bytes(simulate_small(6, directory)) == stored_bytes(small_results)


@pytest.mark.parametrize(("has_checksums", "message"), [(True, "checksum"), (False, "prevalence and theta_opt differ")])
def test_shard_of_other_seed_is_rejected(simulate_small, directory, other_seed, has_checksums, message):
    if not has_checksums:
        remove_checksums(directory)
    shutil.copy(other_seed / "main" / "round-00001.csv.gz", directory / "main")
    with pytest.raises(mlesim.StoreError, match=f"round-00001.csv.gz is damaged: its {message}"):
        mlesim.load_results(directory)
    with pytest.raises(mlesim.StoreError, match=message):
        simulate_small(6, directory)
    assert mlesim.load_results(directory, "sizes")["instance"].nunique() == 6


def test_appended_shard_of_other_seed_is_not_adopted(simulate_small, tmp_path, other_seed):
    simulate_small(2, tmp_path, studies=["main"])
    shutil.copy(other_seed / "main" / "round-00001.csv.gz", tmp_path / "main")
    with pytest.raises(mlesim.StoreError, match="the manifest does not list it"):
        simulate_small(4, tmp_path, studies=["main"])
    assert set(mlesim.load_results(tmp_path)["instance"]) == {0, 1}


def test_simulate_records_missing_checksums(simulate_small, directory, small_results, fitted_stages, stored_bytes):
    remove_checksums(directory)
    assert stored_bytes(simulate_small(1, directory)) == stored_bytes(small_results)
    assert not fitted_stages


@pytest.mark.parametrize(
    ("method", "name"), [("read_bytes", "round-00001.csv.gz"), ("read_bytes", "manifest.json"), ("iterdir", "main")]
)
def test_unreadable_path_raises_store_error(simulate_small, directory, monkeypatch, method, name):
    # Permissions do not apply to the superuser, so the error is injected.
    original = getattr(Path, method)

    def raise_permission_error(path):
        if path.name == name:
            raise PermissionError(errno.EACCES, "Permission denied")
        return original(path)

    monkeypatch.setattr(Path, method, raise_permission_error)
    with pytest.raises(mlesim.StoreError, match=f"Cannot read .*{name}: Permission denied"):
        simulate_small(6, directory)
    if method == "read_bytes":
        with pytest.raises(mlesim.StoreError, match=f"Cannot read .*{name}: Permission denied"):
            mlesim.load_results(directory)
