"""C++ for the table's calls. Each function sends its arguments and nothing else."""

import re
from collections.abc import Iterator, Sequence

from ascendrun.cpp.spelling import array_spelling, letters_of, literal, row_name, type_spelling
from ascendrun.device.isa.library.queries import HostQuery
from ascendrun.device.isa.parameters import CType, camel_case
from ascendrun.device.isa.table import REQUIRED, Call, Overload, Param

_SITE = "::ascendrun::Site site = ::ascendrun::Site::here()"


def declare_call(name: str, call: Call) -> Iterator[str]:
    """Every overload, under one of the call's names. Of those that C++ cannot tell apart, the first wins."""
    seen = set()
    for overload in call.overloads:
        given = [param for param in overload.params if not overload.is_template_argument(param)]
        # A default of None has no C++ value, so a shorter overload stands for it.
        for count in [*(i for i, param in enumerate(given) if param.default is None), len(given)]:
            kinds = [re.sub(r"^class\b", "typename", part).rsplit(None, 1)[0] for part, _ in template_parts(overload)]
            signature = (*kinds, *(_parameter_type(param.ctype, given) for param in given[:count]))
            if signature not in seen:
                seen.add(signature)
                yield _function(name, call, overload, given[:count])


def template_parts(overload: Overload) -> list[tuple[str, str]]:
    """Each template parameter's declaration, and its default."""
    parts = [part.partition("=") for part in overload.template.split(",") if part.strip()]
    return [(declaration.strip(), default.strip()) for declaration, _, default in parts]


def template_name(overload: Overload, param: Param) -> str:
    names = [re.split(r"[\s&*]+", declaration)[-1] for declaration, _ in template_parts(overload)]
    return next(name for name in names if name.lower() == camel_case(param.name).lower())


def _function(name: str, call: Call, overload: Overload, given: Sequence[Param]) -> str:
    template = [overload.template] if overload.template else []
    template += [f"int {_variable(param)}Length" for param in given if param.ctype.element and not param.ctype.length]
    required = max((i for i, param in enumerate(given) if param.default in (REQUIRED, None)), default=-1)
    params = [
        _parameter(param, given) + (f" = {literal(param.ctype, param.default)}" if index > required else "")
        for index, param in enumerate(given)
    ]
    sent = [f'"{row_name(call, overload)}"', "site", *(_sent(overload, param, given) for param in overload.params)]
    result, body = _result(overload.returns, ", ".join(sent))
    head = f"template <{', '.join(template)}>" if template else "inline"
    return f"{head} {result} {name}({', '.join([*params, _SITE])}) {{ return {body}; }}"


def _variable(param: Param) -> str:
    return f"{camel_case(param.name)}_"  # a Python name may be a keyword of C++


def _parameter(param: Param, given: Sequence[Param]) -> str:
    ctype, name = param.ctype, _variable(param)
    if ctype.element and not ctype.length:
        return f"const {type_spelling(ctype)} (&{name})[{name}Length]"
    return f"{_parameter_type(ctype, given)} {name}"


def _parameter_type(ctype: CType, given: Sequence[Param]) -> str:
    spelling = type_spelling(ctype)
    if ctype.element:
        return f"const {spelling}*" if any(letters_of(ctype)) else f"const {array_spelling(ctype)}&"
    if ctype.kind == "scalar":
        deduced = {letter for param in given if param.ctype.kind != "scalar" for letter in letters_of(param.ctype)}
        return f"::ascendrun::Like<{spelling}>" if ctype.letter in deduced else spelling
    return f"const {spelling}&" if ctype.kind in ("local", "global", "struct") else spelling


def _sent(overload: Overload, param: Param, given: Sequence[Param]) -> str:
    ctype, name = param.ctype, _variable(param)
    if ctype.kind == "type":
        return f"::ascendrun::TypeOf<{ctype.letter}>{{}}"
    if overload.is_template_argument(param):
        return template_name(overload, param)
    if all(other is not param for other in given):
        return "nullptr" if param.default is None else literal(ctype, param.default)
    if ctype.element and ctype.length and any(letters_of(ctype)):
        return f"::ascendrun::Items<{type_spelling(ctype)}>{{{name}, {ctype.length}}}"
    index = overload.global_operand
    return f"{name}.moving()" if overload.decodes and index is not None and overload.params[index] is param else name


def _result(ctype: CType | None, sent: str) -> tuple[str, str]:
    """The return type, and the expression that gets the value."""
    if ctype is not None and ctype.kind == "local":
        return ctype.spelling, f"{ctype.spelling}::at(::ascendrun::call<::ascendrun::Place>({sent}))"
    spelling = "void" if ctype is None else array_spelling(ctype) if ctype.element else type_spelling(ctype)
    return spelling, f"::ascendrun::call<{spelling}>({sent})"


def declare_query(query: HostQuery, number: int) -> str:
    inputs = "".join(f", {camel_case(name)}" for name, _ in query.inputs)
    result = f"::ascendrun::Array<uint32_t, {len(query.outputs)}>" if query.outputs else "uint32_t"
    asked = f'::ascendrun::host_call<{result}>("query", site, ::ascendrun::Text{{"{query.name}"}}, {number}{inputs})'
    given = "".join(f"{camel_case(name)} = answer.items[{index}]; " for index, name in enumerate(query.outputs))
    ending = "return true; " if query.reports_success else "" if query.outputs else "return answer; "
    head = query.declaration.removesuffix(")") + f", {_SITE})"
    return f"inline {head} {{ const auto answer = {asked}; {given}{ending}}}"
