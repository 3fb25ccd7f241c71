"""Runs in separate processes: interrupted, concurrent, and on a Dask cluster on the loopback interface."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import psutil
import pytest

import mlesim
from mlesim.simulation.workers import run_locally, run_on_cluster

SCRIPT = """
import os
import signal
import sys
import time
import mlesim
from mlesim.simulation.learners.elastic_net import ELASTIC_NET

def compute_risk(features):
    time.sleep(float(os.environ.get("DRAW_DELAY_SECONDS", 0)))
    return 0.1 + 0.8 * (features[:, 0] > 0)

def run_simulation(directory, **options):
    task = mlesim.Task("step", compute_risk, n_active=1, n_features=5)
    sizes = {"n_learn": [80], "n_eval": [50], "n_configurations": 2, "n_population": 500}
    design = mlesim.Design(tasks=[task], families=[ELASTIC_NET], **sizes)
    return mlesim.simulate(40, directory, design=design, studies=["main", "families"], progress=False, **options)
"""
INTERRUPTIBLE_RUN = "signal.signal(signal.SIGINT, signal.default_int_handler); run_simulation(sys.argv[1], workers=2)"
LOST_SCHEDULER_SCRIPT = """
import os
import sys
import threading
import distributed
import psutil
import mlesim
from mlesim.simulation.workers import run_on_cluster

address, scheduler, killed_during = sys.argv[1], psutil.Process(int(sys.argv[2])), sys.argv[3]

def generate_jobs():
    yield abs
    if killed_during == "submission":
        scheduler.kill()
        yield abs
    else:
        threading.Timer(0.5, scheduler.kill).start()

def fail_to_close(client):
    raise RuntimeError("Cannot change state of expiring Timeout")

distributed.Client.close = fail_to_close
try:
    list(run_on_cluster(generate_jobs(), -1, address))
except mlesim.MlesimError as error:
    print(error, flush=True)
os._exit(0)
"""
LOOPBACK_FLAGS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

pytestmark = pytest.mark.slow


@pytest.fixture
def start_process():
    processes = []

    def start_python(*arguments):
        # The delay makes a run in child processes long enough to interrupt, without using CPU time.
        command, environment = [sys.executable, *map(str, arguments)], os.environ | {"DRAW_DELAY_SECONDS": "0.03"}
        processes.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield start_python
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def run_simulation():
    """The function of `SCRIPT` in this process, with the same task fingerprint as in a child process."""
    namespace = {"__name__": "__main__"}
    exec(SCRIPT, namespace)
    return namespace["run_simulation"]


@pytest.fixture(scope="module")
def expected_bytes(run_simulation, tmp_path_factory, stored_bytes):
    return stored_bytes(run_simulation(tmp_path_factory.mktemp("expected_bytes"), workers=1))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    "stop", ["kill", pytest.param("interrupt", marks=pytest.mark.skipif(sys.platform == "win32", reason="no SIGINT"))]
)
def test_run_holds_lock_and_resumes_to_same_bytes_after_stop(
    start_process, run_simulation, tmp_path, expected_bytes, stop, stored_bytes
):
    run = start_process("-c", SCRIPT + INTERRUPTIBLE_RUN, tmp_path)
    wait_until((tmp_path / "manifest.json").exists)
    with pytest.raises(mlesim.StoreError, match="Another run"):
        mlesim.simulate(24, tmp_path)
    assert run.poll() is None
    wait_until((tmp_path / "main" / "round-00001.csv.gz").exists)
    workers = psutil.Process(run.pid).children(recursive=True)
    run.kill() if stop == "kill" else run.send_signal(signal.SIGINT)
    run.wait()
    assert len(workers) >= 2
    wait_until(lambda: all(map(has_exited, workers)))
    assert 2 <= mlesim.load_results(tmp_path)["instance"].nunique() < 40
    assert stored_bytes(run_simulation(tmp_path, workers=1)) == expected_bytes


def test_local_jobs_share_one_copy_of_a_large_array_and_cannot_change_it():
    def increment_array(array):
        array += 1
        return array.filename, array.sum()

    [(_, total)] = set(run_locally([partial(increment_array, np.zeros(500_000))] * 6, workers=2))
    assert total == 500_000


def start_scheduler(start_process, directory):
    scheduler_file = directory / "scheduler.json"
    process = start_process("-m", "dask", "scheduler", *LOOPBACK_FLAGS, "--port", 0, "--scheduler-file", scheduler_file)
    wait_until(lambda: scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}"))
    return json.loads(scheduler_file.read_text())["address"], process


def start_worker(start_process, address):
    return start_process("-m", "dask", "worker", address, *LOOPBACK_FLAGS, "--no-nanny", "--nthreads", 2)


def test_job_that_kills_workers_raises_instance_error(start_process, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    address, _ = start_scheduler(start_process, tmp_path)
    start_worker(start_process, address)
    with pytest.raises(mlesim.InstanceError, match="Workers died repeatedly"):
        list(run_on_cluster([os._exit], 1, address))


def test_shared_argument_is_not_sent_with_each_job(start_process, tmp_path):
    address, _ = start_scheduler(start_process, tmp_path)
    start_worker(start_process, address)
    serializations = []

    class Table:
        def __reduce__(self):
            serializations.append(None)
            return list, ("abc",)

    assert list(run_on_cluster([len] * 30, Table(), address)) == [3] * 30
    assert 0 < len(serializations) < 10


def test_cluster_waits_for_workers_and_gives_same_bytes_after_losing_one(
    start_process, run_simulation, tmp_path, expected_bytes, stored_bytes, caplog
):
    out, (address, _) = tmp_path / "out", start_scheduler(start_process, tmp_path)
    with ThreadPoolExecutor(1) as executor:
        run = executor.submit(run_simulation, out, scheduler=address)
        try:
            wait_until(lambda: f"has no workers. Waiting for one: run `dask worker {address}`" in caplog.text)
        finally:
            workers = [start_worker(start_process, address) for _ in range(2)]
        wait_until((out / "main" / "round-00003.csv.gz").exists)
        workers[0].kill()
        assert not (out / "main" / "round-00019.csv.gz").exists()
        assert stored_bytes(run.result(timeout=120)) == expected_bytes


@pytest.mark.parametrize("killed_during", ["submission", "waiting"])
def test_lost_scheduler_raises_mlesim_error(start_process, tmp_path, killed_during):
    address, scheduler = start_scheduler(start_process, tmp_path)
    # A client that lost its scheduler leaves threads and sockets behind, so it runs in a child process.
    command = [sys.executable, "-c", LOST_SCHEDULER_SCRIPT, address, str(scheduler.pid), killed_during]
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120, check=False)
    assert f"scheduler at {address} was lost" in run.stdout, run.stderr


def test_import_loads_no_heavy_library():
    check = "import sys, mlesim, mlesim.cli; assert not {'numpy', 'pandas', 'joblib', 'matplotlib'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
