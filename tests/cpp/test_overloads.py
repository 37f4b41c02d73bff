"""Every overload of the table can be called from C++, under each of its names."""

from ascendrun.cpp.generate.calls import function_arguments
from ascendrun.cpp.generate.source import calls_by_cpp_name
from ascendrun.cpp.generate.spelling import letters_of, literal, type_spelling
from ascendrun.device.declare.c_types import TAG_ENUMS, Passed
from ascendrun.device.declare.table import REQUIRED

LAYOUT = "decltype(MakeLayout(MakeShape(1), MakeStride(1)))"


def variable(ctype, name):
    """A declaration of what a kernel would pass."""
    if ctype.element is not None:
        return f"{type_spelling(ctype)} {name}[{ctype.length or 2}] = {{}};"
    return f"{type_spelling(ctype).removeprefix('const ').rstrip('&')} {name}{{}};"


def template_argument(overload, declared):
    param = next(
        (
            param
            for param in overload.params
            if param.ctype.kind is not Passed.TYPE and overload.template_parameter(param) == declared
        ),
        None,
    )
    if declared.kind in TAG_ENUMS:
        return f"{TAG_ENUMS[declared.kind]}::{next(iter(param.ctype.accepts[0])).name}"
    if declared.kind == "typename":
        return declared.name
    if declared.default:
        return declared.default
    if param is not None and param.ctype.kind is Passed.ENUM:
        return literal(param.ctype, next(iter(param.ctype.accepts[0])))
    return f"any{param.ctype.spelling}" if param is not None and param.ctype.kind is Passed.STRUCT else "1"


def calls_of(name, call, overload):
    """With every argument spelled out, and with only those that cannot be left out."""
    given = function_arguments(overload)
    required = max((index + 1 for index, param in enumerate(given) if param.default is REQUIRED), default=0)
    variables = [variable(param.ctype, f"a{index}") for index, param in enumerate(given)]
    outputs = []
    if overload.faces.cpp_by_reference and overload.returns is not None:
        outputs = [f"r{index}" for index in range(overload.returns.length or 1)]
        variables += [f"{type_spelling(overload.returns)} {output};" for output in outputs]
    declared = overload.template
    deduced = {letter for param in given[:required] for letter in letters_of(param.ctype)}
    needed = max((i + 1 for i, each in enumerate(declared) if not each.default and each.name not in deduced), default=0)
    statements = []
    for template_count, count in ((len(declared), len(given)), (needed, required)):
        template = ", ".join(template_argument(overload, each) for each in declared[:template_count])
        arguments = ", ".join([*(f"a{index}" for index in range(count)), *outputs])
        statements.append(f"AscendC::{name}{f'<{template}>' if template else ''}({arguments});")
    variables += [
        f"static constexpr {param.ctype.spelling} any{param.ctype.spelling}{{}};"
        for param in overload.params
        if param.ctype.kind is Passed.STRUCT and overload.is_template_argument(param)
    ]
    # Outside a tensor's type, the letters of TransData stand for layouts.
    types = {"U": LAYOUT, "S": LAYOUT} if call.name == "TransData" else {}
    letters = " ".join(f"using {t.name} = {types.get(t.name, 'half')};" for t in declared if t.kind == "typename")
    return f"{{ {letters} {' '.join(variables)} {' '.join(dict.fromkeys(statements))} }}"


def test_every_overload_compiles_under_each_of_its_names(compiler, run, write):
    lines = [
        calls_of(name, call, overload)
        for name, calls in calls_by_cpp_name().items()
        for call in calls
        for overload in call.overloads
    ]
    assert len(lines) > 500
    body = "\n".join(lines)
    source = write(
        "overloads.asc",
        f'#include "kernel_operator.h"\nusing namespace AscendC;\ninline void unused() {{\n{body}\n}}\nint main() {{}}',
    )
    assert run(source).reply["status"] == "ok"
