"""Run jobs in local processes or on a Dask cluster, and yield their results in submission order."""

import logging
import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from operator import call
from typing import Any

import joblib
import psutil

from mlesim.checks import validate_integer
from mlesim.errors import InputError, InstanceError, MlesimError
from mlesim.simulation.store.manifest import get_environment, list_differences

_MAX_WORKERS = 1024
_JOBS_PER_WORKER = 4
_WORKER_POLL_SECONDS = 2.0
_logger = logging.getLogger(__name__)


def resolve_worker_count(workers: int | None) -> int:
    return joblib.cpu_count() if workers is None else validate_integer("workers", workers, 1, _MAX_WORKERS)


def run_locally[Result](jobs: Iterable[Callable[[], Result]], workers: int) -> Generator[Result]:
    # joblib writes a large array, such as a task's table, once, and the workers map it copy-on-write.
    options = {"return_as": "generator", "batch_size": 1, "mmap_mode": "c"}
    parallel = joblib.Parallel(workers, initializer=_start_parent_watchdog, initargs=(os.getpid(),), **options)
    try:
        yield from parallel(joblib.delayed(call)(job) for job in jobs)
    except BrokenProcessPool as error:
        raise InstanceError(f"A worker process died; if it ran out of memory, reduce workers. {error}") from error


def _start_parent_watchdog(parent_pid: int) -> None:
    """Ignore SIGINT, which the parent handles, and exit when the parent has exited."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()


def run_on_cluster[Result](
    jobs: Iterable[Callable[[Any], Result]], argument: object, scheduler: str
) -> Generator[Result]:
    """Call each job with ``argument``, which is sent once. The scheduler resubmits the jobs of a lost worker."""
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError:
        raise InputError('scheduler requires Dask. Install mlesim with its extra: pip install ".[dask]".') from None
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot connect to a Dask scheduler at {scheduler}: {error}") from None
    environment = get_environment()
    futures: deque = deque()
    try:
        # Unlike scattered data, a task's result is recomputed if its worker is lost.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(lambda: argument, pure=False)
        for job in jobs:
            futures.append(client.submit(_run_in_environment, environment, job, shared, pure=False))
            # Limit the jobs in flight: enough to occupy every worker, with bounded scheduler memory.
            while len(futures) > _JOBS_PER_WORKER * max(1, len(client.nthreads())):
                yield _wait_for_result(client, futures.popleft(), scheduler)
        while futures:
            yield _wait_for_result(client, futures.popleft(), scheduler)
    except KilledWorker as error:
        raise InstanceError(
            f"Workers died repeatedly on one instance; if they ran out of memory, give them more. {error}"
        ) from error
    except Exception as error:
        # Depending on when the connection closes, Dask raises various types, so the client's status decides.
        if client.status == "running" and not isinstance(error, OSError | CancelledError):
            raise
        raise MlesimError(
            f"The connection to the Dask scheduler at {scheduler} was lost ({type(error).__name__}). Completed "
            "rounds are saved; restart the scheduler and run the same command again."
        ) from error
    finally:
        # Closing races with the client's own attempt to reconnect, and must not replace a result or the error above.
        with suppress(Exception):
            client.close()


def _wait_for_result(client: Any, future: Any, scheduler: str) -> Any:
    """Wait without a timeout, because a cluster can gain workers later. Warn once if it has none."""
    while not future.done() and client.nthreads():
        with suppress(TimeoutError):
            return future.result(timeout=_WORKER_POLL_SECONDS)
    if not future.done():
        _logger.warning(f"The Dask scheduler has no workers. Waiting for one: run `dask worker {scheduler}`.")
    return future.result()


def _run_in_environment[Result](
    client_environment: dict[str, str], job: Callable[[Any], Result], argument: object
) -> Result:
    if differences := list_differences(client_environment, get_environment()):
        raise MlesimError(f"A worker has another {'; '.join(differences)}. Install the client's versions on it.")
    return job(argument)
