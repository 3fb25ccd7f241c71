import pytest

import mlesim
from mlesim.report.parameters import NotebookParameters, read_environment_parameters


def test_environment_strings_are_parsed():
    environment = {"MLESIM_SUBSET_SIZE": " 48", "MLESIM_SIMULATE": "Yes", "MLESIM_SEED": "0", "MLESIM_WORKERS": ""}
    parameters = NotebookParameters.from_mapping(read_environment_parameters(environment | {"HOME": "/"}))
    assert parameters == NotebookParameters(subset_size=48, simulate=True, data_dir="data", seed=0, workers=None)
    parameters = NotebookParameters.from_mapping(
        read_environment_parameters({"MLESIM_ALPHA": ".1", "MLESIM_DELTA": "3e-2"})
    )
    assert (parameters.alpha, parameters.delta) == (0.1, 0.03)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        *(({"subset_size": size}, "subset_size must be") for size in ("0", "-3", "many", "4.5", 0, True)),
        ({"simulate": "maybe"}, "got 'maybe'"),
        ({"simulate": 1, "subset_size": "all"}, "simulate requires subset_size"),
        ({"alpha": "0.2"}, "alpha must be from 0.005 to 0.1; got 0.2"),
        ({"alpha": "5%"}, "alpha must be a number"),
        ({"delta": 5}, "For 5%, write 0.05"),
        ({"delta": "nan"}, "delta must lie between"),
        ({"seed": 7}, "seed=7 requires simulate"),
    ],
)
def test_invalid_value_is_named(values, message):
    with pytest.raises(mlesim.InputError, match=message):
        NotebookParameters.from_mapping(values)
