"""What the launcher needs of a kernel, whatever its language."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple, Protocol, runtime_checkable

from ascendrun.device.engine.launch import DeviceKernel
from ascendrun.device.memory.tensors import GlobalAddress
from ascendrun.dtypes import DType
from ascendrun.errors import BadInput
from ascendrun.runtime.runtime import Runtime


class Variant(NamedTuple):
    """Which build of a kernel a launch runs."""

    tiling_key: int | None = None
    template_args: Sequence[object] = ()
    types: Mapping[str, DType] = {}  # of tensors that no argument tells of, such as absent ones, by name
    defines: Mapping[str, object] = {}


class StoredTiling(NamedTuple):
    """How a struct or bytes reach a native kernel, which can take either the address or the value."""

    address: GlobalAddress
    nbytes: int
    struct_name: str | None  # None for plain bytes


@runtime_checkable
class Entry(Protocol):
    name: str
    parameter_names: Sequence[str]
    is_native: bool  # compiled code: it reads structs from memory, and its crash ends the process

    def bind(self, variant: Variant) -> "Entry":
        """The same kernel in that build. Raises `BadInput` if it cannot have one."""

    def check_arguments(self, arguments: Sequence[str]) -> None:
        """Raise `BadInput` unless it takes as many arguments as are described here."""

    def start(self, runtime: Runtime, blocks: int, args: Sequence[Any]) -> None:
        """Launch on arguments that are on the device already."""


class DeviceEntry:
    """A Python function that the device calls as it is. It has one build."""

    is_native = False

    def __init__(self, kernel: DeviceKernel, parameter_names: Sequence[str]) -> None:
        self.kernel = kernel
        self.name = kernel.name
        self.parameter_names = parameter_names

    def bind(self, variant: Variant) -> Entry:
        if variant.template_args or variant.defines:
            field = "template_args" if variant.template_args else "defines"
            raise BadInput(f"{field} are for C++ kernels; give {self.name} args instead")
        if variant.tiling_key is not None:
            raise BadInput(f"{self.name} is launched with a tiling key; end its parameters with `*, tiling_key`")
        return self

    def check_arguments(self, arguments: Sequence[str]) -> None:
        """Only the call can tell."""

    def start(self, runtime: Runtime, blocks: int, args: Sequence[Any]) -> None:
        runtime.launch(self.kernel, blocks, args)


def blocks_and_stream(name: str, where: Any, stream_type: type = object) -> tuple[int, Any]:
    """What the brackets of `kernel[blocks]` or `kernel[blocks, stream]` say. The stream may be None."""
    blocks, *streams = where if isinstance(where, tuple) and where else (where,)
    if not isinstance(blocks, Integral) or len(streams) > 1 or not all(isinstance(s, stream_type) for s in streams):
        raise BadInput(f"launch it as {name}[blocks](...) or {name}[blocks, stream](...)")
    return int(blocks), streams[0] if streams else None
