"""Shards. A shard is a gzipped CSV file with one study's rows for one round of the design."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from mlesim.errors import StoreError
from mlesim.simulation.store.files import read_file, wrap_os_errors
from mlesim.simulation.store.manifest import Manifest

_FILE_NAME_PATTERN = re.compile(r"round-(\d{5,})\.csv\.gz")


def get_shard_path(directory: Path, study: str, round_index: int) -> Path:
    return directory / study / f"round-{round_index:05d}.csv.gz"


def list_stored_rounds(study_directory: Path) -> list[int]:
    """Return the round index of each shard. Unlike a glob, this raises for an unreadable directory."""
    with wrap_os_errors("read", study_directory):
        names = [path.name for path in study_directory.iterdir()] if study_directory.exists() else []
    return sorted(int(match[1]) for match in map(_FILE_NAME_PATTERN.fullmatch, names) if match)


def format_csv(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def encode_shard(columns: Sequence[str], body: bytes) -> bytes:
    return gzip.compress(format_csv([columns]) + body, mtime=0)


def read_body(directory: Path, manifest: Manifest, study: str, round_index: int) -> bytes:
    """Return the shard's CSV lines without the header, after validating them against ``manifest``."""
    path, entry = get_shard_path(directory, study, round_index), manifest.studies[study]
    command = (
        f"`mlesim simulate --instances {max(entry.n_instances, (round_index + 1) * manifest.n_cells)} "
        f"--out {directory} --seed {manifest.seed} --study {study}` "
        "(for your own design, the same call of mlesim.simulate)"
    )
    if not path.exists() and round_index not in list_stored_rounds(path.parent):
        raise StoreError(f"The shard {path} is missing. Restore it, or remake it with {command}.")
    content, checksum = read_file(path), manifest.checksums.get(study, {}).get(round_index)
    expected_rows = entry.settings["rows_per_instance"] * manifest.n_cells
    try:
        header, _, body = gzip.decompress(content).partition(b"\n")
        if header + b"\n" != format_csv([entry.settings["columns"]]):
            raise ValueError("its columns differ from the manifest's")
        if (actual_rows := body.count(b"\n")) != expected_rows:
            raise ValueError(f"it has {actual_rows} rows, not {expected_rows}")
        if not body.startswith(b"%d," % (round_index * manifest.n_cells)):
            raise ValueError("it holds another round's instances")
        if checksum is None:
            _validate_origin(directory, manifest, study, round_index)
        elif checksum != zlib.crc32(body):
            raise ValueError("its checksum differs from the manifest's, so it was edited or is from another directory")
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        remedy = f"Restore it, or delete it and remake it with {command}."
        raise StoreError(f"The shard {path} is damaged: {error}. {remedy}") from None
    return body


def _validate_origin(directory: Path, manifest: Manifest, study: str, round_index: int) -> None:
    """Without a checksum, compare the studies: their first rows describe the same population."""
    if study in manifest.checksums and round_index >= manifest.count_rounds(manifest.studies[study].n_instances):
        raise ValueError("the manifest does not list it, so it was copied from another directory")
    populations = {}
    for name in manifest.studies:
        path = get_shard_path(directory, name, round_index)
        with suppress(OSError, EOFError, zlib.error, csv.Error, StopIteration, KeyError), gzip.open(path) as file:
            row = next(csv.DictReader(line.decode(errors="replace") for line in file))
            populations[name] = row["prevalence"], row["theta_opt"]
    others = [name for name in populations if populations[name] != populations.get(study)]
    if others and 2 * len(others) >= len(populations):
        raise ValueError(
            f"its prevalence and theta_opt differ from those of the same round in {', '.join(others)}, so either this "
            "shard or those were copied from a directory with another seed or design"
        )
