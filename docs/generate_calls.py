"""Writes the page of supported calls from the instruction table. `make docs` runs it; a test keeps it current."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ascendrun import dtypes
from ascendrun.device.declare.table import CALLS, Call, Overload, load_families

PREFIX = "ascendrun.device.isa."
# Modules by the start of their names. The notes under each heading are those modules' own docstrings.
FAMILIES = {
    "Copies": "copy atomic global_fill spill",
    "Element-wise": "arithmetic logic compound bilinear saturation masks",
    "Casts": "cast conversions dequantize",
    "Compare, select, fill and gather": "compare fill gather",
    "Reductions": "reduc results",
    "Transposes and sorting": "transpose sort",
    "Cube": "cube",
    "Library": "library",
    "Synchronisation": "sync handshakes",
    "Scalar and system": "",
}
NOT_FOR_USERS = ("table", "keys", "parameters", "lanes", "aliasing", "rounding", "library.queries", "cube.fractals")
INTRODUCTION = """# Supported calls

Generated from the instruction table by `make docs`. Each call works from C++ and from Python. A valid Ascend C name
or form that is not simulated ends the run with exit code 4 and is named; that includes the Matmul object, the
softmax and norm libraries, and most of the 950's cube core. Tensors, queues and pools are described in
[Writing kernels](kernels.md).

Types are those of the call's first operand. A dash means that it has none, takes any, or has a rule of its own, which
the error message states. The notes say what was chosen where the vendor's pages leave the bits open.
"""


def load_with_homes() -> dict[Overload, str]:
    """Import every family, and note the module whose import declares each overload."""
    homes: dict[Overload, str] = {}
    construct = Overload.__init__

    def noting(self: Overload, *args: Any, **kwargs: Any) -> None:
        construct(self, *args, **kwargs)
        importing = next(info.frame for info in inspect.stack(0) if info.function == "<module>")
        homes[self] = importing.f_globals["__name__"].removeprefix(PREFIX)

    Overload.__init__ = noting
    load_families()
    return homes


def family_of(module: str) -> str:
    return next(title for title, starts in FAMILIES.items() if module.startswith(tuple(starts.split() or [""])))


def type_names(types: Iterable[dtypes.DType]) -> str:
    return " ".join(dtype.short_name for dtype in dtypes.ALL if dtype in types)


def row(call: Call, overloads: list[Overload]) -> str:
    typed = [overload.types for overload in overloads if overload.types]
    a2, a5 = ({dtype for types in typed for dtype in types[arch]} for arch in ("A2", "950"))
    on_950 = type_names(a5) or "none" if a2 - a5 else f"+ {type_names(a5 - a2)}" if a5 - a2 else "same"
    cells = (type_names(a2) or "none", on_950) if typed else ("-", "-")
    return f"| {', '.join([call.name, *call.older_names])} | `{call.python_name}` | {' | '.join(cells)} |"


def cast_table() -> Iterator[str]:
    from ascendrun.device.isa.numerics.conversions import LEGAL_CASTS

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
        if family_of(name) == family and name not in NOT_FOR_USERS and "\n\n" in text:
            yield f"- {' '.join(text.split())}"


def page() -> Iterator[str]:
    homes = load_with_homes()
    by_family: dict[str, dict[Call, list[Overload]]] = defaultdict(lambda: defaultdict(list))
    for call in dict.fromkeys(CALLS.values()):
        for overload in call.overloads:
            by_family[family_of(homes[overload])][call].append(overload)
    yield INTRODUCTION
    for family in FAMILIES:
        yield f"## {family}\n\n| C++ | Python | Types on A2 | On the 950 |\n|---|---|---|---|"
        yield from sorted(row(call, overloads) for call, overloads in by_family[family].items())
        yield ""
        if family == "Casts":
            yield from cast_table()
        yield from notes(family)
        yield ""


if __name__ == "__main__":
    print("\n".join(page()).rstrip())
