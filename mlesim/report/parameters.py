"""The parameters that every notebook takes, read from the environment or from the notebook's variables."""

import ast
import difflib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Self

from mlesim.checks import validate_integer, validate_proportion
from mlesim.errors import InputError
from mlesim.inference.hypothesis import DEFAULT_ALPHA
from mlesim.simulation.constants import DELTA, SEED

_ENVIRONMENT_PREFIX = "MLESIM_"
_INTEGER_MINIMUMS = {"subset_size": 1, "seed": 0, "workers": 1}
# The range in which the stored critical values can be converted to another level.
_MIN_ALPHA, _MAX_ALPHA = 0.005, 0.1
_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


@dataclass(frozen=True)
class NotebookParameters:
    subset_size: int | None = None
    simulate: bool = False
    data_dir: str = "data"
    seed: int = SEED
    workers: int | None = None
    alpha: float = DEFAULT_ALPHA
    delta: float = DELTA

    @classmethod
    def from_mapping(cls, raw_values: Mapping[str, Any]) -> Self:
        """Parse and validate values or their strings. None and blank strings select the default."""
        values = {name: value for name, value in raw_values.items() if value is not None and str(value).strip()}
        if str(values.get("subset_size")).casefold() == "all":
            del values["subset_size"]
        for name in values.keys() & _INTEGER_MINIMUMS:
            text = str(values[name]).strip()
            values[name] = validate_integer(
                name, int(text) if text.isdecimal() else values[name], _INTEGER_MINIMUMS[name]
            )
        for name in values.keys() & {"alpha", "delta"}:
            with suppress(ValueError):
                values[name] = float(str(values[name]))
            validate_proportion(name, values[name], maximum=0.5)
        if not _MIN_ALPHA <= values.get("alpha", cls.alpha) <= _MAX_ALPHA:
            raise InputError(f"alpha must be from {_MIN_ALPHA} to {_MAX_ALPHA}; got {values['alpha']}.")
        simulate = _BOOLEANS.get(str(values.get("simulate", False)).strip().casefold())
        if simulate is None:
            raise InputError(f"simulate must be 1 (true) or 0 (false); got {values['simulate']!r}.")
        values |= {"simulate": simulate, "data_dir": str(values.get("data_dir", cls.data_dir))}
        parameters = cls(**values)
        if simulate and parameters.subset_size is None:
            raise InputError("simulate requires subset_size, the number of instances to run; for example, 48.")
        if parameters.seed != SEED and not simulate:
            raise InputError(f"seed={parameters.seed} requires simulate=1; stored results have a fixed seed.")
        return parameters

    @classmethod
    def from_notebook(cls, namespace: Mapping[str, Any]) -> Self:
        names = [field.name for field in fields(cls)]
        # papermill only warns about an unknown parameter, so validate the names in the cell that it injected.
        for cell in namespace.get("In", ()):
            if cell.startswith("# Parameters\n"):
                variables = (node for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Name))
                _validate_names((node.id for node in variables if isinstance(node.ctx, ast.Store)), names)
        return cls.from_mapping({name: namespace.get(name) for name in names})


def read_environment_parameters(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the unparsed values of the ``MLESIM_*`` variables by parameter name. Unknown variables are an error."""
    names = {_ENVIRONMENT_PREFIX + field.name.upper(): field.name for field in fields(NotebookParameters)}
    variables = [variable for variable in environment if variable.upper().startswith(_ENVIRONMENT_PREFIX)]
    _validate_names(variables, list(names))
    return {names[variable]: environment[variable] for variable in variables}


def _validate_names(names: Iterable[str], valid_names: list[str]) -> None:
    for name in names:
        if name not in valid_names:
            hint = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name, valid_names, 1))
            raise InputError(f"{name} is not a parameter.{hint} The parameters are {', '.join(valid_names)}.")
