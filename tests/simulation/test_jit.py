import os
import shutil
import subprocess
import sys

import pytest

SCRIPT = """
import os
import numpy as np
from mlesim.simulation import _jit

assert os.path.samefile(_jit.__file__, "mlesim/simulation/_jit.py")
print(_jit.sum_predicted_positives(np.array([[True, False]]), np.array([0.25, 0.5])).tolist())
"""


@pytest.mark.slow
def test_kernels_compile_without_writable_cache_directory(root, tmp_path):
    package = shutil.copytree(root / "mlesim", tmp_path / "mlesim", ignore=shutil.ignore_patterns("__pycache__"))
    # A file at a directory's path also blocks the superuser, unlike permissions.
    for path in (package / "simulation/__pycache__", tmp_path / "home"):
        path.touch()
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, text=True)
    assert output.strip() == "[[0.25, 1.0]]"
