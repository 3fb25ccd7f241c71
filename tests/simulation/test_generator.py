import numpy as np
from sklearn.tree import ExtraTreeClassifier

import mlesim
from mlesim.simulation.generator import InstanceGenerator, compute_population_metrics
from mlesim.simulation.learners.elastic_net import ELASTIC_NET


def test_population_metrics_are_expectations_under_risk(rng):
    classes, risk = rng.random((3, 1001)) < 0.4, rng.random(1001)
    actual = compute_population_metrics(classes, risk)
    np.testing.assert_allclose(actual.accuracy, np.where(classes, risk, 1 - risk).mean(axis=1))
    np.testing.assert_allclose(actual.sensitivity, classes @ risk / risk.sum())
    np.testing.assert_allclose(actual.specificity, ~classes @ (1 - risk) / (1 - risk).sum())


def test_test_sets_are_unbiased_for_true_accuracy():
    design = mlesim.Design(families=[ELASTIC_NET], n_eval=[200_000], n_configurations=10, n_population=500)
    instance = InstanceGenerator(design, 1, 0).generate_instance()
    np.testing.assert_allclose(instance.tests[200_000].correct.mean(axis=0), instance.learn.accuracy, atol=0.005)


def test_out_of_fold_rows_are_excluded_from_fitting():
    # Fully grown trees have accuracy 1 on their training rows, and 0.5 on other rows of this task.
    task = mlesim.Task("noise", lambda x: np.full(len(x), 0.5), n_active=1, n_features=3)
    family = mlesim.estimator_family("tree", ExtraTreeClassifier(), lambda rng, prevalence: {})
    generator = InstanceGenerator(mlesim.Design(tasks=[task], families=[family], n_configurations=4), 1, 0)
    labels, correct = generator.compute_out_of_fold()
    np.testing.assert_array_equal(labels, generator.learning_data[1])
    assert correct.shape == (400, 4)
    assert 0.4 < correct.mean() < 0.6
