import pandas as pd

from experiments.agreement import assess_agreement


def test_agreement_requires_error_or_tolerance_criterion():
    figures = pd.DataFrame(
        {"ours": [1.25, 1.05, 1.5], "ours_se": [0.1, 0.001, 0.1], "published": 1.0, "tolerance": 0.1}
    )
    assert assess_agreement(figures, 720)["agrees"].tolist() == [True, True, False]
