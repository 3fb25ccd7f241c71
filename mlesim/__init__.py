"""Take several prediction models to the test set, and correct for it with the maxT test."""

lazy from mlesim.api.evaluate import evaluate
lazy from mlesim.api.plan import plan
lazy from mlesim.api.ranking import rank_models
lazy from mlesim.api.results import Evaluation, Plan, Ranking
lazy from mlesim.api.sample_size import compute_sample_size
lazy from mlesim.api.shortlist import shortlist
lazy from mlesim.errors import InputError, InstanceError, MlesimError, OneClassError, StoreError
lazy from mlesim.inference.max_normal import critical_value
lazy from mlesim.inference.method import Method
lazy from mlesim.io.reading import read_predictions
lazy from mlesim.metrics.names import MetricName
lazy from mlesim.search.estimator import ShortlistCV
lazy from mlesim.selection.names import RuleName
lazy from mlesim.selection.rules import Rule
lazy from mlesim.simulation.design import FAMILIES, Design
lazy from mlesim.simulation.instance import Instance
lazy from mlesim.simulation.judging import judge_rules
lazy from mlesim.simulation.learners.estimator import estimator_family
lazy from mlesim.simulation.runner import simulate
lazy from mlesim.simulation.store.instance_cache import load_instances
lazy from mlesim.simulation.store.reading import load_results
lazy from mlesim.simulation.tasks import TASKS, Task

__version__ = "0.2.0"
__all__ = [
    "FAMILIES",
    "TASKS",
    "Design",
    "Evaluation",
    "InputError",
    "Instance",
    "InstanceError",
    "Method",
    "MetricName",
    "MlesimError",
    "OneClassError",
    "Plan",
    "Ranking",
    "Rule",
    "RuleName",
    "ShortlistCV",
    "StoreError",
    "Task",
    "compute_sample_size",
    "critical_value",
    "estimator_family",
    "evaluate",
    "judge_rules",
    "load_instances",
    "load_results",
    "plan",
    "rank_models",
    "read_predictions",
    "shortlist",
    "simulate",
]
