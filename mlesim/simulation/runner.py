"""Run studies on instances, and store their rows round by round."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from os import PathLike
from pathlib import Path

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from mlesim.checks import validate_integer
from mlesim.errors import InstanceError, OneClassError
from mlesim.selection.rules import Rule
from mlesim.simulation.catalogue import build_studies, serialize_study
from mlesim.simulation.constants import MAX_INSTANCES, SEED, StudyName
from mlesim.simulation.design import Design
from mlesim.simulation.generator import InstanceGenerator
from mlesim.simulation.instance import Instance
from mlesim.simulation.store.files import expand_path, lock_directory
from mlesim.simulation.store.instance_cache import InstanceCache
from mlesim.simulation.store.shards import format_csv
from mlesim.simulation.store.writing import ResultsWriter
from mlesim.simulation.studies import Study
from mlesim.simulation.workers import resolve_worker_count, run_locally, run_on_cluster

# LIBLINEAR has one random number generator per process, so the threads of a worker must not fit concurrently.
_LIBLINEAR_LOCK = threading.Lock()
_get_thread_pools = cache(ThreadpoolController)
_logger = logging.getLogger(__name__)


def simulate(
    n_instances: int,
    out: str | PathLike[str],
    *,
    seed: int = SEED,
    workers: int | None = None,
    design: Design | None = None,
    rules: Sequence[Rule] = (),
    studies: Sequence[StudyName | str] | None = None,
    keep_instances: bool = False,
    scheduler: str | None = None,
    progress: bool = True,
) -> Path:
    """Extend a results directory to ``n_instances``, and return its path.

    Stored rows are not computed again, so the same call resumes an interrupted run and a larger ``n_instances``
    extends a finished one. Kept and packed instances replace fitting where they have what the studies need. The rows
    do not depend on the worker count or on the order of work.

    Args:
        n_instances: Rounded up to a complete round of the design's cells (24 by default); at most 2,400,000.
        out: The results directory.
        seed: The root seed of all random streams.
        workers: Processes on this machine; by default one for each core.
        design: Your own tasks, learner families or sizes; by default the published design.
        rules: Your own rules, which are added to the published ones in the study ``main``.
        studies: The studies to run; by default all but ``cv``, which needs five more fits of each candidate.
        keep_instances: Also save each instance (0.3 MB), so that later rules and studies need no fitting. Instances
            that have rows in ``out`` but were not saved are fitted again.
        scheduler: The address of a Dask scheduler, which then runs the jobs instead of local workers.
        progress: Show a progress bar with the remaining time.
    """
    directory, design, n_workers = expand_path(out), design or Design(), resolve_worker_count(workers)
    n_instances = validate_integer("n_instances", n_instances, 1, MAX_INSTANCES)
    seed = validate_integer("seed", seed, 0)
    studies_by_name = build_studies(studies, design, rules)
    settings = {name: serialize_study(study) for name, study in studies_by_name.items()}

    with lock_directory(directory):
        writer = ResultsWriter(directory, seed, design.serialize(), settings)
        store, n_cells = InstanceCache(directory, writer.manifest), writer.manifest.n_cells
        missing_studies = writer.prepare_rounds(writer.manifest.count_rounds(n_instances))
        requested = range(len(missing_studies) * n_cells)
        unsaved = {index for index in requested if keep_instances and not store.get_instance_path(index).exists()}
        if not (pending := [index for index in requested if missing_studies[index // n_cells] or index in unsaved]):
            return directory
        n_stored = max(entry.n_instances for entry in writer.manifest.studies.values())
        if n_refitted := sum(index < n_stored for index in unsaved):
            _logger.warning(
                f"keep_instances: {directory} has rows for instances that were not saved. {n_refitted:,} of them "
                "will be fitted again now, which takes as long as the first time."
            )

        def generate_jobs() -> Iterator[Callable[[Design], tuple[dict[str, bytes], bytes | None]]]:
            for round_index, indices in groupby(pending, lambda index: index // n_cells):
                stored = store.find_instances(round_index)
                round_studies = [studies_by_name[name] for name in missing_studies[round_index]]
                for index in indices:
                    yield partial(run_job, seed, index, round_studies, stored.get(index), keep_instances)

        if scheduler is None:
            results = run_locally((partial(job, design) for job in generate_jobs()), n_workers)
        else:
            results = run_on_cluster(generate_jobs(), design, scheduler)
        with closing(results), tqdm(pending, unit="instance", smoothing=0, disable=not progress) as indices:
            round_bodies: dict[str, bytes] = defaultdict(bytes)
            for (bodies, instance_bytes), index in zip(results, indices, strict=True):
                if instance_bytes:
                    store.write_instance(index, instance_bytes)
                for name, body in bodies.items():
                    round_bodies[name] += body
                if (index + 1) % n_cells == 0:
                    writer.add_round(index // n_cells, round_bodies)
                    round_bodies.clear()
    return directory


def run_job(
    seed: int, index: int, studies: Sequence[Study], stored: Instance | None, keep_instance: bool, design: Design
) -> tuple[dict[str, bytes], bytes | None]:
    """Fit what ``stored`` lacks. Return each study's CSV rows, and the serialized instance if it must be saved."""
    generator, instance = InstanceGenerator(design, seed, index), stored
    test_sizes = design.test_sizes if keep_instance else [size for study in studies for size in study.n_eval]
    try:
        # With one BLAS thread, the order of summation does not depend on the worker count.
        with _LIBLINEAR_LOCK, _get_thread_pools().limit(limits=1):
            if instance is None or not instance.tests.keys() >= set(test_sizes):
                instance = replace(generator.generate_instance(), out_of_fold=stored.out_of_fold if stored else None)
            if instance.out_of_fold is None and any(study.needs_folds for study in studies):
                instance = replace(instance, out_of_fold=generator.compute_out_of_fold())
            bodies = {study.name: format_csv(study.generate_rows(instance)) for study in studies}
    except Exception as error:
        error_type = OneClassError if isinstance(error, OneClassError) else InstanceError
        cell = design.get_cell(index)
        raise error_type(f"Instance {index} ({cell}) failed. {type(error).__name__}: {error}") from error
    return bodies, instance.to_bytes() if keep_instance and instance is not stored else None
