"""Calling a project's host code, and putting into words whatever goes wrong in it."""

import os
import signal
import struct
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ascendrun.cpp.bridge.stacks import Stacks
from ascendrun.cpp.building.cache import cache_folder, mark_used, scratch_in
from ascendrun.cpp.building.checks import checks_of
from ascendrun.cpp.building.preprocess import Sources
from ascendrun.cpp.toolchain.compiler import Compiler
from ascendrun.device.soc import DEFAULT_SOC, MAX_BLOCKS
from ascendrun.errors import BadInput, Diagnostic
from ascendrun.project.definition import Definition, Problem, Record, Shape, Tiling
from ascendrun.project.host_side import worker
from ascendrun.project.host_side.description import Described, described, record_of
from ascendrun.project.host_side.memo import Inputs, Made, Memo
from ascendrun.project.host_side.platform import Chip
from ascendrun.project.host_side.request import request_for
from ascendrun.project.host_side.services import Told
from ascendrun.project.host_side.sources import sources_of
from ascendrun.project.host_side.toolkit import Toolkit, builder_digest
from ascendrun.project.layout import Project
from ascendrun.report.faults import Found, Violation
from ascendrun.report.findings import Report
from ascendrun.report.kinds import Kind
from ascendrun.report.site import Site
from ascendrun.runtime import LaunchFailed
from ascendrun.runtime.isolate import TimedOut, building
from ascendrun.runtime.isolate.ending import STACK_OVERFLOW, crash_of

DEFAULT_TIMEOUT = 20.0
_INVALID_KEY = 2**64 - 1
_LINES_SHOWN = 5
_NULL_HELP = "an absent tensor is null, and so is GetData() of an input whose definition lacks ValueDepend"
_ROLES = {
    "describe": "definition",
    "infer_shapes": "shape inference",
    "infer_types": "type inference",
    "tile": "tiling",
}


class HostSide:
    """`timeout` is in seconds, for each call. What the code prints goes to stderr, unless `is_quiet`."""

    def __init__(self, project: Project, timeout: float = DEFAULT_TIMEOUT, is_quiet: bool = False) -> None:
        self.project = project
        self.timeout = timeout
        self.is_quiet = is_quiet
        self._is_debugging = Compiler.is_debugging
        self._plain_structs: dict[str, Record | None] = {}
        self._found: dict[str, list[Found]] = {}  # by the latest call of each entry

    @cached_property
    def definitions(self) -> Mapping[str, Definition]:
        """Those that the project's own sources add."""
        return {name: each.definition for name, each in self._described.items()}

    @property
    def sees_narrowing(self) -> bool:
        return bool(self._library.facts[2])

    def infer_shapes(self, problem: Problem) -> list[list[Shape]] | None:
        """None if there is no shape inference, or one that leaves the outputs alone."""
        operator = self._described[problem.operator]
        if operator.followed_shapes:
            leaders = [problem.inputs[index] for index in operator.followed_shapes]
            pairs = zip(leaders, problem.outputs, strict=True)
            shapes = [[each[at % len(each)].shape for at in range(len(port))] for each, port in pairs if each]
            return shapes if all(leaders) else None
        if not operator.definition.has_shape_inference:
            return None
        if (inferred := self._ask("infer_shapes", problem).shapes) is None:
            return None
        flat = map(tuple, inferred)
        return [list(islice(flat, len(port))) for port in problem.outputs]

    def infer_types(self, problem: Problem) -> list[str]:
        """One for each of the problem's output tensors, or none if there is no type inference."""
        return self._ask("infer_types", problem).types

    def tile(self, problem: Problem) -> Tiling:
        if not self.definitions[problem.operator].has_tiling:
            raise BadInput(
                f"{problem.operator} has no tiling function for A2: no SetTiling or IMPL_OP_OPTILING gives one"
            )
        told = self._ask("tile", problem)
        assert told.tiling is not None
        if told.tiling.key == _INVALID_KEY and told.errors:
            raise _refusal(f"the tiling function of {problem.operator} chooses no kernel", told.errors)
        if violation := _impossible_launch(problem, told.tiling, told.has_set_blocks):
            raise _failure(violation, _site(self._library, struct.pack("I", told.function)), self._found["tile"])
        record, found = record_of(*told.layout) if told.layout else None, [*chain(*self._found.values())]
        return told.tiling._replace(record=record, struct=told.struct, findings=found)

    def plain_struct(self, name: str) -> Record | None:
        """The layout of a struct that the project declares without the macros, if it can be had."""
        if name not in self._plain_structs:
            from ascendrun.project.host_side.plain_structs import layout_of

            files = [Path(file) for file in _users_files(self._library.inputs)]
            self._plain_structs[name] = layout_of(name, self.project, files)
        return self._plain_structs[name]

    @cached_property
    def _described(self) -> dict[str, Described]:
        definitions, classes, _ = self._library.facts
        return {told[0]: described(told, classes) for told in definitions}

    @cached_property
    def _library(self) -> Made:
        project, toolkit = self.project, Toolkit()
        Sources((), project.defines, project.include).check()
        sources = [
            (str(source.file), source.options) for each in (project, *project.siblings) for source in sources_of(each)
        ]
        memo = Memo("host side", toolkit.key, builder_digest(), str(project.folder), sources)
        return memo.find() or self._build(toolkit, memo)

    def _build(self, toolkit: Toolkit, memo: Memo) -> Made:
        from ascendrun.project.host_side.library import Linker

        with building(), scratch_in(cache_folder()) as scratch:
            file, inputs = Linker(self.project, toolkit).link(scratch)
            told = self._run(Made(file, inputs), "describe", b"", Chip(DEFAULT_SOC), self.project.folder.name)
            folder = self.project.folder
            definitions = [each for each in told.definitions if Path(os.path.normpath(each[1])).is_relative_to(folder)]
            return memo.keep(file, inputs, [definitions, told.classes, checks_of(toolkit.compilers[0]).sees_narrowing])

    def _ask(self, entry: str, problem: Problem) -> Told:
        operator = self._described[problem.operator]
        request = request_for(problem, [*operator.definition.attributes, *operator.private_attributes])
        if self._is_debugging != Compiler.is_debugging:  # a project is loaded before its command's options are read
            self._is_debugging = Compiler.is_debugging
            del self._library
        if not mark_used(self._library.file.parent) or not self._library.file.exists():  # another run has dropped it
            del self._library
        return self._run(self._library, entry, request, _chip_of(problem, self.project), problem.operator)

    def _run(self, library: Made, entry: str, request: bytes, chip: Chip, name: str) -> Told:
        outcome = worker.run(worker.Job(str(library.file), f"ascendrun_{entry}", request, chip, self.timeout))
        told: Told | None = outcome.ending.value
        found = self._found[entry] = [(violation, _site(library, stack)) for violation, stack in outcome.broken_rules]
        if told and told.failure is not None:
            printed = [Diagnostic("", 0, line) for line in outcome.printed.strip().splitlines()[-_LINES_SHOWN:]]
            if not (reasons := told.errors or printed):
                file, line, _ = _site(library, struct.pack("I", told.function)).innermost
                reasons = [Diagnostic(file, line, f"it returns {_status_name(told.failure)}, and logs no reason")]
            raise _refusal(f"the {told.role} of {name} refuses this case", reasons)
        if not self.is_quiet:
            sys.stderr.write(outcome.printed)
        if told:
            return told
        if outcome.ending.error and not isinstance(outcome.ending.error, TimedOut):
            raise outcome.ending.error
        raise _failure(self._crash(outcome, f"the {_ROLES[entry]} of {name}"), _site(library, outcome.stack), found)

    def _crash(self, outcome: worker.Outcome, subject: str) -> Violation:
        if outcome.signal == signal.SIGALRM or outcome.ending.error:
            return Violation(Kind.CRASH, f"{subject} was still running after {self.timeout:g} s")
        seen = crash_of(-outcome.signal) if outcome.signal else outcome.ending.report.findings[-1]
        message = f"{subject} ended with {outcome.cause}" if outcome.cause else seen.message
        help = {"a null pointer": _NULL_HELP, "a stack overflow": STACK_OVERFLOW.help}.get(outcome.cause, "")
        return Violation(Kind.CRASH, message.replace("the program", subject, not outcome.cause), help)


