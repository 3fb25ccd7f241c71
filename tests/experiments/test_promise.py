import numpy as np

from experiments import promise


def test_drawn_test_set_has_true_accuracies_and_keeps_correlation(rng):
    sample = (rng.random((1000, 1)) < 0.8) ^ (rng.random((1000, 3)) < 0.01)
    accuracy = sample.mean(axis=0) + np.array([0.02, 0.02, -0.02])
    test = promise.draw_test_set(sample, accuracy, 200_000, rng)
    np.testing.assert_allclose(test.mean(axis=0), accuracy, atol=0.003)
    assert np.mean(test[:, 0] != test[:, 1]) < 0.025
