from dataclasses import replace

import numpy as np
import pytest

import mlesim
from mlesim.simulation.fingerprint import compute_fingerprint
from mlesim.simulation.learners.family import Family


def hash_source(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return compute_fingerprint(namespace["risk"], is_built_in=False)


def test_fingerprint_depends_only_on_referenced_code_and_values():
    source = "slope = 2\ndef helper(x): return x + 1\ndef risk(x, shift=0): return slope * helper(x)"
    assert hash_source(source) == hash_source("unrelated = 1\n\n" + source)
    edits = [("2", "3"), ("x + 1", "x - 1"), ("=0", "=1"), ("*", "/")]
    assert len({hash_source(source), *(hash_source(source.replace(*edit)) for edit in edits)}) == 5


def test_fingerprint_depends_on_rule_weights():
    rule = mlesim.Rule("first", lambda validation, n_test: [0])
    weighted = replace(rule, weights=lambda validation: np.ones(1))
    assert compute_fingerprint(rule, False) != compute_fingerprint(weighted, False)


@pytest.mark.parametrize("renamed", [mlesim.Rule, mlesim.Rule.pick, Family, mlesim.FAMILIES[0].fit])
def test_fingerprint_is_independent_of_module_and_function_names(renamed):
    components = [mlesim.Rule("first", len), replace(mlesim.FAMILIES[0], name="copy")]
    expected = compute_fingerprint(components, False)
    original_names = renamed.__module__, renamed.__qualname__
    renamed.__module__, renamed.__qualname__ = "mlesim.moved", "renamed"
    try:
        assert compute_fingerprint(components, False) == expected
    finally:
        renamed.__module__, renamed.__qualname__ = original_names
