"""Instructions that do two or three operations at once.

None is fused in the IEEE sense: the vendor's boundary tables show each stage overflowing on its own, so each
stage is rounded here. Halves that are summed into a float are multiplied in float. Casts round to nearest even.
"""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from ascendrun.device.declare.c_types import U32, LocalT, LocalU, scalar
from ascendrun.device.declare.table import BFLOAT, BYTES, FLOATS, LONGS, Types, on
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import RoundMode
from ascendrun.device.isa.numerics.conversions import converter
from ascendrun.device.isa.numerics.saturation import clamping_floats
from ascendrun.device.isa.vector.arithmetic import relu
from ascendrun.device.isa.vector.elementwise import Compute, binary, destination, two_sources
from ascendrun.device.isa.vector.lanes import BinaryRepeatParams, Lanes, UnaryRepeatParams, vector
from ascendrun.device.isa.vector.overlap import require_disjoint
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, DType, float16, float32, int8, int16, int32, int64, uint8
from ascendrun.report.faults import illegal

ScalarU = Annotated[Any, scalar("U")]
_TWO_TYPES = "typename T, typename U"

binary("AddRelu", lambda a, b: relu(a + b), on(FLOATS | {int16}, LONGS), accumulates=True)
binary("SubRelu", lambda a, b: relu(a - b), on(FLOATS | {int16}, LONGS), accumulates=True)


def _multiply_add(core: CoreView, dtype: DType) -> Compute:
    multiply = clamping_floats(core, dtype, lambda a, b: a.astype(dtype.numpy, copy=False) * b)
    return clamping_floats(core, dtype, lambda a, b, addend: multiply(a, b) + addend)


@vector("Axpy", UnaryRepeatParams, template=_TWO_TYPES, types=on(FLOATS, BFLOAT | LONGS))
def axpy(core: CoreView, dst: LocalT, src: LocalU, scalar: ScalarU, lanes: Lanes) -> Step:
    factor, multiply_add = src.dtype.scalar(scalar), _multiply_add(core, dst.dtype)
    return _adding_to(dst, [lanes.region(src, "src")], lambda x, held: multiply_add(x, factor, held), lanes, "simple")


@vector("MulAddDst", BinaryRepeatParams, template=_TWO_TYPES, types=on(FLOATS, LONGS))
def mul_add_dst(core: CoreView, dst: LocalT, src0: LocalU, src1: LocalU, lanes: Lanes) -> Step:
    return _adding_to(dst, two_sources(src0, src1, lanes), _multiply_add(core, dst.dtype), lanes, "multiply-add")


def _adding_to(dst: LocalTensor, sources: list[Region], compute: Compute, lanes: Lanes, cost: str) -> Step:
    out, source_type = destination(dst, lanes), sources[0].dtype
    if source_type is not dst.dtype and (source_type, dst.dtype) != (float16, float32):
        raise illegal(f"products of {source_type} cannot be added to {dst.dtype}", "only float16 may go into float32")
    step = lanes.step(Effect(out, [*sources, out], compute), cost=cost)
    if source_type is not dst.dtype and not step.violations:
        step.violations += [violation for source in sources for violation in require_disjoint(out, source)]
    return step


def _scaling_dst(name: str, last_stage: Compute, types: Types, older: str = "") -> None:
    @vector(name, BinaryRepeatParams, types=types, older=older)
    def decode(core: CoreView, dst: LocalT, src0: LocalT, src1: LocalT, lanes: Lanes) -> Step:
        out, multiply_add = destination(dst, lanes), _multiply_add(core, dst.dtype)
        sources = [out, *two_sources(src0, src1, lanes)]
        return lanes.step(Effect(out, sources, lambda *values: last_stage(multiply_add(*values))))


_scaling_dst("FusedMulAdd", np.asarray, on(FLOATS, BFLOAT | LONGS))
_scaling_dst("MulAddRelu", relu, on(FLOATS, LONGS), older="FusedMulAddRelu")


def _then_cast(name: str, operation: Compute, sources_of: Mapping[DType, set[DType]], on_a2: set[DType]) -> None:
    types = on(on_a2, sources_of)

    @vector(name, BinaryRepeatParams, template=_TWO_TYPES, types=types, count=U32)
    def decode(core: CoreView, dst: LocalT, src0: LocalU, src1: LocalU, lanes: Lanes) -> Step:
        if src0.dtype not in sources_of[dst.dtype]:
            names = " or ".join(sorted(map(str, sources_of[dst.dtype])))
            raise illegal(f"{name} makes {dst.dtype} from {names}, not from {src0.dtype}")
        compute = clamping_floats(core, dst.dtype, _narrowing(operation, src0.dtype, dst.dtype))
        return lanes.step(Effect(lanes.region(dst, "dst"), two_sources(src0, src1, lanes), compute), cost="cast")


def _narrowing(operation: Compute, src: DType, dst: DType) -> Compute:
    if src is int16:  # the sum does not wrap
        return lambda a, b: operation(a.astype(np.int32), b).clip(-128, 127).astype(np.int8)
    convert = converter(src, dst, RoundMode.CAST_NONE if dst is int32 else RoundMode.CAST_RINT) or np.asarray

    def compute(a: Array, b: Array) -> Array:
        wide = operation(a, b)
        return convert(np.where(np.isnan(wide), 0, wide) if dst is float16 else wide)

    return compute


_FROM_LONGS = {float32: {int64}, int32: {int64}}
_RELU_CASTS = {int8: {float16, int16}, float16: {float32}, **_FROM_LONGS}
_then_cast("AddReluCast", lambda a, b: relu(a + b), _RELU_CASTS, {int8, float16})
_then_cast("SubReluCast", lambda a, b: relu(a - b), _RELU_CASTS, {int8, float16})
_then_cast("MulCast", np.multiply, {int8: {float16}, uint8: {float16}, **_FROM_LONGS}, set(BYTES))
