"""File access for the store. Operating system errors are raised as `StoreError`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mlesim.errors import StoreError


def expand_path(path: str | os.PathLike[str]) -> Path:
    # Path.expanduser raises RuntimeError for a name such as "~results", which a shell leaves unchanged.
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def wrap_os_errors(action: str, path: Path, remedy: str = "Check its permissions.") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot {action} {path}: {error.strerror}. {remedy}") from error


def read_file(path: Path) -> bytes:
    with wrap_os_errors("read", path):
        return path.read_bytes()


def write_atomically(path: Path, content: bytes) -> None:
    temporary_path = path.with_name(f"{path.name}.partial")
    try:
        with wrap_os_errors("write", path, "Completed rounds are saved; fix the cause and run the same command again."):
            path.parent.mkdir(parents=True, exist_ok=True)
            with temporary_path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            temporary_path.replace(path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create ``directory`` and lock it. The operating system releases the lock when the process ends."""
    with wrap_os_errors("write results to", directory, "Choose another directory."):
        directory.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(directory / ".lock").acquire(blocking=False)
        except Timeout:
            raise StoreError(f"Another run is writing to {directory}. Wait, or choose another directory.") from None
    with lock:
        yield
