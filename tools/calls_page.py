"""Writes the page of supported calls from the instruction table. `make generated` runs it; a test keeps it current."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ascendrun import dtypes
from ascendrun.device.declare.classes import CLASSES
from ascendrun.device.declare.table import CALLS, Call, Overload, load_families
from ascendrun.device.isa.numerics.conversions import LEGAL_CASTS

PREFIX = "ascendrun.device."
# By the start of their packages' names. The notes under each heading are the docstrings of those packages' modules.
FAMILIES = {
    "Copies": ("isa.copy",),
    "Reductions": ("isa.vector.reduce",),
    "Vector": ("isa.vector", "isa.numerics"),
    "Cube": ("isa.cube",),
    "Library": ("library",),
    "Synchronisation": ("isa.sync",),
    "Scalar and system": ("isa.scalar", "objects"),
}
NOT_FOR_USERS = ("lanes", "overlap", "rounding", "host_queries", "fractals", "tensor_list", "call", "rows", "tilings")
INTRODUCTION = """# Supported calls

Generated from the tables of calls and classes by `make generated`. Each call works from C++ and from Python. A valid
Ascend C name that is not simulated ends the run with exit code 4 and is named; that includes `SoftmaxFlash`,
`BatchNorm`, `GroupNorm`, and most of the 950's cube core. [Writing kernels](kernels.md) describes tensors, queues and
pools, and `MatmulObject` is the base of [`Matmul` and `MatmulImpl`](matmul.md).

Types are those of the call's first operand. A dash means that it has none, takes any, or has a rule of its own, which
the error message states. The notes say what was chosen where the vendor's pages leave the bits open.
"""


def family_of(package: str) -> str | None:
    return next((title for title, starts in FAMILIES.items() if package.startswith(starts)), None)


def type_names(types: Iterable[dtypes.DType]) -> str:
    return " ".join(dtype.short_name for dtype in dtypes.ALL if dtype in types)


def row(call: Call, overloads: list[Overload]) -> str:
    typed = [overload.types for overload in overloads if overload.types]
    a2, a5 = ({dtype for types in typed for dtype in types[arch]} for arch in ("A2", "950"))
    on_950 = type_names(a5) or "none" if a2 - a5 else f"+ {type_names(a5 - a2)}" if a5 - a2 else "same"
    cells = (type_names(a2) or "none", on_950) if typed else ("-", "-")
    return f"| {', '.join([call.name, *call.older_names])} | `{call.python_name}` | {' | '.join(cells)} |"


def cast_table() -> Iterator[str]:
    yield "| Cast on A2, from | To: modes |\n|---|---|"
    for source in dtypes.ALL:
        targets = [
            f"{target.short_name}: {' '.join(mode.name.removeprefix('CAST_') for mode in sorted(modes))}"
            for (origin, target), modes in LEGAL_CASTS["A2"].items()
            if origin is source
        ]
        if targets:
            yield f"| {source.short_name} | {'; '.join(targets)} |"
    yield ""


def notes(family: str) -> Iterator[str]:
    for name in sorted(name.removeprefix(PREFIX) for name in sys.modules if name.startswith(PREFIX)):
        text = (sys.modules[PREFIX + name].__doc__ or "").strip()
        if family_of(name) == family and name.rpartition(".")[2] not in NOT_FOR_USERS and "\n\n" in text:
            yield f"- {' '.join(text.split())}"


def class_table() -> Iterator[str]:
    yield "## Classes\n\n| Class | Methods in C++, and in Python |\n|---|---|"
    for name, declared in sorted(CLASSES.items()):
        if declared.constructor.template or not any(each.base is declared for each in CLASSES.values()):
            public = [each for each in declared.all_methods if not each.python_name.startswith("_")]
            methods = {each.overload.name: each.python_name for each in public}
            cpp_only = {each.overload.name for each in declared.all_methods if each.overload.name[0].isupper()}
            listed = {cpp: cpp for cpp in cpp_only} | {cpp: f"{cpp} `{python}`" for cpp, python in methods.items()}
            yield f"| {name} | {', '.join(text for _, text in sorted(listed.items()))} |"
    yield ""


def page() -> Iterator[str]:
    load_families()
    by_family: dict[str | None, dict[Call, list[Overload]]] = defaultdict(lambda: defaultdict(list))
    for call in dict.fromkeys(CALLS.values()):
        for overload in call.overloads:
            by_family[family_of(overload.family)][call].append(overload)
    assert None not in by_family, "a family has no heading"
    yield INTRODUCTION
    yield from class_table()
    for family in FAMILIES:
        yield f"## {family}\n\n| C++ | Python | Types on A2 | On the 950 |\n|---|---|---|---|"
        yield from sorted(row(call, overloads) for call, overloads in by_family[family].items())
        yield ""
        if family == "Vector":
            yield from cast_table()
        yield from notes(family)
        yield ""


if __name__ == "__main__":
    print("\n".join(page()).rstrip())
