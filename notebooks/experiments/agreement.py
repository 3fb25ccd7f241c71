"""The criterion for agreement between an estimate and its published value."""

import numpy as np
import pandas as pd

PUBLISHED_INSTANCES = 72_000
# Differences that would change no conclusion, in points or percent where those apply.
TOLERANCES = {"accuracy": 0.2, "gain": 0.1, "bias": 0.15, "rate": 3.0, "n_selected": 1.5, "dependence": 0.03}


def assess_agreement(figures: pd.DataFrame, n_instances: int) -> pd.DataFrame:
    """Add the gap and its tests to ``figures``, which has ``ours``, ``ours_se``, ``published`` and ``tolerance``.

    The published standard error is ``ours_se``, rescaled from ``n_instances`` to `PUBLISHED_INSTANCES`.
    """
    published_se = figures["ours_se"] * np.sqrt(n_instances / PUBLISHED_INSTANCES)
    gap, gap_se = figures["ours"] - figures["published"], np.hypot(figures["ours_se"], published_se)
    within_error, within_tolerance = gap.abs() <= 3 * gap_se, gap.abs() <= figures["tolerance"]
    return figures.assign(
        published_se=published_se,
        gap=gap,
        gap_se=gap_se,
        within_error=within_error,
        within_tolerance=within_tolerance,
        agrees=within_error | within_tolerance,
    )
