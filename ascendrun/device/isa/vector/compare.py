"""Compare, with one bit per element, lowest bit first, and the compare-mask register.

Every comparison with a NaN is false, NE included. A Compare into a tensor packs its repeats end to end whatever
the destination's strides, and on A2 it ignores the mask. Lanes that a mask turns off give a 0 bit. The register
is a tiny memory of its own, so undefined bytes are followed through it.

A comparison reads whole repeats. Where one runs past the end of its buffer, the bits for that part are undefined.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ascendrun import dtypes
from ascendrun.device.declare.c_types import U8, U32, ApiEnum, LocalT, LocalU, ScalarT
from ascendrun.device.declare.table import BYTES, FLOATS, LONGS, WIDTH_16_32, instruction, on, require_type
from ascendrun.device.engine.decoding import CoreView
from ascendrun.device.enums import V
from ascendrun.device.isa.vector.lanes import BinaryRepeatParams, Lanes, Mask, UnaryRepeatParams, with_mask
from ascendrun.device.memory.region import Region
from ascendrun.device.memory.spaces import COMPARE_MASK
from ascendrun.device.memory.tensors import LocalTensor
from ascendrun.device.soc import A2, REPEAT_BYTES
from ascendrun.device.steps.step import Effect, Step
from ascendrun.dtypes import Array, DType
from ascendrun.report.faults import Violation, dubious, illegal
from ascendrun.report.kinds import Kind


class CMPMODE(ApiEnum):
    LT = 0
    GT = 1
    EQ = 2
    LE = 3
    GE = 4
    NE = 5


_TESTS: dict[CMPMODE, Callable[..., Any]] = {
    CMPMODE.LT: np.less,
    CMPMODE.GT: np.greater,
    CMPMODE.EQ: np.equal,
    CMPMODE.LE: np.less_equal,
    CMPMODE.GE: np.greater_equal,
    CMPMODE.NE: lambda a, b: (a < b) | (a > b),
}
_COMPARED = on(FLOATS | {dtypes.int32}, WIDTH_16_32 | BYTES | LONGS | {dtypes.float64})
TWO_TYPES = "typename T, typename U"
_MASKED = f"{TWO_TYPES}, bool isSetMask = true"
REGISTER_BYTES = 16


def mask_register(core: CoreView, dtype: DType, count: int) -> Region:
    return Region(core.memory_named(COMPARE_MASK), None, dtype, 0, (count,), (dtype.itemsize,))


@instruction("Compare", template=TWO_TYPES)
def compare(core: CoreView, dst: LocalU, src0: LocalT, src1: LocalT, cmp_mode: CMPMODE, count: U32) -> Step:
    return _compare_whole_repeats(core, dst, src0, src1, cmp_mode, count)


@instruction("Compares", template=TWO_TYPES, older="CompareScalar")
def compares(core: CoreView, dst: LocalU, src0: LocalT, src1_scalar: ScalarT, cmp_mode: CMPMODE, count: U32) -> Step:
    return _compare_whole_repeats(core, dst, src0, src1_scalar, cmp_mode, count)


@with_mask("Compare", template=_MASKED)
def compare_masked(
    core: CoreView,
    dst: LocalU,
    src0: LocalT,
    src1: LocalT,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: U8,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    lanes = _compared_lanes(core, src0.dtype, mask, repeat_times, repeat_params, is_set_mask)
    return _comparison(core, _bits_in(core, dst, lanes), src0, src1, cmp_mode, lanes)


@with_mask("Compares", template=_MASKED, older="CompareScalar")
def compares_masked(
    core: CoreView,
    dst: LocalU,
    src0: LocalT,
    src1_scalar: ScalarT,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_times: U8,
    repeat_params: UnaryRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    lanes = _compared_lanes(core, src0.dtype, mask, repeat_times, repeat_params, is_set_mask)
    return _comparison(core, _bits_in(core, dst, lanes), src0, src1_scalar, cmp_mode, lanes)


@with_mask("Compare", template="typename T, bool isSetMask = true", types=on(FLOATS))
def compare_into_register(
    core: CoreView,
    src0: LocalT,
    src1: LocalT,
    cmp_mode: CMPMODE,
    mask: Mask,
    repeat_params: BinaryRepeatParams,
    is_set_mask: bool = True,
) -> Step:
    lanes = Lanes.masked(core, src0.dtype.bits, mask, 1, repeat_params, is_set_mask)
    if lanes.repeats > 1:
        raise illegal(f"the compare-mask register holds one repeat, and the counter asks for {lanes.repeats}")
    return _comparison(core, mask_register(core, dtypes.uint8, REGISTER_BYTES), src0, src1, cmp_mode, lanes)


def _compare_whole_repeats(
    core: CoreView, dst: LocalTensor, src0: LocalTensor, src1: Any, mode: CMPMODE, count: int
) -> Step:
    per_repeat = REPEAT_BYTES // src0.dtype.itemsize
    lanes = Lanes(per_repeat, count - count % per_repeat)
    step = _comparison(core, _bits_in(core, dst, lanes), src0, src1, mode, lanes)
    if count % per_repeat:
        message = f"the last {count % per_repeat} of {count} elements are not compared, as they fill no whole repeat"
        help = f"round the count up to a multiple of {per_repeat}"
        step.violations.append(dubious(message, help))
    return step


def _compared_lanes(core: CoreView, dtype: DType, mask: Mask, repeats: int, params: Any, set_mask: bool) -> Lanes:
    if core.soc.arch is A2:
        return Lanes(REPEAT_BYTES // dtype.itemsize, None, -1, repeats, params)
    return Lanes.masked(core, dtype.bits, mask, repeats, params, set_mask)


def _bits_in(core: CoreView, dst: LocalTensor, lanes: Lanes) -> Region:
    dst.require_memory("dst", "UB")
    require_type(core, "the result of a comparison", dst.dtype, on(BYTES, unlisted=dtypes.ALL))
    return dst.span(lanes.repeats * lanes.per_repeat // 8, dtype=dtypes.uint8)


def _comparison(core: CoreView, out: Region, src0: LocalTensor, src1: Any, mode: CMPMODE, lanes: Lanes) -> Step:
    require_type(core, "a comparison", src0.dtype, _COMPARED)
    if core.soc.arch is A2 and src0.dtype is dtypes.int32 and mode is not CMPMODE.EQ:
        message = f"{core.soc.name} compares int32 with EQ only, and does so for {mode.name} too"
        core.violate(Violation(Kind.ILLEGAL_OPERAND, message, "cast to float32 first"))
        mode = CMPMODE.EQ
    if isinstance(src1, LocalTensor):
        sources, scalars = [lanes.region(src0, "src0"), lanes.region(src1, "src1")], []
    else:
        sources, scalars = [lanes.region(src0, "src")], [src0.dtype.scalar(src1)]
    test, bit_count = _TESTS[mode], out.size * 8
    places = None if sources[0].size == bit_count else bit_numbers(lanes)

    def by_bit(values: Array) -> Array:
        if places is None:
            return values
        spread = np.zeros(bit_count, values.dtype)
        spread[places] = values
        return spread

    def compute(*values: Array) -> Array:
        return np.packbits(by_bit(test(*values, *scalars)), bitorder="little")

    def flow(*marks: Array) -> Array:
        # A byte that holds one real result is defined: its other bits are usually padding.
        return np.asarray(by_bit(np.maximum(marks[0], marks[-1])).reshape(-1, 8).min(axis=1))

    effects = [Effect(out, sources, compute, flow, packs_bits=True)]
    if places is None and (overhangs := _overhangs(sources, lanes.per_repeat)) is not None:
        inside = [_without(overhang, source) for overhang, source in zip(overhangs, sources, strict=True)]
        padding = out.part(overhangs.reshape(len(sources), -1, 8).any(axis=(0, 2)))
        effects = [
            Effect(out, inside, compute, flow, in_order=effects, packs_bits=True),
            Effect(padding, [padding], is_arbitrary=True, packs_bits=True, rereads=True),
        ]
    return Step(V, *effects, cost="simple", repeats=lanes.repeats, mask_after=lanes.mask_after)


def _overhangs(sources: list[Region], per_repeat: int) -> Array | None:
    """Each source's lanes beyond its buffer, by repeat, if there are any and every repeat starts inside."""
    ends = [source.buffer.end if source.buffer else source.high for source in sources]
    pairs = list(zip(sources, ends, strict=True))
    if all(source.high <= end for source, end in pairs) or any(each.high > each.memory.size for each in sources):
        return None
    beyond = np.array([source.addresses().reshape(-1, per_repeat) >= end for source, end in pairs])
    return None if beyond[..., 0].any() or not beyond.size else beyond


