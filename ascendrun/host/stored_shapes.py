"""The shapes that a kernel stores for outputs whose size only it can know."""

import math

import numpy as np

from ascendrun.host.plan import Plan, PlannedOutput
from ascendrun.ops import BLOCK_BYTES, round_up
from ascendrun.ops._spec.case import Shape
from ascendrun.report.faults import Violation
from ascendrun.report.kinds import Kind
from ascendrun.runtime.launch import In, Launcher

_WORDS = 9  # of 64 bits, for each output: its rank, and room for eight extents
_RANK_BITS = 0x7FFFFFFF  # the next one marks 64-bit extents
_UNSET = 0xFF


class StoredShapes:
    def __init__(self, launcher: Launcher, plan: Plan) -> None:
        self._launcher, self._outputs = launcher, plan.outputs
        self._count = sum(output.spec.is_shaped_by_kernel for output in self._outputs)
        unset = np.full(round_up(8 * _WORDS * self._count, BLOCK_BYTES), _UNSET, np.uint8)
        self.arguments = launcher.place([In(unset.view(np.uint64))], ["shapes"]) if self._count else []

    def read(self) -> list[Shape]:
        """Of every output. One whose stored shape is wrong keeps the planned one, and gets a finding."""
        words = self._launcher.read(self.arguments[0]).tolist() if self._count else []
        slots = (words[start : start + _WORDS] for start in range(0, len(words), _WORDS))
        return [self._shape(x, next(slots)) if x.spec.is_shaped_by_kernel else x.tensor.shape for x in self._outputs]

    def _shape(self, output: PlannedOutput, slot: list[int]) -> Shape:
        rank, room = slot[0] & _RANK_BITS, output.tensor
        shape = tuple(slot[1 : 1 + rank])
        if rank >= _WORDS:
            problem = Violation(Kind.UNDEFINED, f"the kernel stores no shape for {output.name}, or a rank above 8")
        elif math.prod(shape) > room.size:
            message = f"the kernel gives {output.name} the shape {list(shape)}, but it has room for {room}"
            problem = Violation(Kind.OUT_OF_BOUNDS, message)
        else:
            return shape
        self._launcher.runtime.report.add(problem, None)
        return room.shape
