"""The shapes of element-wise rows: one source, two sources, or a source and a scalar."""

from collections.abc import Callable
from typing import Any

from ascendrun import dtypes
from ascendrun.device.declare.c_types import LateScalarT, LocalT
from ascendrun.device.declare.table import Types
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.isa.numerics.saturation import saturating
from ascendrun.device.isa.vector.lanes import BinaryRepeatParams, Lanes, UnaryRepeatParams, vector
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.step import Effect, Step, WithScalar
from ascendrun.dtypes import DType
from ascendrun.report.faults import illegal

Compute = Callable[..., Any]
# Given the type and the scalar operand, if any: a ufunc that computes the same. It needs no temporary.
Shortcut = Callable[[DType, Any], Compute | None]


def _no_shortcut(dtype: DType, scalar: Any) -> None:
    return None


def unary(name: str, compute: Compute, types: Types, cost: str = "simple", count_only: bool = False) -> None:
    @vector(name, None if count_only else UnaryRepeatParams, types=types, plain_count=True, stretches=True)
    def decode(core: CoreView, dst: LocalT, src: LocalT, lanes: Lanes) -> Step:
        effect = Effect(destination(dst, lanes), [lanes.region(src, "src")], saturating(core, dst.dtype, compute))
        return lanes.step(effect, cost=cost)


def binary(
    name: str,
    compute: Compute,
    types: Types,
    cost: str = "simple",
    accumulates: bool = False,
    count_only: bool = False,
    shortcut: Shortcut = _no_shortcut,
) -> None:
    @vector(name, None if count_only else BinaryRepeatParams, types=types, stretches=True)
    def decode(core: CoreView, dst: LocalT, src0: LocalT, src1: LocalT, lanes: Lanes) -> Step:
        operation = saturating(core, dst.dtype, shortcut(dst.dtype, None) or compute)
        effect = Effect(destination(dst, lanes), two_sources(src0, src1, lanes), operation)
        return lanes.step(effect, cost=cost, accumulates=accumulates and dst.dtype is not dtypes.int16)


def with_scalar(
    name: str, compute: Compute, types: Types, cost: str = "simple", shortcut: Shortcut = _no_shortcut
) -> None:
    @vector(name, UnaryRepeatParams, types=types, stretches=True)
    def decode(core: CoreView, dst: LocalT, src: LocalT, scalar: LateScalarT, lanes: Lanes) -> Step:
        operation = saturating(core, dst.dtype, shortcut(dst.dtype, scalar) or compute)
        effect = Effect(destination(dst, lanes), [lanes.region(src, "src")], WithScalar(operation))
        return lanes.step(effect, cost=cost)


def destination(dst: LocalTensor, lanes: Lanes) -> Region:
    if lanes.params is not None and dst.dtype.bits not in (16, 32):
        raise illegal(f"element-wise calls take {dst.dtype} with a count only, not with a mask")
    return lanes.region(dst, "dst")


def two_sources(src0: LocalTensor, src1: LocalTensor, lanes: Lanes) -> list[Region]:
    return [lanes.region(src0, "src0"), lanes.region(src1, "src1")]
