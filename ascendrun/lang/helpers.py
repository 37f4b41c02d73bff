"""The names of the language that are not instructions."""

from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from ascendrun.device.engine.core import running_core
from ascendrun.device.enums import TPosition
from ascendrun.device.memory import tensors
from ascendrun.device.memory.spaces import ceil_div
from ascendrun.device.soc import BLOCK_BYTES
from ascendrun.dtypes import DType
from ascendrun.report.faults import whole

_Value = TypeVar("_Value")
ConstExpr = Annotated[_Value, "known when pyasc compiles the kernel"]
ceildiv = ceil_div


class _AnyLocalTensor(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, tensors.LocalTensor)

    def __call__(
        cls, dtype: DType, pos: TPosition | None = None, addr: int = 0, tile_size: int = 0
    ) -> tensors.LocalTensor:
        """A tensor at a fixed address or, given only a type, a handle for a queue's in-place calls."""
        if pos is not None:
            return running_core().static_tensor(dtype, pos, whole("the address", addr), whole("the size", tile_size))
        return tensors.LocalTensor.unplaced(dtype)


if TYPE_CHECKING:
    LocalTensor = tensors.LocalTensor
else:
    LocalTensor = _AnyLocalTensor("LocalTensor", (), {})


def get_data_block_size_in_bytes() -> int:
    return BLOCK_BYTES


def is_cube_core() -> bool:
    """Which half of a mixed kernel is running; `ASCEND_IS_AIC` in C++."""
    return running_core().is_cube
