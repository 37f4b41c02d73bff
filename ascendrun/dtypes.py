"""Element types, under their pyasc, C++ and command-line names."""

from functools import cached_property
from typing import Any

import numpy as np

from ascendrun.errors import BadInput

Array = np.ndarray[Any, np.dtype[Any]]


class DType:
    """An element type. There is one instance per type, so types compare by identity."""

    def __init__(self, name: str, short_name: str, c_name: str, bits: int) -> None:
        self.name = name
        self.short_name = short_name
        self.c_name = c_name
        self.bits = bits
        self.itemsize = (bits + 7) // 8

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """How elements are stored. int4 is stored as bytes that hold two each, low half first."""
        if self.name == "bfloat16":
            import ml_dtypes  # slow to import, so only runs that use the type pay for it

            stored: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
            return stored
        return np.dtype("uint8" if self.bits == 4 else self.name)

    def sizeof(self) -> int:
        return self.itemsize

    @property
    def bitwidth(self) -> int:
        return self.bits

    def is_void(self) -> bool:
        return False

    def is_numeric(self) -> bool:
        return self.is_int() or self.is_float()

    def is_float(self) -> bool:
        return "float" in self.name

    def is_int(self) -> bool:
        return "int" in self.name

    def is_unsigned(self) -> bool:
        return self.name.startswith("uint")

    def is_signed(self) -> bool:
        return not self.is_unsigned()

    def scalar(self, value: Any) -> Any:
        """The value as C converts it to this type: floats round, integers truncate and wrap."""
        if not self.is_int():
            return self.numpy.type(value)
        return self.numpy.type(self.wrap(int(value)))

    def wrap(self, value: int) -> int:
        """The integer as it reads after being stored in this integer type."""
        half = 0 if self.is_unsigned() else 1 << (self.bits - 1)
        return (value + half) % (1 << self.bits) - half

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return by_name, (self.name,)


bool_ = DType("bool", "bool", "bool", 8)
int4 = DType("int4", "int4", "int4b_t", 4)
int8 = DType("int8", "int8", "int8_t", 8)
int16 = DType("int16", "int16", "int16_t", 16)
int32 = DType("int32", "int32", "int32_t", 32)
int64 = DType("int64", "int64", "int64_t", 64)
uint8 = DType("uint8", "uint8", "uint8_t", 8)
uint16 = DType("uint16", "uint16", "uint16_t", 16)
uint32 = DType("uint32", "uint32", "uint32_t", 32)
uint64 = DType("uint64", "uint64", "uint64_t", 64)
float16 = DType("float16", "fp16", "half", 16)
bfloat16 = DType("bfloat16", "bf16", "bfloat16_t", 16)
float32 = DType("float32", "fp32", "float", 32)
float64 = DType("float64", "fp64", "double", 64)

ALL = (
    *(bool_, int4, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(float16, bfloat16, float32, float64),
)
_BY_NAME = {name: dtype for dtype in ALL for name in (dtype.name, dtype.short_name)}


def by_name(name: str) -> DType:
    """The type with this long (`float16`) or short (`fp16`) name."""
    if name not in _BY_NAME:
        raise BadInput(f"the device has no element type {name}")
    return _BY_NAME[name]


def from_numpy(dtype: np.dtype[Any]) -> DType:
    return by_name(dtype.name)


def unsigned_like(dtype: DType) -> DType:
    """The unsigned type of the same width, for moving bits untouched."""
    return {1: uint8, 2: uint16, 4: uint32, 8: uint64}[dtype.itemsize]
