"""Hash a user's tasks, families and rules, so that rows produced by different code are never mixed.

Manifests store the hashes, so the token sequence is part of the storage format.
"""

import hashlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np
from sklearn.base import BaseEstimator

import mlesim
from mlesim.simulation.learners.estimator import fit_estimators, predict_estimators
from mlesim.simulation.learners.family import Family

_LIBRARY_PATHS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def compute_fingerprint(component: object, is_built_in: bool) -> str:
    """Hash a task, family or rule: its code, and the values and functions that the code references."""
    if is_built_in:
        return "built in"
    return hashlib.sha256("\0".join(_generate_tokens(component, [])).encode()).hexdigest()[:16]


def _generate_tokens(value: object, ancestors: list[object]) -> Iterator[str]:
    if any(value is ancestor for ancestor in ancestors):
        yield "recursion"
    elif (children := _list_children(value)) is None:
        yield _get_key(value)
    else:
        released_name = _build_released_keys().get(type(value), "").rpartition(".")[2]
        yield f"{released_name or type(value).__qualname__} of {len(children)}"
        for child in children:
            yield from _generate_tokens(child, [*ancestors, value])


def _list_children(value: object) -> list[object] | None:
    """Return the objects on which the behaviour of ``value`` depends, or None if its key identifies it."""
    match value:
        case FunctionType() if not _is_library_code(value):
            names = sorted(_collect_names(value.__code__) & value.__globals__.keys())
            used_globals = [(name, value.__globals__[name]) for name in names]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, _list_closure(value), used_globals]
        case FunctionType():
            return [_get_key(value), _list_closure(value)]
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case type() if not _is_library_code(value):
            return [value.__bases__, [item for item in vars(value).items() if _is_hashed_member(*item)]]
        case mlesim.Rule(weights=None):
            # Rules of mlesim 0.1.0 had no `weights`.
            return [type(value), {name: field for name, field in vars(value).items() if name != "weights"}]
        case MethodType():
            return [value.__func__, value.__self__]
        case partial():
            return [value.func, value.args, value.keywords]
        case BaseEstimator():
            return [type(value), value.get_params(deep=False)]
        case np.ndarray():
            return [value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()]
        case Mapping():
            return list(value.items())
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(value, key=repr)
        case type() | ModuleType() | np.ufunc():
            return None
    # The default repr contains the object's address, which changes from run to run.
    if hasattr(value, "__dataclass_fields__") or " at 0x" in repr(value):
        return [type(value), getattr(value, "__dict__", None)]
    return None


def _is_hashed_member(name: str, member: object) -> bool:
    is_public_constant = isinstance(member, int | float | str | tuple) and not name.startswith("_")
    return is_public_constant or isinstance(member, FunctionType)


def _list_closure(function: FunctionType) -> list[object]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _collect_names(code: CodeType) -> set[str]:
    nested = (_collect_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)


def _is_library_code(value: FunctionType | type) -> bool:
    module = value.__module__ or ""
    if module.partition(".")[0] in {"mlesim", *sys.stdlib_module_names}:
        return True
    path = getattr(sys.modules.get(module), "__file__", None) or ""
    return module != "__main__" and path.startswith(_LIBRARY_PATHS)


def _get_key(value: object) -> str:
    if isinstance(value, FunctionType | type):
        return _build_released_keys().get(value) or f"{value.__module__}.{value.__qualname__}"
    return value.__name__ if isinstance(value, ModuleType) else repr(value)


@cache
def _build_released_keys() -> dict[object, str]:
    """The names in mlesim 0.1.0 of the objects that a user's code can reference, and that have moved since."""
    keys: dict[object, str] = {
        mlesim.evaluate: "api.evaluating.evaluate",
        mlesim.Evaluation: "api.evaluation.Evaluation",
        mlesim.plan: "api.planning.plan",
        mlesim.Plan: "api.planning.Plan",
        mlesim.shortlist: "api.shortlisting.shortlist",
        mlesim.Method: "inference.names.Method",
        mlesim.RuleName: "inference.names.RuleName",
        mlesim.Rule: "inference.rules.Rule",
        mlesim.Rule.pick: "inference.rules.most_correct",
        mlesim.read_predictions: "predictions.files.read_predictions",
        mlesim.load_instances: "simulation.store.kept.load_instances",
        mlesim.Task: "simulation.tasks.Task",
        mlesim.estimator_family: "learners.estimator.estimator_family",
        fit_estimators: "learners.estimator._fit",
        predict_estimators: "learners.estimator._predict",
        Family: "learners.family.Family",
        mlesim.FAMILIES[0].predict: "learners.linear.predict_hyperplanes",
        mlesim.FAMILIES[1].predict: "learners.trees.predict_trees",
    }
    keys |= {task.risk: "simulation.tasks.<lambda>" for task in mlesim.TASKS}
    for family, module in zip(mlesim.FAMILIES, ("elastic_net", "cart", "svm", "boosting"), strict=False):
        keys |= {family.sample: f"learners.{module}.sample", family.fit: f"learners.{module}.fit"}
    return {value: f"mlesim.{key}" for value, key in keys.items()}
