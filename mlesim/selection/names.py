"""The `RuleName` enumeration, in a module that the command line can import without numpy."""

from enum import StrEnum


class RuleName(StrEnum):
    """The built-in rules."""

    DEFAULT = "default"
    """The one best model on validation."""
    WITHIN_1SE = "within1SE"
    """The published rule, which takes the models within one standard error of the best."""
    CONSENSUS = "consensus"
    """Shortlists and picks by accuracy and by agreement with the other good models."""


RECOMMENDED_RULE = RuleName.CONSENSUS
