"""The points of ``scipy.stats.qmc.Sobol(n_dimensions, rng=0)``, without the slow import of scipy.stats.

sobol.npz holds each sequence's first point and its scrambled direction numbers. Running this module writes it.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import ndtri
lazy from scipy.stats import qmc

from mlesim.arrays import Floats

DIMENSION_COUNTS = (16, 32, 64, 128, 256, 512, 1024)
_PATH = Path(__file__).with_suffix(".npz")
_BIT_COUNT, _MAX_POINTS_LOG2 = 30, 17


@cache
def generate_normals(n_dimensions: int, n_points: int) -> Floats:
    """Standard normal points, one a column. ``n_points`` is a power of 2."""
    with np.load(_PATH) as archive:
        generators = archive[str(n_dimensions)]
    normals, points = np.empty((n_dimensions, n_points), dtype=np.float32), np.empty(n_points, dtype=np.uint32)
    for row, (first_point, *directions) in zip(normals, generators, strict=True):
        points[0] = first_point
        # In Gray code order, each doubling mirrors the points so far.
        for exponent in range(n_points.bit_length() - 1):
            count = 2**exponent
            points[count : 2 * count] = points[:count][::-1] ^ directions[exponent]
        # Half a grid step keeps every point off 0.
        row[:] = ndtri((points + 0.5) / 2**_BIT_COUNT)
    return normals


def _recover_generators(n_dimensions: int) -> np.ndarray:
    points = qmc.Sobol(n_dimensions, rng=0).random_base2(_MAX_POINTS_LOG2)
    counts = 2 ** np.arange(_MAX_POINTS_LOG2)
    first, before, after = ((points[index] * 2**_BIT_COUNT).astype(np.uint32) for index in ([0], counts - 1, counts))
    return np.vstack([first, before ^ after]).T


if __name__ == "__main__":
    np.savez(_PATH, allow_pickle=False, **{str(count): _recover_generators(count) for count in DIMENSION_COUNTS})
