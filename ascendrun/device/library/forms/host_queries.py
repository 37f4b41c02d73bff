"""The table of the host's scratch-size and tiling queries, which C++ finds in tiling/tiling_api.h.

A row is a plain function. Its annotations give the C++ types of its inputs, and it returns one uint32_t for
each of its `outputs`, or a tiling struct. The figures are those of A2.
"""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from math import prod
from typing import Annotated, Any

from ascendrun.device.declare.c_types import API_TYPES, U32, CType, Params, Passed, camel_case, ctype_of
from ascendrun.device.declare.table import Body
from ascendrun.device.library.forms.scratch import Factors, Need
from ascendrun.device.soc import Soc
from ascendrun.errors import BadInput

# A shape crosses as its list of dimensions, and a platform as its chip.
Shape = Annotated[Sequence[int], CType(Passed.LISTS, "const TensorShape&", (list, tuple))]
Platform = Annotated[Soc, CType(Passed.PLATFORM, "const platform_ascendc::PlatformAscendC&", (Soc,))]
# A type crosses as its number in ge::DataType.
TypeNumber = Annotated[int, ctype_of(U32)._replace(spelling="TensorDataType")]
_TYPE_SIZES = {0: 4, 1: 2, 2: 1, 3: 4, 4: 1, 6: 2, 7: 2, 8: 4, 9: 8, 10: 8, 27: 2}
HALF_NUMBER = 1

MAX_MIN = ("max_value", "min_value")
FACTOR = ("max_live_node_count", "extra_buffer")


class Tiling(Params):
    """What a host query works out for a library call, in 32-bit words.

    It has the size of the vendor's struct, but only the fields that the simulated call needs.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        TILINGS.append(cls)

    def to_bytes(self) -> bytes:
        fields = [value if isinstance(value, Sequence) else [value] for value in vars(self).values()]
        return array("I", [word % (1 << 32) for field in fields for word in field]).tobytes()


del API_TYPES["Tiling"]  # only its subclasses are part of the API
TILINGS: list[type[Tiling]] = []


@dataclass(frozen=True)
class HostQuery:
    """One overload. C++ takes its outputs as `uint32_t&`; with none, it returns the function's one number."""

    name: str
    function: Callable[..., Any]
    outputs: tuple[str, ...] = MAX_MIN
    inputs_after_outputs: int = 0  # how many of the inputs C++ lists last
    reports_success: bool = False  # C++ returns true

    @property
    def inputs(self) -> list[tuple[str, CType]]:
        return [(p.name, ctype_of(p.annotation)) for p in signature(self.function).parameters.values()]

    @property
    def tiling(self) -> type[Tiling] | None:
        """The struct that it fills, which C++ takes last."""
        returned = signature(self.function).return_annotation
        return returned if returned in TILINGS else None

    @property
    def declaration(self) -> str:
        inputs = [f"{ctype.spelling} {camel_case(name)}" for name, ctype in self.inputs]
        at = len(inputs) - self.inputs_after_outputs
        params = [*inputs[:at], *(f"uint32_t& {camel_case(name)}" for name in self.outputs), *inputs[at:]]
        params += [f"{self.tiling.__name__}& tiling"] if self.tiling else []
        returns = "bool" if self.reports_success else "void" if self.outputs or self.tiling else "uint32_t"
        return f"{returns} {self.name}({', '.join(params)})"


QUERIES: dict[str, list[HostQuery]] = {}  # by C++ name; `load_families()` fills it


def host_query(
    names: str, outputs: tuple[str, ...] = MAX_MIN, *, also_singly: bool = False, **options: Any
) -> Callable[[Body], Body]:
    """Declare a query under each of its space-separated names.

    `also_singly` adds the two that return one size each, with Max or Min in place of MaxMin in the name.
    """

    def declare(function: Body) -> Body:
        for name in names.split():
            QUERIES.setdefault(name, []).append(HostQuery(name, function, outputs, **options))
            for index, part in enumerate(("Max", "Min") if also_singly else ()):
                single = name.replace("MaxMin", part)
                QUERIES.setdefault(single, []).append(HostQuery(single, _one_of(function, index), ()))
        return function

    return declare


def _one_of(function: Callable[..., Any], index: int) -> Callable[..., Any]:
    return wraps(function)(lambda *inputs: function(*inputs)[index])


def elements_of(shape: Sequence[int]) -> int:
    if any(length < 0 for length in shape):
        raise BadInput(f"a scratch-size query got the shape {list(shape)}, which has a negative length")
    return prod(shape)


def lengths_of(name: str, shape: Sequence[int], rank: int) -> Sequence[int]:
    if len(shape) != rank or min(shape) < 1:
        raise BadInput(f"{name} takes a shape of {rank} positive lengths, not {list(shape)}")
    return shape


def require_type_size(name: str, type_size: int) -> None:
    if type_size not in (2, 4):
        raise BadInput(f"{name} takes a type size of 2 or 4 bytes, not {type_size}")


def size_of_type(number: int) -> int:
    if number not in _TYPE_SIZES:
        raise BadInput(f"a scratch-size query got the data type numbered {number}, which no library call takes")
    return _TYPE_SIZES[number]


def size_query(names: str, factors: Factors, **options: Any) -> None:
    """The usual query for the most and the least scratch."""

    @host_query(names, **options)
    def sizes(src_shape: Shape, type_size: U32, is_reuse_source: bool) -> Need:
        return factors.need(elements_of(src_shape), type_size, is_reuse_source)


def factor_query(stem: str, factors: Factors) -> None:
    @host_query(f"Get{stem}TmpBufferFactorSize", FACTOR)
    def factor(type_size: U32) -> tuple[int, int]:
        return factors.factor(type_size), factors.extra


def usual_queries(stem: str, factors: Factors) -> None:
    """Get<stem>MaxMinTmpSize and Get<stem>TmpBufferFactorSize."""
    size_query(f"Get{stem}MaxMinTmpSize", factors)
    factor_query(stem, factors)
