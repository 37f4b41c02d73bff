"""Sample folders: a program with a `main()`, and mostly a script that makes its data and one that verifies it."""

from ascendrun.suite.samples.finding import items
from ascendrun.suite.samples.running import run

__all__ = ["items", "run"]
