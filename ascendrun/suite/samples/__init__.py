"""Sample folders: a program with a `main()`, and mostly a script that makes its data and one that verifies it."""

from ascendrun.suite.samples.finding import items, why_not_for_a2
from ascendrun.suite.samples.running import run

__all__ = ["items", "run", "why_not_for_a2"]
