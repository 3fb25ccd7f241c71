import numpy as np
import pytest
import xgboost
from scipy.special import expit

import mlesim
from mlesim.simulation.learners import boosting, cart, elastic_net, svm
from mlesim.simulation.learners.prediction import Split, TreeSum, predict_trees


@pytest.fixture
def data(rng):
    features, risk = mlesim.TASKS[2].draw(5300, "R", rng)
    return features[:300], (rng.random(5300) < risk)[:300], features


def test_boosted_tree_predictions_match_xgboost(data, rng):
    features, labels, population = data
    matrix = xgboost.DMatrix(features, labels)
    boosters = [boosting.train_booster(matrix, boosting.sample_configuration(rng, 0.3), seed) for seed in range(12)]
    margins = np.array([booster.predict(xgboost.DMatrix(population), output_margin=True) for booster in boosters])
    actual = predict_trees([boosting.convert_booster(booster) for booster in boosters], population)
    assert 0 < actual.mean() < 1
    assert np.all((actual == (margins > 0)) | (np.abs(margins) < 1e-4))


def test_early_stopped_booster_is_prefix_of_xgboost_train(data, rng):
    matrix, configuration = (
        xgboost.DMatrix(*data[:2]),
        boosting.sample_configuration(rng, 0.3) | {"rounds": 1000, "gamma": 9.0},
    )
    actual = boosting.train_booster(matrix, configuration, 1).get_dump()
    expected = xgboost.train(boosting.build_parameters(configuration, 1) | {"max_bin": 64}, matrix, 1000).get_dump()
    assert len(actual) < 1000
    assert actual == expected[: len(actual)]
    assert all(tree.startswith("0:leaf") for tree in actual[-20:])


def test_booster_overrides_private_method_that_xgboost_calls(data, rng, monkeypatch):
    calls, matrix = [], xgboost.DMatrix(*data[:2])
    monkeypatch.setattr(xgboost.Booster, "_assign_dmatrix_features", lambda booster, matrix: calls.append(matrix))
    boosting.train_booster(matrix, boosting.sample_configuration(rng, 0.3), 0)
    assert not calls
    xgboost.train({"nthread": 1}, matrix, 5)
    assert len(calls) >= 5


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_linear_predictions_match_scikit_learn(data, rng):
    features, labels, population = data
    configurations = [svm.sample_configuration(rng, 0.3) for _ in range(8)]
    models = [
        svm.build_estimator(each, seed).fit(features, labels.astype(int)) for seed, each in enumerate(configurations)
    ]
    margins = np.array([model.decision_function(population) for model in models])
    actual = svm.SVM.predict(svm.fit_models(features, labels, configurations, range(8)), population)
    assert np.all((actual == (margins > 0)) | (np.abs(margins) < 1e-4))


def test_unpruned_tree_predictions_match_scikit_learn(data, rng):
    features, labels, population = data
    configurations = [cart.sample_configuration(rng, 0.3) | {"complexity": 0.0} for _ in range(8)]
    expected = [
        cart.grow_tree(features, labels, each, seed).predict(population) for seed, each in enumerate(configurations)
    ]
    np.testing.assert_array_equal(
        predict_trees(cart.fit_models(features, labels, configurations, range(8)), population), expected
    )


def count_splits(node):
    return 1 + count_splits(node.left) + count_splits(node.right) if isinstance(node, Split) else 0


def prune_weakest_links(model, features, labels, cost, complexity):
    """Breiman's algorithm: collapse the subtree with the least risk reduction per split, while that is too small."""
    tree, paths = model.tree_, model.decision_path(features).toarray().astype(bool)
    positives, negatives = labels @ paths.astype(int), cost * (~labels @ paths.astype(int))
    risk, terminal = np.minimum(positives, negatives), set(np.flatnonzero(tree.children_left < 0))

    def list_subtree(node):
        return (
            [node]
            if node in terminal
            else [node, *list_subtree(tree.children_left[node]), *list_subtree(tree.children_right[node])]
        )

    def compute_reduction(node):
        leaves = [each for each in list_subtree(node) if each in terminal]
        return (risk[node] - risk[leaves].sum()) / (len(leaves) - 1)

    while splits := set(list_subtree(0)) - terminal:
        weakest = min(splits, key=compute_reduction)
        if compute_reduction(weakest) > complexity * risk[0]:
            break
        terminal.add(weakest)
    leaves = [node for node in list_subtree(0) if node in terminal]
    return len(leaves) - 1, paths[:, leaves] @ (positives > negatives)[leaves]


@pytest.mark.parametrize("complexity", [1e-8, 0.003, 0.02, 0.06, 0.9])
@pytest.mark.parametrize("cost", [0.21, 1.03, 2.57])
def test_prune_tree_matches_reference_implementation(data, complexity, cost):
    features, labels, _ = data
    model = cart.grow_tree(features, labels, {"false_positive_cost": cost}, 0)
    pruned, tree_sum = cart.prune_tree(model.tree_, complexity), TreeSum()
    tree_sum.add_tree(pruned)
    n_splits, classes = prune_weakest_links(model, features, labels, cost, complexity)
    assert count_splits(pruned) == n_splits
    np.testing.assert_array_equal(predict_trees([tree_sum], features)[0], classes)


def test_elastic_nets_meet_their_optimality_conditions(data, rng):
    features, labels, _ = data
    configurations, scale = [elastic_net.sample_configuration(rng, 0.3) for _ in range(25)], features.std(axis=0)
    models = elastic_net.fit_models(features, labels, configurations, range(25))
    assert 0 < sum(model.weights.any() for model in models) < 25
    for configuration, (weights, intercept) in zip(configurations, models, strict=True):
        residuals = labels - expit(features @ weights + intercept)
        lasso, ridge = (
            configuration["penalty"] * configuration["mixing"],
            configuration["penalty"] * (1 - configuration["mixing"]),
        )
        gradient = ((features - features.mean(axis=0)) / scale).T @ residuals / len(labels) - ridge * weights * scale
        assert abs(residuals.mean()) < 1e-3
        np.testing.assert_allclose(gradient[weights != 0], lasso * np.sign(weights[weights != 0]), atol=1e-3)
        assert np.all(np.abs(gradient[weights == 0]) <= lasso + 1e-3)
