"""The project directory that holds the book's sources: create it, find it and read its settings."""

import shutil
import tomllib
from pathlib import Path
from typing import Any

from mlesim.errors import InputError

PACKAGE_DIRECTORY = Path(__file__).parent.parent
SETTINGS_FILE = "mlesim.toml"
# Increment when a change to the package breaks the notebooks or the extension that `mlesim init` copied earlier.
SOURCES_VERSION = 2
OUTDATED_SOURCES_MESSAGE = (
    "These book sources were created by another version of mlesim, and do not work with the installed one. "
    "Run `mlesim init NEW_DIR` again, then copy your results and your edits to NEW_DIR. Stored results still load."
)

_SETTINGS_TEMPLATE = f"""\
# The number of instances that the book simulates while data/ holds no results.
subset_size = 48
# Identifies the sources that `mlesim init` copied. Do not edit.
sources_version = {SOURCES_VERSION}
"""
_SOURCE_DIRECTORIES = ("book", "notebooks", "examples")
_SOURCE_FILES = ("_config.yml", "_toc.yml")


def copy_book_sources(output_directory: Path) -> None:
    """Copy the book's sources and the experiments' tables, without the study's shards and instances."""
    if output_directory.exists() and (not output_directory.is_dir() or any(output_directory.iterdir())):
        raise InputError(f"{output_directory} exists and is not an empty directory. Specify a new one.")
    # A wheel has the sources inside the package; a checkout has them next to it.
    packaged = PACKAGE_DIRECTORY / "_sources"
    source = packaged if packaged.is_dir() else PACKAGE_DIRECTORY.parent
    build_artifacts = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints", "notebooks")
    tables = [path.relative_to(source) for path in source.glob("data/*/*.csv.gz") if not path.match("round-*")]
    try:
        for name in _SOURCE_DIRECTORIES:
            shutil.copytree(source / name, output_directory / name, ignore=build_artifacts)
        for path in (*map(Path, _SOURCE_FILES), *tables):
            (output_directory / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / path, output_directory / path)
        (output_directory / SETTINGS_FILE).write_text(_SETTINGS_TEMPLATE)
    except OSError as error:
        raise InputError(f"Cannot write the book's sources to {output_directory}: {error}") from None


def find_project_root() -> Path:
    """Return the nearest project at or above the working directory, or else the checkout that holds the package."""
    for directory in (Path.cwd(), *Path.cwd().parents, PACKAGE_DIRECTORY.parent):
        if (directory / "_config.yml").is_file() and (directory / "notebooks").is_dir():
            return directory
    raise InputError(
        f"No _config.yml and notebooks/ found in {Path.cwd()} or its parents. "
        "Run this in a clone, or in a directory created by `mlesim init DIR`."
    )


def read_project_settings(project_root: Path) -> dict[str, Any]:
    """Return the settings that `mlesim init` wrote, after checking their version. A clone has none."""
    path = project_root / SETTINGS_FILE
    if not path.exists():
        return {}
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    if settings.get("sources_version") != SOURCES_VERSION:
        raise InputError(OUTDATED_SOURCES_MESSAGE)
    return settings
