import json

import pytest

import mlesim


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"seed": 1}, "seed"), ({"design": None}, "tasks"), ({"rules": [mlesim.Rule("first", lambda *_: [0])]}, "rules")],
)
def test_other_settings_are_rejected(simulate_small, directory, small_results, options, cause, stored_bytes):
    with pytest.raises(mlesim.StoreError, match=f"made under another {cause}"):
        simulate_small(8, directory, **options)
    assert stored_bytes(directory) == stored_bytes(small_results)


def test_other_library_version_allows_new_study_but_no_new_rows(simulate_small, directory):
    manifest = json.loads((directory / "manifest.json").read_text())
    manifest["studies"]["main"]["environment"]["xgboost"] = "0.1"
    (directory / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(mlesim.StoreError, match="xgboost"):
        simulate_small(8, directory)
    simulate_small(2, directory, studies=["cv"])
    assert mlesim.load_results(directory, "cv", subset_size=6)["instance"].nunique() == 2


def test_shards_without_manifest_are_rejected(simulate_small, directory):
    (directory / "manifest.json").unlink()
    with pytest.raises(mlesim.StoreError, match="has shards but no manifest"):
        simulate_small(6, directory)


def test_file_as_output_directory_is_rejected(simulate_small, directory):
    with pytest.raises(mlesim.StoreError, match="Cannot write results to"):
        simulate_small(2, directory / "manifest.json")
