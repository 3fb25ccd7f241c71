"""Constants that the command line and the loader need without importing any learner."""

from enum import StrEnum

# For power, the benchmark lies this far below the best candidate's accuracy.
DELTA = 0.05
SEED = 2019
MAX_INSTANCES = 2_400_000


class StudyName(StrEnum):
    """The built-in studies."""

    MAIN = "main"
    FAMILIES = "families"
    SIMPLE = "simple"
    SIZES = "sizes"
    RULES = "rules"
    CV = "cv"
