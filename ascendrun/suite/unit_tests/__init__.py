"""A project's kernel unit tests, on GoogleTest. Each file with cases is one item."""

from collections.abc import Iterator

from ascendrun.cpp.building.preprocess import Sources
from ascendrun.errors import Unsupported
from ascendrun.project.layout import Project
from ascendrun.project.unit_tests.finding import test_files
from ascendrun.project.unit_tests.program import TestProgram
from ascendrun.suite.item import Item, Verdict
from ascendrun.suite.unit_tests.session import Session
from ascendrun.suite.workbench import Conditions, Workbench


def items(project: Project) -> Iterator[Item]:
    return (Item("unit-test", project.folder, file.stem, file) for file in test_files(project))


def run(item: Item, bench: Workbench) -> Verdict:
    assert item.file
    program = TestProgram(Project(item.path), Sources([item.file]))
    session = Session(program, program.build(bench.soc), bench.folder)
    outcome = session.run(Conditions(bench.soc, bench.options, bench.timeout), bench.seconds_left)
    bench.take(outcome.report)
    if outcome.error and (not outcome.failures or outcome.status is None):
        raise outcome.error
    if not (outcome.cases or outcome.failures):
        raise Unsupported("it has no case that runs on this chip: all are skipped, or left out of the build")
    reasons = [*map(str, outcome.failures)]
    reasons[:1] = [": ".join(filter(None, [outcome.summary, *reasons[:1]]))]
    return bench.verdict(outcome.matched, "\n".join(reasons))
