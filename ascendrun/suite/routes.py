"""The kinds of item. Each has a module with `run(item, bench)`, and those of a project's own also `items(project)`."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from ascendrun.project.layout import Project
from ascendrun.suite import examples, goldens, samples, sweeps, unit_tests
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.workbench import Workbench


class Route(Protocol):
    def run(self, item: Item, bench: Workbench, /) -> Verdict:
        """In a worker, whose stdout and stderr go to the item's log."""


class ProjectRoute(Route, Protocol):
    def items(self, project: Project, /) -> Iterable[Item]:
        """It only reads files: it builds nothing, and runs none of the project's code."""


KINDS = ("unit-test", "example", "golden", "sweep", "sample")  # in the table's order
PROJECT_ROUTES: Mapping[str, ProjectRoute] = {
    "unit-test": unit_tests,
    "example": examples,
    "golden": goldens,
}
ROUTES: Mapping[str, Route] = {**PROJECT_ROUTES, "sweep": sweeps, "sample": samples}
