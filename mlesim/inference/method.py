"""The `Method` enumeration, in a module that the command line can import without numpy."""

from enum import StrEnum


class Method(StrEnum):
    """How bounds and p-values are computed."""

    EXACT = "exact"
    """maxT's local level with Clopper–Pearson or Tango bounds; keeps its level on small test sets."""
    WALD = "wald"
    """The published normal approximation; exceeds its type 1 error rate on small test sets."""
    BONFERRONI = "bonferroni"
    """The bounds of ``exact`` at Bonferroni's local level, which ignores the models' correlation."""
