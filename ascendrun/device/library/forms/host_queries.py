"""The table of the host's scratch-size and tiling queries, which C++ finds in tiling/tiling_api.h.

A row is a plain function. Its annotations give the C++ types of its inputs, and it returns one uint32_t for
each of its `outputs`, or a tiling struct, or None where the vendor's gives up. The figures are those of A2.
"""

import struct
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, signature
from math import prod
from typing import Annotated, Any, get_args

from ascendrun.device.declare.c_types import API_TYPES, U32, CType, Params, Passed, camel_case, ctype_of, fields_of
from ascendrun.device.declare.table import HOST_FUNCTIONS, Body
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

    It has the size of the vendor's struct. Some have only the fields that the simulated call needs.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        TILINGS.append(cls)

    def to_bytes(self) -> bytes:
        kind: type = type(self)
        fields = [(ctype, getattr(self, name)) for name, ctype in fields_of(kind).items()]
        return b"".join(
            struct.pack("f", value) if ctype.kind is Passed.FLOAT else _words(value if ctype.element else [value])
            for ctype, value in fields
        )


def _words(numbers: Iterable[int]) -> bytes:
    return array("I", [number % (1 << 32) for number in numbers]).tobytes()


del API_TYPES["Tiling"]  # only its subclasses are part of the API
TILINGS: list[type[Tiling]] = []


@dataclass(frozen=True)
class HostQuery:
    """One overload. C++ takes its outputs or tiling by reference; with neither, it returns the function's result."""

    name: str
    function: Callable[..., Any]
    outputs: tuple[str, ...] = MAX_MIN
    inputs_after_outputs: int = 0  # how many of the inputs C++ lists last
    reports_success: bool = False  # C++ returns whether the function gave an answer

    @property
    def inputs(self) -> list[tuple[str, CType]]:
        return [(p.name, ctype_of(p.annotation)) for p in signature(self.function).parameters.values()]

    @property
    def tiling(self) -> type[Tiling] | None:
        """The struct that it fills."""
        returned = signature(self.function).return_annotation
        return next((each for each in (returned, *get_args(returned)) if each in TILINGS), None)

    @property
    def filled(self) -> list[tuple[str, str]]:
        """The C++ type and name of each parameter that it fills."""
        if self.tiling:
            return [(self.tiling.__name__, "tiling")]
        return [("uint32_t", camel_case(name)) for name in self.outputs]

    @property
    def declaration(self) -> str:
        defaults = [p.default for p in signature(self.function).parameters.values()]
        inputs = [
            f"{ctype.spelling} {camel_case(name)}" + ("" if default is Parameter.empty else f" = {int(default)}")
            for (name, ctype), default in zip(self.inputs, defaults, strict=True)
        ]
        at = len(inputs) - self.inputs_after_outputs
        params = [*inputs[:at], *(f"{kind}& {name}" for kind, name in self.filled), *inputs[at:]]
        is_verdict = self.reports_success or signature(self.function).return_annotation is bool
        return f"{'bool' if is_verdict else 'void' if self.filled else 'uint32_t'} {self.name}({', '.join(params)})"

    def encode(self, answer: Any) -> bytes:
        """What it fills, and then a word that tells whether there is an answer."""
        if self.tiling:
            values = (answer or self.tiling()).to_bytes()
        elif answer is None:
            values = _words([0] * len(self.outputs))
        else:
            values = _words(answer if isinstance(answer, tuple) else [answer])
        return values + _words([answer is not None])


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
            if also_singly:
                sizes_singly(name.removeprefix("Get").removesuffix("MaxMinTmpSize"))(function)
        return function

    return declare


def in_python(function: Body) -> Body:
    """Give the kernel language a query under the function's own name."""
    HOST_FUNCTIONS[function.__name__] = function
    return function


def sizes_singly(stem: str) -> Callable[[Body], Body]:
    """Declare Get<stem>MaxTmpSize and Get<stem>MinTmpSize, where the vendor has no query for both."""

    def declare(function: Body) -> Body:
        for index, part in enumerate(("Max", "Min")):
            host_query(f"Get{stem}{part}TmpSize", ())(_one_of(function, index))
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
