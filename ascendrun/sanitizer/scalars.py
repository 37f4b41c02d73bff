"""Scalar loads and stores in on-chip memory.

They come by the million, so they are gathered per source line and checked as one access when the core next
does anything else. No clock moves in between, so the verdict is the same.
"""

from collections.abc import Callable, Hashable

import numpy as np

from ascendrun.device.enums import S
from ascendrun.device.observer import Announce
from ascendrun.device.source import Site
from ascendrun.device.step import Effect, Step
from ascendrun.device.tensors import LocalTensor
from ascendrun.sanitizer.bounds import used_after_free
from ascendrun.sanitizer.definedness import Definedness

_BATCH = 4096
_ZEROS = {width: bytes(width) for width in (1, 2, 4, 8)}


class _Batch:
    __slots__ = ("indices", "marks", "site", "tensor", "width", "writes", "zeros")

    def __init__(self, tensor: LocalTensor, site: Site, writes: bool, marks: bytearray) -> None:
        self.tensor = tensor
        self.site = site
        self.writes = writes
        self.marks = marks
        self.width = tensor.dtype.itemsize
        self.zeros = _ZEROS[self.width]
        self.indices: list[int] = []


class ScalarAccesses:
    def __init__(self, watch: Callable[[Step], Announce], definedness: Definedness, core_label: str) -> None:
        self.pending: dict[tuple[LocalTensor, int, bool], _Batch] = {}
        self._watch = watch
        self._definedness = definedness
        self._core_label = core_label
        self._checks: dict[Hashable, Announce] = {}

    def read(self, tensor: LocalTensor, index: int, site: Site) -> None:
        batch = self.pending.get((tensor, site[1], False))
        if batch is None or batch.site != site or len(batch.indices) >= _BATCH:
            batch = self._start(tensor, site, False)
        batch.indices.append(index)
        start = tensor.start + index * batch.width
        if (
            not batch.marks.startswith(batch.zeros, start)
            and 0 <= index * batch.width < tensor.buffer.end - tensor.start
        ):
            self._definedness.check_scalar_read(
                tensor.memory, tensor.buffer, tensor.dtype, start, start + batch.width, site, self._core_label
            )

    def write(self, tensor: LocalTensor, index: int, site: Site) -> None:
        batch = self.pending.get((tensor, site[1], True))
        if batch is None or batch.site != site or len(batch.indices) >= _BATCH:
            batch = self._start(tensor, site, True)
        batch.indices.append(index)
        start = tensor.start + index * batch.width
        if 0 <= start <= len(batch.marks) - batch.width:
            batch.marks[start : start + batch.width] = batch.zeros

    def _start(self, tensor: LocalTensor, site: Site, writes: bool) -> _Batch:
        key = (tensor, site[1], writes)
        if key in self.pending:
            self.flush()
        if tensor.buffer.is_free:
            name = "a scalar store" if writes else "a scalar read"
            tensor.core.observer.violate(used_after_free(name, tensor.buffer, writes), site)
        batch = self.pending[key] = _Batch(tensor, site, writes, self._definedness.shadow_of(tensor.memory).bytes)
        return batch

    def flush(self) -> None:
        if not self.pending:
            return
        batches = list(self.pending.values())
        self.pending.clear()
        for batch in batches:
            key = (batch.tensor, batch.writes, *batch.indices)
            check = self._checks.get(key)
            if check is None:
                if len(self._checks) >= _BATCH:
                    self._checks.clear()
                check = self._checks[key] = self._watch(_as_step(batch))
            check(batch.site, 0)


def _as_step(batch: _Batch) -> Step:
    indices, width = set(batch.indices), batch.width
    first = min(indices)
    if max(indices) - first + 1 == len(indices):
        region = batch.tensor.span(len(indices), offset=first * width, align=width)
    else:
        region = batch.tensor.indexed(np.array(sorted(indices)) * width, align=width)
    step = Step(S, Effect(region, ()) if batch.writes else Effect(None, [region]))
    step.name = "a scalar store" if batch.writes else "a scalar read"
    return step
