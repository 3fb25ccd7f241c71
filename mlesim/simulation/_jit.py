"""The two inner loops that numba compiles just in time: true accuracies and tree prediction."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from mlesim.arrays import Bools, Floats, Ints

_BLOCK_ROWS = 1024


def _compile_kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no writable cache directory.
        return njit(**options)(function)


@partial(_compile_kernel, fastmath={"reassoc"})
def sum_predicted_positives(classes: Bools, risk: Floats) -> Floats:
    """For each model, the sum of ``risk`` over the rows with predicted class 1, and their count."""
    # A matrix product would first convert `classes` to float64.
    sums = np.empty((len(classes), 2))
    for model in range(len(classes)):
        predicted = classes[model].view(np.uint8)
        total, count = 0.0, 0.0
        for row in range(len(risk)):
            total += predicted[row] * risk[row]
            count += predicted[row]
        sums[model] = total, count
    return sums


@_compile_kernel
def classify_rows(
    columns: Floats, constants: Floats, starts: Ints, layout: Ints, thresholds: Floats, steps: Floats
) -> Bools:
    """Classes of each `TreeSum`, with splits ``starts[model]:starts[model + 1]``. Masks vectorize; branches do not."""
    n_rows = columns.shape[1]
    classes = np.empty((len(constants), n_rows), dtype=np.bool_)
    max_depth = layout[:, 1].max() if len(layout) else 0
    # masks[depth, side] is 1 for the rows that reach that node; all rows reach a root.
    masks = np.ones((max_depth + 2, 2, _BLOCK_ROWS), dtype=np.float32)
    margins = np.empty(_BLOCK_ROWS, dtype=np.float32)
    for offset in range(0, n_rows, _BLOCK_ROWS):
        size = min(_BLOCK_ROWS, n_rows - offset)
        for model in range(len(constants)):
            margins[:] = constants[model]
            for split in range(starts[model], starts[model + 1]):
                depth, threshold, step = layout[split, 1], thresholds[split], steps[split]
                values = columns[layout[split, 0], offset : offset + size]
                mask = masks[depth, layout[split, 2]]
                if split + 1 < len(layout) and layout[split + 1, 1] > depth:
                    left, right = masks[depth + 1, 0], masks[depth + 1, 1]
                    for row in range(size):
                        is_reached = mask[row]
                        is_right = is_reached if values[row] >= threshold else np.float32(0)
                        margins[row] += is_right * step
                        left[row], right[row] = is_reached - is_right, is_right
                elif depth:
                    for row in range(size):
                        increment = mask[row] * step
                        margins[row] += increment if values[row] >= threshold else np.float32(0)
                else:
                    for row in range(size):
                        margins[row] += step if values[row] >= threshold else np.float32(0)
            out = classes[model, offset : offset + size]
            for row in range(size):
                out[row] = margins[row] > 0
    return classes