def _without(overhang: Array, source: Region) -> Region:
    """The source, with its repeat's first lane in place of each that overhangs."""
    addresses = source.addresses().reshape(overhang.shape)
    offsets = np.where(overhang, addresses[:, :1], addresses).reshape(source.shape)
    memory, buffer, dtype = source.memory, source.buffer, source.dtype
    return Region(memory, buffer, dtype, 0, source.shape, (), offsets, source.anchor, source.alignment)


def bit_numbers(lanes: Lanes, advances: bool = True) -> Array:
    if advances and lanes.count is not None:
        return np.arange(lanes.count)
    repeat, lane = lanes.positions
    return np.asarray(repeat * (lanes.per_repeat if advances else 0) + lane)


@instruction("GetCmpMask")
def get_cmp_mask(core: CoreView, dst: LocalT) -> Step:
    dst.require_memory("dst", "UB")
    out = dst.span(REGISTER_BYTES, dtype=dtypes.uint8, align=REGISTER_BYTES)
    return Step(V, Effect(out, [mask_register(core, dtypes.uint8, REGISTER_BYTES)]), cost="simple", repeats=1)


@instruction("SetCmpMask")
def set_cmp_mask(core: CoreView, src: LocalT) -> Step:
    src.require_memory("src", "UB")
    source = src.span(REGISTER_BYTES, dtype=dtypes.uint8, align=REGISTER_BYTES)
    return Step(V, Effect(mask_register(core, dtypes.uint8, REGISTER_BYTES), [source]), cost="simple", repeats=1)
