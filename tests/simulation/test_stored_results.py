"""Detect drift between the code, the packed instances and the study rows in data/."""

import platform
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import mlesim
from mlesim.simulation import catalogue
from mlesim.simulation.constants import StudyName
from mlesim.simulation.generator import InstanceGenerator
from mlesim.simulation.learners import boosting, cart, elastic_net, svm
from mlesim.simulation.store.instance_cache import InstanceCache
from mlesim.simulation.store.manifest import Manifest, list_differences
from mlesim.simulation.store.reading import build_frame

pytestmark = pytest.mark.slow

DESIGN = mlesim.Design()
REFITTED_INDEX = 8
SAMPLED_INSTANCE_COUNT = 12
# Another processor's rounding errors can flip the class of a row on a decision boundary. These tolerances allow that
# for about five of the 100,000 population rows, and for one row of the samples, for each candidate.
ACCURACY_TOLERANCE = 5e-5
MAX_FLIPPED_PREDICTIONS = 1


@pytest.fixture(scope="module")
def data(root):
    if not (root / "data" / "manifest.json").exists():
        pytest.skip("there are no stored results in data/")
    return root / "data"


@pytest.fixture(scope="module")
def manifest(data):
    return Manifest.read(data)


@pytest.fixture(scope="module")
def cache(data, manifest):
    """Only its packed rounds are read, because the code under test may have written the kept instances."""
    cache = InstanceCache(data, manifest)
    assert cache.get_packed_path(0).exists(), "data/ has a manifest but no packed instances"
    return cache


@pytest.fixture(scope="module")
def packed_instance(cache, manifest):
    system = manifest.studies["main"].environment["platform"].split()[0]
    if system != platform.system():
        pytest.skip(f"xgboost's random sampling depends on the C++ standard library; data/ was made on {system}")
    return cache.read_packed_round(0)[REFITTED_INDEX]


@pytest.fixture(scope="module")
def refitted_instance(manifest, packed_instance):
    return refit_instance(DESIGN, manifest.seed)


def refit_instance(design, seed, *, with_folds=False):
    generator = InstanceGenerator(design, seed, REFITTED_INDEX)
    with threadpool_limits(1):
        return replace(
            generator.generate_instance(), out_of_fold=generator.compute_out_of_fold() if with_folds else None
        )


def list_changed_candidates(actual, expected):
    """``actual`` may have fewer families and configurations, because those are prefixes of separate random streams."""
    changed = []
    for column, family in enumerate(actual.families):
        position = column - actual.families.index(family)
        expected_column = expected.families.index(family) + position
        flipped_count = sum(
            np.count_nonzero(
                actual.samples[name].correct[:, column] != expected.samples[name].correct[:, expected_column]
            )
            for name in actual.samples.keys() & expected.samples.keys()
        )
        accuracy_change = max(
            abs(actual.train.accuracy[column] - expected.train.accuracy[expected_column]),
            abs(actual.learn.accuracy[column] - expected.learn.accuracy[expected_column]),
        )
        if (
            actual.configurations[column] != pytest.approx(expected.configurations[expected_column])
            or flipped_count > MAX_FLIPPED_PREDICTIONS
            or accuracy_change > ACCURACY_TOLERANCE
        ):
            changed.append((family, position))
    return changed


def assert_rows_match_stored(data, manifest, study, instances):
    """Compare the rows of those test sizes of ``study`` that ``instances`` have."""
    study = replace(study, n_eval=[size for size in study.n_eval if size in instances[0].tests])
    rows = pd.DataFrame([row for each in instances for row in study.generate_rows(each)], columns=study.columns)
    actual = build_frame(rows, manifest.design, manifest.studies[study.name].settings)
    stored = mlesim.load_results(data, study.name, subset_size=instances[-1].index + 1)
    is_compared = stored["instance"].isin([each.index for each in instances]) & stored["n_eval"].isin(study.n_eval)
    expected = stored[is_compared].reset_index(drop=True)
    assert len(expected) > 0
    outcome = ["n_selected", "correct", "theta_max", "theta_final"]
    pd.testing.assert_frame_equal(actual[outcome], expected[outcome], rtol=0, atol=ACCURACY_TOLERANCE)
    # The BLAS kernel can change the last stored digit of a critical value.
    pd.testing.assert_frame_equal(actual[study.columns], expected[study.columns], rtol=0, atol=0.0011)


