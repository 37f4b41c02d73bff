"""Scalar loads and stores in on-chip memory.

They come by the million, so they are gathered per source line and checked as one step when the core next
does anything else. No clock moves in between, so the verdict is the same.
"""

from collections.abc import Callable, Hashable

import numpy as np

from ascendrun.device.enums import S
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.observer import Announce
from ascendrun.device.steps.step import Effect, Step
from ascendrun.report.site import Site
from ascendrun.sanitizer.undefined.flow import Definedness

_CHECKS_KEPT = 1024
_MOST_BATCHES = 64  # a read may search them all


class ScalarAccesses:
    """Checks each access at once."""

    def __init__(self, watch: Callable[[Step], Announce], definedness: Definedness) -> None:
        # The indices that are not checked yet, by the tensor, the site, and whether they are stores.
        self.pending: dict[tuple[LocalTensor, Site, bool], set[int]] = {}
        self._watch = watch
        self._definedness = definedness
        self._checks: dict[Hashable, Announce] = {}

    def write(self, tensor: LocalTensor, index: int, site: Site) -> set[int] | None:
        self._new_batch(tensor, site, True).add(index)
        self.flush()
        return None

    def read(self, tensor: LocalTensor, index: int, site: Site) -> None:
        self._new_batch(tensor, site, False).add(index)
        self.flush()
        self._check_defined(tensor, index, site)

    def _new_batch(self, tensor: LocalTensor, site: Site, writes: bool) -> set[int]:
        if len(self.pending) >= _MOST_BATCHES:
            self.flush()
        batch = self.pending[tensor, site, writes] = set()
        return batch

    def _check_defined(self, tensor: LocalTensor, index: int, site: Site) -> None:
        """An element outside its buffer, or in a freed one, is reported as that."""
        buffer, start = tensor.buffer, tensor.start + index * tensor.dtype.itemsize
        if buffer.start <= start < buffer.end and buffer not in self._definedness.free_slots:
            self.flush()  # a store through another view of these bytes may be pending
            end = start + tensor.dtype.itemsize
            self._definedness.check_scalar_read(tensor.memory, buffer, tensor.dtype, start, end, site)

    def flush(self) -> None:
        batches = list(self.pending.items())
        self.pending.clear()
        for (tensor, site, writes), indices in batches:
            key = (tensor, writes, tuple(indices))
            check = self._checks.get(key)
            if check is None:
                if len(self._checks) >= _CHECKS_KEPT:
                    self._checks.clear()
                check = self._checks[key] = self._watch(_as_step(tensor, indices, writes))
            indices.clear()  # which tells its tensor to add no more
            check(site, 0)


class BatchedScalars(ScalarAccesses):
    """Gathers the accesses of each source line, until the core does anything else."""

    def write(self, tensor: LocalTensor, index: int, site: Site) -> set[int]:
        batch = self.pending.get((tensor, site, True)) or self._new_batch(tensor, site, True)
        batch.add(index)
        return batch

    def read(self, tensor: LocalTensor, index: int, site: Site) -> None:
        batch = self.pending.get((tensor, site, False)) or self._new_batch(tensor, site, False)
        batch.add(index)
        width = tensor.dtype.itemsize
        marks = self._definedness.shadow_of(tensor.memory).bytes
        if not (marks.startswith(bytes(width), tensor.start + index * width) or self._is_just_written(tensor, index)):
            self._check_defined(tensor, index, site)

    def _is_just_written(self, tensor: LocalTensor, index: int) -> bool:
        return any(key[0] is tensor and key[2] and index in batch for key, batch in self.pending.items())


def _as_step(tensor: LocalTensor, indices: set[int], writes: bool) -> Step:
    width, first = tensor.dtype.itemsize, int(min(indices))
    if max(indices) - first + 1 == len(indices):
        region = tensor.span(len(indices), offset=first * width, align=width)
    else:
        region = tensor.indexed(np.array(sorted(indices), np.int64) * width, align=width)
    step = Step(S, Effect(region, ()) if writes else Effect(None, [region]))
    step.name = "a scalar store" if writes else "a scalar read"
    return step
