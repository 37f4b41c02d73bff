"""A decoded instruction: what it reads, what it writes and how. It is built once and run many times."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ascendrun.device.memory import poison
from ascendrun.device.region import Region
from ascendrun.dtypes import Array
from ascendrun.report.faults import Violation
from ascendrun.report.site import Site

Run = Callable[[int], Any]
VectorMask = tuple[int, int]  # the high and the low 64 bits
FULL_MASK: VectorMask = ((1 << 64) - 1, (1 << 64) - 1)


class Effect:
    """One destination, computed from its sources.

    `compute` takes the sources' values and returns the destination's; without it the one source is
    assigned. It must not change or keep its arguments. With no destination, its result goes to a register.

    `flow` says which inputs feed which outputs. It takes, for each source, a uint8 array of the source's
    shape in which 0 means defined, and returns the largest mark that feeds each destination element. Without
    it, elements feed the elements that they broadcast to. It runs before the step does.
    """

    __slots__ = ("atomic", "compute", "dst", "flow", "in_order", "is_arbitrary", "rereads", "sources")

    def __init__(
        self,
        dst: Region | None,
        sources: Sequence[Region],
        compute: Callable[..., Any] | None = None,
        flow: Callable[..., Any] | None = None,
        *,
        atomic: Callable[[Array, Array], Array] | None = None,
        in_order: Sequence["Effect"] = (),
        is_arbitrary: bool = False,
        rereads: bool = False,
    ) -> None:
        self.dst = dst
        self.sources = sources
        self.compute = compute
        self.flow = flow
        self.atomic = atomic  # combines what the destination holds with the new values
        self.in_order = in_order  # the pieces to run instead, where one piece reads what another wrote
        self.is_arbitrary = is_arbitrary  # the chip leaves the values open, so they count as undefined
        self.rereads = rereads  # its sources are parts of an earlier effect's, so they are no further operands


class WithScalar:
    """A `compute` whose second operand is fixed. If the operation is a ufunc, it writes straight to `dst`."""

    def __init__(self, operation: Callable[..., Any], scalar: Any) -> None:
        self.operation = operation
        self.scalar = scalar

    def __call__(self, values: Array) -> Any:
        return self.operation(values, self.scalar)


def fill(dst: Region, value: Any) -> Effect:
    return Effect(dst, (), lambda: value)


def clobber(dst: Region) -> Effect:
    """Write bytes whose values the chip does not define, such as scratch space."""
    value = poison(dst.dtype)
    return Effect(dst, (), lambda: value, is_arbitrary=True)


class Step:
    """Effects that run in order, as one instruction on one pipe."""

    __slots__ = (
        "announce",
        "cost",
        "drains",
        "effects",
        "mask_after",
        "name",
        "pipe",
        "repeats",
        "run",
        "uses_unit_flag",
        "violations",
    )
    announce: Callable[[Site, int], None]  # set, like `run`, when a core takes the step
    run: Run

    def __init__(
        self,
        pipe: int,
        *effects: Effect,
        cost: str = "",
        repeats: int = 0,
        violations: Sequence[Violation] = (),
        mask_after: VectorMask | None = None,
        drains: bool = False,
        uses_unit_flag: bool = False,
    ) -> None:
        self.name = ""
        self.pipe = pipe
        self.effects = [effect for effect in effects if effect.dst is None or effect.dst.size]
        self.cost = cost  # names a class of work; the profiler owns the cycles
        self.repeats = repeats  # how many units of that work
        self.violations = list(violations)
        self.mask_after = mask_after  # what the step leaves in the mask register
        self.drains = drains  # the pipe's next instruction cannot overtake this one
        self.uses_unit_flag = uses_unit_flag  # hardware orders it against other such steps

    def outline(self) -> Hashable:
        """All that observers can see of the step, or None if that cannot be compared."""
        if self.violations or any(effect.flow or effect.atomic for effect in self.effects):
            return None
        effects = [(e.dst, e.compute is None, e.is_arbitrary, *e.sources) for e in self.effects]
        return self.name, self.pipe, self.cost, self.repeats, self.drains, self.uses_unit_flag, *effects

    def regions(self) -> list[tuple[Region, bool]]:
        """Every operand, and whether it is written."""
        readers = [effect for effect in self.effects if not effect.rereads]
        reads = [(source, False) for effect in readers for source in effect.sources if source.size]
        return reads + [(effect.dst, True) for effect in self.effects if effect.dst is not None]


def compile_effects(effects: Sequence[Effect]) -> Run:
    runs = [_compile(effect) for effect in effects]
    if len(runs) == 1:
        return runs[0]

    def run_all(base: int) -> None:
        for run in runs:
            run(base)

    return run_all


def _compile(effect: Effect) -> Run:
    """The fastest way to run the effect: every view that cannot change is made here, once."""
    if effect.in_order:
        return compile_effects(effect.in_order)
    dst, sources, compute = effect.dst, effect.sources, effect.compute
    if dst is None or effect.atomic:
        return _general(effect)
    if compute is None and (by_rows := _copy_by_rows(effect, dst, sources[0])):
        return by_rows
    out, views = dst.fixed_view(), [source.fixed_view() for source in sources]
    if out is None or any(view is None for view in views):
        return _general(effect) if compute else _transfer(effect, dst, sources[0])
    if isinstance(compute, WithScalar) and isinstance(compute.operation, np.ufunc):
        views.append(np.asarray(compute.scalar))
        compute = compute.operation
    if isinstance(compute, np.ufunc):
        ufunc = compute
        first, second = views[0], views[-1]
        if len(views) == 1:
            return lambda base: ufunc(first, out=out)
        return lambda base: ufunc(first, second, out=out)
    source = views[0] if compute is None else None

    def assign(base: int) -> None:
        out[...] = source if compute is None else compute(*views)

    return assign


def _copy_by_rows(effect: Effect, dst: Region, src: Region) -> Run | None:
    """A strided copy in which each unbroken row is one element. For 32-byte rows, that is 3 times as fast."""
    local, other = (src, dst) if dst.memory.is_global else (dst, src)
    if (dst.is_dense and src.is_dense) or dst.dtype is not src.dtype or dst.shape != src.shape:
        return None
    if local.fixed_view() is None or not dst.strides[-1:] == src.strides[-1:] == (dst.dtype.itemsize,):
        return None
    row, shape = np.dtype((np.void, dst.shape[-1] * dst.dtype.itemsize)), dst.shape[:-1]
    near = np.ndarray(shape, row, local.memory.data, local.start, local.strides[:-1])
    memory, start, strides, general = other.memory, other.start, other.strides[:-1], _general(effect)

    def run(base: int) -> None:
        shift = base if memory.is_global else 0
        if not -other.low <= shift <= memory.size - other.high:
            general(base)
        elif local is dst:
            near[...] = np.ndarray(shape, row, memory.data, shift + start, strides)
        else:
            np.ndarray(shape, row, memory.data, shift + start, strides)[...] = near

    return run


def _transfer(effect: Effect, dst: Region, src: Region) -> Run:
    """A plain copy. Between dense regions, a memoryview is several times faster than numpy."""
    general = _general(effect)
    remote, local = (dst, src) if dst.memory.is_global else (src, dst)
    same_layout = dst.is_dense and src.is_dense and dst.dtype is src.dtype and dst.size == src.size
    if not (same_layout and remote.memory.is_global and local.fixed_view() is not None):
        return general
    near, far = local.memory.data[local.low : local.high].data, remote.memory.data.data
    low, high = remote.low, remote.high
    first, last = -low, remote.memory.size - high

    def copy_in(base: int) -> None:
        if first <= base <= last:
            near[:] = far[base + low : base + high]
        else:
            general(base)

    def copy_out(base: int) -> None:
        if first <= base <= last:
            far[base + low : base + high] = near
        else:
            general(base)

    return copy_out if remote is dst else copy_in


def _general(effect: Effect) -> Run:
    dst, sources, compute, atomic = effect.dst, effect.sources, effect.compute, effect.atomic

    def run(base: int) -> None:
        values = [source.load(base) for source in sources]
        result = compute(*values) if compute else values[0]
        if dst is not None:
            dst.store(atomic(dst.load(base), result) if atomic else result, base)

    return run
