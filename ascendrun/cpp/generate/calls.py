"""C++ for the table's calls. Each function sends its arguments and nothing else."""

from collections.abc import Iterator, Sequence

from ascendrun.cpp.generate.spelling import array_spelling, letters_of, literal, row_name, type_spelling
from ascendrun.device.declare.c_types import TAG_ENUMS, CType, Passed, camel_case
from ascendrun.device.declare.table import REQUIRED, Call, Overload, Param, TemplateParameter
from ascendrun.device.library.forms.host_queries import HostQuery

# A parameter of one of these names says how long the arrays of open length are.
_LENGTH_NAMES = ("dim", "dim_value")


def template_head(parameters: Sequence[TemplateParameter]) -> list[str]:
    return [
        f"{'typename' if kind in TAG_ENUMS else kind} {name}" + (f" = {default}" if default else "")
        for kind, name, default in parameters
    ]


def function_arguments(overload: Overload) -> list[Param]:
    """The parameters that C++ passes between the parentheses."""
    return [p for p in overload.params if not overload.is_template_argument(p) and p.ctype.kind is not Passed.NOTED]


def declare_call(name: str, call: Call) -> Iterator[str]:
    """Every overload, under one of the call's names. Of those that C++ cannot tell apart, the first wins."""
    seen = set()
    for overload in call.overloads:
        given = function_arguments(overload)
        # A default of None has no C++ value, so a shorter overload stands for it.
        for count in [*(i for i, param in enumerate(given) if param.default is None), len(given)]:
            function = Function(row_name(call.python_name, overload), overload, given[:count])
            signature = (tuple(each.kind for each in overload.template), *function.parameter_types)
            if signature not in seen:
                seen.add(signature)
                yield function.declare(name)


def _variable(param: Param) -> str:
    return f"{camel_case(param.name)}_"  # a Python name may be a keyword of C++


class Function:
    """One overload, with the parameters that C++ passes as function arguments. It sends `row` as its name."""

    def __init__(self, row: str, overload: Overload, given: Sequence[Param]) -> None:
        self._row = row
        self._overload = overload
        self._given = given
        self._length = next((param for param in overload.params if param.name in _LENGTH_NAMES), None)
        self.parameter_types = [self._parameter_type(param) for param in given]

    def declare(self, name: str, is_method: bool = False) -> str:
        template = template_head(self._overload.template)
        template += [f"int {_variable(param)}Length" for param in self._given if self._deduces_length(param.ctype)]
        required = [index for index, p in enumerate(self._given) if p.default is REQUIRED or p.default is None]
        params = [
            f"{spelling} {_variable(p)}"
            + (f" = {literal(p.ctype, p.default)}" if index > max(required, default=-1) else "")
            for index, (p, spelling) in enumerate(zip(self._given, self.parameter_types, strict=True))
        ]
        sent = [f'"{self._row}"', *(["*this"] if is_method else []), *self.values()]
        returns = self._overload.returns
        result, value = _result(returns, ", ".join(sent))
        body = f"return {value};"
        if returns is not None and (instead := self._overload.faces.cpp_by_reference):
            items = [f"result.items[{index}]" for index in range(returns.length)] or ["result"]
            params += [f"{type_spelling(returns)}& output{index}" for index in range(len(items))]
            stores = "".join(f" output{index} = {item};" for index, item in enumerate(items))
            result, body = instead, f"const auto result = {value};{stores}" + " return true;" * (instead == "bool")
        head = f"template <{', '.join(template)}>" if template else "inline"
        return f"{head} {result} {name}({', '.join(params)}){' const' * is_method} {{ {body} }}"

    def values(self) -> list[str]:
        return [*map(self._sent, self._overload.params)]

    def _deduces_length(self, ctype: CType) -> bool:
        return ctype.element is not None and not ctype.length and self._length is None

    def _is_pointer(self, ctype: CType) -> bool:
        """An array whose length or item type is open comes as a pointer to its first item."""
        is_open = not ctype.length or any(letters_of(ctype))
        return ctype.element is not None and is_open and not self._deduces_length(ctype)

    def _parameter_type(self, param: Param) -> str:
        ctype, spelling = param.ctype, type_spelling(param.ctype)
        if self._deduces_length(ctype):
            return f"const ::ascendrun::Fixed<{spelling}, {_variable(param)}Length>&"
        if ctype.element:
            return f"const {spelling}*" if self._is_pointer(ctype) else f"const {array_spelling(ctype)}&"
        if ctype.kind is Passed.SCALAR:
            deduced = {
                letter
                for each in self._given
                if each.ctype.kind is not Passed.SCALAR
                for letter in letters_of(each.ctype)
            }
            return f"::ascendrun::Like<{spelling}>" if ctype.letter in deduced else spelling
        return f"const {spelling}&" if ctype.kind in (Passed.LOCAL, Passed.GLOBAL, Passed.STRUCT) else spelling

    def _sent(self, param: Param) -> str:
        ctype, name, overload = param.ctype, _variable(param), self._overload
        if ctype.kind is Passed.TYPE:
            return f"::ascendrun::TypeOf<{ctype.letter}>{{}}"
        if ctype.kind is Passed.NOTED:
            return f"{ctype.spelling}_.GetShapeInfo()"
        if ctype.kind is Passed.UNUSED:
            return "nullptr"
        if declared := overload.template_parameter(param):
            return declared.name + "::value" * (ctype.spelling in TAG_ENUMS)
        if all(other is not param for other in self._given):
            return "nullptr" if param.default is None else literal(ctype, param.default)
        if ctype.kind is Passed.OBJECT:
            return "*" * ctype.spelling.endswith("*") + name
        if ctype.kind is Passed.OUT:
            return f"::ascendrun::output({name})"
        if self._is_pointer(ctype):
            length = self._sent(self._length) if self._length and not ctype.length else ctype.length
            return f"::ascendrun::Items<{type_spelling(ctype)}>{{{name}, {length}}}"
        index = overload.global_operand
        is_moving = overload.decodes and index is not None and overload.params[index] is param
        return f"{name}.moving()" if is_moving else name


def _result(ctype: CType | None, sent: str) -> tuple[str, str]:
    """The return type, and the expression that gets the value."""
    if ctype is not None and ctype.kind is Passed.LOCAL:
        return ctype.spelling, f"{ctype.spelling}::at(::ascendrun::call<::ascendrun::Place>({sent}))"
    spelling = "void" if ctype is None else array_spelling(ctype) if ctype.element else type_spelling(ctype)
    return spelling, f"::ascendrun::call<{spelling}>({sent})"


def declare_query(query: HostQuery, number: int) -> str:
    inputs = "".join(f", {camel_case(name)}" for name, _ in query.inputs)
    result = f"::ascendrun::Array<uint32_t, {len(query.outputs)}>" if query.outputs else "uint32_t"
    result = query.tiling.__name__ if query.tiling else result
    asked = f'::ascendrun::host_call<{result}>("query", ::ascendrun::Text{{"{query.name}"}}, {number}{inputs})'
    given = "".join(f"{camel_case(name)} = answer.items[{index}]; " for index, name in enumerate(query.outputs))
    given = "tiling = answer; " if query.tiling else given
    ending = "return true; " if query.reports_success else "" if given else "return answer; "
    return f"inline {query.declaration} {{ const auto answer = {asked}; {given}{ending}}}"
