"""Names for the array types in signatures."""

import numpy as np
from numpy.typing import NDArray

type Bools = NDArray[np.bool_]
type Floats = NDArray[np.floating]
type Ints = NDArray[np.integer]
# One row for each row or group, and one column for each model; larger is better.
type Results = Bools | Floats
