"""The built-in studies of a design."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlesim.arrays import Ints
from mlesim.checks import validate_choice, validate_unique
from mlesim.errors import InputError
from mlesim.selection.rules import BUILT_IN, CONSENSUS, DEFAULT, HIGHEST_MERIT, WITHIN_1SE, Rule
from mlesim.simulation.constants import DELTA, StudyName
from mlesim.simulation.fingerprint import compute_fingerprint
from mlesim.simulation.instance import Instance
from mlesim.simulation.studies import TOP, OracleRule, Pool, SizesStudy, Study
lazy from mlesim.simulation.design import SIZES_N_EVAL, Design
lazy from mlesim.simulation.learners.elastic_net import ELASTIC_NET

_LARGE_TEST_SIZE = 8000


def _choose_sparsest(instance: Instance, columns: Ints) -> np.integer:
    """The elastic net with the strongest lasso penalty among those close to the best."""
    accuracy = instance.validation.correct[:, columns].mean(axis=0)
    best = accuracy.max()
    is_close = (accuracy > best - np.sqrt(best * (1 - best) / len(instance.validation.labels))) | (accuracy == best)
    configurations = (instance.configurations[column] for column in columns)
    return np.where(is_close, [each["mixing"] * each["penalty"] for each in configurations], -1).argmax()


ORACLE_TRAIN = OracleRule("oracle[train]", lambda instance, columns: instance.train.accuracy[columns].argmax())
ORACLE_LEARN = OracleRule("oracle[learn]", lambda instance, columns: instance.learn.accuracy[columns].argmax())
SIMPLE = OracleRule("simple", _choose_sparsest)
_BUILT_IN_RULES = (*BUILT_IN.values(), HIGHEST_MERIT, ORACLE_TRAIN, ORACLE_LEARN, SIMPLE, TOP)


def build_studies(names: Sequence[StudyName | str] | None, design: Design, rules: Sequence[Rule]) -> dict[str, Study]:
    """If ``names`` is None, build the studies that apply to ``design`` and need no out-of-fold fits."""
    if names is None:
        excluded = {StudyName.CV} if ELASTIC_NET in design.families else {StudyName.CV, StudyName.SIMPLE}
        names = [name for name in StudyName if name not in excluded]
    choices = [validate_choice("studies", name, StudyName) for name in ([names] if isinstance(names, str) else names)]
    validate_unique("studies", map(str, choices))
    return {str(name): build_study(name, design, rules) for name in choices}


def build_study(name: StudyName, design: Design, own_rules: Sequence[Rule] = ()) -> Study:
    n_eval = [int(size) for size in design.n_eval]
    complete, halves, fifths = (_create_blocks(design, block_count) for block_count in (1, 2, 5))
    match name:
        case StudyName.MAIN:
            # With very few configurations, two partitions can give the same pools.
            pools = {tuple(pool.members): pool for pool in (*fifths, *halves, *complete)}.values()
            return Study(name, list(pools), n_eval, [DEFAULT, WITHIN_1SE, *own_rules, ORACLE_TRAIN, ORACLE_LEARN])
        case StudyName.FAMILIES:
            pools_by_family = [_create_family_pool(design, index) for index in range(len(design.families))]
            return Study(name, pools_by_family, [max(n_eval)], [WITHIN_1SE])
        case StudyName.SIMPLE:
            if ELASTIC_NET not in design.families:
                raise InputError("The study simple requires the built-in family EN in design.families.")
            pool = _create_family_pool(design, list(design.families).index(ELASTIC_NET))
            return Study(name, [pool], n_eval, [DEFAULT, WITHIN_1SE, SIMPLE, ORACLE_LEARN])
        case StudyName.SIZES:
            return SizesStudy(name, [*halves[:1], *complete], SIZES_N_EVAL, [TOP])
        case StudyName.RULES:
            return _build_rule_study(name, [*fifths[:1], *complete], n_eval)
        case StudyName.CV:
            labels, members = complete[0]
            selections = [Pool(labels | {"selection": selection}, members) for selection in ("hold-out", "cv")]
            return _build_rule_study(name, selections, n_eval)


def _build_rule_study(name: StudyName, pools: Sequence[Pool], n_eval: Sequence[int]) -> Study:
    # With very large test sets every rule that tests several models finds nearly the best.
    sizes = [size for size in n_eval if size < _LARGE_TEST_SIZE] or [min(n_eval)]
    return Study(name, pools, sizes, [DEFAULT, WITHIN_1SE, CONSENSUS, HIGHEST_MERIT], delta=DELTA, version=2)


def build_comparison(n_candidates: int, n_eval: Sequence[int], rules: Sequence[Rule]) -> Study:
    """Rules on all the candidates, beside the two published ones."""
    own_rules = [rule for rule in rules if rule not in (DEFAULT, WITHIN_1SE)]
    pool = Pool({"n_candidates": n_candidates, "block": 1}, range(n_candidates))
    return Study("rules", [pool], n_eval, [DEFAULT, WITHIN_1SE, *own_rules], delta=DELTA)


def serialize_study(study: Study) -> dict[str, Any]:
    return {
        "version": study.version,
        "pools": [pool.labels for pool in study.pools],
        "n_eval": list(study.n_eval),
        "rules": {rule.name: compute_fingerprint(rule, rule in _BUILT_IN_RULES) for rule in study.rules},
        "columns": study.columns,
        "rows_per_instance": study.n_rows,
    }


def _create_blocks(design: Design, block_count: int) -> list[Pool]:
    """The first two of ``block_count`` equal blocks of each family's configurations."""
    size = design.n_configurations // block_count
    grid = np.arange(len(design.families) * design.n_configurations).reshape(len(design.families), -1)
    members = [grid[:, block * size : (block + 1) * size].ravel().tolist() for block in range(min(block_count, 2))]
    return [Pool({"n_candidates": len(ids), "block": block}, ids) for block, ids in enumerate(members, 1) if ids]


def _create_family_pool(design: Design, index: int) -> Pool:
    size = design.n_configurations
    labels = {"family": design.families[index].name, "n_candidates": size, "block": 1}
    return Pool(labels, range(index * size, (index + 1) * size))
