"""The C++ functions of a call: one for each overload, and the further ways in which a source may reach it.

An ordinary call passes numbers by value, since a reference would need a definition for each static constant. The
further functions never compete with it, and are declared only for a source whose words can need them.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from ascendrun.cpp.generate.calls import Function, function_arguments, template_head
from ascendrun.cpp.generate.signatures import OMITTED, exact_type, has_surplus_flag, longer_template
from ascendrun.cpp.generate.spelling import letters_of, row_name
from ascendrun.cpp.generate.words import Usage
from ascendrun.device.declare.c_types import Passed
from ascendrun.device.declare.table import Call

# No template argument can be given for what follows it.
_BARRIER = "int&... barrier"


def functions_of(call: Call) -> Iterator[Function]:
    """Of the overloads that C++ cannot tell apart, the first wins."""
    seen = set()
    for overload in call.overloads:
        given = function_arguments(overload)
        template = [each for each in overload.template if each.name != "isSetMask" or not has_surplus_flag(overload)]
        # A default of None has no C++ value, so a shorter overload stands for it.
        for count in [*(i for i, param in enumerate(given) if param.default is None), len(given)]:
            function = Function(row_name(call.python_name, overload), overload, given[:count], template)
            signature = (tuple(each.kind for each in template), *function.parameter_types)
            if signature not in seen:
                seen.add(signature)
                yield function


def declare_call(name: str, call: Call, usage: Usage) -> Iterator[str]:
    """Under one of the call's names."""
    for function in functions_of(call):
        yield function.declare(name)
        yield from _with_other_scalars(name, function)
        if usage.has_template_arguments:
            yield from _with_surplus_flag(name, call, function)
            if template := longer_template(function.overload):
                yield function.forward(name, name, template_head(template))
        if usage.is_value:
            yield from _with_exact_type(name, function)


def declare_for_lookup(name: str, calls: Sequence[Call], usage: Usage) -> Iterator[str]:
    """At global scope. g++ looks for `name<...>` in its arguments' namespace only if it knows some such template."""
    kinds = {param.ctype.kind for call in calls for overload in call.overloads for param in overload.params}
    if usage.is_bare_template and not usage.is_value and kinds & {Passed.LOCAL, Passed.GLOBAL}:
        yield f"template <{_BARRIER}, typename Undeduced> void {name}();"


def _with_other_scalars(name: str, function: Function) -> Iterator[str]:
    """For a call in which the scalars and the tensors give one template parameter different types."""
    scalars = {i: param.ctype.letter for i, param in enumerate(function.given) if param.ctype.kind is Passed.SCALAR}
    deduced = {each for p in function.given if p.ctype.kind is not Passed.SCALAR for each in letters_of(p.ctype)}
    scalars = {index: letter for index, letter in scalars.items() if letter in deduced}
    at = len(list(takewhile(lambda each: each.name not in scalars.values(), function.template)))
    if scalars and all(each.default or each.name in deduced for each in function.template[at:]):
        head = template_head(function.template)
        yield function.forward(
            name,
            name,
            [*head[:at], _BARRIER, *head[at:]],
            {
                index: (f"::ascendrun::Like<::ascendrun::Converted<{letter}>>", f'{{}}.in("{name}")')
                for index, letter in scalars.items()
            },
        )


def _with_surplus_flag(name: str, call: Call, function: Function) -> Iterator[str]:
    overload = function.overload
    if has_surplus_flag(overload):
        template = [each._replace(default="") if each.name == "isSetMask" else each for each in overload.template]
        flagged = Function(row_name(call.python_name, overload), overload, function.given, template)
        yield flagged.declare(name, first=f'::ascendrun::call("surplus_flag", ::ascendrun::Text{{"{name}"}});')


def _with_exact_type(name: str, function: Function) -> Iterator[str]:
    """The result's type is deduced, which only a pointer's type can do. So no call and no `auto` sees this one."""
    types = [exact_type(function.overload, param, len(function.given)) for param in function.given]
    changed = {
        index: (exact, "{}" * (exact != OMITTED))
        for index, exact in enumerate(types)
        if exact is not None and exact != function.parameter_types[index]
    }
    if changed:
        head = [*template_head(function.template), _BARRIER, "typename Result"]
        yield function.forward(name, name, head, changed, "Result")