def _impossible_launch(problem: Problem, tiling: Tiling, has_set_blocks: bool) -> Violation | None:
    """The framework launches nothing for empty outputs, so then no block will do."""
    has_work = any(0 not in each.shape for port in problem.outputs or problem.inputs for each in port)
    if has_work and not has_set_blocks:
        what, help = "without setting a number of blocks", "call SetBlockDim on every path that returns GRAPH_SUCCESS"
    elif (has_work and not tiling.blocks) or tiling.blocks > MAX_BLOCKS:
        what, help = f"with {tiling.blocks} blocks", f"a launch takes 1 to {MAX_BLOCKS}; see how the count is rounded"
    elif negative := [size - 2**64 for size in tiling.workspaces if size >= 2**63]:
        what, help = f"with a workspace of {negative[0]} bytes", "an unsigned difference has wrapped round"
    else:
        return None
    return Violation(Kind.ILLEGAL_OPERAND, f"the tiling function of {problem.operator} succeeds {what}", help)


def _chip_of(problem: Problem, project: Project) -> Chip:
    soc, cores = problem.soc, problem.cores
    told = soc._replace(vector_cores=cores, cube_cores=max(cores // 2, 1)) if cores else soc
    return Chip(told, problem.ub_bytes, project.counts_cube_cores)


def _site(library: Made, stack: bytes) -> Site:
    """With its lines looked up, as the library may not last."""
    files = _users_files(library.inputs)
    return Site(*Stacks(files, [library.file.read_bytes()]).site(stack).frames)


def _users_files(inputs: Inputs) -> dict[str, str]:
    files = (os.path.normpath(file) for file, digest in inputs.items() if digest)
    return {file: file for file in files if not file.startswith(f"{cache_folder()}/")}


def _failure(violation: Violation, site: Site, earlier: Sequence[Found] = ()) -> LaunchFailed:
    report = Report()
    for each in earlier:
        report.add(*each)
    report.add(violation, site, is_fatal=True)
    return LaunchFailed(violation.message, report)


def _refusal(summary: str, reasons: list[Diagnostic]) -> BadInput:
    """Our own headers log too, and their lines are of no use to the user."""
    is_users = [bool(each.file) and not each.file.startswith(f"{cache_folder()}/") for each in reasons]
    reasons = [each._replace(file=os.path.normpath(each.file)) for each in reasons]
    first, *others = (
        each.message + f" ({each.file}:{each.line})" * has_place
        for each, has_place in zip(reasons, is_users, strict=True)
    )
    placed = [each for each, has_place in zip(reasons, is_users, strict=True) if has_place]
    return BadInput("\n".join([f"{summary}: {first}", *others])).at(placed)


def _status_name(status: Any) -> str:
    return "GRAPH_FAILED" if status == 2**32 - 1 else f"the status {status}"
