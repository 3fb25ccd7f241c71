import re

import pytest

import mlesim
from mlesim.report.book_sources import copy_book_sources, find_project_root, read_project_settings


def test_init_copies_notebooks_and_experiment_tables_only(project, root):
    assert {path.name for path in project.glob("notebooks/*.ipynb")} == {
        "setup.ipynb",
        *(path.name for path in root.glob("notebooks/*.ipynb")),
    }
    data_files = {path.relative_to(project).as_posix() for path in project.glob("data/**/*.*")}
    assert "data/resampling/estimators.csv.gz" in data_files
    assert [name for name in data_files if re.search(r"round-|\.npz|manifest", name)] == []
    assert read_project_settings(project)["subset_size"] == 48


def test_init_rejects_non_empty_directory(project):
    with pytest.raises(mlesim.InputError, match="not an empty directory"):
        copy_book_sources(project)


def test_project_root_is_found_from_a_subdirectory(project, monkeypatch):
    monkeypatch.chdir(project / "notebooks" / "experiments")
    assert find_project_root().samefile(project)


@pytest.mark.parametrize(
    ("content", "message"), [("subset_size = 48", "Run `mlesim init NEW_DIR` again"), ("= 48", "not valid TOML")]
)
def test_unversioned_or_invalid_settings_are_rejected(tmp_path, content, message):
    (tmp_path / "mlesim.toml").write_text(content)
    with pytest.raises(mlesim.InputError, match=message):
        read_project_settings(tmp_path)


@pytest.mark.parametrize("names", ["Parameters, Run", "open_run", "start", "project_root"])
def test_imports_of_unversioned_sources_exit_with_instructions(names):
    with pytest.raises(SystemExit, match="Run `mlesim init NEW_DIR` again"):
        exec(f"from mlesim.notebook import {names}", {})
