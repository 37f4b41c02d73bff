"""What an operator's functions are told, and what its tiling answers. None of it holds tensor data."""

import math
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from ascendrun.device.soc import Soc
from ascendrun.dtypes import DType
from ascendrun.lang.struct import Struct

Shape = tuple[int, ...]


class Tensor(NamedTuple):
    """A tensor's type and shape."""

    dtype: DType
    shape: Shape
    label: str = "the output"  # what messages call it: its file, if it came from one

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __str__(self) -> str:
        return f"{self.dtype.short_name} {list(self.shape)}"


class Case(NamedTuple):
    """One problem for an operator to solve."""

    dtype: DType
    inputs: tuple[Tensor, ...]
    attrs: SimpleNamespace  # every attribute by name, defaults filled in
    soc: Soc
    cores: int  # to tile for
    metadata: Mapping[str, Any]  # what the operator's own readers learnt, such as a sample rate

    @property
    def size(self) -> int:
        """Elements in the first input."""
        return self.inputs[0].size

    @property
    def ub_bytes(self) -> int:
        """The UB size that tiling code is told."""
        return self.soc.arch.tiling_ub_bytes


class Launch(NamedTuple):
    """One launch. The kernel is called with `(*inputs, output, workspace, tiling, *args)`.

    The workspace and the tiling are left out where they are None. The launches of a run share one workspace.
    """

    blocks: int
    tiling: Struct | None = None
    workspace_bytes: int | None = None
    args: tuple[Any, ...] = ()
    tiling_key: int | None = None  # for a C++ kernel: what TILING_KEY_IS sees
    template_args: tuple[Any, ...] = ()  # for a C++ kernel whose entry is a template


class Share(NamedTuple):
    """The part of the work that one block does."""

    start: int
    length: int
    passes: tuple[tuple[int, int], ...] = ()  # (how many, how long), in order
    note: str = ""


class Buffer(NamedTuple):
    """A queue or scratch buffer of the block that needs the most on-chip memory."""

    name: str
    slots: int
    slot_bytes: int
    memory: str = "UB"


class Layout(NamedTuple):
    """What a tiling means, for `ascendrun tiling` to show."""

    shares: Sequence[Share] = ()  # one per block
    buffers: Sequence[Buffer] = ()
    unit: str = "elements"  # what the shares count
