"""Calls that a chip's compiler refuses: between host and device, virtual ones, and recursion."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from ascendrun.cpp.portability.reach import Call, Reach
from ascendrun.cpp.portability.source import Routine, Source
from ascendrun.cpp.product import Remark
from ascendrun.cpp.rewrite.tokens import Place, text_at
from ascendrun.report.faults import unportable

Node = TypeVar("Node", bound=Hashable)


def may_have_refused_calls(source: Source, has_host: bool) -> bool:
    device = source.device_routines
    hosts = [each for each in source.routines if has_host and not each.runs_on_device]
    recursive: dict[str, set[str]] = {each.name: set() for each in device}
    for routine in device:
        recursive[routine.name] |= set() if routine.is_constexpr else _plain_callees(routine) & recursive.keys()
    return (
        any(each.is_host_only or each.is_marked("virtual", "override") for each in device)
        or any(_is_device_helper(named) for host in hosts for named in source.named_by(host))
        or any(_cycles(recursive))
    )


def refused_calls(reach: Reach, has_host: bool) -> Iterator[Remark]:
    direct = [call for call in reach.device_calls if not call.callee.is_lambda]
    for routine, place in _first_places(call for call in direct if call.callee.routine.is_host_only):
        message = f"device code calls {routine.name}, which is a host function, since it lacks __aicore__"
        yield Remark(
            unportable(message, f"declare it `__aicore__ inline` on line {routine.function.name.line}"), *place
        )
    for routine in {call.callee.routine for call in direct if call.is_virtual}:
        message = f"{routine.name} is virtual, and device code has no virtual functions"
        yield Remark(unportable(message, "choose the class with a template parameter"), *routine.function.name.place)
    for routine, place in _first_places(_recursive_calls(direct)):
        message = f"this call of {routine.name} is recursive, and device code has no recursion at run time"
        yield Remark(unportable(message, "write a loop, or recurse over a template parameter"), *place)
    from_host = [call for call in reach.host_calls if has_host and not (call.caller.is_lambda or call.callee.is_lambda)]
    for routine, place in _first_places(call for call in from_host if _is_device_helper(call.callee.routine)):
        message = f"host code calls {routine.name}, which is __aicore__ and so exists only on the device"
        yield Remark(unportable(message, "declare it `__host__ __aicore__`, or give the host its own"), *place)


def refused_parameters(source: Source) -> Iterator[Remark]:
    for kernel in (each for each in source.routines if each.function.is_kernel):
        parameters = kernel.function.parameters
        for index, token in enumerate(parameters):
            if token.text == "&" and text_at(parameters, index + 2) in (",", ")") and parameters[index - 1].text != "=":
                message = f"the kernel {kernel.name} takes {parameters[index + 1].text} by reference"
                help = "pass it by value; a kernel takes only numbers, pointers and plain structs"
                yield Remark(unportable(message, help), *token.place)


def _is_device_helper(routine: Routine) -> bool:
    return routine.function.is_device_only and not (routine.function.is_kernel or routine.is_constexpr)


def _plain_callees(routine: Routine) -> set[str]:
    """The names that it calls with no object but `this`, no scope and no template arguments."""
    code = routine.code
    return {
        token.text
        for index, token in enumerate(code)
        if text_at(code, index + 1) == "("
        and (text_at(code, index - 1) not in (".", "->", "::") or text_at(code, index - 2) == "this")
    }


def _first_places(calls: Iterable[Call]) -> Iterable[tuple[Routine, Place]]:
    """One change mends all calls of a function, so only the first is reported."""
    places = defaultdict(list)
    for call in calls:
        callee, statement = call.callee.routine, call.caller.routine.statement_at(call.place)
        named = [token for token in statement if token.text == callee.name] or statement
        places[callee.function.name.place, callee.name].append((named[0].place if named else call.place, callee))
    return [min(found, key=lambda each: each[0])[::-1] for found in places.values()]


def _recursive_calls(calls: Iterable[Call]) -> Iterator[Call]:
    """For each cycle, its last call in the source."""
    between = defaultdict(list)
    graph = defaultdict(set)
    for call in calls:
        if not (call.is_virtual or call.callee.routine.is_constexpr):
            between[call.caller, call.callee].append(call)
            graph[call.caller].add(call.callee)
    for cycle in _cycles(graph):
        yield max((min(between[step], key=lambda call: call.place) for step in cycle), key=lambda call: call.place)


def _cycles(graph: Mapping[Node, set[Node]]) -> Iterator[list[tuple[Node, Node]]]:
    """Each as its edges, which are taken out of the graph."""
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            backwards = error.args[1]
        edges = list(zip(backwards[1:], backwards, strict=False))
        yield edges
        for start, end in edges:
            graph[start].discard(end)
