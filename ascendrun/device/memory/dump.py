"""The text that DumpTensor prints. Looking at a tensor orders nothing and is not checked for races."""

from collections.abc import Sequence
from math import prod

import numpy as np

from ascendrun.device.memory import scalar_access
from ascendrun.device.memory.spaces import Memory
from ascendrun.dtypes import DType
from ascendrun.report.faults import DeviceFault
from ascendrun.report.kinds import Kind


def dump_text(memory: Memory, start: int, dtype: DType, label: int, count: int, shape: Sequence[int]) -> str:
    scalar_access.require_whole_bytes(dtype)
    end = start + count * dtype.itemsize
    if start < 0 or end > memory.size:
        message = f"DumpTensor reads bytes {start}:{end} of {memory.name}, which has {memory.size}"
        raise DeviceFault(Kind.OUT_OF_BOUNDS, message)
    values = np.frombuffer(memory.data[start:end].tobytes(), dtype.numpy)
    items = [f"{float(value):f}" if dtype.is_float() else str(int(value)) for value in values]
    position = "GM" if memory.is_global else memory.name
    head = f"DumpTensor: desc={label}, addr={start:x}, data_type={dtype}, position={position}, dump_size={count}"
    shape = shape or [count]
    return f"{head}\n{_nested((items + ['-'] * (prod(shape) - count))[: prod(shape)], shape)}\n"


def _nested(items: Sequence[str], shape: Sequence[int]) -> str:
    if len(shape) == 1:
        return f"[{', '.join(items)}]"
    step = prod(shape[1:])
    return "[" + ",\n".join(_nested(items[row * step : (row + 1) * step], shape[1:]) for row in range(shape[0])) + "]"