@pytest.mark.parametrize("name", StudyName)
def test_manifest_matches_current_settings(manifest, name):
    assert not list_differences(manifest.design, DESIGN.serialize())
    settings = catalogue.serialize_study(catalogue.build_study(name, DESIGN))
    assert not list_differences(manifest.studies[name].settings, settings)


def test_refitted_candidates_match_packed_instance(refitted_instance, packed_instance):
    assert refitted_instance.families == packed_instance.families
    np.testing.assert_array_equal(refitted_instance.tie_order, packed_instance.tie_order)
    assert list_changed_candidates(refitted_instance, packed_instance) == []


def test_refitted_folds_match_packed_instance(manifest, packed_instance):
    assert packed_instance.out_of_fold is not None
    actual = refit_instance(replace(DESIGN, n_configurations=8), manifest.seed, with_folds=True)
    assert list_changed_candidates(actual, packed_instance) == []


def build_rescaled_estimator(configuration, n_rows, build_estimator=elastic_net.build_estimator):
    return build_estimator(configuration, n_rows - 1)


@pytest.mark.parametrize(
    ("family", "module", "attribute", "value"),
    [
        (elastic_net.ELASTIC_NET, elastic_net, "build_estimator", build_rescaled_estimator),
        (cart.CART, cart, "GROWTH_LIMITS", cart.GROWTH_LIMITS | {"min_samples_leaf": 8}),
        (svm.SVM, svm, "_TOLERANCES", {"hinge": 0.1, "squared_hinge": 0.008}),
        (boosting.BOOSTING, boosting, "_MAX_BINS", 65),
    ],
    ids=["elastic net penalty scale", "CART leaf size", "SVM tolerance", "xgboost bin count"],
)
def test_slightly_changed_fit_is_detected(manifest, packed_instance, monkeypatch, family, module, attribute, value):
    design = replace(DESIGN, families=[family], n_configurations=20)
    assert list_changed_candidates(refit_instance(design, manifest.seed), packed_instance) == []
    monkeypatch.setattr(module, attribute, value)
    assert list_changed_candidates(refit_instance(design, manifest.seed), packed_instance) != []


@pytest.mark.parametrize("name", StudyName)
def test_refitted_instance_reproduces_stored_rows(data, manifest, refitted_instance, packed_instance, name):
    instance = replace(refitted_instance, out_of_fold=packed_instance.out_of_fold)
    assert_rows_match_stored(data, manifest, catalogue.build_study(name, DESIGN), [instance])


def test_packed_instances_match_stored_rows(data, manifest, cache):
    round_count = len(list(cache.get_packed_path(0).parent.glob("*.xz")))
    sampled_indices = np.linspace(0, round_count * manifest.n_cells - 1, SAMPLED_INSTANCE_COUNT).astype(int)
    sampled_instances, theta_max = [], []
    for round_index in range(round_count):
        for instance in cache.read_packed_round(round_index):
            theta_max.append(instance.learn.accuracy.max())
            if instance.index in sampled_indices:
                sampled_instances.append(instance)
    stored = mlesim.load_results(data, subset_size=round_count * manifest.n_cells)
    np.testing.assert_allclose(
        theta_max, stored.groupby("instance")["theta_max"].max(), rtol=0, atol=ACCURACY_TOLERANCE
    )
    assert_rows_match_stored(data, manifest, catalogue.build_study(StudyName.MAIN, DESIGN), sampled_instances)


def test_packed_instances_take_at_most_25_mb(cache):
    assert sum(path.stat().st_size for path in cache.get_packed_path(0).parent.iterdir()) <= 25_000_000


def test_published_studies_take_at_most_4_kb_an_instance(data, manifest):
    sizes = [
        sum(path.stat().st_size for path in (data / name).glob("*.gz")) / manifest.studies[name].n_instances
        for name in ("main", "families", "simple", "sizes")
    ]
    assert 0 < sum(sizes) <= 4000
