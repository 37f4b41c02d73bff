"""What is wrong with a test's cases, going by GoogleTest and by their scripts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendrun.errors import BadInput
from ascendrun.suite.unit_tests.record import Case, Script, is_comparison

_LACKS_PACKAGE = re.compile(r"(?:ModuleNotFound|Import)Error: (.*)")
_SCRIPT_NAME = re.compile(r"\w+\.py\b|\bRunCompareData\b")


class Failure(NamedTuple):
    case: str
    reason: str
    has_wrong_numbers: bool = False

    def __str__(self) -> str:
        return f"{self.case}: {self.reason}" if self.case else self.reason


def lacking_package(cases: Sequence[Case]) -> BadInput | None:
    for script in (script for case in cases for script in case.scripts if script.status):
        if found := _LACKS_PACKAGE.match(script.last_error):
            return BadInput(f"{script.name} needs a package that this Python lacks: {found[1]}")
    return None


def failure_of(case: Case) -> Failure | None:
    """Its first, since a script that dies takes the rest of the case with it."""
    for script in case.scripts:
        if script.said.passed is False:
            return Failure(case.name, f"{script.name} printed: {script.said.line}", True)
        if script.status:
            return Failure(case.name, _ended(script), script.compares and script.last_error.startswith("Assertion"))
    if case.failed_commands:
        return Failure(case.name, f"this command failed: {case.failed_commands[0]}")
    if case.end == "begin":
        return Failure(case.name, "it did not get to its end")
    return Failure(case.name, "an expectation failed", True) if case.end == "failed" else None


def missed_comparisons(cases: Sequence[Case], code: str, sees_kernel: bool) -> Iterator[Failure]:
    """A script that finds no file prints nothing. One that never prints may judge by its status alone."""
    runs = [(case, script) for case in cases for script in case.scripts if script.compares]
    speaking = {script.name for _, script in runs if script.said.passed is not None}
    for case, script in runs:
        if script.said.passed is None and (script.name in speaking or not sees_kernel):
            yield Failure(case.name, f"{script.name} printed no verdict, so nothing shows that it compared")
    if not runs and not sees_kernel and any(map(is_comparison, _SCRIPT_NAME.findall(code))):
        yield Failure("", "its comparison script never ran")


def _ended(script: Script) -> str:
    return f"{script.name} ended with status {script.status}" + f": {script.last_error}" * bool(script.last_error)
