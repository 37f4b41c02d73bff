"""The objects that a program gives to aclnn calls. It knows each by a number, so that a stale one can be named."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from ascendrun import dtypes
from ascendrun.dtypes import DType
from ascendrun.errors import Unsupported
from ascendrun.report.faults import Mention
from ascendrun.report.site import Site

# Far from any address, and from the small numbers that an unset pointer often holds.
_FIRST_HANDLE, _HANDLE_STEP = 0xAC1 << 48, 16
_TYPES: dict[int, DType] = {  # values of aclDataType
    **{0: dtypes.float32, 1: dtypes.float16, 11: dtypes.float64, 27: dtypes.bfloat16, 12: dtypes.bool_},
    **{29: dtypes.int4, 2: dtypes.int8, 6: dtypes.int16, 3: dtypes.int32, 9: dtypes.int64},
    **{4: dtypes.uint8, 7: dtypes.uint16, 8: dtypes.uint32, 10: dtypes.uint64},
}
_OTHER_TYPES = {
    **{13: "STRING", 16: "COMPLEX64", 17: "COMPLEX128", 30: "UINT1", 33: "COMPLEX32", 34: "HIFLOAT8"},
    **{35: "FLOAT8_E5M2", 36: "FLOAT8_E4M3FN", 37: "FLOAT8_E8M0", 38: "FLOAT6_E3M2", 39: "FLOAT6_E2M3"},
    **{40: "FLOAT4_E2M1", 41: "FLOAT4_E1M2"},
}
_FORMATS = {  # values of aclFormat
    **{0: "NCHW", 1: "NHWC", 2: "ND", 3: "NC1HWC0", 4: "FRACTAL_Z", 12: "NC1HWC0_C04", 16: "HWCN", 27: "NDHWC"},
    **{29: "FRACTAL_NZ", 30: "NCDHW", 32: "NDC1HWC0", 33: "FRACTAL_Z_3D", 35: "NC", 47: "NCL"},
}


class Status(IntEnum):
    """aclnn's codes, without their `ACLNN_ERR_`."""

    PARAM_NULLPTR = 161001
    PARAM_INVALID = 161002
    INNER = 561000
    INNER_TILING_ERROR = 561002
    INNER_NULLPTR = 561103


class Refusal(Exception):
    """A call that returns this status, here as on a chip."""

    def __init__(self, status: Status, cause: str, help: str = "") -> None:
        super().__init__(cause)
        self.status = status
        self.help = help


class Misuse(Exception):
    """A call for which a chip has no status: it reads memory that holds something else."""

    def __init__(self, cause: str, help: str = "", history: Sequence[Mention] = ()) -> None:
        super().__init__(cause)
        self.help = help
        self.history = history


@dataclass
class View:
    """An aclTensor. Its strides and offset count elements."""

    type: int
    format: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    storage_shape: tuple[int, ...]
    base: int

    @property
    def dtype(self) -> DType:
        return element_type(self.type)

    @property
    def format_name(self) -> str:
        return f"FORMAT_{_FORMATS.get(self.format, self.format)}"

    @property
    def address(self) -> int:
        """Of its first element."""
        return self.base + self.offset * self.dtype.bits // 8

    @property
    def is_contiguous(self) -> bool:
        axes = zip(self.shape, self.strides, dense_strides(self.shape), strict=True)
        return 0 in self.shape or all(extent == 1 or stride == dense for extent, stride, dense in axes)

    def reshape(self, shape: tuple[int, ...]) -> None:
        self.shape, self.storage_shape, self.strides = shape, shape, dense_strides(shape)


class Scalar(NamedTuple):
    type: int
    data: bytes


@dataclass
class Executor:
    """A planned call. Its lists have the views of each input and output, and those of an in-place pair are one."""

    inputs: Sequence[list[View]]
    outputs: Sequence[list[View]]
    run: Callable[[Site, int, int], None]  # given the workspace's address and size
    is_repeatable: bool = False


class Handles:
    def __init__(self) -> None:
        self._live: dict[int, tuple[str, Any]] = {}
        self._ended: dict[int, Mention] = {}

    def add(self, kind: str, held: object) -> int:
        """`kind` is its type in C++."""
        handle = _FIRST_HANDLE + _HANDLE_STEP * (len(self._live) + len(self._ended))
        self._live[handle] = (kind, held)
        return handle

    def get(self, kind: str, handle: int, name: str = "it", if_null: Status = Status.PARAM_NULLPTR) -> Any:
        if not handle:
            raise Refusal(if_null, f"{name} is null")
        if ending := self.ending_of(handle):
            raise Misuse(f"{name} is an {kind} that no longer exists", history=[ending])
        found, held = self._live.get(handle, ("", None))
        if found != kind:
            help = "" if found else "set the pointer before this call, and check the status of the call that sets it"
            raise Misuse(f"{name} is {f'an {found}, and ' * bool(found)}no {kind}", help)
        return held

    def end(self, handle: int, site: Site, note: str) -> None:
        del self._live[handle]
        self._ended[handle] = (site, note)

    def ending_of(self, handle: int) -> Mention | None:
        return self._ended.get(handle)


def element_type(code: int) -> DType:
    if code in _OTHER_TYPES:
        raise Unsupported(f"the type ACL_{_OTHER_TYPES[code]} is not simulated")
    if code not in _TYPES:
        raise Refusal(Status.PARAM_INVALID, f"{code} is no aclDataType of a tensor or a scalar")
    return _TYPES[code]


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
