"""C++ for the table's classes. Each is a handle, whose methods send their arguments and nothing else."""

import re
from collections.abc import Collection

from ascendrun.cpp.generate.calls import Function, function_arguments, template_head
from ascendrun.cpp.generate.spelling import row_name
from ascendrun.device.declare.classes import ApiClass


def declare_class(declared: ApiClass, names: Collection[str]) -> str:
    """Inside the namespace, with those of its methods that are among the names or that its own C++ calls."""
    name, constructor = declared.name, declared.constructor
    arguments = "".join(f", ::ascendrun::plain({value})" for value in Function("", constructor, ()).values())
    make = f'return ::ascendrun::call<int64_t>("make_object", ::ascendrun::Text{{"{name}"}}, number{arguments});'
    members = [*declared.cpp_members.split(), *_lifetime(declared)]
    called = set(re.findall(r"\w+", declared.cpp_members))
    for python_name, overload, _ in declared.methods:
        if overload.name in names or overload.name in called:
            function = Function(row_name(f"{name}.{python_name}", overload), overload, function_arguments(overload))
            members.append(function.declare(overload.name, is_method=True))
    base = declared.base.name if declared.base else "::ascendrun::Held"
    base += f"<{declared.base_arguments}>" if declared.base_arguments else ""
    head = f"template <{', '.join(template_head(constructor.template))}> " if constructor.template else ""
    private = f"static int64_t make(int64_t number) {{ {make} }}"
    return f"{head}class {name} : public {base} {{ {private} public: {' '.join(members)} }};"


def _lifetime(declared: ApiClass) -> list[str]:
    name, start = declared.name, "this->make_ = &make;"
    if not declared.is_scoped:
        return [f"constexpr {name}() {{ {start} }}"]
    address = "reinterpret_cast<intptr_t>(this)"
    return [
        f'{name}() {{ {start} ::ascendrun::call("enter_scope", *this, {address}); }}',
        f'~{name}() {{ ::ascendrun::call("leave_scope", {address}); }}',
    ]
