"""Which of the user's functions a kernel reaches in the assembly, and which calls lead there."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ascendrun.cpp.portability.assembly import Assembly, Definition
from ascendrun.cpp.portability.source import Routine, Source
from ascendrun.cpp.rewrite.tokens import Place

_VIRTUAL_TABLE, _LOCAL = "_ZTV", "_ZZ"  # how mangled names begin


class Instance(NamedTuple):
    """A routine with all its template arguments, or a lambda in one."""

    routine: Routine
    definition: Definition

    @property
    def is_lambda(self) -> bool:
        return self.definition.symbol.startswith(_LOCAL)


class Call(NamedTuple):
    """A use of a function, which may go through code that is not the user's."""

    caller: Instance
    place: Place
    callee: Instance
    is_virtual: bool


class Reach:
    def __init__(self, source: Source, assembly: Assembly) -> None:
        self._assembly = assembly
        self._routine_of = cache(source.routine_of)
        self._behind = cache(self._instances_behind)
        instances = [Instance(routine, each) for each in assembly.definitions if (routine := self._routine_of(each))]
        kernels = [each for each in instances if each.routine.function.is_kernel]
        self.device_calls = self._calls_from(kernels, lambda _: True)
        self.on_device = [*dict.fromkeys([*kernels, *(call.callee for call in self.device_calls)])]
        mains = [each for each in instances if each.definition.symbol == "main"]
        self.host_calls = self._calls_from(mains, lambda callee: not callee.routine.runs_on_device)

    def _calls_from(self, roots: Iterable[Instance], follows: Callable[[Instance], bool]) -> list[Call]:
        calls: list[Call] = []
        seen = set(pending := [*roots])
        while pending:
            for call in self._calls_of(pending.pop()):
                calls.append(call)
                if call.callee not in seen and follows(call.callee):
                    seen.add(call.callee)
                    pending.append(call.callee)
        return calls

    def _calls_of(self, caller: Instance) -> Iterator[Call]:
        for place, used in self._assembly.used_by(caller.definition):
            yield from (Call(caller, place, *found) for found in self._behind(used))

    def _instances_behind(self, first: Definition) -> list[tuple[Instance, bool]]:
        """The user's nearest functions, each with whether a table of virtual functions leads to it."""
        found, seen, pending = [], {first}, [(first, False)]
        while pending:
            definition, is_virtual = pending.pop()
            if routine := self._routine_of(definition):
                found.append((Instance(routine, definition), is_virtual))
                continue
            for _, used in self._assembly.used_by(definition):
                if used not in seen:
                    seen.add(used)
                    pending.append((used, definition.symbol.startswith(_VIRTUAL_TABLE)))
        return found
