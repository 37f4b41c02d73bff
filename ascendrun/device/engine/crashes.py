"""Python exceptions in a kernel, as faults.

The calls of a tile loop cannot afford to check their arguments' types. So the usual slips are told afterwards,
from the attribute that a call missed.
"""

import numpy as np

from ascendrun.device.memory.tensors import BaseTensor, GlobalTensor, LocalTensor
from ascendrun.report.faults import DeviceFault, illegal
from ascendrun.report.kinds import Kind

_TENSOR_STATE = frozenset({*BaseTensor.__slots__, *LocalTensor.__slots__})


def as_fault(error: BaseException) -> DeviceFault:
    if isinstance(error, AttributeError):
        value, name = error.obj, error.name
        if isinstance(value, BaseTensor) and name in _TENSOR_STATE and not hasattr(value, "origin"):
            return value.unbound()
        if isinstance(value, GlobalTensor) and name == "buffer":
            return illegal("a GlobalTensor is given where a queue's LocalTensor belongs")
        if name == "bits" and isinstance(value, type | np.dtype | str):
            return illegal(f"{value!r} is no element type of the kernel language", "write asc.float32 and the like")
    return DeviceFault(Kind.CRASH, f"the kernel raised {type(error).__name__}: {error}")
