"""Prediction tasks: formulas whose risk P(Y = 1 | x) is known, and tables."""

from mlesim.simulation.tasks.published import TASKS
from mlesim.simulation.tasks.task import Features, Task

__all__ = ["TASKS", "Features", "Task"]
