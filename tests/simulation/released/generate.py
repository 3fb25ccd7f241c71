"""A user's own tasks, families and rules. Run with mlesim 0.1.0, this script wrote results/ and fingerprints.json.

Do not edit the components: their bytecode is hashed.
"""

import json
from dataclasses import replace
from pathlib import Path

from sklearn.naive_bayes import GaussianNB

import mlesim
from mlesim import RuleName, shortlist

THRESHOLD = 0.2


def compute_risk(features):
    return 0.1 + 0.8 * (features[:, 0] > THRESHOLD)


def sample_smoothing(rng, prevalence):
    return {"var_smoothing": 10 ** rng.uniform(-9, 0)}


def select_two_best(validation, n_test):
    return (-validation.sum(axis=0)).argsort(kind="stable")[:2]


class AnnotatedRule(mlesim.Rule):
    note = "two best"


def wrap_in_closure(value):
    return lambda: value


TASK = mlesim.Task("step", compute_risk, n_active=1, n_features=4)
FAMILY = mlesim.estimator_family("NB", GaussianNB(), sample_smoothing)
RULE = mlesim.Rule("two", select_two_best)
DESIGN = mlesim.Design(
    tasks=[TASK], families=[*mlesim.FAMILIES, FAMILY], n_learn=[80], n_eval=[100], n_configurations=2, n_population=500
)
PUBLIC_NAMES = """
Design Evaluation InputError Instance InstanceError Method MlesimError OneClassError Plan Rule RuleName
StoreError Task critical_value estimator_family evaluate judge_rules load_instances load_results plan read_predictions
shortlist simulate
"""
COMPONENTS = {
    "own pick": mlesim.Rule("first", select_two_best, lambda validation, test: 0),
    "rule subclass": AnnotatedRule("annotated", select_two_best),
    "public function": mlesim.Rule(
        "wrapped", lambda matrix, n: shortlist(None, matrix, n_test=n, rule=RuleName.DEFAULT)
    ),
    "design": DESIGN,
    **{f"task {task.name}": replace(task, n_features=20) for task in mlesim.TASKS},
    **{f"family {family.name}": replace(family, name="copy") for family in mlesim.FAMILIES},
    **{f"mlesim.{name}": wrap_in_closure(getattr(mlesim, name)) for name in PUBLIC_NAMES.split()},
}

if __name__ == "__main__":
    from mlesim.simulation.fingerprint import describe

    directory = Path(__file__).parent
    fingerprints = {name: describe(component, False) for name, component in COMPONENTS.items()}
    (directory / "fingerprints.json").write_text(json.dumps(fingerprints, indent=1) + "\n")
    studies = ["main", "families", "simple", "sizes", "rules", "cv"]
    mlesim.simulate(
        4, directory / "results", design=DESIGN, rules=[RULE], studies=studies, keep_instances=True, workers=1
    )
