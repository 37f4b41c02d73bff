"""The shapes of element-wise rows: one source, two sources, or a source and a scalar."""

from collections.abc import Callable
from typing import Any

from ascendrun.device.core import Core
from ascendrun.device.isa.lanes import BinaryRepeatParams, Lanes, UnaryRepeatParams, vector
from ascendrun.device.isa.parameters import LocalT, ScalarT
from ascendrun.device.isa.table import Types
from ascendrun.device.step import Effect, Step

Compute = Callable[..., Any]


def unary(name: str, compute: Compute, types: Types, cost: str = "simple") -> None:
    @vector(name, UnaryRepeatParams, types=types, plain_count=True)
    def decode(core: Core, dst: LocalT, src: LocalT, lanes: Lanes) -> Step:
        return lanes.step(Effect(lanes.region(dst, "dst"), [lanes.region(src, "src")], compute), cost=cost)


def binary(name: str, compute: Compute, types: Types, cost: str = "simple", accumulates: bool = False) -> None:
    @vector(name, BinaryRepeatParams, types=types)
    def decode(core: Core, dst: LocalT, src0: LocalT, src1: LocalT, lanes: Lanes) -> Step:
        sources = [lanes.region(src0, "src0"), lanes.region(src1, "src1")]
        effect = Effect(lanes.region(dst, "dst"), sources, compute)
        return lanes.step(effect, cost=cost, accumulates=accumulates)


def with_scalar(name: str, compute: Compute, types: Types, cost: str = "simple") -> None:
    @vector(name, UnaryRepeatParams, types=types)
    def decode(core: Core, dst: LocalT, src: LocalT, scalar: ScalarT, lanes: Lanes) -> Step:
        value = src.dtype.scalar(scalar)
        effect = Effect(lanes.region(dst, "dst"), [lanes.region(src, "src")], lambda x: compute(x, value))
        return lanes.step(effect, cost=cost)
